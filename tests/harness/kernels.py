"""examples/kernels: runs it in each mode, and knows what each kernel does by arithmetic.

As a program, it writes the recordings for examples/recordings into the given folder.
"""

import csv
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.cuda import Cuda, RealCuda
from harness.jvm import Jvm, Run
from harness.paths import EXAMPLE, ROOT
from harness.recording import Json
from harness.stored import keep

SOURCE = ROOT / "examples/kernels/src/main/resources/kernels/kernels.cu"
# The kit has one copy of the bindings, which all the examples use.
CLASSPATH = [ROOT / "build/kernels/lib/kernels.jar", EXAMPLE / "lib/*"]
# Twice the passes of all three sets on an H100, and enough for those of any chip.
STEPS = 18
PIXELS, ITEMS, REFINE_ROUNDS, SETTLE_ROUNDS, WARP = 1 << 27, 1 << 20, 2048, 8192, 32
BLEND_BYTES = 3 * 4 * PIXELS

MODES = {
    "continuous": "pc=continuous",
    "exact": "pc=exact",
    "counters": "counters=on",
    "replay": "counters=on,replay=on,launches=1-2",
    "instructions": "instructions=on,launches=1-2",
    "instructions-and-samples": "instructions=on,pc=exact,launches=1-8",
    "device": "device_counters=on",
}
STORED_MODES = ["counters", "instructions-and-samples"]


@dataclass(frozen=True)
class Planted:
    limit: str
    comment: str
    flops: int
    # Of the planted line, if it holds nothing but the arithmetic.
    warp_instructions: int | None = None

    @property
    def line(self) -> int:
        lines = enumerate(SOURCE.read_text().splitlines(), 1)
        (number,) = (number for number, text in lines if text.endswith(f"// {self.comment}"))
        return number


KERNELS = {
    "blend": Planted("memory", "memory", PIXELS),
    "refine": Planted(
        "compute", "arithmetic", 2 * ITEMS * 8 * REFINE_ROUNDS, ITEMS // WARP * 8 * REFINE_ROUNDS
    ),
    "settle": Planted(
        "divergence",
        "divergence",
        2 * ITEMS // WARP * (SETTLE_ROUNDS + (WARP - 1) * 16),
        ITEMS // WARP * SETTLE_ROUNDS,
    ),
}


def run(jvm: Jvm, cuda: Cuda, options: str = "", steps: int = STEPS, **more: Any) -> Run:
    arguments = ["kernels.Main", "--steps", steps]
    return jvm.run(*arguments, classpath=CLASSPATH, options=options, cuda=cuda, **more)


def counters(kernel: Json) -> dict[str, float | None]:
    return {row["name"]: row["mean"] for row in kernel["counters"]}


def by_nsight_compute(jvm: Jvm, ncu: str) -> dict[str, dict[str, float]]:
    """For each kernel, the figures of its first launch under our metrics' names."""
    operations = "smsp__sass_thread_inst_executed_op_{}_pred_on.sum"
    weights = {
        "dram_bytes": {"dram__bytes_read.sum": 1, "dram__bytes_write.sum": 1},
        "fp32_flops": {
            operations.format(name): 1 + (name == "ffma") for name in ("fadd", "fmul", "ffma")
        },
        "instructions": {"smsp__inst_executed.sum": 1},
    }
    log = jvm.folder / "ncu.csv"
    metrics = ",".join(name for parts in weights.values() for name in parts)
    launcher = [ncu, "--clock-control", "none", "--metrics", metrics]
    launcher += ["--print-units", "base", "--csv", "--log-file", str(log)]
    run(jvm, RealCuda(), steps=1, agent=False, launcher=launcher)
    rows = csv.DictReader(line for line in log.read_text().splitlines() if line.startswith('"'))
    raw = {
        (row["Kernel Name"], row["Metric Name"]): row["Metric Value"].replace(",", "")
        for row in rows
    }
    return {
        kernel: {
            ours: sum(float(raw[kernel, name]) * weight for name, weight in parts.items())
            for ours, parts in weights.items()
        }
        for kernel in KERNELS
    }


def store(folder: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        jvm = Jvm(Path(scratch))
        for mode in STORED_MODES:
            # The code objects name the folder that they were compiled in.
            done = run(jvm, RealCuda(), f"{MODES[mode]},stacks=java", launcher=["env", "-C", "/"])
            keep(done, folder / f"kernels-{mode}")


if __name__ == "__main__":
    store(Path(sys.argv[1]))
