"""Tensors in host memory: leaks, peaks and failures, on the real JavaCPP PyTorch and DJL."""

import pytest

from harness import gpuprof
from harness.bindings import JAVACPP, calls_by_shape, host_tensors, square_product

STEPS = 200
MIB = 1 << 20  # The size of each tensor in the loops.


@pytest.fixture(scope="module")
def leaking(module_jvm, binding):
    return binding.run(module_jvm, "leak", "oversize")


@pytest.fixture(scope="module")
def steady(module_jvm, binding):
    return binding.run(module_jvm, "steady")


def test_a_leak_is_blamed_on_its_line_and_not_on_the_alike_line_above(leaking, binding):
    line = binding.line("leakingStep", "leak")
    [growth] = leaking.report["memory"]["growth"]
    assert (growth["kind"], growth["line"]) == ("host_tensors", line)
    assert (growth["region"], growth["operator"]) == ("leaking step", "aten::ones")
    assert growth["bytes_per_step"] == pytest.approx(MIB, rel=0.02)
    assert line in growth["message"]
    assert {holder["line"] for holder in host_tensors(leaking)["live"]} - {None} == {line}


def test_a_trickle_among_large_temporaries_of_varying_size_is_blamed_on_its_line(jvm):
    [growth] = JAVACPP.run(jvm, "trickle").report["memory"]["growth"]
    assert growth["line"] == JAVACPP.line("trickle", "trickle")


def test_the_summary_at_exit_names_the_leaking_line(leaking, binding):
    place = binding.line("leakingStep", "leak").partition("(")[2]
    assert place in leaking.stderr
    assert place in gpuprof("report", leaking.out).stdout


def test_every_leaked_byte_is_counted(leaking):
    tensors = host_tensors(leaking)
    assert (tensors["allocations"], tensors["frees"]) == (2 * STEPS + 3, STEPS + 3)
    assert (tensors["live_count"], tensors["live_bytes"]) == (STEPS, STEPS * MIB)
    assert tensors["peak_bytes"] == (STEPS + 1) * MIB
    assert sum(holder["bytes"] for holder in tensors["live"]) == STEPS * MIB
    assert leaking.lost == {}


def test_an_oversize_tensor_is_reported_with_its_line_and_the_largest_holder(leaking, binding):
    [failure] = leaking.report["memory"]["failures"]
    assert (failure["kind"], failure["bytes"], failure["count"]) == ("host_tensors", 1 << 60, 1)
    assert (failure["region"], failure["operator"]) == ("oversize", "aten::ones")
    assert failure["line"] == binding.line("oversize", "oversize")
    assert failure["live_bytes"] == STEPS * MIB
    assert failure["holders"][0]["line"] == binding.line("leakingStep", "leak")


def test_the_program_gets_its_out_of_memory_exception_and_goes_on(leaking):
    assert f"can't allocate memory: you tried to allocate {1 << 60} bytes" in leaking.stdout
    assert calls_by_shape(leaking, "aten::mm") == {square_product(4): {"afterwards": 1}}


def test_a_loop_that_frees_its_tensors_gets_no_warning(steady):
    assert steady.report["memory"]["growth"] == []
    tensors = host_tensors(steady)
    assert tensors["allocated_bytes"] == tensors["freed_bytes"] >= 2 * STEPS * MIB
    assert tensors["live"] == []


def test_the_peak_is_split_by_region_and_operator(steady):
    holders = [holder for holder in host_tensors(steady)["at_peak"] if holder["bytes"] >= MIB]
    assert sorted((h["region"], h["operator"], h["bytes"]) for h in holders) == [
        ("steady step", "aten::ones", MIB),
        ("steady step", "aten::relu", MIB),
    ]


def test_the_trace_has_each_tensors_allocation_and_free(steady):
    changes = [e["args"]["Bytes"] for e in steady.events if e["name"] == "[memory]"]
    assert (changes.count(MIB), changes.count(-MIB)) == (2 * STEPS, 2 * STEPS)


def test_memory_stacks_gives_every_tensor_its_line_from_the_first(jvm, binding):
    run = binding.run(jvm, "leak", options="memory=stacks")
    leak, innocent = binding.line("leakingStep", "leak"), binding.line("leakingStep", "innocent")
    tensors = host_tensors(run)
    assert [(h["line"], h["count"]) for h in tensors["at_peak"]] == [(leak, STEPS), (innocent, 1)]
    [live] = tensors["live"]
    assert (live["line"], live["bytes"]) == (leak, STEPS * MIB)
    assert live["stack"][-1].startswith(f"programs.{binding.program}.main(")
    assert [growth["line"] for growth in run.report["memory"]["growth"]] == [leak]
