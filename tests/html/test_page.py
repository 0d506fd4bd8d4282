"""Using the HTML report of a recording from a real GPU."""

import pytest
from playwright.sync_api import expect

from harness import ROOT, Recording

from .reading import about, column, nanoseconds, picture, place, shown_span

RESNET = Recording(ROOT / "examples/recordings/resnet-training")


@pytest.fixture
def page(show):
    return show(RESNET.out)


def box(page, label):
    return page.locator(".box").get_by_text(label, exact=True).first


def test_the_verdict_and_the_findings_are_the_reports(page):
    report = RESNET.report
    assert page.locator("h1, .verdict-lines li").all_text_contents() == report["verdict"].split(
        "\n"
    )
    assert report["findings"]
    for card, finding in zip(page.locator(".finding").all(), report["findings"], strict=True):
        for text in [finding["title"], *finding["evidence"], finding["remedy"]]:
            assert text in card.text_content()
        assert nanoseconds(card.locator(".stake").text_content().replace("s", "s ")) == about(
            finding["at_stake_ns"]
        )


def test_the_timeline_paints_as_much_busy_time_as_the_report_has(page):
    page.get_by_role("button", name="Whole run").click()
    busy = page.locator(".gpu-lane").evaluate("""canvas => {
        const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
        const pixels = new Uint32Array(data.buffer);
        return pixels.filter((pixel) => pixel === 0xffb27200).length / pixels.length;
    }""")
    assert busy == pytest.approx(RESNET.report["gpu"]["busy_share"], abs=0.005)
    assert shown_span(page)[1] == about(RESNET.report["recording"]["duration_ns"])
    peak = max(pool["peak_bytes"] for pool in RESNET.report["memory"]["pools"])
    expect(page.locator("#timeline")).to_contain_text(f"tensors peak {peak / 2**30:.2f} GiB")


def test_dragging_zooms_the_timeline_and_a_double_click_undoes_it(page):
    page.get_by_role("button", name="Whole run").click()
    (start, length), whole = shown_span(page), picture(page, ".gpu-lane")
    lane = place(page, ".gpu-lane")
    page.mouse.move(lane["x"] + lane["width"] * 0.5, lane["y"] + 20)
    expect(page.get_by_role("tooltip")).to_contain_text("%")
    page.mouse.down()
    page.mouse.move(lane["x"] + lane["width"] * 0.75, lane["y"] + 20)
    page.mouse.up()
    assert shown_span(page) == (pytest.approx(start + length / 2, abs=2e6), about(length / 4))
    assert picture(page, ".gpu-lane") != whole
    page.locator(".gpu-lane").dblclick()
    assert picture(page, ".gpu-lane") == whole


def test_keys_and_the_wheel_move_the_timeline_but_not_out_of_the_recording(page):
    lanes = page.locator(".lanes")
    lanes.press("0")
    start, length = shown_span(page)
    lanes.press("+")
    assert shown_span(page) == (pytest.approx(start + length / 4, abs=2e6), about(length / 2))
    for _ in range(4):
        lanes.press("ArrowLeft")
    assert shown_span(page) == (pytest.approx(start, abs=1e6), about(length / 2))
    lanes.hover()
    page.keyboard.down("Control")
    page.mouse.wheel(0, -100)
    expect(page.locator(".shown-span")).not_to_contain_text(f"({length / 2e6:.0f} ms)")
    assert shown_span(page)[1] < length / 2


def test_choosing_a_step_shows_it_in_the_timeline(page):
    steps = page.get_by_role("group", name="Steps")
    steps.press("Home")
    slowest = RESNET.report["steps"]["per_step"]["max_ns"]
    assert nanoseconds(page.locator("#steps .note").inner_text()) == about(slowest)
    steps.press("End")
    steps.press("Enter")
    by_key = shown_span(page)
    page.get_by_role("button", name="Whole run").click()
    chart = place(page, ".step-times")
    page.mouse.click(chart["x"] + chart["width"] * 0.9, chart["y"] + 80)
    assert shown_span(page) == by_key
    assert by_key[1] < 2 * slowest


def test_a_flame_box_is_as_wide_as_its_time_and_a_click_zooms_to_it(page):
    full = box(page, "all").bounding_box()["width"]
    gpu_ns = RESNET.region("backward")["gpu_ns"]
    share = gpu_ns / RESNET.report["gpu"]["gpu_ns"]
    assert box(page, "backward").bounding_box()["width"] == about(full * share)
    box(page, "backward").click()
    assert box(page, "backward").bounding_box()["width"] == full
    assert nanoseconds(page.locator(".flame-detail b").inner_text()) == about(gpu_ns)
    expect(box(page, "forward")).to_have_count(0)
    page.get_by_role("button", name="Reset zoom").click()
    expect(box(page, "forward")).to_be_visible()


