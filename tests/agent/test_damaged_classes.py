"""Class files that the JVM refuses, or takes only by luck."""

import pytest

from agent.support import run_program


def outcomes(jvm, damage, **launch):
    run = run_program(jvm, "Damaged", damage, **launch)
    return run, dict(line.split("\t") for line in run.stdout.splitlines())


@pytest.mark.parametrize("damage", ["cut", "longer"])
def test_a_class_file_of_the_wrong_length_is_refused_as_without_the_agent(jvm, damage):
    run, seen = outcomes(jvm, damage)
    assert seen.pop("sound") == "42"
    assert set(seen.values()) == {"ClassFormatError"}
    assert run.region("run")["calls"] == 1
    assert run.losses == {"classes_skipped": len(seen)}
    assert all("its class file is malformed" in line for line in run.agent_lines)


def test_no_changed_byte_makes_the_agent_break_a_class_that_the_jvm_would_take(jvm):
    _, plain = outcomes(jvm, "changed", agent=False)
    # A changed length must not make the rewriter allocate that much.
    _, seen = outcomes(jvm, "changed", jvm_args=["-Xmx32m", "-XX:+ExitOnOutOfMemoryError"])
    assert seen.keys() == plain.keys() and list(plain.values()).count("42") > 100
    different = [case for case in plain if seen[case] != plain[case]]
    # Flags and lengths inside a class are written anew, which mends some of them.
    assert {plain[case] for case in different} <= {"ClassFormatError"}
    assert len(different) < len(plain) / 30
    assert seen["0^1"] == "ClassFormatError"
