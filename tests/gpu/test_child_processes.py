"""Children inherit the variables that make CUDA and NVTX load the recorder."""

from harness import ANNOTATIONS_JAR, jdk_home
from harness.programs import BRIDGE_ARGS, LAUNCH_LOOP, PROGRAMS_JAR, launched

PARENTS_OWN = {(7, "parent"): 1, (8, "parent"): 1}


def test_a_native_child_uses_cuda_unharmed_and_unrecorded(jvm, targets):
    script = f'echo "$CUDA_INJECTION64_PATH"; echo 100 | "{LAUNCH_LOOP}" 2>&1'
    run = targets["jdk17"].run(jvm, "Parent", "sh", "-c", script)
    inherited, cpu_time = run.stdout.splitlines()
    assert inherited.endswith("libgpuprof_recorder.so")
    assert int(cpu_time) > 0
    assert launched(run) == PARENTS_OWN


def test_a_child_jvm_uses_cuda_and_nvtx_unharmed_and_unrecorded(jvm, targets):
    child = [jdk_home(25) / "bin/java", *BRIDGE_ARGS, "-cp", f"{PROGRAMS_JAR}:{ANNOTATIONS_JAR}"]
    run = targets["jdk25"].run(
        jvm, "Parent", "sh", "-c", '"$@" 2>&1', "sh", *child, "programs.NativeRanges"
    )
    assert run.stdout == ""
    assert launched(run) == PARENTS_OWN
    assert list(run.regions) == ["parent"]
    assert [path.parent for path in jvm.folder.glob("*/recording")] == [run.out]
