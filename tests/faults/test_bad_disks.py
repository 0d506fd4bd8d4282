"""Whatever the disk does, the program runs on, and each event is written or counted as dropped."""

import os
import re
import resource
import shutil
import signal
import stat
import subprocess

import pytest

from harness import COMMAND, Recording
from harness.bad_disk import BadDisk
from harness.control import eventually
from harness.flood import Flood
from harness.programs import fake

# The program's events are then the only records.
SMALL = "gpu=off,jvm=off,buffer=256KB"
# About twice what that buffer holds.
MANY = 80_000
MIB = 1 << 20
EACH_BUFFER = pytest.mark.parametrize("buffer", ["buffer_file=on", "buffer_file=off"])


@pytest.fixture
def disk(jvm):
    return BadDisk(jvm.folder / "run0", jvm.folder / "disk.state")


def start(jvm, disk, options=""):
    return Flood(jvm, options=f"{SMALL},{options}", env=disk.env)


def ticks(recording):
    """The numbers of those that were written."""
    events = [event for event in recording.events if event["ph"] == "C" and event["name"] == "tick"]
    numbers = [next(iter(event["args"].values())) for event in events]
    assert numbers == sorted(set(numbers))
    return numbers


def assert_each_written_or_dropped(recording, made):
    assert set(recording.lost) <= {"ring_full"}
    assert len(ticks(recording)) + recording.lost.get("ring_full", 0) == made


def told(run, text):
    return [line for line in run.agent_lines if text in line]


@pytest.mark.parametrize(
    ("state", "cause"), [("full", "No space left.*make room"), ("read-only", "Read-only.*out=")]
)
def test_a_disk_that_takes_nothing_from_the_start_gets_one_line(jvm, disk, state, cause):
    disk.becomes(state)
    program = start(jvm, disk)
    program.make("regions", 10)
    run = program.finish()
    [line] = run.agent_lines
    assert re.search(f"not recording.*{cause}", line)
    assert not run.out.exists()


@EACH_BUFFER
def test_a_disk_that_fills_up_for_good_keeps_the_names_and_the_counts(jvm, disk, buffer):
    program = start(jvm, disk, buffer)
    disk.becomes("full")
    program.make("regions", 100)
    program.make("ticks", MANY)
    run = program.finish()

    assert len(told(run, "the recording can't be written: No space left")) == 1
    assert len(told(run, "the recording is unharmed")) == 1
    assert [path.name for path in run.out.iterdir()] == ["recording"]
    assert run.report["recording"]["state"] == "finished"
    assert set(run.regions) == {f"regions-{number}" for number in range(1, 101)}
    assert run.lost["ring_full"] > 0
    assert_each_written_or_dropped(run, MANY)


def test_a_disk_that_fills_up_at_the_exit_loses_nothing(jvm, disk):
    program = start(jvm, disk)
    program.make("ticks", 1000)
    disk.becomes("full")
    run = program.finish()
    assert (len(ticks(run)), run.losses) == (1000, {})
    assert run.report["recording"]["state"] == "finished"


@pytest.mark.parametrize(
    ("state", "options"),
    [("full", ""), ("full", "keep=64MB"), ("read-only", ""), ("slow", ""), ("hung", "")],
)
def test_recording_goes_on_once_the_disk_is_sound_again(jvm, disk, state, options):
    program = start(jvm, disk, options)
    segment = program.child.out / "recording/segment-000001"
    disk.becomes(state)
    program.make("ticks", MANY)
    if state in ("full", "read-only"):
        eventually(lambda: "can't be written" in program.child.stderr, "the warning")
    disk.becomes("ok")

    def has_room():
        dropped = Recording(program.child.out).lost.get("ring_full")
        program.make("ticks")
        made.append(1)
        return Recording(program.child.out).lost.get("ring_full") == dropped

    made = [MANY]
    eventually(lambda: segment.stat().st_size > 0 and has_room(), "room in the buffer")
    run = program.finish()
    assert ticks(run)[-1] == sum(made)
    assert_each_written_or_dropped(run, sum(made))
    assert {path.name for path in run.out.iterdir()} == {"recording", "report.txt", "trace.json.gz"}


def test_nothing_new_waits_for_a_hung_disk_and_a_kill_then_loses_none_of_it(jvm, disk):
    program = Flood(jvm, fake(), options="stacks=java", env=disk.env)
    disk.becomes("hung")
    for kind in ("launches", "restarts", "regions", "marks", "arguments", "threads", "nvtx"):
        program.make(kind, 5)
    program.child.send_signal(signal.SIGKILL)
    run = program.child.wait(-signal.SIGKILL)

    assert "regions-" not in (run.out / "recording/journal").read_text()
    assert {"launches-5", "restarts-10", "regions-15", "take"} <= set(run.regions)
    assert [kernel["args"]["line"][:14] for kernel in run.slices("kernel")] == [
        "programs.Strea"
    ] * 5
    assert "name not recorded" not in str(run.events)
    assert run.lost == {}


