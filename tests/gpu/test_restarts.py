"""Hundreds of starts and stops beside busy threads, and the memory figures across a detach."""

import pytest

from harness.growth import STEADY_JVM, assert_nothing_grew
from harness.memory import pool, printed
from harness.programs import launched

CYCLES = 200
RACING_CYCLES = 60
MOST_DETACHES = 32
THREADS = 4
KERNELS_A_CYCLE = THREADS * 4
MIB = 1 << 20


@pytest.fixture(params=["jdk17", pytest.param("cupti12", marks=pytest.mark.slow)])
def each_cupti(request, targets):
    return targets[request.param]


@pytest.fixture
def restart(request, jvm, keep_folder):
    def run(target, work, cycles, detach="auto"):
        options = f"start=manual,export=off,detach={detach}"
        done = target.run(
            jvm, "Restarts", work, cycles, options=options, jvm_args=STEADY_JVM, timeout=120
        )
        cupti = request.node.name.partition("[")[2].rstrip("]")
        done.keep_as(keep_folder / f"restarts-{work}-{detach}-{cupti}")
        print(*(f"{it}: {printed(done, it)}" for it in ("result", "early", "late")), sep="\n")
        print(f"{done.report['gpu']['kernels']} kernels; {done.losses}")
        return done

    return run


def assert_each_capture_has_its_kernels(run, cycles):
    counted = [run.region(f"cycle {number}")["kernels"] for number in range(1, cycles + 1)]
    assert counted == [KERNELS_A_CYCLE] * cycles
    lost = dict(run.lost)
    # A batch that is queued as a capture begins runs inside it, and its launch is not there.
    assert lost.pop("work_without_launch", 0) <= KERNELS_A_CYCLE * cycles
    # A thread may also be held up inside a launch for as long as the stop takes.
    assert lost.pop("launches_without_kernel", 0) <= THREADS * cycles
    assert lost == {}


def test_beside_launches_stops_detach_up_to_a_limit_and_every_capture_has_its_kernels(
    restart, targets
):
    run = restart(targets["jdk17"], "launches", CYCLES)
    result = printed(run, "result")
    assert int(result["detached"]) == MOST_DETACHES and "detach=on lifts it" in result["state"]
    assert sum("stays attached" in line for line in run.agent_lines) == 1
    assert_each_capture_has_its_kernels(run, CYCLES)
    assert_nothing_grew(run)


@pytest.mark.slow
def test_whoever_insists_gets_a_detach_at_every_stop(restart, targets):
    run = restart(targets["jdk17"], "launches", CYCLES, detach="on")
    assert int(printed(run, "result")["detached"]) == CYCLES
    assert_each_capture_has_its_kernels(run, CYCLES)


def test_beside_graphs_no_stop_detaches_and_every_capture_has_its_kernels(restart, targets):
    run = restart(targets["jdk17"], "graphs", CYCLES)
    result = printed(run, "result")
    assert int(result["detached"]) == 0 and "CUDA graph" in result["state"]
    assert sum("stays attached" in line for line in run.agent_lines) == 1
    assert_each_capture_has_its_kernels(run, CYCLES)
    assert_nothing_grew(run)


def test_a_start_may_come_at_any_moment_of_a_detach(restart, each_cupti):
    run = restart(each_cupti, "racing", RACING_CYCLES)
    assert int(printed(run, "result")["detached"]) > 0
    assert_each_capture_has_its_kernels(run, RACING_CYCLES)


def test_what_was_freed_while_detached_leaves_the_figures_and_the_rest_stays(jvm, each_cupti):
    kept, freed, replaced, later = (size * MIB for size in (2, 4, 8, 16))
    steps = [
        *(f"allocate={size}" for size in (kept, freed, replaced)),
        *("launch=first", "stop", "settle=stopped", f"free={freed}", "memory=detached"),
        # The new one usually gets the address of the old.
        *(f"free={replaced}", f"allocate={replaced}", "start", "memory=restarted"),
        *(f"allocate={later}", f"free={replaced}", "launch=second", "memory=end"),
    ]
    run = each_cupti.run(jvm, "Detaching", *steps)
    assert printed(run, "state")["stopped"].startswith("detached")
    levels = {name: int(level) for name, level in printed(run, "memory").items()}
    assert levels == {"detached": kept + replaced, "restarted": kept, "end": kept + later}
    assert pool(run, "device")["peak_bytes"] == kept + later
    assert run.losses["detached_allocations"] == 1 and run.lost == {}
    assert [run.region(name)["kernels"] for name in ("first", "second")] == [1, 1]


def test_a_start_or_a_stop_may_come_inside_a_region(jvm, targets):
    run = targets["jdk17"].run(jvm, "Switching", "inside", options="start=manual")
    assert launched(run) == {(cycle, "stopping"): 1 for cycle in range(1, CYCLES + 1)}
    assert run.region("stopping")["unfinished"] == run.report["recording"]["captures"] == CYCLES
    assert run.lost == {}


def test_threads_may_race_to_start_and_stop_up_to_the_exit(jvm, targets):
    run = targets["jdk17"].run(jvm, "Switching", "racing", options="start=manual", expect=5)
    found = launched(run)
    assert found.pop((9, "afterwards")) == 1
    assert found and all(region in (f"racer {width}", None) for width, region in found)
    assert run.report["recording"]["state"] == "finished"
    assert "recorder_faults" not in run.losses
