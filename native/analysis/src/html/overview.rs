//! The page's words: the verdict, the findings, the losses and the facts about the recording.

use std::path::Path;

use gpuprof_format::RECORDING_FOLDER;
use gpuprof_format::loss::Severity;
use serde::Serialize;

use super::findings::{Card, cards};
use super::room::{self, OVERVIEW_BYTES};
use super::sentence;
use crate::filter::Filter;
use crate::read::{Recording, State};
use crate::report::{Estimate, Report, Slowed, format_bytes, format_count, format_time};

pub const MOST_FINDINGS: usize = 64;

#[derive(Serialize)]
pub struct Overview {
    pub name: String,
    pub started_unix_ms: u64,
    pub facts: Vec<String>,
    /// What a reader must know before trusting any figure.
    pub warnings: Vec<String>,
    pub verdict: Vec<String>,
    pub tiles: Vec<Tile>,
    /// `None` if there are none, and there was no GPU work to judge, or most of it was inspected.
    pub findings: Option<Vec<Card>>,
    /// The processes that a merged recording lacks.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub missing: Vec<String>,
    pub losses: Vec<(Severity, String)>,
    pub notices: Vec<String>,
    pub sources: Vec<String>,
    pub settings: Vec<String>,
    pub notes: Vec<String>,
}

#[derive(Serialize)]
pub struct Tile {
    pub label: &'static str,
    pub value: String,
    pub context: String,
}

pub fn of(report: &Report, recording: &Recording) -> Overview {
    let name = folder_name(&recording.folder);
    room::fit(OVERVIEW_BYTES, |detail| {
        let sources = report
            .sources
            .iter()
            .map(|source| format!("{} ({}): {}", source.name, if source.on { "on" } else { "off" }, source.detail));
        let losses = report.losses.iter().map(|loss| (loss.severity, loss.describe(format_count(loss.count))));
        let findings: Vec<_> = cards(report, detail).take(detail.of(MOST_FINDINGS)).collect();
        let left_out =
            report.findings.len() + report.memory.failures.len() + report.memory.growth.len() - findings.len();
        Overview {
            name: detail.text(&name),
            started_unix_ms: report.recording.started_unix_ns / 1_000_000,
            facts: detail.list(facts(report)),
            warnings: detail.list(warnings(report, recording)),
            verdict: detail.list(report.verdict.lines()),
            tiles: tiles(report),
            findings: ((report.gpu.busy_ns > 0 && !report.is_mostly_inspected()) || !findings.is_empty())
                .then_some(findings),
            missing: Vec::new(),
            losses: losses.collect(),
            notices: detail.list(report.notices.iter().map(|notice| sentence(notice))),
            sources: detail.list(sources),
            settings: detail.list(report.settings.iter().map(|(key, value)| format!("{key}={value}"))),
            notes: left_out_note(left_out).into_iter().chain(detail.cut_note()).collect(),
        }
    })
}

/// That of the output folder.
pub fn folder_name(folder: &Path) -> String {
    let folder = folder.canonicalize().unwrap_or_else(|_| folder.into());
    folder.iter().rfind(|&part| part != RECORDING_FOLDER).unwrap_or_default().to_string_lossy().into()
}

pub fn left_out_note(findings: usize) -> Option<String> {
    (findings > 0).then(|| format!("The last {} findings are left out.", format_count(findings as u64)))
}

pub fn filter_warnings(filter: &Filter) -> Vec<String> {
    let by_region = (!filter.regions.is_empty()).then(|| {
        "Other GPU work counts as idle time here, so trust the causes and findings only without --region.".into()
    });
    [format!("This page covers only {filter}.")].into_iter().chain(by_region).collect()
}

fn facts(report: &Report) -> Vec<String> {
    let mut models: Vec<_> = report.devices.iter().filter(|row| row.busy_ns > 0).map(|row| row.name.clone()).collect();
    models.dedup();
    let facts = &report.recording;
    let others =
        [format!("Java {}", facts.java), format!("process {}", facts.pid), format!("gpuprof {}", facts.gpuprof)];
    models.into_iter().chain(others).collect()
}

fn warnings(report: &Report, recording: &Recording) -> Vec<String> {
    let selection = &recording.selection;
    let filtered = (!selection.is_everything()).then(|| filter_warnings(&selection.filter));
    let unfinished = match report.recording.state {
        State::Finished => None,
        State::Running => Some("The program was still running when this page was made.".into()),
        State::Crashed => Some("The program died without closing the recording.".into()),
    };
    let has_lost = report.is_incomplete();
    let lost = has_lost.then(|| "Some data was lost, so the figures are incomplete.".into());
    let slowed = report.slowed.as_ref().map(|slowed| sentence(&slowed.caveat()));
    let sliced = report.estimate.as_ref().map(Estimate::caveat);
    filtered.into_iter().flatten().chain([unfinished, lost, slowed, sliced].into_iter().flatten()).collect()
}

fn tiles(report: &Report) -> Vec<Tile> {
    let (gpu, idle) = (&report.gpu, &report.idle.all);
    let counted = |count, noun| format!("{} {noun}{}", format_count(count), if count == 1 { "" } else { "s" });
    let recorded = (report.recording.captures > 0).then(|| Tile {
        label: "Recorded",
        value: format_time(report.recording.duration_ns),
        context: counted(report.recording.captures as u64, "capture"),
    });
    let work = (gpu.gpu_ns > 0).then(|| Tile {
        label: "GPU time",
        value: format_time(gpu.gpu_ns),
        context: counted(
            gpu.kernels,
            if Slowed::launches_of_row(&report.slowed, 0) > 0 { "timed kernel" } else { "kernel" },
        ),
    });
    let idle = (idle.steady_span_ns > 0 && !report.is_mostly_inspected()).then(|| Tile {
        label: "Idle after warm-up",
        value: format_time(idle.steady_ns),
        context: match report.idle.devices.len() {
            1 => format!("of {}", format_time(idle.steady_span_ns)),
            devices => format!("of {}, summed over {devices} GPUs", format_time(idle.steady_span_ns)),
        },
    });
    let step = report.steps.per_step.map(|step| Tile {
        label: "Median step",
        value: format_time(step.p50_ns),
        context: format!("{}, p99 {}", counted(report.steps.count, "step"), format_time(step.p99_ns)),
    });
    let pools = report.memory.pools.iter().filter(|row| row.figures.peak_bytes > 0);
    let memory = pools.max_by_key(|row| (row.pool.device.is_some(), row.figures.peak_bytes)).map(|row| Tile {
        label: "Peak memory",
        value: format_bytes(row.figures.peak_bytes),
        context: row.pool.label(),
    });
    [recorded, work, idle, step, memory].into_iter().flatten().collect()
}
