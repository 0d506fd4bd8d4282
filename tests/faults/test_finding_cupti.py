"""libcupti is found wherever users have it. The fake's is put in one place at a time."""

import shutil

import pytest

from harness import FakeCuda
from harness.paths import NATIVE
from harness.programs import Target, alternating, launched

pytestmark = pytest.mark.usefixtures("no_cupti_installed")

PIP_13 = "lib/python3.12/site-packages/nvidia/cu13/lib"
PIP_12 = "lib/python3.11/site-packages/nvidia/cuda_cupti/lib"
JAVACPP = (
    ".javacpp/cache/cuda-13.1-9.19-1.5.13-linux-x86_64-redist.jar/org/bytedeco/cuda/linux-x86_64"
)
DJL = "pytorch/2.7.1-cu128-linux-x86_64"

# The folder under the home, CUDA's major version, and the variable that points to ~/root.
PLACES = {
    "CUDA_HOME": ("root/extras/CUPTI/lib64", 13, "CUDA_HOME"),
    "CUDA_PATH": ("root/targets/x86_64-linux/lib", 12, "CUDA_PATH"),
    "conda": ("root/lib", 13, "CONDA_PREFIX"),
    "pip in conda": (f"root/{PIP_12}", 12, "CONDA_PREFIX"),
    "pip in a venv": (f"root/{PIP_13}", 13, "VIRTUAL_ENV"),
    "pip --user": (f".local/{PIP_12}", 12, None),
    "JavaCPP": (JAVACPP, 13, None),
    "DJL": (f".djl.ai/{DJL}", 12, None),
    "DJL_CACHE_DIR": (f"root/{DJL}", 12, "DJL_CACHE_DIR"),
    "ENGINE_CACHE_DIR": (f"root/{DJL}", 12, "ENGINE_CACHE_DIR"),
}


def put_cupti(folder, major=13):
    folder.mkdir(parents=True, exist_ok=True)
    return shutil.copy(FakeCuda(major).cupti, folder)


def assert_uses(jvm, library, *args, driver=13, **kwargs):
    run = Target(FakeCuda(driver, with_cupti=False)).run(jvm, "Launches", 3, *args, **kwargs)
    assert str(library) in run.report["gpu"]["detail"]
    assert launched(run) == alternating(3)
    assert run.report["notices"] == []


@pytest.mark.parametrize("place", PLACES)
def test_in_a_usual_place(jvm, place):
    folder, major, variable = PLACES[place]
    library = put_cupti(jvm.home / folder, major)
    assert_uses(jvm, library, env={variable: jvm.home / "root"} if variable else {})


def test_in_the_packages_of_a_python_on_the_path(jvm):
    (jvm.home / "python/bin").mkdir(parents=True)
    library = put_cupti(jvm.home / "python" / PIP_13)
    assert_uses(jvm, library, env={"PATH": f"{jvm.home}/python/bin:/usr/bin:/bin"})


def test_beside_a_cuda_library_that_the_program_has_loaded(jvm):
    library = put_cupti(jvm.home / "app")
    runtime = jvm.home / "app/libcudart.so.13"
    shutil.copy(NATIVE / "libnvtx_user.so", runtime)
    assert_uses(jvm, library, 0, runtime)


def test_a_loaded_copy_comes_before_an_installed_one(jvm):
    put_cupti(jvm.home / JAVACPP)
    library = put_cupti(jvm.home / "app", 12)
    assert_uses(jvm, library, 0, library)


@pytest.mark.parametrize("given", ["file", "folder"])
def test_the_cupti_option_comes_first(jvm, given):
    put_cupti(jvm.home / JAVACPP)
    folder = jvm.home / "my cupti"
    library = put_cupti(folder, 12)
    assert_uses(jvm, library, options=f"cupti={library if given == 'file' else folder}")


def test_a_copy_too_new_for_the_driver_is_passed_over(jvm):
    put_cupti(jvm.home / JAVACPP, 13)
    assert_uses(jvm, put_cupti(jvm.home / ".djl.ai" / DJL, 12), driver=12)


def test_a_broken_copy_is_passed_over(jvm):
    put_cupti(jvm.home / JAVACPP)
    (jvm.home / JAVACPP / "libcupti.so.13").write_text("half a download")
    assert_uses(jvm, put_cupti(jvm.home / ".djl.ai" / DJL, 12))


@pytest.mark.parametrize("sign", ["native", "pause"])
def test_a_copy_loaded_late_is_noticed_outside_any_region_too(jvm, sign):
    cuda = FakeCuda(with_cupti=False)
    run = Target(cuda).run(jvm, "LateCupti", cuda.cupti, jvm.home / "app", sign)
    assert launched(run) == {(2, None): 1, (3, None): 1, (4, None): 1}
    assert run.agent_lines == []
