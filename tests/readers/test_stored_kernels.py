"""The stored recordings of examples/kernels, from a real GPU, against their arithmetic."""

from collections import Counter

import pytest

from harness import ROOT, Recording, gpuprof, kernels
from harness.kernels import KERNELS, counters
from harness.modules import code_files, inside
from harness.recording import parse_json
from harness.stored import without_paths

COUNTED = Recording(ROOT / "examples/recordings/kernels-counters")
SAMPLED = Recording(ROOT / "examples/recordings/kernels-instructions-and-samples")
each_kernel = pytest.mark.parametrize("kernel", KERNELS)


@each_kernel
@pytest.mark.parametrize("recording", [COUNTED, SAMPLED], ids=["counted", "sampled"])
def test_each_kernel_is_diagnosed_rightly_in_its_region(recording, kernel):
    found = inside(recording, kernel)
    assert found["verdict"]["limit"] == KERNELS[kernel].limit
    assert [region["name"] for region in found["regions"]] == [f"Main.{kernel}"]


@each_kernel
def test_the_hottest_line_is_the_planted_one(kernel):
    printed = gpuprof("kernel", SAMPLED.out, kernel, "--json", "--source", kernels.SOURCE.parent)
    found = parse_json(printed.stdout)["kernel"]
    hottest = found["lines"][0]
    assert hottest["line"] == KERNELS[kernel].line
    assert hottest["text"].endswith(KERNELS[kernel].comment)
    assert hottest["samples"] > found["samples"]["placed"] / 2


def test_warps_that_only_wait_for_their_turn_count_for_the_kernel_and_for_no_line():
    found = inside(SAMPLED, "refine")
    samples, (most, *_) = found["samples"], found["samples"]["stalls"]
    assert (most["class"], most["samples"]) == ("ready", samples["count"] - samples["placed"])
    assert sum(row["samples"] for row in found["instructions"]) == samples["placed"]


@each_kernel
def test_counters_and_instruction_counts_agree_with_the_arithmetic_and_each_other(kernel):
    counted, patched = counters(inside(COUNTED, kernel)), inside(SAMPLED, kernel)["executed"]
    assert counted["fp32_flops"] == pytest.approx(KERNELS[kernel].flops, rel=0.05)
    assert patched["warps"] == counted["instructions"]
    threads = patched["predicated_on"] / patched["warps"]
    assert threads == pytest.approx(counted["active_threads_per_warp"])


def test_the_memory_bound_kernel_moves_its_three_arrays_just_under_the_roof():
    roofline = inside(COUNTED, "blend")["roofline"]
    assert roofline["dram_bytes"] == pytest.approx(kernels.BLEND_BYTES, rel=0.05)
    (point,) = roofline["points"]
    assert 0.8 < point["flops_per_s"] / point["roof_flops_per_s"] < 1


def test_a_stack_runs_from_the_java_line_to_the_stall_reason():
    folded = gpuprof(
        "export", SAMPLED.out, "--format", "folded", "--value", "pc_samples", "-o", "-"
    )
    stacks = Counter()
    for line in folded.stdout.splitlines():
        stack, _, samples = line.rpartition(" ")
        stacks[stack] = int(samples)
    ((heaviest, _),) = stacks.most_common(1)
    assert ";kernels.Main.blend(Main.java:" in heaviest
    assert heaviest.endswith(f";blend;kernels.cu:{KERNELS['blend'].line};long_scoreboard")
    assert stacks.total() == sum(inside(SAMPLED, name)["samples"]["count"] for name in KERNELS)


@pytest.mark.parametrize("recording", [COUNTED, SAMPLED], ids=["counted", "sampled"])
def test_a_stored_recording_is_small_whole_and_names_no_folder(recording):
    folder = recording.out / "recording"
    assert sum(file.stat().st_size for file in folder.iterdir()) < 100_000
    assert recording.lost == {}
    journal = (folder / "journal").read_text()
    assert without_paths(journal) == journal
    assert all(b"/tmp/" not in file.read_bytes() for file in code_files(recording))
