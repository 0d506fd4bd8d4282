"""Counters, PC samples and thread traces on an AMD GPU."""

import pytest

from harness.device import during
from harness.modules import inside
from harness.rocm import SAMPLING_CONSENT, ThreadTrace, complaints, hot_line, means

pytestmark = pytest.mark.rocm


def test_a_launchs_waves_follow_from_its_grid(jvm, rocm):
    run = rocm.steps(jvm, "blocks=1000 threads=256 empty=3 wait", "counters=SQ_WAVES")
    kernel = inside(run, "empty")
    # A wave has 64 lanes on Instinct, and 32 on Radeon.
    assert means(kernel)["SQ_WAVES"] in (4000, 8000)
    assert (kernel["inspected"], complaints(run), run.lost) == ({"counters": 3}, [], {})


def test_the_sets_are_read_over_several_launches(jvm, rocm):
    run = rocm.steps(jvm, "blocks=1000 threads=256 empty=24 wait", "counters=on")
    kernel = inside(run, "empty")
    assert kernel["launches_per_reading"] > 1
    assert means(kernel)["instructions"] >= 4000
    assert means(kernel)["dram_bytes"] is not None


def test_the_device_is_active_while_a_kernel_spins_and_not_otherwise(jvm, rocm):
    steps = "empty=1 wait sleep=500 region=busy spin=500 wait region=after sleep=50"
    run = rocm.steps(jvm, steps, "device_counters=GPU_UTIL,device_period=10ms")
    assert during(run, "busy")["GPU_UTIL"]["mean"] > 80
    assert complaints(run) == []


def test_the_hottest_line_is_the_one_that_spins(jvm, rocm):
    if SAMPLING_CONSENT not in rocm.env:
        pytest.skip(f"AMD warns that PC sampling may hang the machine; set {SAMPLING_CONSENT}=1")
    run = rocm.steps(jvm, "spin=300 wait", "pc=on")
    hottest = inside(run, "spin")["lines"][0]
    assert (hottest["file"].rpartition("/")[2], hottest["line"]) == ("hip_kernels.cpp", hot_line())
    assert (complaints(run), run.lost) == ([], {})


def test_a_thread_trace_has_data_and_the_code_that_ran(jvm, rocm):
    steps = "save=code blocks=4096 threads=256 empty=3 wait"
    run = rocm.steps(jvm, steps, "thread_trace=on,kernels=empty")
    trace = ThreadTrace(run)
    assert len({dispatch for _, _, dispatch in trace.engines}) == 1
    assert all(trace.engines.values())
    assert (jvm.folder / "code").read_bytes() in trace.code_objects.values()
    assert (complaints(run), run.lost) == ([], {})
