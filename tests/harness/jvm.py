"""Child JVMs: always verified, in a clean environment, with a time limit."""

import contextlib
import os
import shlex
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from harness import sanitizer
from harness.cuda import Cuda
from harness.paths import AGENT_JAR, ANNOTATIONS_JAR, jdk_home
from harness.recording import Recording


class Run(Recording):
    """A child that has ended, and what it recorded."""

    def __init__(self, child: "Child") -> None:
        super().__init__(child.out)
        self.pid = child.pid
        self.code = child.process.returncode
        self.stdout = child.stdout
        self.stderr = child.stderr

    @property
    def agent_lines(self) -> list[str]:
        """The agent's messages, without the summary at exit."""
        return [line for line in self.stderr.splitlines() if line.startswith("gpuprof: ")]

    def __repr__(self) -> str:
        return f"<run in {self.out}>"


class Child:
    """A running process. Its output goes to files, so that it never blocks on a full pipe."""

    def __init__(self, command: list[str], env: dict[str, str], cwd: Path, out: Path) -> None:
        self.command = command
        self.out = out
        self._stdout = cwd / f"{out.name}.stdout"
        self._stderr = cwd / f"{out.name}.stderr"
        with self._stdout.open("wb") as stdout, self._stderr.open("wb") as stderr:
            self.process = subprocess.Popen(
                command,
                env=env,
                cwd=cwd,
                stdin=subprocess.PIPE,
                stdout=stdout,
                stderr=stderr,
                process_group=0,
            )
        self.pid = self.process.pid

    @property
    def stdout(self) -> str:
        return self._stdout.read_text(encoding="utf-8", errors="replace")

    @property
    def stderr(self) -> str:
        return self._stderr.read_text(encoding="utf-8", errors="replace")

    def await_line(self, line: str, timeout: float = 60) -> None:
        deadline = time.monotonic() + timeout
        while True:
            ended = self.process.poll() is not None
            if line in self.stdout.splitlines():
                return
            assert not ended, f"the child exited with {self.process.returncode} before {line!r}"
            assert time.monotonic() < deadline, f"the child did not print {line!r} in {timeout} s"
            time.sleep(0.01)

    def send_line(self, line: str = "") -> None:
        assert self.process.stdin is not None
        self.process.stdin.write(f"{line}\n".encode())
        self.process.stdin.flush()

    def send_signal(self, number: int) -> None:
        self.process.send_signal(number)

    def wait(self, expect: int | None = 0, timeout: float = 60) -> Run:
        """Death by a signal gives its negated number as the code."""
        try:
            code = self.process.wait(timeout)
        except subprocess.TimeoutExpired:
            self.send_signal(signal.SIGQUIT)  # The JVM prints its threads.
            time.sleep(1)
            self.close()
            raise AssertionError(f"the child was still running after {timeout} s") from None
        assert expect in (None, code), f"exit code {code}, not {expect}:\n{self.stderr[-1000:]}"
        return Run(self)

    def close(self) -> None:
        if self.process.poll() is None:
            os.killpg(self.pid, signal.SIGKILL)
            self.process.wait()
        if self.process.stdin is not None:
            with contextlib.suppress(BrokenPipeError):
                self.process.stdin.close()

    def describe(self) -> str:
        return (
            f"$ {shlex.join(self.command)}\nexit code {self.process.poll()}\n"
            f"[stdout]\n{_shorten(self.stdout)}[stderr]\n{_shorten(self.stderr)}"
            f"[report] {self._report_digest()}\n"
        )

    def _report_digest(self) -> object:
        if not (self.out / "recording").exists():
            return "no recording"
        try:
            recording = Recording(self.out)
            report = recording.report
        except (AssertionError, OSError, ValueError, subprocess.TimeoutExpired) as error:
            return error
        calls = {call["name"]: call["count"] for call in report["calls"]}
        return report["gpu"], recording.losses, report["notices"], calls


class Jvm:
    """Starts children in one folder, which also holds their home and temporary folders."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.home = folder / "home"
        self.tmp = folder / "tmp"
        self.children: list[Child] = []
        self._described: set[Child] = set()
        self.home.mkdir(exist_ok=True)
        self.tmp.mkdir(exist_ok=True)

    def environment(
        self, cuda: Cuda | None = None, extra: Mapping[str, object] | None = None
    ) -> dict[str, str]:
        variables = {
            "PATH": "/usr/bin:/bin",
            "HOME": str(self.home),
            "TMPDIR": str(self.tmp),
            "LC_ALL": "C.UTF-8",
            "RUST_BACKTRACE": "1",
            **(cuda.env if cuda else {}),
            **{name: str(value) for name, value in (extra or {}).items()},
        }
        if isinstance(library := (extra or {}).get("LD_PRELOAD"), Path):
            # LD_PRELOAD can't hold a path with a space, as the repository's may be.
            link = self.folder / library.name
            if not link.exists():
                link.symlink_to(library)
            variables["LD_PRELOAD"] = str(link)
        return sanitizer.added_to(variables)

    def start(
        self,
        main: str | Sequence[object],
        *args: object,
        classpath: Path | Sequence[Path] = (),
        jdk: int = 17,
        options: str = "",
        agent: bool = True,
        jvm_args: Sequence[object] = (),
        env: Mapping[str, object] | None = None,
        cuda: Cuda | None = None,
        launcher: Sequence[object] = (),
    ) -> Child:
        """Starts `main`: a class name, or words such as ["-m", "app/app.Main"].

        The agent gets `out=` and then `options`. To spell the whole flag yourself, pass
        `agent=False` and put it in `jvm_args`; `Recording(folder)` reads any output folder.
        `launcher` is a command that runs the JVM.
        """
        out = self.folder / f"run{len(self.children)}"
        all_options = ",".join(filter(None, [f"out={out}", cuda.options if cuda else "", options]))
        entries = [classpath] if isinstance(classpath, Path) else classpath
        command = [
            *launcher,
            jdk_home(jdk) / "bin/java",
            *("-Xverify:all", "-XX:-UsePerfData"),
            *(f"-Djava.io.tmpdir={self.tmp}", f"-Duser.home={self.home}"),
            *([f"-javaagent:{AGENT_JAR}={all_options}"] if agent else []),
            *jvm_args,
            *("-cp", os.pathsep.join(map(str, [*entries, ANNOTATIONS_JAR]))),
            *([main] if isinstance(main, str) else main),
            *args,
        ]
        child = Child(list(map(str, command)), self.environment(cuda, env), self.folder, out)
        self.children.append(child)
        return child

    def run(self, *args: Any, expect: int | None = 0, timeout: float = 60, **kwargs: Any) -> Run:
        """`start`, then wait for the end."""
        return self.start(*args, **kwargs).wait(expect, timeout)

    def close(self) -> None:
        for child in self.children:
            child.close()

    def describe(self) -> str:
        """The latest children, each only once however many tests fail on it."""
        fresh = [child for child in self.children[-3:] if child not in self._described]
        self._described.update(fresh)
        if not fresh:
            return "none, or shown above"
        parts = [child.describe() for child in fresh]
        for crash in sorted(self.folder.glob("hs_err_pid*.log")):
            lines = crash.read_text(errors="replace").splitlines()
            parts.append("\n".join(line[:200] for line in lines[:60] if line.strip()))
        return "\n".join(parts)


def _shorten(text: str, limit: int = 3000) -> str:
    if len(text) <= limit:
        return text
    return f"{text[: limit // 2]}\n[{len(text) - limit} characters left out]\n{text[-limit // 2 :]}"
