"""Runs the known-answer programs of tests/programs."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from harness.cuda import Cuda, FakeCuda
from harness.jvm import Child, Jvm, Run
from harness.paths import NATIVE, PROGRAMS
from harness.recording import Json, Recording

PROGRAMS_JAR = PROGRAMS / "programs.jar"
LAUNCH_LOOP = NATIVE / "launch-loop"
# JDK 11 does not know the last option, without which JDK 24 and later print a warning.
BRIDGE_ARGS = (
    f"-Djava.library.path={NATIVE}",
    "-XX:+IgnoreUnrecognizedVMOptions",
    "--enable-native-access=ALL-UNNAMED",
)

MS = 1_000_000


@dataclass(frozen=True)
class Target:
    """A JDK and a GPU to run programs on."""

    cuda: Cuda | None
    jdk: int = 17

    def start(
        self, jvm: Jvm, program: str, *args: object, jvm_args: Sequence[object] = (), **kwargs: Any
    ) -> Child:
        return jvm.start(
            f"programs.{program}",
            *args,
            classpath=PROGRAMS_JAR,
            jdk=self.jdk,
            cuda=self.cuda,
            jvm_args=[*BRIDGE_ARGS, *jvm_args],
            **kwargs,
        )

    def run(self, *args: Any, expect: int | None = 0, timeout: float = 60, **kwargs: Any) -> Run:
        return self.start(*args, **kwargs).wait(expect, timeout)


def fake(**settings: object) -> Target:
    return Target(FakeCuda(settings=settings))


def end(event: Json) -> float:
    return float(event["ts"] + event["dur"])


def launched(recording: Recording) -> Counter[tuple[int, str | None]]:
    """How many empty kernels there are of each grid width and innermost region."""
    kernels = recording.slices("kernel", "empty")
    return Counter((k["args"]["grid"][0], k["args"].get("region")) for k in kernels)


def widths(recording: Recording) -> list[int]:
    return sorted(width for width, _ in launched(recording).elements())


def alternating(count: int) -> Counter[tuple[int, str | None]]:
    """What `launched` gives for the program Launches."""
    return Counter((width, "odd" if width % 2 else "even") for width in range(1, count + 1))


def calls_by_correlation(recording: Recording) -> dict[int, Json]:
    return {call["args"]["correlation"]: call for call in recording.slices("cuda_driver")}
