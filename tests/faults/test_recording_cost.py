"""The parts of the recorder's cost that don't depend on a clock."""

import os
import re

import pytest

from bench.afterwards import recorded
from harness import ROOT, FakeCuda
from harness.bindings import JAVACPP
from harness.paths import NATIVE
from harness.programs import fake

COUNTER = NATIVE / "libmalloc_counter.so"
MOST_BYTES_AN_EVENT = 12
COUNTING = {
    "LD_PRELOAD": COUNTER,
    "LD_LIBRARY_PATH": f"{NATIVE}{os.pathsep}{FakeCuda().env['LD_LIBRARY_PATH']}",
    "JAVA_TOOL_OPTIONS": "-agentlib:malloc_counter",
}


def allocations(run):
    count = int(re.search(r"the recorder allocated (\d+) times", run.stderr)[1])
    assert count > 0, "starting allocates, so the counter is not working"
    return count


@pytest.mark.parametrize("options", ["", "stacks=java"])
@pytest.mark.unsanitized
def test_regions_and_launches_allocate_nothing(jvm, options):
    launch = {"env": COUNTING, "options": f"export=off,{options}"}
    few, many = (fake().run(jvm, "Launches", count, **launch) for count in (1000, 201_000))
    assert many.report["gpu"]["kernels"] == 201_000
    # CUPTI asks for a buffer every thousand launches or so, and the first few dozen are new.
    assert allocations(many) - allocations(few) < 200


@pytest.mark.slow
@pytest.mark.unsanitized
def test_operators_and_tensors_allocate_nothing(jvm):
    few, many = (JAVACPP.run(jvm, *["steady"] * count, env=COUNTING) for count in (3, 13))
    assert sum(row["calls"] for row in many.report["operators"]) > 10_000
    # Each of the 16 tables of tensors grows a few times, once an address has fallen into it.
    assert allocations(many) - allocations(few) < 200


def test_launches_take_few_bytes_on_one_processor_too(jvm):
    one_core = ["taskset", "--cpu-list", min(os.sched_getaffinity(0))]
    it = recorded(fake().run(jvm, "Launches", 50_000, launcher=one_core, options="export=off").out)
    assert it.kernels == 50_000
    assert it.disk_bytes <= MOST_BYTES_AN_EVENT * it.events


def test_real_training_steps_take_few_bytes():
    it = recorded(ROOT / "examples/recordings/resnet-training")
    assert it.disk_bytes <= MOST_BYTES_AN_EVENT * it.events
