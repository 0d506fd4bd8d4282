//! The report. Its fields are the JSON that `gpuprof report --json` prints, so they only ever grow.

mod busy;
mod device;
mod distribution;
mod dump;
mod estimate;
mod kernels;
mod lines;
mod memory;
mod operators;
mod regions;
mod slowed;
mod steps;
mod summary;
mod text;
pub(crate) mod units;
mod verdict;

use std::collections::BTreeMap;

use gpuprof_format::loss::Loss;
use serde::Serialize;

use crate::correlate::{Event, LossRow, Sink, correlate};
use crate::findings::{Finding, findings};
use crate::idle::{Idle, Tracker};
use crate::kernel::{Gatherer, KernelBrief, Profiles};
use crate::read::{Error, Recording, State};
pub(crate) use busy::Busy;
use device::DeviceTotals;
pub use device::{CounterMean, DeviceCounterRow, DeviceCounters, DeviceRegionRow};
pub(crate) use distribution::Distribution;
pub use distribution::Percentiles;
use dump::DumpTotals;
pub use dump::{DumpReport, InnerRegion, SlowCause, SlowReport, WorkMeanwhile};
use estimate::Estimator;
pub use estimate::{Estimate, Estimated, EstimatedKernel, EstimatedRegion};
pub use lines::{JavaLines, LineRow, LineWork};
pub use memory::{Allocated, CallSite, Clock, FailureRow, GrowthRow, Holder, MemoryReport, PoolFigures, PoolRow};
pub use operators::{OperatorRegion, OperatorRow, OperatorShapeRow};
pub use slowed::Slowed;
pub(crate) use text::{loss_lines, shortened, table};
pub(crate) use units::counted;
pub use units::{bytes as format_bytes, count as format_count, time as format_time};
pub(crate) use verdict::out_of_memory;

#[derive(Debug, Serialize)]
pub struct Report {
    pub verdict: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dump: Option<DumpReport>,
    pub findings: Vec<Finding>,
    pub idle: Idle,
    pub recording: RecordingFacts,
    pub sources: Vec<SourceRow>,
    pub gpu: Gpu,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub slowed: Option<Slowed>,
    /// With always-on. Every other figure is of what was recorded.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub estimate: Option<Estimate>,
    pub devices: Vec<DeviceRow>,
    pub steps: Steps,
    pub regions: Vec<RegionRow>,
    pub java_lines: JavaLines,
    pub operators: Vec<OperatorRow>,
    pub operator_shapes: Vec<OperatorShapeRow>,
    pub kernels: Vec<KernelRow>,
    pub inspected_kernels: Vec<KernelBrief>,
    /// All about those, which `gpuprof kernel` prints.
    #[serde(skip)]
    pub profiles: Profiles,
    pub copies: Vec<CopyRow>,
    pub memsets: Transfers,
    pub memory: MemoryReport,
    pub calls: Vec<CallRow>,
    pub marks: Vec<MarkRow>,
    pub counters: Vec<CounterRow>,
    pub device_counters: Vec<DeviceCounters>,
    pub losses: Vec<LossRow>,
    pub notices: Vec<String>,
    pub settings: BTreeMap<String, String>,
}

struct Pass<'a, W> {
    idle: Tracker<'a>,
    summary: summary::Summary,
    devices: DeviceTotals,
    inside: Gatherer,
    dump: DumpTotals<'a>,
    estimator: Option<Estimator>,
    watch: W,
}

