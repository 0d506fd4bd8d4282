"""Talks to a child JVM's control socket, through `gpuprof ctl` or by hand."""

import os
import socket
import time
from collections.abc import Callable
from pathlib import Path

from harness.command import gpuprof
from harness.recording import Json, parse_json

PATIENCE = 60


def ctl(pid: int, *args: object) -> Json:
    return parse_json(gpuprof("ctl", pid, *args, "--json", "--timeout", f"{PATIENCE}s").stdout)


def refusal(pid: int, *args: object) -> str:
    """The one line of a command that must fail."""
    result = gpuprof("ctl", pid, *args, expect=1)
    [line] = result.stderr.splitlines()
    assert result.stdout == ""
    return line


def is_recording(pid: int) -> bool:
    return bool(ctl(pid, "status")["recording"])


def cupti_state(pid: int) -> str:
    return str(next(it["detail"] for it in ctl(pid, "status")["sources"] if it["name"] == "cupti"))


def eventually(holds: Callable[[], object], what: str = "it") -> None:
    deadline = time.monotonic() + PATIENCE
    while not holds():
        assert time.monotonic() < deadline, f"{what} did not come about in {PATIENCE} s"
        time.sleep(0.01)


def descriptors(pid: int) -> list[str]:
    """What each leads to."""
    targets = []
    for link in Path(f"/proc/{pid}/fd").iterdir():
        try:
            targets.append(str(link.readlink()))
        except FileNotFoundError:
            continue
    return targets


def socket_of(pid: int) -> Path:
    """As the JVM sees it."""
    [path] = [target for target in descriptors(pid) if target.endswith("/socket")]
    return Path(path)


class Connection:
    """A client that may break the rules."""

    def __init__(self, pid: int) -> None:
        self.socket = socket.socket(socket.AF_UNIX)
        # The path may be too long for an address.
        held = os.open(socket_of(pid), os.O_PATH)
        self.socket.connect(f"/proc/self/fd/{held}")
        os.close(held)
        self.socket.settimeout(PATIENCE)
        self._input = self.socket.makefile("rb")

    def ask(self, request: bytes) -> Json:
        self.socket.sendall(request + b"\n")
        return self.reply()

    def reply(self) -> Json:
        return parse_json(self._input.readline())

    def is_closed_by_the_jvm(self) -> bool:
        try:
            return self._input.readline() == b""
        except ConnectionResetError:
            return True

    def close(self) -> None:
        self._input.close()
        self.socket.close()

    def __enter__(self) -> "Connection":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
