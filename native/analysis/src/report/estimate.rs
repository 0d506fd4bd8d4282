//! Totals for all the time that the random slices of always-on stand for.
//!
//! What the slices hold is scaled up, and what was recorded by hand between them is added as it is.

use std::cmp::Reverse;

use foldhash::HashMap;
use gpuprof_format::record::{NameId, Origin};
use serde::Serialize;
use statrs::distribution::{ContinuousCDF, StudentsT};

use super::sorted;
use crate::correlate::{Event, GpuWork, Interval, Operation, RegionKey};
use crate::read::{Journal, Recording};

#[derive(Debug, Serialize)]
pub struct Estimate {
    pub slices: u64,
    /// The time in them.
    pub sliced_ns: u64,
    /// The time that the totals are for, which ends with the last capture.
    pub covered_ns: u64,
    pub gpu_ns: Estimated,
    pub kernel_launches: Estimated,
    pub copies: Estimated,
    pub steps: Estimated,
    pub regions: Vec<EstimatedRegion>,
    pub kernels: Vec<EstimatedKernel>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Estimated {
    pub value: u64,
    /// Half the width of its 95% interval, from how the slices differ. `None` with only one.
    pub margin: Option<u64>,
}

#[derive(Debug, Serialize)]
pub struct EstimatedRegion {
    pub name: String,
    pub origin: &'static str,
    pub calls: Estimated,
    pub host_ns: Estimated,
    pub gpu_ns: Estimated,
}

#[derive(Debug, Serialize)]
pub struct EstimatedKernel {
    pub name: String,
    pub count: Estimated,
    pub gpu_ns: Estimated,
}

/// A capture that has stopped.
#[derive(Clone, Copy)]
struct Stretch {
    start: u64,
    stop: u64,
    is_slice: bool,
}

/// Events come slice by slice, so the spread needs no figure for each.
#[derive(Default)]
struct Tally {
    exact: f64,
    sum: f64,
    squares: f64,
    latest_start: u64,
    latest_sum: f64,
}

impl Tally {
    fn add(&mut self, stretch: Stretch, amount: u64) {
        if !stretch.is_slice {
            self.exact += amount as f64;
            return;
        }
        if std::mem::replace(&mut self.latest_start, stretch.start) != stretch.start {
            self.squares += std::mem::take(&mut self.latest_sum).powi(2);
        }
        self.sum += amount as f64;
        self.latest_sum += amount as f64;
    }
}

struct Scale {
    slices: f64,
    factor: f64,
    students_t: Option<f64>,
}

impl Scale {
    fn apply(&self, tally: &Tally) -> Estimated {
        let squares = tally.squares + tally.latest_sum.powi(2) - tally.sum.powi(2) / self.slices;
        // The recorded part of the time is known exactly.
        let unknown_part = 1.0 - 1.0 / self.factor;
        let error = || self.factor * (squares.max(0.0) / (self.slices - 1.0) * self.slices * unknown_part).sqrt();
        Estimated {
            value: (tally.exact + tally.sum * self.factor).round() as u64,
            margin: self.students_t.map(|t| (t * error()).round() as u64),
        }
    }
}

#[derive(Default)]
pub struct Estimator {
    stretches: Vec<Stretch>,
    gpu_ns: Tally,
    kernel_launches: Tally,
    copies: Tally,
    steps: Tally,
    /// Calls, host time and GPU time.
    regions: HashMap<RegionKey, [Tally; 3]>,
    /// Launches and GPU time.
    kernels: HashMap<NameId, [Tally; 2]>,
}

impl Estimator {
    /// `None` without a whole slice, and for a part of a recording, which is no random sample of anything.
    pub fn of(recording: &Recording) -> Option<Self> {
        let Journal { captures, slices, .. } = &recording.journal;
        let stopped = captures.iter().filter_map(|capture| {
            let stop = capture.stop.filter(|&stop| stop > capture.start)?;
            Some(Stretch { start: capture.start, stop, is_slice: slices.contains_key(&capture.start) })
        });
        let is_sample = recording.selection.is_everything() && stopped.clone().any(|stretch| stretch.is_slice);
        is_sample.then(|| Self { stretches: stopped.collect(), ..Self::default() })
    }

