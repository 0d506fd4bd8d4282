"""Runs programs on an AMD GPU: the fake one, or this machine's."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.jvm import Child, Jvm, Run
from harness.paths import NATIVE, ROOT, TOOLS, tool
from harness.programs import Target
from harness.recording import Json, Recording, parse_json

# Laid out like /opt/rocm.
FAKE_ROOT = NATIVE / "fake-rocm"
FAKE_SDK = FAKE_ROOT / "lib/librocprofiler-sdk.so.1"
FAKE_HIP = FAKE_ROOT / "lib/libamdhip64.so.7"
KERNELS_SOURCE = ROOT / "tests/native/hip_kernels.cpp"
KERNELS_CODE = FAKE_ROOT / "hip_kernels.hsaco"
OTHER_TOOL = NATIVE / "libother_rocm_tool.so"

# AMD's switch for PC sampling, with which a user accepts that it may hang the machine.
SAMPLING_CONSENT = "ROCPROFILER_PC_SAMPLING_BETA_ENABLED"
SERIALIZED = "runs every kernel alone"
MIB = 1 << 20
# What the fake gives for each launch, unless it is told otherwise.
SAMPLES_PER_LAUNCH = 10


def rocm_headers() -> Path:
    """AMD's real headers for HIP, HSA and a part of rocprofiler-sdk."""
    headers = TOOLS / "rocm-headers"
    return headers if headers.exists() else tool("rocm-headers")


@dataclass(frozen=True)
class Rocm:
    """Runs the programs HipWork and HipSteps, under gpu=rocm unless `gpu` says otherwise."""

    env: Mapping[str, str]

    def start(
        self,
        jvm: Jvm,
        program: str,
        *args: object,
        options: str = "",
        gpu: str = "rocm",
        jdk: int = 17,
        env: Mapping[str, object] | None = None,
        **kwargs: Any,
    ) -> Child:
        return Target(None, jdk).start(
            jvm,
            program,
            *args,
            options=",".join(filter(None, [f"gpu={gpu}", options])),
            env={**self.env, **(env or {})},
            **kwargs,
        )

    def run(self, *args: Any, expect: int | None = 0, timeout: float = 60, **kwargs: Any) -> Run:
        return self.start(*args, **kwargs).wait(expect, timeout)

    def steps(self, jvm: Jvm, steps: str, options: str = "", **kwargs: Any) -> Run:
        return self.run(jvm, "HipSteps", *steps.split(), options=options, **kwargs)


def fake_rocm(**settings: object) -> Rocm:
    """`settings` are those of tests/fake-rocm/settings.h, in lower case and without the prefix."""
    variables = {f"FAKE_ROCM_{key.upper()}": str(value) for key, value in settings.items()}
    return Rocm({"LD_LIBRARY_PATH": str(FAKE_SDK.parent), SAMPLING_CONSENT: "1", **variables})


def real_rocm() -> Rocm:
    kept = re.compile(r"ROCM_PATH|HSA_\w+|(HIP|ROCR)_VISIBLE_DEVICES|ROCPROFILER_\w+")
    libraries = [
        os.environ.get("LD_LIBRARY_PATH"),
        os.environ.get("ROCM_PATH", "/opt/rocm") + "/lib",
    ]
    return Rocm(
        {
            **{name: value for name, value in os.environ.items() if kept.fullmatch(name)},
            "LD_LIBRARY_PATH": os.pathsep.join(filter(None, libraries)),
        }
    )


def told(run: Run) -> list[str]:
    """What the fake printed because of its setting TELL."""
    return re.findall(r"^fake: (.*)", run.stderr, re.MULTILINE)


def complaints(run: Run) -> list[str]:
    """The notices, but for the one that counters= always gives."""
    return [text for text in run.report["notices"] if SERIALIZED not in text]


def kernels_in(recording: Recording, region: str | None) -> list[Json]:
    return [k for k in recording.slices("kernel") if k["args"].get("region") == region]


def means(kernel: Json) -> dict[str, float | None]:
    """Of the counters in what `gpuprof kernel --json` gives."""
    return {counter["name"]: counter["mean"] for counter in kernel["counters"]}


def hot_line() -> int:
    """Where the kernel spin spends its time."""
    lines = enumerate(KERNELS_SOURCE.read_text().splitlines(), 1)
    [number] = (number for number, text in lines if text.endswith("// the hot line"))
    return number


class ThreadTrace:
    """The folder that AMD's decoder reads, by way of the lists in its JSON."""

    def __init__(self, run: Run) -> None:
        self.folder = run.out / "thread-trace"
        results = parse_json((self.folder / f"{run.pid}_results.json").read_bytes())
        [self.results] = results["rocprofiler-sdk-tool"]
        strings = self.results["strings"]
        # By agent, engine and dispatch.
        self.engines: dict[tuple[int, ...], bytes] = {}
        for name in strings["att_filenames"]:
            match = re.fullmatch(rf"{run.pid}_(\d+)_shader_engine_(\d+)_(\d+)\.att", name)
            assert match, name
            self.engines[tuple(map(int, match.groups()))] = (self.folder / name).read_bytes()
        # By id, which is the place in the list.
        self.code_objects: dict[int, bytes] = {}
        for number, name in enumerate(strings["code_object_snapshot_filenames"]):
            if name:
                assert re.fullmatch(rf"{run.pid}_gfx\w+_code_object_id_{number}\.out", name)
                self.code_objects[number] = (self.folder / name).read_bytes()
