"""`gpuprof merge`, and the other commands on what it writes."""

import json
import os
import shutil
import signal
import stat

import pytest

from harness import Recording
from harness.command import gpuprof
from harness.generated import cost_of, edit_journal, generate_ranks
from harness.merged import LAUNCHES_PER_STEP, STEPS, Merged, start_ranks
from harness.programs import fake

NAMES = [f"rank {rank}" for rank in range(4)]
MB = 1 << 20


def files_in(folder):
    return {it.relative_to(folder): it.read_bytes() for it in folder.rglob("*") if it.is_file()}


def test_the_totals_are_those_of_the_members(ranks, tmp_path):
    merged = Merged([ranks], tmp_path / "merged")
    own = [Recording(ranks / f"rank-{rank}").report for rank in range(4)]
    assert list(merged.processes) == NAMES
    assert merged.report["gpu_ns"] == sum(report["gpu"]["gpu_ns"] for report in own)
    assert len(merged.slices("kernel")) == sum(report["gpu"]["kernels"] for report in own)
    assert merged.region("load")["count"] == sum(report["steps"]["count"] for report in own)
    assert merged.stdout.startswith(merged.report["verdict"])
    assert (merged.out / "report.txt").read_text() == gpuprof("report", merged.out).stdout


def test_the_rank_that_others_wait_for_is_the_straggler(ranks, tmp_path):
    merged = Merged([ranks], tmp_path / "merged")
    assert len({round(row["step_ns"], -5) for row in merged.report["processes"]}) == 1
    assert "Straggler: rank 2 worked for" in merged.report["verdict"]
    assert "more in the region load itself" in merged.report["verdict"]
    assert "small_grids" not in [finding["kind"] for finding in merged.report["findings"]]


def test_ranks_that_are_alike_have_no_straggler(ranks, tmp_path):
    merged = Merged([ranks / f"rank-{rank}" for rank in (0, 1, 3)], tmp_path / "merged")
    assert merged.report["stragglers"] == []
    assert list(merged.missing) == ["rank 2"]


def test_it_stands_alone_is_private_and_leaves_its_members_unchanged(ranks, tmp_path):
    before = files_in(ranks)
    merged = Merged([ranks], tmp_path / "merged")
    assert files_in(ranks) == before
    expected = Recording(ranks / "rank-1").report
    shutil.rmtree(ranks)
    moved = merged.out.rename(tmp_path / "moved")
    assert len(Recording(moved).report["processes"]) == 4
    assert Recording(moved / "recording/rank-1").report == expected
    assert [it for it in moved.rglob("*") if stat.S_IMODE(it.stat().st_mode) & 0o077] == []


def test_an_earlier_result_is_not_overwritten(ranks, tmp_path):
    first = Merged([ranks], tmp_path / "merged")
    before = files_in(first.out)
    again = gpuprof("merge", ranks / "rank-0", "-o", first.out, "--no-trace")
    assert f"{first.out}-2/report.txt" in again.stderr
    assert not (tmp_path / "merged-2/trace.json.gz").exists()
    assert files_in(first.out) == before


def test_a_process_that_is_given_twice_counts_once(ranks, tmp_path):
    first = Merged([ranks], tmp_path / "first")
    merged = Merged([ranks, ranks / "rank-0/recording", first.out], tmp_path / "merged")
    assert merged.report["gpu_ns"] == first.report["gpu_ns"]
    assert list(merged.processes) == NAMES
    assert "is of the same process" in merged.stderr


SPOILED = {
    "no journal": (lambda it: (it / "journal").unlink(), "no journal"),
    "a journal of junk": (lambda it: (it / "journal").write_text("junk\n"), "damaged"),
}


