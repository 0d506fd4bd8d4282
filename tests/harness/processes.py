"""What /proc says of a child, and whether this machine can start one in a certain way."""

import contextlib
import subprocess
from pathlib import Path

import pytest


def _statuses(folder: Path) -> dict[int, dict[str, str]]:
    found = {}
    for entry in folder.iterdir():
        # It may end meanwhile, as a JVM's spare compiler threads do.
        with contextlib.suppress(OSError):
            if entry.name.isdigit():
                lines = (entry / "status").read_text(errors="replace").splitlines()
                fields = (line.partition(":") for line in lines)
                found[int(entry.name)] = {key: value.strip() for key, _, value in fields}
    return found


def threads(pid: int) -> dict[int, dict[str, str]]:
    """The status of each, by its id."""
    return _statuses(Path(f"/proc/{pid}/task"))


def threads_named(pid: int, start: str) -> list[int]:
    return [tid for tid, status in threads(pid).items() if status["Name"].startswith(start)]


def child_of(parent: int) -> int:
    processes = _statuses(Path("/proc")).items()
    [child] = [pid for pid, status in processes if status.get("PPid") == str(parent)]
    return child


def needs(probe: str, reason: str) -> None:
    """Skips the test unless this shell command succeeds."""
    if subprocess.run(probe, shell=True, capture_output=True, check=False).returncode != 0:
        pytest.skip(reason)
