"""The recorder declares the C interfaces that it uses itself. The C compiler checks them."""

import functools
import subprocess

import pytest

from harness import ROOT, jdk_home
from harness.paths import cuda_sdk
from harness.rocm import rocm_headers


@functools.cache
def assertions(package, example):
    command = ["cargo", "run", "--quiet", "--locked", "--package", package, "--example", example]
    source = subprocess.check_output(command, cwd=ROOT, text=True)
    assert source.count("_Static_assert") > 20
    return source


def compile_errors(source, *includes):
    command = ["cc", "-fsyntax-only", "-w", *(f"-I{folder}" for folder in includes), "-xc", "-"]
    result = subprocess.run(command, input=source, capture_output=True, text=True, check=False)
    return result.stderr if result.returncode else ""


@pytest.mark.parametrize("release", ["12.0", "12.9", "13.0", "13.5"])
def test_cupti_records_and_constants_match_nvidias_headers(release):
    source = assertions("cupti-sys", "layout_asserts")
    assert compile_errors(source, cuda_sdk(release) / "include") == ""


@pytest.mark.parametrize("release", ["12.9", "13.0", "13.5"])
@pytest.mark.parametrize("part", ["profiler", "sampling"])
def test_the_profilers_parameters_match_nvidias_headers(release, part):
    source = assertions("cupti-sys", f"layout_asserts_{part}")
    stand_ins = ROOT / "tests/fake-cuda/include"
    assert compile_errors(source, cuda_sdk(release) / "include", stand_ins) == ""


def test_rocprofilers_records_and_constants_match_the_headers_that_a_registry_has():
    # That copy uses one type of HIP's that it does not declare.
    start = "#define __HIP_PLATFORM_AMD__\ntypedef struct Unknown hipArrayMemoryRequirements;\n"
    assert compile_errors(start + assertions("rocm-sys", "layout_asserts"), rocm_headers()) == ""


def test_jvmti_and_nvtx_tables_match_their_headers():
    source = assertions("gpuprof-recorder", "layout_asserts_jvm_nvtx")
    jdk = jdk_home(25) / "include"
    assert compile_errors(source, jdk, jdk / "linux", cuda_sdk("13.0") / "include") == ""


def test_the_check_notices_fields_that_have_changed_places(tmp_path):
    include = cuda_sdk("13.0") / "include"
    header = (include / "cupti_activity.h").read_text()
    swapped = header.replace(" gridX;", " swap;").replace(" blockX;", " gridX;")
    (tmp_path / "cupti.h").write_text((include / "cupti.h").read_text())
    (tmp_path / "cupti_activity.h").write_text(swapped.replace(" swap;", " blockX;"))
    errors = compile_errors(assertions("cupti-sys", "layout_asserts"), tmp_path, include)
    assert "static assertion failed" in errors
