import pytest

BYTES = {
    "pageable up": 1_000_003,
    "pageable down": 500_009,
    "pinned up": 3 * 8_388_617,
    "pinned down": 1,
    "on device": 4_194_319,
    "nothing": 0,
    "memset": 0,
}


@pytest.fixture(scope="module")
def run(module_jvm, target):
    return target.run(module_jvm, "Copies")


def test_each_region_has_exactly_its_bytes(run):
    assert {name: row["copied_bytes"] for name, row in run.regions.items()} == BYTES
    assert run.lost == {}


def test_the_trace_has_the_same_bytes(run):
    found = dict.fromkeys(BYTES, 0)
    for copy in run.slices("gpu_memcpy"):
        found[copy["args"]["region"]] += copy["args"]["bytes"]
    assert found == BYTES


def test_copies_are_told_apart_by_direction_and_memory(run):
    found = {
        (row["direction"], row["source"], row["destination"]): (row["count"], row["bytes"])
        for row in run.report["copies"]
    }
    assert found == {
        ("HtoD", "pageable", "device"): (1, BYTES["pageable up"]),
        ("DtoH", "device", "pageable"): (1, BYTES["pageable down"]),
        ("HtoD", "pinned", "device"): (3, BYTES["pinned up"]),
        ("DtoH", "device", "pinned"): (1, BYTES["pinned down"]),
        ("DtoD", "device", "device"): (1, BYTES["on device"]),
    }


def test_bandwidth_is_bytes_over_gpu_time(run):
    rows = run.report["copies"]
    assert rows
    assert [row["bytes_per_second"] for row in rows] == [
        pytest.approx(row["bytes"] / row["gpu_ns"] * 1e9, rel=0.001) for row in rows
    ]


def test_a_memset_has_exactly_its_bytes(run):
    [memset] = run.slices("gpu_memset")
    assert (memset["args"]["bytes"], memset["args"]["region"]) == (2_000_000, "memset")
    assert run.report["memsets"]["bytes"] == 2_000_000
    assert run.region("memset")["memsets"] == 1


def test_a_blocking_copy_counts_as_waiting(jvm, targets):
    run = targets["jdk17"].run(jvm, "BlockingCopy")
    [call] = (row for row in run.report["calls"] if row["name"].startswith("cuMemcpy"))
    assert run.region("download")["wait_ns"] == call["host_ns"] > 0
