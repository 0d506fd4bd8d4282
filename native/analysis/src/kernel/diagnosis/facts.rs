//! The figures that a verdict rests on, from whichever of counters, samples and instruction counts there are.

use gpuprof_format::inspection::{StallClass, metric};
use gpuprof_format::journal::Device;

use crate::kernel::counters::{Means, value};
use crate::kernel::{Executed, Roofline, Samples, share, sum};

/// With fewer, a share is uncertain by more than ten points.
pub const MIN_SAMPLES: u64 = 100;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Unit {
    Dram,
    L2,
    L1,
    Pipes,
    Issue,
    Arithmetic(&'static str),
}

/// How busy a unit is, as a share of its peak.
#[derive(Debug, Clone, Copy)]
pub struct Use {
    pub unit: Unit,
    pub share: f64,
}

/// Of one configuration, but for the samples, which are the whole kernel's.
pub struct Facts<'a> {
    pub counters: &'a Means,
    pub roofline: Option<&'a Roofline>,
    pub executed: Option<Executed>,
    pub samples: Option<&'a Samples>,
    /// Blocks in the grid, and threads in a block.
    pub shape: Option<(u64, u64)>,
    pub device: Option<&'a Device>,
    /// Whether a reading's passes came from different launches.
    pub is_pieced_together: bool,
}

impl Facts<'_> {
    fn share(&self, name: &str) -> Option<f64> {
        value(self.counters, name).map(|percent| percent / 100.0)
    }

    fn busiest(uses: impl IntoIterator<Item = (Unit, Option<f64>)>) -> Option<Use> {
        let known = uses.into_iter().filter_map(|(unit, share)| Some(Use { unit, share: share? }));
        known.max_by(|one, other| one.share.total_cmp(&other.share))
    }

    pub fn dram(&self) -> Option<f64> {
        let by_bytes = || self.roofline.and_then(|line| Some(line.dram_bytes_per_s / line.peak_dram_bytes_per_s?));
        self.share(metric::DRAM_PCT).or_else(by_bytes)
    }

    pub fn memory(&self) -> Option<Use> {
        let caches = [(Unit::L1, self.share(metric::L1_PCT)), (Unit::L2, self.share(metric::L2_PCT))];
        Self::busiest(caches.into_iter().chain([(Unit::Dram, self.dram())]))
    }

    /// Useful operations only, so threads that sit out don't raise it.
    pub fn arithmetic(&self) -> Option<Use> {
        let point = self.roofline?.points.first()?;
        Some(Use { unit: Unit::Arithmetic(point.kind), share: point.share_of_peak()? })
    }

    /// Integer work and conversions too, which [`Self::arithmetic`] misses.
    pub fn pipes(&self) -> Option<Use> {
        // It is measured on the multiprocessors that have a block.
        let in_use = self.short_grid().map_or(1.0, |(blocks, all)| share(blocks, all));
        let issue = self.share(metric::ISSUE_PCT).map(|issue| issue * in_use);
        Self::busiest([(Unit::Issue, issue), (Unit::Pipes, self.share(metric::COMPUTE_PCT))])
    }

    pub fn compute(&self) -> Option<Use> {
        Self::busiest([self.pipes(), self.arithmetic()].into_iter().flatten().map(|one| (one.unit, Some(one.share))))
    }

    pub fn busiest_unit(&self) -> Option<Use> {
        Self::busiest([self.compute(), self.memory()].into_iter().flatten().map(|one| (one.unit, Some(one.share))))
    }

    /// Whether each unit that could be the limit was measured.
    pub fn has_every_unit(&self) -> bool {
        let others = [metric::L1_PCT, metric::L2_PCT, metric::ISSUE_PCT, metric::COMPUTE_PCT];
        self.dram().is_some() && others.into_iter().all(|name| self.share(name).is_some())
    }

    pub fn occupancy(&self) -> Option<f64> {
        self.share(metric::OCCUPANCY_PCT)
    }

    /// Zero means that the threads were not counted.
    pub fn active_threads(&self) -> Option<f64> {
        let sources = [
            self.executed.and_then(|executed| executed.active_threads()),
            value(self.counters, metric::ACTIVE_THREADS),
        ];
        sources.into_iter().flatten().find(|&threads| threads > 0.0)
    }

    /// A counter that is zero, although it can't be for a kernel that ran.
    pub fn dead_counter(&self) -> Option<&'static str> {
        let never_zero = [metric::DURATION_NS, metric::INSTRUCTIONS, metric::ISSUE_PCT, metric::OCCUPANCY_PCT];
        never_zero.into_iter().find(|name| value(self.counters, name) == Some(0.0))
    }

    pub fn warp_size(&self) -> u64 {
        self.device.map(|device| device.warp_size.into()).filter(|&size| size > 0).unwrap_or(32)
    }

    /// The mean number of threads that a warp starts with. A block's last warp may be part empty.
    pub fn threads_in_warp(&self) -> f64 {
        match self.shape {
            Some((_, threads @ 1..)) => threads as f64 / threads.div_ceil(self.warp_size()) as f64,
            _ => self.warp_size() as f64,
        }
    }

    /// Blocks and multiprocessors, if some of the latter get no block.
    pub fn short_grid(&self) -> Option<(u64, u64)> {
        let (blocks, multiprocessors) = (self.shape?.0, u64::from(self.device?.multiprocessors));
        (blocks < multiprocessors).then_some((blocks, multiprocessors))
    }

    pub fn enough_samples(&self) -> Option<&Samples> {
        self.samples.filter(|samples| samples.count >= MIN_SAMPLES)
    }
}

impl Samples {
    pub(super) fn share_of(&self, classes: &[StallClass]) -> f64 {
        let wanted = self.stalls.iter().filter(|stall| classes.contains(&stall.class));
        share(sum(wanted.map(|stall| stall.samples)), self.count)
    }

    pub(super) fn tell_reasons(&self) -> bool {
        self.share_of(&[StallClass::Untold]) == 0.0
    }

    /// Of the sampled cycles. Zero idle ones means that the source doesn't tell them.
    pub(super) fn issuing(&self) -> Option<f64> {
        (1..=self.count).contains(&self.not_issued).then(|| 1.0 - share(self.not_issued, self.count))
    }
}
