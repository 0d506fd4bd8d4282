"""Attaching to a JVM that has run its code already."""

import re
import signal
import stat
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from agent.support import JDKS, regions
from attach.support import (
    ANNOTATED,
    agents_folders,
    assert_each_once_a_round,
    attach_for_rounds,
    await_rounds,
    stop,
    tell,
)
from harness import AGENT_JAR, COMMAND, Recording, gpuprof, jdk_home
from harness.attach import attach, attach_for, attaching, interrupt, refusal
from harness.control import ctl, eventually, is_recording
from harness.flight import await_deletion, dumps_in
from harness.processes import threads_named
from harness.samples import samples_of

FIRST, SECOND = "Plain.first", "Plain.second"


@pytest.mark.parametrize("jdk", JDKS)
def test_loaded_classes_get_their_regions_and_the_program_is_left_as_it_was(service, tmp_path, jdk):
    child = service(jdk=jdk, jvm_args=["-Xcheck:jni"])
    first = attach_for_rounds(child.pid, tmp_path / "first")
    assert_each_once_a_round(first, ANNOTATED)
    assert {first.thread_name(region) for region in regions(first)} == {"a worker with a long name"}
    assert first.lost == {}
    assert first.stdout == (first.out / "report.txt").read_text()
    assert "Early.run" in first.stdout and str(first.out / "trace.json.gz") in first.stderr
    files = [file for file in first.out.rglob("*") if file.is_file()]
    assert {stat.S_IMODE(file.stat().st_mode) for file in files} == {0o600}
    assert not is_recording(child.pid) and "only the last" not in first.stderr
    assert "the last is" not in gpuprof("ctl", child.pid, "status").stdout

    tell(child, "load")
    second = attach_for_rounds(child.pid, tmp_path / "second")
    assert_each_once_a_round(second, ANNOTATED | {"Late.run"})

    def times(recording):
        base = recording.trace["baseTimeNanoseconds"] / 1000
        return [base + region["ts"] for region in regions(recording)]

    assert min(times(second)) > max(times(first))
    assert child.stdout == "serving\ndone: load\n"
    tell(child, "environment")
    assert "INJECTION" not in child.stdout
    assert len(agents_folders(child.pid)) == 1
    assert stop(child).agent_lines == []
    assert agents_folders(child.pid) == []


def test_each_attach_has_its_own_patterns_and_a_bad_option_fails_only_that_request(
    service, tmp_path
):
    pid = service().pid
    assert 'the nearest is "include"' in refusal(pid, tmp_path / "bad", "inclde=x", code=2)
    assert agents_folders(pid) == []

    one = attach_for_rounds(
        pid, tmp_path / "one", "include=*Plain#first;no.such.*,exclude=*Early,memory=off"
    )
    assert_each_once_a_round(one, ANNOTATED - {"Early.run"} | {FIRST})
    assert "include=no.such.* matched no class" in one.stderr
    assert "loaded with memory=off" in refusal(pid, tmp_path / "bad", "memory=on")
    two = attach_for_rounds(pid, tmp_path / "two", "include=Service.Plain#second,memory=off")
    assert_each_once_a_round(two, ANNOTATED | {SECOND})
    assert "no.such" not in two.stderr + two.stdout

    # The patterns went with their capture, and no output is overwritten.
    attach_for_rounds(pid, tmp_path / "two")
    assert_each_once_a_round(Recording(tmp_path / "two-2"), ANNOTATED)


@pytest.mark.parametrize("start", ["manual", "auto"])
def test_a_jvm_with_the_agent_needs_no_attach_mechanism_and_keeps_its_recording(
    service, tmp_path, start
):
    options = f"start={start},include=*Plain#first"
    child = service(agent=True, options=options, jvm_args=["-XX:+DisableAttachMechanism"])
    if start == "auto":
        await_rounds(child.pid)
    capture = attach_for_rounds(child.pid, tmp_path / "capture", "include=*Plain#second")
    # The trace has only the time since the pattern was added.
    counts = Counter(region["name"] for region in regions(capture))
    assert set(counts) == ANNOTATED | {FIRST, SECOND}
    assert max(counts.values()) - min(counts.values()) <= 2, counts
    assert ("recording already" in capture.stderr) == (start == "auto")
    assert is_recording(child.pid) == (start == "auto")
    whole = stop(child)
    assert whole.region("round")["calls"] >= capture.region("round")["calls"]
    assert whole.region(FIRST)["calls"] <= whole.region("round")["calls"] + 2


def test_a_duration_ends_the_capture_and_ctl_can_take_the_next(service, tmp_path):
    pid = service().pid
    facts = attach(pid, tmp_path / "capture", duration="300ms").report["recording"]
    assert facts["captures"] == 1 and facts["duration_ns"] > 0 and not is_recording(pid)
    ctl(pid, "start")
    await_rounds(pid)
    dumped = gpuprof("ctl", pid, "dump", "--last-capture")
    assert_each_once_a_round(Recording(Path(dumped.stdout.strip())), ANNOTATED)
    assert "no trace" in dumped.stderr and "goes when the JVM exits" in dumped.stderr


def test_a_capture_that_is_longer_than_the_jvm_keeps_says_so(service, tmp_path):
    child, out = service(agent=True, options="keep=100ms,export=off"), tmp_path / "capture"
    with attaching(child.pid, out) as command:
        await_deletion(child)
        assert "since the JVM's agent has keep=100ms" in interrupt(command, out).stderr


