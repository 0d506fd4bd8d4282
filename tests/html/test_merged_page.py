"""The HTML report of a merged recording, of generated ranks and of a generated Spark job."""

import json
import re
import shlex
import shutil

import pytest
from playwright.sync_api import expect

from harness import gpuprof
from harness.generated import cost_of, edit_journal, generate_ranks, generate_spark
from harness.journal import entries_of, journal_of
from harness.merged import Merged

from .reading import MARKUP, about, column, nanoseconds, picture, place, shown_span

DAY_NS = 86_400 * 10**9
BUSY_PIXELS = """canvas => {
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    const pixels = new Uint32Array(data.buffer);
    return pixels.filter((pixel) => pixel === 0xffb27200).length / pixels.length;
}"""


def merge(parts, name="merged"):
    return Merged([parts], parts.with_name(name), "--no-trace")


@pytest.fixture(scope="module")
def ranks(tmp_path_factory):
    parts = tmp_path_factory.mktemp("ranks") / "parts"
    generate_ranks(4, 4000, parts)
    return merge(parts, "my ranks")


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    parts = tmp_path_factory.mktemp("spark") / "parts"
    generate_spark(4, 96, parts)
    return merge(parts)


def data_of(page):
    return json.loads(page.locator("#data").text_content())


def open_table(page, title):
    page.get_by_role("tab", name=re.compile(rf"^{title} [\d,]+$")).click()


def point_at(page, lane, time, y):
    """Returns the tooltip. A negative `y` counts from the lane's bottom."""
    (start, length), box = shown_span(page), place(page, f".process-lane:nth-child({lane + 1})")
    x = box["x"] + box["width"] * (time - start) / length
    page.mouse.move(x, box["y"] + y % box["height"])
    return page.get_by_role("tooltip")


def test_the_verdict_the_straggler_and_the_findings_are_the_reports(show, spark):
    page, report = show(spark.out), spark.report
    assert page.locator("h1, .verdict-lines li").all_text_contents() == report["verdict"].split(
        "\n"
    )
    [straggler], card = report["stragglers"], page.locator(".straggler")
    expect(card.locator("h3")).to_contain_text(f"Task {straggler['task']} (stage 2, partition 18)")
    expect(card).to_contain_text("It read 50,000 records")
    for row, spent in zip(card.locator("tbody tr").all(), straggler["differences"], strict=True):
        phrase, own, usual, *_ = row.locator("td").all_text_contents()
        assert spent["name"] in phrase
        assert [nanoseconds(own), nanoseconds(usual)] == about([spent["ns"], spent["usual_ns"]])
    titles = [finding["title"] for finding in report["findings"]]
    assert titles
    expect(page.locator("#findings h3")).to_contain_text(titles)
    expect(page.locator("#findings")).to_contain_text("In executor 1, executor 2")


def test_each_lane_paints_its_own_process_s_busy_time(show, ranks):
    page = show(ranks.out)
    expect(page.locator(".process-lane canvas")).to_have_count(4)
    painted = [it.evaluate(BUSY_PIXELS) for it in page.locator(".process-lane canvas").all()]
    shares = [process["busy_share"] for process in ranks.report["processes"]]
    assert painted == pytest.approx(shares, abs=0.01)
    expect(page.locator(".process-heads > :has(.mark)")).to_have_text("rank 2straggler")


def test_lanes_and_tasks_lie_on_the_corrected_clock(show, spark):
    page = show(spark.out)
    data, report = data_of(page), spark.report
    assert [lane["gpu"]["start"] for lane in data["timeline"]["lanes"]] == [0, 20e6, 40e6, 60e6]
    bars = {bar[6]: bar[0] for rows in data["tasks"]["lanes"] for row in rows for bar in row}
    assert bars == {task["id"]: task["start_ns"] for task in report["tasks"]}
    first = report["tasks"][0]
    tooltip = point_at(page, 0, first["start_ns"] + first["host_ns"] / 2, y=-20)
    expect(tooltip).to_contain_text("stage 0: parquet at Scoring.java:31Task 0, partition 0")
    expect(point_at(page, 3, report["duration_ns"] * 0.9, y=10)).to_contain_text("Not recorded")


