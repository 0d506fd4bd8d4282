"""Finding rocprofiler-sdk, and what is said when it can't be had."""

import re
import shutil
from pathlib import Path

import pytest

from harness import gpuprof
from harness.attach import attach
from harness.modules import source
from harness.programs import launched
from harness.rocm import FAKE_HIP, FAKE_ROOT, FAKE_SDK, OTHER_TOOL, Rocm, fake_rocm, told

WORK = "region=work mark=here empty=3 wait"
UNTRIED = "has never run on AMD hardware"
no_rocm_installed = pytest.mark.skipif(Path("/opt/rocm").exists(), reason="ROCm is installed")


@pytest.fixture
def without_sdk(tmp_path):
    """HIP is on the loader's path, but the SDK is not."""
    ignored = shutil.ignore_patterns("librocprofiler-sdk*")
    return Rocm(
        {"LD_LIBRARY_PATH": str(shutil.copytree(FAKE_SDK.parent, tmp_path / "hip", ignore=ignored))}
    )


def topology(folder, vendor):
    for node, (simds, node_vendor) in enumerate([(0, 0), (1216, vendor)]):
        (folder / f"nodes/{node}").mkdir(parents=True)
        properties = (
            f"cpu_cores_count {0 if simds else 16}\nsimd_count {simds}\nvendor_id {node_vendor}\n"
        )
        (folder / f"nodes/{node}/properties").write_text(properties)
    return {"HSA_MODEL_TOPOLOGY": folder}


def assert_regions_only(run, pattern):
    """`pattern` is the cause and the fix, which must be given once."""
    assert run.stdout.endswith("done\n")
    assert run.region("work")["calls"] == 1
    gpu = run.report["gpu"]
    assert (gpu["recorded"], gpu["kernels"], run.lost) == (False, 0, {})
    assert re.search(pattern, gpu["detail"])
    assert len([line for line in run.agent_lines if re.search(pattern, line)]) == 1


def doctor(jvm, rocm, *args, expect=0, **env):
    env = jvm.environment(extra={**rocm.env, **env})
    return " ".join(
        gpuprof("doctor", "--gpu", "rocm", *args, env=env, expect=expect).stdout.split()
    )


@pytest.mark.parametrize(
    "place", [FAKE_SDK, FAKE_SDK.parent, FAKE_ROOT], ids=["file", "folder", "root"]
)
def test_the_option_names_the_library_its_folder_or_a_rocm_root(jvm, without_sdk, place):
    run = without_sdk.steps(jvm, WORK, f"rocprofiler={place}")
    assert launched(run) == {(1, "work"): 3}
    is_on, detail = source(run, "rocm")
    assert is_on and str(FAKE_SDK.parent) in detail and UNTRIED in detail


def test_rocm_path_is_searched(jvm, without_sdk):
    assert launched(without_sdk.steps(jvm, WORK, env={"ROCM_PATH": FAKE_ROOT})) == {(1, "work"): 3}


@no_rocm_installed
def test_without_the_sdk_regions_are_recorded_and_the_fix_is_named(jvm, without_sdk):
    pattern = r"rocprofiler-sdk.*rocprofiler="
    assert_regions_only(without_sdk.steps(jvm, WORK), pattern)
    assert re.search("rocprofiler-sdk", doctor(jvm, without_sdk, expect=1))


def test_a_wrong_path_is_named_and_no_other_sdk_is_taken(jvm):
    assert_regions_only(fake_rocm().steps(jvm, WORK, "rocprofiler=/nowhere"), "/nowhere")


@pytest.mark.parametrize("major", [0, 2])
def test_an_sdk_of_another_major_version_is_left_alone(jvm, major):
    rocm = fake_rocm(major=major, minor=6)
    assert_regions_only(rocm.steps(jvm, WORK), rf"{major}\.6")
    assert f"{major}.6" in doctor(jvm, rocm, expect=1)


@pytest.mark.parametrize(
    "call",
    ["force_configure", "create_context", "configure_callback_tracing_service", "start_context"],
)
def test_a_call_that_fails_is_named(jvm, call):
    assert_regions_only(fake_rocm(fail=f"{call}:1").steps(jvm, WORK), f"rocprofiler_{call}")


def test_hip_that_started_before_the_agent_is_noticed(jvm):
    run = fake_rocm(starts_at_load=1).steps(jvm, WORK, env={"LD_PRELOAD": FAKE_HIP})
    assert_regions_only(run, r"HIP.*before")


