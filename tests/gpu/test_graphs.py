import pytest

from harness.growth import STEADY_JVM, assert_nothing_grew
from harness.programs import calls_by_correlation, launched


@pytest.fixture(scope="module")
def run(module_jvm, target):
    return target.run(module_jvm, "Graphs", options="start=manual")


def test_a_graphs_kernels_belong_to_the_region_that_replayed_it(run):
    assert launched(run) == {
        **{(width, "replay early"): 5 for width in (11, 12, 13)},
        **{(width, "replay late"): 7 for width in (21, 22)},
        **{(width, "replay late again"): 2 for width in (21, 22)},
        (31, "afterwards"): 1,
    }


def test_a_graphs_copies_do_too(run):
    assert run.region("replay late")["copied_bytes"] == 7 << 20
    assert run.region("replay late again")["copied_bytes"] == 2 << 20


def test_captured_calls_are_no_gpu_work_and_no_loss(run):
    capture = run.region("capture")
    assert (capture["calls"], capture["kernels"], capture["gpu_ns"]) == (1, 0, 0)
    assert run.lost == {}
    assert run.losses.get("launches_captured") in (2, 3), run.losses


def test_graph_kernels_name_their_graph_and_its_launch(run):
    calls = calls_by_correlation(run)
    origins = {
        (
            k["args"]["grid"][0] // 10,
            calls[k["args"]["correlation"]]["name"],
            k["args"].get("graph id", 0),
        )
        for k in run.slices("kernel", "empty")
    }
    early, late, plain = sorted(origins)
    assert (early[1], late[1], plain[1:]) == (
        "cuGraphLaunch",
        "cuGraphLaunch",
        ("cuLaunchKernel", 0),
    )
    assert len({0, early[2], late[2]}) == 3


def test_a_stop_and_a_start_in_the_middle_of_a_graphs_capture_leave_it_whole(jvm, targets):
    run = targets["jdk17"].run(jvm, "Switching", "capture", options="start=manual")
    assert launched(run) == {(width, "replay"): 1 for width in (1, 2, 3)}
    # The second recording did not see the capture begin, so it misses that one launch's kernel.
    assert run.lost == {"launches_without_kernel": 1}


@pytest.mark.slow
@pytest.mark.parametrize(("graphs", "replays"), [(1, 1_000_000), (20_000, 2)])
def test_memory_stays_flat_over_many_replays_and_many_graphs(jvm, targets, graphs, replays):
    run = targets["jdk17"].run(
        jvm, "ManyGraphs", graphs, replays, options="export=off", jvm_args=STEADY_JVM, timeout=240
    )
    print(run.stdout)
    kernels = 2 * graphs * replays
    assert run.region("rare")["kernels"] == kernels // 4
    assert run.region("usual")["kernels"] == kernels // 4 * 3
    assert run.lost == {}
    assert_nothing_grew(run)
