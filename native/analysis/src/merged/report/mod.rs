//! The report of a merged recording. Its fields are the JSON that `gpuprof report --json` prints, so they only ever grow.

mod communication;
mod processes;
mod profile;
mod stages;
mod stragglers;
mod survey;
mod suspects;
mod tasks;
mod text;
mod totals;
mod verdict;

use gpuprof_format::job::{Application, DRIVER_FOLDER};
use gpuprof_format::merged::Missing;
use serde::Serialize;

use super::{Job, Merged};
use crate::correlate::LossRow;
use crate::read::Recording;
use crate::report::Report;
use crate::sum;
pub use communication::Communication;
pub use processes::ProcessRow;
pub use profile::Activity;
pub(crate) use stages::stage_label;
pub use stages::{StageProcess, StageRow};
pub use stragglers::{Difference, Straggler};
use survey::Survey;
pub use tasks::{Recorded, TaskRow};
use totals::Totals;
pub(crate) use totals::listed;
pub use totals::{SharedFinding, TotalRow};

/// How many times the members may be read.
pub const PASSES: u64 = 2;

#[derive(Debug, Serialize)]
pub struct MergedReport {
    pub verdict: String,
    pub application: Option<Application>,
    pub started_unix_ns: u64,
    /// From the first process's start to the last one's last event.
    pub duration_ns: u64,
    pub gpu_ns: u64,
    /// The most GPU time of any process, over the mean. Communication is left out, since a wait would even it out.
    pub gpu_skew: Option<f64>,
    pub communication: Option<Communication>,
    /// The most time lost first, but those that warm-up may explain last.
    pub stragglers: Vec<Straggler>,
    pub findings: Vec<SharedFinding>,
    pub processes: Vec<ProcessRow>,
    pub missing: Vec<Missing>,
    pub stages: Vec<StageRow>,
    /// Each attempt once.
    pub tasks: Vec<TaskRow>,
    pub regions: Vec<TotalRow>,
    pub operators: Vec<TotalRow>,
    pub kernels: Vec<TotalRow>,
    pub losses: Vec<LossRow>,
    pub notices: Vec<String>,
    /// That of the members' folders.
    #[serde(skip)]
    pub folder: std::path::PathBuf,
}

impl MergedReport {
    /// Each attempt of a stage has a row of its own.
    pub fn distinct_stages(&self) -> u64 {
        self.stages.chunk_by(|a, b| a.id == b.id).count() as u64
    }

    /// `progress` adds up to [`PASSES`] times [`Merged::work`].
    pub fn of(merged: &Merged, progress: &mut dyn FnMut(u64)) -> Self {
        Self::of_with(merged, |_, _, _| {}, progress)
    }

    /// `watch` sees each member's own report, with its index.
    pub fn of_with(
        merged: &Merged,
        mut watch: impl FnMut(usize, &Recording, &Report),
        progress: &mut dyn FnMut(u64),
    ) -> Self {
        let mut job = Job::read(&merged.folder.join(DRIVER_FOLDER));
        let (mut processes, mut totals, mut tasks) = (Vec::new(), Totals::default(), tasks::Table::default());
        let missing = merged.each(progress, |index, recording, progress| {
            let mut survey = Survey::new(recording);
            let mut report = Report::of_with(recording, |event| survey.event(event), progress)?;
            watch(index, recording, &report);
            let process = ProcessRow::new(merged, index, recording, &report, &mut survey, &job);
            tasks.add_recorded(&process, survey.into_tasks(recording));
            // Its times are on the member's own clock.
            report.notices.retain(|notice| *notice != recording.selection.filter.caveat());
            report
                .notices
                .extend(recording.journal.has_rejoined.then(|| "an earlier application's work is left out".into()));
            totals.add(&process.name, report);
            processes.push(process);
            Ok(())
        });
        // The driver's log has no times, so it can't say which of its tasks a filter selects.
        let logged = std::mem::take(&mut job.tasks);
        let is_whole = merged.filter == Default::default();
        let (tasks, unlisted) = tasks.join(logged, &job, is_whole, &processes);
        let stages = stages::of(&tasks, &job);
        let progress = &mut |done| progress(merged.work() + done);
        let stragglers = match tasks.is_empty() {
            true => stragglers::among_processes(merged, &mut processes, progress),
            false => stragglers::among_tasks(merged, &tasks, progress),
        };
        let narrowed = (!is_whole).then(|| merged.filter.caveat() + "; a process that has none of that is left out");
        let start_ns = processes.iter().map(|process| process.start_ns).min().unwrap_or(0);
        let notices = [
            Vec::from_iter(narrowed.into_iter().chain(unlisted)),
            job.notices,
            processes::sharing(&processes),
            totals.notices(),
        ]
        .concat();
        let mut report = Self {
            verdict: String::new(),
            application: job.application,
            started_unix_ns: merged.unix_ns,
            duration_ns: processes.iter().map(|process| process.end_ns).max().unwrap_or(0).saturating_sub(start_ns),
            gpu_ns: sum(processes.iter().map(|process| process.gpu_ns)),
            gpu_skew: processes::gpu_skew(&processes),
            communication: processes.iter().filter_map(|process| process.communication).reduce(Communication::plus),
            stragglers,
            findings: totals.findings(),
            processes,
            missing,
            stages,
            tasks,
            regions: totals::rows(totals.regions),
            operators: totals::rows(totals.operators),
            kernels: totals::rows(totals.kernels),
            losses: totals.losses,
            notices,
            folder: merged.folder.clone(),
        };
        report.verdict = verdict::verdict(&report);
        report
    }
}

/// Of two in the middle, the lower: one straggler of two must not count as usual.
fn median(amounts: impl IntoIterator<Item = u64>) -> Option<u64> {
    let mut amounts = Vec::from_iter(amounts);
    let middle = amounts.len().checked_sub(1)? / 2;
    Some(*amounts.select_nth_unstable(middle).1)
}
