"""The agent comes more than once: by two flags, the environment or an attach, or to children."""

import shutil
import subprocess

import pytest

from agent.support import calls, program, run_program
from harness import AGENT_JAR, ANNOTATIONS_JAR, Recording, jdk_home
from harness.programs import BRIDGE_ARGS, PROGRAMS_JAR, alternating, fake, launched

ONE_RUN = {"work": 100, "open": 1}


def assert_told_once(run):
    [line] = run.agent_lines
    assert "more than once" in line and "JAVA_TOOL_OPTIONS" in line


def test_the_same_flag_twice_makes_one_recording(jvm):
    flag = f"-javaagent:{AGENT_JAR}=out=out,gpu=off"
    run = run_program(jvm, "Endings", "normally", agent=False, jvm_args=[flag, flag])
    assert calls(Recording(jvm.folder / "out")) == ONE_RUN
    assert not (jvm.folder / "out-2").exists()
    assert_told_once(run)


@pytest.mark.parametrize("variable", ["JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS"])
def test_the_environments_agent_comes_before_the_command_lines_and_has_each_kernel(jvm, variable):
    copy = shutil.copy(AGENT_JAR, jvm.folder / "copy.jar")
    flag = f"'-javaagent:{copy}=out=first'"
    run = fake().run(jvm, "Launches", 10, options="exclude=*", env={variable: flag})
    assert launched(Recording(jvm.folder / "first")) == alternating(10)
    assert not run.out.exists()
    assert_told_once(run)


def test_an_agent_that_is_loaded_again_into_a_running_jvm_is_refused(jvm):
    child = jvm.start("Endings", "wait", classpath=program("Endings.java"), options="gpu=off")
    child.await_line("waiting")
    second = jvm.folder / "second"
    subprocess.run(
        [
            jdk_home(17) / "bin/jcmd",
            str(child.pid),
            "JVMTI.agent_load",
            AGENT_JAR,
            f'"out={second}"',
        ],
        check=True,
        timeout=60,
    )
    child.send_line()
    run = child.wait()
    [line] = run.agent_lines
    assert "in this JVM already" in line
    assert calls(run) == ONE_RUN and not second.exists()


def test_children_that_start_together_with_one_out_each_record_their_own_kernels(jvm):
    java = [jdk_home(17) / "bin/java", *BRIDGE_ARGS, "-cp", f"{PROGRAMS_JAR}:{ANNOTATIONS_JAR}"]
    # With another home, a child unpacks a recorder that is not the one its parent told CUDA of.
    script = 'for n in 1 2 3; do HOME=$PWD/$n "$@" -Duser.home=$PWD/$n programs.Launches $n & done'
    flag = f"'-javaagent:{AGENT_JAR}=out=out'"
    command = ["sh", "-c", f"{script}; wait", "sh", *java]
    run = fake().run(jvm, "Parent", *command, agent=False, env={"JAVA_TOOL_OPTIONS": flag})
    assert launched(Recording(jvm.folder / "out")) == {(7, "parent"): 1, (8, "parent"): 1}
    children = [launched(Recording(folder)) for folder in jvm.folder.glob("out-*")]
    assert sorted(children, key=len) == [alternating(count) for count in (1, 2, 3)]
    assert run.agent_lines == []
