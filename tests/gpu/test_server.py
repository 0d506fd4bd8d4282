"""examples/server: its answers, also while recording starts and stops."""

import bisect
import urllib.error
from collections import Counter

import pytest

from harness import gpuprof, server
from harness.control import cupti_state, eventually
from harness.journal import entries_named
from harness.programs import MS

REQUESTS = 200
# The fake gets its hundreds in test_restarts.py.
CYCLES, CYCLES_ON_THE_FAKE = 200, 15


@pytest.mark.parametrize("flags", [[], ["--graphs"]], ids=["launches", "graphs"])
def test_it_answers_rightly_and_each_kernel_is_in_its_region(jvm, targets, flags):
    slow = ("--slow-at", 50, "--slow-ms", 20)
    run = server.run(jvm, targets["jdk17"], "--requests", REQUESTS, *slow, *flags)
    assert server.served(run) == run.region("request")["calls"] == REQUESTS
    assert run.region("layers")["kernels"] == server.KERNELS_PER_REQUEST * REQUESTS
    (calibration,) = run.slices("kernel", "calibrate")
    assert calibration["args"]["region"] == "recalibrate"
    assert calibration["dur"] * 1000 >= 19 * MS
    assert run.lost == {}


def test_it_serves_loopback_and_refuses_a_wrong_body(jvm, targets):
    child = server.start(jvm, targets["jdk17"], "--threads", 1, agent=False)
    assert server.ask(child).split() == [b"0"] * 128
    with pytest.raises(urllib.error.HTTPError, match="400") as refusal:
        server.ask(child, b"1 2 3")
    refusal.value.close()
    server.finish(child)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("flags", "outcome"),
    [([], ("detached", "stays attached, which slows launches: each")), (["--graphs"], "stays")],
    ids=["launches", "graphs"],
)
def test_starts_and_stops_fail_no_request_and_each_captures_kernels(
    request, jvm, targets, flags, outcome
):
    cycles = CYCLES if request.config.getoption("--gpu") else CYCLES_ON_THE_FAKE
    child = server.start(jvm, targets["jdk17"], *flags, options="start=manual,export=off")
    for _ in range(cycles):
        gpuprof("ctl", child.pid, "start")
        server.ask(child)
        gpuprof("ctl", child.pid, "stop")
        eventually(lambda: cupti_state(child.pid).startswith(outcome), outcome)
    run = server.finish(child)

    (header,) = entries_named(run.out, "header")
    starts = [(it["time"] - header["monotonic_ns"]) / 1e3 for it in entries_named(run.out, "start")]
    in_region = [it for it in run.slices("kernel", "dense") if it["args"].get("region") == "layers"]
    by_capture = Counter(bisect.bisect(starts, kernel["ts"]) for kernel in in_region)
    print(f"{server.served(run)} requests, {len(in_region)} kernels in their region; {run.losses}")
    assert sorted(by_capture) == list(range(1, cycles + 1))
    assert min(by_capture.values()) >= server.KERNELS_PER_REQUEST
