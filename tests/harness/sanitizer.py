"""Runs the child JVMs under AddressSanitizer, for `make sanitize`."""

import functools
import hashlib
import platform
import re
import subprocess
import zipfile
from pathlib import Path

from harness.paths import AGENT_JAR, DIST, SANITIZED

BUNDLE = "dev/gpuprof/agent/bundle"
OPTIONS = [
    # The JVM handles these itself, and frees nothing at exit.
    *("handle_segv=0", "handle_sigbus=0", "handle_sigfpe=0", "detect_leaks=0"),
    "allocator_may_return_null=1",
]


@functools.cache
def _runtime() -> str:
    """It wraps C++'s `throw`, and looks for the real one only at its start."""
    return " ".join(
        subprocess.check_output(["gcc", f"-print-file-name={name}"], text=True).strip()
        for name in ("libasan.so", "libstdc++.so")
    )


def added_to(environment: dict[str, str]) -> dict[str, str]:
    """Unchanged in a plain run. Reports go to files, since a test may expect its child to die."""
    if not SANITIZED:
        return environment
    preloaded = f"{_runtime()} {environment.get('LD_PRELOAD', '')}"
    log = f"log_path='{AGENT_JAR.with_name('report')}'"
    return {**environment, "LD_PRELOAD": preloaded, "ASAN_OPTIONS": ":".join([*OPTIONS, log])}


def pack(path: str) -> None:
    """Writes an agent that has this build of the recorder."""
    assert SANITIZED, "it would overwrite the plain agent"
    library = Path(path)
    content, folder = library.read_bytes(), f"linux-{platform.machine()}"
    noted = {library.name: len(content), "hash": hashlib.sha256(content).hexdigest()[:24]}
    with zipfile.ZipFile(DIST / AGENT_JAR.name) as plain, zipfile.ZipFile(AGENT_JAR, "w") as jar:
        files = {name: plain.read(name) for name in plain.namelist()}
        index = files[f"{BUNDLE}/index.properties"].decode()
        for key, value in noted.items():
            index = re.sub(f"(?m)^({folder}/{key})=.*", rf"\1={value}", index)
        files[f"{BUNDLE}/index.properties"] = index.encode()
        files[f"{BUNDLE}/{folder}/{library.name}"] = content
        for name, data in files.items():
            jar.writestr(name, data)
