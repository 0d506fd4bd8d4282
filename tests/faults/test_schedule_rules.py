"""Which steps, calls and times a schedule records, and what a start or a stop by hand does."""

from collections import Counter

import pytest

from harness.command import gpuprof
from harness.programs import MS, fake, launched, widths


@pytest.fixture
def scheduled(jvm):
    def run(options, *args):
        return fake().run(jvm, "Scheduled", *args, options=f"{options},export=off")

    return run


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("skip_steps=1,warmup_steps=1,record_steps=2,repeat=forever", [3, 4, 7, 8]),
        # The first has no mark at its start.
        ("record_steps=3", [2, 3, 4]),
    ],
)
def test_a_mark_ends_one_step_and_begins_the_next(scheduled, options, expected):
    run = scheduled(options, "marks", 9)
    assert widths(run) == expected
    assert run.report["steps"]["count"] == len(expected) and run.lost == {}


def test_a_region_may_end_on_another_thread_and_those_around_it_get_its_work(scheduled):
    run = scheduled("during=want*,repeat=3", "calls", 5)
    assert launched(run) == {(number, f"wanted {number}"): 1 for number in (1, 2, 3)}
    assert run.region("outer")["kernels"] == 3 and run.lost == {}


def test_a_report_just_after_the_last_step_has_its_queued_work(scheduled):
    run = scheduled("skip_steps=1,record_steps=20", "report", 21)
    assert "in 40 kernels" in run.stdout


def test_a_delay_and_a_duration_repeat_and_know_the_regions_that_began_earlier(scheduled):
    # From the agent's start, a slow JVM could miss both captures.
    run = scheduled("start=manual,delay=100ms,duration=700ms,repeat=2", "timed")
    facts = run.report["recording"]
    assert facts["captures"] == 2 and facts["duration_ns"] >= 1400 * MS
    assert run.region("outer")["kernels"] == run.report["gpu"]["kernels"] > 0
    assert "after" not in run.regions


def test_a_start_takes_over_until_its_stop_and_a_stop_alone_pauses(scheduled):
    run = scheduled("during=wanted", "by-hand")
    wanted = Counter((number, "wanted") for number in (1, 2, 3, 5))
    assert launched(run) == wanted + Counter([(2, "other")])
    states = [line.split()[1:3] for line in run.stdout.splitlines()]
    running = ["is", "running"]
    assert states == [running, ["gives", "way"], running, ["was", "paused"], running]


def test_with_a_manual_start_each_start_runs_the_schedule_once(scheduled):
    run = scheduled("start=manual,skip_steps=1,record_steps=2", "twice")
    assert widths(run) == [4, 5, 9, 10]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("skip_steps=5", "the steps have come only to number 3; skip fewer"),
        ("during=setp", "no Java region of that name has begun"),
        ("delay=1h", "the delay has not passed"),
    ],
)
def test_a_schedule_that_never_comes_to_a_capture_says_why(scheduled, options, cause):
    run = scheduled(options, "steps", 3)
    (line,) = run.agent_lines
    assert line.startswith("gpuprof: nothing was recorded: ") and cause in line
    assert any(cause in notice for notice in run.report["notices"])


def test_a_manual_start_that_never_came_names_the_command_too(scheduled):
    (line,) = scheduled("start=manual", "steps", 1).agent_lines
    assert line.startswith("gpuprof: nothing was recorded: ") and "gpuprof ctl" in line


def test_starts_and_stops_from_another_thread_leave_no_capture_open(scheduled):
    run = scheduled("during=shared", "turmoil", 200)
    assert run.stdout.split() == ["false"] and "recorder_faults" not in run.losses
    assert run.report["recording"]["captures"] > 1 and run.region("shared")["calls"] > 0


def test_sync_gives_up_on_a_device_that_never_finishes(scheduled):
    run = scheduled("sync=on,during=wanted,gpu_wait=50ms", "stuck")
    assert run.losses["sync_skipped"] == 3 and run.region("wanted")["calls"] == 3


def test_slices_keep_no_budget_and_their_sums_come_with_a_warning(scheduled, tmp_path):
    run = scheduled("always_on=50%,slice=10ms", "bursts", 10)
    result = gpuprof("check", run.out, "--launches=burst=1000", expect=1)
    assert "always_on recorded only a part of the time" in result.stdout
    table = ("--format", "csv", "--table", "regions", "-o", tmp_path / "regions.csv")
    assert "only slices" in gpuprof("export", run.out, *table).stderr


def test_a_program_that_ends_early_is_said_to_have_fewer_steps(scheduled):
    run = scheduled("skip_steps=1,record_steps=5", "steps", 3)
    assert widths(run) == [2, 3]
    assert any("there are fewer steps" in notice for notice in run.report["notices"])
