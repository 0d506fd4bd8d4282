"""Two JVMs use the GPU at once. Each kernel's width says which of them launched it."""

from collections import Counter

import pytest

from harness.merged import LAUNCHES_PER_STEP, STEPS, WIDTHS, Merged, run_ranks
from harness.programs import calls_by_correlation, end


@pytest.fixture(scope="module")
def merged(module_jvm, target):
    runs = run_ranks(target, module_jvm)
    return Merged([run.out for run in reversed(runs)], module_jvm.folder / "merged")


def owner(merged, event):
    return merged.process_names[event["pid"]].split(":")[0]


def test_each_process_has_its_own_kernels_in_its_own_region(merged):
    kernels = merged.slices("kernel", "empty")
    found = Counter((owner(merged, k), k["args"]["grid"][0], k["args"]["region"]) for k in kernels)
    assert found == {
        (f"rank {rank}", width, f"compute {width}"): STEPS * LAUNCHES_PER_STEP
        for rank, width in enumerate(WIDTHS)
    }
    assert (merged.lost, merged.missing) == ({}, {})


def test_each_kernel_follows_a_launch_of_its_own_process(merged):
    calls, kernels = calls_by_correlation(merged), merged.slices("kernel")
    assert len(calls) == len(merged.slices("cuda_driver"))
    assert len(kernels) == len(WIDTHS) * STEPS * (LAUNCHES_PER_STEP + 1)
    for kernel in kernels:
        call = calls[kernel["args"]["correlation"]]
        assert (owner(merged, call), call["ts"] <= kernel["ts"]) == (owner(merged, kernel), True)


def test_the_two_have_different_devices_in_the_trace(merged):
    devices = {(owner(merged, k), k["pid"], k["args"]["device"]) for k in merged.slices("kernel")}
    assert devices == {("rank 0", 0, 0), ("rank 1", 1, 1)}
    assert [device["id"] for device in merged.trace["deviceProperties"]] == [0, 1]


def test_the_timeline_shows_them_running_at_once(merged):
    first, second = (
        [e for e in merged.slices("user_annotation", "load") if owner(merged, e) == name]
        for name in ("rank 0", "rank 1")
    )
    assert first[0]["ts"] < end(second[-1])
    assert second[0]["ts"] < end(first[-1])


def test_the_report_names_the_straggler_and_the_shared_gpu(merged):
    [straggler] = merged.report["stragglers"]
    assert straggler["process"] == "rank 1"
    assert ("region", "load") in [(it["kind"], it["name"]) for it in straggler["differences"]]
    assert any("rank 0 and rank 1 share" in notice for notice in merged.report["notices"])
