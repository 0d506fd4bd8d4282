"""What a run of the program Launches looks like when its GPU work can't be recorded."""

import re

from harness.jvm import Run
from harness.paths import NATIVE

OTHER_PROFILER = NATIVE / "libother_profiler.so"


def assert_regions_only(run: Run, pattern: str) -> None:
    """`pattern` is the cause and the fix, which must be given once."""
    assert run.stdout.endswith("done\n")
    assert run.region("odd")["calls"] == 2
    gpu = run.report["gpu"]
    assert (gpu["recorded"], gpu["kernels"]) == (False, 0)
    assert re.search(pattern, gpu["detail"])
    assert len([line for line in run.stderr.splitlines() if re.search(pattern, line)]) == 1
    assert run.lost == {}