def test_dragging_and_keys_zoom_every_lane(show, ranks):
    page = show(ranks.out)
    (_, length), last = shown_span(page), ".process-lane:nth-child(4) canvas"
    whole = picture(page, last)
    point_at(page, 0, length * 0.5, y=10)
    page.mouse.down()
    point_at(page, 0, length * 0.75, y=10)
    page.mouse.up()
    assert shown_span(page) == pytest.approx((length / 2, length / 4), rel=0.01)
    assert picture(page, last) != whole
    page.keyboard.press("0")
    assert picture(page, last) == whole


def test_a_process_that_ran_a_day_later_is_marked_and_a_click_zooms_to_it(show, tmp_path):
    def a_day_later(entry):
        if "header" in entry:
            entry["header"]["unix_ns"] += DAY_NS
        if "process" in entry:
            entry["process"]["host"] = "elsewhere"
        return entry

    generate_ranks(2, 2000, tmp_path / "parts")
    edit_journal(tmp_path / "parts/rank-1", a_day_later)
    page = show(merge(tmp_path / "parts").out)
    early, late = (f".process-lane:nth-child({lane}) canvas" for lane in (1, 2))
    assert picture(page, early) != picture(page, late)
    page.locator(".process-heads").get_by_text("rank 1").click()
    assert shown_span(page)[0] == about(DAY_NS)
    assert page.locator(late).evaluate(BUSY_PIXELS) > 0.5


def test_a_straggler_leads_to_its_task_in_the_timeline(show, spark):
    page, [straggler] = show(spark.out), spark.report["stragglers"]
    task = spark.report["tasks"][straggler["task"]]
    page.get_by_label("Filter processes").fill("worker-1")
    expect(page.locator(".process-heads b:visible")).to_have_text(["executor 1"])
    page.get_by_role("button", name="Show in the timeline").click()
    assert shown_span(page)[1] == about(task["host_ns"] * 1.5)
    lane = int(task["process"].removeprefix("executor ")) - 1
    tooltip = point_at(page, lane, task["start_ns"] + task["host_ns"] / 2, y=10)
    expect(tooltip).to_contain_text(f"Stragglertask {task['id']}")


def test_the_charts_split_gpu_time_by_stage_and_nccl_by_overlap(show, spark, ranks):
    def first_column(page, title):
        page.get_by_role("img", name=re.compile(f"^{title}")).hover(position={"x": 70, "y": 99})
        rows = page.locator(".tip-row").all()
        return {it.locator("span").last.inner_text(): nanoseconds(it.inner_text()) for it in rows}

    by_stage = {
        f"stage {stage['id']}: {stage['name']}": share["gpu_ns"]
        for stage in spark.report["stages"]
        for share in stage["processes"]
        if share["process"] == "executor 1"
    }
    page, whole = show(spark.out), {"In all": spark.report["processes"][0]["gpu_ns"]}
    assert first_column(page, "GPU time by stage") == about(by_stage | whole)
    expect(page.locator("#balance")).to_contain_text(f"Skew {spark.report['gpu_skew']:.2f}")

    nccl = ranks.report["processes"][0]["communication"]
    busy, overlapped = nccl["busy_ns"], nccl["overlapped_ns"]
    expected = {"overlapped": overlapped, "not overlapped": busy - overlapped, "In all": busy}
    assert first_column(show(ranks.out), "NCCL") == about(expected)


