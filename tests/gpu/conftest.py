"""These tests have known answers. They run on the fake, and with --gpu on a real device."""

import subprocess

import pytest

from harness import FakeCuda, RealCuda
from harness.programs import LAUNCH_LOOP, Target

FAKE = {
    "jdk17": Target(FakeCuda(13), 17),
    "jdk25": Target(FakeCuda(13), 25),
    "cupti12": Target(FakeCuda(12), 11),
}
REAL = {
    "jdk17": Target(RealCuda(), 17),
    "jdk25": Target(RealCuda(), 25),
    "cupti12": Target(RealCuda("12.9"), 17),
}
JDK25 = pytest.param("jdk25", marks=pytest.mark.slow)
CUPTI12 = pytest.param("cupti12", marks=pytest.mark.slow)


@pytest.fixture(scope="session")
def targets(request):
    if not request.config.getoption("--gpu"):
        yield FAKE
        return
    # While one process holds the GPU open, the driver need not bring it up again for each test.
    with subprocess.Popen(LAUNCH_LOOP, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdin.write(b"1\n")
        holder.stdin.flush()
        if not holder.stdout.readline():
            pytest.exit("The GPU does not work even without gpuprof; see the error above.", 1)
        yield REAL


@pytest.fixture(scope="module", params=["jdk17", JDK25, CUPTI12])
def target(request, targets):
    return targets[request.param]


@pytest.fixture(scope="module", params=["jdk17", JDK25])
def each_jdk(request, targets):
    """For tests whose outcome does not depend on CUPTI's release."""
    return targets[request.param]
