"""A libtorch whose version we have not checked gets only what is safe."""

from harness import compile_java
from harness.paths import NATIVE

PROGRAM = """
public class Main {
  static native boolean runOperator();

  public static void main(String[] args) {
    System.load(args[0]);
    System.out.println(runOperator() ? "observed" : "left alone");
  }
}"""


def run_on(jvm, minor):
    library = NATIVE / "strange-torch/libtorch_cpu.so"
    classes = compile_java({"Main.java": PROGRAM})
    return jvm.run("Main", library, classpath=classes, env={"TORCH_MINOR": minor})


def test_a_version_with_a_known_callback_gets_names_and_one_line(jvm):
    run = run_on(jvm, 13)
    assert [(row["name"], row["calls"]) for row in run.report["operators"]] == [
        ("aten::strange", 1)
    ]
    [line] = run.agent_lines
    assert "torch 2.13.0 is untested, so shapes" in line
    assert "2.7, 2.10 and 2.11 are tested" in line


def test_a_version_from_the_future_gets_no_callback_and_one_line(jvm):
    run = run_on(jvm, 99)
    assert (run.stdout, run.report["operators"]) == ("left alone\n", [])
    [line] = run.agent_lines
    assert "torch 2.99.0 is untested, so its operators are off" in line
