"""Which regions get the fake GPU's work when they do not nest on one thread."""

import pytest

from agent.support import program
from harness import FakeCuda
from harness.programs import BRIDGE_ARGS, PROGRAMS_JAR, launched


@pytest.fixture(scope="module")
def run(module_jvm):
    classpath = [program("gpu", classpath=[PROGRAMS_JAR]), PROGRAMS_JAR]
    return module_jvm.run(
        "programs.Attribution", classpath=classpath, cuda=FakeCuda(), jvm_args=BRIDGE_ARGS
    )


def test_a_region_gets_no_work_once_it_has_ended_in_whatever_way(run):
    assert set(launched(run)) == {
        (1, "closed second"),
        (2, None),
        (3, "failing"),
        (4, None),
        (5, "in place"),
    }
    assert run.region("closed first")["kernels"] == 0
    assert run.lost == {}


def test_gpu_time_reaches_a_region_through_two_hand_offs(run):
    origin, relay = run.region("origin"), run.region("relay")
    assert origin["gpu_ns"] == relay["gpu_ns"] == relay["gpu_self_ns"] >= 1_000_000
    assert origin["gpu_self_ns"] == 0


def test_a_task_that_runs_where_it_was_wrapped_counts_once(run):
    assert run.region("in place")["kernels"] == 1
