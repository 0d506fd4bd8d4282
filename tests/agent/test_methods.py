"""Annotated methods and constructors of every shape."""

import pytest

from agent.support import JDKS, assert_clean, calls, encloses, only, program, regions
from agent.support import run_program as run
from harness import compile_java
from harness.programs import end


@pytest.fixture(scope="module", params=JDKS)
def jdk(request):
    return request.param


@pytest.fixture(scope="module")
def methods(module_jvm, jdk):
    return run(module_jvm, "Methods", jdk=jdk)


@pytest.fixture(scope="module")
def constructors(module_jvm, jdk):
    return run(module_jvm, "Constructors", jdk=jdk)


def test_results_stack_traces_and_reflection_are_as_without_the_agent(methods, jvm, jdk):
    plain = run(jvm, "Methods", jdk=jdk, agent=False)
    assert "Methods.throwing(Methods.java:" in plain.stdout
    assert methods.stdout == plain.stdout


def test_each_call_is_one_region(methods):
    assert calls(methods, "Methods") == {
        "Methods.wide": 1,
        "Methods.hidden": 1,
        "Methods.locked": 1,
        "Methods.lockedBlock": 2,
        "Methods.startsWithLoop": 1,
        "Methods.startsWithNew": 1,
        "Methods.fibonacci": 177,
        "Methods.throwing": 1,
        "Methods.passingOn": 1,
        "Methods.catching": 2,
        "Methods.switching": 3,
        "Methods.after": 1,
        "Methods$1.run": 1,
    }
    assert methods.region("named")["calls"] == 1
    assert methods.losses == {}


def test_an_exception_ends_every_region_that_it_leaves(methods):
    outer = only(methods, "Methods.passingOn")
    assert encloses(outer, only(methods, "Methods.throwing"))
    assert end(outer) <= only(methods, "Methods.after")["ts"]


def test_recursion_counts_its_time_once(methods):
    outermost = max(event["dur"] for event in regions(methods, "Methods.fibonacci"))
    row = methods.region("Methods.fibonacci")
    assert row["host_ns"] == pytest.approx(outermost * 1000, abs=2)
    assert row["host_self_ns"] == row["host_ns"]


def test_a_type_covers_its_ordinary_methods(methods):
    assert calls(methods, "Whole") == {"Whole.one": 1, "Whole.two": 1, "Whole's own": 1}


def test_an_annotated_native_method_gets_a_notice(methods):
    [line] = methods.agent_lines
    assert "Methods.outside is native" in line
    assert line.removeprefix("gpuprof: ") in methods.report["notices"]


def test_constructors_are_balanced_whichever_part_throws(constructors):
    assert constructors.stdout == "class Constructors\nONE\nfrom super\nfrom body\n"
    assert calls(constructors) == {
        "Branching.<init>": 2,
        "in body": 2,
        "SuperThrows.<init>": 1,
        "BodyThrows.<init>": 2,
        "outer": 1,
        "inner": 1,
        "Inner.<init>": 1,
        "Kind.<init>": 1,
    }
    assert_clean(constructors)


def test_a_constructors_region_is_the_part_after_super_or_this(constructors):
    assert encloses(*(regions(constructors, name)[0] for name in ("Branching.<init>", "in body")))
    assert end(only(constructors, "inner")) <= only(constructors, "outer")["ts"]


def test_a_constructor_records_its_arguments_as_they_were_passed(constructors):
    assert [event["args"] for event in regions(constructors, "Branching.<init>")] == [
        {"arg0": 50, "arg1": "big"},
        {"arg0": 5, "arg1": "tiny"},
    ]


def test_records_and_statements_before_super_verify(jvm):
    source = """
        import dev.gpuprof.GpuRegion;
        public class Main {
          @GpuRegion record Shape(int rows) {
            @GpuRegion(args = true) Shape { rows = Math.abs(rows); }
          }
          final int width;
          @GpuRegion(args = true) Main(String text) {
            int parsed;
            try { parsed = Integer.parseInt(text); } catch (RuntimeException e) { parsed = -1; }
            if (parsed == 0) throw new IllegalArgumentException();
            width = parsed;
            super();
          }
          public static void main(String[] args) {
            Shape shape = new Shape(-3);
            System.out.println(shape + " " + shape.rows() + " " + new Main("x").width);
          }
        }"""
    classes = compile_java({"Main.java": source}, release=25)
    result = jvm.run("Main", classpath=classes, options="gpu=off", jdk=25)
    assert result.stdout == "Shape[rows=3] 3 -1\n"
    assert calls(result) == {"Shape.<init>": 1, "Shape.rows": 1, "Main.<init>": 1}
    assert only(result, "Shape.<init>")["args"] == {"rows": -3}


@pytest.mark.parametrize("flag", ["-parameters", "-g"])
def test_arguments_are_recorded_under_their_names(jvm, flag):
    classes = program("Arguments.java", javac_args=[flag])
    result = jvm.run("Arguments", classpath=classes, options="gpu=off")
    assert only(result, "numbers")["args"] == {
        "tiny": -1,
        "big": -(2**63),
        "small": 300,
        "fine": 0.1,
        "count": 7,
        "rough": 0.5,
    }
    assert only(result, "others")["args"] == {
        "flag": True,
        "letter": "T",
        "text": 'a "b" 猫😀',
        "matrix.length": 3,
    }
    assert only(result, "extremes")["args"] == {
        "undefined": "NaN",
        "letter": "é",
        "nothing": None,
        "none": None,
    }
    assert not only(result, "unasked").get("args")


def test_arguments_without_names_are_numbered_by_position(jvm):
    arguments = only(run(jvm, "Arguments"), "others")["args"]
    assert sorted(arguments) == ["arg0", "arg1", "arg2", "arg4.length"]


def test_recording_a_call_allocates_nothing(jvm):
    # In the interpreter, where no escape analysis hides an allocation.
    result = run(jvm, "Allocation", jvm_args=["-Xint"])
    assert result.stdout == "0 bytes a call\n"
    assert calls(result) == {"Allocation.work": 10_000}


def test_the_optimising_compiler_takes_every_rewritten_method(jvm):
    flags = [
        "-Xcomp",
        "-XX:-TieredCompilation",
        "-XX:+PrintCompilation",
        "-XX:CompileCommand=quiet",
    ]
    result = run(jvm, "Methods", jvm_args=[*flags, "-XX:CompileCommand=compileonly,Methods::*"])
    assert "Methods::lockedBlock" in result.stdout
    assert "COMPILE SKIPPED" not in result.stdout and "not compilable" not in result.stdout


def test_running_out_of_stack_loses_no_result_and_leaves_no_region_open(jvm, jdk):
    result = run(jvm, "Overflow", "overflow", jdk=jdk, options="export=off")
    assert result.stdout == "results lost: 0\n"
    assert result.region("survived")["calls"] == 30
    assert result.region("Overflow.leaf")["calls"] > 0
    assert set(result.losses) <= {"too_deep"}


def test_regions_below_the_depth_limit_are_counted_as_lost(jvm):
    result = run(jvm, "Overflow", "nest", 1500)
    assert calls(result) == {"Overflow.nest": 1024}
    assert result.losses == {"too_deep": 1500 - 1024}
