"""GpuProf's regions, marks, counters, steps and spans, and starting and stopping."""

import base64

import pytest

from agent.support import JDKS, assert_clean, calls, encloses, only, regions, run_program
from harness.programs import end

ODD_NAMES = [
    'quote " and \\ backslash',
    "line\nbreak\ttab\x00nul",
    "\x1b[31mescape",
    "猫 😀 \u2028 é",
    "</script><b>",
    "=1+1",
    "%s {} $x",
    " ",
    "",
]


def api(jvm, *args, **launch):
    run = run_program(jvm, "Api", *args, **launch)
    assert run.stdout == "done\n"
    return run


def phase(run, letter):
    return [event for event in run.events if event["ph"] == letter]


@pytest.fixture(scope="module", params=JDKS)
def events(module_jvm, request):
    return api(module_jvm, "events", jdk=request.param)


def test_a_region_lasts_until_it_is_closed(events):
    assert only(events, "outer")["dur"] >= 2000
    assert events.thread_name(only(events, "outer")) == "main"
    assert_clean(events)


def test_a_mark_is_an_instant_on_its_thread(events):
    [mark] = [event for event in phase(events, "i") if event["name"] == "ready"]
    outer = only(events, "outer")
    assert mark["tid"] == outer["tid"] and outer["ts"] <= mark["ts"] <= end(outer)


def test_a_counter_keeps_every_value(events):
    assert [event["args"]["value"] for event in phase(events, "C")] == [5, -2, 3]
    assert events.report["counters"] == [
        {"name": "queue", "samples": 3, "min": -2, "max": 5, "last": 3}
    ]


def test_spans_are_on_the_clock_of_nano_time(events):
    assert encloses(only(events, "around"), only(events, "outer"))
    exact = events.region("exact")
    assert (exact["origin"], exact["host_ns"]) == ("span", 1500)


def test_null_names_are_recorded_and_reversed_spans_counted(jvm):
    run = api(jvm, "nulls")
    assert calls(run) == {"null": 1}
    assert run.report["marks"] == [{"name": "null", "count": 1}]
    assert run.losses == {"spans_invalid": 2}


@pytest.mark.parametrize(("program", "count"), [("steps", 3), ("annotatedSteps", 4)])
def test_each_step_encloses_its_work(jvm, program, count):
    run = api(jvm, program)
    assert run.report["steps"]["count"] == count
    for number, work in enumerate(regions(run, "work")):
        assert encloses(only(run, f"ProfilerStep#{number}"), work)


def test_only_what_begins_between_start_and_stop_is_recorded(jvm):
    run = api(jvm, "manual", options="start=manual")
    assert calls(run) == {"work": 2, "Api.stopInside": 1}
    assert run.report["recording"]["captures"] == 2
    assert run.report["marks"] == [] and run.lost == {}
    assert end(only(run, "Api.stopInside")) <= regions(run, "work")[1]["ts"]


def test_manual_start_that_never_comes_records_nothing(jvm):
    run = api(jvm, "events", options="start=manual")
    assert calls(run) == {}
    assert run.report["recording"]["captures"] == 0


def test_racing_starts_and_stops_leave_recording_usable(jvm):
    run = api(jvm, "racingSwitches", options="start=manual")
    assert run.region("afterwards")["calls"] == 1
    assert run.lost == {}


@pytest.fixture(scope="module")
def disorder(module_jvm):
    return api(module_jvm, "disorder")


def test_regions_closed_out_of_order_keep_their_own_ends(disorder):
    first, second = only(disorder, "first"), only(disorder, "second")
    assert first["ts"] <= second["ts"] < end(first) <= end(second) - 1000


def test_closing_again_ends_no_other_region(disorder):
    assert encloses(only(disorder, "still open"), only(disorder, "work"))
    assert_clean(disorder)


def test_a_region_closed_on_another_thread_stays_with_the_thread_that_opened_it(disorder):
    travelling = only(disorder, "travelling")
    assert disorder.thread_name(travelling).startswith("main")
    assert end(travelling) <= only(disorder, "later")["ts"]


def test_any_text_in_a_name_arrives_unchanged(jvm):
    run = api(jvm, "names", *(base64.b64encode(name.encode()).decode() for name in ODD_NAMES))
    with_annotation = {*ODD_NAMES, '前向 "😀"\x00\n'}
    assert set(run.regions) == {event["name"] for event in regions(run)} == with_annotation
    for kind in ("marks", "counters"):
        assert {row["name"] for row in run.report[kind]} == set(ODD_NAMES)
    assert "\x1b" not in run.stderr + (run.out / "report.txt").read_text(encoding="utf-8")


def test_half_a_surrogate_pair_becomes_a_replacement_character(jvm):
    assert calls(api(jvm, "loneSurrogate")) == {"a\ufffdb": 1}


def test_names_past_the_cap_get_one_warning_and_a_count(jvm):
    run = api(jvm, "manyNames", options="export=off,summary=off")
    named = len(calls(run, "request "))
    assert 65_000 < named < 65_536
    assert run.losses == {"names_refused": 70_000 - named + 1}
    assert run.region("work")["calls"] == 3
    assert sum(calls(run).values()) == 70_004
    assert sum("names is full" in line for line in run.agent_lines) == 1


def test_long_names_are_cut_between_characters(jvm):
    run = api(jvm, "longNames")
    xs, ys, cats = sorted(run.regions)
    assert ys == "y" * 1024
    assert xs.startswith("x" * 1000) and len(xs.encode()) <= 1024
    assert cats.startswith("猫" * 330) and "\ufffd" not in cats and len(cats.encode()) <= 1024
    assert run.losses == {"names_cut": 2}


@pytest.mark.parametrize("program", ["events", "nulls", "manual", "disorder"])
def test_without_the_agent_nothing_happens(jvm, program):
    run = api(jvm, program, agent=False, jdk=11)
    assert run.stderr == ""
    assert not run.out.exists() and not any(jvm.home.iterdir())
