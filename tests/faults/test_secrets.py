"""Nothing of the environment or the command line gets into what gpuprof writes or prints."""

import gzip
import signal
from pathlib import Path

import pytest

from harness import gpuprof
from harness.attach import attaching, interrupt
from harness.control import ctl
from harness.flood import Flood
from harness.programs import fake

SECRET = "hunter2"
ENVIRONMENT = {
    "PASSWORD": f"{SECRET}-environment",
    "GPUPROF_TOKEN": f"{SECRET}-with-our-prefix",
    "JAVA_TOOL_OPTIONS": f"-Dtool.password={SECRET}-tool",
    "JDK_JAVA_OPTIONS": f"-Dlauncher.password={SECRET}-launcher",
}
FORMATS = ("chrome", "perfetto", "pprof", "folded", "csv", "html")


@pytest.fixture(autouse=True)
def secrets_of_the_command(monkeypatch):
    monkeypatch.setenv("PASSWORD", f"{SECRET}-command")


def start(jvm, **launch):
    secret_arguments = {"args": [f"--password={SECRET}"], "jvm_args": [f"-Dpassword={SECRET}"]}
    program = Flood(jvm, fake(), env=ENVIRONMENT, **secret_arguments, **launch)
    for seen in ("cmdline", "environ"):
        assert SECRET.encode() in Path(f"/proc/{program.child.pid}/{seen}").read_bytes()
    return program


def work(program):
    for kind in ("launches", "arguments", "threads", "nvtx"):
        program.make(kind, 3)


def contents(file):
    data = file.read_bytes()
    return gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data


def assert_no_secret(out):
    """The segments are compressed, so they are searched through every export of them."""
    for format in FORMATS:
        gpuprof("export", out, "--format", format, "-o", out / f"export.{format}")
    (out / "report.json").write_text(gpuprof("report", out, "--json").stdout)
    written = {file: contents(file) for file in out.rglob("*") if file.is_file()}
    assert b"arguments-" in written[out / "export.chrome"], "the search must see what is recorded"
    assert [file for file, data in written.items() if SECRET.encode() in data] == []


@pytest.mark.parametrize(
    "options", ["stacks=mixed,sample=1ms,pc=on", "keep=1MB,counters=roofline,device_counters=power"]
)
def test_a_run_and_its_dump_hold_no_secret(jvm, options):
    program = start(jvm, options=options)
    work(program)
    answers = [ctl(program.child.pid, command) for command in ("status", "dump")]
    assert SECRET not in str(answers)
    run = program.finish()
    assert_no_secret(run.out)
    # The JVM itself repeats its variables.
    told = [line for line in run.stderr.splitlines() if SECRET in line]
    assert all("Picked up" in line for line in told)


def test_the_buffer_that_a_killed_run_leaves_holds_no_secret(jvm):
    program = start(jvm, options="buffer=1MB")
    work(program)
    program.child.send_signal(signal.SIGKILL)
    assert_no_secret(program.child.wait(-signal.SIGKILL).out)


def test_an_attach_records_no_secret_and_keeps_its_files_private(jvm):
    program = start(jvm, agent=False, launcher=["sh", "-c", 'umask 0; exec "$@"', "sh"])
    out = jvm.folder / "attached"
    with attaching(program.child.pid, out) as command:
        work(program)
        [folder] = Path("/tmp").glob(f"gpuprof-attach-{program.child.pid}-*")
        assert folder.stat().st_mode & 0o077 == 0
        left = [file for file in folder.rglob("*") if file.is_file() and file.suffix != ".jar"]
        assert left and not any(SECRET.encode() in contents(file) for file in left)
        attached = interrupt(command, out)
    program.finish()
    assert SECRET not in attached.stdout + attached.stderr
    assert_no_secret(out)
    assert [file for file in out.glob("recording/*") if file.stat().st_mode & 0o077] == []
