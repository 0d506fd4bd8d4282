"""Runs the contenders on one work, and gives their times as ratios."""

import contextlib
import itertools
import os
import statistics
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from bench import contenders, turns
from bench.contenders import JAVA, PYTHON, Contender
from bench.tables import Spread
from bench.turns import Process
from bench.works import Work
from harness.paths import NATIVE

ALL_CORES = sorted(os.sched_getaffinity(0))

Clock = Literal["wall_ns", "cpu_ns"]


@dataclass(frozen=True)
class Settings:
    rounds: int
    jdk: int
    pause: bool
    # The samples would disturb the others, so each process then keeps a core of its own.
    profile: bool


@dataclass(frozen=True)
class Race:
    work: Work
    processes: dict[Contender, Process]
    rounds: int

    @property
    def units_done(self) -> int:
        """Launches or inferences by each process, with its first turn and the warm-up."""
        return (1 + turns.WARM_UP_ROUNDS + self.rounds) * self.work.count

    def times(self, contender: Contender, clock: Clock = "wall_ns") -> list[float]:
        return [getattr(turn, clock) for turn in self.processes[contender].turns]

    def unprofiled(self, contender: Contender, clock: Clock = "wall_ns") -> list[float]:
        first, second = PYTHON if contender.language == "Python" else JAVA
        pairs = zip(self.times(first, clock), self.times(second, clock), strict=True)
        return [(a + b) / 2 for a, b in pairs]

    def ratio(
        self, contender: Contender, to: Contender | None = None, clock: Clock = "wall_ns"
    ) -> Spread:
        base = self.times(to, clock) if to else self.unprofiled(contender, clock)
        return Spread.of([a / b for a, b in zip(self.times(contender, clock), base, strict=True)])

    def added_ns(self, contender: Contender) -> list[float]:
        """For each launch or inference."""
        pairs = zip(self.times(contender), self.unprofiled(contender), strict=True)
        return [(time - base) / self.work.count for time, base in pairs]

    def unprofiled_ns(self, contender: Contender) -> float:
        return statistics.median(self.unprofiled(contender)) / self.work.count


@contextlib.contextmanager
def run(
    work: Work,
    field: Sequence[Contender],
    settings: Settings,
    folder: Path,
    prepare: Callable[[Mapping[Contender, Process], Work], None] | None = None,
) -> Iterator[Race]:
    """`prepare` follows their first turn. They live on inside the `with`, free to use all cores."""
    shared = ALL_CORES[-work.threads :]
    with contextlib.ExitStack() as cleanup, ThreadPoolExecutor(len(field)) as pool:
        # Loading takes seconds, so each does it elsewhere, but on as many cores as it will have.
        cores = itertools.cycle(ALL_CORES)
        processes = {}
        for number, contender in enumerate(field):
            own = folder / f"{work.key}-{number}"
            own.mkdir()
            sampler = [f"-agentpath:{NATIVE / 'libpc_sampler.so'}={own / 'samples'}"]
            jvm_args = sampler if settings.profile else []
            command = contenders.command(contender, work, own, settings.jdk, jvm_args)
            launcher = contenders.launcher(contender, own)
            first_cores = [next(cores) for _ in shared]
            processes[contender] = turns.start(
                cleanup, contender.name, own, first_cores, command, launcher
            )

        def load(process: Process) -> None:
            process.pid = process.answer()
            process.take_turn(work.count, settings.pause)
            if not settings.profile:
                process.pin(shared)

        list(pool.map(load, processes.values()))
        if prepare:
            prepare(processes, work)
        os.sched_setaffinity(0, set(ALL_CORES) - set(shared) or shared)
        turns.measure(list(processes.values()), settings.rounds, work.count, settings.pause)
        os.sched_setaffinity(0, ALL_CORES)
        for process in processes.values():
            process.pin(ALL_CORES)
        yield Race(work, processes, settings.rounds)
