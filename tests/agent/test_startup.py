"""The jar, its options, and all that can go wrong before main."""

import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest

from agent.support import JDKS, calls, program, run_program
from harness import AGENT_JAR, ANNOTATIONS_JAR, Recording, gpuprof, jdk_home

ONE_RUN = {"work": 100, "open": 1}


def hello(jvm, **launch):
    return run_program(jvm, "Endings", "normally", **launch)


def assert_runs_on_unrecorded(run, *words):
    assert run.stdout == "ran\n"
    [line] = run.agent_lines
    assert all(word in line for word in words), line


def class_versions(jar):
    with zipfile.ZipFile(jar) as archive:
        names = [name for name in archive.namelist() if name.endswith(".class")]
        return {name: int.from_bytes(archive.read(name)[6:8]) for name in names}


def test_the_annotations_and_the_entry_point_load_on_java_8():
    assert set(class_versions(ANNOTATIONS_JAR).values()) == {52}
    assert class_versions(AGENT_JAR)["dev/gpuprof/agent/Agent.class"] == 52


def test_the_agent_puts_no_foreign_class_on_the_class_path():
    names = class_versions(AGENT_JAR)
    assert all(name.startswith("dev/gpuprof/") for name in names)
    assert not any(name.startswith("dev/gpuprof/hooks/") for name in names)
    with zipfile.ZipFile(AGENT_JAR) as archive:
        assert {"META-INF/LICENSE", "META-INF/LICENSE-ASM"} <= set(archive.namelist())


def test_the_agent_jar_alone_is_enough_to_compile_and_run(jvm):
    jar = shutil.copy(AGENT_JAR, jvm.folder / "my agent é.jar")
    source = jvm.folder / "Main.java"
    source.write_text("""
        public class Main {
          @dev.gpuprof.GpuRegion public static void main(String[] args) {
            dev.gpuprof.GpuProf.region("inside").close();
          }
        }""")
    tools = jdk_home(17) / "bin"
    for command in (
        [tools / "javac", "-cp", jar, source],
        [tools / "java", f"-Duser.home={jvm.home}", f"-javaagent:{jar}=gpu=off", "Main"],
    ):
        subprocess.run(command, cwd=jvm.folder, env=jvm.environment(), check=True, timeout=60)
    [out] = jvm.folder.glob("gpuprof-*")
    assert calls(Recording(out)) == {"Main.main": 1, "inside": 1}


def test_start_up_spins_no_lambdas_and_compiles_no_regular_expressions(jvm):
    def machinery(**launch):
        loaded = hello(jvm, jvm_args=["-Xlog:class+load"], **launch).stdout
        return sum(loaded.count(word) for word in ("$$Lambda", "java.util.regex.Pattern "))

    # The JVM itself uses some to load any agent, so the baseline is one that does nothing.
    idle = jvm.folder / "idle.jar"
    with zipfile.ZipFile(idle, "w") as archive:
        archive.writestr("META-INF/MANIFEST.MF", "Premain-Class: IdleAgent\n")
        archive.write(program("IdleAgent.java") / "IdleAgent.class", "IdleAgent.class")
    hello(jvm)
    assert machinery() <= machinery(agent=False, env={"JAVA_TOOL_OPTIONS": f"-javaagent:{idle}"})


@pytest.mark.parametrize("jdk", JDKS)
def test_a_mistyped_option_stops_the_jvm_before_main(jvm, jdk):
    run = hello(jvm, options="inclde=a.*", expect=2, jdk=jdk)
    [line] = run.agent_lines
    assert "inclde" in line and "include" in line
    assert run.stdout == "" and not run.out.exists()


def test_help_lists_the_options_instead_of_running_main(jvm):
    run = hello(jvm, options="help")
    assert run.stdout == "" and "include=" in run.stderr


def test_options_may_come_from_the_environment_alone(jvm):
    out = jvm.folder / "from environment"
    settings = {"GPUPROF_OUT": out, "GPUPROF_GPU": "off", "GPUPROF_EXCLUDE": "*#end"}
    hello(jvm, agent=False, jvm_args=[f"-javaagent:{AGENT_JAR}"], env=settings)
    assert calls(Recording(out)) == {"work": 100}


