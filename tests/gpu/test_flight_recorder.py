"""Dumps, on the fake or on a GPU. tests/faults/test_dumps.py has their limits."""

from harness import Recording, server
from harness.flight import Service, dumps_in
from harness.memory import pool, sites
from harness.programs import MS, launched

MIB = 1 << 20


def test_one_slow_request_among_10_000_gives_one_dump_that_shows_its_cause(
    jvm, targets, keep_folder
):
    plan = ("--requests", 10_000, "--slow-at", 7000, "--slow-ms", 1500, "--pause-ms", 0)
    run = server.run(jvm, targets["jdk17"], *plan, options="keep=1s,dump_slow=req*:1s,summary=off")
    (folder,) = dumps_in(run.out)
    dump = Recording(folder)
    dump.keep_as(keep_folder / "slow-request")
    text = (folder / "report.txt").read_text()
    print("\n".join(text.splitlines()[:30]))
    assert server.served(run) == 10_000
    assert (
        f"gpuprof: request passed its limit of 1000 ms; the dump is in {folder}" in run.agent_lines
    )

    slow = dump.report["dump"]["slow"]
    assert (slow["region"], slow["ended"]) == ("request", True)
    assert slow["thread"].startswith("worker-")
    assert slow["duration_ns"] == slow["recorded_ns"] == sum(row["ns"] for row in slow["causes"])
    cause, work = slow["causes"][0], slow["gpu_work"][0]
    assert (cause["cause"], cause["name"]) == ("wait", "cuStreamSynchronize")
    assert (work["name"], work["region"], work["own"]) == ("calibrate", "recalibrate", True)
    assert work["gpu_ns"] >= 1490 * MS
    headline, why = text.splitlines()[:2]
    assert headline.startswith("Dump: request took ")
    assert "calibrate (1.50 s, launched in recalibrate)" in why
    assert len(dump.slices("kernel", "calibrate")) == 1
    assert dump.lost == run.lost == {}


def test_a_dump_under_load_has_what_came_before_its_cut_and_no_loss(jvm, target, keep_folder):
    service = Service(jvm, target, "keep=100ms,export=off")
    service.do("settle", "load")
    service.forget_the_present()
    dumps = [service.dump() for _ in range(3)]
    service.do("greed")
    failed = service.triggered_dump()
    run = service.exit()
    failed.keep_as(keep_folder / "out-of-memory")

    lines = sites(run)
    for recording in (*dumps, failed, run):
        print(f"{recording.report['recording']['duration_ns'] / MS:.0f} ms: {recording.losses}")
        assert recording.report["recording"]["state"] == "finished"
        # Exit is a plain stop, which may meet each thread in the middle of a launch.
        at_exit = recording.lost.get("launches_without_kernel", 0) if recording is run else 0
        assert sum(recording.lost.values()) == at_exit <= 3, recording.lost
        assert not {"weights", "scratch"} & recording.regions.keys()
        (dozing,) = recording.slices("user_annotation", "dozing")
        assert recording.thread_name(dozing) == "early bird"
        assert recording.region("service")["kernels"] == recording.region("batch")["kernels"] > 0
        kernels = launched(recording)
        assert all(region in (f"launch {width}", None) for width, region in kernels)
        strays = sum(count for (_, region), count in kernels.items() if region is None)
        assert strays <= min(3 * 8, recording.losses.get("before_cut", 0))
        (holder,) = pool(recording, "device")["at_peak"]
        assert (holder["bytes"], holder["region"]) == (3 * MIB, "weights")
        assert holder["line"] == lines["weights"]

    assert failed.report["dump"]["reason"] == "out_of_memory"
    assert failed.report["verdict"].startswith("Dump: a GPU allocation of 1.00 TiB failed.\nOut of")
    (failure,) = failed.report["memory"]["failures"]
    assert (failure["line"], failure["live_bytes"]) == (lines["greedy"], 3 * MIB)
