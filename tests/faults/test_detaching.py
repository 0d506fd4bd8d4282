"""When a stop takes CUPTI out of the process, and when it must not."""

import time

import pytest

from harness.control import eventually
from harness.memory import printed
from harness.paths import NATIVE
from harness.processes import threads
from harness.programs import fake, launched

BUILD_GRAPH = ("begin-capture", "add-node", "end-capture")
# Longer than CUPTI stays in any case.
WATCH = "sleep=1100"
STOP = ("launch=work", "stop")
# The fake's settings, the agent's options, the steps up to the stop and beyond, and the reason.
HAZARDS = {
    "a graph built while recording": ({}, "", [*BUILD_GRAPH, *STOP], "CUDA graph"),
    "a graph built before the first start": (
        {},
        "start=manual",
        [*BUILD_GRAPH, "start", "replay", *STOP],
        "CUDA graph",
    ),
    "a graph first replayed after the stop": (
        {},
        "start=manual",
        [*BUILD_GRAPH, "start", *STOP, WATCH, "replay"],
        "CUDA graph",
    ),
    "a capture that is older than the subscription": (
        {},
        "start=manual",
        ["begin-capture", "start", "add-node", *STOP],
        "CUDA graph",
    ),
    "a kernel that runs on": ({}, "gpu_wait=50ms", ["spin=60000", "stop"], "still running"),
    "two devices": ({"devices": 2}, "", ["second-device", *STOP], "several GPUs"),
    "records that we did not ask for": (
        {"fault": "unknown_kind"},
        "",
        ["launch=work"] * 10 + ["stop"],
        "another tool",
    ),
    "a library that links libcupti": (
        {},
        "",
        ["launch=work", f"load={NATIVE / 'libother_profiler.so'}", "stop"],
        "another tool",
    ),
    "a mode": ({}, "pc=continuous", STOP, "inside kernels"),
    "the option": ({}, "detach=off", STOP, "detach=off"),
}


def run_steps(jvm, *steps, options="", **settings):
    return fake(tell_attachment=1, **settings).run(jvm, "Detaching", *steps, options=options)


def attachments(run):
    lines = run.stderr.splitlines()
    return [line.removeprefix("fake CUPTI: ") for line in lines if line.startswith("fake CUPTI: ")]


def test_cupti_comes_with_the_first_start_leaves_after_a_stop_and_comes_again(jvm):
    steps = ["launch=before", "state=before", "start", "state=first", *STOP, "settle=stopped"]
    steps += ["launch=between", "wait", "start", "launch=again", "state=second"]
    run = run_steps(jvm, *steps, options="start=manual")
    states = {label: text.partition(":")[0] for label, text in printed(run, "state").items()}
    assert states == {
        "before": "not attached",
        "first": "attached",
        "stopped": "detached",
        "second": "attached",
    }
    assert attachments(run) == ["subscribed", "finalizing", "subscribed"]
    assert launched(run) == {(1, "work"): 1, (1, "again"): 1}
    # The fake numbers its calls from the start again, and forgets the clock.
    first, second = (kernel["args"]["correlation"] for kernel in run.slices("kernel"))
    assert first < second
    assert run.lost == {} and "clock_corrected" not in run.losses and run.agent_lines == []


def test_a_program_that_does_not_wait_for_the_gpu_again_is_left_alone(jvm):
    steps = [*STOP, WATCH, "launch=unrecorded", "state=idle", "start", "wait", "launch=again"]
    run = run_steps(jvm, *steps)
    assert printed(run, "state")["idle"].startswith("attached until")
    assert attachments(run) == ["subscribed"]
    assert launched(run)[1, "again"] == 1 and "detached_allocations" not in run.losses


@pytest.mark.parametrize("hazard", HAZARDS)
def test_it_stays_attached_and_says_why(jvm, hazard):
    settings, options, steps, reason = HAZARDS[hazard]
    run = run_steps(jvm, *steps, "settle=stopped", options=options, **settings)
    state = printed(run, "state")["stopped"]
    assert state.startswith("stays attached") and reason in state
    assert attachments(run) == ["subscribed"]


def test_a_graph_that_was_built_while_detached_keeps_cupti_from_then_on(jvm):
    steps = [*STOP, "settle=first", *BUILD_GRAPH, "replay", "start", "replay", "stop"]
    steps += ["settle=second", "start", "stop", "settle=third", "replay"]
    run = run_steps(jvm, *steps)
    states = [text.split()[0] for text in printed(run, "state").values()]
    assert states == ["detached:", "stays", "stays"]
    assert attachments(run) == ["subscribed", "finalizing", "subscribed"]


def test_after_a_failed_detach_recording_goes_on(jvm):
    run = run_steps(jvm, *STOP, "settle=stopped", "start", "launch=again", finalize_error=999)
    assert "cuptiFinalize failed" in printed(run, "state")["stopped"]
    assert launched(run) == {(1, "work"): 1, (1, "again"): 1}


@pytest.mark.parametrize("then", [("start", "launch=again"), ()], ids=["a start", "the exit"])
def test_a_detach_that_has_begun_is_waited_for(jvm, then):
    steps = [*STOP, WATCH, "wait-elsewhere", "pause=", *then]
    child = fake(tell_attachment=1, finalize_us=500_000).start(jvm, "Detaching", *steps)
    eventually(lambda: "finalizing" in child.stderr)
    child.send_line()
    run = child.wait()
    assert launched(run)[1, "again"] == len(then) // 2 and run.lost == {}


def wake_ups(pid):
    """Of each of our threads, by name."""
    ours = (it for it in threads(pid).values() if it["Name"].startswith("gpuprof-"))
    return {it["Name"]: int(it["voluntary_ctxt_switches"]) for it in ours}


def test_our_threads_sleep_while_nothing_is_recorded(jvm):
    child = fake().start(jvm, "Detaching", *STOP, "settle=stopped", "pause=stopped")
    child.await_line("paused stopped")
    # What the stop left to do ends within a few ticks. A thread that polls never gets quiet.
    readings = [wake_ups(child.pid)]
    while len(readings) < 2 or readings[-1] != readings[-2]:
        assert len(readings) < 12, readings
        time.sleep(0.8)
        readings.append(wake_ups(child.pid))
    assert "gpuprof-cuda" in readings[-1]
    child.send_line()
    child.wait()
