"""What the agent's tests share."""

from pathlib import Path

from harness import ROOT, compile_java
from harness.programs import end

JDKS = (11, 17, 25)
PROGRAMS = Path(__file__).parent / "programs"


def program(name, **javac):
    """The classes of one file or folder under programs/."""
    return compile_java(PROGRAMS / name, **javac)


def library(name):
    jar = ROOT / "build/agent-test-libraries" / f"{name}.jar"
    assert jar.exists(), f"{jar} is missing: run `make test-build`"
    return jar


def run_program(jvm, name, *args, options="", **launch):
    """Runs a program of one file, in the default package, without a GPU."""
    classes = program(f"{name}.java")
    return jvm.run(name, *args, classpath=classes, options=f"gpu=off,{options}", **launch)


def calls(recording, prefix=""):
    regions = recording.regions.items()
    return {name: row["calls"] for name, row in regions if name.startswith(prefix)}


def regions(recording, name=None):
    return recording.slices("user_annotation", name)


def only(recording, name):
    [event] = regions(recording, name)
    return event


def encloses(outer, inner):
    # Times are rounded to a nanosecond.
    return outer["ts"] <= inner["ts"] and end(inner) <= end(outer) + 0.002


def assert_clean(run):
    assert run.losses == {}
    assert run.agent_lines == []
