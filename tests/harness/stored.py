"""Makes a run's recording fit for examples/recordings."""

import json
import re
import shutil
from pathlib import Path

from harness.generated import Entry, edit_journal
from harness.journal import entries_of, journal_of
from harness.jvm import Run


def without_paths(journal: str) -> str:
    """Keeps only the last part of each absolute path."""
    entries = [re.sub(r'(?<=[ "])(/[^ "/]+)+/', "", entry) for entry in entries_of(journal)]
    for entry in entries:
        json.loads(entry)
    return journal_of(entries)


def without_host(entry: Entry) -> Entry:
    return {"process": entry["process"] | {"host": "gpu-host"}} if "process" in entry else entry


def keep(run: Run, folder: Path) -> None:
    kept = folder / "recording"
    shutil.rmtree(kept, ignore_errors=True)
    shutil.copytree(run.out / "recording", kept)
    journal = kept / "journal"
    journal.write_text(without_paths(journal.read_text()))
    edit_journal(folder, without_host)
    print(f"{folder}: {run.stdout}", end="")
