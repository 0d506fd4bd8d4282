"""What each way of looking inside kernels costs, as a step's time against plain tracing.

The counter hardware serves one process, so the runs come one after another, with plain runs
before, amid and after them. A run's figure is its median step.
"""

import argparse
import statistics
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from bench import tables
from bench.gpu import machine
from harness import kernels
from harness.cuda import RealCuda
from harness.jvm import Jvm, Run
from harness.paths import EXAMPLE

MANY_STEPS, FEW_STEPS = 300, 7
MODES = {
    "pc=continuous": MANY_STEPS,
    "device_counters=on": MANY_STEPS,
    "device_counters=power": MANY_STEPS,
    "counters=occupancy,launches=1": MANY_STEPS,
    "pc=exact": FEW_STEPS,
    "instructions=on": FEW_STEPS,
    "counters=occupancy": FEW_STEPS,
    "counters=roofline": FEW_STEPS,
    "counters=roofline,replay=on": 3,
}
Work = Callable[[Jvm, str, int], Run]


def long_kernels(jvm: Jvm, options: str, steps: int) -> Run:
    return kernels.run(jvm, RealCuda(), options, steps, timeout=180)


def short_kernels(jvm: Jvm, options: str, steps: int) -> Run:
    jar = ["-jar", EXAMPLE / "lib/mlp.jar"]
    return jvm.run(jar, "--steps", steps, cuda=RealCuda(), options=options, timeout=180)


WORKS: dict[str, Work] = {"examples/kernels": long_kernels, "examples/mlp (cuBLAS)": short_kernels}


def step_ms(run: Run) -> float:
    steps = [it for it in run.slices("user_annotation") if it["name"].startswith("ProfilerStep#")]
    return float(statistics.median(step["dur"] for step in steps)) / 1e3


def column(jvm: Jvm, work: Work, modes: list[str]) -> list[str]:
    plain, runs = [], []
    for index, mode in enumerate(modes):
        if index in (0, len(modes) // 2):
            plain.append(step_ms(work(jvm, "", MANY_STEPS)))
        runs.append(work(jvm, mode, MODES.get(mode, FEW_STEPS)))
    plain.append(step_ms(work(jvm, "", MANY_STEPS)))
    usual = statistics.median(plain)
    return [f"{tables.Spread.of(plain).show(2)} ms", *(cell(run, usual) for run in runs)]


def cell(run: Run, usual_ms: float) -> str:
    # A mode that was refused costs nothing, which is no figure.
    if run.agent_lines:
        print(*run.agent_lines, sep="\n", file=sys.stderr)
        return "It did not run cleanly"
    return f"{step_ms(run):.2f} ms, {step_ms(run) / usual_ms:.2f} ×"


def main() -> None:
    parser = argparse.ArgumentParser("run bench-modes", description=__doc__)
    parser.add_argument("modes", nargs="*", metavar="OPTIONS", help="only these, such as pc=exact")
    modes = parser.parse_args().modes or list(MODES)
    with tempfile.TemporaryDirectory(prefix="gpuprof-bench-") as folder:
        columns = [
            column(Jvm(Path(tempfile.mkdtemp(dir=folder))), work, modes) for work in WORKS.values()
        ]
    names = ["Plain tracing", *(f"`{mode}`" for mode in modes)]
    print(
        machine(), tables.markdown(["", *WORKS], list(zip(names, *columns, strict=True))), sep="\n"
    )


if __name__ == "__main__":
    main()
