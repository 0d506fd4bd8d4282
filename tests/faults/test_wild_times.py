"""A GPU record whose times are in order, but can't be true, spoils no other."""

import pytest

from harness.programs import calls_by_correlation, fake


@pytest.mark.parametrize("fault", ["early_start", "late_end", "long_ago"])
def test_it_is_counted_and_left_out_and_no_other_kernel_is_moved(jvm, fault):
    run = fake(fault=fault).run(jvm, "Launches", 100)
    assert run.losses == {"gpu_records_invalid": 10, "launches_without_kernel": 10}
    assert run.report["gpu"]["gpu_ns"] == 90_000
    calls = calls_by_correlation(run)
    assert all(calls[k["args"]["correlation"]]["ts"] < k["ts"] for k in run.slices("kernel"))
