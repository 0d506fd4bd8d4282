"""A long run at the full launch rate, with graphs and thread churn, under a flight recorder.

Each segment is counted as the run goes on, so the counts are of the whole run and the results come
soon after its end. Ctrl-C ends the run early and still gives them.
"""

import argparse
import contextlib
import dataclasses
import json
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from pathlib import Path

from bench import soak_verdicts, tables
from bench.gpu import machine, positive
from bench.segment_count import SegmentCount
from bench.soak_verdicts import Sample
from bench.tables import MB, Verdict
from harness import Child, Jvm, RealCuda, Recording
from harness.control import descriptors
from harness.flight import bytes_in
from harness.growth import STEADY_JVM
from harness.journal import entries_named
from harness.programs import MS, Target
from harness.recording import Json

POLL_S = 0.02
ANSWER_WAIT_S = 60
PROGRESS_LINES = 48
# Even a short run has this many samples.
FEWEST_SAMPLES = 12


class SoakError(Exception):
    pass


def ask(child: Child, line: str) -> Json:
    answered, deadline = child.stdout.count("}\n"), time.monotonic() + ANSWER_WAIT_S
    with contextlib.suppress(BrokenPipeError):
        child.send_line(line)
    while child.stdout.count("}\n") == answered:
        if child.process.poll() is not None or time.monotonic() > deadline:
            raise SoakError(f"the program does not answer; exit code {child.process.poll()}")
        time.sleep(POLL_S)
    return last_answer(child)


def last_answer(child: Child) -> Json:
    answer: Json = json.loads([it for it in child.stdout.splitlines() if it.endswith("}")][-1])
    return answer


def end(child: Child) -> int:
    assert child.process.stdin
    child.process.stdin.close()
    return child.process.wait(ANSWER_WAIT_S)


def take_sample(child: Child, seconds: float, with_device: bool) -> Sample:
    answer = ask(child, "device" if with_device else "")
    lines = Path(f"/proc/{child.pid}/status").read_text().splitlines()
    status = {key: value for key, _, value in (line.partition(":") for line in lines)}
    # Some kernels do not tell anonymous memory from the ring's pages.
    host_kb = int(status.get("RssAnon", status["VmRSS"]).split()[0])
    while True:
        # A file may be deleted between its listing and its size.
        with contextlib.suppress(FileNotFoundError):
            in_segments = bytes_in(child.out, "recording/segment-*")
            in_others = bytes_in(child.out, "recording/[!s]*")
            break
    return Sample(
        *(round(seconds, 2), answer["kernels"], answer["longest_ns"], host_kb << 10),
        *(answer["device_bytes"], in_segments, in_others),
        *(int(status["Threads"]), len(descriptors(child.pid))),
    )


def progress(now: Sample, since: list[Sample]) -> str:
    rate = (now.kernels - since[0].kernels) / max(now.seconds - since[0].seconds, POLL_S)
    longest = max(it.longest_launch_ns for it in [*since[1:], now])
    return (
        f"{now.seconds:4.0f} s: {now.kernels:,} kernels, {rate:,.0f} a second; "
        f"longest launch {longest / MS:.1f} ms; host {now.host_bytes / MB:.1f} MB, "
        f"GPU {(now.device_bytes or 0) / MB:.1f} MB, segments {now.segment_bytes / MB:.1f} MB"
    )


