"""PC sampling on the fake, whose launches yield known samples."""

import re

import pytest

from harness.modules import inside, notices, samples, source, traced
from harness.rocm import (
    KERNELS_CODE,
    SAMPLES_PER_LAUNCH,
    SAMPLING_CONSENT,
    fake_rocm,
    hot_line,
    told,
)

WAITCNT, ALU_DEPENDENCY, OF_A_FUTURE_CHIP = 3, 2, 15


def sample(jvm, steps, options="pc=on", env=None, **settings):
    return fake_rocm(**settings).steps(jvm, f"{steps} wait", f"{options},export=off", env=env)


def test_every_sample_is_counted_once_at_its_instruction_with_its_reason(jvm):
    script = [(8, WAITCNT, 9), (8, 0, 2), (12, ALU_DEPENDENCY, 3), (16, OF_A_FUTURE_CHIP, 1)]
    setting = ",".join(f"spin:{offset}:{reason}:{count}" for offset, reason, count in script)
    run = sample(jvm, "spin=1 spin=1 empty=1", "pc=continuous", samples=setting)
    spin = inside(run, "spin")
    found = {
        (row["offset"], stall["class"]): stall["samples"]
        for row in spin["instructions"]
        for stall in row["stalls"]
    }
    assert found == {(8, "memory"): 18, (8, "issued"): 4, (12, "compute"): 6, (16, "other"): 2}
    assert spin["samples"]["count"] == 30
    assert (samples(run, "empty"), traced(run), run.lost, notices(run)) == (0, 3, {}, [])


def test_stochastic_is_preferred_then_host_traps_and_a_gpu_with_neither_is_skipped(jvm):
    steps = " ".join(f"device={device} spin=1 wait" for device in range(5))
    offers = "both,host_trap,neither,stochastic,unavailable"
    run = sample(jvm, steps, gpus=5, sampling=offers, tell="sampling")
    chosen = {int(words[1]): words[3] for words in map(str.split, told(run))}
    assert chosen == {0: "stochastic", 1: "host_trap", 3: "stochastic"}
    is_on, detail = source(run, "pc")
    assert is_on and re.search("GPU 0: stochastic.*GPU 1: host trap.*GPU 3: stochastic", detail)
    assert "GPU 2" in " ".join(notices(run)) and "GPU 4" in " ".join(notices(run))
    assert (samples(run, "spin"), traced(run)) == (3 * SAMPLES_PER_LAUNCH, 5)


def test_host_traps_say_where_but_not_why(jvm):
    spin = inside(sample(jvm, "spin=1", sampling="host_trap"), "spin")
    assert (spin["lines"][0]["line"], spin["samples"]["count"]) == (hot_line(), SAMPLES_PER_LAUNCH)
    classes = {stall["class"] for row in spin["instructions"] for stall in row["stalls"]}
    assert classes == {"untold"}
    assert "sampled warps" not in str(spin["verdict"])


def test_no_advice_names_an_option_that_rocm_refuses(jvm):
    advice = " ".join(inside(sample(jvm, "spin=1"), "spin")["verdict"]["next"])
    assert "counters=" in advice and not re.search("replay=|instructions=", advice)


def test_the_period_reaches_the_sdk(jvm):
    run = sample(jvm, "spin=1", "pc=on,pc_period=4096", tell="sampling")
    assert told(run) == ["GPU 0 samples stochastic every 4096"]


def test_without_amds_switch_one_line_names_it_and_tracing_goes_on(jvm):
    run = sample(jvm, "spin=1", env={SAMPLING_CONSENT: 0})
    [notice] = notices(run)
    assert SAMPLING_CONSENT in notice
    assert (samples(run, "spin"), traced(run)) == (0, 1)


@pytest.mark.parametrize("call", ["create_buffer", "configure_pc_sampling_service"])
def test_a_refusal_is_one_line_and_tracing_goes_on(jvm, call):
    run = sample(jvm, "spin=1", fail=f"{call}:1")
    [notice] = notices(run)
    assert f"rocprofiler_{call}" in notice
    assert traced(run) == 1


def test_drops_are_counted_once_though_the_sdk_adds_them_up(jvm):
    run = sample(jvm, "spin=1 wait stop start " * 3, samples_dropped=7)
    assert run.losses["pc_samples_dropped"] == 21
    assert samples(run, "spin") == 3 * SAMPLES_PER_LAUNCH


def test_invalid_samples_are_counted_and_belong_to_no_kernel(jvm):
    run = sample(jvm, "spin=1 spin=1", samples_invalid=3)
    assert (samples(run, "spin"), list(run.losses.values())) == (2 * SAMPLES_PER_LAUNCH, [6])


def test_more_samples_than_the_buffer_takes_all_arrive_from_a_newer_sdk(jvm):
    run = sample(jvm, "spin=1", samples=f"spin:0:{WAITCNT}:300000", record_growth=16)
    assert (samples(run, "spin"), run.lost) == (300_000, {})


def test_only_what_is_launched_while_recording_is_sampled(jvm):
    run = sample(jvm, "spin=1 stop empty=5 wait start spin=1")
    assert samples(run, "spin") == 2 * SAMPLES_PER_LAUNCH
    assert [row["name"] for row in run.report["kernels"]] == ["spin"]


@pytest.mark.parametrize("mapped", [0, 1])
def test_lines_come_from_a_part_of_a_file_with_an_odd_name_after_it_is_unloaded(jvm, mapped):
    bundle = jvm.folder / "a b#c%20&é.co"
    bundle.write_bytes(bytes(8192) + KERNELS_CODE.read_bytes() + b"more")
    steps = [f"load={bundle}", "spin=1", "wait", "unload"]
    run = fake_rocm(files_mapped=mapped).run(jvm, "HipSteps", *steps, options="pc=on")
    bundle.unlink()
    hottest = inside(run, "spin")["lines"][0]
    assert (hottest["line"], hottest["samples"]) == (hot_line(), SAMPLES_PER_LAUNCH)
