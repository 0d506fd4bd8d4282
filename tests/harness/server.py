"""examples/server, on the fake or on a GPU."""

import re
import urllib.request
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from harness.cuda import FakeCuda
from harness.jvm import Child, Jvm, Run
from harness.paths import EXAMPLE, ROOT, cuda_sdk
from harness.programs import BRIDGE_ARGS, Target

# The kit has one copy of the bindings, which all examples use.
CLASSPATH = [
    *(ROOT / f"build/server/lib/{name}.jar" for name in ("server", "pipeline")),
    EXAMPLE / "lib/*",
]
KERNELS_PER_REQUEST = 4


def _toolkit_beside_the_fake(jvm: Jvm) -> Path:
    """The real NVRTC, and the runtime that the bindings link, but not the real libcupti."""
    folder = jvm.folder / "toolkit"
    if not folder.exists():
        folder.mkdir()
        nvrtc = (cuda_sdk("13.0-tools") / "lib").glob("libnvrtc*")
        for library in (*nvrtc, cuda_sdk("13.0") / "lib/libcudart.so.13"):
            (folder / library.name).symlink_to(library)
    return folder


def _launch(
    jvm: Jvm, target: Target, *args: object, jvm_args: Sequence[object] = (), **kwargs: Any
) -> Child:
    if isinstance(target.cuda, FakeCuda):
        libraries = f"{target.cuda.env['LD_LIBRARY_PATH']}:{_toolkit_beside_the_fake(jvm)}"
        kwargs["env"] = {"LD_LIBRARY_PATH": libraries, **kwargs.get("env", {})}
    return jvm.start(
        "server.Main",
        *args,
        classpath=CLASSPATH,
        jdk=target.jdk,
        cuda=target.cuda,
        jvm_args=[*BRIDGE_ARGS, *jvm_args],
        **kwargs,
    )


def start(jvm: Jvm, target: Target, *args: object, **kwargs: Any) -> Child:
    """Returns once every client has had an answer. `kwargs` are those of `Jvm.start`."""
    child = _launch(jvm, target, *args, **kwargs)
    child.await_line("Under load. Press Enter to stop.", timeout=120)
    return child


def ask(child: Child, body: bytes = b"0 " * 128) -> bytes:
    """One request of the test's own."""
    (address,) = re.findall(r"http://127\.0\.0\.1:\d+/infer", child.stdout)
    client = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with client.open(address, body, timeout=60) as answer:
        return bytes(answer.read())


def finish(child: Child) -> Run:
    """Ends a server from `start`, and checks that it failed no request."""
    child.send_line()
    return _checked(child)


def run(jvm: Jvm, target: Target, *args: object, **kwargs: Any) -> Run:
    """For a server that ends by itself, after `--requests`. It must fail none of them."""
    return _checked(_launch(jvm, target, *args, **kwargs))


def served(done: Run) -> int:
    tally = re.search(r"^(\d+) requests, 0 failed$", done.stdout, re.MULTILINE)
    assert tally, done.stdout
    return int(tally[1])


def _checked(child: Child) -> Run:
    done = child.wait(timeout=180)
    assert served(done) > 0
    return done
