import re
import shutil

import pytest

from harness import gpuprof


def test_doctor_finds_everything_in_order(jvm, target):
    args = ["--cupti", target.cuda.cupti] if target.cuda.options else []
    said = gpuprof("doctor", *args, env=jvm.environment(target.cuda)).stdout
    print(said)
    assert str(target.cuda.cupti or "libcupti.so") in said


@pytest.mark.real_gpu
def test_nsight_compute_picks_kernels_by_their_java_region(jvm, each_jdk):
    ncu = shutil.which("ncu")
    assert ncu, "Nsight Compute's ncu is not on the PATH"
    launcher = [ncu, "--nvtx", "--nvtx-include", "even/", "--clock-control", "none"]
    launcher += ["--metrics", "launch__grid_size"]
    run = each_jdk.run(jvm, "Launches", 5, launcher=launcher, timeout=45)
    assert re.findall(r"launch__grid_size\s+(\d+)", run.stdout) == ["2", "4"]
    assert "done" in run.stdout.splitlines()
    assert run.region("even")["calls"] == 2
    assert not run.report["gpu"]["recorded"]
