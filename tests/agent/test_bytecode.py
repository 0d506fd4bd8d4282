"""Class files from other compilers and other times, and those that cannot be rewritten."""

import pytest

from agent.support import JDKS, assert_clean, calls, library, program, regions

QUOTIENTS = "42\njava.lang.ArithmeticException: / by zero\n"


def generate(jvm, kind, options="", **launch):
    classpath = [program("Generated.java", classpath=[library("asm")]), library("asm")]
    return jvm.run("Generated", kind, classpath=classpath, options=f"gpu=off,{options}", **launch)


@pytest.mark.parametrize("jdk", JDKS)
def test_old_and_unusual_bytecode_verifies_and_runs(jvm, jdk):
    run = generate(jvm, "unusual", jdk=jdk)
    assert run.stdout == QUOTIENTS * 6
    classes = ("V45", "V48", "V49", "V50", "Leftovers", "FarJump")
    assert calls(run) == {"TwoSupers.<init>": 2, **{f"{name}.run": 2 for name in classes}}
    assert [event["args"]["arg0"] for event in regions(run, "TwoSupers.<init>")] == [0, 1]
    assert_clean(run)


def test_a_class_too_large_or_too_new_is_left_to_the_jvm_and_reported(jvm):
    run = generate(jvm, "impossible")
    assert run.stdout == QUOTIENTS * 2 + "the JVM refused it\n"
    assert calls(run) == {"Fine.run": 2}
    assert run.losses == {"classes_skipped": 2}
    huge, future = run.agent_lines
    assert "Huge" in huge and "method run would exceed" in huge
    assert "Future" in future and "version 200.0 is too new" in future


def test_excluding_such_a_class_silences_the_report(jvm):
    assert_clean(generate(jvm, "impossible", options="exclude=Huge#run;Future"))


def test_a_class_with_no_room_for_a_variable_or_a_constant_runs_unchanged_and_is_named(jvm):
    run = generate(jvm, "crowded")
    assert run.stdout == QUOTIENTS * 3
    assert calls(run) == {"Fine.run": 2}
    assert run.losses == {"classes_skipped": 2}
    slots, constants = run.report["notices"]
    assert "Slots has no regions" in slots and "no room for another variable" in slots
    assert "Constants has no regions" in constants and "constant pool" in constants