def test_an_attach_after_hips_start_records_regions_and_names_the_flag(jvm, tmp_path):
    steps = ["empty=1", "pause=started", "empty=1", "wait"]
    child = fake_rocm().start(jvm, "HipSteps", *steps, agent=False)
    child.await_line("started")
    is_on, detail = source(attach(child.pid, tmp_path / "late", "gpu=rocm"), "rocm")
    assert not is_on and re.search(r"HIP.*before.*-javaagent", detail)
    child.send_line()
    assert child.wait().stdout.endswith("done\n")


@pytest.mark.parametrize(
    "env",
    [{"ROCP_TOOL_LIBRARIES": OTHER_TOOL}, {"LD_PRELOAD": OTHER_TOOL, "OTHER_TOOL_FORCES": 1}],
    ids=["named", "configured"],
)
def test_another_tool_keeps_the_sdk_and_gets_the_regions_as_roctx(jvm, env):
    run = fake_rocm(tell="roctx").steps(jvm, f"{WORK} region=second", "export=off", env=env)
    assert_regions_only(run, "another profiler.*run without it")
    assert "the other tool has started" in run.stderr
    calls = [line.removeprefix("roctx ").strip() for line in told(run)]
    assert calls == ["push work", "mark here", "pop", "push second", "pop"]


@pytest.mark.parametrize(
    ("options", "env"), [("markers=off", {"ROCP_TOOL_LIBRARIES": OTHER_TOOL}), ("", {})]
)
def test_no_ranges_go_out_with_markers_off_or_with_no_tool_to_hear_them(jvm, options, env):
    run = fake_rocm(tell="roctx").steps(jvm, WORK, options, env=env)
    assert (told(run), run.region("work")["calls"]) == ([], 1)


def test_the_sdk_is_not_loaded_unless_it_is_asked_for(jvm):
    child = fake_rocm().start(jvm, "HipSteps", "empty=1", "pause=launched", gpu="on")
    child.await_line("launched")
    assert "librocprofiler-sdk" not in Path(f"/proc/{child.pid}/maps").read_text()
    child.send_line()
    assert child.wait().report["gpu"]["kernels"] == 0


def test_hip_is_not_started_in_a_program_that_uses_none(jvm):
    child = fake_rocm().start(jvm, "HipSteps", "region=work", "pause=idle")
    child.await_line("idle")
    assert "libamdhip64" not in Path(f"/proc/{child.pid}/maps").read_text()
    child.send_line()
    run = child.wait()
    assert (run.region("work")["calls"], run.report["gpu"]["kernels"], run.lost) == (1, 0, {})


@pytest.mark.skipif(Path("/dev/nvidiactl").exists(), reason="this machine has NVIDIA's driver")
@pytest.mark.parametrize(("vendor", "named"), [(4098, True), (0, False)])
def test_on_an_amd_machine_the_default_names_the_option(jvm, tmp_path, vendor, named):
    run = fake_rocm().steps(jvm, WORK, gpu="on", env=topology(tmp_path / "kfd", vendor))
    assert any("gpu=rocm" in line for line in run.agent_lines) == named
    assert ("gpu=rocm" in (run.out / "report.txt").read_text()) == named


@pytest.mark.parametrize("option", ["pc=exact", "instructions=on", "replay=on"])
def test_what_rocm_lacks_is_refused_before_main(jvm, option):
    options = f"{option},counters=on" if option == "replay=on" else option
    run = fake_rocm().steps(jvm, WORK, options, expect=None)
    [line] = run.stderr.splitlines()
    assert run.code != 0 and run.stdout == ""
    assert "gpu=rocm" in line and option.removesuffix("on") in line


def test_thread_trace_is_refused_without_rocm(jvm):
    run = fake_rocm().steps(jvm, WORK, "thread_trace=on", gpu="on", expect=None)
    [line] = run.stderr.splitlines()
    assert run.code != 0 and "thread_trace" in line and "gpu=rocm" in line


def test_the_doctor_lists_the_gpus_and_says_what_has_not_been_tried(jvm, without_sdk):
    said = doctor(jvm, without_sdk, "--rocprofiler", FAKE_ROOT, FAKE_ROCM_GPUS=2)
    assert UNTRIED in said and "gfx942" in said and str(FAKE_SDK.parent) in said


def test_the_doctor_notices_another_tool(jvm):
    said = doctor(jvm, fake_rocm(), expect=None, ROCP_TOOL_LIBRARIES=OTHER_TOOL)
    assert "ROCP_TOOL_LIBRARIES" in said
