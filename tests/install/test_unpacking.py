"""Where the native parts go on machines that are locked down, or shared with other users.

Each JVM runs as an ordinary user in a mount namespace of its own, in which every folder that the
agent would try is one of the test's.
"""

import os
import shlex
import shutil
import subprocess
import time
import zipfile
from pathlib import Path

import pytest

from agent.support import calls, program
from harness import AGENT_JAR, Recording, compile_java, jdk_home

USER, OTHER = 54321, 54322
CACHE = f"gpuprof-cache-{USER}"
PLACES = {"home": "/home", "tmp": "/tmp", "var": "/var/tmp", "shm": "/dev/shm", "work": "/mnt"}
ONE_RUN = {"work": 100, "open": 1}


class Machine:
    """Its attributes are the folders of PLACES, as the test sees them."""

    def __init__(self, folder):
        self.folder = folder
        for name in PLACES:
            place = folder / name
            place.mkdir()
            if name in ("home", "work"):
                place.chmod(0o755)
                os.chown(place, USER, USER)
            else:
                place.chmod(0o1777)
            setattr(self, name, place)
        shutil.copy(AGENT_JAR, self.work / "agent.jar")
        shutil.copytree(program("Endings.java"), self.work / "classes")
        (self.work / "jdk").mkdir()
        subprocess.run(["chown", "-R", f"{USER}:{USER}", self.work], check=True)

    def java(self, *args, env=(), **mounts):
        """`mounts` has mount options by place, such as tmp="noexec"."""
        # The sources are relative, so they stay in reach when /tmp is covered.
        jdk = shlex.quote(str(jdk_home(17).resolve()))
        script = [f"mount --bind {jdk} work/jdk"]
        for name, place in PLACES.items():
            script.append(f"mount --no-canonicalize --rbind {name} {place}")
            script.append(f"mount -o remount,bind,{mounts.get(name, 'rw,exec')} {place}")
        user = ["setpriv", f"--reuid={USER}", f"--regid={USER}", "--clear-groups", "env", *env]
        java = ["/mnt/jdk/bin/java", "-XX:-UsePerfData", "-Duser.home=/home", *args]
        script += ["cd /mnt", f"exec {shlex.join([*user, *java])}"]
        return subprocess.run(
            ["unshare", "--mount", "--propagation=private", "sh", "-ec", "\n".join(script)],
            cwd=self.folder,
            env={"PATH": "/usr/bin:/bin:/usr/sbin:/sbin", "LC_ALL": "C.UTF-8"},
            capture_output=True,
            text=True,
            timeout=60,
            check=False,
        )

    def run(self, **settings):
        shutil.rmtree(self.work / "out", ignore_errors=True)
        agent = "-javaagent:agent.jar=out=out,gpu=off"
        result = self.java(agent, "-cp", "classes", "Endings", "normally", **settings)
        assert (result.returncode, result.stdout) == (0, "ran\n"), result.stderr
        return result

    def profile(self, **settings):
        """Returns each cache that holds the recorder afterwards."""
        result = self.run(**settings)
        assert "gpuprof: " not in result.stderr
        assert calls(Recording(self.work / "out")) == ONE_RUN
        assert (self.work / "out/trace.json.gz").exists(), "the unpacked command did not run"
        return [file.parents[1] for file in self.folder.rglob("libgpuprof_recorder.so")]


@pytest.fixture
def machine(tmp_path):
    probe = f"unshare --mount --propagation=private setpriv --reuid={USER} true"
    if subprocess.run(probe, shell=True, capture_output=True, check=False).returncode != 0:
        pytest.skip("needs root, to make a mount namespace and to act as other users")
    return Machine(tmp_path)


def test_a_noexec_temporary_folder_is_not_needed(machine):
    assert machine.profile(tmp="noexec") == [machine.home / ".cache/gpuprof"]


@pytest.mark.parametrize("home", ["ro", "noexec"])
def test_an_unusable_home_gives_way_to_the_temporary_folder(machine, home):
    assert machine.profile(home=home) == [machine.tmp / CACHE]


def test_a_read_only_home_and_a_noexec_temporary_folder_at_once(machine):
    assert machine.profile(home="ro", tmp="noexec") == [machine.var / CACHE]


def test_the_working_folder_is_the_last_resort(machine):
    caches = machine.profile(home="ro", tmp="noexec", var="ro", shm="noexec")
    assert caches == [machine.work / CACHE]


def test_a_home_that_became_read_only_is_used_as_it_is(machine):
    machine.profile()
    assert machine.profile(home="ro") == [machine.home / ".cache/gpuprof"]


