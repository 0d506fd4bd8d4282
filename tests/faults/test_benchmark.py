"""The benchmark's bookkeeping. Its timings mean nothing on the fake, and are not looked at."""

import subprocess
import sys

import pytest

from harness import ROOT, FakeCuda

pytestmark = pytest.mark.slow


def bench(jvm, cuda, *variants):
    script = ROOT / "tests/bench/launch_overhead.py"
    return subprocess.run(
        [sys.executable, script, "--rounds=2", "--launches=1000", *variants],
        env=jvm.environment(cuda, {"PYTHONPATH": ROOT / "tests"}),
        capture_output=True,
        text=True,
        timeout=60,
        check=False,
    )


def test_it_counts_the_kernels_of_each_variant(jvm):
    said = bench(jvm, FakeCuda(), "idle:start=manual").stdout
    assert "PASS 5,000 of 5,000 launches have their kernel" in said
    assert "idle: 0 of 5,000 launches have their kernel" in said


def test_it_fails_when_records_are_dropped(jvm):
    result = bench(jvm, FakeCuda(settings={"fault": "dropped"}))
    assert result.returncode == 1
    assert "FAIL 4,500 of 5,000 launches have their kernel" in result.stdout