    pub fn event(&mut self, event: &Event<'_>) {
        match event {
            Event::Work(work) => self.add_work(work),
            Event::Region { key, slice, host, .. } => {
                let Some((stretch, ends)) = self.place(slice.time) else { return };
                let [calls, host_ns, _] = self.regions.entry(*key).or_default();
                calls.add(stretch, ends);
                host_ns.add(stretch, host.total);
            }
            Event::Step { time, .. } => {
                if let Some((stretch, ends)) = self.place(*time) {
                    self.steps.add(stretch, ends);
                }
            }
            _ => {}
        }
    }

    fn stretch_at(&self, time: u64) -> Option<Stretch> {
        let started = self.stretches.partition_point(|stretch| stretch.start <= time);
        Some(self.stretches[started.checked_sub(1)?]).filter(|stretch| time <= stretch.stop)
    }

    /// With 1 if it ends there. Counting every call that a slice touches would count too many.
    fn place(&self, time: Interval) -> Option<(Stretch, u64)> {
        self.stretch_at(time.start).map(|stretch| (stretch, (time.end() < stretch.stop).into()))
    }

    /// Work belongs to the slice that launched it, however much later it runs.
    fn add_work(&mut self, work: &GpuWork) {
        let Some(stretch) = self.stretch_at(work.launch.map_or(work.start, |launch| launch.time)) else { return };
        let duration = work.work.duration;
        self.gpu_ns.add(stretch, duration);
        for key in work.regions.distinct() {
            let [.., gpu_ns] = self.regions.entry(key).or_default();
            gpu_ns.add(stretch, duration);
        }
        match work.operation {
            Operation::Kernel { name, .. } => {
                self.kernel_launches.add(stretch, 1);
                let [count, gpu_ns] = self.kernels.entry(name).or_default();
                count.add(stretch, 1);
                gpu_ns.add(stretch, duration);
            }
            Operation::Copy { .. } => self.copies.add(stretch, 1),
            Operation::Memset { .. } => {}
        }
    }

    pub fn finish(self, journal: &Journal) -> Estimate {
        let length = |stretch: &Stretch| stretch.stop - stretch.start;
        let slices = || self.stretches.iter().filter(|stretch| stretch.is_slice);
        let sliced_ns = slices().map(length).fold(0, u64::saturating_add);
        let skipped_ns = slices().map(|slice| journal.slices[&slice.start]).fold(0, u64::saturating_add);
        let count = slices().count() as f64;
        let scale = Scale {
            slices: count,
            factor: 1.0 + skipped_ns as f64 / sliced_ns as f64,
            students_t: StudentsT::new(0.0, 1.0, count - 1.0).ok().map(|t| t.inverse_cdf(0.975)),
        };
        let regions = self.regions.iter().map(|(key, tallies)| {
            let [calls, host_ns, gpu_ns] = tallies.each_ref().map(|tally| scale.apply(tally));
            let origin = match key.origin {
                Origin::Java => "java",
                Origin::Nvtx => "nvtx",
                Origin::Torch | Origin::Operator => "torch",
            };
            EstimatedRegion { name: journal.names.get(key.name).into(), origin, calls, host_ns, gpu_ns }
        });
        let kernels = self.kernels.iter().map(|(&name, tallies)| {
            let [count, gpu_ns] = tallies.each_ref().map(|tally| scale.apply(tally));
            EstimatedKernel { name: journal.names.demangled(name).into(), count, gpu_ns }
        });
        Estimate {
            slices: count as u64,
            sliced_ns,
            covered_ns: self.stretches.iter().map(length).fold(skipped_ns, u64::saturating_add),
            gpu_ns: scale.apply(&self.gpu_ns),
            kernel_launches: scale.apply(&self.kernel_launches),
            copies: scale.apply(&self.copies),
            steps: scale.apply(&self.steps),
            regions: sorted(regions, |row| {
                (Reverse((row.gpu_ns.value, row.host_ns.value)), row.name.clone(), row.origin)
            }),
            kernels: sorted(kernels, |row| (Reverse(row.gpu_ns.value), row.name.clone())),
        }
    }
}
