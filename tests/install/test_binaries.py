"""What the native parts in the jar ask of the machine that they run on."""

import os
import platform
import re
import subprocess
import zipfile

import pytest

from harness import AGENT_JAR, COMMAND

MACHINES = {"x86_64": "Advanced Micro Devices X86-64", "aarch64": "AArch64"}
GLIBC = {"libc.so.6", "libm.so.6", "libdl.so.2", "libpthread.so.0", "librt.so.1", "libutil.so.1"}
LOADERS = {"x86_64": "ld-linux-x86-64.so.2", "aarch64": "ld-linux-aarch64.so.1"}
BUNDLE = "dev/gpuprof/agent/bundle"


def packed(name):
    with zipfile.ZipFile(AGENT_JAR) as jar:
        return jar.read(f"{BUNDLE}/{name}")


@pytest.fixture(scope="module", params=MACHINES)
def processor(request):
    if os.environ.get("GPUPROF_NATIVE") != "all" and b" and " not in packed("index.properties"):
        pytest.skip("the jar was built for this machine alone; see scripts/build-native")
    return request.param


@pytest.fixture(scope="module", params=["libgpuprof_recorder.so", "gpuprof"])
def file(request, processor, tmp_path_factory):
    file = tmp_path_factory.mktemp("binary") / request.param
    file.write_bytes(packed(f"linux-{processor}/{request.param}"))
    return file


@pytest.fixture
def readelf(file):
    return lambda what: subprocess.check_output(
        ["readelf", "--wide", what, file], text=True, env={**os.environ, "LC_ALL": "C"}
    )


def test_each_binary_is_for_its_folders_processor(readelf, processor):
    assert re.findall(r"Machine: +(.*)", readelf("--file-header")) == [MACHINES[processor]]


def test_each_binary_needs_no_more_than_glibc_2_28(readelf):
    versions = re.findall(r"Name: GLIBC_(\S+)", readelf("--version-info"))
    assert max(tuple(map(int, version.split("."))) for version in versions) <= (2, 28)


def test_each_function_that_must_be_there_is_bound_to_a_version(readelf):
    # The linker lets a library call a function of a later glibc. Such a one has no version.
    needed = re.findall(r"GLOBAL +DEFAULT +UND (\S+)", readelf("--dyn-syms"))
    assert needed and [name for name in needed if "@" not in name] == []


def test_each_binary_needs_only_glibc_and_libgcc(readelf, processor):
    dynamic = readelf("--dynamic")
    needed = set(re.findall(r"Shared library: \[(.*)\]", dynamic))
    assert needed - GLIBC - {LOADERS[processor]} == {"libgcc_s.so.1"}
    assert "RUNPATH" not in dynamic and "RPATH" not in dynamic


def test_each_binary_unwinds_with_the_systems_library(file, readelf):
    """A copy of its own would meet libtorch's exceptions, whose state it can't read."""
    sections = re.findall(r" (\S+) _Unwind_\w+", readelf("--syms"))
    assert set(sections) == {"UND"}
    assert b"libunwind:" not in file.read_bytes()


def test_each_binary_loads_with_large_pages_and_a_stack_that_is_not_executable(readelf, processor):
    # NVIDIA's Grace machines usually have pages of 64 KiB.
    page = 0x10000 if processor == "aarch64" else 0x1000
    segments = readelf("--segments")
    assert min(int(size, 16) for size in re.findall(r"LOAD .* (0x\w+)", segments)) >= page
    assert re.search(r"GNU_STACK .* RW  ", segments)


def test_the_command_beside_the_jar_is_the_one_inside_it():
    assert COMMAND.read_bytes() == packed(f"linux-{platform.machine()}/gpuprof")


def test_a_jar_without_this_processors_files_gets_one_line(jvm):
    jar = jvm.folder / "partial.jar"
    with zipfile.ZipFile(AGENT_JAR) as original, zipfile.ZipFile(jar, "w") as copy:
        for name in original.namelist():
            index = name.endswith("index.properties")
            copy.writestr(name, "platforms=linux-other" if index else original.read(name))
    run = jvm.run(["-version"], agent=False, jvm_args=[f"-javaagent:{jar}"])
    [line] = run.agent_lines
    assert "this jar is for linux-other. Build it with GPUPROF_NATIVE=all." in line
