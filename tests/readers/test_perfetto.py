import json
from collections import Counter

import pytest

from harness.trace_processor import query

PROBLEMS = "select name, value from stats where severity != 'info' and value > 0"


@pytest.fixture(scope="module")
def answers(trace_file):
    return query(
        trace_file,
        problems=PROBLEMS,
        kernels="select count(*) as n, coalesce(sum(dur), 0) as ns from slice"
        " where category = 'kernel'",
        slices="select count(*) as n from slice where dur >= 0",
        arrows="select count(*) as n from flow join slice launch on launch.id = slice_out"
        " join slice work on work.id = slice_in where launch.category = 'cuda_driver'"
        " and work.category in ('kernel', 'gpu_memcpy', 'gpu_memset') and"
        " extract_arg(launch.arg_set_id, 'args.correlation')"
        " = extract_arg(work.arg_set_id, 'args.correlation')",
        other_arrows="select tail.category, head.name, count(*) as n from flow"
        " join slice tail on tail.id = slice_out join slice head on head.id = slice_in"
        " where tail.category != 'cuda_driver' group by 1, 2",
        misplaced_launches="select count(*) as n from slice launch"
        " left join slice parent on parent.id = launch.parent_id"
        " where launch.category = 'cuda_driver' and parent.category is not 'user_annotation'"
        " and extract_arg(launch.arg_set_id, 'args.External id')"
        " is not extract_arg(parent.arg_set_id, 'args.External id')",
        operators="select name, count(*) as n from slice where category = 'cpu_op' group by 1",
        peaks="select name, max(value) as peak from counter join counter_track"
        " on counter_track.id = track_id where name like '%(bytes)%' group by 1",
        unnamed="select distinct tid from thread_track join thread using (utid)"
        " where thread.name is null",
    )


def test_the_trace_loads_without_import_errors(answers):
    assert answers["problems"] == []


def test_kernel_count_and_time_agree_with_the_report(answers, recording):
    [(count, nanoseconds)] = answers["kernels"]
    assert count == recording.report["gpu"]["kernels"]
    # Microseconds pass through a double, which can cost a nanosecond a kernel.
    assert nanoseconds == pytest.approx(recording.report["gpu"]["kernel_ns"], abs=count)


def test_no_slice_is_dropped_and_every_row_has_a_name(answers, recording):
    assert answers["slices"] == [(sum(event["ph"] in "Xi" for event in recording.events),)]
    assert answers["unnamed"] == []


def test_every_gpu_operation_has_an_arrow_from_its_own_launch(answers, recording):
    gpu = recording.report["gpu"]
    assert answers["arrows"] == [(gpu["kernels"] + gpu["copies"] + gpu["memsets"],)]


def test_every_hand_off_has_its_arrow(answers, recording):
    heads = [e for e in recording.events if e.get("cat") == "handoff" and e["ph"] == "f"]
    assert sum(n for tail, _, n in answers["other_arrows"] if tail == "handoff") == len(heads)


def test_every_linked_backward_node_has_an_arrow_from_an_operator(answers, recording):
    linked = [e["name"] for e in recording.slices("cpu_op") if "forward operator" in e["args"]]
    nodes = Counter(name for name in linked if not name.startswith("autograd::engine"))
    assert {head: n for tail, head, n in answers["other_arrows"] if tail == "cpu_op"} == nodes


def test_operators_agree_with_the_report_and_hold_their_launches(answers, recording):
    calls = {row["name"]: row["calls"] for row in recording.report["operators"]}
    assert dict(answers["operators"]) == calls
    assert answers["misplaced_launches"] == [(0,)]


def test_each_memory_curve_peaks_where_the_report_says(answers, recording):
    pools = recording.report["memory"]["pools"]
    peaks = [pool[key] for pool in pools for key in ("peak_bytes", "peak_reserved_bytes")]
    expected = sorted(peak for peak in peaks if peak is not None)
    assert sorted(peak for _, peak in answers["peaks"]) == expected


def test_the_check_for_import_errors_notices_a_planted_overlap(tmp_path):
    events = [{"ph": "X", "name": "k", "pid": 1, "tid": 7, "ts": ts, "dur": 10} for ts in (0, 5)]
    trace = tmp_path / "overlap.json"
    trace.write_text(json.dumps({"traceEvents": events}))
    [(problem, count)] = query(trace, problems=PROBLEMS)["problems"]
    assert "overlap" in problem
    assert count == 1
