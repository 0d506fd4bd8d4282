"""Drives the program Incidents, and finds the dumps that a process writes."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from harness.command import gpuprof
from harness.control import eventually
from harness.jvm import Child, Jvm, Run
from harness.programs import Target
from harness.recording import Recording


def dumps_in(out: Path) -> list[Path]:
    """Oldest first. One that is half-written has a name that begins with a dot."""
    return sorted((out / "dumps").glob("[0-9]*"))


def bytes_in(folder: Path, pattern: str = "**/*") -> int:
    return sum(file.stat().st_size for file in folder.glob(pattern) if file.is_file())


def wait_until(child: Child, holds: Callable[[], object], what: str) -> None:
    eventually(lambda: holds() or child.process.poll() is not None, what)
    assert child.process.poll() is None, f"the child ended before {what}"


def segments(out: Path) -> list[int]:
    files = (out / "recording").glob("segment-*")
    return sorted(int(file.name.removeprefix("segment-")) for file in files)


def await_deletion(child: Child) -> None:
    """Returns once all that has been recorded so far is deleted. It needs a load."""
    wait_until(child, lambda: segments(child.out), "a segment")
    # What is still in the buffer may go into the next.
    last = segments(child.out)[-1] + 1
    wait_until(child, lambda: segments(child.out)[:1] > [last], "a segment being deleted")


class Service:
    def __init__(self, jvm: Jvm, target: Target, options: str, **kwargs: Any) -> None:
        self.child = target.start(jvm, "Incidents", options=f"summary=off,{options}", **kwargs)
        self.out = self.child.out
        self._lines = 0

    def do(self, *lines: str) -> None:
        for line in lines:
            self.child.send_line(line)
            self._lines += 1
            self.child.await_line(f"done {self._lines}")

    def segments(self) -> list[int]:
        return segments(self.out)

    def forget_the_present(self) -> None:
        await_deletion(self.child)

    def dump(self) -> Recording:
        gpuprof("ctl", self.child.pid, "dump")
        return Recording(dumps_in(self.out)[-1])

    def triggered_dump(self, number: int = 1) -> Recording:
        """Waits for the agent's line about it."""

        def told() -> list[str]:
            return re.findall(
                r"^gpuprof: .*; the dump is in (.*)\n", self.child.stderr, re.MULTILINE
            )

        wait_until(self.child, lambda: len(told()) >= number, "a dump")
        return Recording(Path(told()[number - 1]))

    def exit(self) -> Run:
        self.child.send_line("exit")
        return self.child.wait()
