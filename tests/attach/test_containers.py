"""A JVM in other namespaces, and one of another user."""

import os
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from attach.support import (
    ANNOTATED,
    assert_each_once_a_round,
    attach_for_rounds,
    classes,
    start,
    stop,
)
from harness import AGENT_JAR, ANNOTATIONS_JAR, COMMAND, Recording, jdk_home
from harness.attach import attaching, refusal
from harness.processes import child_of, needs

USER = 54321
AS_USER = ["setpriv", f"--reuid={USER}", f"--regid={USER}", "--clear-groups"]
NAMESPACES = ["unshare", "--mount", "--pid", "--fork", "--mount-proc", "--net"]
ROOTLESS = [*NAMESPACES, "--user", "--map-root-user"]


def require(*launcher):
    """Skips the test unless java runs under this command."""
    probe = [*launcher, jdk_home(17) / "bin/java", "-XX:-UsePerfData", "-version"]
    needs(shlex.join(map(str, probe)), f"needs java to run under `{' '.join(launcher)}`")


@pytest.fixture
def public():
    """The program and the command, where any user can read them."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copytree(classes(), folder / "classes")
        for file in ANNOTATIONS_JAR, AGENT_JAR, COMMAND:
            shutil.copy(file, folder)
        (folder / "tmp").mkdir()
        for path in folder, *folder.rglob("*"):
            path.chmod(0o755)
        yield folder


def start_container(jvm, public, outside, inside=(), then="true"):
    """The JVM is process 1, with a /tmp that holds only the JDK and the program."""
    require(*outside, *inside)
    java = "/tmp/jdk/bin/java -XX:-UsePerfData -Duser.home=/tmp -cp /tmp/app:/tmp/api.jar Service"
    script = f"""
        cd {shlex.quote(str(public))}
        mount -t tmpfs tmpfs tmp
        mkdir tmp/jdk
        mount --rbind {shlex.quote(str(jdk_home(17).resolve()))} tmp/jdk
        cp -r classes tmp/app
        cp {ANNOTATIONS_JAR.name} tmp/api.jar
        chmod -R a+rX tmp/app tmp/api.jar
        mount --rbind tmp /tmp
        cd /
        {then}
        exec env -i {" ".join(inside)} {java}
    """
    child = start(jvm, *outside, "sh", "-ec", script)
    child.await_line("serving")
    return child, child_of(child.pid)


@pytest.mark.parametrize(
    ("outside", "inside"),
    [(NAMESPACES, []), (NAMESPACES, AS_USER), (ROOTLESS, []), (AS_USER + ROOTLESS, [])],
    ids=["root", "another user inside", "rootless", "another user's rootless"],
)
def test_a_jvm_in_a_container_is_reached_from_outside(jvm, public, tmp_path, outside, inside):
    child, pid = start_container(jvm, public, outside, inside)
    for name in "first", "second":
        capture = attach_for_rounds(pid, tmp_path / name)
        assert_each_once_a_round(capture, ANNOTATED)
        assert {file.stat().st_uid for file in capture.out.rglob("*")} == {os.geteuid()}
    inner = Path(f"/proc/{pid}/root/tmp")
    assert len(list(inner.glob("gpuprof-attach-1-*"))) == 1
    assert list(inner.glob("gpuprof-attach-1-*/dumps/*/recording")) == []
    assert list(inner.glob(".attach_pid*")) == []
    assert stop(child).stdout == "serving\n"


def test_a_capture_outlives_its_container(jvm, public, tmp_path):
    child, pid = start_container(jvm, public, ROOTLESS)
    attach_for_rounds(pid, tmp_path / "earlier")
    with attaching(pid, tmp_path / "capture") as command:
        stop(child)
        assert command.wait(60) == 0
    assert set(Recording(tmp_path / "capture").regions) == ANNOTATED


def test_a_container_whose_tmp_is_read_only_is_refused(jvm, public, tmp_path):
    child, pid = start_container(jvm, public, ROOTLESS, then="mount -o remount,bind,ro /tmp")
    assert "can't write to the /tmp of process" in refusal(pid, tmp_path / "out")
    assert stop(child).stdout == "serving\n"


def test_another_user_is_refused_with_the_way_to_become_the_owner(service, public):
    require(*AS_USER)
    child = service()
    command = [*AS_USER, public / COMMAND.name, "attach", str(child.pid)]
    result = subprocess.run(command, capture_output=True, text=True, cwd=public, timeout=60)
    assert result.returncode == 1
    assert f"belongs to user {os.geteuid()}" in result.stderr and "sudo -u" in result.stderr
    assert stop(child).stdout == "serving\n"
