"""Runs `gpuprof attach` on a child of the tests."""

import signal
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from harness.command import gpuprof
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


@contextmanager
def attaching(
    pid: int, out: Path, command: Sequence[object] = (COMMAND,)
) -> Iterator["subprocess.Popen[str]"]:
    """An attach that has begun to record, and goes on until something ends it."""
    words = [*command, "attach", pid, "--duration", "1h", "--out", out]
    with subprocess.Popen(
        list(map(str, words)),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        process_group=0,
        # A JVM that inherits an ignored SIGINT, as from a background job, goes on ignoring it.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            assert process.stderr is not None
            assert any("Ctrl-C" in line for line in process.stderr), "it never began to record"
            yield process
        finally:
            process.kill()
