"""Kernels that overlap, on several streams and, by programmatic dependent launch, on one."""

from collections import defaultdict
from itertools import combinations, pairwise

import pytest

from harness.programs import MS

LENGTHS = [400 * MS, 420 * MS, 440 * MS, 460 * MS]


@pytest.fixture(scope="module")
def run(module_jvm, target):
    # The fake has no dependent launches, and is told how far a stream's kernels overlap.
    return target.run(module_jvm, "Overlaps", env={"FAKE_CUDA_STREAM_OVERLAP_NS": 390 * MS})


def extent(event):
    start = round(event["ts"] * 1000)
    return start, start + round(event["dur"] * 1000)


@pytest.mark.parametrize(("region", "streams"), [("streams", 4), ("one stream", 1)])
def test_each_kernel_keeps_its_length_and_its_region(run, region, streams):
    if streams == 1 and float(run.report["devices"][0]["compute_capability"]) < 9:
        pytest.skip("dependent launches need compute capability 9.0")
    names = [f"{region} {index}" for index in range(4)]
    kernels = [k for name in names for k in run.slices("kernel") if k["args"].get("region") == name]
    assert [k["dur"] * 1000 for k in kernels] == pytest.approx(LENGTHS, rel=0.02)
    assert len({k["args"]["stream"] for k in kernels}) == streams
    assert any(extent(later)[0] < extent(earlier)[1] - MS for earlier, later in pairwise(kernels))
    assert run.region(region)["gpu_ns"] == sum(run.region(name)["gpu_self_ns"] for name in names)
    assert run.lost == {}


def test_no_two_slices_of_a_row_cross_which_perfetto_would_drop(run):
    rows = defaultdict(list)
    for event in run.events:
        if event["ph"] == "X":
            rows[event["pid"], event["tid"]].append(extent(event))
    pairs = [pair for row in rows.values() for pair in combinations(sorted(row), 2)]
    assert [(a, b) for a, b in pairs if a[0] < b[0] < a[1] < b[1]] == []
    assert len(run.slices("kernel")) == run.report["gpu"]["kernels"] >= 5


def test_busy_time_is_the_union(run):
    extents = [extent(kernel) for kernel in run.slices("kernel")]
    edges = sorted({time for both in extents for time in both})
    covered = [(a, b) for a, b in pairwise(edges) if any(s <= a and b <= e for s, e in extents)]
    gpu = run.report["gpu"]
    assert gpu["busy_ns"] == sum(b - a for a, b in covered) < gpu["gpu_ns"]
    assert gpu["gpu_ns"] == sum(end - start for start, end in extents)
