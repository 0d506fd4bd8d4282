"""The HTML report of recordings that are odd, damaged or nearly empty."""

import re
import shutil

import pytest
from playwright.sync_api import expect

from harness import ROOT, Recording, compile_java
from harness.generated import edit_journal, generate
from harness.programs import fake

from .reading import MARKUP

STORED = ROOT / "examples/recordings"
STORED_NAMES = sorted(str(it.parent.relative_to(STORED)) for it in STORED.rglob("recording"))
PROGRAM = """
public class Main {
  @dev.gpuprof.GpuRegion("work") static void work() {}
  public static void main(String[] args) { work(); }
}"""


def sections(page):
    return page.locator("h2").all_inner_texts()


def with_markup(entry):
    [(kind, fields)] = entry.items()
    texts = {"name": "text", "frame": "method", "device": "name", "source": "detail"}
    if key := (texts | {"header": "java"}).get(kind):
        fields[key] = MARKUP + fields[key]
    return entry


def test_markup_in_any_name_stays_text(show, tmp_path):
    folder = tmp_path / "<img src=x onerror=alert(3)>"
    generate("training", 20_000, folder)
    edit_journal(folder, with_markup)
    page = show(folder)
    assert folder.name in page.title()
    for part in ["#verdict", "#findings", "#timeline", ".flame", "#about"]:
        assert MARKUP in page.locator(part).text_content(), part
    page.locator(".box").nth(1).hover()
    expect(page.get_by_role("tooltip")).to_contain_text(MARKUP)
    page.get_by_label("Search frames").fill("<!--")
    assert page.locator(".box.match").count() > 0
    for tab in ["Idle time", "Regions", "Java lines", "Operators", "Kernels", "Driver calls"]:
        page.get_by_role("tab", name=tab).click()
        assert MARKUP in page.locator("tbody").text_content(), tab
        assert [page.locator(tag).count() for tag in ["img", "script"]] == [0, 2]


def test_framework_frames_come_on_request(show, tmp_path):
    def call_through_the_jdk(entry):
        if "stack" in entry:
            entry["stack"]["frames"].append(9999)
        frame = {"id": 9999, "class": "java.lang.Thread", "method": "run"}
        return {"frame": frame} if entry.get("source", {}).get("name") == "torch" else entry

    generate("training", 20_000, tmp_path / "run")
    edit_journal(tmp_path / "run", call_through_the_jdk)
    page = show(tmp_path / "run")
    expect(page.locator(".flame")).not_to_contain_text("java.lang.Thread.run")
    page.get_by_label("Framework frames").check()
    expect(page.locator(".flame")).to_contain_text("java.lang.Thread.run")


@pytest.mark.slow
@pytest.mark.parametrize("name", STORED_NAMES)
def test_a_stored_recording_shows_every_part(show, name):
    page = show(STORED / name)
    is_inspected = name.startswith("kernels-")
    opening = "Inside kernels" if is_inspected else "Findings"
    assert {opening, "Timeline", "Flame graph", "Tables"} <= set(sections(page))
    expect(page.locator(".warning")).to_have_text([re.compile("slowed by")] * is_inspected)
    page.get_by_role("tab").last.click()
    assert not any(word in page.inner_text("body") for word in ["NaN", "undefined", "Infinity"])


def test_a_crash_and_its_losses_are_at_the_top(show, tmp_path):
    folder = shutil.copytree(STORED / "resnet-training", tmp_path / "run")
    edit_journal(folder, lambda entry: None if {"stop", "finished"} & set(entry) else entry)
    segment = folder / "recording/segment-000001"
    segment.write_bytes(segment.read_bytes()[:-1000])
    page = show(folder)
    expect(page.locator(".warning")).to_contain_text("The program died")
    expect(page.locator(".warning")).to_contain_text("Some data was lost")
    assert page.locator("#about .lost").count() == len(Recording(folder).lost)


def test_without_a_gpu_there_are_regions_and_no_empty_charts(show, jvm):
    classes = compile_java({"Main.java": PROGRAM})
    page = show(jvm.run("Main", classpath=classes, options="gpu=off,jvm=off,export=off").out)
    expect(page.locator("h1")).to_contain_text("CPU-only profile")
    assert sections(page) == ["Tables", "Recording"]
    expect(page.locator("td").first).to_have_text("work")
    assert "GPU" not in page.inner_text("thead")


def test_a_recording_with_nothing_in_it_says_why(show, jvm):
    classes = compile_java({"Main.java": PROGRAM})
    page = show(jvm.run("Main", classpath=classes, options="start=manual,export=off").out)
    expect(page.locator("h1")).to_contain_text("has not called GpuProf.start()")
    assert sections(page) == ["Recording"]


def test_each_used_gpu_has_a_lane_and_a_program_without_steps_no_step_chart(show, jvm):
    page = show(fake(devices=3).run(jvm, "Devices", options="export=off").out)
    expect(page.locator(".gpu-lane")).to_have_count(2)
    assert "Step times" not in sections(page)
