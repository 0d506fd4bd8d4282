import re
from pathlib import Path

import pytest

from harness import RealCuda, gpuprof
from harness.programs import Target, alternating, launched


def without_cupti_option(target):
    return Target(RealCuda(), target.jdk) if isinstance(target.cuda, RealCuda) else target


@pytest.mark.slow
def test_cuda_loaded_after_five_seconds_has_its_first_kernel(jvm, target):
    # No search would find the wheel's libcupti, so the program brings it along.
    brought = [target.cuda.cupti] if target.cuda.options else []
    run = without_cupti_option(target).run(jvm, "Launches", 3, 5000, *brought)
    assert launched(run) == alternating(3)
    assert run.lost == {}
    assert str(target.cuda.cupti or "libcupti.so") in run.report["gpu"]["detail"]


def test_libcupti_unpacked_after_cuda_has_started_records_from_then_on(jvm, target):
    library = target.cuda.cupti or machines_cupti(jvm.environment(target.cuda))
    # Naming the folder hides the copies that the machine has elsewhere.
    folder = jvm.folder / "unpacked"
    run = without_cupti_option(target).run(
        jvm, "LateCupti", library, folder, "region", options=f"cupti={folder}"
    )
    assert launched(run) == {(2, "after"): 1, (3, "after"): 1, (4, "after"): 1}
    assert any("before that is missing" in notice for notice in run.report["notices"])
    assert str(folder) in run.report["gpu"]["detail"]


def machines_cupti(env):
    said = gpuprof("doctor", env=env).stdout
    found = re.search(r"/[^\s\"']*libcupti\.so\.\d+", said)
    assert found, said
    return Path(found[0])
