import pytest

from harness.programs import MS, calls_by_correlation, end, launched


@pytest.fixture(scope="module")
def run(module_jvm, target):
    return target.run(module_jvm, "Kernels")


def kernels_in(run, region):
    return [k for k in run.slices("kernel") if k["args"].get("region") == region]


def test_the_expected_cupti_records_without_loss_or_complaint(run, target):
    gpu = run.report["gpu"]
    assert gpu["recorded"], gpu["detail"]
    if target.cuda.cupti:
        assert str(target.cuda.cupti) in gpu["detail"]
    else:
        assert "libcupti.so" in gpu["detail"]
        assert ".tools/cuda-12.9" not in gpu["detail"]
    assert run.lost == {}
    assert run.report["notices"] == []
    assert run.report["recording"]["java"].startswith(str(target.jdk))


def test_a_spin_of_two_ms_reads_two_ms_within_two_percent(run):
    durations = [kernel["dur"] for kernel in kernels_in(run, "two ms")]
    assert durations == [pytest.approx(2000, rel=0.02)] * 20
    region = run.region("two ms")
    assert region["gpu_ns"] == pytest.approx(40 * MS, rel=0.02)
    assert region["gpu_per_call"]["p50_ns"] == pytest.approx(2 * MS, rel=0.02)


def test_gpu_and_host_times_are_on_one_clock(run):
    regions = run.slices("user_annotation", "two ms")
    margins = [
        (round(kernel["ts"] - region["ts"]), round(end(region) - end(kernel)))
        for region, kernel in zip(regions, kernels_in(run, "two ms"), strict=True)
    ]
    # CUPTI's conversion from the GPU's clock is good to some microseconds.
    assert [m for m in margins if m[0] < 0 or m[1] < -50] == []
    assert len(margins) == 20


def test_steps_are_counted_and_drawn(run):
    assert run.report["steps"]["count"] == 20
    names = [event["name"] for event in run.slices("user_annotation")]
    steps = [name for name in names if name.startswith("ProfilerStep#")]
    assert steps == [f"ProfilerStep#{step}" for step in range(20)]


def test_a_kernel_has_its_demangled_name_shape_and_resources(run):
    [kernel] = kernels_in(run, "tile")
    assert kernel["name"] == "void demo::tile<float, 256>(float*, int)"
    args = kernel["args"]
    assert (args["grid"], args["block"]) == ([5, 3, 2], [32, 4, 2])
    assert args["shared memory"] == 1024 + 2048
    assert 8 <= args["registers per thread"] <= 32
    assert kernel["name"] in [row["name"] for row in run.report["kernels"]]


def test_each_way_to_launch_is_tied_to_its_region(run):
    calls = calls_by_correlation(run)
    found = {
        region: [calls[k["args"]["correlation"]]["name"] for k in kernels_in(run, region)]
        for region in ["PLAIN", "EXTENDED", "COOPERATIVE", "PER_THREAD"]
    }
    assert found.pop("PER_THREAD") in (["cuLaunchKernel"], ["cuLaunchKernel_ptsz"])
    assert found == {
        "PLAIN": ["cuLaunchKernel"],
        "EXTENDED": ["cuLaunchKernelEx"],
        "COOPERATIVE": ["cuLaunchCooperativeKernel"],
    }


def test_a_refused_launch_is_a_failed_call_and_no_loss(run):
    assert run.stdout == "CUDA_ERROR_INVALID_VALUE\n"
    failed = {call["name"]: call["failed"] for call in run.report["calls"] if call["failed"]}
    assert failed == {"cuLaunchKernel": 1}
    assert run.region("refused")["kernels"] == 0
    assert "launches_without_kernel" not in run.losses


def test_a_kernel_outside_every_region_is_reported_as_unattributed(run):
    assert launched(run)[99, None] == 1
    [kernel] = kernels_in(run, None)
    assert run.report["gpu"]["unattributed_ns"] == round(kernel["dur"] * 1000)


def test_overlapping_streams_count_twice_as_kernel_time_and_once_as_busy_time(run):
    first, second = kernels_in(run, "overlap")
    assert first["args"]["stream"] != second["args"]["stream"]
    assert second["ts"] < end(first)
    assert run.region("overlap")["gpu_ns"] == pytest.approx(400 * MS, rel=0.02)
    gpu = run.report["gpu"]
    both = (min(end(first), end(second)) - second["ts"]) * 1000
    assert gpu["gpu_ns"] - gpu["busy_ns"] == pytest.approx(both, rel=0.001)


def test_time_spent_waiting_for_the_gpu_is_the_regions_wait(run):
    spin, after = kernels_in(run, "ordered")
    assert after["ts"] >= end(spin) - 1
    for name, wait in [("ordered", "cuEventSynchronize"), ("overlap", "cuCtxSynchronize")]:
        [call] = [c for c in run.slices("cuda_driver") if c["name"].startswith(wait)]
        assert run.region(name)["wait_ns"] == pytest.approx(call["dur"] * 1000, rel=0.05)
        assert call["dur"] > 10_000


def test_each_kernel_has_an_arrow_from_its_launch(run):
    arrows = {(e["ph"], e["id"]): e for e in run.events if e.get("cat") == "ac2g"}
    ends = {(e["pid"], e["tid"], e["ts"]): e for (ph, _), e in arrows.items() if ph == "f"}
    calls = calls_by_correlation(run)
    for kernel in run.slices("kernel"):
        head = ends[kernel["pid"], kernel["tid"], kernel["ts"]]
        tail, call = arrows["s", head["id"]], calls[kernel["args"]["correlation"]]
        assert (tail["pid"], tail["tid"]) == (call["pid"], call["tid"])
        assert call["ts"] <= tail["ts"] <= end(call)
    assert len(ends) == run.report["gpu"]["kernels"]


def test_regions_are_projected_onto_the_gpu_rows(run):
    projected = run.slices("gpu_user_annotation", "two ms")
    kernels = kernels_in(run, "two ms")
    assert len(projected) == 20
    for region, kernel in zip(projected, kernels, strict=True):
        assert region["pid"] == kernel["pid"]
        assert (region["ts"], region["dur"]) == pytest.approx((kernel["ts"], kernel["dur"]), abs=1)


def test_the_device_is_described(run):
    device = run.report["devices"][0]
    assert device["name"]
    assert float(device["compute_capability"]) >= 7
    assert device["memory_bytes"] > 1 << 30
    assert device["multiprocessors"] > 0
    assert device["busy_ns"] == run.report["gpu"]["busy_ns"]
