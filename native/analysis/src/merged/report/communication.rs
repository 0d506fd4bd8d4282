//! How long each device ran NCCL's kernels, and for how much of that it ran others too.

use std::collections::BTreeMap;

use serde::Serialize;

use super::sum;
use crate::correlate::{GpuWork, Operation};
use crate::read::Names;
use crate::report::{Busy, share};

/// Times are summed over devices.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
pub struct Communication {
    pub kernels: u64,
    /// The sum of their durations.
    pub gpu_ns: u64,
    /// While any of them ran, which includes waiting for the other ranks.
    pub busy_ns: u64,
    /// The part of `busy_ns` in which another kernel ran on the same device.
    pub overlapped_ns: u64,
    pub overlapped_share: f64,
}

impl Communication {
    pub fn plus(self, other: Self) -> Self {
        let both = |of: fn(&Self) -> u64| of(&self).saturating_add(of(&other));
        let (busy_ns, overlapped_ns) = (both(|it| it.busy_ns), both(|it| it.overlapped_ns));
        let (kernels, gpu_ns) = (both(|it| it.kernels), both(|it| it.gpu_ns));
        Self { kernels, gpu_ns, busy_ns, overlapped_ns, overlapped_share: share(overlapped_ns, busy_ns) }
    }

    pub fn exposed_ns(self) -> u64 {
        self.busy_ns.saturating_sub(self.overlapped_ns)
    }
}

#[derive(Default)]
struct Device {
    communicating: Busy,
    computing: Busy,
    either: Busy,
    kernels: u64,
    gpu_ns: u64,
}

impl Device {
    fn figures(&self) -> Option<Communication> {
        let (busy_ns, kernels, gpu_ns) = (self.communicating.total, self.kernels, self.gpu_ns);
        let overlapped_ns = sum([busy_ns, self.computing.total]).saturating_sub(self.either.total);
        let overlapped_share = share(overlapped_ns, busy_ns);
        (kernels > 0).then_some(Communication { kernels, gpu_ns, busy_ns, overlapped_ns, overlapped_share })
    }
}

pub struct Meter<'a> {
    names: &'a Names,
    devices: BTreeMap<u32, Device>,
}

impl<'a> Meter<'a> {
    pub fn new(names: &'a Names) -> Self {
        Self { names, devices: BTreeMap::new() }
    }

    pub fn add(&mut self, work: &GpuWork) {
        let Operation::Kernel { name, .. } = work.operation else { return };
        let device = self.devices.entry(work.work.device).or_default();
        device.either.add(work.time());
        if self.names.is_communication(name) {
            device.communicating.add(work.time());
            (device.kernels, device.gpu_ns) = (device.kernels + 1, sum([device.gpu_ns, work.work.duration]));
        } else {
            device.computing.add(work.time());
        }
    }

    pub fn total(&self) -> Option<Communication> {
        self.devices.values().filter_map(Device::figures).reduce(Communication::plus)
    }

    /// On the device that waited least, which is the one that others may have waited for.
    pub fn least_exposed_ns(&self) -> u64 {
        self.devices.values().filter_map(Device::figures).map(Communication::exposed_ns).min().unwrap_or(0)
    }
}
