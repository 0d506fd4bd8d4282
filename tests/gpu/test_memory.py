"""The driver's allocations. programs.Allocations has the scenarios."""

import itertools

import pytest

from harness.memory import holders, pool, sites

GRANULE = 2 << 20
PITCH = 1024
# Each is allocated three times in a region of its name, and the last is freed.
SIZES = {
    "device": {
        "plain": 1_000_003,
        "rows": PITCH * 301,
        "async": 2_000_003,
        "thread": 70_001,
        "pool": 3_000_017,
        "virtual": 2 * GRANULE,
    },
    "managed": {"managed": 500_009},
    "pinned": {"pinned": 600_011, "portable": 700_001, "registered": 800_011},
}
TOTALS = ("allocations", "allocated_bytes", "frees", "freed_bytes", "live_count", "live_bytes")


@pytest.fixture(scope="module")
def kinds(module_jvm, target):
    return target.run(module_jvm, "Allocations", "kinds")


@pytest.fixture
def scenario(jvm, targets):
    return lambda name, **kwargs: targets["jdk17"].run(jvm, "Allocations", name, **kwargs)


def totals(row):
    return tuple(row[field] for field in TOTALS)


def curves(run):
    """The values of each series on the trace's counter tracks."""
    series = {}
    for event in sorted((e for e in run.events if e["ph"] == "C"), key=lambda e: e["ts"]):
        for key, value in event["args"].items():
            series.setdefault((event["pid"], event["name"], key), []).append(value)
    return series


@pytest.mark.parametrize("kind", SIZES)
def test_totals_are_exact_to_the_byte(kinds, kind):
    count, size = len(SIZES[kind]), sum(SIZES[kind].values())
    assert totals(pool(kinds, kind)) == (3 * count, 3 * size, count, size, 2 * count, 2 * size)
    assert kinds.lost == {}


def test_device_memory_is_told_apart_by_how_it_was_allocated(kinds):
    size = SIZES["device"]
    by_kind = pool(kinds, "device")["by_kind"]
    assert {
        kind: (row["allocations"], row["allocated_bytes"]) for kind, row in by_kind.items()
    } == {
        "plain": (6, 3 * (size["plain"] + size["rows"])),
        "async": (6, 3 * (size["async"] + size["thread"])),
        "pool": (3, 3 * size["pool"]),
        "virtual": (3, 3 * size["virtual"]),
    }


@pytest.mark.parametrize("kind", SIZES)
def test_what_is_live_has_its_region_and_java_line(kinds, kind):
    line = sites(kinds)
    expected = [(2 * size, 2, name, line[name]) for name, size in SIZES[kind].items()]
    live = pool(kinds, kind)["live"]
    assert holders(live, "bytes", "count", "region", "line") == sorted(expected, reverse=True)
    assert all(any("Allocations.main(" in frame for frame in row["stack"]) for row in live)


def test_a_sound_program_gets_no_warning(kinds):
    assert (kinds.report["memory"]["failures"], kinds.report["memory"]["growth"]) == ([], [])
    assert kinds.agent_lines == []


def test_the_peak_names_who_held_it(scenario):
    run = scenario("peak")
    line, device = sites(run), pool(run, "device")
    assert (device["peak_bytes"], device["live_bytes"]) == (13_000_000, 12_000_000)
    assert holders(device["at_peak"], "bytes", "count", "region", "line") == [
        (8_000_000, 4, "burst", line["burst"]),
        (5_000_000, 1, "weights", line["weights"]),
    ]


def test_the_trace_has_the_curve(scenario):
    found = curves(scenario("peak"))
    expected = [megabytes * 1_000_000 for megabytes in (9, 0, 5, 7, 9, 11, 13, 11, 9, 7, 5, 12)]
    changes = [
        [value for value, _ in itertools.groupby([0, *curve])][1:] for curve in found.values()
    ]
    assert expected in changes, found


def test_virtual_memory_is_live_until_it_is_both_released_and_unmapped(scenario):
    device = pool(scenario("mappings"), "device")
    assert holders(device["live"], "region", "bytes") == [
        ("retained, released, unmapped", 4 * GRANULE),
        ("unmapped", 2 * GRANULE),
        ("released", GRANULE),
    ]
    assert totals(device) == (7, 17 * GRANULE, 4, 10 * GRANULE, 3, 7 * GRANULE)


def test_another_thread_may_free(scenario):
    run = scenario("threads")
    device = pool(run, "device")
    assert totals(device) == (101, 10_000_307, 100, 10_000_300, 1, 7)
    assert device["peak_bytes"] == 100_003
    assert holders(device["live"], "region", "line") == [("keeper", sites(run)["kept"])]


def test_a_destroyed_context_frees_all_but_pools_and_virtual_memory(scenario):
    run = scenario("context")
    assert holders(pool(run, "device")["live"], "region", "bytes") == [
        ("async", 3_000_017),
        ("virtual", GRANULE),
        ("primary", 1_000_003),
    ]
    assert totals(pool(run, "managed")) == (1, 500_009, 1, 500_009, 0, 0)
    assert totals(pool(run, "pinned")) == (1, 600_011, 1, 600_011, 0, 0)


def test_an_allocation_keeps_its_site_across_a_stop_and_a_start(scenario):
    run = scenario("restart")
    line, device = sites(run), pool(run, "device")
    assert holders(device["live"], "bytes", "region", "line") == [
        (3_000_017, "kept", line["kept"]),
        (500_009, "new", line["new"]),
    ]
    assert (device["allocations"], device["allocated_bytes"]) == (4, 6_500_032)
    assert (device["peak_bytes"], device["live_bytes"]) == (6_000_023, 3_500_026)


def test_a_leak_is_blamed_on_its_line(scenario):
    run = scenario("leak")
    line = sites(run)["leak"]
    growth = run.report["memory"]["growth"]
    assert holders(growth, "kind", "region", "line", "bytes_per_step", "live_bytes") == [
        ("device", "step", line, 1_000_003, 20 * 1_000_003)
    ]
    assert line in (run.out / "report.txt").read_text()


def test_running_out_names_its_line_and_the_largest_holders(scenario):
    run = scenario("exhaust")
    line, failures = sites(run), run.report["memory"]["failures"]
    assert run.stdout.count("CUDA_ERROR_OUT_OF_MEMORY") == 2
    assert holders(failures, "kind", "bytes", "count", "region", "line", "live_bytes") == [
        ("device", 1 << 40, 2, "greedy", line["greedy"], 321_000_013)
    ]
    assert holders(failures[0]["holders"], "bytes", "line") == [
        (300_000_007, line["large"]),
        (20_000_003, line["freed later"]),
        (1_000_003, line["small"]),
    ]
    assert pool(run, "device")["allocations"] == 3
    assert line["greedy"] in (run.out / "report.txt").read_text()


def test_memory_off_leaves_the_kernels(scenario):
    run = scenario("leak", options="memory=off")
    assert not any(run.report["memory"].values())
    assert curves(run) == {}
    assert run.region("step")["kernels"] == 20
