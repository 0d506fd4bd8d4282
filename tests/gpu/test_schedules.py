"""Schedules, where a real GPU and CUPTI matter: queued work, several threads and estimates."""

import pytest

from harness.programs import MS, launched, widths


@pytest.fixture
def scheduled(jvm, targets, keep_folder):
    def run(options, *args):
        done = targets["jdk17"].run(jvm, "Scheduled", *args, options=f"{options},export=off")
        kept = keep_folder / f"schedule-{args[0]}-{options.partition('=')[0]}"
        done.keep_as(kept)
        return done

    return run


def test_rounds_of_steps_hold_their_own_work_and_none_of_the_warm_up(scheduled):
    run = scheduled("skip_steps=2,warmup_steps=2,record_steps=3,repeat=2", "steps", 20)
    assert widths(run) == [5, 6, 7, 12, 13, 14]
    assert run.report["recording"]["captures"] == 2 and run.report["steps"]["count"] == 6
    step = run.region("step")
    assert (step["calls"], step["unfinished"], step["kernels"]) == (6, 0, 12)
    assert run.report["gpu"]["kernels"] == 12 and run.lost == {}


@pytest.mark.parametrize(
    ("options", "rounds"),
    [("skip_steps=4,record_steps=4,repeat=forever", 10), ("during=shared", 20)],
)
def test_threads_that_overlap_share_a_capture_that_holds_each_call_whole(
    scheduled, options, rounds
):
    run = scheduled(options, "threads", 20)
    numbers = range(20, 0, -20 // rounds)
    assert launched(run) == {(number, "shared"): 8 for number in numbers}
    assert run.report["recording"]["captures"] == rounds
    assert (run.region("shared")["calls"], run.region("shared")["unfinished"]) == (4 * rounds, 0)
    assert run.lost == {}


def test_always_on_estimates_a_workload_that_has_the_slices_own_period(scheduled):
    # A slice comes every 100 ms on average. The program launches in the first half of each 100 ms.
    run = scheduled("always_on=25%,slice=25ms", "bursts", 40)
    estimate = run.report["estimate"]
    found = estimate["kernel_launches"]
    expected = 40 * 50
    share = estimate["sliced_ns"] / estimate["covered_ns"]
    print(f"{estimate['slices']} slices, {share:.1%} of the time: {found} for {expected}")
    assert estimate["slices"] > 5 and 0 < run.report["gpu"]["kernels"] < found["value"]
    # Three 95% margins are six standard errors.
    assert abs(found["value"] - expected) < 3 * found["margin"]
    assert "Estimated totals: GPU time ~" in run.report["verdict"]


def test_sync_waits_for_earlier_work_at_a_start_and_for_its_own_at_a_stop(scheduled):
    run = scheduled("sync=on,during=wanted", "queue")
    at_start, at_stop = map(int, run.stdout.split())
    print(f"the start waited {at_start / MS:.0f} ms for 300, the stop {at_stop / MS:.0f} for 100")
    assert at_start > 295 * MS and at_stop > 95 * MS
    assert run.report["gpu"]["kernels"] == 1 and run.lost == {}
    assert "sync_skipped" not in run.losses


def test_sync_spoils_no_graph_capture(scheduled):
    run = scheduled("sync=on,during=wanted", "graph")
    assert widths(run) == [1] and run.report["recording"]["captures"] == 2
    assert run.losses["sync_skipped"] == 1
