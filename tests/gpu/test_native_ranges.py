"""NVTX ranges of a native library, coming into our trace."""

from collections import Counter

import pytest

from harness.programs import end, launched

NATIVE = [
    "native",
    "wide é世",
    "library:registered",
    "library:crossing",
    "crossed",
    "started",
    "library:started",
]


@pytest.fixture(scope="module")
def run(module_jvm, each_jdk):
    return each_jdk.run(module_jvm, "NativeRanges")


def test_each_native_range_and_each_java_region_appears_exactly_once(run):
    found = Counter(
        (event["name"], event.get("args", {}).get("origin"))
        for event in run.slices("user_annotation")
    )
    assert found == {
        **{(name, "nvtx"): 1 for name in NATIVE},
        ("java", None): 1,
        ("unbalanced", None): 1,
    }


def test_the_report_agrees(run):
    found = {name: (r["origin"], r["calls"], r["unfinished"]) for name, r in run.regions.items()}
    assert found == {
        **dict.fromkeys(NATIVE, ("nvtx", 1, 0)),
        **dict.fromkeys(["java", "unbalanced"], ("java", 1, 0)),
    }
    assert run.report["marks"] == [{"name": "native mark", "count": 1}]


def test_kernels_belong_to_native_ranges_too(run):
    regions = ["native", "java", "library:registered", "crossed", "unbalanced"]
    assert launched(run) == dict.fromkeys(enumerate(regions, 1), 1)
    assert run.region("java")["kernels"] == 2


def test_a_native_range_nests_in_the_java_region_that_called_it(run):
    [java], [native] = (run.slices("user_annotation", name) for name in ("java", "native"))
    assert native["tid"] == java["tid"]
    assert java["ts"] <= native["ts"] <= end(native) <= end(java)
