"""How `gpuprof merge`, with its report and trace, grows with the number of generated ranks."""

import shutil
import statistics
from collections.abc import Iterator
from pathlib import Path

from bench.tables import MB, Verdict
from harness.generated import Cost, cost_of, generate_ranks

EVENTS = 100_000
COUNTS = (16, 64, 256)
ROUNDS = 3
MOST_GROWTH = 1.1


def measure(folder: Path) -> Iterator[Verdict]:
    """The sizes take turns, since the machine's speed drifts."""
    costs: dict[int, list[Cost]] = {count: [] for count in COUNTS}
    for count in COUNTS:
        generate_ranks(count, EVENTS, folder / str(count), release=True)
    for _ in range(ROUNDS):
        for count in COUNTS:
            costs[count].append(cost_of("merge", folder / str(count), "-o", folder / "merged"))
            shutil.rmtree(folder / "merged")
    times = [[cost.wall_s for cost in costs[count]] for count in COUNTS]
    each = [statistics.median(own) / count for own, count in zip(times, COUNTS, strict=True)]
    peaks = [max(cost.peak_bytes for cost in costs[count]) / MB for count in COUNTS]
    yield Verdict(
        f"Merging {', '.join(map(str, COUNTS))} recordings of {EVENTS:,} events",
        f"Time for each grows ≤ {MOST_GROWTH} ×; < 1 GB",
        f"{', '.join(f'{min(own):.1f}–{max(own):.1f}' for own in times)} s: "
        f"{', '.join(f'{time * 1000:.0f}' for time in each)} ms each; "
        f"{', '.join(f'{peak:.0f}' for peak in peaks)} MB",
        each[-1] <= each[0] * MOST_GROWTH and max(peaks) < 1000,
    )
