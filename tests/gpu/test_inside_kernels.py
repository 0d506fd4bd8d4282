"""examples/kernels in each mode, against arithmetic and Nsight Compute. -rP shows the figures."""

import functools
import shutil

import pytest

from harness import gpuprof, kernels
from harness.kernels import KERNELS, MODES, STEPS, counters
from harness.modules import inside

pytestmark = pytest.mark.real_gpu

TOLERANCE = 0.05
each_kernel = pytest.mark.parametrize("kernel", KERNELS)


@pytest.fixture(scope="module")
def run_in(module_jvm, targets, keep_folder):
    @functools.cache
    def run(mode):
        options = f"{MODES[mode]},stacks=java" if mode else ""
        done = kernels.run(module_jvm, targets["jdk17"].cuda, options, expect=None)
        shutil.copytree(done.out, keep_folder / f"kernels-{mode}", dirs_exist_ok=True)
        return done

    return run


@pytest.fixture(scope="module")
def nsight_compute(module_jvm):
    ncu = shutil.which("ncu")
    assert ncu, "Nsight Compute's ncu is not on the PATH"
    return kernels.by_nsight_compute(module_jvm, ncu)


def assert_close(what, ours, expected):
    print(f"{what}: {ours} against {expected}")
    assert ours == pytest.approx(expected, rel=TOLERANCE), what


@pytest.mark.parametrize("mode", MODES)
def test_the_program_computes_the_same_and_nothing_is_lost(run_in, mode):
    run = run_in(mode)
    assert (run.code, run.stdout) == (0, run_in(None).stdout)
    assert (run.agent_lines, run.lost) == ([], {})
    assert run.report["steps"]["count"] == STEPS


@each_kernel
@pytest.mark.parametrize("mode", ["counters", "replay", "instructions-and-samples"])
def test_each_kernel_is_diagnosed_rightly(run_in, mode, kernel):
    print(gpuprof("kernel", run_in(mode).out, kernel).stdout)
    found = inside(run_in(mode), kernel)
    assert found["verdict"]["limit"] == KERNELS[kernel].limit
    assert [region["name"] for region in found["regions"]] == [f"Main.{kernel}"]


@each_kernel
@pytest.mark.parametrize("mode", ["continuous", "exact", "instructions-and-samples"])
def test_the_hottest_line_is_the_planted_one(run_in, mode, kernel):
    found = inside(run_in(mode), kernel)
    hottest = found["lines"][0]
    assert (hottest["file"].rpartition("/")[2], hottest["line"]) == (
        "kernels.cu",
        KERNELS[kernel].line,
    )
    assert hottest["samples"] > found["samples"]["placed"] / 2
    assert found["samples"]["exact"] == (0 if mode == "continuous" else found["samples"]["count"])


@each_kernel
@pytest.mark.parametrize("mode", ["counters", "replay"])
def test_counters_agree_with_the_arithmetic(run_in, mode, kernel):
    found = counters(inside(run_in(mode), kernel))
    assert_close("FLOPs", found["fp32_flops"], KERNELS[kernel].flops)
    if kernel == "blend":
        assert_close("DRAM bytes", found["dram_bytes"], kernels.BLEND_BYTES)
    if kernel == "refine":
        assert_close("instructions", found["instructions"], KERNELS[kernel].warp_instructions)


@each_kernel
@pytest.mark.parametrize("mode", ["counters", "replay"])
def test_counters_agree_with_nsight_compute(run_in, nsight_compute, mode, kernel):
    found = counters(inside(run_in(mode), kernel))
    for name, expected in nsight_compute[kernel].items():
        # The other two work in the cache, which Nsight Compute empties first.
        if name != "dram_bytes" or kernel == "blend":
            assert_close(name, found[name], expected)


@each_kernel
def test_the_instruction_trace_agrees_with_both(run_in, nsight_compute, kernel):
    found, planted = inside(run_in("instructions"), kernel), KERNELS[kernel]
    launches = found["counted_launches"]
    assert launches == 2
    assert_close(
        "all", found["executed"]["warps"] / launches, nsight_compute[kernel]["instructions"]
    )
    if planted.warp_instructions:
        (line,) = (row["executed"] for row in found["lines"] if row["line"] == planted.line)
        assert_close("the line", line["warps"] / launches, planted.warp_instructions)
        assert_close("its threads", 2 * line["predicated_on"] / launches, planted.flops)


def test_a_counter_of_several_passes_is_the_same_from_several_launches_as_by_replay(jvm, targets):
    cuda = targets["jdk17"].cuda
    options = "counters=instructions+sm__throughput,kernels=refine"
    spread = kernels.run(jvm, cuda, f"{options},launches=1-12", steps=12)
    replayed = kernels.run(jvm, cuda, f"{options},replay=on", steps=1)
    assert inside(spread, "refine")["launches_per_reading"] > 1
    expected = counters(inside(replayed, "refine"))
    assert counters(inside(spread, "refine")) == pytest.approx(expected, rel=TOLERANCE)
