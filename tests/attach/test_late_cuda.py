"""On the fake: CUDA that starts late or never, and a libcupti that is hard to find."""

from pathlib import Path

from attach.support import stop
from harness import FakeCuda
from harness.attach import attach, attach_for, attaching, await_calls, interrupt
from harness.control import cupti_state, eventually
from harness.memory import printed
from harness.programs import Target, fake, launched


def detail(recording, name):
    return next(it["detail"] for it in recording.report["sources"] if it["name"] == name)


def start(jvm, target, *, launching):
    child = target.start(jvm, "Endless", agent=False)
    child.await_line("waiting")
    if launching:
        child.send_line()
        child.await_line("launching")
    return child


def test_cuda_is_not_started_for_the_program_and_is_noticed_when_it_starts(jvm, tmp_path):
    child = start(jvm, fake(), launching=False)
    idle = attach(child.pid, tmp_path / "idle")
    assert "did not start CUDA" in detail(idle, "cuda")
    assert "no region began during the capture" in idle.stderr
    assert "-javaagent" in detail(idle, "nvtx")
    assert "libcu" not in Path(f"/proc/{child.pid}/maps").read_text()

    with attaching(child.pid, tmp_path / "busy") as command:
        child.send_line()
        child.await_line("launching")
        eventually(lambda: cupti_state(child.pid) == "attached: recording")
        await_calls(5, "work", child.pid)
        busy = interrupt(command, tmp_path / "busy")
    assert launched(busy)[1, "work"] > 0
    assert any("first work may be missing" in notice for notice in busy.report["notices"])
    stop(child)


def test_a_libcupti_that_was_not_found_can_be_named_in_the_next_attach(jvm, tmp_path):
    cuda = FakeCuda(with_cupti=False)
    child = start(jvm, Target(cuda), launching=True)
    without = attach_for(5, "work", child.pid, tmp_path / "without", "cupti=/nowhere")
    assert "correct cupti=" in without.stdout
    assert "work" in without.regions and not launched(without)

    found = attach_for(100, "work", child.pid, tmp_path / "found", f"cupti={cuda.cupti}")
    assert launched(found)[1, "work"] > 0
    # A thread that has no region tells the recorder nothing of itself.
    rows = {found.thread_name(call) for call in found.slices("cuda_driver")}
    assert rows == {"a launcher with regions", "a launcher without regions"}
    stop(child)


def test_cupti_stays_unless_the_user_vouches_that_there_are_no_graphs(jvm, tmp_path):
    steps = ["wait", "pause=first", "settle=first", "pause=second", "settle=second"]
    child = fake(tell_attachment=1).start(jvm, "Detaching", *steps, agent=False)
    child.await_line("paused first")
    assert "--options detach=on" in attach(child.pid, tmp_path / "first").stderr
    child.send_line()
    child.await_line("paused second")
    assert "finalizing" not in child.stderr
    assert "stays attached" not in attach(child.pid, tmp_path / "second", "detach=on").stderr
    child.send_line()
    states = [text.split()[0] for text in printed(child.wait(), "state").values()]
    assert states == ["stays", "detached:"]


def test_vouching_does_not_outweigh_a_graph_that_was_seen(jvm, tmp_path):
    steps = ["wait", "pause=before", "begin-capture", "add-node", "end-capture", "pause=after"]
    child = fake().start(jvm, "Detaching", *steps, agent=False)
    child.await_line("paused before")
    attach(child.pid, tmp_path / "first")
    child.send_line()
    child.await_line("paused after")
    assert "has used a CUDA graph" in attach(child.pid, tmp_path / "second", "detach=on").stderr
    child.send_line()
    child.wait()
