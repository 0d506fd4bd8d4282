"""The fake SDK keeps the real one's rules. The tool tests/native/rocm_rules.c tries them."""

import re
import signal
import subprocess

import pytest

from harness.paths import NATIVE
from harness.rocm import KERNELS_CODE, fake_rocm, rocm_headers


def run_tool(scenario, **settings):
    command = [NATIVE / "rocm-rules", scenario, KERNELS_CODE]
    env = fake_rocm(**settings).env
    return subprocess.run(command, env=env, capture_output=True, text=True, timeout=30, check=False)


def seen(scenario, **settings):
    """The numbers that the tool printed under each label."""
    result = run_tool(scenario, **settings)
    assert result.returncode == 0, result.stderr
    values = {}
    for line in result.stdout.splitlines():
        label, value = line.split("\t")
        values.setdefault(label, []).append(int(value))
    return values


def status(name):
    header = (rocm_headers() / "rocprofiler-sdk/fwd.h").read_text()
    members = header.partition("enum rocprofiler_status_t")[2].partition("}")[0]
    code = re.sub(r"//.*", "", members)
    return re.findall(r"ROCPROFILER_STATUS_(?:ERROR_)?(\w+)", code).index(name)


def test_wrong_configuration_gets_the_real_statuses():
    expected = {
        "configured": "SUCCESS",
        "larger agent": "INCOMPATIBLE_ABI",
        "id not zero": "CONTEXT_ID_NOT_ZERO",
        "unknown context": "CONTEXT_NOT_FOUND",
        "stopped twice": "CONTEXT_NOT_FOUND",
        "service twice": "SERVICE_ALREADY_CONFIGURED",
        "device beside dispatches": "AGENT_DISPATCH_CONFLICT",
        "samples beside counters": "CONTEXT_CONFLICT",
        "odd interval": "INVALID_ARGUMENT",
        "too many counters": "EXCEEDS_HW_LIMIT",
        "samples not enabled": "NOT_IMPLEMENTED",
        "configured twice": "CONFIGURATION_LOCKED",
        "context too late": "CONFIGURATION_LOCKED",
        "service too late": "CONFIGURATION_LOCKED",
    }
    assert seen("statuses") == {label: [status(name)] for label, name in expected.items()}


def test_completions_come_after_a_stop_out_of_order_and_on_another_thread():
    assert seen("dispatches") == {
        "configured": [0],
        "started": [0],
        "name ends in .kd": [1] * 5,
        "enqueued on the caller's thread": [1] * 4,
        "completed on the caller's thread": [0, 0],
        "user data is that of the enter phase": [1, 1],
        "grid": [5 * 64, 3 * 64],
        "payload outlives its callback": [0],
    }


def test_a_tool_that_comes_after_hip_is_accepted_and_hears_nothing():
    assert seen("late") == {"configured": [0], "started": [0]}


def test_a_buffers_drops_add_up_and_its_callback_has_a_thread_of_its_own():
    found = seen("samples", samples_dropped=7)
    assert (found["samples"], found["dropped"]) == ([10, 10, 10], [7, 14, 21])
    assert found["buffer on the caller's thread"] == [0, 0, 0]


def test_a_discarding_buffer_loses_every_other_period_uncounted():
    found = seen("discard")
    assert (found["samples"], found["dropped"]) == ([10, 10], [0, 0])


def test_device_counting_waits_for_hsa_and_asks_for_room():
    found = seen("device")
    assert found["started"] == [status("HSA_NOT_LOADED")]
    assert (found["too little room"], found["enough room"]) == ([status("OUT_OF_RESOURCES")], [0])
    assert found["records"] == [8, 8]


def test_finalisation_waits_for_a_kernel_that_never_ends():
    assert run_tool("endless").returncode == -signal.SIGALRM


@pytest.mark.parametrize(
    ("scenario", "complaint"),
    [
        ("flush-in-callback", "a flush inside a buffer's callback"),
        ("unknown-config", "config 77, which does not exist"),
        ("unseen-stream", "created while streams were not"),
        ("after-finalisation", "rocprofiler_start_context after finalisation"),
    ],
)
def test_misuse_aborts_with_one_line(scenario, complaint):
    result = run_tool(scenario)
    assert result.returncode == -signal.SIGABRT
    [line] = result.stderr.splitlines()
    assert line.startswith("fake: misuse: ") and complaint in line
