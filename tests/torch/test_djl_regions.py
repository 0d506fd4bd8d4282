"""A DJL program with no annotation has its operators in the built-in regions."""

import pytest

from harness.bindings import DJL, calls_by_region, calls_by_shape, operators

BATCHES = 5
PREDICTIONS = 3


@pytest.fixture(scope="module")
def run(module_jvm):
    return DJL.run(module_jvm, program="UnannotatedDjl")


def test_each_training_batch_is_a_step(run):
    assert run.report["steps"]["count"] == BATCHES
    assert run.region("EasyTrain.trainBatch")["calls"] == BATCHES
    assert run.losses == {}


def test_training_and_prediction_each_have_their_forward_pass(run):
    first_layer = "float32[30], float32[{}, 20], float32[20, 30]"
    found = calls_by_shape(run, "aten::addmm")
    assert found[first_layer.format(8)] == {"Trainer.forward": BATCHES}
    assert found[first_layer.format(1)] == {"Predictor.forward": PREDICTIONS}


@pytest.mark.parametrize(
    ("operator", "region", "calls"),
    [
        ("AddmmBackward0", "GradientCollector.backward", 2 * BATCHES),
        ("aten::sqrt", "Trainer.step", 4 * BATCHES),  # Adam, on two weights and two biases
        ("aten::sin", "Translator.processInput", PREDICTIONS),
        ("aten::argmax", "Translator.processOutput", PREDICTIONS),
    ],
)
def test_each_other_phase_has_its_own_operators(run, operator, region, calls):
    assert calls_by_region(operators(run)[operator]) == {region: calls}
