"""Beside a driver that works, CUPTI is missing or taken. The program's kernels still run."""

import re

import pytest

from harness import gpuprof
from harness.missing import OTHER_PROFILER, assert_regions_only
from harness.paths import NATIVE


@pytest.fixture
def target(targets):
    """The other profiler is built for CUDA 13, and the JDK makes no difference."""
    return targets["jdk17"]


@pytest.mark.parametrize("given", ["missing", "libnvtx_user.so"])
def test_no_libcupti_where_the_option_says(jvm, target, given):
    run = target.run(jvm, "Launches", 3, options=f"cupti={NATIVE / given}")
    assert_regions_only(run, rf"{given}.*cupti=")


def test_another_subscriber_keeps_cupti(jvm, target):
    # The other profiler needs it by its soname, which the loader may not find.
    said = gpuprof("doctor", env=jvm.environment(target.cuda)).stdout
    libcupti = re.findall(r"/.*libcupti\.so[.\d]*", said)[:1]
    run = target.run(jvm, "Launches", 3, 0, *libcupti, OTHER_PROFILER)
    assert "the other profiler has CUPTI" in run.stdout
    assert_regions_only(run, r"another profiler.*run without")


@pytest.mark.real_gpu
def test_hidden_devices_fail_the_program_as_they_would_anyway(jvm, target):
    hidden = {"CUDA_VISIBLE_DEVICES": ""}
    run = target.run(jvm, "Launches", 3, env=hidden, expect=1)
    assert re.search(r"IllegalStateException: \w*NO_DEVICE", run.stderr)
    assert (run.report["recording"]["state"], run.report["devices"]) == ("finished", [])
    said = gpuprof("doctor", env=jvm.environment(target.cuda, hidden), expect=1).stdout
    assert "CUDA_VISIBLE_DEVICES" in said
