"""`gpuprof record`, the help and the shell completions."""

import json
import re
import shlex
import shutil
import signal
import subprocess

import pytest

from harness import AGENT_JAR, ANNOTATIONS_JAR, COMMAND, Recording, compile_java, gpuprof, jdk_home

PROGRAM = """
public class Main {
  @dev.gpuprof.GpuRegion("work") static void work() {}

  public static void main(String[] args) throws Exception {
    work();
    System.out.println(String.join("|", args));
    if (args[0].equals("wait")) Thread.sleep(60_000);
    System.exit(7);
  }
}"""
AWKWARD = 'it\'s a "name", with=signs'


def java(jdk=17):
    classes = compile_java({"Main.java": PROGRAM})
    return [jdk_home(jdk) / "bin/java", "-cp", f"{classes}:{ANNOTATIONS_JAR}", "Main"]


@pytest.mark.parametrize("jdk", [11, 25])
def test_record_keeps_the_programs_arguments_output_and_exit_status(jvm, jdk):
    out = jvm.folder / AWKWARD
    words = ["record", "-o", out, "--options", "memory=off", "--", *java(jdk), "-o", "a b"]
    result = gpuprof(*words, env=jvm.environment(), expect=7)
    assert result.stdout == "-o|a b\n"
    assert "WARNING" not in result.stderr
    recording = Recording(out)
    assert recording.region("work")["calls"] == 1
    assert recording.report["settings"]["memory"] == "off"


def test_a_script_gets_the_agent_beside_the_users_own_tool_options(jvm):
    jar = jvm.folder / 'it\'s a "folder"' / "agent.jar"
    jar.parent.mkdir()
    shutil.copy(AGENT_JAR, jar)
    script = f"cd / && {shlex.join(map(str, java()))} done"
    env = jvm.environment(extra={"JAVA_TOOL_OPTIONS": "-Dmine=1"})
    words = [COMMAND, "record", "--agent", jar, "-o", "relative", "sh", "-c", script]
    result = subprocess.run(words, env=env, cwd=jvm.folder, capture_output=True, check=False)
    assert result.returncode == 7
    assert b"JAVA_TOOL_OPTIONS: -Dmine=1 " in result.stderr
    assert Recording(jvm.folder / "relative").region("work")["calls"] == 1


def test_the_jar_records_with_itself_as_the_agent(jvm):
    jar = shutil.copy(AGENT_JAR, jvm.folder / "renamed.jar")
    words = [java()[0], f"-Duser.home={jvm.home}", "-jar", jar, "record", "-o", "run", "--"]
    code = subprocess.call([*words, *java(), "done"], env=jvm.environment(), cwd=jvm.folder)
    assert code == 7
    assert Recording(jvm.folder / "run").region("work")["calls"] == 1


def test_a_signal_reaches_the_program_and_the_trace_is_written(jvm):
    words = [COMMAND, "record", "-o", jvm.folder / "run", "--", *java(), "wait"]
    with subprocess.Popen(words, env=jvm.environment(), stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"wait\n"
        process.send_signal(signal.SIGTERM)
        assert process.wait(60) == 128 + signal.SIGTERM
    assert (jvm.folder / "run/trace.json.gz").is_file()


@pytest.mark.parametrize(
    ("words", "code", "message"),
    [
        (["--options", "memroy=off", "java"], 2, 'the nearest is "memory"'),
        (["--agent", "missing.jar", "java"], 2, "there is no file"),
        (["-o", "a", "--options", "out=b", "java"], 2, "leave one out"),
        (["no-such-program"], 1, 'can\'t run "no-such-program"'),
    ],
)
def test_a_wrong_record_call_gets_one_line(jvm, words, code, message):
    [line] = gpuprof("record", *words, env=jvm.environment(), expect=code).stderr.splitlines()
    assert message in line


def test_a_command_installed_without_the_jar_says_how_to_record(tmp_path):
    alone = shutil.copy(COMMAND, tmp_path)
    result = subprocess.run([alone, "record", "java"], capture_output=True, text=True, check=False)
    assert result.returncode == 2
    assert "name it with --agent" in result.stderr


def test_the_options_can_be_listed_as_json_and_checked():
    defaults = {
        row["key"]: row["default"] for row in json.loads(gpuprof("options", "--json").stdout)
    }
    assert defaults["buffer"] == "32MB"
    gpuprof("options", "--check=" + ",".join(f"{k}={v}" for k, v in defaults.items() if v))
    assert "from 256KB" in gpuprof("options", "--check=buffer=1", expect=2).stderr


def commands():
    listed = gpuprof("--help").stdout.split("Commands:")[1].split("Options:")[0]
    return [name for name in re.findall(r"^  (\w+)", listed, re.MULTILINE) if name != "help"]


def test_every_command_has_examples_that_use_only_its_own_flags():
    assert len(commands()) >= 8
    for command in commands():
        reference, examples = gpuprof(command, "--help").stdout.split("Examples:")
        assert f"gpuprof {command}" in examples
        for line in examples.splitlines():
            for flag in re.findall(r" (--?[a-z][a-z-]*)", line.split(" -- ")[0]):
                assert re.search(rf"{flag}[ ,\n]", reference), line


def completed_in_bash(*words):
    script = f"""source <({shlex.quote(str(COMMAND))} completions bash)
        COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        _gpuprof gpuprof "${{@: -1}}" "${{@: -2:1}}"
        printf '%s\\n' "${{COMPREPLY[@]}}" """
    return subprocess.check_output(["bash", "-c", script, "-", *words], text=True).split()


def test_bash_completes_commands_flags_and_values():
    offered = [word for word in completed_in_bash("gpuprof", "") if word[0] != "-"]
    assert offered == [*commands(), "help"]
    assert completed_in_bash("gpuprof", "check", "--peak") == ["--peak-memory"]
    assert "chrome" in completed_in_bash("gpuprof", "export", "--format", "")


@pytest.mark.parametrize("shell", ["zsh", "fish"])
def test_other_shells_get_a_script_with_every_command(shell):
    script = gpuprof("completions", shell).stdout
    assert [command for command in commands() if command not in script] == []
