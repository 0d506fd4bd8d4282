"""Runs `gpuprof attach` on a child of the tests."""

import os
import signal
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from harness.command import gpuprof
from harness.control import ctl, eventually
from harness.paths import COMMAND
from harness.recording import Recording


class Attached(Recording):
    """What one attach recorded and printed."""

    def __init__(self, out: Path, stdout: str, stderr: str) -> None:
        super().__init__(out)
        self.stdout = stdout
        self.stderr = stderr


def attach(pid: int, out: Path, options: str = "", duration: str = "300ms") -> Attached:
    result = gpuprof("attach", pid, "--duration", duration, "--out", out, "--options", options)
    return Attached(out, result.stdout, result.stderr)


def refusal(pid: int, out: Path, options: str = "", code: int = 1) -> str:
    """The one line of an attach that fails, and so leaves no output."""
    result = gpuprof("attach", pid, "--out", out, "--options", options, expect=code)
    assert result.stdout == "" and not out.exists()
    [line] = result.stderr.splitlines()
    return line


def attach_for(calls: int, region: str, pid: int, out: Path, options: str = "") -> Attached:
    """Records so many calls of the region or more, however slow the machine is."""
    with attaching(pid, out, options=options) as command:
        await_calls(calls, region, pid)
        return interrupt(command, out)


def await_calls(calls: int, region: str, pid: int) -> None:
    """Returns once the agent has recorded so many more."""
    folder = Path(ctl(pid, "status")["folder"])

    def count() -> int:
        return int(Recording(folder).regions.get(region, {}).get("calls", 0))

    wanted = count() + calls
    eventually(lambda: count() >= wanted, f"{calls} more calls of {region}")


class Attaching(subprocess.Popen[str]):
    early_stderr = ""


def interrupt(command: Attaching, out: Path) -> Attached:
    """As Ctrl-C does."""
    os.killpg(command.pid, signal.SIGINT)
    assert command.stdout is not None and command.stderr is not None
    stdout, stderr = command.stdout.read(), command.early_stderr + command.stderr.read()
    assert command.wait(60) == 0, stderr
    return Attached(out, stdout, stderr)


@contextmanager
def attaching(
    pid: int, out: Path, command: Sequence[object] = (COMMAND,), options: str = ""
) -> Iterator[Attaching]:
    """An attach that has begun to record, and goes on until something ends it."""
    words = [*command, "attach", pid, "--duration", "1h", "--out", out, "--options", options]
    with Attaching(
        list(map(str, words)),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        process_group=0,
    ) as process:
        try:
            assert process.stderr is not None
            while "Ctrl-C" not in process.early_stderr:
                line = process.stderr.readline()
                assert line, f"it never began to record: {process.early_stderr}"
                process.early_stderr += line
            yield process
        finally:
            process.kill()