@pytest.mark.parametrize(("spoil", "cause"), SPOILED.values(), ids=SPOILED)
def test_a_member_that_does_not_open_is_named_and_the_rest_merged(ranks, tmp_path, spoil, cause):
    spoil(ranks / "rank-1/recording")
    merged = Merged([ranks, tmp_path / "absent"], tmp_path / "merged")
    assert list(merged.processes) == ["rank 0", "rank 2", "rank 3"]
    assert cause in merged.missing[str(ranks / "rank-1")]
    assert list(merged.missing) == [str(ranks / "rank-1"), str(tmp_path / "absent"), "rank 1"]
    assert "\nMissing: " in merged.report["verdict"]
    assert [it["name"] for it in merged.trace["gpuprof"]["missing"]] == list(merged.missing)


def test_what_was_missing_stays_so_when_the_result_is_merged_again(ranks, tmp_path):
    (ranks / "empty/recording").mkdir(parents=True)
    late = (ranks / "rank-3").rename(tmp_path / "late")
    first = Merged([ranks], tmp_path / "first")
    assert list(first.missing) == [str(ranks / "empty"), "rank 3"]
    assert list(Merged([first.out, late], tmp_path / "again").missing) == [str(ranks / "empty")]


def test_a_merged_folder_of_which_nothing_opens_is_refused(ranks, tmp_path):
    merged = Merged([ranks / "rank-0"], tmp_path / "merged")
    shutil.rmtree(merged.out / "recording/rank-0")
    assert "there is no recording in" in gpuprof("report", merged.out, expect=1).stderr


def test_an_early_dump_does_not_displace_the_run_that_crashed_later(jvm, tmp_path):
    child = fake().start(jvm, "Rank", STEPS, 1, 1, options="export=off")
    child.await_line("ready")
    dump = gpuprof("ctl", child.pid, "dump").stdout.strip()
    child.send_line()
    child.await_line("done")
    child.close()
    merged = Merged([dump, child.out], tmp_path / "merged")
    assert [(it["state"], it["steps"]) for it in merged.report["processes"]] == [("crashed", STEPS)]


