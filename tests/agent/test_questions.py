"""The API's questions with no GPU, and between jars and agents of different versions."""

import ctypes.util
import re
import zipfile

import pytest

from agent.support import JDKS, assert_clean, calls, program, run_program
from harness import ANNOTATIONS_JAR, compile_java

NO_MEMORY = "GPU memory: 0 B (peak 0 B)"


def report_of(run):
    return run.stdout.partition("report:\n")[2].strip()


@pytest.mark.parametrize("jdk", JDKS)
def test_a_report_of_a_program_with_no_gpu_has_its_closed_and_open_regions(jvm, jdk):
    run = run_program(jvm, "Asking", jdk=jdk, jvm_args=["-Xcheck:jni"])
    assert "gpuprof is recording\n" in run.stdout
    assert "  cuda is off: gpu=off is set\n" in run.stdout
    assert re.search(r"^ +1 .* closed é.*😀$", report_of(run), re.MULTILINE)
    assert re.search(r"^ +1 .* open .*1 unfinished", report_of(run), re.MULTILINE)
    assert "WARNING in native method" not in run.stdout and "JNI local refs" not in run.stdout
    assert_clean(run)


@pytest.mark.skipif(bool(ctypes.util.find_library("cuda")), reason="this machine has a driver")
def test_no_driver_gives_no_devices_and_the_reason(jvm):
    run = run_program(jvm, "Asking")
    assert run.stdout.splitlines()[:2] == ["[]", NO_MEMORY]
    assert re.search(r"devices is off: there is no NVIDIA driver.*install", run.stdout)


@pytest.mark.parametrize(
    ("options", "pattern"),
    [
        ("start=manual", r"start=manual.*GpuProf.start\(\)"),
        ("export_wait=0s", r"longer than export_wait=.*run: \S*gpuprof report \S*run0"),
    ],
)
def test_a_missing_report_is_one_line_with_the_cause_and_the_fix(jvm, options, pattern):
    run = run_program(jvm, "Asking", options=options)
    assert re.fullmatch(f"gpuprof: there is no report: .*{pattern}", report_of(run))


def test_a_report_of_a_moved_recording_says_so(jvm):
    run = run_program(jvm, "Asking", jvm.folder / "run0", jvm.folder / "moved")
    assert "was moved or deleted" in report_of(run)


@pytest.mark.slow
def test_memory_follows_the_tensors_of_a_real_libtorch(djl):
    level, *records, torch = djl("Tensors").stdout.splitlines()
    assert level == "4.00 MiB (peak 5.00 MiB)"
    assert [re.sub(r" at 0x\w+", "", record) for record in records] == [
        "allocated 4.00 MiB (host tensor)",
        "allocated 1.00 MiB (host tensor) in scratch",
        "freed 1.00 MiB (host tensor) in scratch",
    ]
    assert torch.startswith("torch is on: torch 2.7.1")


def test_an_agent_that_does_not_know_the_questions_gives_empty_answers(jvm):
    # To this agent, a bridge whose method has another name is what today's is to an older one.
    newer = jvm.folder / "newer.jar"
    with zipfile.ZipFile(ANNOTATIONS_JAR) as source, zipfile.ZipFile(newer, "w") as renamed:
        for name in source.namelist():
            renamed.writestr(name, source.read(name).replace(b"\x00\x03ask", b"\x00\x03new"))
    run = jvm.run("Asking", classpath=[program("Asking.java"), newer], options="gpu=off")
    assert run.stdout.splitlines()[:2] == ["[]", NO_MEMORY]
    assert re.search(r"api is off: .*as new as gpuprof-annotations.jar", run.stdout)
    assert report_of(run) == ""
    assert calls(run)["open"] == 1


def test_a_jar_from_before_the_questions_still_records(jvm):
    older = compile_java(
        {
            "dev/gpuprof/AgentBridge.java": """
                package dev.gpuprof;
                class AgentBridge {
                  static void mark(String name) {}
                  public static void main(String[] args) { mark("older"); }
                }"""
        }
    )
    run = jvm.run("dev.gpuprof.AgentBridge", classpath=older, options="gpu=off")
    assert run.report["marks"] == [{"name": "older", "count": 1}]
