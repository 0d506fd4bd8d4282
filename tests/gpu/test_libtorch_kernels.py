"""ResNet-50 from Java, against PyTorch's own profiler on the same calls. -rP shows the figures."""

import gzip
import itertools
import json
from collections import Counter, defaultdict

import pytest

from harness import kineto
from harness.libtorch import DEVICE

pytestmark = pytest.mark.real_gpu

# Large enough to keep the GPU busy, and so its clock steady.
BATCH, ROUNDS = (2, 1) if DEVICE == "cpu" else (64, 8)
SMALL_BATCH, CONVOLUTIONS, MICRO_BATCHES = 2, 53, 2
PHASES = ("inference", "forward", "backward", "optimizer")
FORWARD_OF = {
    "aten::convolution_backward": "aten::convolution",
    "aten::cudnn_batch_norm_backward": "aten::cudnn_batch_norm",
    "aten::threshold_backward": "aten::relu_",
    "aten::max_pool2d_with_indices_backward": "aten::max_pool2d_with_indices",
    "aten::mm": "aten::addmm",
}


@pytest.fixture(scope="module")
def run(module_jvm, on_libtorch):
    return on_libtorch(module_jvm, "ResNet", "compare", BATCH, ROUNDS, options="start=manual")


@pytest.fixture(scope="module")
def threads(module_jvm, on_libtorch):
    return on_libtorch(module_jvm, "ResNet", "threads", SMALL_BATCH, ROUNDS, options="start=manual")


@pytest.fixture(scope="module")
def reference(libtorch, keep_folder):
    trace = keep_folder / "kineto.json.gz"
    libtorch.profile_with_kineto(trace, BATCH, ROUNDS)
    return json.loads(gzip.decompress(trace.read_bytes()))["traceEvents"]


@pytest.fixture(scope="module")
def ours(run):
    return kineto.our_kernels(run.events)


@pytest.fixture(scope="module")
def theirs(reference):
    return kineto.kineto_kernels(reference)


def assert_same(found, expected):
    found, expected = Counter(found), Counter(expected)
    assert expected, "there is nothing to compare with"
    keys = sorted((key for key in found | expected if found[key] != expected[key]), key=str)
    if keys:
        rows = [f"{found[key]}, not {expected[key]}: {str(key)[:170]}" for key in keys[:10]]
        head = f"{len(keys)} counts differ; in all {found.total()}, expected {expected.total()}"
        pytest.fail("\n".join([head, *rows]), pytrace=False)


def assert_clean(run):
    assert (run.code, run.agent_lines, run.lost) == (0, [], {})


def test_the_program_ends_well_and_nothing_is_lost(run):
    print(*(f"{source['name']}: {source['detail']}" for source in run.report["sources"]), sep="\n")
    assert_clean(run)


def test_the_kernels_are_the_same_by_name_and_count(ours, theirs):
    for side, kernels in ("gpuprof", ours), ("Kineto", theirs):
        print(f"{side}: {len(kernels)} kernels of {len({k.name for k in kernels})} names")
    assert_same((k.function for k in ours), (k.function for k in theirs))
    counts = [Counter((k.function, k.name) for k in side) for side in (ours, theirs)]
    assert_same(*([(function, n) for (function, _), n in side.items()] for side in counts))


def test_the_names_pair_off_in_the_order_of_launch(ours, theirs, keep_folder):
    assert_same(*(["kernels"] * len(side) for side in (ours, theirs)))
    in_order = (sorted(side, key=lambda k: k.function) for side in (ours, theirs))
    pairs = sorted({(a.name, b.name) for a, b in zip(*in_order, strict=True)})
    unlike = [(a, b) for a, b in pairs if a != b]
    (keep_folder / "spellings.txt").write_text("".join(f"{a}\n{b}\n\n" for a, b in unlike))
    print(f"{len(unlike)} of {len(pairs)} names are spelled differently")
    for a, b in unlike[:3]:
        alike = next(i for i in itertools.count() if a[i : i + 1] != b[i : i + 1])
        start = max(0, alike - 30)
        print(f"  gpuprof …{a[start : start + 90]}\n  Kineto  …{b[start : start + 90]}")
    for side in zip(*pairs, strict=True):
        assert [name[:200] for name, partners in Counter(side).items() if partners > 1] == []
    assert [b[:200] for _, b in unlike if not b.startswith("_Z")] == []


def test_each_kernel_has_the_same_operator(ours, theirs):
    pairs = ([(k.operator, k.function) for k in side] for side in (ours, theirs))
    assert_same(*(enumerate(side) for side in pairs))