def test_a_capture_takes_the_place_of_a_schedule_for_its_time(service, tmp_path):
    child = service(agent=True, options="during=api,export=off")
    # The report's stretch is as long as the capture, but ends with the dump, a moment later.
    capture = attach_for(100, "round", child.pid, tmp_path / "capture")
    counts = Counter(region["name"] for region in regions(capture))
    assert set(counts) == ANNOTATED and counts["Early.run"] >= 2


def test_classes_that_fail_to_link_or_initialise_cost_the_others_nothing(service, tmp_path):
    child = service()
    tell(child, "break")
    capture = attach_for_rounds(child.pid, tmp_path / "capture")
    assert_each_once_a_round(capture, ANNOTATED)
    assert re.search(r"the JVM would not rewrite .*Service\$Unlinkable", capture.stderr)


@pytest.mark.slow
def test_a_thread_that_is_older_than_the_agent_and_never_runs_is_known_as_a_locks_holder(
    service, tmp_path
):
    child = service()
    tell(child, "lock")
    capture = attach_for(20, "stuck", child.pid, tmp_path / "capture")
    holders = {run["args"].get("lock holder") for run in samples_of(capture, "waiter")}
    [holder] = threads_named(child.pid, "the holder")
    assert holders - {None} == {f"thread {holder}"}


def test_a_virtual_thread_that_is_older_than_the_agent_gets_its_own_row(service, tmp_path):
    child = service(jdk=25)
    tell(child, "virtual")
    capture = attach_for(100, "round", child.pid, tmp_path / "capture")
    rows = {capture.thread_name(region) for region in regions(capture, "round")}
    assert any(re.fullmatch(r"virtual-\d+", row) for row in rows), rows


@pytest.mark.parametrize("through_the_jar", [False, True])
def test_ctrl_c_ends_the_capture_and_the_report_still_comes(service, tmp_path, through_the_jar):
    pid, out = service().pid, tmp_path / "capture"
    java = [jdk_home(17) / "bin/java", f"-Duser.home={tmp_path}", "-jar", AGENT_JAR]
    with attaching(pid, out, java if through_the_jar else [COMMAND]) as command:
        assert "another `gpuprof attach`" in refusal(pid, tmp_path / "other")
        await_rounds(pid)
        assert "Early.run" in interrupt(command, out).stdout
        assert (out / "trace.json.gz").exists()
    assert_each_once_a_round(Recording(out), ANNOTATED)
    assert not is_recording(pid)


def test_recording_stops_when_the_command_is_killed(service, tmp_path):
    pid = service().pid
    with attaching(pid, tmp_path / "killed"):
        assert is_recording(pid)
    eventually(lambda: not is_recording(pid))
    assert_each_once_a_round(attach_for_rounds(pid, tmp_path / "next"), ANNOTATED)


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL], ids=lambda it: it.name)
def test_a_jvm_that_ends_during_the_capture_still_gives_its_report(service, tmp_path, ending):
    child, out = service(), tmp_path / "capture"
    with attaching(child.pid, out) as command:
        await_rounds(child.pid)
        child.send_signal(ending)
        assert command.wait(60) == 0
        assert "ended during the capture" in command.stderr.read()
    assert_each_once_a_round(Recording(out), ANNOTATED)
    assert agents_folders(child.pid) == []


@pytest.mark.slow
def test_the_files_of_a_killed_jvm_go_with_the_next_load_and_those_of_a_live_one_stay(
    service, tmp_path
):
    killed, alive, third = service(), service(), service()
    for child in killed, alive:
        attach(child.pid, tmp_path / "capture", duration="1ms")
    killed.close()
    attach(third.pid, tmp_path / "capture", duration="1ms")
    assert (len(agents_folders(killed.pid)), len(agents_folders(alive.pid))) == (0, 1)


def test_an_agent_that_is_left_running_works_as_one_given_at_the_start(service, tmp_path):
    child, out = service(), tmp_path / "left"
    failed = gpuprof("attach", child.pid, "--leave", "--options", "out=/proc/no", expect=1)
    assert "can't write to /proc/no" in failed.stderr
    options = f"out={out},include=*Plain#first"
    assert str(out) in gpuprof("attach", child.pid, "--leave", "--options", options).stderr
    assert "already" in gpuprof("attach", child.pid, "--leave", expect=1).stderr
    await_rounds(child.pid)
    stop(child)
    assert (out / "trace.json.gz").exists()
    assert set(Recording(out).regions) == ANNOTATED | {FIRST}
    assert agents_folders(child.pid) == []


def test_a_running_service_can_be_given_a_flight_recorder(service, tmp_path):
    child, out = service(), tmp_path / "flight"
    options = f"out={out},keep=5s,dump_slow=st?ck:20ms;Plain.first:1s,export=off"
    gpuprof("attach", child.pid, "--leave", "--options", options)
    tell(child, "lock")
    eventually(lambda: dumps_in(out))
    dump = Recording(dumps_in(out)[0])
    assert "stuck" in dump.regions
    assert [notice for notice in dump.report["notices"] if "dump_slow" in notice] == [
        "dump_slow=Plain.first has matched no region; "
        "check the name, or make the method one with include="
    ]


@pytest.mark.slow
def test_jcmd_can_load_the_agent_and_a_bad_option_does_not_stop_the_program(service, tmp_path):
    child, out = service(), tmp_path / "loaded"
    jcmd = [jdk_home(17) / "bin/jcmd", child.pid, "JVMTI.agent_load", AGENT_JAR]
    for options in "inclde=x", f"out={out}":
        subprocess.run([*map(str, jcmd), f'"{options}"'], check=True, timeout=60)
    await_rounds(child.pid)
    assert 'not recording: unknown option "inclde"' in stop(child).agent_lines[0]
    assert set(Recording(out).regions) == ANNOTATED
