"""Other tools read a merged recording: two ranks from a GPU, and generated ones with NCCL."""

from collections import Counter

import pytest

from harness import ROOT
from harness.command import gpuprof
from harness.generated import generate_ranks
from harness.merged import LAUNCHES_PER_STEP, STEPS, WIDTHS, Merged
from harness.trace_processor import query

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning:hta")

LAUNCHED = """
select host.name, device.name, count(*) from flow
join slice launch on launch.id = slice_out join slice kernel on kernel.id = slice_in
join thread_track a on a.id = launch.track_id join thread ta on ta.utid = a.utid
join process host on host.upid = ta.upid
join thread_track b on b.id = kernel.track_id join thread tb on tb.utid = b.utid
join process device on device.upid = tb.upid
where kernel.category = 'kernel' group by 1, 2
"""


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    folders = [ROOT / f"examples/recordings/rank-{rank}" for rank in range(len(WIDTHS))]
    return Merged(folders, tmp_path_factory.mktemp("stored") / "merged")


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    """Its processes all have the same process, thread and correlation ids."""
    folder = tmp_path_factory.mktemp("generated")
    generate_ranks(3, 4000, folder / "ranks")
    return Merged([folder / "ranks"], folder / "merged")


@pytest.fixture(params=["stored", "generated"])
def merged(request):
    return request.getfixturevalue(request.param)


def analysis_of(merged, folder, monkeypatch):
    gpuprof("export", merged.out, "--per-rank", "-o", folder)
    monkeypatch.setenv("HTA_DISABLE_NS_ROUNDING", "1")
    from hta.trace_analysis import TraceAnalysis

    return TraceAnalysis(trace_dir=str(folder), include_last_profiler_step=True)


def test_the_stored_ranks_have_their_own_kernels(stored):
    kernels = stored.slices("kernel", "empty")
    found = Counter((stored.process_names[k["pid"]][:6], k["args"]["grid"][0]) for k in kernels)
    assert found == {(f"rank {n}", w): STEPS * LAUNCHES_PER_STEP for n, w in enumerate(WIDTHS)}


def test_holistic_trace_analysis_finds_each_ranks_kernels(merged, tmp_path, monkeypatch):
    analysis = analysis_of(merged, tmp_path, monkeypatch)
    kernel = analysis.t.symbol_table.get_sym_id_map()["kernel"]
    found = {}
    for rank, events in analysis.t.get_all_traces().items():
        kernels = events[events["cat"] == kernel]
        found[rank] = (len(kernels), pytest.approx(kernels["dur"].sum() * 1000, rel=1e-6))
    rows = merged.report["processes"]
    assert found == {row["rank"]: (row["kernels"], row["gpu_ns"]) for row in rows}
    assert len(analysis.get_temporal_breakdown(visualize=False)) == len(rows)


def test_holistic_trace_analysis_finds_the_same_overlap(generated, tmp_path, monkeypatch):
    table = analysis_of(generated, tmp_path, monkeypatch).get_comm_comp_overlap(visualize=False)
    found = dict(zip(table["rank"], table["comp_comm_overlap_pctg"], strict=True))
    rows = generated.report["processes"]
    ours = {row["rank"]: 100 * row["communication"]["overlapped_share"] for row in rows}
    assert found == pytest.approx(ours, abs=0.01)
    assert 10 < ours[0] < ours[1] < 90


@pytest.mark.parametrize("name", ["trace.json.gz", "trace.pftrace"])
def test_perfetto_ties_each_kernel_to_a_launch_of_its_process(merged, tmp_path, name):
    gpuprof("export", merged.out, "-o", tmp_path / name)
    problems = "select name from stats where severity != 'info' and value > 0"
    answers = query(tmp_path / name, problems=problems, launched=LAUNCHED)
    assert answers["problems"] == []
    found = {(a.split(":")[0], b.split(":")[0]): count for a, b, count in answers["launched"]}
    assert found == {(name, name): row["kernels"] for name, row in merged.processes.items()}