def test_the_tables_sort_and_say_how_each_process_ended(show, spark):
    page = show(spark.out).locator("#tables")
    page.get_by_role("button", name="process", exact=True).click()
    assert column(page, "state") == ["finished"] * 3 + ["lost: exit code 137"]
    assert column(page, "clock") == ["±200 µs"] * 4
    open_table(page, "Clocks")
    assert column(page, "wall clock corrected by")[-1] == "\N{MINUS SIGN}9.00 ms"
    open_table(page, "Tasks")
    assert column(page, "task")[0] == str(spark.report["stragglers"][0]["task"])
    page.get_by_role("button", name="task", exact=True).click()
    page.get_by_role("button", name="task").click()
    assert page.locator("td:nth-child(2)").all_text_contents() == [str(it) for it in range(15)]


def test_the_command_in_a_process_s_row_opens_its_own_report(show, ranks, tmp_path, monkeypatch):
    page = show(ranks.out)
    assert str(ranks.out.parent) not in page.content()
    command = shlex.split(column(page.locator("#tables"), "its own report")[0])
    assert command == ["gpuprof", "open", "my ranks/recording/rank-2"]
    monkeypatch.chdir(ranks.out.parent)
    gpuprof(*command[1:], "--no-browser", "-o", tmp_path / "own.html")


def test_open_writes_the_page_beside_the_merged_recording(ranks):
    gpuprof("open", ranks.out, "--no-browser")
    assert '"stragglers":[{' in (ranks.out / "report.html").read_text()


@pytest.mark.parametrize("command", ["export", "open"])
@pytest.mark.parametrize("option", [("--source", "."), ("--nvdisasm", "off")])
def test_options_for_the_inside_of_kernels_are_refused(ranks, tmp_path, command, option):
    refusal = gpuprof(command, ranks.out, "-o", tmp_path / "page.html", *option, expect=2)
    assert option[0] in refusal.stderr
    assert list(tmp_path.iterdir()) == []


def test_a_filter_narrows_the_timeline_and_cuts_the_tasks(show, spark):
    page = show(spark.out, "--time", "2s..2.6s")
    expect(page.locator(".warning")).to_contain_text("covers only the time from 2.00 s to 2.60 s")
    assert shown_span(page) == pytest.approx((2e9, 0.6e9), abs=0.04e9)
    assert max(len(rows) for rows in data_of(page)["tasks"]["lanes"]) == 2


def test_missing_and_dead_processes_are_at_the_top(show, tmp_path):
    generate_spark(3, 40, tmp_path / "parts")
    shutil.rmtree(tmp_path / "parts/executor-1")
    page = show(merge(tmp_path / "parts").out)
    expect(page.locator(".warning")).to_contain_text("Missing: executor 1. Ended early: executor 3")
    expect(page.locator("#about")).to_contain_text("executor 1: it left no recording")
    expect(page.locator("#timeline")).to_contain_text("Tasks that no process recorded have no bar")
    expect(page.locator(".process-heads b")).to_have_text(["executor 2", "executor 3"])


def test_a_process_that_was_only_copied_in_part_is_not_said_to_have_ended(show, tmp_path):
    generate_ranks(2, 400, tmp_path / "parts")
    copy = min((tmp_path / "parts").iterdir())
    written = sum(segment.stat().st_size for segment in copy.rglob("segment-*"))
    checkpoint = {"checkpoint": {"segments": 9, "segment_bytes": written, "last": False}}
    edit_journal(copy, lambda entry: None if "finished" in entry else entry, [checkpoint])
    page = show(merge(tmp_path / "parts").out)
    expect(page.locator(".warning")).to_contain_text("Copied only in part: rank 0.")
    data = json.dumps(data_of(page)).lower()
    assert "ended early" not in data and data.count("copied in part") == 1


def with_markup(entry):
    [(kind, fields)] = entry.items()
    in_journal = {"process": "host", "frame": "method", "device": "name"}
    in_log = {"stage": "name", "application": "name", "executor_lost": "reason"}
    if key := (in_journal | in_log).get(kind):
        fields[key] = MARKUP
    elif kind == "name" and fields["text"] in ("decode", "attend"):
        fields["text"] = MARKUP + fields["text"]
    return entry


