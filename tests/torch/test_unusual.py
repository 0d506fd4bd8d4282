"""Tensors and models that are out of the ordinary, on the real JavaCPP PyTorch."""

import pytest

from harness.bindings import JAVACPP, calls_by_region, operators

CALLS = 200


@pytest.fixture(scope="module")
def run(module_jvm):
    return JAVACPP.run(module_jvm, "hollow", "fork", "first")


def test_a_product_of_sparse_or_meta_tensors_is_not_given_a_dense_ones_flops(run):
    rows = (row for row in run.report["operator_shapes"] if row["name"] == "aten::mm")
    assert {row["inputs"]: row["flops"] for row in rows if row["input_dims"][0] == [9, 9]} == {
        "float32[9, 9], float32[9, 9]": 2 * 9**3,
        "sparse float32[9, 9], float32[9, 9]": None,
        "meta float32[9, 9], meta float32[9, 9]": None,
    }


def test_a_script_function_that_returns_on_another_thread_ends_there_and_then(run):
    assert None in calls_by_region(operators(run)["aten::relu"]), "the model never had to wait"
    starts = [event["ts"] for event in run.events if event["name"] == "infer"]
    forwards = [event for event in run.events if event["name"] == "forward"]
    assert len(forwards) >= len(starts) == CALLS
    # PyTorch wakes the caller just before it ends the function, so a few reach into the next call.
    outlasting = [f for f in forwards if sum(f["ts"] < s < f["ts"] + f["dur"] for s in starts) > 2]
    assert len(outlasting) < CALLS / 10
    assert operators(run)["forward"]["unfinished"] == 0
