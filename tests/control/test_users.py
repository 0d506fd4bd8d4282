"""Only the JVM's user, and root, can use the socket."""

import shutil
import stat
import subprocess
import sys
from pathlib import Path

from control.support import OTHER, USER, Steered, needs_other_users
from harness import COMMAND
from harness.control import ctl, descriptors, socket_of
from harness.processes import needs

STOP_AS_ANOTHER_USER = """
import contextlib, os, socket, sys
os.setgroups([]), os.setgid(int(sys.argv[1])), os.setuid(int(sys.argv[1]))
client = socket.socket(socket.AF_UNIX)
try:
    client.connect(sys.argv[2])
except PermissionError:
    sys.exit("denied")
with contextlib.suppress(BrokenPipeError):
    client.send(b'{"command":"stop"}\\n')
sys.exit(client.recv(1000).decode())
"""


def ctl_as(user, folder, *args, env):
    command = shutil.copy(COMMAND, folder)
    return subprocess.run(
        [command, "ctl", *map(str, args)],
        user=user,
        group=user,
        extra_groups=[],
        env=env,
        capture_output=True,
        text=True,
        timeout=60,
        check=False,
    )


def test_the_only_socket_is_private_whatever_the_umask(jvm):
    program = Steered(jvm, launcher=["sh", "-c", 'umask 0; exec "$@"', "sh"])
    path = socket_of(program.pid)
    assert [stat.filemode(it.stat().st_mode) for it in (path.parent, path)] == [
        "drwx------",
        "srw-------",
    ]
    sockets = {it[8:-1] for it in descriptors(program.pid) if it.startswith("socket:[")}
    unix = {line.split()[6] for line in Path("/proc/net/unix").read_text().splitlines()}
    assert sockets
    assert sockets <= unix


def test_another_user_is_kept_out_even_if_the_modes_are_opened(jvm, shared_folder):
    needs_other_users()
    env = {"TMPDIR": str(shared_folder)}
    program = Steered(jvm, env=env)
    path = socket_of(program.pid)

    def stop_by_hand():
        command = [sys.executable, "-c", STOP_AS_ANOTHER_USER, str(OTHER), path]
        return subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)

    result = ctl_as(OTHER, shared_folder, program.pid, "stop", env=env)
    assert result.returncode == 1
    assert "belongs to user 0" in result.stderr
    assert stop_by_hand().stderr == "denied\n"
    path.parent.chmod(0o777)
    path.chmod(0o777)
    assert "only the JVM's user and root" in stop_by_hand().stderr
    assert program.do("work on") == "true"


def test_root_and_its_own_user_reach_a_jvm_that_has_a_capability(jvm, shared_folder):
    # The capability lets it read the test's files, and closes /proc/PID/fd to its own user.
    user = f"setpriv --reuid={USER} --regid={USER} --clear-groups"
    launcher = f"{user} --inh-caps=+dac_override --ambient-caps=+dac_override"
    needs(f"{launcher} true", "needs root, to act as other users")
    env = {"TMPDIR": str(shared_folder)}
    folders = [f"-Duser.home={shared_folder}", f"-Djava.io.tmpdir={shared_folder}"]
    program = Steered(jvm, env=env, launcher=launcher.split(), jvm_args=folders)
    assert ctl(program.pid, "stop")["changed"]
    assert "set TMPDIR" in ctl_as(USER, shared_folder, program.pid, "start", env={}).stderr
    assert "belongs to" in ctl_as(OTHER, shared_folder, program.pid, "start", env=env).stderr
    assert program.do("work off") == "false"
    assert ctl_as(USER, shared_folder, program.pid, "start", env=env).returncode == 0
    assert program.do("work on") == "true"
