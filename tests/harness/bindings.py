"""Runs programs on the real JavaCPP PyTorch and DJL packages."""

import fcntl
import functools
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.jvm import Child, Jvm, Run
from harness.paths import ROOT, TOOLS
from harness.recording import Json, Recording

# Each binding unpacks some 400 MB on its first use, so all children share one place for that.
NATIVES = TOOLS / "torch-natives"
JVM_ARGS = (
    "-XX:+IgnoreUnrecognizedVMOptions",
    "--enable-native-access=ALL-UNNAMED",
    f"-Dorg.bytedeco.javacpp.cachedir={NATIVES / 'javacpp'}",
    "-Dai.djl.offline=true",
)
ENV = {
    "DJL_CACHE_DIR": NATIVES / "djl",
    "OPT_OUT_TRACKING": "true",
    # The libraries' thread pools spin, which starves the other tests.
    "OMP_NUM_THREADS": 1,
}


def run_with_torch(
    jvm: Jvm, *args: Any, env: Mapping[str, object] | None = None, **kwargs: Any
) -> Run:
    _unpack_natives()
    return jvm.run(*args, jvm_args=JVM_ARGS, env={**ENV, **(env or {})}, timeout=600, **kwargs)


@dataclass(frozen=True)
class Binding:
    """A source set of tests/torch."""

    name: str
    program: str
    torch_version: str

    @property
    def classpath(self) -> list[Path]:
        folder = ROOT / "build/torch-programs" / self.name
        return [folder / "classes", *sorted(folder.glob("lib/*.jar"))]

    def run(self, jvm: Jvm, *scenes: str, program: str | None = None, **kwargs: Any) -> Run:
        main = f"programs.{program or self.program}"
        run = run_with_torch(jvm, main, *scenes, classpath=self.classpath, **kwargs)
        assert run.stdout.endswith("done\n")
        return run

    def start(self, jvm: Jvm, *scenes: str, **kwargs: Any) -> Child:
        _unpack_natives()
        main = f"programs.{self.program}"
        return jvm.start(
            main, *scenes, classpath=self.classpath, jvm_args=JVM_ARGS, env=ENV, **kwargs
        )

    def line(self, method: str, comment: str) -> str:
        """How a report names the line of the program that ends in this comment."""
        file = ROOT / f"tests/torch/src/{self.name}/java/programs/{self.program}.java"
        lines = enumerate(file.read_text(encoding="utf-8").splitlines(), start=1)
        [number] = [number for number, text in lines if text.endswith(f"// {comment}")]
        return f"programs.{self.program}.{method}({file.name}:{number})"


JAVACPP = Binding("javacpp", "OnJavaCpp", "2.10.0")
DJL = Binding("djl", "OnDjl", "2.7.1")


@functools.cache
def _unpack_natives() -> None:
    """One JVM at a time: JavaCPP can load a library that another JVM is still writing, and die."""
    NATIVES.mkdir(parents=True, exist_ok=True)
    with (NATIVES / "lock").open("w") as lock, tempfile.TemporaryDirectory() as scratch:
        fcntl.flock(lock, fcntl.LOCK_EX)
        for binding in (JAVACPP, DJL):
            unpacked = NATIVES / f"{binding.name}-{binding.torch_version}.unpacked"
            if not unpacked.exists():
                Jvm(Path(scratch)).run(
                    f"programs.{binding.program}",
                    "first",
                    classpath=binding.classpath,
                    agent=False,
                    jvm_args=JVM_ARGS,
                    env=ENV,
                    timeout=600,
                )
                unpacked.touch()


def operators(recording: Recording) -> dict[str, Json]:
    return {row["name"]: row for row in recording.report["operators"]}


def calls_by_region(row: Json) -> dict[str | None, int]:
    """Of a row of the report's `operators` or `operator_shapes`."""
    return {region["name"]: region["calls"] for region in row["regions"]}


def calls_by_shape(recording: Recording, operator: str) -> dict[str, dict[str | None, int]]:
    rows = (row for row in recording.report["operator_shapes"] if row["name"] == operator)
    return {row["inputs"]: calls_by_region(row) for row in rows}


def square_product(size: int) -> str:
    """The inputs of `aten::mm`, as the report writes them."""
    return f"float32[{size}, {size}], float32[{size}, {size}]"


def host_tensors(recording: Recording) -> Json:
    pools: list[Json] = recording.report["memory"]["pools"]
    [pool] = [pool for pool in pools if pool["kind"] == "host_tensors"]
    return pool


def source(recording: Recording, name: str) -> Json:
    sources: list[Json] = recording.report["sources"]
    [found] = [row for row in sources if row["name"] == name]
    return found
