"""Stand-ins for Nsight and VTune, which log the ranges that they are sent."""

from collections import Counter, defaultdict
from pathlib import Path

from harness.paths import NATIVE

LIBRARY_VARIABLES = {"nvtx": "NVTX_INJECTION64_PATH", "itt": "INTEL_LIBITTNOTIFY64"}


class Listener:
    def __init__(self, folder: Path, interface: str) -> None:
        self.log = folder / f"{interface}.log"
        self.log.touch()
        self.env = {
            LIBRARY_VARIABLES[interface]: NATIVE / f"lib{interface}_listener.so",
            f"{interface.upper()}_LOG": self.log,
        }

    def replay(self) -> tuple[Counter[str], list[tuple[str, str]]]:
        """The names pushed, and each mark with the ranges open around it. Checks the balance."""
        stacks: defaultdict[str, list[str]] = defaultdict(list)
        pushed: Counter[str] = Counter()
        marks = []
        for line in self.log.read_text(encoding="utf-8").splitlines():
            thread, verb, name = line.split(" ", 2)
            if verb == "push":
                stacks[thread].append(name)
                pushed[name] += 1
            elif verb == "pop":
                assert stacks[thread], "a pop without a push"
                stacks[thread].pop()
            else:
                marks.append((name, "/".join(stacks[thread]) or "none"))
        assert [stack for stack in stacks.values() if stack] == []
        return pushed, marks
