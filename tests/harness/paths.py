"""Where the build products and tools are. The GPU kit has the same layout as the repository."""

import functools
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TOOLS = ROOT / ".tools"

DIST = ROOT / "build/dist"
SANITIZED = "GPUPROF_TEST_SANITIZED" in os.environ
AGENT_JAR = (ROOT / "build/sanitized" if SANITIZED else DIST) / "gpuprof-agent.jar"
ANNOTATIONS_JAR = DIST / "gpuprof-annotations.jar"
COMMAND = DIST / "gpuprof"

NATIVE = ROOT / "build/native-tests"
PROGRAMS = ROOT / "build/programs"
EXAMPLE = ROOT / "build/mlp"


@functools.cache
def tool(script: str, *args: str) -> Path:
    """The path that a set-up script prints, after it has installed what was missing."""
    printed = subprocess.check_output([ROOT / "scripts" / script, *args], text=True)
    return Path(printed.strip())


def jdk_home(release: int) -> Path:
    home = TOOLS / f"jdk-{release}"
    return home if home.exists() else tool("find-jdk", str(release))


def cuda_sdk(release: str) -> Path:
    """NVIDIA's real headers and libraries for one CUDA release, such as "12.9"."""
    sdk = TOOLS / f"cuda-{release}"
    return sdk if sdk.exists() else tool("cuda-sdk", release)
