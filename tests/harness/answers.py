"""Reads what the program Questions prints."""

import re
from typing import Any, NamedTuple

from harness.jvm import Run

UNKNOWN = -1


class Device(NamedTuple):
    ordinal: int
    name: str
    uuid: str
    capability: str
    total: int
    free: int
    used: int


def answers(run: Run, label: str) -> list[tuple[Any, ...]]:
    """The values of each line with this label."""
    lines = (line.split("\t") for line in run.stdout.splitlines())
    return [tuple(map(_parse, values)) for first, *values in lines if first == label]


def devices(run: Run, label: str = "device") -> list[Device]:
    return [Device(*values) for values in answers(run, label)]


def by_name(run: Run, label: str) -> dict[str, tuple[Any, ...]]:
    return {name: tuple(values) for name, *values in answers(run, label)}


def assert_off(run: Run, source: str, pattern: str) -> None:
    on, detail = by_name(run, "state")[source]
    assert not on and re.search(pattern, detail), detail


def _parse(text: str) -> object:
    if re.fullmatch(r"-?\d+", text):
        return int(text)
    return {"true": True, "false": False}.get(text, text)
