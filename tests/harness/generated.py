"""Made-up recordings of any length, and what it costs the command to read one."""

import json
import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import usage
from harness.journal import entries_of, journal_of
from harness.paths import COMMAND, ROOT

Entry = dict[str, Any]


def generate(kind: str, events: int, folder: Path, *, release: bool = False) -> int:
    """`kind` is "launches", "training" or "inspected". Returns how many events: a few more."""
    return _run_generator([kind, events, folder], release)


def generate_ranks(count: int, events: int, folder: Path, *, release: bool = False) -> int:
    """Each has that many events, and the middle one is a straggler."""
    return _run_generator(["ranks", events, folder, count], release)


def generate_spark(executors: int, tasks: int, folder: Path, *, release: bool = False) -> int:
    """Four stages share the tasks. The third has a straggler, and the last executor dies in it."""
    return _run_generator(["spark", tasks, folder, executors], release)


def _run_generator(words: Sequence[object], release: bool) -> int:
    cargo = ["cargo", "run", "--quiet", "--locked", "--package", "gpuprof-format"]
    options = ["--example", "generate", *(["--release"] if release else [])]
    arguments = ["--", *map(str, words)]
    return int(subprocess.check_output([*cargo, *options, *arguments], cwd=ROOT))


def edit_journal(
    folder: Path, change: Callable[[Entry], Entry | None], then: Sequence[Entry] = ()
) -> None:
    """`change` gives each entry's replacement, or None to remove it. `then` is appended."""
    [journal] = folder.rglob("journal")
    entries = (change(json.loads(text)) for text in entries_of(journal.read_text()))
    texts = [json.dumps(entry) for entry in [*entries, *then] if entry]
    journal.write_text(journal_of(texts))


@dataclass(frozen=True)
class Cost:
    wall_s: float
    cpu_s: float
    peak_bytes: int


def cost_of(*args: object, command: Path = COMMAND) -> Cost:
    """The peak is that of resident memory."""
    arguments = [str(command), *map(str, args)]
    measured = [sys.executable, "-I", "-S", usage.__file__, *arguments]
    child = subprocess.run(measured, capture_output=True, text=True, check=False)
    assert child.returncode == 0, f"{' '.join(arguments)} failed:\n{child.stderr}"
    wall_s, cpu_s, peak_bytes = child.stdout.split()
    return Cost(float(wall_s), float(cpu_s), int(peak_bytes))
