"""Whatever is missing, the program runs on, and one line gives the cause and the fix."""

import re

import pytest

from harness import FakeCuda, gpuprof
from harness.missing import OTHER_PROFILER, assert_regions_only
from harness.paths import EXAMPLE, NATIVE
from harness.programs import Target, alternating, fake, launched

# The fake's set-up, and the cause and fix that both the agent and the doctor must name.
TROUBLES = {
    "cupti too new": (FakeCuda(settings={"driver_version": 12040}), r"CUDA 12.*update the driver"),
    "driver too old": (FakeCuda(settings={"driver_version": 11080}), r"CUDA 11.*update"),
    "no permission": (FakeCuda(settings={"subscribe_error": 35}), r"permission.*NVreg_Restrict"),
    "no permission to trace": (FakeCuda(settings={"enable_error": 35}), r"permission.*NVreg_"),
    "unsupported gpu": (FakeCuda(settings={"enable_error": 2}), r"INVALID_DEVICE.*cupti="),
}


def assert_doctor_says(jvm, cuda, pattern, *args, **env):
    said = gpuprof("doctor", *args, env=jvm.environment(cuda, env), expect=1).stdout
    assert re.search(pattern, said, re.DOTALL), said


@pytest.mark.usefixtures("no_driver_installed")
def test_no_driver(jvm):
    run = jvm.run(["-jar", EXAMPLE / "lib/mlp.jar"], expect=1)
    assert "No GPU with CUDA 13, cuBLAS and NVRTC here" in run.stderr
    assert run.region("openGpu")["calls"] == 1
    pattern = r"no NVIDIA driver.*install"
    assert not run.report["gpu"]["recorded"]
    assert re.search(pattern, run.report["gpu"]["detail"])
    assert re.search(pattern, run.stderr)
    assert_doctor_says(jvm, None, pattern)


@pytest.mark.usefixtures("no_cupti_installed")
@pytest.mark.parametrize(("major", "wheel"), [(13, "cupti`"), (12, "cupti-cu12")])
def test_no_cupti(jvm, major, wheel):
    cuda = FakeCuda(major, with_cupti=False)
    pattern = rf"libcupti was not found.*pip install nvidia-cuda-{wheel}"
    assert_regions_only(Target(cuda).run(jvm, "Launches", 3), pattern)
    assert_doctor_says(jvm, cuda, pattern)


@pytest.mark.usefixtures("no_cupti_installed")
@pytest.mark.parametrize("trouble", TROUBLES)
def test_cupti_that_cannot_be_used(jvm, trouble):
    cuda, pattern = TROUBLES[trouble]
    assert_regions_only(Target(cuda).run(jvm, "Launches", 3), pattern)
    assert_doctor_says(jvm, cuda, pattern)


@pytest.mark.parametrize(
    "given", [NATIVE / "missing", NATIVE / "libnvtx_user.so"], ids=lambda p: p.name
)
def test_a_wrong_cupti_option(jvm, given):
    pattern = rf"{re.escape(str(given))}.*cupti="
    assert_regions_only(fake().run(jvm, "Launches", 3, options=f"cupti={given}"), pattern)
    assert_doctor_says(jvm, FakeCuda(), pattern, "--cupti", given)


def test_another_injected_tool_is_left_in_place(jvm):
    run = fake().run(jvm, "Launches", 3, env={"CUDA_INJECTION64_PATH": OTHER_PROFILER})
    assert "the other profiler has CUPTI" in run.stdout
    assert_regions_only(run, rf"{OTHER_PROFILER.name}.*run without")


@pytest.mark.parametrize(
    ("settings", "error", "advice"),
    [
        ({"devices": 0}, "NO_DEVICE", "CUDA_VISIBLE_DEVICES"),
        ({"init_error": 803}, "SYSTEM_DRIVER_MISMATCH", "MISMATCH.*;"),
    ],
)
def test_a_driver_that_does_not_start_fails_the_program_as_it_would_anyway(
    jvm, settings, error, advice
):
    run = fake(**settings).run(jvm, "Launches", 3, expect=1)
    assert re.search(rf"IllegalStateException: \w*{error}", run.stderr)
    assert run.report["recording"]["state"] == "finished"
    assert run.report["devices"] == []
    assert_doctor_says(jvm, FakeCuda(settings=settings), advice)


def test_the_doctor_lists_every_device(jvm):
    said = gpuprof("doctor", env=jvm.environment(FakeCuda(settings={"devices": 2}))).stdout
    assert re.findall(r"Fake GPU \d", said) == ["Fake GPU 0", "Fake GPU 1"]


def test_gpu_off_leaves_cupti_to_others(jvm):
    run = fake().run(jvm, "Launches", 3, options="gpu=off")
    assert (run.report["gpu"]["recorded"], run.report["calls"]) == (False, [])
    assert "gpu=off" in run.report["gpu"]["detail"]
    assert run.region("odd")["calls"] == 2


def test_the_agent_does_not_start_cuda_in_a_program_that_uses_none(jvm):
    # The other profiler would be injected, and speak, if anything called cuInit.
    run = fake().run(jvm, "OutgoingRanges", "nested", env={"CUDA_INJECTION64_PATH": OTHER_PROFILER})
    assert run.stdout == ""
    assert run.report["devices"] == []


@pytest.mark.unsanitized
def test_a_program_that_opened_the_driver_before_the_agent_is_recorded(jvm):
    run = fake().run(jvm, "Launches", 3, launcher=["env", f"LD_PRELOAD={FakeCuda().driver}"])
    assert launched(run) == alternating(3)


@pytest.mark.parametrize("quiet", ["summary=off", "export=off"])
def test_the_cause_is_given_even_without_a_summary(jvm, quiet):
    run = fake().run(jvm, "Launches", 3, options=f"cupti={NATIVE / 'missing'},{quiet}")
    assert_regions_only(run, r"there is no libcupti at .*correct cupti=")
