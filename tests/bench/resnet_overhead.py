"""Measures what the agent adds to ResNet-50 inference from Java, where the host sets the pace."""

import argparse
import contextlib
import itertools
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import AGENT_JAR, ANNOTATIONS_JAR, Recording, jdk_home, turns
from harness.libtorch import NoTorchError, prepare
from harness.programs import BRIDGE_ARGS, PROGRAMS_JAR
from harness.turns import Variant

OPTIONS = ("", "shapes=off", "ops=off,memory=off")


def parse_arguments() -> argparse.Namespace:
    parser = turns.argument_parser("run torch bench", __doc__, rounds=40)
    parser.add_argument("--inferences", type=turns.positive, default=15, help="in each round")
    parser.add_argument("--batch", type=turns.positive, default=1)
    return parser.parse_args()


def start_variants(
    args: argparse.Namespace, folder: Path, cleanup: contextlib.ExitStack
) -> list[Variant]:
    """Loading takes seconds, so each loads on its own cores and then moves to the shared ones."""
    java = [
        jdk_home(args.jdk) / "bin/java",
        *BRIDGE_ARGS,
        *prepare().jvm_args,
        f"-Djava.io.tmpdir={folder}",
    ]
    program = ["-cp", f"{PROGRAMS_JAR}:{ANNOTATIONS_JAR}", "programs.ResNet", "serve", args.batch]
    cores = itertools.cycle(sorted(os.sched_getaffinity(0)))

    def start(name: str, flags: list[str], out: Path | None = None) -> Variant:
        own = [next(cores) for _ in args.cores]
        return turns.start(cleanup, own, name, [*java, *flags, *program], out)

    variants = [start("Java A", []), start("Java B", [])]
    for name, jar, options in [*((o or "agent", AGENT_JAR, o) for o in OPTIONS), *args.variants]:
        out = folder / f"variant-{len(variants)}"
        variants.append(start(name, [turns.agent_flag(jar, out, options)], out))

    def load(variant: Variant) -> None:
        variant.take_turn(args.inferences, pause=not args.no_pause)
        pin = ["--all-tasks", "--cpu-list", "--pid", turns.core_list(args.cores)]
        subprocess.run(
            ["taskset", *pin, str(variant.process.pid)], stdout=subprocess.DEVNULL, check=True
        )

    with ThreadPoolExecutor(len(variants)) as pool:
        list(pool.map(load, variants))
    return variants


def completeness(variant: Variant, inferences: int) -> tuple[bool, str]:
    assert variant.out
    try:
        recording = Recording(variant.out)
        region, lost = recording.region("inference"), recording.lost
    except AssertionError as error:
        return False, f"{variant.name}: {error}"
    operators = sum(row["calls"] for row in recording.report["operators"])
    return region["calls"] == inferences and region["kernels"] > 0 and not lost, (
        f"{variant.name}: {region['calls']:,} of {inferences:,} inferences, each with "
        f"{region['kernels'] / inferences:.0f} kernels and {operators / inferences:.0f} operators; "
        f"lost: {lost or 'nothing'}"
    )


def main() -> int:
    args = parse_arguments()
    print(
        f"{args.rounds} rounds of {args.inferences} inferences at batch {args.batch}, "
        f"JDK {args.jdk}, pinned to {turns.core_list(args.cores)}"
    )
    with (
        tempfile.TemporaryDirectory(prefix="gpuprof-bench-") as folder,
        contextlib.ExitStack() as cleanup,
    ):
        variants = start_variants(args, Path(folder), cleanup)
        turns.measure(variants, args, args.inferences)
        first, second, *profiled = variants
        turns.print_table(variants, turns.baseline(first, second), args.inferences, "inference")

        inferences = (1 + turns.WARM_UP_ROUNDS + args.rounds) * args.inferences
        with ThreadPoolExecutor() as pool:
            results = list(pool.map(lambda variant: completeness(variant, inferences), profiled))
    passed = [turns.judge(*result) for result in results[: len(OPTIONS)]]
    for _, description in results[len(OPTIONS) :]:
        print(description)
    return 0 if all(passed) else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except NoTorchError as error:
        sys.exit(str(error))