def test_each_kernel_has_the_same_region(ours, theirs):
    assert_same(*([(k.region, k.function) for k in side] for side in (ours, theirs)))


def test_the_report_has_the_same_kernels_for_each_operator(run, theirs):
    found = {row["name"]: row["self_kernels"] for row in run.report["operators"]}
    assert_same(found, (k.operator for k in theirs))


def test_the_operators_are_the_same_by_name_and_count(run, reference):
    expected = kineto.operator_calls(reference)
    # Called from C++, the model's outermost method is an operator too.
    expected["forward"] += run.region("inference")["calls"] + run.region("forward")["calls"]
    assert_same(kineto.operator_calls(run.events), expected)


def test_total_kernel_time_is_within_three_percent(run, ours, theirs):
    def milliseconds(kernels, phases):
        return sum(k.microseconds for k in kernels if k.region in phases) / 1000

    for phase in PHASES:
        a, b = milliseconds(ours, [phase]), milliseconds(theirs, [phase])
        print(f"{phase}: {a:.2f} ms, Kineto {b:.2f} ms")
    found = run.report["gpu"]["kernel_ns"] / 1e6
    expected = milliseconds(theirs, [*PHASES, None])
    print(f"{ROUNDS} × batch {BATCH}: {found:.2f} ms / {expected:.2f} ms = {found / expected:.4f}")
    assert found == pytest.approx(expected, rel=0.03)


@pytest.mark.parametrize("name", ["run", "threads"])
def test_nearly_all_gpu_time_has_a_region(request, name):
    gpu = request.getfixturevalue(name).report["gpu"]
    print(f"{gpu['unattributed_ns']} ns of {gpu['gpu_ns']} ns have no region")
    assert gpu["gpu_ns"] > 0 and gpu["unattributed_share"] <= 0.01


def test_the_backward_pass_counts_towards_every_region_around_it(run, theirs):
    expected = Counter(k.region for k in theirs)
    assert run.region("backward")["kernels"] == expected["backward"] > 0
    assert run.region("step")["kernels"] == expected.total() - expected["inference"]


def test_gradient_accumulation_counts_towards_the_backward_region(run):
    operators = run.slices("cpu_op", "torch::autograd::AccumulateGrad")
    by_thread = {run.thread_name(operator) for operator in operators}
    assert by_thread and all(name.startswith("pt_autograd") for name in by_thread), by_thread
    [row] = (r for r in run.report["operators"] if r["name"] == "torch::autograd::AccumulateGrad")
    assert row["regions"] == [{"name": "backward", "calls": len(operators)}]
    # The first micro-batch's gradient is kept as it is, and the second's is added to it.
    assert row["kernels"] >= len(operators) / MICRO_BATCHES


def test_backward_operators_link_to_the_same_forward_operators(run, reference):
    assert_same(kineto.backward_links(run.events), kineto.backward_links(reference))


@pytest.mark.parametrize("name", ["run", "threads"])
def test_backward_kernels_name_their_forward_operator(request, name):
    found = defaultdict(set)
    for kernel in request.getfixturevalue(name).slices("kernel"):
        found[kernel["args"].get("operator")].add(kernel["args"].get("forward operator"))
    assert {key: found[key] for key in FORWARD_OF} == {k: {v} for k, v in FORWARD_OF.items()}
    assert found["aten::cudnn_convolution"] == {None}


def test_training_on_several_threads_ends_well(threads):
    assert_clean(threads)


@pytest.mark.parametrize("region", ["first handed over", "first together", "second together"])
def test_backward_has_the_same_kernels_as_on_one_thread(threads, region):
    kernels = kineto.our_kernels(threads.events)
    alone = f"{region.split()[0]} alone"
    assert_same(
        *([(k.operator, k.function) for k in kernels if k.region == r] for r in (region, alone))
    )


def test_each_of_two_models_has_its_own_backward_kernels(threads):
    """The size of the batch, among an operator's inputs, says whose it is."""
    operators = kineto.operators_by_id(threads.events)
    launchers = {
        (k["args"].get("region"), k["args"]["External id"])
        for k in threads.slices("kernel")
        if k["args"].get("operator") == "aten::convolution_backward"
    }
    batches = {
        "first alone": 0,
        "first handed over": 0,
        "first together": 0,
        "second alone": 1,
        "second together": 1,
    }
    calls = ROUNDS * MICRO_BATCHES * CONVOLUTIONS
    assert_same(
        ((region, operators[key]["args"]["Input Dims"][0][0]) for region, key in launchers),
        {(region, SMALL_BATCH + more): calls for region, more in batches.items()},
    )
