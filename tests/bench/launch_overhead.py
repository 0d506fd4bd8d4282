"""Measures what the agent adds to a loop of empty kernel launches.

Each variant is one long-lived process, and all are pinned to one core. In every round they run in
turn, in random order. A variant's figure is the median ratio of its time to the mean of the two
unprofiled Java processes in the same round.

A process is paused between its turns. Otherwise its background threads would do their work during
another's turn, and their cost would be charged to the baseline.
"""

import argparse
import contextlib
import os
import random
import signal
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from harness import AGENT_JAR, ANNOTATIONS_JAR, Recording, jdk_home
from harness.programs import BRIDGE_ARGS, KERNEL_FLOOR, LAUNCH_LOOP, PROGRAMS_JAR

WARM_UP_ROUNDS = 3
TURN_LIMIT_S = 60
MAX_AGENT_RATIO = 1.40
MAX_JAVA_TO_C = 1.25


@dataclass
class Variant:
    name: str
    process: "subprocess.Popen[str]"
    out: Path | None
    wall_ns: list[int] = field(default_factory=list)
    cpu_ns: list[int] = field(default_factory=list)
    cpu_so_far: int = 0

    def take_turn(self, launches: int, pause: bool) -> None:
        assert self.process.stdin and self.process.stdout
        watchdog = threading.Timer(TURN_LIMIT_S, self.process.kill)
        watchdog.start()
        started = time.perf_counter_ns()
        with contextlib.suppress(BrokenPipeError):
            os.write(self.process.stdin.fileno(), f"{launches}\n".encode())
        self.process.send_signal(signal.SIGCONT)
        answer = self.process.stdout.readline().strip()
        self.wall_ns.append(time.perf_counter_ns() - started)
        watchdog.cancel()
        if not answer.isdigit():
            sys.exit(f"{self.name} failed or hung in round {len(self.wall_ns)}. {answer}")
        if pause:
            self.process.send_signal(signal.SIGSTOP)
        self.cpu_ns.append(int(answer) - self.cpu_so_far)
        self.cpu_so_far = int(answer)

    def finish(self) -> None:
        self.process.send_signal(signal.SIGCONT)
        self.process.communicate(timeout=TURN_LIMIT_S)
        if self.process.returncode != 0:
            sys.exit(f"{self.name} exited with {self.process.returncode}")


def parse_variant(text: str) -> tuple[str, Path, str]:
    name, colon, rest = text.partition(":")
    if not name or not colon:
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME:[AGENT.jar=]OPTIONS")
    jar, _, options = rest.partition("=")
    if not jar.endswith(".jar"):
        return name, AGENT_JAR, rest
    if not Path(jar).is_file():
        raise argparse.ArgumentTypeError(f"there is no file {jar}")
    return name, Path(jar), options


def positive(text: str) -> int:
    if not text.isdigit() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above zero")
    return int(text)


def parse_arguments() -> argparse.Namespace:
    cores = sorted(os.sched_getaffinity(0))
    parser = argparse.ArgumentParser("run bench", description=__doc__)
    parser.add_argument(
        "variants",
        nargs="*",
        type=parse_variant,
        metavar="NAME:[AGENT.jar=]OPTIONS",
        help="more variants, such as small:buffer=1MB or old:other/gpuprof-agent.jar",
    )
    parser.add_argument("--rounds", type=positive, default=60)
    parser.add_argument("--launches", type=positive, default=50_000, help="in each round")
    parser.add_argument("--jdk", type=int, choices=[17, 25], default=17)
    parser.add_argument(
        "--cores", type=int, nargs="+", choices=cores, default=cores[-1:], metavar="CORE"
    )
    parser.add_argument("--no-pause", action="store_true", help="let processes run between turns")
    return parser.parse_args()


def core_list(args: argparse.Namespace) -> str:
    return ",".join(map(str, args.cores))


