"""Merges recordings, and runs two ranks at once to have some.

As a program, it writes the two for examples/recordings into the given folder.
"""

import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from harness.command import gpuprof
from harness.cuda import RealCuda
from harness.jvm import Child, Jvm, Run
from harness.programs import Target
from harness.recording import Json, Recording
from harness.stored import keep

STEPS, LAUNCHES_PER_STEP = 20, 10
# By rank. The second is the straggler.
WIDTHS, LOADS_MS = (3, 5), (2, 40)


class Merged(Recording):
    def __init__(self, folders: Sequence[object], out: Path, *options: str) -> None:
        super().__init__(out)
        done = gpuprof("merge", *folders, "-o", out, *options)
        self.stdout, self.stderr = done.stdout, done.stderr

    @property
    def processes(self) -> dict[str, Json]:
        return {row["name"]: row for row in self.report["processes"]}

    @property
    def missing(self) -> dict[str, str]:
        return {row["name"]: row["cause"] for row in self.report["missing"]}

    @property
    def process_names(self) -> dict[int, str]:
        """Of the trace's process rows."""
        rows = (e for e in self.events if e["ph"] == "M" and e["name"] == "process_name")
        return {e["pid"]: e["args"]["name"] for e in rows}


def start_ranks(target: Target, jvm: Jvm) -> list[Child]:
    """Returns once both have done their steps. Each then ends when its input does."""
    children = [
        target.start(
            jvm,
            *("Rank", STEPS, WIDTHS[rank], LOADS_MS[rank]),
            options="export=off",
            env={"RANK": rank, "WORLD_SIZE": len(WIDTHS)},
        )
        for rank in range(len(WIDTHS))
    ]
    for child in children:
        child.await_line("ready")
    for child in children:
        child.send_line()
    for child in children:
        child.await_line("done")
    return children


def run_ranks(target: Target, jvm: Jvm) -> list[Run]:
    children = start_ranks(target, jvm)
    for child in children:
        child.send_line()
    return [child.wait() for child in children]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for number, run in enumerate(run_ranks(Target(RealCuda()), Jvm(Path(scratch)))):
            keep(run, Path(sys.argv[1], f"rank-{number}"))
