"""The kernel view and the stall stacks of the HTML report."""

import shutil

import pytest
from playwright.sync_api import expect

from harness import ROOT, gpuprof
from harness.cubins import nvdisasm
from harness.generated import edit_journal
from harness.inspected import inspected, line_with

from .reading import MARKUP

NO_DISASSEMBLY = ("--nvdisasm", "off")


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    return inspected(tmp_path_factory.mktemp("inspected") / "run")


@pytest.fixture
def page(show, recording):
    return show(recording.out, *NO_DISASSEMBLY, "--source", recording.out)


def choice(page):
    return page.get_by_label("Kernel", exact=True)


def table(page, section, tab):
    """Its rows, each by the columns' titles."""
    part = page.locator(section)
    part.get_by_role("tab", name=tab).first.click()
    titles = part.locator("th").all_text_contents()
    rows = (row.locator("td").all_text_contents() for row in part.locator("tbody tr").all())
    return [dict(zip(titles, row, strict=True)) for row in rows]


def own_dot(page):
    """Where the chart has the chosen kernel's colour, as shares of its width and height."""
    script = """canvas => {
      const { width, height } = canvas, colour = [213, 94, 0, 255];
      const { data } = canvas.getContext("2d").getImageData(0, 0, width, height);
      for (let at = 0; at < data.length; at += 4)
        if (data.subarray(at, at + 24).every((byte, place) => byte === colour[place % 4]))
          return [(at / 4 % width) / width, Math.floor(at / 4 / width) / height];
    }"""
    return page.wait_for_function(script, arg=page.query_selector(".roofline")).json_value()


def test_each_kernel_has_the_reports_verdict(page, recording):
    for index, kernel in enumerate(recording.report["inspected_kernels"]):
        choice(page).select_option(index=index)
        expect(page.locator(".kernel-name")).to_have_text(kernel["name"])
        expect(page.locator(".limit h3")).to_contain_text(kernel["summary"])
        expect(page.locator(".limit")).to_contain_text("Fix: ")
        assert table(page, "#kernels", "Source lines")[0]["line"] == kernel["hottest_line"]
        assert not any(word in page.inner_text("body") for word in ["NaN", "undefined", "Infinity"])
    assert choice(page).locator("option").count() == 3


def test_the_tables_have_source_text_counts_counters_and_callers(page):
    lines = {row["line"]: row for row in table(page, "#kernels", "Source lines")}
    assert lines[f"shapes.cu:{line_with('// load')}"]["source"].startswith(
        "float value = in[at[i]]"
    )
    hottest = table(page, "#kernels", "Instructions")[0]
    figures = [hottest[key] for key in ["offset", "samples", "mostly", "runs", "active threads"]]
    assert figures == ["0x00c0", "52%", "memory_wait", "16,384", "32"]
    counters = {row["counter"]: row["mean"] for row in table(page, "#kernels", "Counters")}
    assert counters["dram_pct"] == "85%"
    assert table(page, "#kernels", "Regions")[0]["region"] == "lookup"
    assert "Solver.java:31" in table(page, "#kernels", "Java lines")[0]["line"]
    assert page.locator(".stalls b").all_text_contents() == ["93%", "4.7%", "2.3%"]


def test_instructions_are_disassembled_and_sort_into_the_codes_order(show, recording):
    page = show(recording.out, "--nvdisasm", nvdisasm())
    table(page, "#kernels", "Instructions")
    page.locator("#kernels").get_by_role("button", name="offset").click()
    rows = table(page, "#kernels", "Instructions")
    assert [int(row["offset"], 16) for row in rows] == list(range(0, 14 * 16, 16))
    assert any(row["instruction"].startswith("LDG") for row in rows)


def test_the_roofline_places_each_kernel_and_a_click_on_a_dot_chooses_it(page):
    expect(page.locator("#kernels")).to_contain_text(
        "0.235 FLOP per byte, which is 85% of the roof"
    )
    left, low = own_dot(page)
    choice(page).select_option(index=1)
    right, high = own_dot(page)
    assert left < 0.3 < 0.7 < right
    assert high < 0.3 < 0.5 < low
    size = page.locator(".roofline").bounding_box()
    page.locator(".roofline").click(position={"x": left * size["width"], "y": low * size["height"]})
    expect(page.locator(".kernel-name")).to_have_text("gather")


