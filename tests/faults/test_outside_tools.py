"""Regions going out as NVTX ranges and as ITT tasks."""

import pytest

from harness.listeners import Listener
from harness.programs import Target, alternating, fake, launched


@pytest.fixture
def listener(tmp_path):
    return Listener(tmp_path, "nvtx")


@pytest.mark.parametrize(
    ("scenario", "marks"),
    [("nested", 2), ("exception", 3), ("crossing", 2), ("wrap", 3), ("virtual", 151)],
)
def test_ranges_are_balanced_named_and_open_where_their_regions_are(jvm, listener, scenario, marks):
    Target(None, 25).run(
        jvm,
        "OutgoingRanges",
        scenario,
        env=listener.env,
        jvm_args=["-Djdk.virtualThreadScheduler.parallelism=4"],
    )
    _, seen = listener.replay()
    assert len(seen) == marks
    assert [(expected, found) for expected, found in seen if expected != found] == []


def test_each_region_goes_out_once_and_is_recorded_once(jvm, listener):
    run = fake().run(jvm, "Launches", 5, env=listener.env)
    assert listener.replay()[0] == {"odd": 3, "even": 2}
    assert {name: row["calls"] for name, row in run.regions.items()} == {"odd": 3, "even": 2}
    assert launched(run) == alternating(5)


def test_ranges_go_out_while_nothing_is_being_recorded(jvm, listener):
    run = fake().run(jvm, "Launches", 5, env=listener.env, options="start=manual")
    assert listener.replay()[0] == {"odd": 3, "even": 2}
    assert run.regions == {}


def test_the_tool_still_gets_the_ranges_of_native_libraries(jvm, listener):
    fake().run(jvm, "NativeRanges", env=listener.env)
    lines = [line.split(" ", 1)[1] for line in listener.log.read_text().splitlines()]
    assert lines[:4] == ["push java", "push native", "pop ", "pop "]


def test_nvtx_off_leaves_native_ranges_out(jvm):
    run = fake().run(jvm, "NativeRanges", options="nvtx=off")
    assert sorted(run.regions) == ["java", "unbalanced"]


@pytest.mark.parametrize(
    ("markers", "to_nvtx", "to_itt"),
    [("nvtx", True, False), ("itt", False, True), ("nvtx+itt", True, True), ("off", False, False)],
)
def test_markers_chooses_which_listening_tool_is_sent_the_regions(
    jvm, listener, markers, to_nvtx, to_itt
):
    collector = Listener(listener.log.parent, "itt")
    run = fake().run(
        jvm, "Launches", 5, env=listener.env | collector.env, options=f"markers={markers}"
    )
    regions = {"odd": 3, "even": 2}
    assert listener.replay()[0] == (regions if to_nvtx else {})
    assert collector.replay()[0] == (regions if to_itt else {})
    assert {name: row["calls"] for name, row in run.regions.items()} == regions


@pytest.mark.parametrize("scenario", ["exception", "crossing", "wrap", "virtual"])
def test_tasks_are_the_same_as_the_ranges_and_a_mark_is_one_too(jvm, listener, scenario):
    collector = Listener(listener.log.parent, "itt")
    env = listener.env | collector.env
    Target(None, 25).run(jvm, "OutgoingRanges", scenario, env=env, options="markers=nvtx+itt")
    ranges, marks = listener.replay()
    ranges.update(name for name, _ in marks)
    assert collector.replay()[0] == ranges


@pytest.mark.parametrize("env", [{}, {"INTEL_LIBITTNOTIFY64": "/no/such/collector.so"}])
def test_itt_without_a_collector_gets_one_line_and_the_program_runs(jvm, env):
    run = fake().run(jvm, "Launches", 5, env=env, options="markers=itt")
    assert run.agent_lines == [
        "gpuprof: no ITT tasks are sent, because no collector listens; start the program from VTune"
    ]
    assert launched(run) == alternating(5)
