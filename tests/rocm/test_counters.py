"""Counters on the fake, whose values tests/fake-rocm/sdk/counters.c explains."""

import re
from collections import Counter

import pytest

from harness import gpuprof
from harness.device import counters, during
from harness.modules import inside
from harness.programs import launched
from harness.recording import parse_json
from harness.rocm import FAKE_ROOT, SERIALIZED, complaints, fake_rocm, means, told

# 1024 work-items in 16 waves.
SHAPE = "blocks=8 threads=128"
SPIN = "empty=1 wait sleep=300 region=spin spin=400 wait region=after sleep=50"


def count(jvm, options, steps, **settings):
    return fake_rocm(**settings).steps(jvm, f"{steps} wait", f"{options},export=off")


def listing(jvm, *words, **settings):
    env = jvm.environment(extra=fake_rocm(**settings).env)
    return parse_json(gpuprof("counters", "--gpu", "rocm", *words, "--json", env=env).stdout)


def test_the_sets_give_their_metrics_from_a_launch_for_each_pass(jvm):
    passes = listing(jvm, "occupancy+memory+roofline")["sets"][0]["passes"]
    run = count(jvm, "counters=on", f"{SHAPE} empty={2 * passes}")
    kernel = inside(run, "empty")
    assert kernel["launches_per_reading"] == passes > 1
    assert {counter["readings"] for counter in kernel["counters"] if counter["mean"]} == {2}
    expected = {
        "duration_ns": 1000,
        "dram_bytes": 12 * 1024,
        "fp32_flops": 7 * 1024,
        "fp64_flops": 0,
        "tensor_flops": 512 * 16,
        "instructions": 20 * 16,
        "active_threads_per_warp": 48,
        "l2_hit_pct": 25,
    }
    assert {name: means(kernel)[name] for name in expected} == pytest.approx(expected)
    assert (complaints(run), run.lost) == ([], {})


def test_that_every_kernel_runs_alone_is_said_once(jvm):
    steps = "spin=1 wait stop start spin=1"
    assert count(jvm, "counters=SQ_WAVES", steps).stderr.count(SERIALIZED) == 1


def test_a_name_is_summed_over_its_instances_unless_it_says_otherwise(jvm):
    names = "SQ_WAVES+SQ_INSTS.avg+SQ_INSTS.min+SQ_INSTS.max+GRBM_COUNT.max+VALUBusy"
    derived = "derive=per_wave=SQ_INSTS_VALU/SQ_WAVES"
    run = count(jvm, f"counters={names},{derived}", f"{SHAPE} empty=1")
    assert means(inside(run, "empty")) == {
        "SQ_WAVES": 16,
        "SQ_INSTS.avg": 80,
        "SQ_INSTS.min": 40,
        "SQ_INSTS.max": 160,
        "GRBM_COUNT.max": 2000,
        "VALUBusy": 25,
        "per_wave": 10,
    }


def test_counters_that_do_not_fit_together_take_two_passes_and_grids_stay_apart(jvm):
    turn = "threads=128 blocks=8 empty=1 blocks=16 empty=1 "
    kernel = inside(count(jvm, "counters=FETCH_SIZE+WRITE_SIZE", turn * 2), "empty")
    assert kernel["launches_per_reading"] == 2
    assert {it["grid"][0]: it["counters"] for it in kernel["configurations"]} == {
        8: {"FETCH_SIZE": 8, "WRITE_SIZE": 4},
        16: {"FETCH_SIZE": 16, "WRITE_SIZE": 8},
    }


def test_each_agent_has_one_config_for_each_pass_which_all_its_dispatches_share(jvm):
    steps = "device=0 empty=20 blocks=2 empty=20 wait stop start empty=20 wait device=1 empty=20"
    run = count(jvm, "counters=FETCH_SIZE+WRITE_SIZE", steps, gpus=2, tell="configs")
    uses = Counter(line for line in told(run) if line.startswith("used"))
    assert sorted(uses.values()) == [10, 10, 30, 30]
    assert len([line for line in told(run) if line.startswith("created")]) <= 8


def test_too_few_launches_are_counted_and_the_notice_does_not_offer_replay(jvm):
    run = count(jvm, "counters=FETCH_SIZE+WRITE_SIZE", "empty=1")
    [notice] = complaints(run)
    assert "2 passes" in notice and "replay=on" not in notice
    assert run.losses["counter_rounds_unfinished"] == 1


