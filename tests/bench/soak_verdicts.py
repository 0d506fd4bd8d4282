"""Judges a soak by its samples and its counts."""

import statistics
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from bench.tables import MB, Verdict
from harness.programs import MS

MOST_GROWTH = 16 * MB
# A sweep writes its block before it deletes, and a block is smaller than this.
CAP_LEEWAY = 2 << 20
# Any machine has a hiccup now and then.
STALLED_SHARE = 0.01
DROPS = ("gpu_records_dropped", "gpu_records_unfinished", "gpu_records_invalid")
# These do not say how many kernels they cost, so after one no sum can be exact.
UNCOUNTABLE = {"Records that met a full ring": "ring_full", "Pauses": "gpu_tracing_paused"}


@dataclass(frozen=True)
class Sample:
    seconds: float
    kernels: int
    longest_launch_ns: int
    host_bytes: int
    device_bytes: int | None
    segment_bytes: int
    other_file_bytes: int
    threads: int
    descriptors: int


def flat(subject: str, values: Sequence[int], most: int, unit: str = "") -> Verdict:
    """The first quarter of the run warms up. Medians leave out what comes and goes."""
    scale, quarter = MB if unit else 1, len(values) // 4
    target = f"Grows < {most / scale:.0f}{unit} from the second quarter to the last"
    if quarter == 0:
        return Verdict(subject, target, "Too few readings", False)
    early, late = (statistics.median(it) for it in (values[quarter:][:quarter], values[-quarter:]))
    measured = f"{early / scale:,.1f} to {late / scale:,.1f}; at most {max(values) / scale:,.1f}"
    return Verdict(subject, target, measured + unit, late - early < most)


def growth(samples: Sequence[Sample]) -> Iterator[Verdict]:
    on_device = [it.device_bytes for it in samples if it.device_bytes is not None]
    yield flat("Host memory", [it.host_bytes for it in samples], MOST_GROWTH, " MB")
    yield flat("GPU memory", on_device, MOST_GROWTH, " MB")
    yield flat("Threads", [it.threads for it in samples], 8)
    yield flat("Descriptors", [it.descriptors for it in samples], 24)
    yield flat("The ring, journal and cuts", [it.other_file_bytes for it in samples], 2 * MB, " MB")


def disk(samples: Sequence[Sample], cap: int, segments: int) -> Verdict:
    most = max((it.segment_bytes for it in samples), default=0)
    measured = f"At most {most / MB:,.1f} MB; {segments:,} segments were begun"
    target = f"≤ {cap / MB:,.1f} MB and one block"
    return Verdict("Segments on disk", target, measured, most <= cap + CAP_LEEWAY)


def describe_launches(longest_ns: Sequence[int]) -> str:
    median, most = statistics.median(longest_ns or [0]), max(longest_ns, default=0)
    return f"Median {median / MS:.2f} ms, at most {most / MS:.2f} ms"


def stalls(samples: Sequence[Sample], limit_ms: int) -> Verdict:
    # The first second has each kernel's first launch.
    longest = [it.longest_launch_ns for it in samples[1:]]
    stalled = [it for it in samples[1:] if not 0 < it.longest_launch_ns <= limit_ms * MS]
    when = ", ".join(f"{it.seconds:.0f} s" for it in stalled[:20]) or "none"
    return Verdict(
        "Each sample's longest launch",
        f"Over {limit_ms} ms in ≤ {STALLED_SHARE:.0%} of them",
        f"{describe_launches(longest)}; over in {len(stalled)} of {len(longest)}: {when}",
        len(stalled) <= STALLED_SHARE * len(longest),
    )


def accounts(
    made: Mapping[str, int], written: Mapping[str, int], losses: Mapping[str, int]
) -> Iterator[Verdict]:
    dropped = sum(losses.get(key, 0) for key in DROPS)
    yield Verdict(
        "Kernels",
        "Written + dropped = launched",
        f"{written['kernels']:,} + {dropped:,} of {made['kernels']:,}",
        written["kernels"] + dropped == made["kernels"] > 0,
    )
    for kind in ("launches", "replays", "regions"):
        measured = f"{written[kind]:,} of {made[kind]:,}"
        yield Verdict(kind.capitalize(), "All written", measured, written[kind] == made[kind])
    for subject, key in UNCOUNTABLE.items():
        yield Verdict(subject, "None", f"{losses.get(key, 0):,}", not losses.get(key))