def test_markup_in_any_name_stays_text(show, tmp_path):
    parts = tmp_path / "parts"
    generate_spark(3, 60, parts)
    for executor in parts.glob("executor-*"):
        edit_journal(executor, with_markup)
    log = parts / "driver/log-000001"
    entries = map(json.loads, entries_of(log.read_text()))
    log.write_text(journal_of(json.dumps(with_markup(entry)) for entry in entries))
    page = show(merge(parts, "<img src=x onerror=alert(3)>").out)
    for part in ["#verdict", "#stragglers", ".process-heads", "#balance", "#findings"]:
        assert MARKUP in page.locator(part).text_content(), part
    expect(point_at(page, 0, 0.2e9, y=-20)).to_contain_text(f"stage 0: {MARKUP}")
    for title in ["Processes", "Stages", "Stages by process", "Regions", "Kernels", "Clocks"]:
        open_table(page, title)
        assert MARKUP in page.locator("#tables tbody").text_content(), title
        assert [page.locator(tag).count() for tag in ["img", "script"]] == [0, 2]


def test_a_phone_s_width_needs_no_sideways_scrolling_and_the_theme_repaints(show, spark):
    page = show(spark.out, width=380)
    assert page.evaluate("document.documentElement.scrollWidth") == 380
    canvases = [".process-lane canvas", ".comparison"]
    light = [picture(page, canvas) for canvas in canvases]
    page.get_by_role("button", name="Switch to the dark theme").click()
    assert not set(light) & {picture(page, canvas) for canvas in canvases}


@pytest.mark.slow
def test_of_many_processes_the_straggler_is_first_and_only_lanes_in_sight_are_drawn(show, tmp_path):
    generate_ranks(256, 1000, tmp_path / "parts")
    page = show(merge(tmp_path / "parts").out)
    assert len(page.content().encode()) < 10_000_000
    expect(page.locator(".process-heads b").first).to_have_text("rank 128")
    last = page.locator(".process-lane").nth(255)
    expect(last.locator("canvas")).to_have_count(0)
    last.scroll_into_view_if_needed()
    assert last.locator("canvas").evaluate(BUSY_PIXELS) > 0.8
    assert page.locator(".process-lane canvas").count() < 40
    page.get_by_role("button", name="Show in the timeline").click()
    expect(page.locator(".process-lane").first.locator("canvas")).to_have_count(1)
    page.locator(".lanes").evaluate("lanes => lanes.focus({ preventScroll: true })")
    page.keyboard.press("ArrowDown")
    expect(page.locator(".process-lanes")).not_to_have_js_property("scrollTop", 0)


@pytest.mark.slow
def test_many_tasks_are_all_in_bars_and_the_table_says_that_it_is_cut(show, tmp_path):
    generate_spark(32, 60_000, tmp_path / "parts")
    merged = merge(tmp_path / "parts")
    page, tasks = show(merged.out), merged.report["tasks"]
    assert len(page.content().encode()) < 10_000_000
    bars = [bar for rows in data_of(page)["tasks"]["lanes"] for row in rows for bar in row]
    assert sum(bar[3] for bar in bars) == sum(task["start_ns"] is not None for task in tasks)
    assert sum(bar[5] for bar in bars) == sum(task["gpu_ns"] for task in tasks)
    expect(page.locator("#timeline")).to_contain_text("A bar is up to 2 tasks.")
    open_table(page, "Tasks")
    expect(page.locator(".table-foot")).to_contain_text(f"top 2,000 of {len(tasks):,} rows")


@pytest.mark.slow
def test_memory_does_not_follow_the_number_of_processes(tmp_path):
    def peak_bytes(count):
        parts = tmp_path / str(count) / "parts"
        generate_ranks(count, 4000, parts)
        return cost_of("export", merge(parts).out, "-o", tmp_path / "page.html").peak_bytes

    # Fewer do not fill the fixed room of the timeline.
    assert peak_bytes(512) < peak_bytes(128) * 1.25
