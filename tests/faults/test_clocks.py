"""The wall clock steps under a running JVM, and the GPU's clock drifts."""

import time
from itertools import pairwise

import pytest

from harness import Recording
from harness.paths import NATIVE
from harness.programs import MS, alternating, calls_by_correlation, end, fake, launched

HOUR = 3600
YEAR = 365 * 24 * HOUR
STEPS = [HOUR, -2 * HOUR, 30 * YEAR, -50 * YEAR]
PRELOAD = {"LD_PRELOAD": NATIVE / "libwall_clock.so"}


def assert_in_order(run, count):
    kernels, calls = run.slices("kernel"), calls_by_correlation(run)
    assert launched(run) == alternating(count)
    assert [k for k in kernels if k["ts"] <= calls[k["args"]["correlation"]]["ts"]] == []
    assert [k["args"]["grid"][0] for k in run.slices("kernel", "empty")] == [*range(1, count + 1)]
    assert [(a, b) for a, b in pairwise(kernels) if round(end(a), 3) > b["ts"]] == []
    assert 0 < run.report["gpu"]["busy_share"] <= 1
    assert run.lost == {}


@pytest.fixture(scope="module")
def stepped(module_jvm):
    """The run, and the true time before and after it."""
    started = time.time_ns()
    run = fake().run(module_jvm, "WallClock", *STEPS, env=PRELOAD, options="keep=10min")
    assert [int(line) for line in run.stdout.split()] == pytest.approx(STEPS, abs=60)
    return run, started, time.time_ns()


def test_steps_of_the_wall_clock_change_no_order_and_need_no_correction(stepped):
    run, *_ = stepped
    assert_in_order(run, 2 * len(STEPS))
    assert run.losses == {}
    assert run.report["notices"] == []


def test_steps_of_the_wall_clock_are_in_no_duration_and_no_timestamp(stepped):
    run, started, ended = stepped
    assert started < run.trace["baseTimeNanoseconds"] < ended
    assert all(0 <= (e["ts"] + e.get("dur", 0)) * 1000 < ended - started for e in run.events)
    steps, pauses = run.slices("user_annotation", "step"), run.slices("jvm_pause")
    assert [step["dur"] * 1000 > 100 * MS for step in steps] == [True] * len(STEPS)
    assert all(any(step["ts"] < pause["ts"] < end(step) for pause in pauses) for step in steps)


def test_the_flight_recorder_keeps_its_window_through_them_and_a_dump_has_the_new_date(stepped):
    run, started, _ = stepped
    [dump] = map(Recording, (run.out / "dumps").iterdir())
    assert_in_order(dump, 2 * len(STEPS))
    assert (dump.report["dump"]["taken_unix_ns"] - started) / 1e9 == pytest.approx(
        sum(STEPS), abs=120
    )


@pytest.mark.parametrize(
    "clock",
    [
        {"clock_drift_ppm": -200_000},
        {"clock_drift_ppm": 200_000, "clock_skew_ns": -50 * MS},
    ],
    ids=["falls behind", "catches up"],
)
def test_a_gpu_clock_that_drifts_is_corrected_and_reported(jvm, clock):
    run = fake(**clock).run(jvm, "WallClock", 0, 0, 0, 0, env=PRELOAD)
    assert_in_order(run, 8)
    # A kernel's length is what the GPU's clock says.
    length = 100_001 * (1 + clock["clock_drift_ppm"] / 1e6)
    assert [k["dur"] for k in run.slices("kernel", "spin")] == [pytest.approx(length)] * 4
    assert run.losses["clock_corrected"] > 0
    assert "work was moved later by up to" in (run.out / "report.txt").read_text()


def test_a_gpu_clock_that_runs_ahead_keeps_the_order(jvm):
    run = fake(clock_drift_ppm=200_000).run(jvm, "WallClock", 0, 0, 0, 0, env=PRELOAD)
    assert_in_order(run, 8)
    assert run.losses == {}
