import pytest

from harness.memory import pool
from harness.programs import MS, fake


@pytest.fixture(scope="module")
def run(module_jvm):
    return fake(devices=3).run(module_jvm, "Devices")


def test_each_device_has_its_own_busy_time(run):
    busy = {device["name"]: device["busy_ns"] / MS for device in run.report["devices"]}
    assert busy.pop("Fake GPU 1", 0) == 0
    assert busy == pytest.approx({"Fake GPU 0": 10.15, "Fake GPU 2": 30}, abs=0.01)


def test_each_device_has_its_own_named_rows(run):
    names = {e["pid"]: e["args"]["name"] for e in run.events if e["name"] == "process_name"}
    first, third = run.slices("kernel")
    assert (first["args"]["device"], first["args"]["region"]) == (0, "on first")
    assert (third["args"]["device"], third["args"]["region"]) == (2, "on third")
    assert "Fake GPU 0" in names[first["pid"]]
    assert "Fake GPU 2" in names[third["pid"]]
    assert str(third["args"]["stream"]) in run.thread_name(third)


def test_a_peer_copy_is_counted_once_with_its_bytes(run):
    [copy] = run.report["copies"]
    assert (copy["direction"], copy["count"], copy["bytes"]) == ("PtoP", 1, 3_000_017)
    assert run.region("across")["copied_bytes"] == 3_000_017
    assert run.lost == {}


def test_memory_counts_on_the_device_of_its_stream_or_pool_and_not_the_current_one(jvm):
    run = fake(devices=3).run(jvm, "Allocations", "devices")
    live = [pool(run, "device", device)["live_bytes"] for device in range(3)]
    assert live == [500_009, 3_000_017 + (2 << 20), 1_000_003 + 2_000_003]
