"""The jar, copied to an empty folder, profiles what other compilers and packagers make."""

import os
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest

from agent.support import calls, encloses, only, regions
from harness import AGENT_JAR, ROOT, Recording, compile_java, jdk_home

pytestmark = pytest.mark.slow

PROGRAMS = Path(__file__).parent / "programs"
QUICK = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC")


def jars(group, pattern="*"):
    found = sorted((ROOT / "build/install-test-libraries" / group).glob(f"{pattern}.jar"))
    assert found, f"the jars of {group} are missing: run `make test-build`"
    return found


def path(*entries):
    return os.pathsep.join(map(str, entries))


def run_tool(classpath, *args):
    command = [jdk_home(17) / "bin/java", *QUICK, "-cp", path(*classpath), *args]
    subprocess.run(command, check=True, timeout=300)


def profile(jvm, *args, options="", jdk=17):
    """Neither the annotations jar nor anything else of the build is in reach."""
    folder = jvm.folder / f"empty {len(list(jvm.folder.iterdir()))}"
    folder.mkdir()
    shutil.copy(AGENT_JAR, folder)
    command = [jdk_home(jdk) / "bin/java", *QUICK, "-Xverify:all", f"-Duser.home={jvm.home}"]
    command += [f"-javaagent:gpuprof-agent.jar=gpu=off{options}", *args]
    result = subprocess.run(
        command, cwd=folder, env=jvm.environment(), capture_output=True, text=True, timeout=180
    )
    assert result.returncode == 0 and "ran" in result.stdout.splitlines(), result
    assert "gpuprof: " not in result.stderr
    [out] = filter(Path.is_dir, folder.iterdir())
    assert (out / "trace.json.gz").exists() and (out / "report.txt").exists()
    recording = Recording(out)
    assert recording.losses == {}
    return recording


# Before Kotlin 2.2, "disable" was the default.
@pytest.fixture(scope="module", params=["enable", "disable"])
def kotlin(request, module_jvm):
    classes = module_jvm.folder / f"kotlin-{request.param}"
    library = jars("kotlin-compiler", "kotlin-stdlib-*")
    run_tool(
        jars("kotlin-compiler"),
        *("org.jetbrains.kotlin.cli.jvm.K2JVMCompiler", "-no-stdlib", "-no-reflect"),
        *(f"-jvm-default={request.param}", "-cp", path(AGENT_JAR, *library)),
        *("-d", classes, PROGRAMS / "Pipeline.kt"),
    )
    return profile(module_jvm, "-cp", path(classes, *library), "pipeline.PipelineKt")


def test_a_suspend_function_is_a_region_for_each_stretch_that_it_runs(kotlin):
    stretches = regions(kotlin, "fetch")
    assert kotlin.region("fetch")["calls"] == 3
    assert [kotlin.thread_name(stretch) for stretch in stretches] == ["main", "resumer", "resumer"]
    pieces = regions(kotlin, "piece")
    assert all(encloses(*pair) for pair in zip(stretches, pieces, strict=True))


def test_time_spent_suspended_is_in_no_stretch(kotlin):
    first, second, _ = regions(kotlin, "fetch")
    waiting = regions(kotlin, "waiting")[0]
    assert first["ts"] + first["dur"] <= waiting["ts"] <= second["ts"]


def test_a_suspend_function_resumes_outside_its_callers_region(kotlin):
    decoding = only(kotlin, "decoding")
    assert not any(encloses(stretch, decoding) for stretch in regions(kotlin, "fetch"))


def test_a_suspension_in_a_tail_call_adds_no_stretch(kotlin):
    assert kotlin.region("tail")["calls"] == 1


def test_an_open_suspend_function_has_its_region_after_resuming_too(kotlin):
    first, second = regions(kotlin, "serve")
    assert encloses(first, only(kotlin, "before")) and encloses(second, only(kotlin, "after"))


def test_kotlins_generated_methods_count_no_call_twice(kotlin):
    assert {name: count for name, count in calls(kotlin).items() if "." in name} == {
        "Model.load": 2,
        "Model.predict": 1,
        "Model.tune$main": 1,
        "Model.warmUp": 1,
        "PipelineKt.topLevel": 1,
        "Stage.prepare": 1,
    }


SCALA_COMPILERS = {"scala-2": "scala.tools.nsc.Main", "scala-3": "dotty.tools.dotc.Main"}
SCALA_CALLS = {
    **dict.fromkeys(["Job.main", "Job.load", "Stage.prepare", "Model.clean", "Model.$plus"], 1),
    **{"batches": 1, "Model.predict": 3, "countDown": 1, "fail": 1},
}


@pytest.fixture(scope="module", params=SCALA_COMPILERS)
def scala(request, module_jvm):
    """The arguments that run the program."""
    classes = module_jvm.folder / request.param
    classes.mkdir()
    library = jars(request.param, "scala*-library*")
    run_tool(
        jars(request.param),
        *(SCALA_COMPILERS[request.param], "-classpath", path(AGENT_JAR, *library)),
        *("-d", classes, PROGRAMS / "Job.scala"),
    )
    return "-cp", path(classes, *library), "job.Job"


def test_a_scala_program_has_one_region_for_each_call(jvm, scala):
    assert calls(profile(jvm, *scala)) == SCALA_CALLS


def test_patterns_see_a_scala_program_as_its_source_has_it(jvm, scala):
    recording = profile(jvm, *scala, options=",include=job.*,exclude=job.Job#load")
    expected = {**SCALA_CALLS, "Stage.clean": 1}
    del expected["Job.load"]
    assert calls(recording) == expected


@pytest.fixture(scope="module")
def fat_jar(module_jvm):
    libraries, tools = jars("spring-boot"), jars("spring-boot-tools")
    classes = compile_java(PROGRAMS / "shop", release=17, classpath=libraries)
    jar = module_jvm.folder / "shop.jar"
    with zipfile.ZipFile(jar, "w") as archive:
        for file in sorted(classes.rglob("*")):
            archive.write(file, file.relative_to(classes))
    repackage = compile_java(PROGRAMS / "Repackage.java", release=17, classpath=tools)
    # A real build packs the annotations, so Spring's loader has a copy beside the agent's.
    annotations = AGENT_JAR.with_name("gpuprof-annotations.jar")
    run_tool([repackage, *tools], "Repackage", jar, *libraries, annotations)
    with zipfile.ZipFile(jar) as archive:
        assert "BOOT-INF/classes/shop/Shop.class" in archive.namelist()
    return jar


@pytest.mark.parametrize("jdk", [17, 25])
def test_a_spring_boot_fat_jar_has_its_regions(jvm, fat_jar, jdk):
    recording = profile(jvm, "--enable-native-access=ALL-UNNAMED", "-jar", fat_jar, jdk=jdk)
    assert calls(recording) == {"Ranker.rank": 3, "inside": 3, "refresh": 1}
    assert recording.thread_name(only(recording, "refresh")) == "task-1"


def test_springs_proxies_add_no_regions(jvm, fat_jar):
    assert calls(profile(jvm, "-jar", fat_jar, options=",include=shop.*")) == {
        **{"Ranker.rank": 3, "inside": 3, "refresh": 1},
        **{"Ranker.plain": 1, "Shop.main": 1, "Shop.serve": 1},
    }
