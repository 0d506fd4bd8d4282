"""The soak's bookkeeping, and how it judges. Its timings mean nothing on the fake."""

import dataclasses
import signal
import subprocess
import sys

import pytest

from bench import soak_verdicts
from bench.soak_verdicts import Sample
from bench.tables import MB
from harness import ROOT, FakeCuda
from harness.programs import MS

STEADY = Sample(0, 0, MS, 100 * MB, 500 * MB, 20 * MB, 32 * MB, 30, 30)


def missed(change):
    """What is missed in eight minutes, if `change` says how each second differs from the usual."""
    samples = [dataclasses.replace(STEADY, seconds=it, **change(it)) for it in range(480)]
    verdicts = [
        *soak_verdicts.growth(samples),
        soak_verdicts.disk(samples, 24 * MB, 100),
        soak_verdicts.stalls(samples, 20),
    ]
    return [verdict.subject for verdict in verdicts if not verdict.met]


@pytest.mark.parametrize(
    ("change", "subjects"),
    [
        (lambda second: {"host_bytes": min(second, 60) * MB}, []),
        (lambda second: {"host_bytes": second * MB // 10}, ["Host memory"]),
        (lambda second: {"device_bytes": second * MB // 10}, ["GPU memory"]),
        (lambda _: {"device_bytes": None}, ["GPU memory"]),
        (lambda second: {"segment_bytes": second * MB}, ["Segments on disk"]),
        (lambda second: {"longest_launch_ns": 50 * MS if second == 99 else MS}, []),
        (
            lambda second: {"longest_launch_ns": MS if second % 60 else 50 * MS},
            ["Each sample's longest launch"],
        ),
    ],
)
def test_leaks_and_periodic_stalls_are_told_from_warming_up_and_one_hiccup(change, subjects):
    assert missed(change) == subjects


@pytest.mark.slow
def test_an_interrupted_soak_accounts_for_every_kernel_also_in_deleted_segments(jvm):
    out = jvm.folder / "soak"
    arguments = ["--minutes=0.5", "--keep-mb=2", "--options=buffer=256MB", f"--out={out}"]
    env = jvm.environment(FakeCuda(settings={"fault": "dropped"}), {"PYTHONPATH": ROOT / "tests"})
    command = [sys.executable, "-m", "bench.soak", *arguments]
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as soak:
        for line in soak.stdout:
            if " a second;" in line and not (out / "run1/recording/segment-000001").exists():
                break
        soak.send_signal(signal.SIGINT)
        said = soak.stdout.read()
    rows = {
        cells[0]: cells[2:]
        for cells in (line[2:-2].split(" | ") for line in said.splitlines() if line[:2] == "| ")
    }
    for subject in ("The program", "Segments on disk", "Kernels", "Launches", "Replays", "Regions"):
        assert rows[subject][1] == "Met", said
    assert " + 0 of " not in rows["Kernels"][0]
    assert "gpu_records_dropped" in rows["The report of what is kept"][0] and soak.returncode == 1
    assert (out / "results.md").read_text() in said and (out / "samples.jsonl").stat().st_size > 0
