import json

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
        hand_offs="select count(*) as n from flow join slice on slice.id = slice_out"
        " where category != 'cuda_driver'",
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
    assert answers["hand_offs"] == [(len(heads),)]


def test_the_check_for_import_errors_notices_a_planted_overlap(tmp_path):
    events = [{"ph": "X", "name": "k", "pid": 1, "tid": 7, "ts": ts, "dur": 10} for ts in (0, 5)]
    trace = tmp_path / "overlap.json"
    trace.write_text(json.dumps({"traceEvents": events}))
    [(problem, count)] = query(trace, problems=PROBLEMS)["problems"]
    assert "overlap" in problem
    assert count == 1