def test_the_keyboard_leads_from_the_kernel_table_to_the_view_and_through_it(page):
    row = table(page, "#tables", "Kernels")[1]
    assert [row["limit"], row["slowed launches"], row["not timed"]] == ["compute-bound", "3", "3"]
    table(page, "#kernels", "Counters")
    page.get_by_role("link", name="inlined").press("Enter")
    expect(page.locator(".kernel-name")).to_have_text("inlined")
    expect(choice(page)).to_be_focused()
    expect(choice(page)).to_be_in_viewport()
    page.keyboard.press("ArrowDown")
    expect(page.locator(".kernel-name")).to_have_text("halves")
    expect(page.locator("#kernels").get_by_role("tab", selected=True)).to_contain_text("Counters")


def test_the_flame_graph_runs_from_the_java_line_to_the_stall_reason(page):
    expect(page.locator(".flame")).not_to_contain_text("memory_wait")
    page.get_by_role("button", name="PC samples (estimated)").click()
    labels = []
    for _ in range(7):
        page.locator(".flame").press("ArrowDown")
        labels.append(page.locator(".flame-detail code").inner_text())
    assert labels[3:] == [
        "com.acme.Solver.step(Solver.java:31)",
        "gather",
        f"shapes.cu:{line_with('// load')}",
        "memory_wait",
    ]
    expect(page.locator("#flame")).to_contain_text("is an estimate")


def test_slowed_times_are_announced_and_their_idle_time_has_its_own_cause(page):
    expect(page.locator(".warning")).to_contain_text("9 launches were slowed by counters and")
    page.get_by_role("button", name="Whole run").click()
    expect(page.locator("#timeline .legend").first).to_contain_text("inspection")


def test_the_devices_counters_are_averaged_by_region(page):
    rows = table(page, "#tables", "Device counters by region")
    assert {row["region"]: row["power"] for row in rows}["lookup"] == "205 W"


def test_a_filter_keeps_the_kernels_that_it_has_and_says_whose_samples_they_are(show, recording):
    page = show(recording.out, *NO_DISASSEMBLY, "--region", "lookup")
    assert choice(page).locator("option").all_text_contents() == ["gather (memory-bound)"]
    expect(page.locator("#kernels")).to_contain_text("of all its launches, whatever the filter")


def test_a_narrow_dark_page_does_not_scroll_sideways(show, recording):
    page = show(recording.out, *NO_DISASSEMBLY, width=380, color_scheme="dark")
    assert page.evaluate("document.documentElement.scrollWidth") == 380


def test_source_that_has_moved_is_asked_for_and_then_found(show, tmp_path):
    folder = inspected(tmp_path / "run").out
    shutil.move(folder / "source", tmp_path / "moved")
    expect(show(folder, *NO_DISASSEMBLY).locator("#kernels")).to_contain_text("--source DIR")
    page = show(folder, *NO_DISASSEMBLY, "--source", tmp_path / "moved")
    expect(page.locator("#kernels")).to_contain_text("float value")
    wrong = gpuprof("export", folder, "-o", tmp_path / "a.csv", "--source", ROOT, expect=2)
    assert "only for the HTML report" in wrong.stderr


def test_markup_in_names_files_and_reasons_stays_text(show, tmp_path):
    def with_markup(entry):
        [(kind, fields)] = entry.items()
        if kind == "name" and fields["text"] in ["halves", "memory_wait", "power", "lookup"]:
            fields["text"] = MARKUP + fields["text"]
        for key in {"stall_reason": ["meaning"], "metric": ["unit", "description"]}.get(kind, []):
            fields[key] = MARKUP + "\u202e"
        return entry

    folder = inspected(tmp_path / "run", source_folder="<img src=x onerror=alert(3)>").out
    shutil.rmtree(folder / "<img src=x onerror=alert(3)>")
    edit_journal(folder, with_markup)
    page = show(folder, *NO_DISASSEMBLY)
    expect(page.locator("#kernels")).to_contain_text("<img src=x onerror=alert(3)>/shapes.cu")
    assert MARKUP in page.locator(".stalls code").first.text_content()
    assert page.locator(".stalls small").first.text_content() == MARKUP + "\\u{202e}"
    tabs = [("#kernels", tab) for tab in ["Source lines", "Instructions", "Counters", "Regions"]]
    for section, tab in [*tabs, ("#tables", "Device counters"), ("#tables", "by region")]:
        assert any(MARKUP in cell for row in table(page, section, tab) for cell in row.values()), (
            tab
        )
    choice(page).select_option(index=2)
    expect(page.locator(".kernel-name")).to_have_text(MARKUP + "halves")
    page.get_by_role("button", name="PC samples").click()
    assert MARKUP + "memory_wait" in page.locator(".flame").text_content()
    assert "\u202e" not in page.text_content("main")
    assert [page.locator(tag).count() for tag in ["img", "script"]] == [0, 2]
