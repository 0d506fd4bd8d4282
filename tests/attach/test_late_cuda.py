"""On the fake: CUDA that starts late or never, and a libcupti that is hard to find."""

import signal
import time
from pathlib import Path

from attach.support import stop
from harness import FakeCuda, Recording
from harness.attach import attach, attaching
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
        time.sleep(1)
        command.send_signal(signal.SIGINT)
        assert command.wait(60) == 0
    busy = Recording(tmp_path / "busy")
    assert launched(busy)[1, "work"] > 0
    assert any("first work may be missing" in notice for notice in busy.report["notices"])
    stop(child)


def test_a_libcupti_that_was_not_found_can_be_named_in_the_next_attach(jvm, tmp_path):
    cuda = FakeCuda(with_cupti=False)
    child = start(jvm, Target(cuda), launching=True)
    without = attach(child.pid, tmp_path / "without", "cupti=/nowhere")
    assert "correct cupti=" in without.stdout
    assert "work" in without.regions and not launched(without)

    found = attach(child.pid, tmp_path / "found", f"cupti={cuda.cupti}")
    assert launched(found)[1, "work"] > 0
    # A thread that has no region tells the recorder nothing of itself.
    rows = {found.thread_name(call) for call in found.slices("cuda_driver")}
    assert rows == {"a launcher with regions", "a launcher without regions"}
    stop(child)
