import math
from collections import Counter

import pytest

from harness import ROOT
from harness.programs import calls_by_correlation, end

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning:hta")


@pytest.fixture(scope="module")
def analysis(trace_file):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HTA_DISABLE_NS_ROUNDING", "1")
        from hta.trace_analysis import TraceAnalysis

        yield TraceAnalysis(trace_dir=str(trace_file.parent), include_last_profiler_step=True)


def test_the_examples_recording_is_stored_and_small():
    files = [f for f in (ROOT / "examples/recordings/mlp/recording").rglob("*") if f.is_file()]
    assert 0 < sum(file.stat().st_size for file in files) < 1_000_000


@pytest.fixture(scope="module")
def left_out(analysis, recording):
    """The tool drops, on purpose, some of the kernels launched after the last step has ended."""
    steps = [e for e in recording.slices("user_annotation") if e["name"].startswith("ProfilerStep")]
    last_end = max(map(end, steps), default=math.inf)
    late = {id_ for id_, call in calls_by_correlation(recording).items() if call["ts"] > last_end}
    dropped = late - set(analysis.t.get_trace(0)["correlation"])
    return [k for k in recording.slices("kernel") if k["args"]["correlation"] in dropped]


def test_each_kernels_time_agrees_with_the_report(analysis, recording, left_out):
    expected = Counter({row["name"]: row["gpu_ns"] for row in recording.report["kernels"]})
    for kernel in left_out:
        expected[kernel["name"]] -= round(kernel["dur"] * 1000)

    _, table = analysis.get_gpu_kernel_breakdown(
        visualize=False, duration_ratio=1, num_kernels=10_000
    )
    table = table[table["kernel_type"] == "COMPUTATION"]
    found = dict(zip(table["name"], table["sum (us)"] * 1000, strict=True))
    assert found == pytest.approx(dict(+expected), rel=1e-6)


def test_the_kernel_count_agrees_with_the_report(analysis, recording, left_out):
    events = analysis.t.get_trace(0)
    kernels = events[events["cat"] == analysis.t.symbol_table.get_sym_id_map().get("kernel")]
    assert len(kernels) == recording.report["gpu"]["kernels"] - len(left_out)
    assert (kernels["index_correlation"] > 0).all()
