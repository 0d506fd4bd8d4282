"""PyTorch's cache on a GPU, against its own figures. programs.Tensors has the scenarios."""

import functools
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.memory import holders, pool, printed, sites

pytestmark = pytest.mark.real_gpu

MIB = 1 << 20
LEAKED, STEPS = 2 * MIB, 200
RUNS = {
    "train": ("train", {}),
    "expandable": ("train", {"env": {"PYTORCH_CUDA_ALLOC_CONF": "expandable_segments:True"}}),
    "leak": ("leak", {}),
    "exhaust": ("exhaust", {}),
    "exhaust with stacks": ("exhaust", {"options": "memory=stacks"}),
}


@pytest.fixture(scope="module")
def runs(module_jvm, on_libtorch):
    """Runs each once. A future also keeps a failure, so that a hang is waited for only once."""

    @functools.cache
    def start(name):
        scenario, settings = RUNS[name]
        return executor.submit(on_libtorch, module_jvm, "Tensors", scenario, **settings)

    with ThreadPoolExecutor(1) as executor:
        yield lambda name: start(name).result()


def figures(run, side):
    """Allocated, its peak, reserved and its peak, at each of the program's checkpoints."""
    found = {name: json.loads(text) for name, text in printed(run, side).items()}
    assert "end" in found, f"the program did not get to its end:\n{run.stderr[-1000:]}"
    return found


@pytest.mark.parametrize("name", RUNS)
def test_the_report_has_pytorchs_own_figures(runs, name):
    run = runs(name)
    own, tensors = figures(run, "torch"), pool(run, "tensors")
    allocated, _, reserved, _ = own["end"]
    _, allocated_peak, _, reserved_peak = map(max, zip(*own.values(), strict=True))
    expected = {
        "live_bytes": allocated,
        "peak_bytes": allocated_peak,
        "reserved_bytes": reserved,
        "peak_reserved_bytes": reserved_peak,
    }
    print("PyTorch:", expected)
    assert {field: tensors[field] for field in expected} == expected
    assert tensors["allocated_bytes"] - tensors["freed_bytes"] == allocated > 0
    assert (run.code, run.agent_lines, run.lost) == (0, [], {})


@pytest.mark.parametrize("name", RUNS)
def test_the_api_has_pytorchs_own_figures_at_every_checkpoint(runs, name):
    own, ours = figures(runs(name), "torch"), figures(runs(name), "gpuprof")
    assert {at: (ours[at], own[at]) for at in own if ours[at] != own[at]} == {}
    assert min(own["end"]) > 0


@pytest.mark.parametrize("name", ["train", "expandable"])
def test_emptying_the_cache_lowers_reserved_and_the_drivers_figure_alike(runs, name):
    own, driver = figures(runs(name), "torch"), figures(runs(name), "driver")
    freed = own["backward"][2] - own["emptied"][2]
    print(f"emptyCache freed {freed} bytes")
    assert driver["backward"] - driver["emptied"] == freed > 0


@pytest.mark.parametrize("name", ["train", "expandable", "leak", "exhaust"])
def test_the_drivers_total_for_the_cache_is_what_pytorch_has_reserved(runs, name):
    run = runs(name)
    _, _, reserved, _ = figures(run, "torch")["end"]
    live = pool(run, "device")["live"]
    print(
        "Outside the cache:",
        holders([row for row in live if not row["cache"]], "bytes", "operator"),
    )
    assert holders([row for row in live if row["cache"]], "bytes", "line") == [(reserved, None)]


def test_expandable_segments_are_virtual_memory(runs):
    run = runs("expandable")
    _, _, reserved, _ = figures(run, "torch")["trained"]
    assert pool(run, "device")["by_kind"]["virtual"]["allocated_bytes"] >= reserved > 0


@pytest.mark.parametrize("name", ["train", "expandable"])
def test_sound_training_gets_no_warning(runs, name):
    memory = runs(name).report["memory"]
    assert holders(memory["growth"] + memory["failures"], "kind", "region", "operator") == []


def test_tensors_of_the_backward_thread_have_the_callers_region(runs):
    live = pool(runs("train"), "tensors")["live"]
    held = sum(row["bytes"] for row in live if row["region"] == "backward")
    # The gradients of ResNet-50's 25.6 million parameters, less what the report leaves unlisted.
    assert held > 90_000_000, holders(live[:8], "bytes", "region", "operator")
    assert all(row["region"] for row in live)


def test_a_leaked_tensor_is_blamed_on_its_line_and_not_on_the_one_that_grew_the_cache(runs):
    run = runs("leak")
    line = sites(run)["leak"]
    assert holders(run.report["memory"]["growth"], "kind", "region", "line", "bytes_per_step") == [
        ("tensors", "step", line, LEAKED)
    ]
    live = pool(run, "tensors")["live"]
    print("Live:", holders(live, "count", "line"))
    assert {row["line"] for row in live} - {None} == {line}
    assert sum(row["bytes"] for row in live) == STEPS * LEAKED
    assert figures(run, "torch")["end"][2] == 1024 * MIB, "the cache was to grow only once"


@pytest.mark.parametrize("name", ["exhaust", "exhaust with stacks"])
def test_running_out_names_its_line_also_inside_backward(runs, name):
    run = runs(name)
    line, messages = sites(run), printed(run, "failed")
    assert holders(run.report["memory"]["failures"], "kind", "bytes", "region", "line") == [
        ("tensors", 1 << 40, "greedy", line["greedy"]),
        ("tensors", 2 << 40, "backward", line["backward"]),
    ]
    assert ["out of memory" in message for message in messages.values()] == [True, True], messages


def test_running_out_names_the_largest_holders(runs):
    first = runs("exhaust").report["memory"]["failures"][0]
    assert holders(first["holders"], "bytes", "region") == [
        (600 * MIB, "large"),
        (20 * MIB, "small"),
    ]
    assert (first["live_bytes"], first["reserved_bytes"]) == (620 * MIB, 620 * MIB)


def test_with_stacks_the_holders_have_their_lines(runs):
    run = runs("exhaust with stacks")
    line, first = sites(run), run.report["memory"]["failures"][0]
    assert [row["line"] for row in first["holders"]] == [line["large"], line["small"]]
