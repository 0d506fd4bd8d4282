"""`gpuprof attach` on programs that use the GPU already. -rP shows the figures."""

import time
from collections import Counter, defaultdict
from pathlib import Path

import pytest

from harness import Recording, gpuprof, server
from harness.attach import attach, attach_for
from harness.programs import alternating, calls_by_correlation, end, launched

CLIENTS = 4


def keep(capture, keep_folder, name):
    capture.keep_as(keep_folder / name)
    sources = (f"{it['name']}: {it['detail']}" for it in capture.report["sources"])
    print(capture.losses, *sources, sep="\n")


def kernels_of_each_request(capture):
    """By its thread's name. Those under way at either end of the capture are left out."""
    calls, launches = calls_by_correlation(capture), defaultdict(list)
    for kernel in capture.slices("kernel", "dense"):
        if call := calls.get(kernel["args"]["correlation"]):
            launches[call["tid"]].append((call["ts"], kernel["args"].get("region")))
    requests = defaultdict(list)
    for request in capture.slices("user_annotation", "request"):
        during = launches[request["tid"]]
        inside = [region for at, region in during if request["ts"] <= at <= end(request)]
        requests[capture.thread_name(request)].append(inside)
    return {thread: each[1:-1] for thread, each in requests.items()}


@pytest.mark.parametrize(
    ("name", "args"),
    [("jdk17", []), pytest.param("jdk25", ["--graphs"], marks=pytest.mark.slow)],
    ids=["jdk17-launches", "jdk25-graphs"],
)
def test_a_server_under_load_gives_regions_and_kernels_and_fails_no_request(
    request, jvm, targets, keep_folder, name, args
):
    child = server.start(jvm, targets[name], *args, agent=False)
    assert "libcupti" not in Path(f"/proc/{child.pid}/maps").read_text()
    # After the first, CUPTI leaves under load, unless it has seen a graph.
    for number, options in (1, "detach=on"), (2, ""):
        began = time.monotonic()
        out = jvm.folder / f"capture{number}"
        if request.config.getoption("--gpu"):
            capture = attach(child.pid, out, options, duration="500ms")
            print(f"attach {number} took {time.monotonic() - began:.2f} s for a capture of 0.5 s")
        else:
            # A busy machine may serve next to nothing in a fixed time.
            capture = attach_for(100, "request", child.pid, out, options)
        print(capture.stderr)
        keep(capture, keep_folder, f"attach-{name}-{number}")

        assert {"request", "upload", "layers", "download"} <= set(capture.regions)
        assert "dense" in capture.stdout
        assert "has used a CUDA graph" in capture.stderr or not args
        assert "CUPTI stays attached" in capture.stderr or options
        requests = kernels_of_each_request(capture)
        assert len(requests) == CLIENTS
        found = Counter(tuple(regions) for each in requests.values() for regions in each)
        print("requests by their kernels' regions:", dict(found))
        assert set(found) == {("layers",) * server.KERNELS_PER_REQUEST}
    assert server.finish(child).agent_lines == []


@pytest.mark.real_gpu
def test_libtorch_that_is_training_gives_operators_tensors_and_backward_kernels(
    jvm, targets, libtorch, keep_folder
):
    child = targets["jdk17"].start(
        jvm, "ResNet", "endless", 2, jvm_args=libtorch.jvm_args, agent=False
    )
    child.await_line("training", timeout=90)
    for number in 1, 2:
        capture = attach(child.pid, jvm.folder / f"capture{number}", duration="1s")
        keep(capture, keep_folder, f"attach-libtorch-{number}")
        kernels = {name: row["kernels"] for name, row in capture.regions.items()}
        print(kernels)
        assert all(kernels[phase] > 0 for phase in ("forward", "backward", "optimizer"))
        assert capture.slices("cpu_op", "aten::convolution_backward")
        assert any(event["name"] == "[memory]" for event in capture.events)
    child.send_line()
    assert child.wait().agent_lines == []


def test_an_agent_left_running_before_cuda_starts_has_the_first_kernel(jvm, target, tmp_path):
    child, out = target.start(jvm, "Launches", 100, "line", agent=False), tmp_path / "left"
    child.await_line("ready")
    options = [f"out={out}", "include=programs.Stream#synchronize;no.Such", target.cuda.options]
    gpuprof("attach", child.pid, "--leave", "--options", ",".join(options))
    child.send_line()
    child.wait()
    left = Recording(out)
    assert (launched(left), left.lost) == (alternating(100), {})
    assert left.region("Stream.synchronize")["calls"] == 1
    assert [it.split()[0] for it in left.report["notices"] if "clock" not in it] == [
        "include=no.Such"
    ]