impl<W: FnMut(&Event<'_>)> Sink for Pass<'_, W> {
    fn event(&mut self, event: Event<'_>) {
        (self.watch)(&event);
        self.idle.event(&event);
        self.devices.event(&event);
        self.inside.event(&event);
        self.dump.event(&event);
        if let Some(estimator) = &mut self.estimator {
            estimator.event(&event);
        }
        self.summary.event(event);
    }
}

impl Report {
    pub fn of(recording: &Recording, progress: &mut dyn FnMut(u64)) -> Result<Self, Error> {
        Self::of_with(recording, |_| {}, progress)
    }

    /// `watch` sees each event too, which saves its caller a pass.
    pub fn of_with(
        recording: &Recording,
        watch: impl FnMut(&Event<'_>),
        progress: &mut dyn FnMut(u64),
    ) -> Result<Self, Error> {
        let mut pass = Pass {
            idle: Tracker::new(recording),
            summary: summary::Summary::default(),
            devices: DeviceTotals::default(),
            inside: Gatherer::of_inspected_kernels(&recording.journal),
            estimator: Estimator::of(recording),
            dump: DumpTotals::new(&recording.journal),
            watch,
        };
        let outcome = correlate(recording, &mut pass, progress)?;
        let mut report = pass.summary.into_report(recording, outcome);
        report.device_counters = pass.devices.into_rows(&recording.journal, &mut report.losses);
        let (idle, clues) = pass.idle.finish(report.recording.duration_ns, verdict::work_is_missing(&report));
        report.idle = idle;
        report.profiles = pass.inside.finish(recording);
        report.inspected_kernels = report.profiles.briefs();
        report.estimate = pass.estimator.map(|estimator| estimator.finish(&recording.journal));
        report.dump = pass.dump.finish(&report.regions);
        report.findings = findings(&report, &clues);
        report.verdict = verdict::verdict(&report);
        Ok(report)
    }

    pub(crate) fn is_incomplete(&self) -> bool {
        self.losses.iter().any(LossRow::is_lost)
    }
}

#[derive(Debug, Serialize)]
pub struct RecordingFacts {
    pub state: State,
    pub pid: u32,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub host: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rank: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub executor: Option<String>,
    pub java: String,
    pub gpuprof: String,
    pub format: u32,
    pub started_unix_ns: u64,
    pub duration_ns: u64,
    pub captures: usize,
    /// Whether it begins where a flight recorder has deleted what came before.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_cut: bool,
    /// Whether it is a copy that ends before its program did.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_open_copy: bool,
}

#[derive(Debug, Serialize)]
pub struct SourceRow {
    pub name: String,
    pub on: bool,
    /// What is in use, or why not and the fix.
    pub detail: String,
}

#[derive(Debug, Default, Serialize)]
pub struct Gpu {
    /// Whether GPU work was being traced.
    pub recorded: bool,
    /// With what, or why not and the fix.
    pub detail: String,
    /// The time in which any device ran anything.
    pub busy_ns: u64,
    pub busy_share: f64,
    /// From the start of the first work to the end of the last.
    pub span_ns: u64,
    /// The sum of all durations, which overlapping work makes larger than `busy_ns`.
    pub gpu_ns: u64,
    pub kernel_ns: u64,
    pub copy_ns: u64,
    pub memset_ns: u64,
    pub kernels: u64,
    pub copies: u64,
    pub memsets: u64,
    /// The part of `gpu_ns` that has no region.
    pub unattributed_ns: u64,
    pub unattributed_share: f64,
}

#[derive(Debug, Serialize)]
pub struct DeviceRow {
    pub id: u32,
    pub name: String,
    pub compute_capability: Option<String>,
    pub memory_bytes: Option<u64>,
    pub multiprocessors: Option<u32>,
    pub busy_ns: u64,
    pub busy_share: f64,
}

#[derive(Debug, Serialize)]
pub struct Steps {
    pub count: u64,
    pub per_step: Option<Percentiles>,
    /// Its number, from zero.
    pub slowest: Option<u64>,
}

#[derive(Debug, Default, Serialize)]
pub struct RegionRow {
    pub name: String,
    pub origin: &'static str,
    pub calls: u64,
    pub unfinished: u64,
    pub host_ns: u64,
    pub host_self_ns: u64,
    pub wait_ns: u64,
    pub operator_ns: u64,
    pub gpu_ns: u64,
    pub gpu_self_ns: u64,
    pub kernels: u64,
    pub self_kernels: u64,
    pub copies: u64,
    pub copied_bytes: u64,
    pub memsets: u64,
    pub host_per_call: Option<Percentiles>,
    pub gpu_per_call: Option<Percentiles>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub slowed: Option<Slowed>,
}

#[derive(Debug, Serialize)]
pub struct KernelRow {
    pub name: String,
    pub count: u64,
    pub gpu_ns: u64,
    pub per_launch: Option<Percentiles>,
    /// By innermost region, the most time first.
    pub regions: Vec<KernelShare>,
    /// By innermost operator, likewise.
    pub operators: Vec<KernelShare>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub slowed: Option<Slowed>,
}

#[derive(Debug, Serialize)]
pub struct KernelShare {
    pub name: Option<String>,
    pub count: u64,
    pub gpu_ns: u64,
}

#[derive(Debug, Default, Clone, Copy, Serialize)]
pub struct Transfers {
    pub count: u64,
    pub bytes: u64,
    pub gpu_ns: u64,
}

#[derive(Debug, Serialize)]
pub struct CopyRow {
    pub direction: &'static str,
    pub source: String,
    pub destination: String,
    #[serde(flatten)]
    pub transfers: Transfers,
    /// `None` if the copies took no measurable time.
    pub bytes_per_second: Option<f64>,
}

#[derive(Debug, Default, Serialize)]
pub struct CallRow {
    pub name: String,
    pub count: u64,
    pub failed: u64,
    pub host_ns: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub slowed: Option<Slowed>,
}

#[derive(Debug, Serialize)]
pub struct MarkRow {
    pub name: String,
    pub count: u64,
}

#[derive(Debug, Serialize)]
pub struct CounterRow {
    pub name: String,
    pub samples: u64,
    pub min: i64,
    pub max: i64,
    pub last: i64,
}

fn has_any(losses: &[LossRow], wanted: &[Loss]) -> bool {
    losses.iter().any(|row| wanted.iter().any(|loss| loss.key() == row.key))
}

/// Totals from a damaged recording must not overflow.
fn add(total: &mut u64, amount: u64) {
    *total = total.saturating_add(amount);
}

fn sorted<T, K: Ord>(rows: impl IntoIterator<Item = T>, key: impl FnMut(&T) -> K) -> Vec<T> {
    let mut rows = Vec::from_iter(rows);
    rows.sort_by_cached_key(key);
    rows
}

/// Zero when there is no whole.
pub(crate) fn share(part: u64, whole: u64) -> f64 {
    if whole == 0 { 0.0 } else { part as f64 / whole as f64 }
}
