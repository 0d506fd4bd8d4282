"""Reads figures and pictures off a report's page."""

import re

import pytest

UNITS = {"ns": 1, "µs": 1e3, "ms": 1e6, "s": 1e9}
MARKUP = "</script><!--<script>alert(1)</script><img src=x onerror=alert(2)>&amp;\"'{json}"


def nanoseconds(text):
    value, unit = re.search(r"([\d.]+) (ns|µs|ms|s)\b", text).groups()
    return float(value) * UNITS[unit]


def about(exact):
    """As three digits give it."""
    return pytest.approx(exact, rel=0.006)


def shown_span(page):
    """Its start and its length."""
    text = page.locator(".shown-span").inner_text()
    return nanoseconds(text), nanoseconds(text.split("(")[1])


def picture(page, canvas):
    return page.locator(canvas).first.evaluate("canvas => canvas.toDataURL()")


def place(page, selector):
    page.locator(selector).first.scroll_into_view_if_needed()
    return page.locator(selector).first.bounding_box()


def column(page, title):
    index = page.locator("th").all_inner_texts().index(title)
    return page.locator(f"td:nth-child({index + 1})").all_text_contents()
