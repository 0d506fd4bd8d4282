"""examples/server, which the tests of live profiling rely on."""

import re
import urllib.error
import urllib.request

import pytest

from harness import server
from harness.programs import MS

REQUESTS = 200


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
    (address,) = re.findall(r"http://127\.0\.0\.1:\d+/infer", child.stdout)
    client = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with client.open(address, b"0 " * 128) as answer:
        assert answer.read().split() == [b"0"] * 128
    with pytest.raises(urllib.error.HTTPError, match="400") as refusal:
        client.open(address, b"1 2 3")
    refusal.value.close()
    server.finish(child)
