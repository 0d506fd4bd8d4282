"""Counts the records of a flight recorder's segments, each before it is deleted."""

import json
import subprocess
import threading
from collections import Counter
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import BinaryIO

from harness.flight import segments
from harness.paths import NATIVE

COUNT_RECORDS = NATIVE / "count-records"
POLL_S = 0.05


def _count(segment: BinaryIO) -> dict[str, int]:
    with segment:
        # In its own group, so that Ctrl-C doesn't end it.
        printed = subprocess.check_output([COUNT_RECORDS], stdin=segment, process_group=0)
    counts: dict[str, int] = json.loads(printed)
    return counts


class SegmentCount:
    def __init__(self, out: Path) -> None:
        self._out = out
        self._pool = ThreadPoolExecutor(2)
        self._counts: list[Future[dict[str, int]]] = []
        self._newest: BinaryIO | None = None
        self.seen = 0
        # Segments that were deleted before they could be opened, or that can't be decoded.
        self.missed = 0
        self._has_ended = threading.Event()
        self._follower = threading.Thread(target=self._follow, daemon=True)
        self._follower.start()

    def _follow(self) -> None:
        while not self._has_ended.wait(POLL_S):
            self._open_new_segments()
        self._open_new_segments()

    def _open_new_segments(self) -> None:
        """A segment is whole once the next has begun, and an open one outlives its deletion."""
        for number in range(self.seen + 1, max(segments(self._out), default=0) + 1):
            self._count_newest()
            self.seen = number
            try:
                self._newest = (self._out / f"recording/segment-{number:06}").open("rb")
            except FileNotFoundError:
                self.missed += 1

    def finish(self) -> Counter[str]:
        """Once the program has ended."""
        self._has_ended.set()
        self._follower.join()
        self._count_newest()
        total: Counter[str] = Counter()
        for count in self._counts:
            try:
                total.update(count.result())
            except subprocess.CalledProcessError:
                self.missed += 1
        return total

    def _count_newest(self) -> None:
        if self._newest:
            self._counts.append(self._pool.submit(_count, self._newest))
            self._newest = None
