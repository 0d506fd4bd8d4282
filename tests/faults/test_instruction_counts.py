"""Instruction counts on the fake, where each thread runs four instructions."""

import pytest

from harness.modules import (
    LOAD,
    SAMPLES_PER_LAUNCH,
    code_objects,
    inside,
    notices,
    run_steps,
    samples,
    source,
    traced,
)


def counts(profile):
    names = ("warps", "threads", "predicated_on")
    rows = (row for row in profile["instructions"] if row["executed"])
    return {row["offset"]: tuple(row["executed"][name] for name in names) for row in rows}


def test_picked_launches_are_counted_and_the_others_are_traced_as_usual(jvm):
    steps = [LOAD, "blocks=3", "threads=40", "launch=spin,4", "launch=empty"]
    run = run_steps(jvm, "instructions=on,kernels=spin,launches=2-3", *steps)
    spin = inside(run, "spin")
    full, half = (12, 240, 240), (12, 240, 120)
    assert counts(spin) == {0x00: full, 0x10: full, 0x20: full, 0x30: half}
    assert (spin["counted_launches"], spin["times"]["launches"], traced(run)) == (2, 2, 3)
    assert inside(run, "empty")["executed"] is None
    assert [row["id"] for row in code_objects(run)] == [spin["instructions"][0]["code"]]
    assert (source(run, "instructions 0")[0], run.lost, notices(run)) == (True, {}, [])


def test_counts_beyond_32_bits_are_kept_and_what_never_ran_is_left_out(jvm):
    script = f"spin:0x10:{1 << 40}:{1 << 45}:{1 << 44},spin:0x20:0:0:0"
    run = run_steps(jvm, "instructions=on", LOAD, "launch=spin", instructions=script)
    assert counts(inside(run, "spin")) == {0x10: (1 << 40, 1 << 45, 1 << 44)}


@pytest.mark.parametrize("mode", ["continuous", "exact"])
def test_each_kernel_is_patched_once_and_sampled_only_when_it_is_not(jvm, mode):
    steps = [LOAD, "launch=spin,3", "launch=empty,2", "launch=spin"]
    run = run_steps(jvm, f"instructions=on,pc={mode}", *steps)
    for kernel, unpatched in [("spin", 3), ("empty", 1)]:
        profile = inside(run, kernel)
        assert profile["counted_launches"] == 1
        assert profile["samples"]["count"] == unpatched * SAMPLES_PER_LAUNCH
    assert (len(code_objects(run)), traced(run), run.lost, notices(run)) == (1, 4, {}, [])


def test_a_kernel_is_sampled_before_it_is_patched(jvm):
    spin = inside(run_steps(jvm, "instructions=on,pc=exact", LOAD, "launch=spin"), "spin")
    assert (spin["samples"]["count"], spin["counted_launches"]) == (SAMPLES_PER_LAUNCH, 0)


def test_no_flush_meets_a_patched_launch(jvm):
    run = run_steps(jvm, "instructions=on", LOAD, "millis=700", "launch=spin")
    assert inside(run, "spin")["counted_launches"] == 1
    assert "fake:" not in run.stderr


def test_where_sampling_is_refused_every_picked_launch_is_patched(jvm):
    options = "instructions=on,pc=on"
    run = run_steps(jvm, options, LOAD, "launch=spin,3", fail="cuptiPCSamplingEnable:26")
    assert inside(run, "spin")["counted_launches"] == 3


@pytest.mark.parametrize(
    "call", ["GetProperties", "SetConfig", "Enable", "GetDataProperties", "FlushData"]
)
def test_a_failure_is_one_line_and_sampling_and_tracing_go_on(jvm, call):
    steps = [LOAD, "launch=empty,2", "launch=spin,3"]
    run = run_steps(jvm, "instructions=on,pc=on", *steps, fail=f"cuptiSassMetrics{call}:999")
    [notice] = notices(run)
    assert notice.startswith(f"instructions are not counted on GPU 0: cuptiSassMetrics{call} fail")
    assert inside(run, "spin")["times"]["launches"] == 3
    assert samples(run, "spin") == 3 * SAMPLES_PER_LAUNCH


def test_missing_privileges_get_the_fix(jvm):
    run = run_steps(jvm, "instructions=on", LOAD, "launch=spin,3", profiler_error=35)
    [notice] = notices(run)
    assert "NVreg_RestrictProfilingToAdminUsers=0" in notice
    assert (source(run, "instructions 0")[0], traced(run)) == (False, 3)


def test_a_patched_launch_with_no_counts_is_a_loss(jvm):
    run = run_steps(jvm, "instructions=on", LOAD, "launch=spin,2", instructions="")
    assert run.lost == {"launches_not_counted": 2}


def test_a_launch_that_the_driver_refuses_keeps_its_error_and_leaves_its_turn(jvm):
    steps = [LOAD, "launch=spin", "threads=2000", "launch=spin", "threads=32", "launch=spin"]
    run = run_steps(jvm, "instructions=on,pc=exact", *steps)
    assert run.stdout == "refused 1\n"
    spin = inside(run, "spin")
    assert (counts(spin)[0], spin["counted_launches"], run.lost) == ((1, 32, 32), 1, {})


def test_contexts_take_turns_and_a_capture_is_left_alone(jvm):
    capture = ["capture", "launch=spin", "captured", "replay"]
    steps = [LOAD, "launch=spin", "context", LOAD, *capture, "launch=spin", "destroy"]
    run = run_steps(jvm, "instructions=on", *steps)
    assert (inside(run, "spin")["counted_launches"], traced(run), notices(run)) == (2, 1, [])
