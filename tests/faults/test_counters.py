"""Counters for each launch, on the fake, where a thread moves 12 bytes and does 7 FLOPs."""

import re
import shutil

import pytest

from harness import FakeCuda, gpuprof
from harness.paths import ROOT
from harness.programs import Target, alternating, fake, launched
from harness.recording import parse_json

LOAD = f"load={ROOT / 'tests/native/kernels.ptx'}"
# The fake takes three passes for these, each counter in one.
SETS = "counters=on"
# One counter that takes two passes by itself, and a third pass.
JOINED = "counters=lts__t_sector_hit_rate.pct+dram_bytes+fp32_flops"
each_kind_of_pass = pytest.mark.parametrize("counters", [SETS, JOINED])


def run_steps(jvm, options, steps, target=None):
    return (target or fake()).run(jvm, "Modules", LOAD, *steps.split(), options=options)


def profile(run, kernel="empty"):
    return parse_json(gpuprof("kernel", run.out, kernel, "--json").stdout)["kernel"]


def means(found):
    return {counter["name"]: counter["mean"] for counter in found["counters"]}


def readings(found):
    return max((counter["readings"] for counter in found["counters"]), default=0)


def bytes_by_grid(found):
    return {it["grid"][0]: it["counters"].get("dram_bytes") for it in found["configurations"]}


def notices(run):
    """The agent's, and the fake's about replays and counters that were not given back."""
    return run.agent_lines + re.findall(r"^fake: .*", run.stderr, re.MULTILINE)


def only_notice(run):
    (line,) = notices(run)
    return line


@pytest.mark.parametrize("major", [12, 13])
def test_the_sets_give_their_metrics_from_a_launch_for_each_pass(jvm, major):
    steps = "blocks=10 threads=100 launch=empty,6"
    run = run_steps(jvm, SETS, steps, Target(FakeCuda(major=major)))
    assert (notices(run), run.lost) == ([], {})
    found = profile(run)
    assert (found["inspected"], found["launches_per_reading"]) == ({"counters": 6}, 3)
    assert readings(found) == 2
    expected = {
        "duration_ns": 1000,
        "dram_bytes": 12_000,
        "peak_dram_bytes_per_s": 1e12,
        "fp32_flops": 7000,
        "peak_fp32_flops_per_s": 4096e9,
        "instructions": 500,
        "active_threads_per_warp": 24,
        "l2_hit_pct": 25,
        "tensor_flops": 0,
        "peak_tensor_flops_per_s": None,
    }
    assert {name: means(found)[name] for name in expected} == expected


@each_kind_of_pass
def test_kernels_grids_and_regions_that_take_turns_keep_their_passes_apart(jvm, counters):
    turn = "region=a blocks=1 launch=empty blocks=2 launch=empty blocks=3 launch=spin"
    run = run_steps(jvm, counters, f"{turn} region=b blocks=2 launch=empty " * 3)
    found = profile(run)
    assert bytes_by_grid(found) == {1: 12, 2: 24}
    by_region = {it["name"]: it["counters"]["fp32_flops"] for it in found["regions"]}
    assert by_region == {"a": 10.5, "b": 14}
    assert means(profile(run, "spin"))["fp32_flops"] == 21
    assert (notices(run), run.losses.get("counter_rounds_unfinished")) == ([], None)


@pytest.mark.parametrize(("options", "sessions"), [(SETS, 5), (f"{SETS},replay=on", 1)])
def test_kernels_that_take_turns_share_each_slow_change_of_configuration(jvm, options, sessions):
    steps = "blocks=1 launch=empty blocks=2 launch=empty blocks=3 launch=empty " * 6
    run = run_steps(jvm, options, steps, fake(tells_sessions=1))
    assert notices(run).count("fake: opened a session") == sessions
    assert bytes_by_grid(profile(run)).keys() == {1, 2, 3}


def test_a_counter_that_needs_two_passes_gets_them_from_two_launches(jvm):
    found = profile(run_steps(jvm, JOINED, "launch=empty,3"))
    assert means(found)["lts__t_sector_hit_rate.pct"] == 25


def test_too_few_launches_are_counted_and_the_notice_names_replay(jvm):
    run = run_steps(jvm, SETS, "launch=spin,2 launch=empty,4")
    assert re.search(r"spin has no counters: they take 3 passes.*replay=on", only_notice(run))
    assert run.losses["counter_rounds_unfinished"] == 2
    assert (readings(profile(run, "spin")), readings(profile(run))) == (0, 1)


