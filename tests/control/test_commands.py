"""`gpuprof ctl` and `GpuProf.dump()`."""

import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from agent.support import calls
from control.support import Steered, complaints
from harness import Recording, gpuprof
from harness.control import Connection, ctl, descriptors, eventually, refusal
from harness.processes import threads_named

HOLD = b'{"command":"start","hold":true}'


@pytest.mark.parametrize("jdk", [11, 25])
def test_only_what_runs_between_start_and_stop_is_recorded(jvm, jdk):
    program = Steered(jvm, "start=manual", jdk=jdk, jvm_args=["-Xcheck:jni"])

    def say(command):
        return gpuprof("ctl", program.pid, command).stdout.splitlines()[0].split(" ", 2)[2]

    assert (say("status"), say("stop")) == ("is not recording", "was not recording")
    assert program.do("work before") == "false"
    for name in ("first", "second"):
        assert (say("start"), say("start")) == ("is recording", "was recording already")
        assert (say("status"), program.do(f"work {name}")) == ("is recording", "true")
        assert (say("stop"), program.do("work after")) == ("has stopped recording", "false")
    run = program.finish()
    assert calls(run) == {"first": 1, "second": 1}
    assert (run.losses, complaints(run)) == ({}, [])
    assert "WARNING" not in run.stdout


def test_a_duration_ends_its_own_capture_and_no_other(jvm):
    program = Steered(jvm, "start=manual")
    pid = program.pid
    ctl(pid, "start", "--duration", "1h")
    assert 3_000_000 < ctl(pid, "status")["ends_in_ms"] <= 3_600_000
    ctl(pid, "stop")
    ctl(pid, "start", "--duration", "1ms")
    eventually(lambda: not ctl(pid, "status")["recording"])

    with Connection(pid) as client:
        client.ask(b'{"command":"start","duration_ms":300}\n{"command":"stop"}')
        client.reply()
        assert client.ask(b'{"command":"start"}')["ok"]["changed"]
    assert "does not end it" in gpuprof("ctl", pid, "start", "--duration", "1ms").stdout
    eventually(lambda: not threads_named(pid, "gpuprof-timer"))
    status = ctl(pid, "status")
    assert (status["recording"], status["ends_in_ms"]) == (True, None)


def test_the_answers_say_what_became_of_a_schedule(jvm):
    def say(program, *command):
        return gpuprof("ctl", program.pid, *command).stdout.splitlines()[0].split(" ", 2)[2]

    auto = Steered(jvm, "delay=3600s")
    assert say(auto, "status") == "is not recording; its schedule delay=3600s is running"
    assert "its schedule delay=3600s was paused" in say(auto, "stop")
    assert say(auto, "start") == "is recording"
    assert say(auto, "stop") == "has stopped recording; its schedule delay=3600s is running"
    manual = Steered(jvm, "start=manual,delay=3600s")
    assert say(manual, "start", "--duration", "2h").startswith("has begun its schedule, for at")
    assert say(manual, "start") == "was running its schedule already"


def test_a_held_capture_ends_with_its_client_and_takes_no_other_along(jvm):
    program = Steered(jvm, "start=manual")
    pid = program.pid
    with Connection(pid) as holder:
        assert holder.ask(HOLD)["ok"]["changed"]
        assert program.do("work held") == "true"
    eventually(lambda: not ctl(pid, "status")["recording"])

    with Connection(pid) as overtaken, Connection(pid) as latecomer:
        overtaken.ask(HOLD)
        ctl(pid, "stop")
        ctl(pid, "start")
        assert not latecomer.ask(HOLD)["ok"]["changed"]
        assert not latecomer.ask(b'{"command":"release"}')["ok"]["changed"]
    eventually(lambda: not threads_named(pid, "gpuprof-client"))
    assert program.do("work on") == "true"
    assert calls(program.finish()) == {"held": 1, "on": 1}


def test_racing_clients_leave_the_hooks_in_step_and_nothing_behind(jvm):
    program = Steered(jvm)
    pid = program.pid
    eventually(lambda: "safepoints" in program.do("source jvm"))
    before = len(descriptors(pid))

    def toggle(_):
        changes = 0
        for _ in range(25):
            for command, step in ((b"stop", -1), (b"start", 1)):
                with Connection(pid) as client:
                    changes += step * client.ask(b'{"command":"%s"}' % command)["ok"]["changed"]
        return changes

    with ThreadPoolExecutor(4) as pool:
        assert sum(pool.map(toggle, range(4))) == 0
    assert program.do("work last") == "true"
    eventually(lambda: not threads_named(pid, "gpuprof-client"))
    # One may be a segment that was not open yet.
    eventually(lambda: len(descriptors(pid)) <= before + 1)
    run = program.finish()
    assert (calls(run), run.lost, complaints(run)) == ({"last": 1}, {}, [])


def test_a_dump_is_a_whole_recording_and_recording_goes_on(jvm):
    program = Steered(jvm, "start=manual", base="gpu=off")
    pid = program.pid
    assert "nothing has been recorded" in refusal(pid, "dump")
    assert program.do("dump") == "none"
    assert "nothing has been recorded" in program.do("source dump")
    for name in ("first", "second"):
        ctl(pid, "stop")
        ctl(pid, "start")
        program.do(f"work {name}")

    whole = Path(gpuprof("ctl", pid, "dump").stdout.rstrip("\n"))
    last = Path(ctl(pid, "dump", "--last-capture", "--no-export")["folder"])
    own = Path(program.do("dump"))
    assert calls(Recording(whole)) == calls(Recording(own)) == {"first": 1, "second": 1}
    assert calls(Recording(last)) == {"second": 1}
    assert [(it / "trace.json.gz").exists() for it in (whole, last, own)] == [True, False, True]
    assert str(own) in program.do("source dump")
    status = ctl(pid, "status")
    assert (status["dumps_written"], status["last_dump"]) == (3, str(own))
    program.do("work third")
    assert calls(program.finish()) == {"first": 1, "second": 1, "third": 1}


def test_without_the_agent_there_is_no_dump_and_no_socket(jvm):
    program = Steered(jvm, agent=False)
    assert program.do("dump") == "none"
    assert f"gpuprof attach {program.pid}" in refusal(program.pid, "status")
    program.finish()
    assert "there is no process" in refusal(program.pid, "status")


def test_control_off_opens_no_socket(jvm):
    program = Steered(jvm, "control=off")
    assert "control=off" in refusal(program.pid, "stop")
    assert list(jvm.tmp.glob(".gpuprof-control-*")) == []
    assert program.do("work on") == "true"


def test_a_suspended_jvm_and_a_thread_are_named_as_such(jvm):
    program = Steered(jvm)
    pid = program.pid
    thread = threads_named(pid, "VM Thread")[0]
    assert f"thread of process {pid}" in refusal(thread, "status")
    program.child.send_signal(signal.SIGSTOP)
    eventually(lambda: "(stopped)" in Path(f"/proc/{pid}/status").read_text())
    assert f"kill -CONT {pid}" in refusal(pid, "stop")
    program.child.send_signal(signal.SIGCONT)
    assert program.do("work on") == "true"


@pytest.mark.parametrize("time", ["5", "0s", "-1s", "1e30h", "soon"])
def test_a_bad_duration_is_a_wrong_call(time):
    result = gpuprof("ctl", 0, "start", f"--duration={time}", expect=2)
    assert "such as 500ms" in result.stderr
