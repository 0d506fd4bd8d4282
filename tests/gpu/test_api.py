"""GpuProf's devices(), memory(), state() and report()."""

import re
import subprocess

import pytest

from harness.answers import UNKNOWN, answers, assert_off, by_name, devices
from harness.programs import launched

MIB = 1 << 20
GIB = 1 << 30


@pytest.fixture(scope="module")
def listed(module_jvm, each_jdk):
    return each_jdk.run(module_jvm, "Questions", "devices")


@pytest.fixture(scope="module")
def allocated(module_jvm, target):
    return target.run(module_jvm, "Questions", "memory")


def test_devices_are_the_same_before_and_after_cuda_starts(listed):
    before, started = ([d[:5] for d in devices(listed, at)] for at in ("before CUDA", "started"))
    assert before and before == started
    assert launched(listed) == {(3, "after"): 1}


def test_devices_agree_with_the_trace(listed):
    expected = [
        (d["id"], d["name"], f"{d['computeMajor']}.{d['computeMinor']}", d["totalGlobalMem"])
        for d in listed.trace["deviceProperties"]
    ]
    found = [(d.ordinal, d.name, d.capability, d.total) for d in devices(listed, "started")]
    assert found == expected


def test_an_allocation_moves_bytes_from_free_to_used(listed):
    before, after = devices(listed, "started")[0], devices(listed, "allocated")[0]
    assert after.used - before.used == pytest.approx(GIB, abs=16 * MIB)
    assert before.free - after.free == pytest.approx(GIB, abs=16 * MIB)
    assert after.free + after.used == pytest.approx(after.total, rel=0.02)


def test_listing_devices_does_not_start_cuda(jvm, targets):
    run = targets["jdk17"].run(jvm, "Questions", "idle")
    assert devices(run)[0].free > 0
    assert_off(run, "cuda", "did not start CUDA")
    state = by_name(run, "state")
    assert state["devices"][0] and state["nvml"][0]


@pytest.mark.real_gpu
def test_devices_agree_with_nvidia_smi(listed):
    query = ["nvidia-smi", "--query-gpu=uuid,name,compute_cap", "--format=csv,noheader"]
    known = subprocess.run(query, capture_output=True, text=True, check=True).stdout.splitlines()
    for device in devices(listed, "before CUDA"):
        assert f"GPU-{device.uuid}, {device.name}, {device.capability}" in known


@pytest.mark.real_gpu
def test_hidden_devices_are_not_listed(jvm, targets):
    run = targets["jdk17"].run(jvm, "Questions", "idle", env={"CUDA_VISIBLE_DEVICES": ""})
    assert devices(run) == []
    assert_off(run, "devices", "CUDA_VISIBLE_DEVICES")


def test_the_state_follows_cuda_and_the_recording(jvm, target):
    run = target.run(jvm, "Questions", "state")
    states = [by_name(run, label) for label in ("before CUDA", "started", "stopped")]
    assert [state["recording"][0] for state in states] == [True, True, False]
    assert [state["cuda"][0] for state in states] == [False, True, True]
    assert states[1]["cuda"][1] == run.report["gpu"]["detail"]


def test_a_report_has_the_work_queued_before_it_and_recording_goes_on(jvm, target):
    run = target.run(jvm, "Questions", "report")
    early, late = ("\n".join(line for (line,) in answers(run, at)) for at in ("early", "late"))
    assert "2 kernels" in early and re.search(r"spin +< +queued", early)
    assert run.trace["deviceProperties"][0]["name"] in early
    assert "3 kernels" in late and re.search(r" second$", late, re.MULTILINE)
    assert launched(run) == {(1, "first"): 1, (2, "second"): 1}
    assert run.lost == {}


def test_threads_may_ask_at_once_while_recording_stops_and_starts(jvm, targets):
    run = targets["jdk17"].run(jvm, "Questions", "crowd")
    assert answers(run, "sound") == [(True,)] * 12
    assert answers(run, "launches") == [(run.report["gpu"]["kernels"], 0)]
    assert run.lost == {} and run.agent_lines == []


def test_memory_levels_are_exact(allocated):
    assert by_name(allocated, "first") == {
        "all": (5_000_011, 8_000_028),
        "device 0": (5_000_011, 8_000_028),
        "managed": (0, 500_009),
        "pinned": (600_011, 600_011),
    }


def test_a_reset_lowers_each_peak_to_its_level_and_spares_the_report(allocated):
    levels = by_name(allocated, "first")
    assert by_name(allocated, "reset") == {name: (now, now) for name, (now, _) in levels.items()}
    assert by_name(allocated, "last")["all"] == (5_000_011, 5_000_211)
    pools = {pool["kind"]: pool for pool in allocated.report["memory"]["pools"]}
    assert pools["device"]["peak_bytes"] == 8_000_028


def test_recent_records_are_the_allocations_and_frees_in_order(allocated):
    assert answers(allocated, "record") == [
        ("allocate", "PLAIN", 5_000_011, 0, "weights"),
        ("allocate", "PLAIN", 3_000_017, 0, "scratch"),
        ("free", "PLAIN", 3_000_017, 0, "scratch"),
        ("allocate", "MANAGED", 500_009, UNKNOWN, "-"),
        ("free", "MANAGED", 500_009, UNKNOWN, "-"),
        ("allocate", "PINNED", 600_011, UNKNOWN, "-"),
    ]
    in_time, addresses = zip(*answers(allocated, "when and where"), strict=True)
    assert all(in_time) and addresses[0] != addresses[1] == addresses[2]


def test_only_the_latest_records_are_kept(allocated):
    assert answers(allocated, "kept") == [(256, 2 * sum(range(73, 201)))]
