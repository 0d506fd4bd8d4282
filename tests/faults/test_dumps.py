"""What sets off a dump, what it says of a slow call, and the limits on dumps and on the store."""

import signal
import stat

import pytest

from harness import Recording, gpuprof
from harness.flight import Service, bytes_in, dumps_in, wait_until
from harness.programs import MS, fake

MIB = 1 << 20
SLOW = "keep=5s,dump_slow=request:200ms"


def test_the_cause_of_a_slow_call_is_named(jvm):
    service = Service(jvm, fake(), f"{SLOW},dump_every=0s,export=off")
    causes = {}
    for number, kind in enumerate(["code", "lock", "task"], 1):
        service.do(f"slow {kind}")
        slow = service.triggered_dump(number).report["dump"]["slow"]
        assert (slow["thread"], slow["regions"][0]["name"]) == ("main", "inner")
        assert sum(row["ns"] for row in slow["causes"]) == slow["recorded_ns"] >= 600 * MS
        causes[kind] = slow["causes"][0]
    service.exit()
    code, lock, task = causes.values()
    assert (code["cause"], code["basis"]) == ("java", "samples")
    assert code["location"].startswith("Incidents.stall (")
    assert (lock["cause"], lock["other_thread"]) == ("lock", "holder")
    assert lock["name"].endswith("Incidents$Ledger")
    assert (task["cause"], task["other_thread"]) == ("queue", "pool")
    assert all(row["other_location"].startswith("Tasks.sleep (") for row in (lock, task))


def test_a_call_that_never_ends_gives_one_dump(jvm):
    service = Service(jvm, fake(), "keep=100ms,dump_slow=request:1s,dump_every=0s,export=off")
    service.do("load", "hang")
    dump = service.triggered_dump()
    service.forget_the_present()
    assert dumps_in(service.exit().out) == [dump.out]
    slow = dump.report["dump"]["slow"]
    assert (slow["thread"], slow["ended"]) == ("stuck", False)
    assert slow["recorded_ns"] == slow["duration_ns"] > 1000 * MS
    assert slow["causes"][0]["cause"] == "sleep"
    assert dump.report["verdict"].startswith("Dump: request was still running after ")
    assert dump.lost == {}


def test_a_kernel_that_never_ends_holds_up_neither_the_dump_nor_the_exit(jvm):
    service = Service(jvm, fake(), f"{SLOW},gpu_wait=100ms,export=off")
    service.do("wedge")
    dump = service.triggered_dump()
    service.exit()
    assert dump.report["dump"]["slow"]["causes"][0]["name"] == "cuStreamSynchronize"
    assert "Some GPU work had not ended" in dump.report["verdict"].splitlines()[1]
    assert "launches_without_kernel" in dump.lost


def test_each_trigger_has_a_rate_limit_of_its_own_and_exit_waits_for_the_dump(jvm):
    service = Service(jvm, fake(), f"{SLOW},dump_every=1h")
    service.do("slow kernel")
    service.triggered_dump()
    service.do("slow kernel", "greed", "greed")
    run = service.exit()
    dumps = dumps_in(run.out)
    assert [dump.name.split("-")[:2] for dump in dumps] == [["0001", "slow"], ["0002", "oom"]]
    assert run.losses["dumps_skipped"] == 2
    assert (dumps[1] / "trace.json.gz").exists()
    assert stat.S_IMODE((run.out / "dumps").stat().st_mode) == 0o700
    assert sorted((run.out / "dumps").iterdir()) == dumps


def test_a_failed_allocation_gives_no_dump_with_dump_oom_off(jvm):
    service = Service(jvm, fake(), "keep=5s,dump_oom=off")
    service.do("greed")
    run = service.exit()
    assert len(run.report["memory"]["failures"]) == 1
    assert not (run.out / "dumps").exists()


def test_requests_past_a_burst_are_refused_with_the_fix(jvm):
    service = Service(jvm, fake(), "dump_every=1h,export=off")
    service.do("settle")
    dumps = [service.dump() for _ in range(10)]
    refusal = gpuprof("ctl", service.child.pid, "dump", expect=1).stderr
    assert "too many dumps" in refusal
    assert "dump_every=" in refusal
    assert len(dumps_in(service.exit().out)) == 10
    assert dumps[-1].region("weights")["calls"] == 1


