"""The memory part of a report, and what the programs say about their own allocations."""

from harness.jvm import Run
from harness.recording import Json, Recording


def pool(recording: Recording, kind: str, device: int = 0) -> Json:
    pools = recording.report["memory"]["pools"]
    found: list[Json] = [p for p in pools if p["kind"] == kind and p["device"] in (None, device)]
    assert len(found) == 1, (
        f"no single {kind} pool among {[(p['kind'], p['device']) for p in pools]}; "
        f"sources: {recording.report['sources']}"
    )
    return found[0]


def holders(rows: list[Json], *fields: str) -> list[tuple[object, ...]]:
    return [tuple(row[field] for field in fields) for row in rows]


def printed(run: Run, topic: str) -> dict[str, str]:
    """The lines of the form TOPIC, tab, KEY, tab, VALUE."""
    rows = (line.split("\t", 2) for line in run.stdout.splitlines())
    return {row[1]: row[2] for row in rows if row[0] == topic}


def sites(run: Run) -> dict[str, str]:
    """The Java line of each label of `Sites.at`."""
    return printed(run, "site")