def test_only_replay_runs_a_kernel_again(jvm):
    run = run_steps(jvm, f"{SETS},replay=on", "blocks=5 launch=empty")
    found = profile(run)
    assert (found["inspected"], found["launches_per_reading"]) == ({"replay": 1}, 1)
    assert (means(found)["dram_bytes"], means(found)["fp32_flops"]) == (60, 35)
    assert notices(run) == ["fake: replayed empty"]


def test_launches_that_are_not_picked_are_traced_as_ever(jvm):
    options = "counters=dram_bytes,kernels=emp*,kernels_in=even,launches=2-3"
    run = fake().run(jvm, "Launches", 10, options=options)
    assert {grid: it for grid, it in bytes_by_grid(profile(run)).items() if it} == {4: 48, 6: 72}
    assert alternating(10) - launched(run) == {(4, "even"): 1, (6, "even"): 1}
    assert (notices(run), run.lost) == ([], {})


def test_bare_names_and_derived_metrics_get_values_and_units(jvm):
    options = (
        "counters=dram__bytes_read+sm__throughput,replay=on,"
        "derive=per_sm=max(dram_bytes,1)/sm_count;never=1/fp64_flops;units=avg(dram__bytes)"
    )
    found = profile(run_steps(jvm, options, "threads=64 launch=empty"))
    assert {it["name"]: (it["mean"], it["unit"]) for it in found["counters"]} == {
        "dram__bytes_read.sum": (512, "bytes"),
        "sm__throughput.avg.pct_of_peak_sustained_elapsed": (0.05, "%"),
        "per_sm": (48, ""),
        "never": (None, ""),
        "units": (48, ""),
    }


def test_a_metric_of_constants_alone_needs_no_counters(jvm):
    run = run_steps(jvm, "derive=warps=sm_count*max_threads_per_sm/warp_size", "launch=empty")
    assert (means(profile(run)), notices(run)) == ({"warps": 1024}, [])


def test_an_unknown_counter_is_pointed_out_once_before_any_pick_and_the_rest_goes_on(jvm):
    options = "counters=dram__bytes_raed.sum+instructions,launches=3"
    run = run_steps(jvm, options, "launch=empty device=1", fake(devices=2))
    assert re.search(r"raed.sum, so it is left out.*is dram__bytes_read.sum", run.agent_lines[0])

    run = run_steps(jvm, options, f"launch=empty device=1 {LOAD} launch=empty,2", fake(devices=2))
    assert len(run.agent_lines) == 1
    assert list(means(profile(run))) == ["instructions"]


def test_a_list_with_nothing_known_leaves_plain_tracing(jvm):
    run = fake().run(jvm, "Launches", 3, options="counters=no__such")
    assert (len(run.agent_lines), launched(run)) == (1, alternating(3))


def test_a_counter_that_the_device_refuses_has_no_value(jvm):
    target = fake(unavailable_metric="dram__bytes_write.sum")
    run = run_steps(jvm, "counters=dram_bytes+dram_read_bytes", "launch=empty", target)
    assert "refuses dram__bytes_write.sum" in only_notice(run)
    assert means(profile(run)) == {"dram_bytes": None, "dram_read_bytes": 8}


def test_devices_keep_their_passes_apart_and_one_may_have_no_counters(jvm):
    steps = f"launch=empty,2 device=1 {LOAD} launch=empty,3 device=2 {LOAD} launch=empty,4"
    run = run_steps(jvm, SETS, steps, fake(devices=3, virtual_device=2))
    assert re.search(r"off on GPU 2.*virtual GPU.*on the host", only_notice(run))
    counted = {it["device"]: bool(it["counters"]) for it in profile(run)["configurations"]}
    assert counted == {0: False, 1: True, 2: False}
    assert run.report["gpu"]["kernels"] == 4


@each_kind_of_pass
def test_a_round_outlives_its_context(jvm, counters):
    steps = f"context {LOAD} launch=empty,2 destroy use=0 {LOAD} launch=empty"
    run = run_steps(jvm, counters, steps)
    assert (means(profile(run))["dram_bytes"], notices(run)) == (12, [])


def test_a_stop_ends_the_rounds_and_a_restart_counts_again(jvm):
    steps = "start launch=empty,4 stop launch=empty,5 start launch=empty,3 launch=spin stop"
    run = run_steps(jvm, f"{SETS},kernels=empty,start=manual", steps)
    found = profile(run)
    assert (found["inspected"], readings(found)) == ({"counters": 7}, 2)
    assert (run.losses["counter_rounds_unfinished"], run.lost, notices(run)) == (1, {}, [])
    assert len(run.slices("kernel", "spin")) == 1