def test_a_damaged_segment_is_named_with_its_process(ranks, tmp_path):
    segment = ranks / "rank-1/recording/segment-000001"
    damaged = bytearray(segment.read_bytes())
    damaged[len(damaged) // 2] ^= 0xFF
    segment.write_bytes(damaged)
    os.mkfifo(ranks / "rank-3/recording/segment-000002")
    merged = Merged([ranks], tmp_path / "merged")
    assert [name for name, row in merged.processes.items() if row["incomplete"]] == ["rank 1"]
    assert any(it.startswith("in rank 1, segment-000001") for it in merged.report["notices"])


def test_a_member_that_is_lost_after_the_merge_is_named(ranks, tmp_path):
    merged = Merged([ranks], tmp_path / "merged")
    shutil.rmtree(merged.out / "recording/rank-3")
    assert (list(merged.processes), list(merged.missing)) == (NAMES[:3], ["rank 3"])
    assert "it lacks rank 3" in gpuprof("export", merged.out, "-o", tmp_path / "t.json").stderr


def test_nothing_to_merge_fails_and_leaves_nothing(tmp_path):
    done = gpuprof("merge", tmp_path / "absent", "-o", tmp_path / "merged", expect=1)
    assert "nothing to merge" in done.stderr
    assert list(tmp_path.iterdir()) == []


def test_a_running_and_a_killed_process_are_merged_and_marked(jvm, tmp_path):
    running, killed = start_ranks(fake(), jvm)
    killed.send_signal(signal.SIGKILL)
    killed.wait(expect=None)
    merged = Merged([running.out, killed.out], tmp_path / "merged")
    assert [row["state"] for row in merged.report["processes"]] == ["running", "crashed"]
    assert merged.region("load")["count"] == 2 * STEPS
    assert merged.processes["rank 0"]["kernels"] == STEPS * (LAUNCHES_PER_STEP + 1)
    assert "Still running: rank 0." in merged.report["verdict"]
    assert "Ended early: rank 1." in merged.report["verdict"]


def test_processes_with_one_rank_or_with_odd_hosts_are_told_apart(ranks, tmp_path):
    hosts = ["../../up", "../../UP", "<b>\x1b[31m\n", "ノード"]
    for rank, host in enumerate(hosts):
        change = {"process": {"host": host, "rank": 0}}
        edit_journal(ranks / f"rank-{rank}", lambda it, new=change: new if "process" in it else it)
    merged = Merged([ranks], tmp_path / "merged")
    rows = merged.report["processes"]
    assert sorted(row["host"] for row in rows) == sorted(hosts)
    assert [row["rank"] for row in rows] == [0, 1, 2, 3]
    assert len({row["name"] for row in rows}) == 4
    assert {row["folder"] for row in rows} | {"members"} == {
        it.name for it in (merged.out / "recording").iterdir()
    }
    assert "\x1b" not in merged.stdout


def test_filters_apply_to_every_process(ranks, tmp_path):
    merged, trace = Merged([ranks], tmp_path / "merged"), tmp_path / "part.json"
    gpuprof("export", merged.out, "--steps", "2..3", "--region", "layers", "-o", trace)
    kernels = [e for e in json.loads(trace.read_text())["traceEvents"] if e.get("cat") == "kernel"]
    assert (len(kernels), {kernel["pid"] for kernel in kernels}) == (4 * 2 * 101, {0, 1, 2, 3})
    refused = gpuprof("export", merged.out, "--region", "nowhere", "-o", trace, expect=1)
    assert 'no process has region "nowhere"' in refused.stderr


def test_a_command_that_needs_the_other_kind_of_folder_says_so(ranks, tmp_path):
    merged = Merged([ranks], tmp_path / "merged")
    for call in (["kernel"], ["export", "-o", tmp_path / "a.pprof"]):
        assert "give one of the folders in" in gpuprof(*call, merged.out, expect=1).stderr
    assert "`gpuprof merge`" in gpuprof("report", ranks, expect=1).stderr
    per_rank = gpuprof("export", ranks / "rank-0", "--per-rank", "-o", tmp_path / "t", expect=2)
    assert "needs a merged recording" in per_rank.stderr
    assert sorted(it.name for it in tmp_path.iterdir()) == ["merged", "ranks"]


def test_a_budget_is_of_all_processes_and_fails_if_one_is_missing(ranks, tmp_path):
    merged = Merged([ranks], tmp_path / "merged")
    launches = merged.region("layers")["kernels"]
    gpuprof("check", merged.out, "--launches", f"layers={launches}")
    gpuprof("check", merged.out, "--launches", f"layers={launches - 1}", expect=1)
    part = Merged([ranks / "rank-1"], tmp_path / "part")
    refused = gpuprof("check", part.out, "--launches", f"layers={launches}", expect=1)
    assert "lacks rank 0" in refused.stderr


def test_diff_adds_the_processes_up(ranks, tmp_path):
    before = Merged([ranks / "rank-0", ranks / "rank-2"], tmp_path / "before")
    after = Merged([ranks / "rank-0", ranks / "rank-1"], tmp_path / "after")
    diff = json.loads(gpuprof("diff", before.out, after.out, "--json").stdout)
    rows = {(row["name"], row["quantity"]): row for row in diff["rows"] if row["subject"] != "idle"}
    assert (diff["processes"], rows["load", "count"]["before"]) == (2, 2)
    load = rows["load", "host_ns"]
    assert load["status"] == "lower"
    assert load["before"] - load["after"] == pytest.approx(4.5e6, rel=0.1)
    assert rows["layer_0", "gpu_ns"]["status"] == "no_change_found"
    assert any("lacks rank 1" in caveat for caveat in diff["caveats"])


@pytest.mark.slow
def test_memory_does_not_follow_the_number_of_events(tmp_path):
    peaks = []
    for count in (4, 32):
        generate_ranks(count, 100_000, tmp_path / f"ranks{count}", release=True)
        merge = ["merge", tmp_path / f"ranks{count}", "-o", tmp_path / f"merged{count}"]
        peaks.append(cost_of(*merge).peak_bytes)
    assert peaks[1] < peaks[0] + 32 * MB
