"""Operators, shapes and their regions, on the real JavaCPP PyTorch and DJL."""

import pytest

from harness.bindings import (
    DJL,
    calls_by_region,
    calls_by_shape,
    operators,
    source,
    square_product,
)

SIZE = 2048
MATRIX = [SIZE, SIZE]
SCENES = ("pause", "first", "train", "threads", "mismatch")
EVALUATE = "autograd::engine::evaluate_function: "


@pytest.fixture(scope="module")
def run(module_jvm, binding):
    return binding.run(module_jvm, *SCENES)


def contains(outer, inner):
    rounding = 0.002
    return (
        outer is not inner
        and outer["tid"] == inner["tid"]
        and outer["ts"] <= inner["ts"] + rounding
        and inner["ts"] + inner["dur"] <= outer["ts"] + outer["dur"] + rounding
    )


def around(run, event):
    """The names of the regions and operators that hold a slice, outermost first."""
    slices = run.slices("user_annotation") + run.slices("cpu_op")
    outer = sorted((s for s in slices if contains(s, event)), key=lambda s: -s["dur"])
    return [s["name"] for s in outer]


def inside(run, region, operator=None):
    [outer] = run.slices("user_annotation", region)
    return [op for op in run.slices("cpu_op", operator) if contains(outer, op)]


def backward_regions(binding):
    """DJL has a built-in region within the program's."""
    return ["train", "backward", *(["GradientCollector.backward"] if binding is DJL else [])]


def outermost(run, region):
    ops = inside(run, region)
    return [op for op in ops if not any(contains(other, op) for other in ops)]


def test_the_report_names_the_version_and_nothing_is_lost(run, binding):
    torch = source(run, "torch")
    assert torch["on"] and f"torch {binding.torch_version}" in torch["detail"]
    assert run.losses == {}
    assert [line for line in run.agent_lines if "torch" in line.lower()] == []


def test_random_inputs_are_made_in_their_region_with_their_size(run, binding):
    # DJL's randomNormal is torch.normal(0, 1, size).
    name = "aten::normal" if binding is DJL else "aten::randn"
    made = outermost(run, "inputs")
    assert [op["name"] for op in made] == [name, name]
    for op in made:
        assert "[2048, 2048]" in op["args"]["Concrete Inputs"]
        assert around(run, op) == ["train", "inputs"]
    assert calls_by_region(operators(run)[name]) == {"inputs": 2}


def test_the_forward_pass_is_the_programs_calls_in_order(run, binding):
    product = "aten::matmul" if binding is DJL else "aten::mm"
    called = [op["name"] for op in outermost(run, "forward")]
    assert called == [product, "aten::add", "aten::relu", "aten::sum"]


@pytest.mark.parametrize(
    ("name", "tensors"), [("aten::mm", 2), ("aten::add", 2), ("aten::relu", 1)]
)
def test_a_forward_operator_has_its_shapes_and_types(run, name, tensors):
    [op] = inside(run, "forward", name)
    assert around(run, op)[:2] == ["train", "forward"]
    assert op["args"]["Input Dims"][:tensors] == [MATRIX] * tensors
    assert op["args"]["Input type"][:tensors] == ["float"] * tensors

    rows = run.report["operator_shapes"]
    [row] = [row for row in rows if row["name"] == name and "forward" in calls_by_region(row)]
    assert row["input_dims"][:tensors] == [MATRIX] * tensors
    assert row["input_types"][:tensors] == ["float32"] * tensors
    assert calls_by_region(row)["forward"] == 1


def test_an_operator_within_another_counts_in_its_total_but_not_its_self_time(run):
    [clamp] = inside(run, "forward", "aten::clamp_min")
    assert around(run, clamp) == ["train", "forward", "aten::relu"]
    relu, inner = operators(run)["aten::relu"], operators(run)["aten::clamp_min"]
    assert relu["host_ns"] == relu["host_self_ns"] + inner["host_ns"]


