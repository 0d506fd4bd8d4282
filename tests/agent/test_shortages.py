"""The stack or the heap runs out inside the rewriter or the hooks."""

import pytest

from agent.support import calls, run_program

COPIES = 300
SMALL_HEAP = ["-Xmx8m", "-XX:+UseSerialGC", "-XX:-UseTLAB"]


@pytest.mark.parametrize("jdk", [17, pytest.param(25, marks=pytest.mark.slow)])
@pytest.mark.parametrize("short", ["stack", "heap"])
def test_a_class_that_loads_in_a_shortage_is_named_and_later_ones_get_regions(jvm, short, jdk):
    run = run_program(jvm, "Exhausted", short, jvm_args=SMALL_HEAP, jdk=jdk, timeout=600)
    assert run.stdout == f"{COPIES}\n"
    counts = calls(run)
    assert counts["afterwards"] == 1
    rewritten = counts.get("late", 0)
    assert counts.get("constructor", 0) == rewritten < COPIES
    # The JVM may go on to fail a class that was counted.
    assert run.losses["classes_skipped"] >= COPIES - rewritten
    assert run.agent_lines
    for line in run.agent_lines:
        assert "Exhausted$Late has no regions" in line and "-Xss or -Xmx" in line


def test_regions_throw_nothing_and_all_end_while_the_heap_is_full(jvm):
    plain = run_program(jvm, "Exhausted", "hooks", jvm_args=SMALL_HEAP, agent=False)
    run = run_program(jvm, "Exhausted", "hooks", jvm_args=SMALL_HEAP)
    assert run.stdout == plain.stdout == "22\n"
    assert run.region("hot")["calls"] == 11 and run.region("outer")["calls"] == 1
    assert "regions_unfinished" not in run.losses
