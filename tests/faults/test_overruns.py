"""GPU work that comes faster than it is collected must not fill the program's memory."""

import pytest

from harness.flood import Flood
from harness.growth import STEADY_JVM
from harness.processes import threads
from harness.programs import fake

pytestmark = pytest.mark.slow

LAUNCHES = 6_000_000
# Large enough that no record is dropped, however late the drain thread is.
OPTIONS = "jvm=off,export=off,buffer=256MB"
RECORD_BYTES = 216


def peak_mb(pid):
    return int(threads(pid)[pid]["VmHWM"].removesuffix("kB")) >> 10


def test_tracing_pauses_until_it_has_caught_up_and_what_it_missed_is_counted(jvm):
    program = Flood(jvm, fake(delivery_lag=2), options=OPTIONS, jvm_args=STEADY_JVM)
    program.make("launches")
    before = peak_mb(program.child.pid)
    program.make("thousands", LAUNCHES // 1000)
    grown = peak_mb(program.child.pid) - before
    run = program.finish()
    print(f"grew by {grown} MB; lost: {run.lost}")

    lost = dict(run.lost)
    # A kernel can come so late that the reader has given up on its launch.
    matched = run.report["gpu"]["kernels"] - lost.pop("work_without_launch", 0)
    assert matched + lost.pop("launches_without_kernel") == LAUNCHES + 1
    # A second pause shows that tracing came back after the first.
    assert lost.pop("gpu_tracing_paused") >= 2
    assert lost == {}
    assert sum("faster than it can be collected" in line for line in run.agent_lines) == 1
    assert any("13.4 Update 1 or later with cupti=" in line for line in run.agent_lines)
    assert grown << 20 < LAUNCHES * RECORD_BYTES / 3
