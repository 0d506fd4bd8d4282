"""The lines of a recording's journal: a checksum, a space, and an entry's JSON."""

import json
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any


def entries_of(journal: str) -> list[str]:
    return [line.split(" ", 1)[1] for line in journal.splitlines()]


def entries_named(out: Path, name: str) -> list[Any]:
    """Of an output folder, also one that is being written."""
    journal = (out / "recording/journal").read_text()
    entries = map(json.loads, entries_of(journal[: journal.rindex("\n")]))
    return [entry[name] for entry in entries if name in entry]


def journal_of(entries: Iterable[str]) -> str:
    return "".join(f"{zlib.crc32(entry.encode()):08x} {entry}\n" for entry in entries)
