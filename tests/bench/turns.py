"""How programs are compared.

Each contender is one long-lived process, and all are pinned to the same cores. In every round they
run in turn, in random order. A figure is the median, over the rounds, of a contender's time
divided by that of others in the same round, because separate runs differ by more than the effects.

A process reads one request a line. To a number it does that much work, waits for the GPU, and
answers with the CPU time that it has used so far. A request that it doesn't know ends it.
"""

import contextlib
import os
import random
import select
import signal
import subprocess
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

WARM_UP_ROUNDS = 3
# A JVM's report has the stack, the faulting address and the registers within these.
CRASH_REPORT_BYTES = 12_000
CRASH_WAIT_S = 5
ANSWER_LIMIT_S = 120
# Named pipes, so that a tool that starts the program is not in the path of its answers.
CONNECT = 'exec <"$0/requests" >"$0/answers"; echo $$; exec "$@"'


class ContenderError(Exception):
    pass


@dataclass(frozen=True)
class Turn:
    start_ns: int
    wall_ns: int
    # Of all its threads since its last turn, so with the work that it did during others' turns.
    cpu_ns: int
    resident_bytes: int


@dataclass
class Process:
    name: str
    folder: Path
    launcher: "subprocess.Popen[bytes]"
    requests: int
    answers: int
    pid: int = 0
    cpu_so_far: int = 0
    turns: list[Turn] = field(default_factory=list)

    def answer(self) -> int:
        deadline = time.monotonic() + ANSWER_LIMIT_S
        line = b""
        while not line.endswith(b"\n"):
            if select.select([self.answers], [], [], 0.5)[0]:
                line += os.read(self.answers, 4096)
            elif self.launcher.poll() is not None or time.monotonic() > deadline:
                break
        if not line.strip().isdigit():
            # A JVM announces a crash before it writes the report.
            with contextlib.suppress(subprocess.TimeoutExpired):
                self.launcher.wait(CRASH_WAIT_S)
            said = line + (self.folder / "log").read_bytes()[-1500:]
            # The folder is about to go, and a rare crash may not come again.
            for crash in self.folder.glob("hs_err_pid*.log"):
                said += crash.read_bytes()[:CRASH_REPORT_BYTES]
            when = f"after {len(self.turns)} turns"
            raise ContenderError(
                f"{self.name} failed or hung {when}: {said.decode(errors='replace')}"
            )
        return int(line)

    def ask(self, request: object) -> int:
        os.write(self.requests, f"{request}\n".encode())
        os.kill(self.pid, signal.SIGCONT)
        return self.answer()

    def take_turn(self, count: int, pause: bool) -> None:
        started = time.monotonic_ns()
        cpu = self.ask(count)
        wall = time.monotonic_ns() - started
        if pause:
            os.kill(self.pid, signal.SIGSTOP)
        self.turns.append(Turn(started, wall, cpu - self.cpu_so_far, resident_bytes(self.pid)))
        self.cpu_so_far = cpu

    def pin(self, cores: Iterable[int]) -> None:
        for task in Path(f"/proc/{self.pid}/task").iterdir():
            with contextlib.suppress(ProcessLookupError):
                os.sched_setaffinity(int(task.name), cores)

    def finish(self) -> None:
        os.write(self.requests, b"end\n")
        os.kill(self.pid, signal.SIGCONT)
        self.launcher.wait(ANSWER_LIMIT_S)

    def kill(self) -> None:
        if self.launcher.poll() is None:
            if self.pid:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(self.pid, signal.SIGKILL)
            self.launcher.kill()
            self.launcher.wait()


def resident_bytes(pid: int) -> int:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def start(
    cleanup: contextlib.ExitStack,
    name: str,
    folder: Path,
    cores: Sequence[int],
    command: Sequence[object],
    launcher: Sequence[object] = (),
) -> Process:
    """`launcher` is a tool that starts the command. It is not pinned."""
    pipes = []
    for pipe in (folder / "requests", folder / "answers"):
        os.mkfifo(pipe)
        pipes.append(os.open(pipe, os.O_RDWR))
        cleanup.callback(os.close, pipes[-1])
    pinned = ["taskset", "--cpu-list", ",".join(map(str, cores)), *command]
    words = list(map(str, [*launcher, "sh", "-c", CONNECT, folder, *pinned]))
    with (folder / "log").open("w") as log:
        child = subprocess.Popen(words, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
    process = Process(name, folder, child, requests=pipes[0], answers=pipes[1])
    cleanup.callback(process.kill)
    return process


def measure(processes: Sequence[Process], rounds: int, count: int, pause: bool) -> None:
    for _ in range(WARM_UP_ROUNDS + rounds):
        for process in random.sample(processes, len(processes)):
            process.take_turn(count, pause)
    for process in processes:
        del process.turns[:-rounds]
