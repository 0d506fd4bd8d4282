"""Other people's tools read our traces: those of the stored recordings, and some from the fake."""

import pytest

from harness import ROOT, FakeCuda, Recording
from harness.programs import Target, fake

# The other pipelines hold the same kinds of event.
STORED = ["mlp", "pipeline-gc", "pipeline-lock", "resnet-training"]
ON_THE_FAKE = {
    "eight-threads": (fake(), "ManyThreads", 4000),
    "overlapping-streams": (fake(), "Kernels"),
    "overlap-on-one-stream": (fake(stream_overlap_ns=900), "ManyThreads", 4000),
    "drifting-clock": (fake(clock_drift_ppm=-100_000), "ManyThreads", 4000),
    "kernels-of-no-length": (fake(fault="no_length"), "ManyThreads", 4000),
    "skewed-clock": (fake(clock_skew_ns=-300_000), "ManyThreads", 4000),
    "copies": (fake(), "Copies"),
    "allocations": (fake(), "Allocations", "kinds"),
    "devices": (fake(devices=3), "Devices"),
    "device-counters": (fake(), "Loads", 0, 1, "sm_active"),
    "hand-offs": (fake(), "HandOff"),
    "native-ranges": (fake(), "NativeRanges"),
    "virtual-threads": (Target(FakeCuda(), 25), "VirtualThreads"),
}


@pytest.fixture(
    scope="module",
    params=[*STORED, *(pytest.param(name, marks=pytest.mark.slow) for name in ON_THE_FAKE)],
)
def recording(request, module_jvm):
    if request.param in STORED:
        return Recording(ROOT / "examples/recordings" / request.param)
    target, *program = ON_THE_FAKE[request.param]
    sampled = "on" if request.param == "device-counters" else "off"
    return target.run(module_jvm, *program, options=f"export=off,device_counters={sampled}")


@pytest.fixture(scope="module")
def trace_file(recording, tmp_path_factory):
    return recording.export(tmp_path_factory.mktemp("export") / "trace.json.gz")
