"""Each mode through a graph capture, a restart, a second context and that context's end."""

import pytest

from harness.modules import inside, traced
from harness.paths import ROOT

LOAD = f"load={ROOT / 'tests/native/kernels.ptx'}"
EACH = 3
REGIONS = ["first", "restarted", "elsewhere", "back"]
LAUNCHES = EACH * len(REGIONS)


def run_through(target, jvm, options):
    first, restarted, elsewhere, back = (
        [f"region={name}", f"launch=spin,{EACH}", "wait"] for name in REGIONS
    )
    graph = ["region=first", "capture", "launch=spin", "captured", "replay", "wait"]
    steps = [LOAD, "blocks=64", *first, *graph, "stop", "start", *restarted]
    steps += ["context", LOAD, *elsewhere, "destroy", "use=0", LOAD, *back]
    run = target.run(jvm, "Modules", *steps, options=options)
    assert (run.stdout, run.agent_lines) == ("", [])
    assert run.lost.keys() <= {"launches_not_sampled", "picks_skipped"}
    return run, inside(run, "spin")


@pytest.mark.parametrize("more", ["", ",replay=on"])
def test_every_launch_outside_the_graph_gets_counters(targets, jvm, more):
    run, spin = run_through(targets["jdk17"], jvm, f"counters=duration_ns{more}")
    (duration,) = spin["counters"]
    assert (duration["readings"], traced(run)) == (LAUNCHES, 1)
    assert duration["min"] == pytest.approx(1e6, rel=0.1)


def test_every_launch_outside_the_graph_gets_instruction_counts(targets, jvm):
    run, spin = run_through(targets["jdk17"], jvm, "instructions=on")
    assert (spin["counted_launches"], traced(run)) == (LAUNCHES, 1)


@pytest.mark.parametrize("mode", ["continuous", "exact"])
@pytest.mark.parametrize("patched", [0, 1])
def test_sampled_launches_are_traced_too(targets, jvm, mode, patched):
    options = f"pc={mode},instructions={'on' if patched else 'off'}"
    run, spin = run_through(targets["jdk17"], jvm, options)
    assert (spin["counted_launches"], traced(run)) == (patched, LAUNCHES + 1 - patched)
    assert spin["samples"]["count"] > 0
