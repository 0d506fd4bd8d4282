"""SIGKILL at seeded moments of a busy JVM's life. `--kills N` sets how many."""

import gzip
import json
import os
import random
import signal
import subprocess
import time
from collections import Counter
from dataclasses import dataclass

import pytest

from harness import Recording, gpuprof
from harness.flight import dumps_in, wait_until
from harness.journal import entries_of
from harness.ledger import noted
from harness.paths import NATIVE
from harness.recording import parse_json

pytestmark = pytest.mark.slow

KEEP = "keep=100ms"
# The program must end by itself only where the kill comes at its exit.
FEW_ROUNDS, MANY_ROUNDS = 7, 250
THREADS = 3


@dataclass(frozen=True)
class Moment:
    # A file operation as tests/native/kill_at.c takes it, or else "milliseconds" or "regions".
    counted: str
    latest: int = 1
    options: str = ""
    rounds: int = MANY_ROUNDS


MOMENTS = {
    "launching": Moment("regions", 2500),
    "a segment's write": Moment("write */run0/recording/segment-*", 8),
    "the trace's export": Moment("write */run0/trace*", rounds=FEW_ROUNDS),
    "a dump's copy": Moment("write */dumps/*/recording/*", 4, KEEP),
    "start-up": Moment("milliseconds", 600),
    "a line of the journal": Moment("write */run0/recording/journal", 40),
    "a kept segment's write": Moment("write */run0/recording/segment-*", 20, KEEP),
    "a segment's deletion": Moment("remove */segment-*", 4, KEEP),
    "a cut's deletion": Moment("remove */cut-*", 4, KEEP),
    "launching under a flight recorder": Moment("regions", 4000, KEEP),
    "a dump's naming": Moment("rename */dumps/*", 2),
    "a dump's export": Moment("write */dumps/*/trace*"),
    "the ring's removal": Moment("remove */ring", options=KEEP, rounds=FEW_ROUNDS),
    "the report's export": Moment("write */run0/report*", rounds=FEW_ROUNDS),
    "the ring's creation": Moment("reserve */ring*"),
    "the journal's header": Moment("write */run0/recording/journal*"),
    "a cut's write": Moment("write */run0/recording/cut-*", 8, KEEP),
}


def pytest_generate_tests(metafunc):
    config = metafunc.config
    kills = config.getoption("--kills") or (4 if config.getoption("--gpu") else 20)
    # Each kind once, and then by how many different moments it has.
    names, weights, plans = list(MOMENTS), [it.latest**0.5 for it in MOMENTS.values()], []
    for seed in range(kills):
        chance = random.Random(seed)
        name = names[seed] if seed < len(names) else chance.choices(names, weights)[0]
        count = chance.randint(1, MOMENTS[name].latest)
        plans.append(pytest.param(MOMENTS[name], count, id=f"{seed}: {name}, {count}"))
    metafunc.parametrize(("moment", "count"), plans)


def kill(jvm, target, ledger, moment, count):
    by_test = moment.counted in ("milliseconds", "regions")
    env = {"LD_PRELOAD": NATIVE / "libkill_at.so", "KILL_AT": f"{moment.counted} {count}"}
    options = f"summary=off,dump_every=1ms,{moment.options}"
    child = target.start(
        jvm, "Doomed", ledger, moment.rounds, options=options, env={} if by_test else env
    )
    if moment.counted == "milliseconds":
        time.sleep(count / 1000)
    elif moment.counted == "regions":
        wait_until(child, lambda: len(noted(ledger)) >= count, f"{count} regions")
    if by_test:
        os.killpg(child.pid, signal.SIGKILL)
    return child.wait(expect=-signal.SIGKILL, timeout=120)


def first_moment_kept(out):
    segments = sorted(out.glob("recording/segment-*"))
    cut = segments[0].with_name(segments[0].name.replace("segment", "cut")) if segments else None
    return time_of_cut(cut) if cut and cut.exists() else 0


def time_of_cut(file):
    line = file.read_bytes().partition(b"\n")[0].decode()
    return json.loads(entries_of(line)[0])["cut"]["time"]


def numbers_of_finished_regions(recording):
    """Also checks that nothing is there twice, and that every launch is accounted for."""
    regions = [it.get("args", {}) for it in recording.slices("user_annotation", "work")]
    numbers = Counter(it["number"] for it in regions if not it.get("unfinished"))
    kernels = recording.slices("kernel")
    widths = Counter(kernel["args"]["grid"][0] for kernel in kernels)
    assert set(numbers.values()) | set(widths.values()) <= {1}, "something is there twice"
    # A thread has one region open at each edge of the recording, at most.
    assert len(regions) - len(numbers) <= 2 * THREADS

    lost = dict(recording.lost)
    without_kernel = lost.pop("launches_without_kernel", 0)
    assert lost == {}
    assert len(numbers.keys() - widths.keys()) <= without_kernel <= len(regions)
    unattributed = [kernel for kernel in kernels if kernel["args"].get("region") != "work"]
    assert len(unattributed) <= recording.losses.get("before_cut", 0) + THREADS
    return numbers.keys()


def assert_cuts_are_whole(out):
    for cut in out.glob("recording/cut-??????"):
        assert time_of_cut(cut) > 0
        blocks = cut.read_bytes().partition(b"\n")[2]
        subprocess.run([NATIVE / "count-records"], input=blocks, capture_output=True, check=True)


def assert_exports_are_whole(out):
    if (trace := out / "trace.json.gz").exists():
        assert "traceEvents" in parse_json(gzip.decompress(trace.read_bytes()))
    if (report := out / "report.txt").exists():
        assert report.read_text() == gpuprof("report", out).stdout


def test_a_killed_recording_holds_every_finished_region_once(jvm, targets, moment, count):
    ledger = jvm.folder / "ledger"
    run = kill(jvm, targets["jdk17"], ledger, moment, count)
    began = noted(ledger)
    if not (run.out / "recording/journal").exists():
        assert began == {}
        assert "there is no recording" in gpuprof("report", run.out, expect=1).stderr
        return

    assert run.report["recording"]["state"] in ("crashed", "finished")
    kept_from = first_moment_kept(run.out)
    reported = {number for number, time in began.items() if time >= kept_from}
    recorded = numbers_of_finished_regions(run)
    assert reported - recorded == set()
    assert len(recorded - began.keys()) <= THREADS
    assert_cuts_are_whole(run.out)
    assert_exports_are_whole(run.out)

    for dump in dumps_in(run.out):
        assert Recording(dump).report["recording"]["state"] == "finished"
        numbers_of_finished_regions(Recording(dump))
        assert_exports_are_whole(dump)

    if moment.rounds == FEW_ROUNDS:
        gpuprof("finish", run.out)
        assert {file.name for file in run.out.iterdir()} == {
            *("recording", "report.txt", "trace.json.gz")
        }
        assert_exports_are_whole(run.out)
