"""The options that switch operators, shapes and memory, and starting and stopping."""

from harness.bindings import (
    calls_by_region,
    calls_by_shape,
    host_tensors,
    operators,
    source,
    square_product,
)

# The scene "first" multiplies two 3 by 3 matrices of floats into a third.
FIRST = {square_product(3): {"first": 1}}
FIRST_BYTES = 3 * (3 * 3 * 4)


def test_ops_off_leaves_regions_and_tensors(jvm, binding):
    run = binding.run(jvm, "first", options="ops=off")
    assert run.report["operators"] == [] and run.slices("cpu_op") == []
    assert not source(run, "torch")["on"] and "ops=off" in source(run, "torch")["detail"]
    assert run.region("first")["calls"] == 1
    assert host_tensors(run)["peak_bytes"] == FIRST_BYTES


def test_shapes_off_leaves_the_operators_names(jvm, binding):
    run = binding.run(jvm, "first", options="shapes=off")
    product = operators(run)["aten::mm"]
    assert calls_by_region(product) == {"first": 1}
    assert product["flops"] is None
    assert not any(row["input_dims"] for row in run.report["operator_shapes"])
    assert not any(op["args"].get("Input Dims") for op in run.slices("cpu_op"))


def test_gpu_off_leaves_operators_and_tensors_and_asks_for_no_driver(jvm, binding):
    run = binding.run(jvm, "first", options="gpu=off")
    assert calls_by_shape(run, "aten::mm") == FIRST
    assert host_tensors(run)["peak_bytes"] == FIRST_BYTES
    assert "driver" not in run.stderr


def test_memory_off_leaves_the_operators(jvm, binding):
    run = binding.run(jvm, "first", options="memory=off")
    assert not any(run.report["memory"].values())
    assert not source(run, "memory")["on"]
    assert not any(event["name"] == "[memory]" for event in run.events)
    assert calls_by_shape(run, "aten::mm") == FIRST


def test_only_what_runs_between_a_start_and_a_stop_is_recorded(jvm, binding):
    sizes = (22, 24, 26)
    run = binding.run(jvm, "cycles", options="start=manual")
    assert calls_by_shape(run, "aten::mm") == {square_product(n): {f"size {n}": 1} for n in sizes}
    tensors = host_tensors(run)
    assert tensors["allocated_bytes"] == sum(3 * n * n * 4 for n in sizes)
    assert tensors["live_bytes"] == 0
    assert run.losses == {}


def test_a_start_before_libtorch_has_loaded_records_it_too(jvm, binding):
    run = binding.run(jvm, "start", "first", options="start=manual")
    assert calls_by_shape(run, "aten::mm") == FIRST
