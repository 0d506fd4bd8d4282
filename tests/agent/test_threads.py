"""Work that moves between threads: wrap, and virtual threads."""

from collections import defaultdict

import pytest

from agent.support import JDKS, assert_clean, encloses, only, program, regions, run_program
from harness.programs import end

TASKS = 14


@pytest.fixture(scope="module", params=JDKS)
def wrapped(module_jvm, request):
    return run_program(module_jvm, "Wrap", jdk=request.param)


def test_wrapped_tasks_and_executors_behave_like_the_originals(wrapped):
    assert wrapped.stdout.splitlines() == [
        "nothing to carry: true",
        "java.io.IOException: from the task",
        "8 true",
        "true true",
    ]
    assert_clean(wrapped)


def test_carrying_a_region_does_not_count_it_again(wrapped):
    assert wrapped.region("submit")["calls"] == 1
    assert wrapped.region("task")["calls"] == TASKS


def test_every_run_of_a_wrapped_task_has_an_arrow_from_the_submitter(wrapped):
    arrows = defaultdict(dict)
    for event in wrapped.events:
        if event.get("cat") == "handoff" and event["ph"] in "sf":
            arrows[event["id"]][event["ph"]] = event
    assert len(arrows) == TASKS
    submit = only(wrapped, "submit")
    for arrow in arrows.values():
        assert [wrapped.thread_name(arrow[side]) for side in "sf"] == ["main", "worker"]
        assert submit["ts"] <= arrow["s"]["ts"] <= arrow["f"]["ts"] <= end(submit)


def test_a_region_follows_its_virtual_thread_from_carrier_to_carrier(jvm):
    run = jvm.run(
        "VirtualThreads",
        classpath=program("VirtualThreads.java", release=21),
        jdk=25,
        options="gpu=off",
        jvm_args=["-Djdk.virtualThreadScheduler.parallelism=4"],
    )
    assert int(run.stdout) > 0, "no thread changed its carrier"
    requests = {event["args"]["arg0"]: event for event in regions(run, "request")}
    assert len(requests) == 200 and len(regions(run, "part")) == 600
    for part in regions(run, "part"):
        number = part["args"]["arg0"]
        assert part["tid"] == requests[number]["tid"] and encloses(requests[number], part)
        assert run.thread_name(part) == f"virtual-{number}"
    assert_clean(run)
