"""Tracing on SDKs, clocks and devices other than the usual, and with spoilt records."""

import pytest

from harness.answers import devices
from harness.memory import pool
from harness.programs import MS, end, launched
from harness.rocm import MIB, fake_rocm, kernels_in

HOUR_MS = 3_600_000


def test_after_a_suspend_kernels_are_still_inside_their_region(jvm):
    run = fake_rocm(suspended_s=5 * 3600).steps(jvm, "device=0 region=work spin=20 wait")
    [region], [kernel] = run.slices("user_annotation", "work"), run.slices("kernel")
    assert region["ts"] <= kernel["ts"] and end(kernel) <= end(region) + 50
    assert (kernel["dur"], run.losses) == (pytest.approx(20_000, abs=1), {})


def test_devices_are_numbered_as_hip_sees_them(jvm):
    steps = "ask device=0 region=first spin=10 device=1 region=second spin=30"
    run = fake_rocm(gpus=4, hidden=0b0101).steps(jvm, steps)
    listed = devices(run)
    assert [(it.ordinal, it.total) for it in listed] == [(0, 192 << 30), (1, 192 << 30)]
    assert [it.uuid for it in listed] == ["07060504030201a1", "07060504030201a3"]
    assert [kernels_in(run, name)[0]["args"]["device"] for name in ("first", "second")] == [0, 1]
    assert [it["busy_ns"] for it in run.report["devices"]] == pytest.approx(
        [10 * MS, 30 * MS], abs=1000
    )


@pytest.mark.parametrize(("minor", "rows"), [(0, 4), (2, 20)])
def test_streams_made_between_captures_have_ids_but_in_release_1_0_queues_stand_in(
    jvm, minor, rows
):
    run = fake_rocm(minor=minor).run(jvm, "HipWork", "cycles", options="start=manual")
    assert len({kernel["args"]["stream"] for kernel in run.slices("kernel")}) == rows


def test_a_call_without_a_stream_is_on_the_first_and_the_others_on_their_own(jvm):
    run = fake_rocm(minor=2).run(jvm, "HipWork", "copies")
    found = {(copy["args"]["region"], copy["args"]["stream"]) for copy in run.slices("gpu_memcpy")}
    assert found == {("pageable up", 0), ("pinned up", 1), ("pinned down", 1)}


def test_a_newer_sdks_larger_records_read_the_same(jvm):
    rocm = fake_rocm(minor=9, record_growth=40, agent_growth=64)
    run = rocm.run(jvm, "HipWork", "graph", "copies", "memory")
    assert launched(run)[11, "replay"] == 5
    assert run.region("pinned up")["copied_bytes"] == 24 * MIB
    assert pool(run, "device")["live_bytes"] == (64 + 64 + 40) * MIB
    assert {it["name"]: it["failed"] for it in run.report["calls"] if it["failed"]} == {
        "hipMalloc": 1
    }
    assert run.lost == {}


def test_records_that_are_too_short_are_counted_and_never_read_past_their_end(jvm):
    run = fake_rocm(record_growth=-120).steps(jvm, "region=work empty=5 wait")
    assert (run.region("work")["calls"], run.report["gpu"]["kernels"]) == (1, 0)
    assert run.lost


def test_an_sdk_whose_agents_are_too_short_is_refused_in_one_line(jvm):
    run = fake_rocm(agent_growth=-64).steps(jvm, "region=work empty=5 wait")
    [line] = [line for line in run.agent_lines if "rocprofiler_query_available_agents" in line]
    assert "rocprofiler=PATH" in line
    assert (run.region("work")["calls"], run.report["gpu"]["recorded"]) == (1, False)


@pytest.mark.parametrize("fault", ["zero_times", "reversed_times"])
def test_a_useless_completion_is_counted_and_left_out(jvm, fault):
    run = fake_rocm(fault=fault).steps(jvm, "region=work empty=100 wait")
    assert launched(run) == {(1, "work"): 90}
    assert run.losses == {"gpu_records_invalid": 10, "launches_without_kernel": 10}


def test_a_completion_that_never_comes_is_counted_and_exit_does_not_wait_for_ever(jvm):
    run = fake_rocm(fault="dropped").steps(jvm, "region=work empty=100 wait", "gpu_wait=200ms")
    assert launched(run) == {(1, "work"): 90}
    assert run.lost["launches_without_kernel"] == 10


def test_a_stop_waits_for_completions_that_come_after_the_programs_own_wait(jvm):
    steps = "region=work empty=5 wait stop blocks=2 empty=5 wait"
    run = fake_rocm(completion_lag_us=300_000).steps(jvm, steps)
    assert (launched(run), run.lost) == ({(1, "work"): 5}, {})


def test_exit_gives_up_on_a_kernel_that_outlasts_gpu_wait(jvm):
    steps = f"region=finished empty=10 wait region=queued spin={HOUR_MS} blocks=2 empty=5"
    run = fake_rocm().steps(jvm, steps, "gpu_wait=200ms", timeout=15)
    assert launched(run) == {(1, "finished"): 10}
    assert run.lost["launches_without_kernel"] == 6
    assert run.report["recording"]["state"] == "finished"


def test_an_exit_that_leaves_a_kernel_behind_keeps_its_code(jvm):
    run = fake_rocm().steps(jvm, f"spin={HOUR_MS} exit=7", "gpu_wait=50ms", expect=7, timeout=15)
    assert (run.out / "trace.json.gz").exists()


def test_work_that_ends_after_its_capture_gave_up_is_not_put_into_the_next(jvm):
    steps = "region=first spin=500 stop start region=second empty=2 wait"
    run = fake_rocm().steps(jvm, steps, "gpu_wait=50ms")
    assert [kernel["name"] for kernel in kernels_in(run, "second")] == ["empty", "empty"]
    assert kernels_in(run, None) == []


def test_memory_off_leaves_the_kernels(jvm):
    run = fake_rocm().run(jvm, "HipWork", "memory", "graph", options="memory=off")
    assert not any(run.report["memory"].values())
    assert run.region("replay")["kernels"] == 15


def test_a_killed_process_leaves_its_kernels_and_its_open_region(jvm):
    steps = ["region=work", "empty=5", "wait", "sleep=300", "pause=ready"]
    child = fake_rocm().start(jvm, "HipSteps", *steps)
    child.await_line("ready")
    child.close()
    run = child.wait(expect=None)
    assert (launched(run), run.region("work")["unfinished"]) == ({(1, "work"): 5}, 1)