class Soak:
    def __init__(self, args: argparse.Namespace, jvm: Jvm) -> None:
        self.args, self.jvm = args, jvm
        self.target = Target(RealCuda(args.cupti), args.jdk)
        self.seconds = args.minutes * 60
        self.period = min(1, self.seconds / FEWEST_SAMPLES)
        self.samples: list[Sample] = []
        self.interrupted = threading.Event()

    def start(self, agent: bool) -> Child:
        options = f"keep={self.args.keep_mb}MB,export=off,{self.args.options}"
        return self.target.start(
            self.jvm, "Soak", agent=agent, options=options, jvm_args=STEADY_JVM, env=os.environ
        )

    def unprofiled(self) -> Verdict:
        """A hundredth of the time without the agent, to show this machine's own hiccups."""
        child = self.start(agent=False)
        ask(child, "")
        time.sleep(self.period)
        first, began, answers = ask(child, ""), time.monotonic(), []
        for _ in range(max(1, round(self.seconds / 100))):
            time.sleep(self.period)
            answers.append(ask(child, ""))
        rate = (answers[-1]["kernels"] - first["kernels"]) / (time.monotonic() - began)
        end(child)
        longest = soak_verdicts.describe_launches([it["longest_ns"] for it in answers])
        measured = f"{rate:,.0f} kernels a second. Each sample's longest launch: {longest}"
        return Verdict("Without the agent", "", measured, None)

    def watch(self, child: Child) -> None:
        stride = max(1, round(self.seconds / self.period / PROGRESS_LINES))
        ask(child, "")
        began = time.monotonic()
        with (self.jvm.folder / "samples.jsonl").open("w", buffering=1) as log:
            while not self.is_over():
                time.sleep(self.period)
                is_shown = len(self.samples) % stride == 0
                sample = take_sample(child, time.monotonic() - began, with_device=is_shown)
                print(json.dumps(dataclasses.asdict(sample)), file=log)
                if is_shown and self.samples:
                    print(progress(sample, self.samples[-stride:]), flush=True)
                self.samples.append(sample)

    def is_over(self) -> bool:
        if self.samples and self.interrupted.is_set():
            return True
        return len(self.samples) >= FEWEST_SAMPLES and self.samples[-1].seconds >= self.seconds

    def run(self) -> Iterator[Verdict]:
        yield self.unprofiled()
        child = self.start(agent=True)
        count = SegmentCount(child.out)
        try:
            self.watch(child)
            code = end(child)
        finally:
            yield from soak_verdicts.growth(self.samples)
            yield soak_verdicts.disk(self.samples, self.args.keep_mb << 20, count.seen)
            yield soak_verdicts.stalls(self.samples, self.args.stall_ms)
        made = last_answer(child)
        measured = (
            f"Exit code {code} after {self.samples[-1].seconds:.0f} s, "
            f"{made['threads']:,} threads and {made['graphs']:,} graphs"
        )
        yield Verdict("The program", "Exits with 0", measured, code == 0)
        written = count.finish()
        yield Verdict("Segments not counted", "None", str(count.missed), count.missed == 0)
        [finished] = entries_named(child.out, "finished")
        yield from soak_verdicts.accounts(made, written, finished["losses"])
        print("Reading the end of the run, which the flight recorder has kept", flush=True)
        kept = Recording(child.out)
        (self.jvm.folder / "report.json").write_text(json.dumps(kept.report))
        measured = f"{kept.report['gpu']['kernels']:,} kernels; lost: {kept.lost or 'nothing'}"
        yield Verdict("The report of what is kept", "Nothing lost", measured, not kept.lost)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("run soak", description=__doc__)
    add = parser.add_argument
    add("--minutes", type=float, default=8)
    add("--out", type=Path, default=Path(time.strftime("soak-%Y-%m-%d_%H-%M-%S")), metavar="DIR")
    add("--jdk", type=int, choices=[17, 25], default=17)
    add("--cupti", choices=["12.9", "13.5"], help="the kit's libcupti, in place of the machine's")
    add("--keep-mb", type=positive, default=32, help="the cap on the segments")
    add("--stall-ms", type=positive, default=20, help="a longer launch is a stall")
    add("--options", default="", help="more options for the agent")
    args = parser.parse_args()
    if not args.minutes > 0:
        parser.error("--minutes must be above zero")
    if args.out.exists() and (not args.out.is_dir() or any(args.out.iterdir())):
        parser.error(f"{args.out} is in use; give --out a new or empty folder")
    return args


def main() -> int:
    args = parse_arguments()
    args.out.mkdir(parents=True, exist_ok=True)
    jvm = Jvm(args.out.resolve())
    soak, verdicts = Soak(args, jvm), []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: soak.interrupted.set())
    print(f"{machine()}; JDK {args.jdk}; CUPTI {args.cupti or 'of this machine'}")
    print(f"{args.minutes:g} minutes; evidence in {jvm.folder}")
    try:
        with (jvm.folder / "results.md").open("w") as results:
            for verdict in soak.run():
                verdicts.append(verdict)
                results.seek(0)
                print(tables.verdicts(verdicts), file=results, flush=True)
    except (SoakError, AssertionError, LookupError, ValueError, subprocess.TimeoutExpired) as error:
        print(jvm.children[-1].stderr[-3000:], file=sys.stderr)
        verdicts.append(Verdict("The soak", "Runs to its end", repr(error), False))
    finally:
        jvm.close()
        print(tables.verdicts(verdicts))
    return tables.exit_code(verdicts)


if __name__ == "__main__":
    sys.exit(main())
