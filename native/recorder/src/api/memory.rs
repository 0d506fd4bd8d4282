//! `GpuProf.memory()`: the recorder's running totals.

use gpuprof_format::record::AllocationKind;

use super::row::{optional, row};
use crate::memory::{self, DeviceLevels, Recent};
use crate::session::Session;

pub fn rows(session: &Session) -> Vec<String> {
    let snapshot = memory::snapshot();
    let levels = [
        ("allDevices", &snapshot.all_devices),
        ("managed", &snapshot.managed),
        ("pinned", &snapshot.pinned),
        ("hostTensors", &snapshot.host_tensors),
    ];
    let mut rows = Vec::from(levels.map(|(kind, level)| row!(kind, level.current, level.peak)));
    rows.extend(snapshot.devices.iter().map(device));
    rows.extend(snapshot.recent.iter().map(|recent| record(recent, session)));
    rows
}

fn device(DeviceLevels { id, driver, allocated, reserved }: &DeviceLevels) -> String {
    row!("device", id, driver.current, driver.peak, allocated.current, allocated.peak, reserved.current, reserved.peak)
}

fn record(Recent { time, freed, allocation, region }: &Recent, session: &Session) -> String {
    let on_device = allocation.kind.is_device_memory() || allocation.kind == AllocationKind::Tensor;
    let device = optional(on_device.then_some(allocation.device));
    let region = optional(session.names.text(*region));
    row!("record", time, freed, java_name(allocation.kind), device, allocation.address, allocation.bytes, region)
}

/// A constant of `AllocationRecord.Kind`.
fn java_name(kind: AllocationKind) -> &'static str {
    match kind {
        AllocationKind::Other => "OTHER",
        AllocationKind::Plain => "PLAIN",
        AllocationKind::Async => "ASYNC",
        AllocationKind::Pool => "POOL",
        AllocationKind::Virtual => "VIRTUAL",
        AllocationKind::Managed => "MANAGED",
        AllocationKind::Pinned => "PINNED",
        AllocationKind::Tensor => "TENSOR",
        AllocationKind::HostTensor => "HOST_TENSOR",
    }
}
