"""Each refusal names its cause, and leaves the process as it was."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from agent.support import JDKS
from attach.support import (
    ANNOTATED,
    agents_folders,
    assert_each_once_a_round,
    attach_for_rounds,
    classes,
    start,
    stop,
    tell,
)
from harness import ANNOTATIONS_JAR, gpuprof, jdk_home
from harness.attach import refusal
from harness.processes import threads_named

SLEEP = "print('ready', flush=True); import sys; sys.stdin.read()"
DISABLE = "-XX:+DisableAttachMechanism"


def assert_untouched(child):
    """A stray SIGQUIT would have ended it, or printed its threads."""
    tell(child, "load")
    assert (stop(child).stdout, agents_folders(child.pid)) == ("serving\ndone: load\n", [])


@pytest.mark.parametrize(
    "prelude",
    [
        "",
        "import os, signal; signal.signal(signal.SIGQUIT, lambda *_: os._exit(9));",
    ],
    ids=["dies of SIGQUIT", "exits on SIGQUIT"],
)
def test_a_process_that_is_no_jvm_gets_no_signal(jvm, tmp_path, prelude):
    child = start(jvm, sys.executable, "-c", prelude + SLEEP)
    child.await_line("ready")
    assert "is not a JVM, and was left alone" in refusal(child.pid, tmp_path / "out")
    stop(child)


def test_a_start_script_is_refused_with_the_pid_of_its_jvm(service, tmp_path):
    script = service(launcher=["sh", "-c", '"$@"; exit $?', "sh"])
    children = Path(f"/proc/{script.pid}/task/{script.pid}/children")
    if not children.exists():
        pytest.skip("this kernel lists no children")
    assert f"its child {int(children.read_text())} is one" in refusal(script.pid, tmp_path / "out")
    assert_untouched(script)


def test_a_wrong_call_names_what_is_wrong(service, tmp_path):
    child, out = service(), tmp_path / "out"
    thread = threads_named(child.pid, "VM Thread")[0]
    assert "there is no process" in refusal(2**31 - 1, out)
    assert f"a thread of process {child.pid}" in refusal(thread, out)
    assert "use --out" in refusal(child.pid, out, "out=elsewhere", code=2)
    assert "choose another folder with --out" in refusal(child.pid, Path("/proc/no"))
    assert "with its unit" in gpuprof("attach", child.pid, "--duration", "5", expect=2).stderr
    gpuprof("attach", 0, expect=2)
    assert_untouched(child)


def test_a_suspended_jvm_gets_no_signal(service, tmp_path):
    child = service()
    child.send_signal(signal.SIGSTOP)
    os.waitid(os.P_PID, child.pid, os.WSTOPPED)
    assert "kill -CONT" in refusal(child.pid, tmp_path / "out")
    child.send_signal(signal.SIGCONT)
    assert_untouched(child)


@pytest.mark.parametrize("jdk", JDKS)
def test_dynamic_agents_that_are_switched_off(service, tmp_path, jdk):
    child = service(jdk=jdk, jvm_args=["-XX:-EnableDynamicAgentLoading"])
    assert "-XX:+EnableDynamicAgentLoading" in refusal(child.pid, tmp_path / "out")
    assert_untouched(child)


@pytest.mark.parametrize("where", ["command line", "environment", "file"])
def test_an_attach_mechanism_that_is_switched_off(service, tmp_path, where):
    (tmp_path / "flags").write_text(f"{DISABLE} -XX:+UsePerfData")
    launch = {
        "command line": {"jvm_args": [DISABLE]},
        "environment": {"env": {"JAVA_TOOL_OPTIONS": DISABLE}},
        "file": {"jvm_args": [f"@{tmp_path / 'flags'}"]},
    }
    child = service(**launch[where])
    assert f"was started with {DISABLE}" in refusal(child.pid, tmp_path / "out")
    assert_untouched(child)


@pytest.mark.slow
def test_xrs_is_reached_through_its_socket_and_without_that_gets_no_signal(service, tmp_path):
    reachable, cleaned = (service(jvm_args=["-Xrs"]) for _ in range(2))
    assert_each_once_a_round(attach_for_rounds(reachable.pid, tmp_path / "capture"), ANNOTATED)
    # The JVM makes it on a thread of its own, which has had the time of the attach above.
    Path(f"/tmp/.java_pid{cleaned.pid}").unlink()
    assert "-Xrs" in refusal(cleaned.pid, tmp_path / "out")
    assert_untouched(cleaned)


def test_an_agent_with_control_off_is_left_alone(service, tmp_path):
    child = service(agent=True, options="control=off,export=off")
    assert "with control=off" in refusal(child.pid, tmp_path / "out")
    assert set(stop(child).regions) >= ANNOTATED
    assert agents_folders(child.pid) == []


def test_denied_native_access(service, tmp_path):
    child = service(jdk=25, jvm_args=["--illegal-native-access=deny"])
    assert "--enable-native-access=ALL-UNNAMED" in refusal(child.pid, tmp_path / "out")
    tell(child, "load")
    stop(child)
    assert agents_folders(child.pid) == []


@pytest.mark.slow
def test_a_runtime_without_the_instrument_module(jvm, tmp_path):
    runtime = tmp_path / "runtime"
    jlink = [jdk_home(17) / "bin/jlink", "--add-modules", "java.base", "--output", runtime]
    subprocess.run(jlink, check=True, timeout=300)
    child = start(jvm, runtime / "bin/java", "-cp", f"{classes()}:{ANNOTATIONS_JAR}", "Service")
    child.await_line("serving")
    assert "no java.instrument module" in refusal(child.pid, tmp_path / "out")
    assert_untouched(child)
