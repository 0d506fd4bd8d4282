"""How far the GPU work in a killed recording lags behind the GPU. `-rP` shows the figures."""

import signal
import time

import pytest

from harness import RealCuda
from harness.flight import wait_until
from harness.ledger import noted
from harness.programs import MS, widths

pytestmark = pytest.mark.slow

WORKS = {
    "steady": ("kernels of 2 ms", 700),
    "idle": ("a GPU that has been idle for a second", 100),
    "burst": ("kernels of 20 ms after a burst of empty ones", 100),
    "beside": ("kernels of 2 ms beside one that never ends", 1100),
}


@pytest.mark.parametrize("work", WORKS)
def test_what_a_killed_recording_lacks_is_counted_and_its_age_is_printed(jvm, targets, work):
    (title, pieces), target, ledger = WORKS[work], targets["jdk17"], jvm.folder / "ledger"
    child = target.start(jvm, "Lagging", ledger, work)
    wait_until(child, lambda: len(noted(ledger)) >= pieces, f"{pieces} pieces of work")
    time.sleep(1 if work == "idle" else 0)
    child.send_signal(signal.SIGKILL)
    killed_at = time.monotonic_ns()
    run = child.wait(expect=-signal.SIGKILL)

    ended = noted(ledger)
    missing = ended.keys() - set(widths(run))
    lag_ns = killed_at - min((ended[number] for number in missing), default=killed_at)
    print(
        f"Lag with {title}: {lag_ns / MS:.0f} ms; "
        f"{len(missing)} of {len(ended)} finished pieces of work are missing"
    )
    lost = dict(run.lost)
    without_kernel = lost.pop("launches_without_kernel", 0)
    assert lost == {}
    launches = sum(call["count"] for call in run.report["calls"] if "Launch" in call["name"])
    assert launches - run.report["gpu"]["kernels"] == pytest.approx(without_kernel, abs=1)
    assert len(missing) <= without_kernel
    if isinstance(target.cuda, RealCuda) and work in ("steady", "idle"):
        assert lag_ns < 1000 * MS
