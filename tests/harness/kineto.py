"""Reads a trace of PyTorch's own profiler, and ours, into a form in which they can be compared."""

import functools
import re
from collections import Counter
from dataclasses import dataclass

from harness.recording import Json


@dataclass(frozen=True)
class Kernel:
    name: str
    operator: str | None
    region: str | None
    microseconds: float

    @property
    def function(self) -> str:
        return function_of(self.name)


def slices(events: list[Json], category: str) -> list[Json]:
    found = (e for e in events if e["ph"] == "X" and e.get("cat") == category)
    return sorted(found, key=lambda e: e["ts"])


def our_kernels(events: list[Json]) -> list[Kernel]:
    return [
        Kernel(k["name"], k["args"].get("operator"), k["args"].get("region"), k["dur"])
        for k in slices(events, "kernel")
    ]


def kineto_kernels(events: list[Json]) -> list[Kernel]:
    """A kernel's region is the annotation, on any thread, during which its operator began."""
    operators, annotations = operators_by_id(events), slices(events, "user_annotation")

    def describe(kernel: Json) -> Kernel:
        operator = operators.get(kernel["args"].get("External id"))
        if operator is None:
            return Kernel(kernel["name"], None, None, kernel["dur"])
        around = (a["name"] for a in annotations if 0 <= operator["ts"] - a["ts"] <= a["dur"])
        return Kernel(kernel["name"], operator["name"], next(around, None), kernel["dur"])

    return [describe(kernel) for kernel in slices(events, "kernel")]


def operators_by_id(events: list[Json]) -> dict[int, Json]:
    return {e["args"]["External id"]: e for e in slices(events, "cpu_op")}


def operator_calls(events: list[Json]) -> Counter[str]:
    return Counter(e["name"] for e in slices(events, "cpu_op"))


def backward_links(events: list[Json]) -> Counter[tuple[str | None, ...]]:
    """How many arrows lead from each forward operator to each backward one."""
    starting = {(e["tid"], e["ts"]): e["name"] for e in slices(events, "cpu_op")}
    arrows: dict[object, dict[str, str | None]] = {}
    for e in events:
        if e.get("cat") == "fwdbwd":
            arrows.setdefault(e["id"], {})[e["ph"]] = starting.get((e["tid"], e["ts"]))
    return Counter((ends.get("s"), ends.get("f")) for ends in arrows.values())


@functools.cache
def function_of(name: str) -> str:
    """A kernel's own name, without the scopes and types that demanglers spell differently."""
    if mangled := re.match(r"_ZN?(.*)", name):
        # Kineto leaves long names mangled. Each part of the qualified name follows its length.
        rest = mangled[1]
        while part := re.match(r"L?(\d+)(.*)", rest):
            name, rest = part[2][: int(part[1])], part[2][int(part[1]) :]
        return name
    removed = 1
    while removed:
        name, removed = re.subn(r"<[^<>()]*>|\([^()]*\)", "", name)
    return re.split("[ :]", name.strip())[-1]