@pytest.mark.slow
def test_the_start_and_the_exit_give_up_on_a_hung_disk(jvm, disk):
    exiting = start(jvm, disk)
    disk.becomes("hung")
    exiting.make("ticks", MANY)
    exiting.child.send_line()
    starting = start(jvm, disk, f"out={exiting.child.out}/another")

    [line] = starting.finish().agent_lines
    assert "not recording" in line and "has not answered in 10 s" in line
    run = exiting.child.wait()
    [line] = run.agent_lines
    assert "has not answered in 10 s" in line and f"finish {run.out}" in line
    assert run.report["recording"]["state"] == "finished"
    assert_each_written_or_dropped(run, MANY)


def test_names_that_a_crash_took_are_told_of(jvm, disk):
    program = start(jvm, disk)
    disk.becomes("hung")
    program.make("regions", 1500, length=1000)
    program.child.send_signal(signal.SIGKILL)
    run = program.child.wait(-signal.SIGKILL)
    unnamed = run.region("(name not recorded)")["calls"]
    assert 0 < unnamed < 600
    assert "did not reach the disk" in str(run.report)


def test_the_buffer_overflows_on_a_sound_disk_with_an_exact_count(jvm):
    program = Flood(jvm, options=SMALL)
    program.make("ticks", 3 * MANY)
    assert_each_written_or_dropped(program.finish(), 3 * MANY)


def test_a_limit_on_files_below_the_buffers_size_is_named(jvm):
    Flood(jvm, options="gpu=off,export=off").finish()  # It unpacks the native parts.
    [line] = Flood(jvm, launcher=["prlimit", f"--fsize={8 * MIB}"]).finish().agent_lines
    assert "not recording" in line and "ulimit -f" in line and "buffer=" in line


@pytest.mark.parametrize("options", ["", "keep=64MB"])
def test_segments_stay_below_a_limit_on_files(jvm, options):
    program = Flood(jvm, options=f"gpu=off,jvm=off,export=off,{options}")
    resource.prlimit(program.child.pid, resource.RLIMIT_FSIZE, (MIB, MIB))
    batches = 0
    while len(list(program.child.out.glob("recording/segment-*"))) < 3:
        program.make("noise", 2000)
        batches += 1
        assert "gpuprof: " not in program.child.stderr
    run = program.finish()
    assert (run.region("take")["calls"], run.lost) == (2000 * batches, {})


def test_an_export_past_a_limit_on_files_fails_with_its_cause(jvm):
    program = Flood(jvm, options=f"{SMALL},export=off")
    program.make("ticks", 1000)
    file = jvm.tmp / "trace.json"
    command = ["prlimit", "--fsize=1000", COMMAND, "export", program.finish().out, "-o", file]
    export = subprocess.run(command, capture_output=True, text=True, check=False)
    assert export.returncode == 1 and "File too large" in export.stderr
    assert list(jvm.tmp.iterdir()) == []


def test_a_program_that_takes_every_descriptor_is_still_recorded(jvm):
    launcher = ["prlimit", "--nofile=64"]
    program = Flood(jvm, options=f"{SMALL},start=manual", launcher=launcher)
    program.make("ticks")  # The JVM opens files to link the program.
    program.make("descriptors")
    program.make("restarts")
    program.make("ticks", 1000)
    run = program.finish()
    assert "Too many open files" in run.stdout
    assert (len(ticks(run)), run.lost) == (1000, {})
    assert not told(run, "can't be written")
    assert not (run.out / "recording/ring").exists()


@pytest.mark.parametrize("options", ["", "keep=1MB"])
def test_the_program_outlives_its_output_folder(jvm, options):
    program = Flood(jvm, options=f"{SMALL},{options}")
    shutil.rmtree(program.child.out)
    for kind, count in [("noise", 3000), ("regions", 100), ("restarts", 2), ("dumps", 1)]:
        program.make(kind, count)
    run = program.finish()
    assert "moved or deleted" in run.agent_lines[-1]
    assert len(run.agent_lines) == len(set(run.agent_lines))
    assert not run.out.exists()


def test_the_mapped_files_are_not_writable_so_that_no_clean_up_truncates_them(jvm):
    recording = Flood(jvm, options=SMALL).child.out / "recording"
    modes = {
        stat.S_IMODE((recording / name).stat().st_mode) for name in ("ring", "journal-backlog")
    }
    assert modes == {0o400}


def test_a_buffer_in_memory_is_read_while_it_runs_and_outlives_its_files(jvm):
    program = Flood(jvm, options=f"{SMALL},buffer_file=off")
    program.make("regions")
    program.make("reports")
    assert "regions-1" in program.child.stdout
    assert Recording(program.child.out).report["recording"]["state"] == "running"

    for name in ("ring", "journal-backlog"):
        (program.child.out / "recording" / name).chmod(0o600)
        os.truncate(program.child.out / "recording" / name, 0)
    program.make("ticks", MANY)
    assert_each_written_or_dropped(program.finish(), MANY)
