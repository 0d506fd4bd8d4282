"""The examples on JavaCPP PyTorch and DJL give the right answers, and useful reports."""

import functools
import http.server
import os
import re
import threading

import pytest

from harness import ROOT
from harness.bindings import calls_by_region, operators, run_with_torch
from harness.paths import TOOLS

MODEL = TOOLS / "models/all-MiniLM-L6-v2"
# The best answer to each question, and the similarity that ONNX Runtime with Hugging Face's
# tokenizer gives for the model's ONNX export (Xenova/all-MiniLM-L6-v2).
ANSWERS = [
    ("Take an umbrella:", 0.5559),
    ("Puppies need small", 0.6892),
    ("Free tensors that", 0.3484),
    ("The striker scored", 0.4562),
    ("Knead the dough,", 0.4402),
]


def run_example(jvm, name, *args, **kwargs):
    return run_with_torch(jvm, ["-jar", ROOT / f"build/{name}/lib/{name}.jar"], *args, **kwargs)


@pytest.mark.slow
class TestTraining:
    @pytest.fixture(scope="class")
    @staticmethod
    def run(module_jvm):
        return run_example(module_jvm, "javacpp-training")

    def test_the_network_learns_to_read_digits(self, run):
        assert float(re.search(r"It reads (\S+)% of new digits", run.stdout)[1]) > 90

    def test_each_step_has_its_phases(self, run):
        assert run.report["steps"]["count"] == 150
        for phase in ("forward", "backward", "update"):
            assert run.region(phase)["calls"] == 150
        assert run.lost == {}

    def test_each_phase_has_its_operators(self, run):
        found = operators(run)
        assert calls_by_region(found["aten::conv2d"]) == {"forward": 300, "evaluate": 2}
        assert calls_by_region(found["ConvolutionBackward0"]) == {"backward": 300}
        assert calls_by_region(found["aten::addcdiv_"]) == {"update": 8 * 150}

    def test_real_training_gets_no_leak_warning(self, run):
        assert run.report["memory"]["growth"] == []

    def test_the_leak_that_the_demo_plants_is_blamed_on_its_line(self, jvm):
        run = run_example(jvm, "javacpp-training", "--leak")
        [growth] = run.report["memory"]["growth"]
        number = int(
            re.fullmatch(r"digits.Trainer.trainStep\(Trainer.java:(\d+)\)", growth["line"])[1]
        )
        trainer = ROOT / "examples/javacpp-training/src/main/java/digits/Trainer.java"
        assert "history.add(" in trainer.read_text().splitlines()[number - 1]
        assert growth["bytes_per_step"] == pytest.approx(64 * 28 * 28 * 4, rel=0.02)


@pytest.mark.slow
class TestInference:
    @pytest.fixture(scope="class")
    @staticmethod
    def run(module_jvm):
        hub = {name: os.environ[name] for name in ["HF_ENDPOINT"] if name in os.environ}
        return run_example(module_jvm, "djl-inference", "--model", MODEL, env=hub)

    def test_each_question_gets_its_answer_with_the_models_similarity(self, run):
        found = re.findall(r"^  (\S+)  (\S+ \S+ \S+)", run.stdout, re.MULTILINE)
        assert [(start, float(similarity)) for similarity, start in found] == [
            (start, pytest.approx(similarity, abs=0.001)) for start, similarity in ANSWERS
        ]

    def test_it_has_regions_without_any_annotation(self, run):
        for name in ("Predictor.predict", "Predictor.forward", "Translator.processOutput"):
            assert run.region(name)["calls"] == 1 + len(ANSWERS)
        assert run.lost == {}

    def test_each_of_the_six_layers_is_in_the_forward_pass(self, run):
        calls = calls_by_region(operators(run)["aten::gelu"])
        assert calls == {"Predictor.forward": 6 * (1 + len(ANSWERS))}


class TestFetchingTheModel:
    @pytest.fixture
    @staticmethod
    def hub(tmp_path):
        """The address of a stand-in for the model hub, which serves the folder "hub"."""
        handler = functools.partial(
            http.server.SimpleHTTPRequestHandler, directory=tmp_path / "hub"
        )
        with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            yield f"http://127.0.0.1:{server.server_port}"
            server.shutdown()

    @staticmethod
    def error(jvm, hub, folder):
        env = {"HF_ENDPOINT": hub}
        args = ("djl-inference", "--model", folder)
        return run_example(jvm, *args, env=env, agent=False, expect=1).stderr

    def test_a_failed_download_names_the_address_and_the_ways_out(self, jvm, hub, tmp_path):
        said = self.error(jvm, hub, tmp_path / "model")
        assert re.fullmatch(rf"Could not download {hub}/.*\n.*HF_ENDPOINT.*--model.*\n", said)

    def test_a_download_with_another_checksum_is_not_kept(self, jvm, hub, tmp_path):
        served = tmp_path / "hub/sentence-transformers/all-MiniLM-L6-v2/resolve/main"
        served.mkdir(parents=True)
        (served / "vocab.txt").write_text("[PAD]\n")
        assert "SHA-256" in self.error(jvm, hub, tmp_path / "model")
        assert list((tmp_path / "model").iterdir()) == []

    def test_a_damaged_file_in_the_folder_is_named_and_left_alone(self, jvm, hub, tmp_path):
        damaged = tmp_path / "vocab.txt"
        damaged.write_text("[PAD]\n")
        assert f"{damaged} is damaged" in self.error(jvm, hub, tmp_path)
        assert damaged.read_text() == "[PAD]\n"
