"""Whatever a client does, the recording and other clients go on."""

import contextlib
import select
import socket

import pytest

from agent.support import calls
from control.support import Steered, complaints
from harness.control import Connection, ctl, eventually, refusal

STATUS = b'{"command":"status"}'
HOLD = b'{"command":"start","hold":true}'
MOST_CLIENTS = 32


@pytest.fixture(scope="module")
def module_program(module_jvm):
    program = Steered(module_jvm)
    yield program
    run = program.finish()
    assert set(calls(run)) == {"on"}
    assert (run.losses, complaints(run)) == ({}, [])


@pytest.fixture
def pid(module_program):
    yield module_program.pid
    assert ctl(module_program.pid, "status")["recording"]
    assert module_program.do("work on") == "true"


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (b"stop", "not a JSON object"),
        (b"", "not a JSON object"),
        (b"\xff\x00\x1b[2J", "not a JSON object"),
        (b'{"command":"stop"', "EOF"),
        (b'{"command":"stop\xff"}', "does not understand"),
        (b'{"command":"stop","force":true}', "unknown field `force`"),
        (b'{"command":"start","duration_ms":0}', "from 1ms to a year"),
        pytest.param(b'{"command":"%s"}' % (b"x" * 100_000), "unknown variant", id="long"),
        pytest.param(b'{"command":"stop","a":' + b"[" * 100_000, "recursion", id="deep"),
    ],
)
def test_a_bad_message_gets_a_short_error_and_the_next_is_served(pid, message, cause):
    with Connection(pid) as client:
        error = client.ask(message)["error"]
        assert cause in error
        assert len(error) < 500
        assert client.ask(STATUS)["ok"]["recording"]


def test_an_oversized_message_is_refused_before_its_end_and_none_of_it_is_obeyed(pid):
    with Connection(pid) as client:
        with contextlib.suppress(BrokenPipeError, ConnectionResetError):
            client.socket.sendall(b" " * (129 << 10) + b'{"command":"stop"}')
        assert "longer than 128KB" in client.reply()["error"]
        assert client.is_closed_by_the_jvm()


def test_the_end_of_the_input_ends_a_message(pid):
    with Connection(pid) as client:
        client.socket.sendall(STATUS)
        client.socket.shutdown(socket.SHUT_WR)
        assert client.reply()["ok"]["recording"]


def test_a_client_may_leave_before_its_answer(pid):
    for _ in range(20):
        with Connection(pid) as client:
            client.socket.sendall((STATUS + b"\n") * 100)


def send_half(client):
    client.socket.sendall(b'{"command":"st')


def never_read(client):
    # The answers are far more than a socket's buffer holds.
    client.socket.sendall((STATUS + b"\n") * 2000)


@pytest.mark.parametrize(
    "hang", [lambda _: None, send_half, never_read, lambda client: client.ask(HOLD)]
)
def test_clients_that_hang_make_room_for_others(pid, hang):
    with contextlib.ExitStack() as stack:
        hanging = select.poll()
        for _ in range(MOST_CLIENTS + 8):
            client = stack.enter_context(Connection(pid))
            with contextlib.suppress(BrokenPipeError):
                hang(client)
            hanging.register(client.socket, select.POLLHUP)
        assert ctl(pid, "status")["recording"]
        eventually(lambda: len(hanging.poll(0)) >= 8)


def test_a_held_capture_outlasts_a_crowd(jvm):
    program = Steered(jvm, "start=manual")
    with Connection(program.pid) as holder, contextlib.ExitStack() as stack:
        holder.ask(HOLD)
        for _ in range(2 * MOST_CLIENTS):
            stack.enter_context(Connection(program.pid)).ask(HOLD)
        assert holder.ask(STATUS)["ok"]["recording"]


@pytest.mark.slow
def test_a_message_that_trickles_runs_out_of_time_but_a_holder_may_wait(pid):
    with Connection(pid) as holder, Connection(pid) as slow:
        holder.ask(HOLD)
        for _ in range(120):
            if select.select([slow.socket], [], [], 0.5)[0]:
                break
            with contextlib.suppress(BrokenPipeError):
                slow.socket.send(b" ")
        else:
            pytest.fail("each byte gave the client more time")
        assert "no whole request came in 10s" in slow.reply()["error"]
        assert holder.ask(STATUS)["ok"]["recording"]


def test_a_jvm_that_ran_out_of_descriptors_answers_again(jvm):
    program = Steered(jvm, launcher=["sh", "-c", 'ulimit -n 100; exec "$@"', "sh"])
    assert "Too many open files" in program.do("open-files")
    # The thread that accepts has set one number aside.
    with Connection(program.pid), Connection(program.pid) as waiting:
        program.do("open-files")
        assert "did not answer in 200ms" in refusal(program.pid, "status", "--timeout", "200ms")
        program.do("close-files")
        assert waiting.ask(STATUS)["ok"]["recording"]
    assert ctl(program.pid, "status")["recording"]
