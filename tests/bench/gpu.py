"""Compares gpuprof with no profiler, the floor (CUPTI's kernel records alone) and its peers."""

import argparse
import dataclasses
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from bench import afterwards, contenders, profile, race, tables, targets, turns
from bench.contenders import GPUPROF, JAVA, KINETO, NSYS, PYTHON, Contender
from bench.race import Race, Settings
from bench.works import LAUNCHES, WORKS, Work
from harness.libtorch import NoTorchError


@dataclass
class Results:
    # By row, then by work.
    cells: dict[str, dict[Work, str]] = field(default_factory=dict)
    verdicts: list[tables.Verdict] = field(default_factory=list)


def parse_variant(text: str) -> Contender:
    name, colon, rest = text.partition(":")
    if not name or not colon:
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME:[AGENT.jar=]OPTIONS")
    jar, _, options = rest.partition("=")
    if not jar.endswith(".jar"):
        return Contender(name, "Java", "gpuprof", rest)
    if not Path(jar).is_file():
        raise argparse.ArgumentTypeError(f"there is no file {jar}")
    return Contender(name, "Java", "gpuprof", options, Path(jar).resolve())


def positive(text: str) -> int:
    if not text.isdigit() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above zero")
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("run bench", description=__doc__, epilog=turns.__doc__)
    add = parser.add_argument
    add(
        "variants",
        nargs="*",
        type=parse_variant,
        metavar="NAME:[AGENT.jar=]OPTIONS",
        help="more contenders, such as small:buffer=1MB or old:other/gpuprof-agent.jar",
    )
    add("--work", action="append", choices=WORKS, help="only this one; may be repeated")
    add("--rounds", type=positive, default=60)
    add("--jdk", type=int, choices=[17, 25], default=17)
    add("--no-peers", action="store_true", help="leave out Nsight Systems, Proton and Kineto")
    add("--pause", action="store_true", help="stop each process between its turns")
    add("--profile", action="store_true", help="show where the time goes, in place of the results")
    return parser.parse_args()


def machine() -> str:
    query = ["nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader"]
    try:
        gpu = subprocess.check_output(query, text=True).strip()
    except (OSError, subprocess.CalledProcessError):
        gpu = "a GPU that nvidia-smi doesn't know"
    return f"{gpu}; {tables.processor()}"


def add_column(results: Results, run: Race, launches_each: float) -> None:
    unit, digits = ("ms", 1e6) if run.work.batch else ("µs", 1e3)
    for language, (first, _) in (("Java", JAVA), ("Python", PYTHON)):
        if first in run.processes:
            time = f"{run.unprofiled_ns(first) / digits:.2f} {unit}"
            results.cells.setdefault(f"Unprofiled, {language}", {})[run.work] = time
    for contender in run.processes:
        cell = run.ratio(contender).show(3 if run.work.batch == 64 else 2)
        if contender.tool != "none":
            cell += f" {statistics.median(run.added_ns(contender)) / launches_each / 1e3:+.2f} µs"
        results.cells.setdefault(contender.name, {})[run.work] = cell


def judge(results: Results, run: Race) -> None:
    ours, with_peers = run.processes[GPUPROF], KINETO in run.processes
    stop_ns = ours.ask("stop")
    recorded = afterwards.finish_ours(run)
    add_column(results, run, recorded[GPUPROF].in_region / run.units_done or 1)
    results.verdicts += targets.of_race(run, recorded)
    for contender, it in recorded.items():
        cpu = run.ratio(contender, contenders.FLOOR, "cpu_ns").median
        print(
            f"  {contender.name}: {it.in_region:,} kernels in their region, {it.events:,} events, "
            f"{it.disk_bytes:,} bytes, {cpu:.3f} × the floor's CPU; lost: {it.lost or 'nothing'}"
        )
    if not with_peers:
        return
    print(f"  {afterwards.signs_of_life(run)}")
    if run.work is LAUNCHES:
        our_ending = afterwards.our_ending(ours, stop_ns, recorded[GPUPROF].kernels)
        kineto = afterwards.kineto_ending(run)
        print(f"  Kineto exported {kineto.kernels:,} kernels")
        results.verdicts += targets.of_endings(our_ending, kineto)
    run.processes[NSYS].finish()


def main() -> int:
    args = parse_arguments()
    settings = Settings(**{it.name: getattr(args, it.name) for it in dataclasses.fields(Settings)})
    peers = not (args.no_peers or args.profile)
    if peers and not contenders.find_nsys():
        sys.exit("Nsight Systems is missing: put nsys on the PATH, or give --no-peers")
    works, results = [WORKS[key] for key in args.work or WORKS], Results()
    print(f"{machine()}; JDK {args.jdk}; {args.rounds} rounds{', paused' if args.pause else ''}")
    for work in works:
        print(f"{work.title}, {work.count:,} a turn")
        entrants = [*contenders.of(work, peers), *args.variants]
        try:
            with (
                tempfile.TemporaryDirectory(prefix="gpuprof-bench-") as folder,
                race.run(work, entrants, settings, Path(folder)) as run,
            ):
                if args.profile:
                    print(profile.tables(run), end="\n\n")
                else:
                    judge(results, run)
        except turns.ContenderError as error:
            print(error, file=sys.stderr)
            results.verdicts.append(tables.Verdict(work.title, "Runs", "A contender failed", False))
        except KeyboardInterrupt:
            # The works before it took minutes, and still get their tables.
            results.verdicts.append(tables.Verdict(work.title, "Runs", "Interrupted", False))
            break
    if not args.profile:
        rows = [[name, *(row.get(it, "") for it in works)] for name, row in results.cells.items()]
        ratios = tables.markdown(["", *(work.title for work in works)], rows)
        print("", ratios, "", tables.verdicts(results.verdicts), sep="\n")
    return tables.exit_code(results.verdicts)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except NoTorchError as error:
        sys.exit(str(error))
