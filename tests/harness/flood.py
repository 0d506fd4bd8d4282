"""Steers the program Flood, which makes as many events and names as it is told."""

from collections.abc import Sequence
from typing import Any

from harness.jvm import Jvm, Run
from harness.programs import Target


class Flood:
    def __init__(
        self, jvm: Jvm, target: Target | None = None, args: Sequence[str] = (), **launch: Any
    ) -> None:
        self.child = (target or Target(None)).start(jvm, "Flood", *args, **launch)
        self.child.await_line("ready")
        self._lines = 0

    def make(self, kind: str, count: int = 1, length: int = 0) -> None:
        """Returns once the program has made them."""
        self._lines += 1
        self.child.send_line(f"{kind} {count} {length}")
        self.child.await_line(f"done {self._lines}", timeout=120)

    def finish(self) -> Run:
        self.child.send_line()
        return self.child.wait(timeout=120)