def test_the_backward_pass_is_in_the_region_around_its_call(run, binding):
    regions = backward_regions(binding)
    nodes = ["SumBackward0", "ReluBackward0", "AddBackward0", "MmBackward0"]
    nodes.append("torch::autograd::AccumulateGrad")
    names = [op["name"] for op in outermost(run, "backward")]
    assert [name.removeprefix(EVALUATE) for name in names if name.startswith(EVALUATE)] == nodes
    for node in nodes:
        assert calls_by_region(operators(run)[node]) == {regions[-1]: 1}
    [product] = inside(run, "backward", "aten::mm")
    assert around(run, product) == [*regions, f"{EVALUATE}MmBackward0", "MmBackward0"]


@pytest.mark.parametrize(
    ("forward", "backward"),
    [("aten::mm", "MmBackward0"), ("aten::add", "AddBackward0"), ("aten::relu", "ReluBackward0")],
)
def test_a_backward_operator_is_linked_to_its_forward_one(run, forward, backward):
    [cause], [effect] = inside(run, "forward", forward), run.slices("cpu_op", backward)
    assert cause["args"]["Sequence number"] == effect["args"]["Sequence number"]

    def arrows(phase, op):
        flows = (e for e in run.events if e.get("cat") == "fwdbwd" and e["ph"] == phase)
        return {e["id"] for e in flows if (e["tid"], e["ts"]) == (op["tid"], op["ts"])}

    assert len(arrows("s", cause)) == 1
    assert arrows("s", cause) == arrows("f", effect)


def test_the_flops_of_a_matrix_product_are_exact(run, binding):
    rows = run.report["operator_shapes"]
    [row] = [r for r in rows if (r["name"], r["inputs"]) == ("aten::mm", square_product(SIZE))]
    assert calls_by_region(row) == {"forward": 1, backward_regions(binding)[-1]: 1}
    assert row["flops"] == 2 * (2 * SIZE**3)
    assert row["flops_per_second"] == pytest.approx(row["flops"] / row["host_ns"] * 1e9)
    assert operators(run)["aten::relu"]["flops"] is None


def test_the_very_first_operator_of_a_libtorch_that_loads_late_is_recorded(run):
    [first] = run.slices("user_annotation", "first")
    assert run.slices("cpu_op")[0]["ts"] >= first["ts"]
    assert len(inside(run, "first", "aten::ones")) == 2
    assert calls_by_shape(run, "aten::mm")[square_product(3)] == {"first": 1}


@pytest.mark.parametrize("size", [11, 12, 13])
def test_each_threads_operators_are_on_its_row_and_in_its_region(run, size):
    assert calls_by_shape(run, "aten::mm")[square_product(size)] == {f"work {size}": 50}
    products = inside(run, f"work {size}", "aten::mm")
    assert [op["args"]["Input Dims"] for op in products] == [[[size, size]] * 2] * 50
    assert {run.thread_name(op) for op in products} == {f"worker-{size}"}


def test_an_operator_that_throws_ends_and_the_program_gets_the_exception(run):
    assert "mat1 and mat2 shapes cannot be multiplied (5x6 and 7x5)" in run.stdout
    [failed] = inside(run, "mismatch", "aten::mm")
    assert failed["args"]["Input Dims"] == [[5, 6], [7, 5]]
    [later] = inside(run, "afterwards", "aten::mm")
    assert around(run, later) in (["afterwards"], ["afterwards", "aten::matmul"])


def test_the_results_are_the_same_to_the_bit_without_the_agent(run, binding, jvm):
    assert run.stdout.startswith("loss 0x")
    assert run.stdout == binding.run(jvm, *SCENES[1:], agent=False).stdout


@pytest.mark.slow
@pytest.mark.parametrize("jdk", [11, 25])
def test_other_jdks_give_the_same_operators(run, binding, jvm, jdk):
    other = binding.run(jvm, *SCENES[1:], jdk=jdk)
    assert calls_by_shape(other, "aten::mm") == calls_by_shape(run, "aten::mm")
    assert operators(other).keys() == operators(run).keys()
