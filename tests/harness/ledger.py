"""Reads what a program has noted through programs.Ledger, also after it was killed."""

from array import array
from pathlib import Path


def noted(ledger: Path) -> dict[int, int]:
    """Times on the monotonic clock, by their numbers."""
    content = ledger.read_bytes() if ledger.exists() else b""
    times = array("q", content[: len(content) // 8 * 8])
    return {number: time for number, time in enumerate(times) if time}
