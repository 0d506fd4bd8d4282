"""The recorder reads libtorch's objects in place. The C++ compiler checks each offset."""

import re
import shutil
import subprocess

import pytest

from harness import ROOT
from harness.paths import tool

pytestmark = pytest.mark.slow


def check(version, folder, *includes):
    """The compiler's complaints, or the program's, about what we assume of `version`."""
    command = ["cargo", "run", "--quiet", "--locked", "--package", "torch-sys"]
    command += ["--example", "torch_asserts", version]
    source = subprocess.check_output(command, cwd=ROOT, text=True)
    assert source.count("static_assert") > 10
    # Dropping the headers' unused code saves linking with libtorch.
    flags = ["-std=c++20", "-w", "-fno-access-control", "-O1", "-ffunction-sections"]
    flags += ["-Wl,--gc-sections", *(f"-I{include}" for include in includes)]
    compiler = ["c++", *flags, "-xc++", "-", "-o", folder / "check"]
    result = subprocess.run(compiler, input=source, capture_output=True, text=True, check=False)
    if result.returncode:
        return result.stderr
    return "a bit field has moved" if subprocess.call([folder / "check"]) else ""


@pytest.mark.parametrize("version", ["2.7.1", "2.10.0", "2.11.0"])
def test_every_offset_and_constant_matches_a_supported_versions_headers(version, tmp_path):
    assert check(version, tmp_path, tool("torch-headers", version)) == ""


@pytest.mark.parametrize("version", ["2.1.2", "2.16.0"])
def test_the_callback_is_the_same_in_the_oldest_and_newest_version_that_gets_it(version, tmp_path):
    assert check(version, tmp_path, tool("torch-headers", version)) == ""


def test_the_check_notices_the_constants_of_another_version(tmp_path):
    assert "static assertion failed" in check("2.11.0", tmp_path, tool("torch-headers", "2.7.1"))


def test_the_check_notices_a_bit_field_that_has_moved(tmp_path):
    headers = tool("torch-headers", "2.11.0")
    header = shutil.copytree(headers / "c10/core", tmp_path / "c10/core") / "TensorImpl.h"
    field = r"uint8_t sizes_strides_policy_ : 2"
    header.write_text(re.sub(field, r"bool extra_ : 1; \g<0>", header.read_text()))
    assert check("2.11.0", tmp_path, tmp_path, headers) == "a bit field has moved"
