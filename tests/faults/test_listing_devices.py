"""GpuProf.devices() with several devices, and with a driver or an NVML that fails."""

import pytest

from harness import FakeCuda
from harness.answers import UNKNOWN, assert_off, devices
from harness.programs import Target, fake

MIB = 1 << 20
GIB = 1 << 30


@pytest.mark.parametrize("mig", [0, 1])
def test_each_fake_device_gets_its_own_figures_from_nvml(jvm, mig):
    run = fake(devices=3, mig=mig).run(jvm, "Questions", "idle")
    found = [(device.ordinal, device.used) for device in devices(run)]
    assert found == [(0, 100 * MIB), (1, 200 * MIB), (2, 300 * MIB)]


@pytest.mark.parametrize(
    ("settings", "pattern"),
    [({"devices": 0}, "no GPU is visible; check"), ({"init_error": 803}, "MISMATCH.*reinstall")],
)
def test_a_driver_that_does_not_start_gives_no_devices_and_the_reason(jvm, settings, pattern):
    run = fake(**settings).run(jvm, "Questions", "idle")
    assert devices(run) == []
    assert_off(run, "devices", pattern)


def test_without_nvml_only_free_and_used_are_unknown(jvm):
    (jvm.folder / "libcuda.so.1").symlink_to(FakeCuda().driver)
    missing = Target(None).run(jvm, "Questions", "idle", env={"LD_LIBRARY_PATH": jvm.folder})
    broken = fake(nvml_init_error=18).run(jvm, "Questions", "idle")
    for run in (missing, broken):
        [device] = devices(run)
        assert (device.total, device.free, device.used) == (16 * GIB, UNKNOWN, UNKNOWN)
    # Where the machine has a real NVML, that knows nothing of the fake device.
    assert_off(missing, "nvml", "no NVML.*install|no figures for device 0")
    assert_off(broken, "nvml", "does not start.*mismatch")
