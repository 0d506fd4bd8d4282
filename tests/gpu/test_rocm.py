"""Kernels, copies, memory and endings on an AMD GPU. programs.HipWork has the scenarios."""

from collections import Counter

import pytest

from harness.answers import by_name, devices
from harness.memory import holders, pool, sites
from harness.programs import MS, calls_by_correlation, end, launched
from harness.rocm import MIB, kernels_in

pytestmark = pytest.mark.rocm


@pytest.fixture(scope="module")
def kernels(module_jvm, rocm):
    return rocm.run(module_jvm, "HipWork", "kernels")


@pytest.fixture(scope="module")
def copies(module_jvm, rocm):
    return rocm.run(module_jvm, "HipWork", "copies")


@pytest.fixture(scope="module")
def memory(module_jvm, rocm):
    return rocm.run(module_jvm, "HipWork", "memory")


def test_the_sdk_records_without_loss_or_complaint(kernels):
    gpu = kernels.report["gpu"]
    assert gpu["recorded"], gpu["detail"]
    assert "librocprofiler-sdk.so" in gpu["detail"]
    assert (kernels.lost, kernels.report["notices"]) == ({}, [])


def test_a_spin_of_two_ms_reads_two_ms_within_two_percent(kernels):
    durations = [kernel["dur"] for kernel in kernels_in(kernels, "two ms")]
    assert durations == [pytest.approx(2000, rel=0.02)] * 20
    assert kernels.region("two ms")["gpu_ns"] == pytest.approx(40 * MS, rel=0.02)
    assert kernels.report["steps"]["count"] == 20


def test_gpu_and_host_times_are_on_one_clock(kernels):
    regions = kernels.slices("user_annotation", "two ms")
    margins = [
        (round(kernel["ts"] - region["ts"]), round(end(region) - end(kernel)))
        for region, kernel in zip(regions, kernels_in(kernels, "two ms"), strict=True)
    ]
    assert [m for m in margins if m[0] < 0 or m[1] < -50] == []
    assert len(margins) == 20


def test_a_kernel_has_its_demangled_name_and_its_grid_in_workgroups(kernels):
    [kernel] = kernels_in(kernels, "tile")
    assert kernel["name"] == "void demo::tile<float, 256>(float*, int)"
    args = kernel["args"]
    assert (args["grid"], args["block"], args["shared memory"]) == ([5, 3, 2], [32, 4, 2], 2048)
    assert 0 < args["registers per thread"] <= 64


def test_each_kernel_is_tied_to_its_call(kernels):
    calls = calls_by_correlation(kernels)
    ours = kernels.slices("kernel", "spin") + kernels.slices("kernel", "empty")
    names = Counter(calls[kernel["args"]["correlation"]]["name"] for kernel in ours)
    assert names == {"hipModuleLaunchKernel": 25}
    assert launched(kernels) == {(99, None): 1}


def test_a_refused_launch_is_a_failed_call_and_no_loss(kernels):
    assert kernels.stdout.startswith("hipErrorInvalid")
    failed = {call["name"]: call["failed"] for call in kernels.report["calls"] if call["failed"]}
    assert failed == {"hipModuleLaunchKernel": 1}
    assert kernels.region("refused")["kernels"] == 0
    assert "launches_without_kernel" not in kernels.losses


def test_streams_are_told_apart_and_a_wait_is_the_regions(kernels):
    first, second = kernels_in(kernels, "overlap")
    assert first["args"]["stream"] != second["args"]["stream"]
    assert second["ts"] < end(first)
    region = kernels.region("overlap")
    assert region["gpu_ns"] == pytest.approx(400 * MS, rel=0.02)
    [wait] = kernels.slices("cuda_driver", "hipDeviceSynchronize")
    assert region["wait_ns"] == pytest.approx(wait["dur"] * 1000, rel=0.05)
    assert wait["dur"] > 10_000


def test_the_device_is_described(kernels):
    device = kernels.report["devices"][0]
    assert device["name"]
    assert device["memory_bytes"] > 1 << 30
    assert device["multiprocessors"] > 0
    assert device["busy_ns"] == kernels.report["gpu"]["busy_ns"]


@pytest.mark.parametrize("jdk", [17, pytest.param(25, marks=pytest.mark.slow)])
def test_each_threads_kernels_have_its_region_and_one_stream(jvm, rocm, jdk):
    run = rocm.run(jvm, "HipWork", "threads", jdk=jdk)
    assert launched(run) == {(number + 1, f"thread {number}"): 500 for number in range(4)}
    pairs = {(k["args"]["grid"][0], k["args"]["stream"]) for k in run.slices("kernel", "empty")}
    assert len(pairs) == 4
    assert run.lost == {}


def test_a_graphs_kernels_belong_to_the_region_that_replayed_it(jvm, rocm):
    run = rocm.run(jvm, "HipWork", "graph")
    replayed = {(width, "replay"): 5 for width in (11, 12, 13)}
    assert launched(run) == {**replayed, (31, "afterwards"): 1}
    assert (run.region("capture")["gpu_ns"], run.lost) == (0, {})


