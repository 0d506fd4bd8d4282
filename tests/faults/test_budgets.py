"""`gpuprof check`, on recordings whose figures are known."""

import signal

import pytest

from harness import gpuprof
from harness.memory import pool
from harness.programs import fake


@pytest.fixture(scope="module")
def launches(module_jvm):
    """Three kernels in the region odd and two in even. On the fake each takes 1 µs."""
    return fake().run(module_jvm, "Launches", 5)


def check(*args, expect):
    return gpuprof("check", *args, expect=expect).stdout.splitlines()


def test_a_figure_at_its_limit_keeps_the_budget(launches):
    budgets = ["--gpu-time=odd=3us", "--gpu-time-per-call=odd=1us"]
    budgets += ["--launches=even=2", "--launches-per-call=even=1"]
    assert check(launches.out, *budgets, expect=0) == [
        'ok          GPU time of "odd": 3.00 µs, and the limit is 3.00 µs',
        'ok          GPU time per call of "odd": 1.00 µs, and the limit is 1.00 µs',
        'ok          launches of "even": 2, and the limit is 2',
        'ok          launches per call of "even": 1, and the limit is 1',
    ]


def test_a_figure_over_its_limit_fails_with_both_and_the_rest_are_still_checked(launches):
    result = gpuprof("check", launches.out, "--launches=odd=2", "--launches=even=2", expect=1)
    assert result.stdout.splitlines() == [
        'OVER        launches of "odd": 3, and the limit is 2',
        'ok          launches of "even": 2, and the limit is 2',
    ]
    assert result.stderr == "gpuprof: 1 of 2 budgets failed\n"


def test_figures_that_would_round_to_the_same_are_given_exactly(launches):
    [line] = check(launches.out, "--gpu-time=odd=2999ns", expect=1)
    assert line.endswith("3000 ns, and the limit is 2999 ns")


def test_recordings_add_up_but_one_that_is_named_twice_counts_once(jvm, launches):
    other = fake().run(jvm, "Launches", 2).out
    idle = fake().run(jvm, "NativeRanges", options="gpu=off").out
    folders = [launches.out, other, idle, launches.out / "recording"]
    assert check(*folders, "--launches=odd=3", expect=1) == [
        'OVER        launches of "odd": 4, and the limit is 3'
    ]


def test_peak_memory_is_exact_to_the_byte(jvm):
    run = fake().run(jvm, "Allocations", "kinds")
    for kind in "device", "pinned", "managed":
        peak = pool(run, kind)["peak_bytes"]
        assert check(run.out, f"--peak-memory={kind}={peak}", expect=0)[0].startswith("ok")
        [line] = check(run.out, f"--peak-memory={kind}={peak - 1}", expect=1)
        assert line.endswith(f"{peak} B, and the limit is {peak - 1} B")


@pytest.mark.parametrize(
    ("settings", "options", "budget", "cause"),
    [
        ({}, "", "--launches=od=9", 'no region of that name ran; the nearest is "odd"'),
        ({}, "gpu=off", "--launches=odd=9", "no GPU work was recorded: gpu=off is set"),
        ({}, "gpu=off", "--peak-memory=1GB", "no GPU work was recorded: gpu=off is set"),
        ({}, "memory=off", "--peak-memory=1GB", "memory=off is set"),
        ({}, "", "--peak-memory=tensors=1GB", "no such tensor was recorded"),
        ({"fault": "zero_times"}, "", "--launches=odd=999", "data was lost (gpu_records_unfin"),
    ],
)
def test_a_budget_that_could_not_be_measured_fails(jvm, settings, options, budget, cause):
    run = fake(**settings).run(jvm, "Launches", 100, options=options)
    [line] = check(run.out, budget, expect=1)
    assert line.startswith("UNMEASURED") and cause in line


def test_memory_is_unmeasured_if_tracing_began_after_cuda(jvm):
    run = fake().run(jvm, "Cycles", options="start=manual")
    [line] = check(run.out, "--peak-memory=1GB", expect=1)
    assert line.startswith("UNMEASURED") and "tracing began after CUDA did" in line


def test_a_killed_program_keeps_no_budget(jvm):
    child = fake().start(jvm, "Saturated", 20, 1000)
    child.await_line("1")
    child.send_signal(signal.SIGKILL)
    [line] = check(child.wait(-signal.SIGKILL).out, "--peak-memory=1GB", expect=1)
    assert line.startswith("UNMEASURED") and "died without closing" in line


@pytest.mark.parametrize(
    ("args", "fix"),
    [
        (["run"], "--gpu-time"),
        (["--launches=a=1"], "<DIR>"),
        (["--dry-run", "--gpu-time=forward=5"], "a time with its unit"),
        (["--dry-run", "--peak-memory=gpu=1GB"], "one of device, tensors"),
    ],
)
def test_a_wrong_call_names_the_fix(args, fix):
    assert fix in gpuprof("check", *args, expect=2).stderr


def test_a_dry_run_needs_no_recording():
    assert check("--dry-run", "--gpu-time=forward=5ms", expect=0) == []
