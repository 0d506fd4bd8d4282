"""Where the socket is, and what may have happened there."""

import os
import shlex
import shutil
import signal
import socket
import subprocess
from pathlib import Path

import pytest

from agent.support import calls
from control.support import OTHER, Steered, complaints, needs_other_users
from harness import FakeCuda, Recording, gpuprof
from harness.control import ctl, descriptors, eventually, refusal, socket_of
from harness.processes import child_of, needs

OWN_FOLDER = '"$TMPDIR/.gpuprof-control-$$-$(cut -d" " -f22 /proc/$$/stat)"'
CONTAINER = "unshare --user --map-root-user --mount --pid --fork --kill-child --mount-proc"


def after(script):
    """A launcher. The JVM has the pid and the start time of the script."""
    return ["sh", "-ec", f'{script}\nexec "$@"', "sh"]


def in_container(jvm, script, options=""):
    needs(f"{CONTAINER} true", "needs user namespaces")
    program = Steered(jvm, options, launcher=[*CONTAINER.split(), *after(script)])
    program.pid = child_of(program.pid)
    return program


def assert_controlled(program):
    assert ctl(program.pid, "stop")["changed"]
    assert program.do("work off") == "false"
    assert complaints(program.finish()) == []


def test_a_path_may_be_longer_than_an_address_and_nothing_is_left_at_exit(jvm):
    folder = jvm.folder / ("long " * 40) / ("é" * 100)
    folder.mkdir(parents=True)
    program = Steered(jvm, env={"TMPDIR": folder})
    assert socket_of(program.pid).parents[1] == folder
    assert_controlled(program)
    assert list(folder.iterdir()) == []


def test_the_socket_outlasts_a_clean_up(jvm):
    program = Steered(jvm)
    shutil.rmtree(socket_of(program.pid).parent)
    assert_controlled(program)


def test_a_killed_jvms_socket_is_cleared_away_and_a_live_ones_is_not(jvm):
    live, killed = Steered(jvm), Steered(jvm)
    stale = socket_of(killed.pid)
    killed.child.close()
    assert stale.exists()
    later = Steered(jvm)
    # It answers once it has cleared up.
    ctl(later.pid, "status")
    assert not stale.parent.exists()
    assert socket_of(live.pid).exists()


def test_a_stale_socket_of_the_same_name_is_replaced(jvm):
    program = Steered(jvm, launcher=after(f"mkdir -m 700 {OWN_FOLDER}; touch {OWN_FOLDER}/socket"))
    assert socket_of(program.pid).parents[1] == jvm.tmp
    assert_controlled(program)


@pytest.mark.parametrize("listens", [False, True])
def test_a_process_that_inherits_a_sockets_name_is_not_taken_for_its_jvm(tmp_path, listens):
    env = {"TMPDIR": str(tmp_path)}
    script = f"mkdir -m 700 {OWN_FOLDER}; echo {OWN_FOLDER}; read end"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with (
        subprocess.Popen(["/bin/sh", "-c", script], env=os.environ | env, **pipes) as process,
        socket.socket(socket.AF_UNIX) as other,
    ):
        folder = os.open(process.stdout.readline().strip(), os.O_PATH)
        other.bind(f"/proc/self/fd/{folder}/socket")
        os.close(folder)
        if listens:
            other.listen()
        result = gpuprof("ctl", process.pid, "stop", env=env, expect=1)
        assert "has no control socket" in result.stderr
        if listens:
            other.settimeout(60)
            with other.accept()[0] as client:
                assert client.recv(100) == b""


@pytest.mark.parametrize(
    "plant",
    [
        f'ln -s "$HOME/bait" {OWN_FOLDER}',
        f"mkdir -m 777 {OWN_FOLDER}",
        f"mkdir -m 700 {OWN_FOLDER}; chown {OTHER} {OWN_FOLDER}",
    ],
    ids=["link", "open", "foreign"],
)
def test_a_planted_folder_is_neither_used_nor_touched(jvm, plant):
    if "chown" in plant:
        needs_other_users()
    (jvm.home / "bait").mkdir(mode=0o700)
    program = Steered(jvm, launcher=after(f"{plant}; echo bait > {OWN_FOLDER}/socket"))
    assert socket_of(program.pid).parents[1] == Path("/tmp")
    assert_controlled(program)
    [planted] = jvm.tmp.glob(".gpuprof-control-*")
    assert (planted / "socket").read_text() == "bait\n"


def test_a_jvm_in_a_container_is_reached_and_so_is_its_dump(jvm):
    inside = shlex.quote(str(jvm.tmp))
    program = in_container(jvm, f"mount -t tmpfs none {inside}", f"out={jvm.tmp}/out")
    assert socket_of(program.pid).parent.name.startswith(".gpuprof-control-1-")
    assert list(jvm.tmp.iterdir()) == []
    program.do("work inside")
    dump = Path(ctl(program.pid, "dump")["folder"])
    assert dump.is_relative_to(f"/proc/{program.pid}/root")
    assert calls(Recording(dump)) == {"inside": 1}
    assert_controlled(program)


def test_read_only_temporary_folders_give_way_to_the_output_folder(jvm):
    own = shlex.quote(str(jvm.folder))
    script = [f"mount --bind {own} {own}"]
    for place in ('"$TMPDIR"', "/tmp", "/dev/shm"):
        script += [f"mount --rbind {place} {place}", f"mount -o remount,bind,ro {place}"]
    program = in_container(jvm, "\n".join(script))
    assert socket_of(program.pid).parents[1] == program.child.out
    assert_controlled(program)
    assert [it.name for it in program.child.out.iterdir()] == ["recording"]


def test_forked_children_neither_remove_the_socket_nor_keep_it(jvm):
    program = Steered(jvm, cuda=FakeCuda())
    program.do("native forkChildThatExits")
    assert socket_of(program.pid).exists()
    child = int(program.do("native forkChildThatStays"))
    try:
        eventually(lambda: not any(".gpuprof-control-" in it for it in descriptors(child)))
        assert "has no control socket" in refusal(child, "stop")
        assert_controlled(program)
    finally:
        os.kill(child, signal.SIGKILL)
