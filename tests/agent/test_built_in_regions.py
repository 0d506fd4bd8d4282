"""The regions that DJL and ONNX Runtime get with no annotation, on their real jars."""

import pytest

from agent.support import assert_clean, calls, encloses, library, only, program, regions

PARTS = ["Translator.processInput", "Predictor.forward", "Translator.processOutput"]
ONE_PREDICTION = ["Predictor.predict", *PARTS]
OPTIMIZING = {"Trainer.forward": 4, "GradientCollector.backward": 4, "Trainer.step": 4}


def run_onnx(jvm, options="", **launch):
    jars = [library("onnxruntime")]
    classes = program("Onnx.java", classpath=jars)
    return jvm.run("Onnx", classpath=[classes, *jars], options=f"gpu=off,{options}", **launch)


@pytest.fixture(scope="module")
def predictions(djl):
    return djl("Predictions")


def inside(run, outer):
    return [e["name"] for e in regions(run) if e is not outer and encloses(outer, e)]


@pytest.mark.parametrize("jdk", [11, 17])
def test_each_overload_of_onnx_runtimes_run_is_one_region(jvm, jdk):
    run = run_onnx(jvm, jdk=jdk)
    assert run.stdout.splitlines() == ["refused", *["[0.0, 2.0]"] * 7]
    assert calls(run) == {"OrtSession.run": 8}
    assert_clean(run)


def test_exclude_switches_onnx_runtimes_region_off(jvm):
    assert calls(run_onnx(jvm, "exclude=ai.onnxruntime.*")) == {}


@pytest.mark.slow
def test_predictions_keep_their_results_and_close_every_region(predictions):
    expected = ["1.0", "[0.0, 2.0]", "[0.0, 2.0]", "3.0", "NullPointerException", "4.0"]
    assert predictions.stdout.splitlines() == expected
    assert_clean(predictions)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("case", "expected"),
    [
        ("one", ONE_PREDICTION),
        ("batch", ONE_PREDICTION),
        ("wrapped", ONE_PREDICTION),
        ("unbatched", [*ONE_PREDICTION, *PARTS]),
        ("failing", ONE_PREDICTION[:2]),
        ("nested", [*ONE_PREDICTION[:2], *ONE_PREDICTION, *ONE_PREDICTION[2:]]),
    ],
)
def test_a_prediction_is_one_region_around_its_three_parts(predictions, case, expected):
    outer = only(predictions, case)
    assert inside(predictions, outer) == expected
    first = next(e for e in regions(predictions, "Predictor.predict") if encloses(outer, e))
    assert inside(predictions, first) == expected[1:]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "gone"),
    [
        ("exclude=ai.djl.*", ONE_PREDICTION),
        ("exclude=*.Predictor#predict;*#processInput", ONE_PREDICTION[:2]),
    ],
)
def test_exclude_switches_djls_regions_off_together_or_by_name(djl, predictions, options, gone):
    expected = {name: count for name, count in calls(predictions).items() if name not in gone}
    assert calls(djl("Predictions", options=options)) == expected


@pytest.mark.slow
def test_including_the_predictor_does_not_double_its_region(djl):
    run = djl("Predictions", options="include=ai.djl.inference.Predictor#predict")
    assert inside(run, only(run, "one")) == ONE_PREDICTION


@pytest.mark.slow
def test_fit_has_a_step_for_each_training_batch(djl):
    run = djl("Training", "fit")
    validating = {"EasyTrain.validateBatch": 2, "Trainer.evaluate": 2}
    assert calls(run) == {"EasyTrain.trainBatch": 4, **OPTIMIZING, **validating}
    assert run.report["steps"]["count"] == 4
    in_last_step = inside(run, only(run, "ProfilerStep#3"))
    assert in_last_step == ["EasyTrain.trainBatch", *OPTIMIZING]
    assert_clean(run)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("loop", "own_regions"),
    [("plain", {}), ("annotated", {"Training.annotatedStep": 4}), ("marked", {})],
)
def test_a_hand_written_loop_counts_each_step_once(djl, loop, own_regions):
    run = djl("Training", loop)
    assert calls(run) == {**OPTIMIZING, **own_regions}
    assert run.report["steps"]["count"] == 4


@pytest.mark.slow
def test_excluding_the_trainers_step_leaves_no_steps(djl):
    run = djl("Training", "plain", options="exclude=ai.djl.training.Trainer#step")
    assert calls(run) == {"Trainer.forward": 4, "GradientCollector.backward": 4}
    assert run.report["steps"]["count"] == 0