def test_each_region_has_exactly_its_bytes_however_many_pieces_they_go_in(copies):
    expected = {"pageable up": 20 * MIB, "pinned up": 24 * MIB, "pinned down": 17 * MIB}
    assert {name: copies.region(name)["copied_bytes"] for name in expected} == expected
    assert copies.lost == {}


def test_copies_are_told_apart_by_direction(copies):
    found = Counter()
    for row in copies.report["copies"]:
        found[row["direction"]] += row["bytes"]
    # HIP's own uploads, of code for one, come on top.
    assert 44 * MIB <= found["HtoD"] < 45 * MIB
    assert 17 * MIB <= found["DtoH"] < 18 * MIB


def test_a_blocking_copy_counts_as_waiting(copies):
    [call] = (row for row in copies.report["calls"] if row["name"] == "hipMemcpy")
    assert copies.region("pageable up")["wait_ns"] == call["host_ns"] > 0


@pytest.mark.parametrize(
    ("region", "word"), [("memset", "fillBuffer"), ("on device", "copyBuffer")]
)
def test_what_hip_does_with_a_kernel_of_its_own_is_the_regions_too(copies, region, word):
    [name] = {kernel["name"] for kernel in kernels_in(copies, region)}
    assert name.startswith("__amd_rocclr_") and word in name
    assert copies.region(region)["gpu_ns"] > 0


def test_what_is_live_has_its_region_and_java_line(memory):
    line = sites(memory)
    fields = ("bytes", "count", "region", "line")
    # What HIP allocates for itself is in no region.
    device, pinned = (
        [row for row in holders(pool(memory, kind)["live"], *fields) if row[2]]
        for kind in ("device", "pinned")
    )
    assert device == [
        (64 * MIB, 1, "weights", line["weights"]),
        (40 * MIB, 20, "step", line["leak"]),
    ]
    assert pinned == [(6 * MIB, 1, "pinned", line["pinned"])]
    assert memory.lost == {}


def test_the_peak_names_who_held_it(memory):
    at_peak = holders(pool(memory, "device")["at_peak"], "region", "bytes")
    assert [row for row in at_peak if row[0]] == [("scratch", 128 * MIB), ("weights", 64 * MIB)]


def test_a_leak_is_blamed_on_its_line(memory):
    growth = holders(memory.report["memory"]["growth"], "kind", "line", "bytes_per_step")
    assert growth == [("device", sites(memory)["leak"], 2 * MIB)]


def test_running_out_names_its_line(memory):
    assert "hipErrorOutOfMemory" in memory.stdout
    failures = holders(memory.report["memory"]["failures"], "kind", "bytes", "region", "line")
    assert failures == [("device", 1 << 42, "greedy", sites(memory)["greedy"])]


def test_kernels_keep_their_names_from_a_file_and_after_their_module_is_gone(jvm, rocm):
    steps = "region=memory empty=2 wait save=code unload"
    run = rocm.steps(jvm, f"{steps} load=code region=file blocks=2 empty=3 wait unload")
    assert (launched(run), run.lost) == ({(1, "memory"): 2, (2, "file"): 3}, {})


def test_each_of_many_captures_has_its_kernels_and_no_others(jvm, rocm):
    run = rocm.run(jvm, "HipWork", "cycles", options="start=manual")
    assert launched(run) == {(cycle, f"cycle {cycle}"): 4 for cycle in range(1, 21)}
    assert len(run.slices("kernel", "spin")) == 20
    assert (run.report["recording"]["captures"], run.lost) == (20, {})


def test_exit_waits_for_kernels_that_are_still_queued(jvm, rocm):
    run = rocm.steps(jvm, "region=queued spin=400 empty=5")
    assert (launched(run), run.lost) == ({(1, "queued"): 5}, {})
    assert run.region("queued")["gpu_ns"] == pytest.approx(400 * MS, rel=0.02)


def test_exit_while_other_threads_launch(jvm, rocm):
    run = rocm.run(jvm, "HipWork", "busyExit", expect=5)
    found = launched(run)
    assert found.total() >= 2000
    # A launch that races with the stop may have lost its region, but never has another's.
    assert [(w, region) for w, region in found if region not in (f"thread {w}", None)] == []
    assert run.report["recording"]["state"] == "finished"


def test_the_api_lists_the_devices_before_hip_starts_and_names_the_source(jvm, rocm):
    run = rocm.steps(jvm, "ask empty=1 wait ask")
    listed = devices(run)
    assert listed and listed[: len(listed) // 2] == listed[len(listed) // 2 :]
    described = run.report["devices"][0]
    assert (listed[0].name, listed[0].total) == (described["name"], described["memory_bytes"])
    is_on, detail = by_name(run, "state")["rocm"]
    assert is_on and "has never run on AMD hardware" in detail
