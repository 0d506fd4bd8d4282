"""An output folder, as the gpuprof command reads it."""

import gzip
import json
import shutil
import tempfile
from functools import cached_property
from pathlib import Path
from typing import Any, NoReturn

from harness.command import gpuprof

Json = dict[str, Any]


def parse_json(text: str | bytes) -> Json:
    """Strict about NaN and Infinity, which Python's parser would accept and a browser's not."""

    def refuse(constant: str) -> NoReturn:
        raise AssertionError(f"{constant} is not JSON")

    parsed: Json = json.loads(text, parse_constant=refuse)
    return parsed


class Recording:
    def __init__(self, out: Path) -> None:
        self.out = out

    @cached_property
    def report(self) -> Json:
        return parse_json(gpuprof("report", self.out, "--json").stdout)

    @cached_property
    def trace(self) -> Json:
        """The trace written at exit, or a fresh export if there is none."""
        written = self.out / "trace.json.gz"
        if written.exists():
            return parse_json(gzip.decompress(written.read_bytes()))
        with tempfile.TemporaryDirectory() as scratch:
            return parse_json(self.export(Path(scratch, "trace.json")).read_bytes())

    @property
    def events(self) -> list[Json]:
        events: list[Json] = self.trace["traceEvents"]
        return events

    @property
    def regions(self) -> dict[str, Json]:
        return {row["name"]: row for row in self.report["regions"]}

    @property
    def losses(self) -> dict[str, int]:
        """The counters that are not zero, of every severity."""
        return {row["key"]: row["count"] for row in self.report["losses"]}

    @property
    def lost(self) -> dict[str, int]:
        """The counters that mean missing data."""
        rows = self.report["losses"]
        return {row["key"]: row["count"] for row in rows if row["severity"] == "lost"}

    def region(self, name: str) -> Json:
        regions = self.regions
        assert name in regions, f"no region {name!r} among {sorted(regions)[:40]}"
        return regions[name]

    def slices(self, category: str, name: str | None = None) -> list[Json]:
        """The complete ("X") events of one category, in order of their start."""
        found = (e for e in self.events if e["ph"] == "X" and e.get("cat") == category)
        return sorted((e for e in found if name in (None, e["name"])), key=lambda e: e["ts"])

    def thread_name(self, event: Json) -> str:
        """The name of the row that an event is on."""
        return self._thread_names[event["pid"], event["tid"]]

    def export(self, file: Path) -> Path:
        gpuprof("export", self.out, "--format", "chrome", "-o", file)
        return file

    def keep_as(self, folder: Path) -> None:
        """Copies it, but for the trace, which is large and can be made again."""
        shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(self.out, folder, ignore=shutil.ignore_patterns("trace.*"))

    @cached_property
    def _thread_names(self) -> dict[tuple[int, int], str]:
        rows = (e for e in self.events if e["ph"] == "M" and e["name"] == "thread_name")
        return {(e["pid"], e["tid"]): e["args"]["name"] for e in rows}
