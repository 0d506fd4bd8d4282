"""The benchmark's bookkeeping. Its timings mean nothing on the fake, and are not looked at."""

import subprocess
import sys

import pytest

from harness import ROOT, FakeCuda

pytestmark = pytest.mark.slow


def bench(jvm, cuda, *arguments, module=("bench.gpu", "--no-peers")):
    return subprocess.run(
        [sys.executable, "-m", *module, "--rounds=1", *arguments],
        env=jvm.environment(cuda, {"PYTHONPATH": ROOT / "tests"}),
        capture_output=True,
        text=True,
        timeout=60,
        check=False,
    )


def test_it_counts_the_kernels_of_each_variant(jvm):
    said = bench(jvm, FakeCuda(), "idle:start=manual", "--work=launches", "--work=threads").stdout
    assert said.count("| 40,000 kernels of 40,000; lost: nothing | Met |") == 2
    assert said.count("idle: 0 kernels in their region") == 2


def test_its_profile_finds_the_recorder_in_the_profiled_processes_alone(jvm):
    said = bench(jvm, FakeCuda(), "--work=launches", "--profile", "--rounds=10").stdout
    row = next(line for line in said.splitlines() if line.startswith("| libgpuprof_recorder |"))
    first, second, floor, *ours = map(float, row.split("|")[2:-1])
    assert first == second == floor == 0 and min(ours) > 0


def test_it_fails_when_records_are_dropped(jvm):
    result = bench(jvm, FakeCuda(settings={"fault": "dropped"}), "--work=launches")
    assert result.returncode == 1
    assert "| 36,000 kernels of 40,000; lost: {" in result.stdout


def test_the_live_one_gets_each_contender_into_its_state_and_finds_the_slices(jvm):
    arguments = ("--work=launches", "--seconds=3", "--slice-ms=50")
    result = bench(jvm, FakeCuda(), *arguments, module=["bench.live"])
    assert result.stderr == ""
    assert result.stdout.count("≤ 1.02 × no profiler") == 3
    assert " ms, the mean of " in result.stdout
