"""Runs Java programs under the agent in child JVMs, and reads what they recorded.

    from harness import compile_java

    def test_a_region_is_counted(jvm):
        classes = compile_java({"Main.java": '''
            public class Main {
              @dev.gpuprof.GpuRegion("work") static void work() {}
              public static void main(String[] args) { work(); }
            }'''})                                # or a folder; release=21 for virtual threads
        run = jvm.run("Main", classpath=classes, options="gpu=off", jdk=25)
        assert run.region("work")["calls"] == 1   # a row of run.report, which is `report --json`
        assert run.slices("user_annotation", "work")[0]["dur"] > 0   # of run.events, the trace
        assert run.stdout == "" and run.agent_lines == []

`jvm.run` fails the test unless the exit code is `expect` (0; None accepts any). `jvm.start` takes
the same arguments and returns a child that the test can talk to or kill. `cuda=FakeCuda(...)` gives
the child a GPU. A failed test prints the command and output of each of its children.

The tests need `make test-build` first.
"""

from harness.command import gpuprof
from harness.cuda import Cuda, FakeCuda, RealCuda
from harness.javac import compile_java
from harness.jvm import Child, Jvm, Run
from harness.paths import AGENT_JAR, ANNOTATIONS_JAR, COMMAND, ROOT, jdk_home
from harness.recording import Recording

__all__ = [
    "AGENT_JAR",
    "ANNOTATIONS_JAR",
    "COMMAND",
    "ROOT",
    "Child",
    "Cuda",
    "FakeCuda",
    "Jvm",
    "RealCuda",
    "Recording",
    "Run",
    "compile_java",
    "gpuprof",
    "jdk_home",
]