def test_a_refused_launch_keeps_its_error_and_gives_no_reading(jvm):
    run = run_steps(jvm, "counters=dram_bytes", "threads=2000 launch=empty threads=2 launch=empty")
    assert (run.stdout, notices(run)) == ("refused 1\n", [])
    assert (readings(profile(run)), means(profile(run))) == (1, {"dram_bytes": 24})


def test_a_graph_is_captured_and_replayed_untouched(jvm):
    steps = "launch=spin capture launch=empty,2 captured replay wait launch=spin"
    run = run_steps(jvm, "counters=dram_bytes", steps)
    assert (run.stdout, len(run.slices("kernel", "empty"))) == ("", 2)
    assert readings(profile(run, "spin")) == 2


def test_threads_that_launch_at_once_each_get_their_own_counts(jvm):
    run = fake().run(jvm, "ManyThreads", 80, options="counters=dram_bytes,kernels=empty")
    found = profile(run)
    assert (readings(found), run.lost, notices(run)) == (80, {}, [])
    for it in found["configurations"]:
        assert it["counters"]["dram_bytes"] == 12 * it["grid"][1] * it["block"][0]


@pytest.mark.parametrize(
    ("settings", "advice"),
    [
        ({"profiler_error": 35}, r"PRIVILEGES \(35\).*root.*RestrictProfilingToAdminUsers=0"),
        ({"profiler_error": 26}, r"HARDWARE_BUSY \(26\).*dcgmi profile --pause"),
        ({"range_fault": "Enable"}, r"cuptiRangeProfilerEnable failed.*dcgmi"),
        ({"range_fault": "SetConfig"}, r"cuptiRangeProfilerSetConfig failed.*cupti=PATH"),
        ({"range_fault": "Start"}, r"cuptiRangeProfilerStart failed.*no memory"),
    ],
)
def test_counters_that_cannot_start_get_one_line_and_tracing_goes_on(jvm, settings, advice):
    run = fake(**settings).run(jvm, "Launches", 4, options=SETS)
    assert re.search(advice, only_notice(run))
    assert (run.stdout, launched(run), run.lost) == ("done\n", alternating(4), {})
    said = gpuprof("doctor", env=jvm.environment(FakeCuda(settings=settings))).stdout
    assert re.search(rf"note Counters .*PC sampling.*{advice}", said)


@pytest.mark.parametrize("call", ["Stop", "DecodeData"])
def test_a_failure_after_a_launch_keeps_what_came_before(jvm, call):
    target = fake(range_fault=call, range_fault_after=1)
    run = target.run(jvm, "Launches", 4, options="counters=dram_bytes")
    assert f"cuptiRangeProfiler{call} failed" in only_notice(run)
    assert means(profile(run)) == {"dram_bytes": 12}
    assert launched(run) == alternating(4) - alternating(2)


def test_a_kernel_that_cupti_misses_is_counted_as_lost(jvm):
    run = run_steps(jvm, "counters=dram_bytes", "launch=empty,2", fake(range_fault="no_range"))
    assert "counted nothing" in only_notice(run)
    assert (run.lost, readings(profile(run))) == ({"counter_passes_spoiled": 2}, 0)


def test_passes_that_cupti_does_not_join_give_no_reading(jvm):
    run = run_steps(jvm, JOINED, "launch=empty,4", fake(range_fault="no_resume"))
    assert re.search(r"did not join.*replay=on", only_notice(run))
    assert readings(profile(run)) == 0


def test_cuptis_helper_libraries_are_found_beside_it_or_named(jvm, tmp_path):
    cuda = FakeCuda(with_cupti=False)
    run = run_steps(jvm, f"{SETS},cupti={cuda.cupti}", "launch=empty,3", Target(cuda))
    assert readings(profile(run)) == 1

    alone = shutil.copy(cuda.cupti, tmp_path)
    run = Target(cuda).run(jvm, "Launches", 3, options=f"{SETS},cupti={alone}")
    assert re.search(r"needs libnvperf_host.so.*pip install", only_notice(run))
    assert launched(run) == alternating(3)


def test_a_cupti_without_the_range_profiler_still_traces(jvm, tmp_path):
    cuda = FakeCuda()
    old = tmp_path / cuda.cupti.name
    old.write_bytes(cuda.cupti.read_bytes().replace(b"RangeProfilerEnable", b"RangeProfilerAbsent"))
    run = Target(cuda).run(jvm, "Launches", 3, options=f"{SETS},cupti={old}")
    assert re.search(r"lacks cuptiRangeProfilerEnable.*CUDA 12\.6", only_notice(run))
    assert launched(run) == alternating(3)
