"""Spoilt records are counted and left out, or repaired. The fake spoils every tenth kernel."""

from collections import Counter

import pytest

from harness.programs import alternating, calls_by_correlation, fake, launched

COUNT = 100
UNSPOILT = Counter({key: 1 for key in alternating(COUNT) if key[0] % 10})


@pytest.mark.parametrize(
    ("fault", "counter"),
    [
        ("zero_times", "gpu_records_unfinished"),
        ("zero_start", "gpu_records_unfinished"),
        ("zero_end", "gpu_records_unfinished"),
        ("reversed_times", "gpu_records_invalid"),
        ("far_ahead", "gpu_records_invalid"),
        ("unknown_kind", "gpu_records_unknown"),
        ("dropped", "gpu_records_dropped"),
    ],
)
def test_a_useless_record_is_counted_and_left_out(jvm, fault, counter):
    run = fake(fault=fault).run(jvm, "Launches", COUNT)
    assert launched(run) == UNSPOILT
    assert run.losses == {counter: 10, "launches_without_kernel": 10}
    assert run.report["gpu"]["kernels"] == 90
    meanings = [loss["meaning"] for loss in run.report["losses"] if loss["severity"] == "lost"]
    assert meanings[0].split(";")[0] in " ".join((run.out / "report.txt").read_text().split())


def test_a_kernel_without_a_name_keeps_its_time_and_region(jvm):
    run = fake(fault="null_name").run(jvm, "Launches", COUNT)
    assert launched(run) == UNSPOILT
    [nameless] = [row for row in run.report["kernels"] if row["name"] != "empty"]
    assert nameless["name"]
    assert nameless["regions"] == [{"name": "even", "count": 10, "gpu_ns": 10_000}]
    assert run.lost == {}


def test_a_kernel_whose_name_is_empty_keeps_its_time_and_region(jvm):
    run = fake(fault="empty_name").run(jvm, "Launches", COUNT)
    [row] = [row for row in run.report["kernels"] if row["name"] == ""]
    assert row["regions"] == [{"name": "even", "count": 10, "gpu_ns": 10_000}]
    assert run.losses == {}


def test_a_kernel_of_no_length_is_counted_and_drawn(jvm):
    run = fake(fault="no_length").run(jvm, "Launches", COUNT)
    assert launched(run) == alternating(COUNT)
    assert Counter(kernel["dur"] for kernel in run.slices("kernel")) == {1: 90, 0: 10}
    assert run.losses == {}


def test_a_kernel_without_a_correlation_id_gets_no_region(jvm):
    run = fake(fault="no_correlation").run(jvm, "Launches", COUNT)
    assert launched(run) == UNSPOILT + Counter((width, None) for width in range(10, COUNT + 1, 10))
    assert run.losses == {"work_without_launch": 10, "launches_without_kernel": 10}


def test_correlation_ids_that_wrap_around_give_no_wrong_parent(jvm):
    run = fake(first_correlation=2**32 - COUNT // 2).run(jvm, "Launches", COUNT)
    assert launched(run) == alternating(COUNT)
    assert run.lost == {}


@pytest.mark.parametrize("skew_ns", [-200_000, -50_000_000])
def test_a_gpu_clock_that_lags_is_corrected_and_reported(jvm, skew_ns):
    run = fake(clock_skew_ns=skew_ns).run(jvm, "Launches", COUNT)
    kernels, calls = run.slices("kernel"), calls_by_correlation(run)
    assert launched(run) == alternating(COUNT)
    assert [k for k in kernels if k["ts"] < calls[k["args"]["correlation"]]["ts"]] == []
    assert [k["args"]["grid"][0] for k in kernels] == list(range(1, COUNT + 1))
    assert {k["dur"] for k in kernels} == {1}
    assert run.losses["clock_corrected"] > 0
    assert run.lost == {}


def test_a_gpu_clock_that_leads_keeps_every_share_within_bounds(jvm):
    run = fake(clock_skew_ns=500_000_000).run(jvm, "Launches", COUNT)
    assert launched(run) == alternating(COUNT)
    assert 0 < run.report["gpu"]["busy_share"] <= 1
    assert run.lost == {}


@pytest.mark.slow
def test_a_ring_that_overflows_counts_what_it_drops_and_gives_no_wrong_region(jvm):
    run = fake().run(jvm, "ManyThreads", 80_000, options="buffer=256KB")
    assert run.lost.get("ring_full", 0) > 0
    assert run.report["gpu"]["kernels"] + run.lost["ring_full"] >= 80_008
    wrong = Counter()
    for kernel in run.slices("kernel", "empty"):
        phase, thread, _ = kernel["args"]["grid"]
        # The region around it stands in where the innermost one was dropped.
        allowed = (f"thread {thread - 1} phase {phase - 1}", "ManyThreads.work", None)
        if kernel["args"].get("region") not in allowed:
            wrong[allowed[0], kernel["args"]["region"]] += 1
    assert wrong == {}