def test_nowhere_to_unpack_gets_one_line_with_each_cause_and_the_fix(machine):
    mounts = {"home": "ro", "tmp": "noexec", "var": "ro", "shm": "noexec", "work": "noexec"}
    cause = (
        "cannot unpack the native files (/home/.cache: Read-only file system; /tmp: mounted noexec;"
        " /var/tmp: Read-only file system; /dev/shm: mounted noexec; /mnt: mounted noexec)."
        " Set GPUPROF_CACHE_DIR to a writable folder that is not mounted noexec.\n"
    )
    assert machine.run(**mounts).stderr == f"gpuprof: not recording: {cause}"
    command = machine.java("-jar", "agent.jar", "--version", **mounts)
    assert (command.returncode, command.stderr) == (1, f"gpuprof: {cause}")


@pytest.mark.parametrize("trap", ["another's folder", "a link", "open to all"])
def test_files_that_another_user_could_have_planted_are_not_loaded(machine, trap):
    [cache] = machine.profile(home="ro")
    # Of the right size and name, so that only the check of the folder keeps them out.
    for file in cache.glob("*/*"):
        file.write_bytes(bytes(file.stat().st_size))
    if trap == "a link":
        cache.symlink_to(cache.rename(machine.tmp / "elsewhere").name)
    else:
        subprocess.run(["chmod", "-R", "777", cache], check=True)
    if trap == "another's folder":
        os.chown(cache, OTHER, OTHER)
    for _ in range(2):
        caches = machine.profile(home="ro")
        [used] = [found for found in caches if found.name.startswith(f"{CACHE}-")]
        assert (used.stat().st_uid, used.stat().st_mode & 0o777) == (USER, 0o700)


@pytest.mark.parametrize(("owner", "mode"), [(OTHER, 0o1777), (0, 0o777)])
def test_a_folder_in_which_another_user_could_swap_the_cache_is_passed_over(machine, owner, mode):
    os.chown(machine.tmp, owner, owner)
    machine.tmp.chmod(mode)
    assert machine.profile(home="ro") == [machine.var / CACHE]
    assert list(machine.tmp.iterdir()) == []


def test_the_user_may_vouch_for_an_open_folder(machine):
    machine.tmp.chmod(0o777)
    assert machine.profile(env=["GPUPROF_CACHE_DIR=/tmp/a/b"]) == [machine.tmp / "a/b" / CACHE]


WAITING = """
public class Main {
  public static void main(String[] args) throws Exception {
    System.out.println("ready");
    System.in.read();
  }
}"""


def age(folder, days):
    folder.mkdir(exist_ok=True)
    os.utime(folder, (time.time() - days * 86400,) * 2)
    return folder


def another_build(jvm, build):
    """Runs a copy of the jar whose native files go by another hash."""
    jar = jvm.folder / "other.jar"
    with zipfile.ZipFile(AGENT_JAR) as original, zipfile.ZipFile(jar, "w") as copy:
        for name in original.namelist():
            content = original.read(name)
            if name.endswith("index.properties"):
                content = content.replace(build.name.encode(), os.urandom(12).hex().encode())
            copy.writestr(name, content)
    jvm.run(["-jar", jar], "--version", agent=False)


def test_a_new_build_removes_only_those_that_are_old_and_unused(jvm):
    child = jvm.start("Main", classpath=compile_java({"Main.java": WAITING}), options="gpu=off")
    child.await_line("ready")
    cache = jvm.home / ".cache/gpuprof"
    [running] = filter(Path.is_dir, cache.iterdir())
    unused = [shutil.copytree(running, cache / name) for name in ("a" * 24, "unpacking-1")]
    for folder in unused:
        age(folder, 8)
    kept = [age(running, 8), age(cache / ("b" * 24), 6), age(cache / "notes", 8)]

    another_build(jvm, running)
    assert all(map(Path.exists, kept)) and not any(map(Path.exists, unused))

    child.send_line()
    assert (child.wait().out / "trace.json.gz").exists()
    another_build(jvm, running)
    assert not running.exists()


def test_a_start_counts_as_use(jvm):
    jvm.run(["-jar", AGENT_JAR], "--version", agent=False)
    [build] = filter(Path.is_dir, (jvm.home / ".cache/gpuprof").iterdir())
    age(build, 8)
    jvm.run(["-jar", AGENT_JAR], "--version", agent=False)
    another_build(jvm, build)
    assert build.exists()
