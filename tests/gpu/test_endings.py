"""What is recorded when recording stops, or the process ends, with work under way."""

import signal
import time

import pytest

from harness import RealCuda, Recording
from harness.programs import MS, launched

FINISHED = {(1, "finished"): 10}
ALL = {**FINISHED, (2, "queued"): 5}


def test_each_of_many_captures_has_its_kernels_and_no_others(jvm, target):
    run = target.run(jvm, "Cycles", options="start=manual")
    assert launched(run) == {(cycle, f"cycle {cycle}"): 4 for cycle in range(1, 51)}
    assert len(run.slices("kernel", "spin")) == 50
    assert run.report["recording"]["captures"] == 50
    assert run.lost == {}


def test_exit_waits_for_kernels_that_are_still_queued(jvm, target):
    run = target.run(jvm, "Endings", "return", 400)
    assert launched(run) == ALL
    assert run.region("queued")["gpu_ns"] == pytest.approx(400 * MS, rel=0.02)
    assert run.lost == {}


@pytest.mark.parametrize(("how", "code"), [("exit", 3), ("halt", 4), ("wait", 143)])
def test_an_abrupt_exit_keeps_its_code_and_leaves_a_whole_trace(jvm, targets, how, code):
    child = targets["jdk25"].start(jvm, "Endings", how, 400)
    if how == "wait":
        child.await_line("ready")
        child.send_signal(signal.SIGTERM)
    run = child.wait(expect=code)
    assert (run.out / "trace.json.gz").exists()
    assert launched(run) == ALL
    assert run.region("queued")["unfinished"] == 1
    assert run.report["recording"]["state"] == "finished"


def test_exit_gives_up_on_a_kernel_that_outlasts_gpu_wait(jvm, target):
    # On the fake the kernel outlasts the time limit too, so an unbounded wait fails the test.
    spin_ms = 3000 if isinstance(target.cuda, RealCuda) else 3_600_000
    run = target.run(jvm, "Endings", "return", spin_ms, options="gpu_wait=200ms", timeout=30)
    assert launched(run) == FINISHED
    assert run.slices("kernel", "spin") == []
    assert run.lost.get("launches_without_kernel") == 6, run.losses
    assert run.report["recording"]["state"] == "finished"


def test_exit_while_other_threads_launch(jvm, each_jdk):
    run = each_jdk.run(jvm, "BusyExit", expect=5)
    found = launched(run)
    assert found.total() >= 2000
    # A launch that races with the stop may have lost its record, but never has another's region.
    assert [(w, region) for w, region in found if region not in (f"thread {w}", None)] == []
    assert sum(count for (_, region), count in found.items() if region is None) <= 4
    assert run.report["recording"]["state"] == "finished"


def test_a_killed_process_leaves_its_kernels_and_its_open_region(jvm, target):
    child = target.start(jvm, "Endings", "wait", 1)
    child.await_line("ready")
    deadline = time.monotonic() + 10
    while (live := Recording(child.out).report)["gpu"]["kernels"] < 16:
        assert time.monotonic() < deadline, "the kernels never reached the running recording"
        time.sleep(0.05)
    assert live["recording"]["state"] == "running"

    child.send_signal(signal.SIGKILL)
    run = child.wait(expect=-signal.SIGKILL)
    assert run.report["recording"]["state"] == "crashed"
    assert launched(run) == ALL
    [queued] = run.slices("user_annotation", "queued")
    assert queued["args"]["unfinished"] is True
    assert not (run.out / "trace.json.gz").exists()


def test_a_gpu_that_is_never_idle_still_delivers_its_kernels(jvm, target):
    child = target.start(jvm, "Saturated", 20, 1000)
    child.await_line("100")
    child.send_signal(signal.SIGKILL)
    run = child.wait(expect=-signal.SIGKILL)
    ended, recorded = int(run.stdout.split()[-1]), run.report["gpu"]["kernels"]
    print(f"{ended - recorded} kernels of 20 ms had ended but were not in the recording")
    assert 0 < recorded <= ended + 1
    assert recorded + run.lost["launches_without_kernel"] >= ended
    assert "busy at least" in run.report["verdict"]


NO_CORE_FILE = ("sh", "-c", 'ulimit -c 0; exec "$@"', "sh")


@pytest.mark.parametrize(
    ("how", "flag", "code"),
    [
        ("segfault", "-XX:+CreateCoredumpOnCrash", -signal.SIGABRT),
        ("segfault", "-XX:-CreateCoredumpOnCrash", 1),
        ("heap", "-XX:+ExitOnOutOfMemoryError", 3),
    ],
)
def test_a_crash_leaves_what_was_delivered_and_counts_the_rest(jvm, targets, how, flag, code):
    jvm_args = ["-Xmx32m", flag]
    run = targets["jdk17"].run(
        jvm, "Deaths", how, jvm_args=jvm_args, launcher=NO_CORE_FILE, expect=code
    )
    assert launched(run)[1, "finished"] == 10
    last = run.region("last")
    assert (last["calls"], last["unfinished"]) == (1, 1)
    assert last["kernels"] + run.lost.get("launches_without_kernel", 0) >= 2
    assert "damaged_blocks" not in run.losses


@pytest.mark.parametrize(("how", "code"), [("throw", 1), ("heap", 1), ("exit", 6), ("watchdog", 4)])
def test_errors_native_exits_and_watchdogs_keep_their_code_and_the_trace(jvm, targets, how, code):
    run = targets["jdk17"].run(jvm, "Deaths", how, jvm_args=["-Xmx32m"], expect=code)
    assert run.report["recording"]["state"] == "finished"
    assert (run.out / "trace.json.gz").exists()
    assert (run.region("finished")["kernels"], run.region("last")["kernels"]) == (10, 2)


@pytest.mark.parametrize("target", ["jdk17", "jdk25"])
def test_main_may_return_while_a_halt_waits_for_the_gpu(jvm, targets, target):
    run = targets[target].run(jvm, "Deaths", "race", expect=4)
    assert "hook" not in run.stdout
    assert run.region("last")["kernels"] == 2


def test_a_native_thread_may_attach_and_detach_while_the_exit_waits_for_the_gpu(jvm, targets):
    run = targets["jdk17"].run(jvm, "Deaths", "callback", options="gpu_wait=5s", expect=4)
    assert "detached" in run.stdout
    assert run.region("last")["kernels"] == 3


def test_stops_give_up_on_a_kernel_that_never_ends_and_keep_the_work_beside_it(jvm, targets):
    options = "start=manual,gpu_wait=500ms"
    child = targets["jdk17"].start(jvm, "Switching", "endless", options=options)
    child.await_line("stopped twice", timeout=30)
    child.send_signal(signal.SIGKILL)
    run = child.wait(expect=-signal.SIGKILL)
    assert launched(run) == {(999, None): 1, (2, "beside"): 1, (3, "afterwards"): 1}
    assert run.lost["launches_without_kernel"] == 2