def test_only_the_picked_launches_are_counted_and_the_others_are_traced(jvm):
    picked = " ".join(f"blocks={width} empty=1" for width in (2, 3, 4, 5))
    options = "counters=SQ_WAVES,kernels=emp*,kernels_in=picked,launches=2-3"
    run = count(jvm, options, f"region=other empty=1 region=picked spin=1 {picked}")
    found = {it["grid"][0]: it["counters"] for it in inside(run, "empty")["configurations"]}
    assert {width: it["SQ_WAVES"] for width, it in found.items() if it} == {3: 3, 4: 4}
    assert {(1, "other"), (2, "picked"), (5, "picked")} <= launched(run).keys()
    assert (inside(run, "spin")["inspected"], run.lost) == ({}, {})


def test_an_unknown_counter_is_pointed_out_once_and_the_rest_goes_on(jvm):
    run = count(jvm, "counters=SQ_WAEVS+SQ_INSTS", "empty=1 wait device=1 empty=1", gpus=2)
    [notice] = complaints(run)
    assert re.search(r"SQ_WAEVS.*SQ_WAVES", notice)
    assert means(inside(run, "empty")) == {"SQ_INSTS": 20}


@pytest.mark.parametrize(
    ("options", "call"),
    [
        ("counters=SQ_WAVES", "iterate_agent_supported_counters"),
        ("counters=SQ_WAVES", "create_counter_config"),
        ("counters=SQ_WAVES", "configure_callback_dispatch_counting_service"),
        ("device_counters=sm", "configure_device_counting_service"),
        ("device_counters=sm", "sample_device_counting_service"),
    ],
)
def test_a_refusal_is_one_line_and_tracing_goes_on(jvm, options, call):
    run = count(jvm, options, "empty=2 wait sleep=300 empty=1", fail=f"{call}:40")
    [notice] = complaints(run)
    assert f"rocprofiler_{call}" in notice
    assert launched(run) == {(1, None): 3}


def test_the_devices_counters_follow_its_kernels(jvm):
    options = "device_counters=sm+tensor+GPU_UTIL,device_period=10ms"
    run = count(jvm, options, f"device=1 {SPIN}", gpus=3, hidden=1)
    assert [row["device"] for row in run.report["device_counters"]] == [1]
    found = {name: row["mean"] for name, row in during(run, "spin").items()}
    expected = {"sm_active": 100, "tensor_active": 10, "GPU_UTIL": 100}
    assert {name: found[name] for name in expected} == pytest.approx(expected, rel=0.1)
    assert counters(run)["GPU_UTIL"]["mean"] < 80
    assert (complaints(run), run.lost) == ([], {})


def test_the_devices_traffic_is_a_rate(jvm):
    run = count(jvm, "device_counters=dram,device_period=10ms", SPIN)
    found = during(run, "spin")
    rates = [found[name]["mean"] for name in ("dram_read", "dram_write")]
    assert rates == pytest.approx([80e9, 40e9], rel=0.1)
    assert complaints(run) == []


@pytest.mark.parametrize(
    "options", ["counters=on,pc=on", "device_counters=sm,pc=on", "counters=on,device_counters=sm"]
)
def test_modes_that_share_hardware_never_run_at_once(jvm, options):
    run = fake_rocm().steps(jvm, "empty=8 wait sleep=100", options, expect=None)
    assert "misuse" not in run.stderr
    first, second = (option.partition("=")[0] for option in options.split(","))
    assert any(first in line and second in line for line in run.agent_lines)


def test_the_command_lists_the_agents_counters_and_the_sets_passes(jvm):
    assert "SQ_WAVES" in [row["name"] for row in listing(jvm, "waves")["counters"]]
    [both] = listing(jvm, "FETCH_SIZE+WRITE_SIZE")["sets"]
    assert (both["passes"], both["problems"]) == (2, [])
    for name in ("occupancy", "memory", "roofline"):
        assert listing(jvm, name)["sets"][0]["problems"] == []


def test_the_command_takes_the_sdks_path(jvm):
    words = ["counters", "--gpu", "rocm", "--rocprofiler", FAKE_ROOT]
    assert "gfx942" in gpuprof(*words, env=jvm.environment()).stdout