def test_dumps_in_quick_succession_do_not_keep_old_records_alive(jvm):
    service = Service(jvm, fake(), "keep=100ms,dump_every=0s,export=off")
    service.do("settle", "load")
    wait_until(service.child, lambda: "weights" not in service.dump().regions, "a dump without it")
    service.exit()


def test_the_store_and_the_dumps_stay_under_their_sizes(jvm):
    service = Service(jvm, fake(), "keep=1MB,dump_disk=2MB,export=off")
    service.do("settle", "flood 400")
    for _ in range(4):
        service.do("flood 100")
        dump = service.dump()
        assert bytes_in(service.out / "dumps") <= 2 * MIB
    run = service.exit()
    assert dumps_in(run.out)[0].name[:4] > "0001"
    assert dumps_in(run.out)[-1] == dump.out
    assert 0 < bytes_in(run.out / "recording", "segment-*") <= MIB
    for recording in (dump, run):
        (noise,) = recording.report["counters"]
        assert 0 < noise["samples"] < 200_000
        assert recording.lost == {}
        assert recording.region("dozing")["unfinished"] == 1


def test_a_dump_too_large_for_its_cap_is_refused_and_leaves_nothing(jvm):
    service = Service(jvm, fake(), "dump_disk=1MB,export=off")
    service.do("flood 200")
    assert "raise dump_disk=" in gpuprof("ctl", service.child.pid, "dump", expect=1).stderr
    run = service.exit()
    assert list(run.out.glob("dumps/*")) == []
    assert run.report["counters"][0]["samples"] == 200_000


def test_a_link_in_the_place_of_the_dumps_folder_is_not_followed(jvm):
    service = Service(jvm, fake(), "keep=5s")
    service.do("settle")
    elsewhere = jvm.folder / "elsewhere"
    elsewhere.mkdir()
    (service.out / "dumps").symlink_to(elsewhere)
    assert "can't write to" in gpuprof("ctl", service.child.pid, "dump", expect=1).stderr
    service.exit()
    assert list(elsewhere.iterdir()) == []


@pytest.mark.slow
def test_the_journal_forgets_the_captures_that_the_store_has(jvm):
    service = Service(jvm, fake(), "keep=100ms,gpu=off,jvm=off,export=off")
    journal = service.out / "recording/journal"
    service.do("cycle 3000")
    made = 3000

    def has_forgotten_half():
        nonlocal made
        service.do("cycle 100")
        made += 100
        return journal.read_text().count('{"start":') < made / 2

    wait_until(service.child, has_forgotten_half, "a shorter journal")
    run = service.exit()
    (marks,) = run.report["marks"]
    # The cut may fall between the first capture's mark and its stop.
    assert run.report["recording"]["captures"] - marks["count"] in (0, 1)
    assert run.lost == {}


def test_without_keep_the_starts_end_before_the_journal_outgrows_the_disk_limit(jvm):
    service = Service(jvm, fake(), "disk=1MB,gpu=off,jvm=off,export=off")
    service.do("cycle 2000")
    assert "set keep=" in gpuprof("ctl", service.child.pid, "start", expect=1).stderr
    run = service.exit()
    assert (run.out / "recording/journal").stat().st_size < MIB / 15
    # One start came with the program's, and one from the command.
    assert run.report["recording"]["captures"] + run.lost["starts_refused"] == 2002
    assert sum("starts no more" in line for line in run.agent_lines) == 1


def test_a_running_or_killed_flight_recorder_opens_with_nothing_twice(jvm):
    service = Service(jvm, fake(), "keep=100ms")
    service.do("settle", "load")
    service.forget_the_present()
    running = Recording(service.out)
    assert running.report["recording"]["state"] == "running"
    service.child.send_signal(signal.SIGKILL)
    killed = service.child.wait(-signal.SIGKILL)
    for recording in (running, killed):
        assert recording.region("dozing")["calls"] == 1
        assert "weights" not in recording.regions
        assert recording.lost.keys() <= {"launches_without_kernel"}
        assert "has kept only this end of the run" in recording.report["verdict"]

    cut = killed.out / f"recording/cut-{service.segments()[0]:06}"
    cut.write_bytes(b"x" + cut.read_bytes()[1:])
    assert any(cut.name in notice for notice in Recording(killed.out).report["notices"])
