"""examples/mlp. These need a real GPU, because the fake offers no cuBLAS."""

import re

import pytest

from harness.paths import EXAMPLE

JAR = ["-jar", EXAMPLE / "lib/mlp.jar"]
STEPS = 200


def losses(run):
    return [float(loss) for loss in re.findall(r"loss (\S+)", run.stdout)]


@pytest.mark.real_gpu
def test_javacpps_bindings_work_with_this_machines_cuda_without_the_agent(jvm, targets):
    run = jvm.run(JAR, "--steps", 1, agent=False, cuda=targets["jdk17"].cuda)
    assert "Training on the GPU" in run.stdout


@pytest.mark.real_gpu
class TestOnTheGpu:
    @pytest.fixture(scope="class")
    @staticmethod
    def run(module_jvm, each_jdk):
        return module_jvm.run(JAR, jdk=each_jdk.jdk, cuda=each_jdk.cuda)

    def test_it_learns_as_the_same_network_does_in_plain_java(self, run):
        assert losses(run) == pytest.approx([2.4353, 1.6415, 0.6766, 0.3654, 0.2162], rel=0.02)

    def test_all_its_gpu_work_is_recorded_and_attributed(self, run):
        assert run.lost == {}
        assert run.report["gpu"]["unattributed_ns"] == 0
        assert run.report["steps"]["count"] == STEPS

    def test_its_own_kernels_are_in_their_regions(self, run):
        found = {
            row["name"]: {region["name"]: region["count"] for region in row["regions"]}
            for row in run.report["kernels"]
        }
        expected = {
            "add_bias": {"Layer.forward": 3 * STEPS},
            "softmax_cross_entropy": {"loss": STEPS},
            "relu_backward": {"Layer.backward": 2 * STEPS},
            "sum_columns": {"Layer.backward": 3 * STEPS},
            "sgd_update": {"update": 6 * STEPS},
        }
        assert {name: found.get(name) for name in expected} == expected

    def test_cublas_kernels_are_too(self, run):
        assert run.region("forward")["kernels"] >= (3 + 3) * STEPS
        assert run.region("backward")["kernels"] >= (5 + 5) * STEPS

    def test_batches_are_uploaded_on_a_stream_of_their_own(self, run):
        assert run.region("loadBatch")["copied_bytes"] == (STEPS + 1) * 128 * 257 * 4
        uploads = [c for c in run.slices("gpu_memcpy") if c["args"]["region"] == "loadBatch"]
        kernels = run.slices("kernel", "add_bias")
        assert len({event["args"]["stream"] for event in uploads + kernels}) == 2
