//! One row for each member.

use std::collections::BTreeMap;

use gpuprof_format::merged::Alignment;
use serde::Serialize;

use super::survey::Survey;
use super::totals::listed;
use super::{Communication, sum};
use crate::correlate::{Interval, PoolKind};
use crate::merged::{Job, Merged};
use crate::read::{Recording, State};
use crate::report::Report;

#[derive(Debug, Serialize)]
pub struct ProcessRow {
    pub name: String,
    /// Its own recording, inside the merged one.
    pub folder: String,
    /// As in its trace of `--per-rank`.
    pub rank: u32,
    pub executor: Option<String>,
    pub host: String,
    pub pid: u32,
    pub state: State,
    /// Why, if Spark lost it.
    pub lost: Option<String>,
    /// Whether it lost any data.
    pub incomplete: bool,
    pub clock: Alignment,
    /// On the timeline.
    pub start_ns: u64,
    pub end_ns: u64,
    /// That of its own report.
    pub verdict: String,
    /// Those that it used, by their ids on the timeline.
    pub devices: Vec<u32>,
    /// How long it recorded.
    pub duration_ns: u64,
    pub gpu_recorded: bool,
    pub busy_ns: u64,
    pub busy_share: f64,
    pub gpu_ns: u64,
    pub kernels: u64,
    /// On the device where it was highest.
    pub peak_memory_bytes: u64,
    pub communication: Option<Communication>,
    pub steps: u64,
    /// The mean of its steps after warm-up, or without steps its time from first to last event. Null under Spark.
    pub step_ns: Option<u64>,
    /// That, less the time in which its GPU only communicated.
    pub own_ns: Option<u64>,
    #[serde(skip)]
    pub index: usize,
    #[serde(skip)]
    pub(super) shift_ns: i64,
    #[serde(skip)]
    pub(super) step_times: Vec<Interval>,
    /// False if it crashed, is running, or is a flight recorder's end.
    #[serde(skip)]
    pub(super) is_whole_run: bool,
    /// Whether it is a copy, whose program may have gone on.
    #[serde(skip)]
    pub(super) is_open_copy: bool,
    #[serde(skip)]
    pub(super) active: Option<Interval>,
    #[serde(skip)]
    fingerprints: Vec<u32>,
}

impl ProcessRow {
    pub(super) fn new(
        merged: &Merged,
        index: usize,
        recording: &Recording,
        report: &Report,
        survey: &mut Survey<'_>,
        job: &Job,
    ) -> Self {
        let (member, journal) = (&merged.members[index], &recording.journal);
        let used = || report.devices.iter().filter(|device| device.busy_ns > 0).map(|device| device.id);
        let pools = report.memory.pools.iter().filter(|row| row.pool.kind == PoolKind::Device);
        let start = crate::trace::start(recording);
        let end = journal.captures.last().and_then(|last| last.stop).max(survey.active.map(Interval::end));
        let executor = journal.process.executor.clone();
        Self {
            name: member.name.clone(),
            folder: member.folder.clone(),
            rank: member.rank,
            lost: executor.as_ref().and_then(|id| job.executors.get(id)?.lost.clone()),
            executor,
            host: journal.process.host.clone(),
            pid: journal.header.pid,
            state: recording.state,
            incomplete: report.is_incomplete(),
            clock: member.clock,
            start_ns: member.on_timeline(start),
            end_ns: member.on_timeline(end.unwrap_or(start)),
            verdict: report.verdict.clone(),
            devices: used().map(|id| id.saturating_add(member.first_device)).collect(),
            duration_ns: report.recording.duration_ns,
            gpu_recorded: report.gpu.recorded,
            busy_ns: report.gpu.busy_ns,
            busy_share: report.gpu.busy_share,
            gpu_ns: report.gpu.gpu_ns,
            kernels: report.gpu.kernels,
            peak_memory_bytes: pools.map(|row| row.figures.peak_bytes).max().unwrap_or(0),
            communication: survey.communication.total(),
            steps: report.steps.count,
            step_ns: None,
            own_ns: None,
            index,
            shift_ns: member.shift_ns,
            step_times: std::mem::take(&mut survey.steps),
            is_whole_run: recording.state == State::Finished && journal.dump.is_none() && !report.recording.is_cut,
            is_open_copy: report.recording.is_open_copy,
            active: survey.active,
            fingerprints: used().filter_map(|id| Some(journal.devices.get(&id)?.fingerprint)).collect(),
        }
    }

    pub fn has_died(&self) -> bool {
        self.state == State::Crashed && (!self.is_open_copy || self.lost.is_some())
    }

    pub fn is_copied_in_part(&self) -> bool {
        self.state == State::Crashed && !self.has_died()
    }

    pub fn compute_ns(&self) -> u64 {
        self.gpu_ns.saturating_sub(self.communication.map_or(0, |communication| communication.gpu_ns))
    }
}

/// A process that died has less, which is no skew.
pub fn gpu_skew(all: &[ProcessRow]) -> Option<f64> {
    let is_comparable = |process: &&ProcessRow| process.gpu_recorded && process.state != State::Crashed;
    let times: Vec<_> = all.iter().filter(is_comparable).map(ProcessRow::compute_ns).collect();
    let most = times.iter().copied().max().filter(|&most| most > 0 && times.len() > 1)?;
    Some(most as f64 * times.len() as f64 / sum(times) as f64)
}

/// A notice, if processes used one GPU at the same time.
pub fn sharing(all: &[ProcessRow]) -> Vec<String> {
    let mut users = BTreeMap::<_, Vec<&ProcessRow>>::new();
    for process in all {
        let known = process.fingerprints.iter().filter(|&&fingerprint| fingerprint != 0);
        known.for_each(|fingerprint| users.entry((&process.host, fingerprint)).or_default().push(process));
    }
    let meet = |a: &ProcessRow, b: &ProcessRow| a.index != b.index && a.start_ns < b.end_ns && b.start_ns < a.end_ns;
    let mut sharers = BTreeMap::new();
    for users in users.values() {
        let at_once = users.iter().filter(|one| users.iter().any(|other| meet(one, other)));
        sharers.extend(at_once.map(|process| (process.index, process.name.as_str())));
    }
    let effect = "each one's idle time and kernel times can include the others' work";
    let names = Vec::from_iter(sharers.into_values());
    Vec::from_iter((!names.is_empty()).then(|| format!("{} share GPUs, so {effect}", listed(&names, names.len()))))
}
