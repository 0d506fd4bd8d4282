"""Each mode on the kernels of cuBLAS and libtorch: loaded lazily, and with no line information."""

import pytest

from harness import gpuprof, kernels
from harness.kernels import counters
from harness.paths import EXAMPLE
from harness.recording import parse_json

pytestmark = pytest.mark.real_gpu

MLP = ["-jar", EXAMPLE / "lib/mlp.jar", "--steps", 12]
OWN_KERNELS = {"add_bias", "softmax_cross_entropy", "relu_backward", "sum_columns", "sgd_update"}
BATCH, STEPS = 16, 2
# Each change of pass is slow, and a kernel and grid must come often enough for them all.
MODES = kernels.MODES | {
    "counters": "counters=occupancy+memory,launches=1-12",
    "replay": "counters=on,replay=on,launches=1",
}


def assert_seen_inside(run, mode, is_the_librarys):
    assert (run.code, run.agent_lines) == (0, [])
    print(run.losses)
    if mode == "device":
        (device,) = run.report["device_counters"]
        assert all(row["samples"] for row in device["counters"])
        return
    everything = parse_json(gpuprof("kernel", run.out, "--json").stdout)
    found = [kernel for kernel in everything["kernels"] if is_the_librarys(kernel["name"])]
    options = MODES[mode]
    if "counters=" in options:
        assert any(counters(kernel).get("instructions") for kernel in found)
    if "pc=" in options:
        assert any(kernel["samples"] for kernel in found)
    if "instructions=" in options:
        assert any(kernel["executed"] for kernel in found)
    assert bool(everything["code_objects"]) == ("counters=" not in options)


def last_loss(run):
    return float(run.stdout.split()[-1])


@pytest.fixture(scope="module")
def plain_loss(module_jvm, targets):
    return last_loss(module_jvm.run(MLP, cuda=targets["jdk17"].cuda, agent=False))


@pytest.mark.parametrize("mode", MODES)
def test_cublas_kernels_are_seen_into_and_the_network_learns_the_same(
    jvm, targets, plain_loss, mode
):
    options = MODES[mode] + (",kernels=gemm" if mode not in ("continuous", "device") else "")
    run = jvm.run(MLP, cuda=targets["jdk17"].cuda, options=options)
    assert_seen_inside(run, mode, lambda name: name not in OWN_KERNELS)
    # Its loss is summed with atomics, in any order.
    assert last_loss(run) == pytest.approx(plain_loss, abs=2e-4)


@pytest.mark.parametrize("mode", MODES)
def test_libtorch_kernels_are_seen_into(jvm, on_libtorch, mode):
    picks = (
        ",kernels=launch_clamp,kernels_in=forward" if mode not in ("continuous", "device") else ""
    )
    run = on_libtorch(
        jvm, "ResNet", "train", BATCH, STEPS, options=f"start=manual,{MODES[mode]}{picks}"
    )
    assert_seen_inside(run, mode, lambda name: "at::native" in name)


def test_a_convolution_is_under_the_tensor_cores_roof(jvm, on_libtorch):
    options = "start=manual,counters=roofline,replay=on,kernels=fprop*128x128,launches=1"
    run = on_libtorch(jvm, "ResNet", "train", 64, 1, options=options)
    everything = parse_json(gpuprof("kernel", run.out, "--json").stdout)["kernels"]
    found = [counters(kernel) for kernel in everything if counters(kernel).get("tensor_flops")]
    assert found
    for kernel in found:
        peak = kernel["peak_tensor_flops_per_s"]
        print(f"tensor peak {peak:.3g}, fp32 peak {kernel['peak_fp32_flops_per_s']:.3g}")
        assert peak > kernel["tensor_flops"] / kernel["duration_ns"] * 1e9
        assert peak > 1.5 * kernel["peak_fp32_flops_per_s"]