@contextlib.contextmanager
def start_variants(args: argparse.Namespace, folder: Path) -> Iterator[list[Variant]]:
    """C, the two baselines, the floor, the agent with its defaults, and then the rest."""
    java = [jdk_home(args.jdk) / "bin/java", *BRIDGE_ARGS, f"-Djava.io.tmpdir={folder}"]
    program = ["-cp", f"{PROGRAMS_JAR}:{ANNOTATIONS_JAR}", "programs.LaunchLoop"]
    with contextlib.ExitStack() as cleanup:

        def start(name: str, command: list[object], out: Path | None = None) -> Variant:
            pinned = list(map(str, ["taskset", "--cpu-list", core_list(args), *command]))
            pipe = subprocess.PIPE
            process = subprocess.Popen(pinned, stdin=pipe, stdout=pipe, text=True)
            cleanup.enter_context(process)
            cleanup.callback(process.kill)
            return Variant(name, process, out)

        variants = [start("C", [LAUNCH_LOOP])]
        variants += [start(name, [*java, *program]) for name in ("Java A", "Java B")]
        floor = ["env", f"CUDA_INJECTION64_PATH={KERNEL_FLOOR}", *java, *program]
        variants.append(start("CUPTI alone", floor))
        for name, jar, options in [("agent", AGENT_JAR, ""), *args.variants]:
            out = folder / f"variant-{len(variants)}"
            flag = f"-javaagent:{jar}=out={out},export=off,summary=off,{options}".rstrip(",")
            variants.append(start(name, [*java, flag, *program], out))
        yield variants


def measure(variants: list[Variant], args: argparse.Namespace) -> None:
    os.sched_setaffinity(0, os.sched_getaffinity(0) - set(args.cores) or args.cores)
    for _ in range(WARM_UP_ROUNDS + args.rounds):
        for variant in random.sample(variants, len(variants)):
            variant.take_turn(args.launches, pause=not args.no_pause)
    for variant in variants:
        variant.finish()
        del variant.wall_ns[:WARM_UP_ROUNDS], variant.cpu_ns[:WARM_UP_ROUNDS]


def ratios(times: list[int], baseline: list[float]) -> list[float]:
    return sorted(time / base for time, base in zip(times, baseline, strict=True))


def print_table(variants: list[Variant], baseline: list[float], launches: int) -> None:
    print(f"{'':16}{'µs/launch':>10}{'CPU µs':>9}{'ratio':>8}{'quartiles':>15}{'of totals':>11}")
    for variant in variants:
        ratio = ratios(variant.wall_ns, baseline)
        quartiles = f"{ratio[len(ratio) // 4]:.3f}-{ratio[len(ratio) * 3 // 4]:.3f}"
        print(
            f"{variant.name:16}{statistics.median(variant.wall_ns) / launches / 1000:10.3f}"
            f"{statistics.mean(variant.cpu_ns) / launches / 1000:9.3f}"
            f"{statistics.median(ratio):8.3f}{quartiles:>15}"
            f"{sum(variant.wall_ns) / sum(baseline):11.3f}"
        )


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


def judge(passed: bool, claim: str) -> bool:
    print("PASS" if passed else "FAIL", claim)
    return passed


def main() -> int:
    args = parse_arguments()
    print(
        f"{args.rounds} rounds of {args.launches:,} launches, JDK {args.jdk}, "
        f"pinned to {core_list(args)}, {'not ' if args.no_pause else ''}paused between turns"
    )
    with (
        tempfile.TemporaryDirectory(prefix="gpuprof-bench-") as folder,
        start_variants(args, Path(folder)) as variants,
    ):
        measure(variants, args)
        c, first, second, _floor, agent, *others = variants
        baseline = [(a + b) / 2 for a, b in zip(first.wall_ns, second.wall_ns, strict=True)]
        print_table(variants, baseline, args.launches)

        java_to_c = 1 / statistics.median(ratios(c.wall_ns, baseline))
        overhead = statistics.median(ratios(agent.wall_ns, baseline))
        launches = (WARM_UP_ROUNDS + args.rounds) * args.launches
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