def test_the_flame_graph_works_by_keyboard_and_with_other_values(page):
    flame, chosen = page.locator(".flame"), page.locator(".flame-detail code")
    for key in ["ArrowDown", "ArrowDown", "ArrowRight", "Enter"]:
        flame.press(key)
    expect(chosen).to_have_text("forward")
    expect(box(page, "backward")).to_have_count(0)
    flame.press("Escape")
    expect(chosen).to_have_text("all")
    page.get_by_role("button", name="Launches").click()
    kernels = RESNET.report["gpu"]["kernels"]
    expect(page.locator(".flame-detail b")).to_have_text(f"Launches {kernels:,} (100%)")


def test_a_search_marks_its_matches_and_counts_nested_ones_once(page):
    search, found = page.get_by_label("Search frames"), page.locator(".found")
    search.fill("FORWARD")  # A region, with TorchScript functions of the same name inside it.
    assert page.locator(".box.match").count() > 2
    assert nanoseconds(found.inner_text()) == about(RESNET.region("forward")["gpu_ns"])
    search.fill("aten::convolution_backward")
    search.press("Enter")
    expect(page.locator(".flame-detail code")).to_have_text("aten::convolution_backward")
    search.fill("(.*")
    expect(found).to_have_text("No match")
    search.fill("")
    expect(page.locator(".match, .no-match")).to_have_count(0)


def test_tables_sort_by_value_and_not_by_its_spelling(page):
    page.get_by_role("tab", name="Kernels").click()
    page.get_by_role("button", name="Show all").click()
    kernels = RESNET.report["kernels"]
    times = sorted((kernel["gpu_ns"] for kernel in kernels), reverse=True)
    assert [nanoseconds(cell) for cell in column(page, "GPU")] == about(times)
    launches = [f"{count:,}" for count in sorted(kernel["count"] for kernel in kernels)]
    header = page.locator("th", has_text="launches")
    header.click()
    assert column(page, "launches") == launches[::-1]
    header.get_by_role("button").press("Enter")
    assert column(page, "launches") == launches
    expect(header).to_have_attribute("aria-sort", "ascending")


def test_the_filter_stays_when_the_arrow_keys_change_the_table(page):
    page.get_by_label("Filter rows").fill("Backward")
    page.get_by_role("tab", name="Regions").click()
    assert column(page, "region") == ["backward"]
    page.keyboard.press("ArrowRight")
    assert {"backward" in name.lower() for name in column(page, "operator")} == {True}


def test_the_theme_follows_the_system_until_the_button_is_pressed(show):
    light, dark = (show(RESNET.out, color_scheme=scheme) for scheme in ["light", "dark"])
    assert picture(light, ".gpu-lane") != picture(dark, ".gpu-lane")
    dark.locator("#theme").click()
    assert picture(light, ".gpu-lane") == picture(dark, ".gpu-lane")


def test_a_narrow_window_needs_no_sideways_scrolling(show):
    page = show(RESNET.out, width=360)
    page.get_by_role("tab", name="Kernels").click()
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_filter_applies_and_the_page_says_so(show):
    page = show(RESNET.out, "--steps", "1")
    expect(page.locator(".warning")).to_contain_text("This page covers only step 1.")
    page.get_by_role("button", name="Launches").click()
    kernels = RESNET.report["gpu"]["kernels"] // RESNET.report["steps"]["count"]
    expect(page.locator(".flame-detail b")).to_have_text(f"Launches {kernels:,} (100%)")


def test_a_region_filter_warns_that_other_work_looks_idle(show):
    page = show(RESNET.out, "--region", "forward")
    expect(page.locator(".warning")).to_contain_text("Other GPU work counts as idle time")
    expect(box(page, "backward")).to_have_count(0)


def test_the_page_may_run_and_load_nothing_else(page, complaints):
    refused = page.evaluate("""async () => {
        const refused = [];
        addEventListener("securitypolicyviolation", (it) => refused.push(it.effectiveDirective));
        try { document.body.innerHTML = "<b>"; } catch {}
        await fetch("data:,").catch(() => {});
        while (refused.length < 2) await new Promise(requestAnimationFrame);
        return refused.sort();
    }""")
    assert refused == ["connect-src", "require-trusted-types-for"]
    complaints.clear()
