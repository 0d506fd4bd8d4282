"""The benchmarks' method.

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
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from harness.paths import AGENT_JAR

WARM_UP_ROUNDS = 3
TURN_LIMIT_S = 60


@dataclass
class Variant:
    name: str
    process: "subprocess.Popen[str]"
    out: Path | None
    wall_ns: list[int] = field(default_factory=list)
    cpu_ns: list[int] = field(default_factory=list)
    cpu_so_far: int = 0

    def take_turn(self, count: int, pause: bool) -> None:
        assert self.process.stdin and self.process.stdout
        watchdog = threading.Timer(TURN_LIMIT_S, self.process.kill)
        watchdog.start()
        started = time.perf_counter_ns()
        with contextlib.suppress(BrokenPipeError):
            os.write(self.process.stdin.fileno(), f"{count}\n".encode())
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


def argument_parser(command: str, purpose: str, rounds: int) -> argparse.ArgumentParser:
    cores = sorted(os.sched_getaffinity(0))
    parser = argparse.ArgumentParser(command, description=purpose, epilog=__doc__)
    parser.add_argument(
        "variants",
        nargs="*",
        type=parse_variant,
        metavar="NAME:[AGENT.jar=]OPTIONS",
        help="more variants, such as small:buffer=1MB or old:other/gpuprof-agent.jar",
    )
    parser.add_argument("--rounds", type=positive, default=rounds)
    parser.add_argument("--jdk", type=int, choices=[17, 25], default=17)
    parser.add_argument(
        "--cores", type=int, nargs="+", choices=cores, default=cores[-1:], metavar="CORE"
    )
    parser.add_argument("--no-pause", action="store_true", help="let processes run between turns")
    return parser


def core_list(cores: Sequence[int]) -> str:
    return ",".join(map(str, cores))


def agent_flag(jar: Path, out: Path, options: str) -> str:
    return f"-javaagent:{jar}=out={out},export=off,summary=off,{options}".rstrip(",")


def start(
    cleanup: contextlib.ExitStack,
    cores: Sequence[int],
    name: str,
    command: Sequence[object],
    out: Path | None = None,
) -> Variant:
    pinned = list(map(str, ["taskset", "--cpu-list", core_list(cores), *command]))
    process = subprocess.Popen(pinned, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    cleanup.enter_context(process)
    cleanup.callback(process.kill)
    return Variant(name, process, out)


def measure(variants: list[Variant], args: argparse.Namespace, count: int) -> None:
    os.sched_setaffinity(0, os.sched_getaffinity(0) - set(args.cores) or args.cores)
    for _ in range(WARM_UP_ROUNDS + args.rounds):
        for variant in random.sample(variants, len(variants)):
            variant.take_turn(count, pause=not args.no_pause)
    for variant in variants:
        variant.finish()
        del variant.wall_ns[: -args.rounds], variant.cpu_ns[: -args.rounds]


def baseline(first: Variant, second: Variant) -> list[float]:
    return [(a + b) / 2 for a, b in zip(first.wall_ns, second.wall_ns, strict=True)]


def ratios(times: list[int], baseline: list[float]) -> list[float]:
    return sorted(time / base for time, base in zip(times, baseline, strict=True))


def print_table(variants: list[Variant], baseline: list[float], count: int, unit: str) -> None:
    print(f"{'':20}{'µs/' + unit:>13}{'CPU µs':>11}{'ratio':>8}{'quartiles':>15}{'of totals':>11}")
    for variant in variants:
        ratio = ratios(variant.wall_ns, baseline)
        quartiles = f"{ratio[len(ratio) // 4]:.3f}-{ratio[len(ratio) * 3 // 4]:.3f}"
        print(
            f"{variant.name:20}{statistics.median(variant.wall_ns) / count / 1000:13.3f}"
            f"{statistics.mean(variant.cpu_ns) / count / 1000:11.3f}"
            f"{statistics.median(ratio):8.3f}{quartiles:>15}"
            f"{sum(variant.wall_ns) / sum(baseline):11.3f}"
        )


def judge(passed: bool, claim: str) -> bool:
    print("PASS" if passed else "FAIL", claim)
    return passed
