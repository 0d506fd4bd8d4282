"""The profilers that are compared, and how each is started."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from bench.works import BATCH_1, LAUNCHES, Work
from harness import AGENT_JAR, ANNOTATIONS_JAR, jdk_home, libtorch
from harness.paths import NATIVE
from harness.programs import BRIDGE_ARGS, LAUNCH_LOOP, PROGRAMS_JAR

# Kineto stops collecting at 128 MB of records by default.
KINETO_SETTINGS = "ACTIVITIES_MAX_GPU_BUFFER_SIZE_MB=2048\n"
NSYS_OPTIONS = ("--trace=cuda,nvtx", "--sample=none", "--cpuctxsw=none")


@dataclass(frozen=True)
class Contender:
    name: str
    language: Literal["C", "Java", "Python"]
    tool: Literal["none", "floor", "gpuprof", "nsys", "kineto", "kineto-shapes", "proton"] = "none"
    # The agent's, or the floor's environment.
    options: str = ""
    jar: Path = AGENT_JAR


C_LOOP = Contender("C, no profiler", "C")
JAVA = (Contender("No profiler, A", "Java"), Contender("No profiler, B", "Java"))
PYTHON = (Contender("Python, A", "Python"), Contender("Python, B", "Python"))
FLOOR = Contender("The floor", "Java", "floor")
WIDE_FLOOR = Contender("The floor, with copies and memsets", "Java", "floor", "FLOOR_TRANSFERS=1")
GPUPROF = Contender("gpuprof", "Java", "gpuprof")
GPUPROF_NO_OPS = Contender("gpuprof, ops=off", "Java", "gpuprof", "ops=off")
STACKS = [
    Contender(f"gpuprof, stacks={kind}", "Java", "gpuprof", f"stacks={kind}")
    for kind in ("java", "mixed")
]
NSYS = Contender("Nsight Systems", "Java", "nsys")
KINETO = Contender("Kineto, GPU only", "Python", "kineto")
KINETO_SHAPES = Contender("Kineto, shapes", "Python", "kineto-shapes")
PROTON = Contender("Proton", "Python", "proton")
PEERS = (NSYS, PROTON, KINETO, KINETO_SHAPES)


def of(work: Work, peers: bool) -> list[Contender]:
    return [
        *([C_LOOP] if work is LAUNCHES else []),
        *JAVA,
        FLOOR,
        *([WIDE_FLOOR, GPUPROF_NO_OPS] if work.batch else []),
        GPUPROF,
        *(STACKS if work in (LAUNCHES, BATCH_1) else []),
        *([*PYTHON, *PEERS] if peers else []),
    ]


def find_nsys() -> Path | None:
    """Nsight Compute brings a copy that can record, though not write a report."""
    on_path = shutil.which("nsys")
    bundled = sorted(Path("/opt/nvidia/nsight-compute").glob("*/host/target-linux-*/nsys"))
    return Path(on_path) if on_path else next(reversed(bundled), None)


def launcher(contender: Contender, folder: Path) -> list[object]:
    if contender.tool != "nsys":
        return []
    return [find_nsys() or "nsys", "profile", *NSYS_OPTIONS, f"--output={folder / 'out'}"]


def command(
    contender: Contender, work: Work, folder: Path, jdk: int, jvm_args: Sequence[str] = ()
) -> list[object]:
    if contender.language == "C":
        return [LAUNCH_LOOP]
    if contender.language == "Python":
        return _python(contender, work, folder)
    floor = [
        "env",
        f"CUDA_INJECTION64_PATH={NATIVE / 'libkernel_floor.so'}",
        *contender.options.split(),
    ]
    options = f"out={folder / 'out'},export=off,summary=off,{contender.options}"
    program = ["programs.ResNet", "serve", work.batch] if work.batch else ["programs.LaunchLoop"]
    return [
        # Else only the first to start would compile the kernels, and hold the compiler's memory.
        *(() if work.batch else ("env", "CUDA_CACHE_DISABLE=1")),
        *(floor if contender.tool == "floor" else []),
        jdk_home(jdk) / "bin/java",
        *jvm_args,
        *BRIDGE_ARGS,
        *(libtorch.prepare().jvm_args if work.batch else []),
        *([f"-javaagent:{contender.jar}={options}"] if contender.tool == "gpuprof" else []),
        f"-Djava.io.tmpdir={folder}",
        f"-XX:ErrorFile={folder}/hs_err_pid%p.log",
        f"-Dthreads={work.threads}",
        *("-cp", f"{PROGRAMS_JAR}:{ANNOTATIONS_JAR}", *program),
    ]


def _python(contender: Contender, work: Work, folder: Path) -> list[object]:
    settings = folder / "kineto.conf"
    settings.write_text(KINETO_SETTINGS)
    task = (
        ["resnet", libtorch.prepare().model, work.batch]
        if work.batch
        else ["launches", NATIVE / "liblaunches.so", work.threads]
    )
    script = libtorch.SOURCES / "contender.py"
    return ["env", f"KINETO_CONFIG={settings}", "python3", script, contender.tool, folder, *task]
