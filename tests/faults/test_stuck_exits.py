"""Whatever is stuck, the JVM exits with its own code and leaves a trace."""

import signal

import pytest

from harness.flight import wait_until
from harness.programs import fake

pytestmark = pytest.mark.slow

# The call that never returns, the agent's options, and the steps that lead to that call.
HANGS = {
    "at CUDA's start": ("cuptiSubscribe:0", "", []),
    "in a start": ("cuptiActivityEnable:0", "start=manual", ["start"]),
    "in a flush": ("cuptiActivityFlushAll:0", "", []),
    "in a stop": ("cuptiActivityDisable:0", "", ["stop"]),
}


def assert_whole(run):
    assert run.report["recording"]["state"] == "finished"
    assert run.region("before")["calls"] == 1
    assert (run.out / "trace.json.gz").exists()


@pytest.fixture(scope="module")
def exiting(module_jvm):
    """Side by side, since each has seconds to wait."""
    children = {
        name: fake(hang=hang).start(
            module_jvm, "Wedged", *steps, options=f"gpu_wait=50ms,{options}"
        )
        for name, (hang, options, steps) in HANGS.items()
    }
    for child in children.values():
        wait_until(child, lambda child=child: " hangs" in child.stderr, "the call that hangs")
        child.send_line()
    return children


@pytest.mark.parametrize("where", HANGS)
def test_exit_gives_up_on_a_cupti_call_that_never_returns(exiting, where):
    run = exiting[where].wait(expect=3)
    assert any("in time" in line for line in run.agent_lines), run.agent_lines
    if "start=manual" in HANGS[where][1]:
        assert run.report["recording"]["state"] == "finished"
    else:
        assert_whole(run)


def test_a_full_standard_error_that_nobody_reads_holds_up_neither_exit_nor_the_trace(jvm):
    # The JVM holds the pipe's reading end too.
    into_pipe = ("sh", "-c", 'mkfifo pipe && exec "$@" 2<>pipe', "sh")
    child = fake().start(jvm, "Wedged", "fill", launcher=into_pipe)
    child.await_line("full")
    child.send_signal(signal.SIGTERM)
    assert_whole(child.wait(expect=128 + signal.SIGTERM))
