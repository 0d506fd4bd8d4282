"""A JVM that does what the test tells it."""

from pathlib import Path

from harness import compile_java
from harness.processes import needs
from harness.programs import BRIDGE_ARGS, PROGRAMS_JAR

USER, OTHER = 54321, 54322
NO_GPU = "gpu=off,export=off"


class Steered:
    def __init__(self, jvm, options="", *, base=NO_GPU, jvm_args=(), **launch):
        classes = compile_java(Path(__file__).parent / "programs", classpath=[PROGRAMS_JAR])
        self.child = jvm.start(
            "Steered",
            classpath=[classes, PROGRAMS_JAR],
            options=f"{base},{options}",
            jvm_args=[*BRIDGE_ARGS, *jvm_args],
            **launch,
        )
        self.child.await_line("ready")
        self.pid = self.child.pid
        self._lines = 0

    def do(self, line):
        self._lines += 1
        self.child.send_line(line)
        self.child.await_line(f"done {self._lines}")
        return self.child.stdout.splitlines()[-2]

    def finish(self):
        self.child.send_line()
        return self.child.wait()


def complaints(run):
    return [line for line in run.agent_lines if "the recording is in" not in line]


def needs_other_users():
    needs(f"setpriv --reuid={OTHER} true", "needs root, to act as other users")
