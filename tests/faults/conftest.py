import ctypes.util
from pathlib import Path

import pytest


@pytest.fixture
def no_cupti_installed():
    toolkits = [*Path("/usr/local").glob("cuda*"), *Path("/opt").glob("cuda")]
    if toolkits or ctypes.util.find_library("cupti"):
        pytest.skip("this machine has a CUDA toolkit, which the search would find")


@pytest.fixture
def no_driver_installed():
    if ctypes.util.find_library("cuda"):
        pytest.skip("this machine has an NVIDIA driver")
