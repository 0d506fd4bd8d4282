"""What gpuprof costs a service while it records nothing, and what always-on costs.

The first is a race. A median would not see always-on's rare slices, so that process then runs
alone, and the time in and around its slices is compared with the time between them.
"""

import argparse
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from pathlib import Path

from bench import race, tables, turns
from bench.contenders import JAVA, Contender
from bench.gpu import machine, positive
from bench.race import Race, Settings
from bench.tables import Verdict
from bench.turns import ContenderError, Process, Turn
from bench.works import BATCH_1, LAUNCHES, WORKS, Work
from harness.control import cupti_state
from harness.journal import entries_named
from harness.libtorch import NoTorchError
from harness.programs import MS

NEVER_STARTED = Contender("Before the first start", "Java", "gpuprof", "start=manual")
DETACHED = Contender("After a stop that detaches", "Java", "gpuprof")
ATTACHED = Contender("After a stop that stays attached", "Java", "gpuprof", "detach=off")
STATES = {NEVER_STARTED: "not attached", DETACHED: "detached", ATTACHED: "stays attached"}
MOST = 1.02
# At the usual share, a run of this length would have one slice.
SHARE, USUAL_SHARE = 0.10, 0.01
# Attaching comes before a slice's start, and detaching after its stop.
BEFORE_NS, AFTER_NS = 50 * MS, 150 * MS
SETTLING_S = 20


def stop_and_settle(processes: Mapping[Contender, Process], work: Work) -> None:
    for contender in (DETACHED, ATTACHED):
        processes[contender].ask("stop")
    deadline = time.monotonic() + SETTLING_S
    for contender, wanted in STATES.items():
        while not (state := cupti_state(processes[contender].pid)).startswith(wanted):
            if time.monotonic() > deadline:
                raise ContenderError(f"{contender.name}: CUPTI is not '{wanted}', but '{state}'")
            processes[contender].take_turn(work.count, pause=False)


def slices_of(process: Process) -> list[tuple[int, int]]:
    """With their margins. One that has not ended lasts for ever."""
    out = process.folder / "out"
    starts, stops = ([it["time"] for it in entries_named(out, key)] for key in ("start", "stop"))
    ends = [*(stop + AFTER_NS for stop in stops), sys.maxsize]
    return [(start - BEFORE_NS, end) for start, end in zip(starts, ends, strict=False)]


def cost_of_a_slice(process: Process, work: Work, seconds: int) -> tuple[float, int]:
    """In nanoseconds of the program's time, and how many slices that is the mean of."""
    process.turns.clear()
    began = time.monotonic_ns()
    while (ended := time.monotonic_ns()) < began + seconds * 1000 * MS:
        process.take_turn(work.count // 8, pause=False)

    def meets(turn: Turn, slices: list[tuple[int, int]]) -> bool:
        return any(
            turn.start_ns < end and start < turn.start_ns + turn.wall_ns for start, end in slices
        )

    slices = slices_of(process)
    whole = [(start, end) for start, end in slices if began < start and end < ended]
    between = [turn.wall_ns for turn in process.turns if not meets(turn, slices)]
    if not whole or not between:
        raise ContenderError("always-on had no whole slice; raise --seconds")
    usual = statistics.mean(between)
    added = sum(turn.wall_ns - usual for turn in process.turns if meets(turn, whole))
    return added / len(whole), len(whole)


def judge_idling(run: Race) -> Iterator[Verdict]:
    for contender in STATES:
        ratio = run.ratio(contender)
        has_target = run.work is LAUNCHES and contender is not ATTACHED
        target, met = (
            (f"≤ {MOST} × no profiler", ratio.median <= MOST) if has_target else ("", None)
        )
        yield Verdict(f"{run.work.title}. {contender.name}", target, ratio.show(3), met)


def judge_always_on(run: Race, contender: Contender, args: argparse.Namespace) -> Iterator[Verdict]:
    title, process, between = (
        f"{run.work.title}. Always-on",
        run.processes[contender],
        run.ratio(contender),
    )
    yield Verdict(f"{title}, its median turn", "", between.show(3), None)
    process.pin(race.ALL_CORES[-1:])
    each_ns, count = cost_of_a_slice(process, run.work, args.seconds)
    measured = (
        f"{each_ns / MS:.1f} ms, the mean of {count}; CUPTI at the end: {cupti_state(process.pid)}"
    )
    yield Verdict(f"{title}, added by a slice of {args.slice_ms} ms", "", measured, None)
    for share in (SHARE, USUAL_SHARE):
        ratio = between.median / (1 - each_ns * share / (args.slice_ms * MS))
        target, met = (
            (f"≤ {MOST} × no profiler", ratio <= MOST) if share == USUAL_SHARE else ("", None)
        )
        yield Verdict(
            f"{title} at {share:.0%}, worked out from those two", target, f"{ratio:.3f}", met
        )


def measure(work: Work, args: argparse.Namespace, with_always_on: bool) -> Iterator[Verdict]:
    options = f"always_on={SHARE:.0%},slice={args.slice_ms}ms"
    always_on = [Contender("Always-on", "Java", "gpuprof", options)] if with_always_on else []
    settings = Settings(args.rounds, args.jdk, pause=False, profile=False)
    entrants = [*JAVA, *STATES, *always_on]
    with (
        tempfile.TemporaryDirectory(prefix="gpuprof-bench-") as folder,
        race.run(work, entrants, settings, Path(folder), stop_and_settle) as run,
    ):
        twins = run.ratio(JAVA[0], to=JAVA[1]).show(3)
        unprofiled = f"{run.unprofiled_ns(JAVA[0]) / 1e3:,.2f} µs each; A to B {twins}"
        yield Verdict(f"{work.title}. No profiler", "", unprofiled, None)
        yield from judge_idling(run)
        for contender in always_on:
            yield from judge_always_on(run, contender, args)


def main() -> int:
    parser = argparse.ArgumentParser("run bench-live", description=__doc__, epilog=turns.__doc__)
    add = parser.add_argument
    add("--work", action="append", choices=WORKS, help="may be repeated; the last has always-on")
    add("--rounds", type=positive, default=60)
    add("--jdk", type=int, choices=[17, 25], default=17)
    add("--seconds", type=positive, default=20, help="how long always-on runs alone")
    add("--slice-ms", type=positive, default=250)
    args = parser.parse_args()
    works = [WORKS[key] for key in args.work] if args.work else [LAUNCHES, BATCH_1]
    print(f"{machine()}; JDK {args.jdk}; {args.rounds} rounds")
    verdicts = []
    for work in works:
        try:
            for verdict in measure(work, args, with_always_on=work is works[-1]):
                verdicts.append(verdict)
        except (ContenderError, NoTorchError) as error:
            print(error, file=sys.stderr)
            verdicts.append(Verdict(work.title, "Runs", "A contender failed", False))
    print(tables.verdicts(verdicts))
    return tables.exit_code(verdicts)


if __name__ == "__main__":
    sys.exit(main())
