"""What the tests of `gpuprof attach` share."""

from pathlib import Path

from agent.support import calls
from harness import Child, compile_java
from harness.attach import attach_for, await_calls
from harness.control import is_recording

ANNOTATED = {"round", "api", "Early.run", "HiddenWork.run"}
ROUNDS = 10


def classes():
    return compile_java(Path(__file__).with_name("Service.java"))


def start(jvm, *command):
    child = Child(list(map(str, command)), jvm.environment(), jvm.folder, jvm.folder / "plain")
    jvm.children.append(child)
    return child


def tell(child, command):
    child.send_line(command)
    child.await_line(f"done: {command}")


def stop(child, expect=0):
    child.process.stdin.close()
    return child.wait(expect)


def attach_for_rounds(pid, out, options=""):
    return attach_for(ROUNDS, "round", pid, out, options)


def await_rounds(pid):
    assert is_recording(pid)
    await_calls(ROUNDS, "round", pid)


def assert_each_once_a_round(recording, names):
    """A capture's two ends may each fall inside a round."""
    counts = calls(recording)
    assert set(counts) == names
    assert counts["round"] >= 2
    assert all(abs(count - counts["round"]) <= 2 for count in counts.values()), counts


def agents_folders(pid):
    return list(Path("/tmp").glob(f"gpuprof-attach-{pid}-*"))
