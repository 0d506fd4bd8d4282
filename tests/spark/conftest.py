import pytest

from harness import FakeCuda, RealCuda


@pytest.fixture(scope="session")
def cuda(request):
    """With --gpu, the executors share this machine's GPU."""
    return RealCuda() if request.config.getoption("--gpu") else FakeCuda()
