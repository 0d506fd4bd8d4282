"""Measures what the agent adds to a loop of empty kernel launches."""

import argparse
import contextlib
import functools
import statistics
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from harness import AGENT_JAR, ANNOTATIONS_JAR, Recording, jdk_home, turns
from harness.programs import BRIDGE_ARGS, KERNEL_FLOOR, LAUNCH_LOOP, PROGRAMS_JAR
from harness.turns import Variant, judge, ratios

MAX_AGENT_RATIO = 1.40
MAX_JAVA_TO_C = 1.25


def parse_arguments() -> argparse.Namespace:
    parser = turns.argument_parser("run bench", __doc__, rounds=60)
    parser.add_argument("--launches", type=turns.positive, default=50_000, help="in each round")
    return parser.parse_args()


@contextlib.contextmanager
def start_variants(args: argparse.Namespace, folder: Path) -> Iterator[list[Variant]]:
    """C, the two baselines, the floor, the agent with its defaults, and then the rest."""
    java = [jdk_home(args.jdk) / "bin/java", *BRIDGE_ARGS, f"-Djava.io.tmpdir={folder}"]
    program = ["-cp", f"{PROGRAMS_JAR}:{ANNOTATIONS_JAR}", "programs.LaunchLoop"]
    with contextlib.ExitStack() as cleanup:
        start = functools.partial(turns.start, cleanup, args.cores)
        variants = [start("C", [LAUNCH_LOOP])]
        variants += [start(name, [*java, *program]) for name in ("Java A", "Java B")]
        floor = ["env", f"CUDA_INJECTION64_PATH={KERNEL_FLOOR}", *java, *program]
        variants.append(start("CUPTI alone", floor))
        for name, jar, options in [("agent", AGENT_JAR, ""), *args.variants]:
            out = folder / f"variant-{len(variants)}"
            flag = turns.agent_flag(jar, out, options)
            variants.append(start(name, [*java, flag, *program], out))
        yield variants


def completeness(out: Path, launches: int) -> tuple[bool, str]:
    try:
        recording = Recording(out)
        gpu, regions, lost = recording.report["gpu"], recording.regions, recording.lost
    except AssertionError as error:
        return False, str(error)
    attributed = regions["round"]["kernels"] if "round" in regions else 0
    return gpu["kernels"] == attributed == launches and not lost, (
        f"{attributed:,} of {launches:,} launches have their kernel and region; "
        f"lost: {lost or 'nothing'}; {gpu['detail']}"
    )


def main() -> int:
    args = parse_arguments()
    print(
        f"{args.rounds} rounds of {args.launches:,} launches, JDK {args.jdk}, "
        f"pinned to {turns.core_list(args.cores)}, "
        f"{'not ' if args.no_pause else ''}paused between turns"
    )
    with (
        tempfile.TemporaryDirectory(prefix="gpuprof-bench-") as folder,
        start_variants(args, Path(folder)) as variants,
    ):
        turns.measure(variants, args, args.launches)
        c, first, second, _floor, agent, *others = variants
        baseline = turns.baseline(first, second)
        turns.print_table(variants, baseline, args.launches, "launch")

        java_to_c = 1 / statistics.median(ratios(c.wall_ns, baseline))
        overhead = statistics.median(ratios(agent.wall_ns, baseline))
        launches = (turns.WARM_UP_ROUNDS + args.rounds) * args.launches
        assert agent.out
        passed = [
            judge(java_to_c <= MAX_JAVA_TO_C, f"Java/C {java_to_c:.3f}, at most {MAX_JAVA_TO_C}"),
            judge(
                overhead <= MAX_AGENT_RATIO,
                f"agent/Java {overhead:.3f}, at most {MAX_AGENT_RATIO:.2f}",
            ),
            judge(*completeness(agent.out, launches)),
        ]
        for other in others:
            assert other.out
            print(f"{other.name}: {completeness(other.out, launches)[1]}")
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
