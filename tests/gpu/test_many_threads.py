"""8 threads and 100,000 launches. Each kernel's shape says where it must have come from."""

from collections import Counter, defaultdict

import pytest

from harness.programs import calls_by_correlation, end

THREADS, PER_THREAD = 8, 12_500

pytestmark = pytest.mark.slow


def origin(kernel):
    phase, thread, _ = kernel["args"]["grid"]
    return thread - 1, f"thread {thread - 1} phase {phase - 1}"


@pytest.fixture(scope="module")
def run(module_jvm, target):
    return target.run(module_jvm, "ManyThreads", THREADS * PER_THREAD, timeout=120)


@pytest.fixture(scope="module")
def kernels(run):
    return run.slices("kernel", "empty")


def test_every_launch_has_its_kernel_and_nothing_is_lost(run, kernels):
    assert len(kernels) == THREADS * PER_THREAD
    assert run.report["gpu"]["kernels"] == THREADS * (PER_THREAD + 1)
    assert run.lost == {}
    assert run.report["gpu"]["unattributed_ns"] == 0


def test_each_thread_has_all_its_kernels_in_order(kernels):
    shapes = defaultdict(list)
    for kernel in kernels:
        shapes[origin(kernel)[0]].append((kernel["args"]["grid"][0], kernel["args"]["block"][0]))
    expected = [(i // 10 % 7 + 1, i % 101 + 1) for i in range(PER_THREAD)]
    assert [thread for thread in range(THREADS) if shapes[thread] != expected] == []


def test_every_kernel_has_the_region_it_was_launched_in(kernels):
    wrong = [kernel for kernel in kernels if kernel["args"].get("region") != origin(kernel)[1]]
    assert kernels
    assert (len(wrong), wrong[:3]) == (0, [])


def test_every_kernel_follows_a_launch_on_its_thread(run, kernels):
    calls = calls_by_correlation(run)

    def is_right(kernel):
        call = calls.get(kernel["args"]["correlation"])
        return (
            call is not None
            and call["name"] == "cuLaunchKernel"
            and run.thread_name(call) == f"worker-{origin(kernel)[0]}"
            and call["ts"] <= kernel["ts"]
        )

    wrong = [kernel for kernel in kernels if not is_right(kernel)]
    assert (len(wrong), wrong[:3]) == (0, [])
    assert len({kernel["args"]["correlation"] for kernel in kernels}) == THREADS * PER_THREAD


def test_a_kernel_that_runs_after_its_region_has_ended_still_belongs_to_it(run, kernels):
    first_ends, first_kernels = {}, {}
    for region in run.slices("user_annotation"):
        first_ends.setdefault(region["name"], end(region))
    for kernel in kernels:
        first_kernels.setdefault(origin(kernel)[1], kernel)
    late = [name for name, kernel in first_kernels.items() if kernel["ts"] > first_ends[name]]
    assert len(late) >= THREADS
    assert [first_kernels[name]["args"].get("region") for name in late] == late


def test_the_report_gives_each_region_its_own_kernels(run, kernels):
    counts, times = Counter(), Counter()
    for kernel in kernels:
        counts[origin(kernel)[1]] += 1
        times[origin(kernel)[1]] += round(kernel["dur"] * 1000)
    rows = {name: row for name, row in run.regions.items() if name.startswith("thread ")}
    assert {name: row["kernels"] for name, row in rows.items()} == counts
    assert {name: row["gpu_ns"] for name, row in rows.items()} == times
    outer = run.region("ManyThreads.work")
    assert (outer["calls"], outer["self_kernels"]) == (THREADS, THREADS)
    assert outer["kernels"] == THREADS * (PER_THREAD + 1)
    assert outer["gpu_ns"] - outer["gpu_self_ns"] == times.total()
