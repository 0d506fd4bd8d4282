"""However the JVM ends, its exit code is its own and the recording opens."""

import signal

import pytest

from agent.support import JDKS, calls, only, program, run_program


def start_waiting(jvm, jdk=17):
    classes = program("Endings.java")
    child = jvm.start("Endings", "wait", classpath=classes, options="gpu=off", jdk=jdk)
    child.await_line("waiting")
    return child


def assert_whole(run, unfinished):
    assert run.report["recording"]["state"] == "finished"
    assert (run.out / "trace.json.gz").exists() and (run.out / "report.txt").exists()
    assert run.region("work")["calls"] == 100
    assert only(run, "open").get("args", {}).get("unfinished", False) == unfinished


@pytest.mark.parametrize("jdk", JDKS)
@pytest.mark.parametrize(("how", "code"), [("exit", 7), ("halt", 8), ("throw", 1)])
def test_an_abrupt_end_writes_the_whole_trace(jvm, how, code, jdk):
    run = run_program(jvm, "Endings", how, expect=code, jdk=jdk)
    assert_whole(run, unfinished=how != "throw")
    assert run.stdout == "" and str(run.out) in run.stderr


def test_exit_while_other_threads_record(jvm):
    run = run_program(jvm, "Endings", "busy", expect=7)
    assert_whole(run, unfinished=True)
    assert run.region("spin")["calls"] > 0 and run.lost == {}


def test_regions_in_shutdown_hooks_are_recorded(jvm):
    assert run_program(jvm, "Endings", "hook").region("work")["calls"] == 101


@pytest.mark.parametrize("jdk", JDKS)
def test_sigterm_writes_the_whole_trace(jvm, jdk):
    child = start_waiting(jvm, jdk)
    child.send_signal(signal.SIGTERM)
    assert_whole(child.wait(expect=128 + signal.SIGTERM), unfinished=True)


def test_sigkill_leaves_every_region_readable(jvm):
    child = start_waiting(jvm)
    child.send_signal(signal.SIGKILL)
    run = child.wait(expect=-signal.SIGKILL)
    assert run.report["recording"]["state"] == "crashed"
    assert calls(run) == {"work": 100, "open": 1}
    assert only(run, "open")["args"]["unfinished"] is True
    assert not (run.out / "trace.json.gz").exists()


@pytest.mark.parametrize("jdk", JDKS)
def test_the_programs_threads_do_not_run_on_during_the_export(jvm, jdk):
    run = run_program(jvm, "Endings", "ticking", expect=8, jdk=jdk)
    before, _, during = run.stderr.partition("Settings:")
    assert "tick" in before and "Trace:" in during and "tick" not in during