def test_an_agent_given_twice_records_each_region_once(jvm):
    copy, second = shutil.copy(AGENT_JAR, jvm.folder / "copy.jar"), jvm.folder / "second"
    run = hello(jvm, jvm_args=[f"-javaagent:{copy}=out={second}"])
    assert calls(run) == ONE_RUN
    assert not second.exists()


def test_a_child_jvm_that_inherits_the_agent_has_its_own_recording(jvm):
    out = jvm.folder / "out"
    flags = f"'-Duser.home={jvm.home}' '-javaagent:{AGENT_JAR}=out={out}'"
    run_program(jvm, "Endings", "child", agent=False, env={"JAVA_TOOL_OPTIONS": flags})
    assert calls(Recording(out)) == ONE_RUN
    assert calls(Recording(jvm.folder / "out-2")) == {"work": 101, "open": 1}


def test_an_unwritable_output_folder_gets_one_line(jvm):
    # Under a file, because permissions do not stop root.
    blocked = jvm.folder / "file"
    blocked.touch()
    run = hello(jvm, agent=False, jvm_args=[f"-javaagent:{AGENT_JAR}=out={blocked}/out"])
    assert_runs_on_unrecorded(run, str(blocked), "out=")


@pytest.mark.parametrize(("key", "value"), [("os.name", "Mac OS X"), ("os.arch", "riscv64")])
def test_another_platform_gets_one_line(jvm, key, value):
    assert_runs_on_unrecorded(hello(jvm, jvm_args=[f"-D{key}={value}"]), value, "Linux")


def test_denied_native_access_gets_one_line_with_the_flag(jvm):
    out = jvm.folder / "out"
    flags = ["--illegal-native-access=deny", f"-javaagent:{AGENT_JAR}=out={out}"]
    command = [jdk_home(25) / "bin/java", f"-Duser.home={jvm.home}", *flags, "-version"]
    result = subprocess.run(
        command, env=jvm.environment(), capture_output=True, text=True, timeout=60
    )
    assert result.returncode == 0
    assert "gpuprof: not recording: this JVM denies native access. Add --enable-" in result.stderr


def test_jvms_that_start_together_unpack_one_copy(jvm):
    cache = jvm.folder / "cache"
    launch = {"classpath": program("Endings.java"), "env": {"XDG_CACHE_HOME": cache}}
    children = [jvm.start("Endings", "normally", options="gpu=off", **launch) for _ in range(4)]
    assert [calls(child.wait()) for child in children] == [ONE_RUN] * 4
    [folder] = filter(Path.is_dir, (cache / "gpuprof").iterdir())
    assert sorted(file.name for file in folder.iterdir()) == ["gpuprof", "libgpuprof_recorder.so"]


def test_without_a_home_the_native_files_go_to_the_temporary_folder(jvm):
    run = hello(jvm, jvm_args=["-Duser.home=?"], env={"XDG_CACHE_HOME": ""})
    assert calls(run) == ONE_RUN
    [cache] = jvm.tmp.glob("gpuprof-cache-*")
    assert cache.stat().st_mode & 0o777 == 0o700


def test_an_unusable_cache_folder_gets_one_line(jvm):
    blocked = jvm.folder / "file"
    blocked.touch()
    run = hello(jvm, env={"GPUPROF_CACHE_DIR": blocked})
    assert_runs_on_unrecorded(run, f"{blocked}: Not a directory", "Set GPUPROF_CACHE_DIR")


@pytest.mark.parametrize("jdk", JDKS)
def test_running_the_jar_runs_the_command(jvm, jdk):
    recording = hello(jvm).out
    cases = (["report", recording, "--json"], 0), (["report", jvm.tmp], 1), (["nonsense"], 2)
    for arguments, code in cases:
        through_jar = jvm.run(["-jar", AGENT_JAR], *arguments, agent=False, jdk=jdk, expect=code)
        direct = gpuprof(*arguments, expect=code)
        assert (through_jar.stdout, through_jar.stderr) == (direct.stdout, direct.stderr)
