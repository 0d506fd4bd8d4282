//! The merged page's words: the verdict, the findings, and who and what is missing.

use super::members::Members;
use crate::correlate::LossRow;
use crate::filter::Filter;
use crate::html::findings::{Card, finding};
use crate::html::overview::{MOST_FINDINGS, Overview, Tile, filter_warnings, folder_name, left_out_note};
use crate::html::room::{self, Detail, OVERVIEW_BYTES};
use crate::html::sentence;
use crate::merged::Merged;
use crate::merged::report::{MergedReport, ProcessRow, SharedFinding, listed};
use crate::read::State;
use crate::report::units::percent;
use crate::report::{counted, format_count, format_time};
use crate::sum;

pub fn of(report: &MergedReport, merged: &Merged, members: &Members<'_>) -> Overview {
    room::fit(OVERVIEW_BYTES, |detail| {
        let findings: Vec<_> =
            report.findings.iter().take(detail.of(MOST_FINDINGS)).map(|shared| card(shared, detail)).collect();
        let left_out = left_out_note(report.findings.len() - findings.len());
        Overview {
            name: detail.text(&folder_name(&merged.folder)),
            started_unix_ms: report.started_unix_ns / 1_000_000,
            facts: detail.list(facts(report, members)),
            warnings: detail.list(warnings(report, &merged.filter, members)),
            verdict: report.verdict.lines().map(|line| detail.text(line)).collect(),
            tiles: tiles(report),
            findings: (report.gpu_ns > 0 || !findings.is_empty()).then_some(findings),
            missing: detail.list(report.missing.iter().map(|it| format!("{}: {}", it.name, it.cause))),
            losses: report.losses.iter().map(|it| (it.severity, it.describe(format_count(it.count)))).collect(),
            notices: detail.list(report.notices.iter().map(|notice| sentence(notice))),
            sources: Vec::new(),
            settings: Vec::new(),
            notes: left_out.into_iter().chain(detail.cut_note()).collect(),
        }
    })
}

fn card(shared: &SharedFinding, detail: &Detail) -> Card {
    let all = listed(&shared.processes, shared.processes.len());
    let place = match shared.processes.len() {
        1 => format!("In {all}."),
        _ => format!("In {all}; the figures are those of {}, which has the most at stake.", shared.process),
    };
    let mut card = finding(&shared.finding, detail);
    card.evidence.insert(0, detail.text(&place));
    card
}

fn facts(report: &MergedReport, members: &Members<'_>) -> Vec<String> {
    let application =
        report.application.iter().flat_map(|it| [it.name.clone(), it.id.clone(), format!("Spark {}", it.spark)]);
    let java = members.java_versions.iter().filter(|it| !it.is_empty()).map(|version| format!("Java {version}"));
    application.chain(members.gpu_models.iter().cloned()).chain(java).filter(|fact| !fact.is_empty()).collect()
}

fn warnings(report: &MergedReport, filter: &Filter, members: &Members<'_>) -> Vec<String> {
    let named = |label: &str, names: Vec<&String>| {
        (!names.is_empty()).then(|| format!("{label}: {}.", listed(&names, names.len())))
    };
    let those = |is: fn(&ProcessRow) -> bool| report.processes.iter().filter(|it| is(it)).map(|it| &it.name).collect();
    let has_lost = report.losses.iter().any(LossRow::is_lost);
    let own = [
        named("Missing", report.missing.iter().map(|missing| &missing.name).collect()),
        named("Ended early", those(ProcessRow::has_died)),
        named("Copied only in part", those(ProcessRow::is_copied_in_part)),
        named("Still running", those(|it| it.state == State::Running)),
        has_lost.then(|| "Some data was lost, so the figures are incomplete.".into()),
        members.has_slowed.then(|| "Inspecting kernels slowed some launches.".into()),
        members.has_slices.then(|| "Only slices of the run were recorded, and the figures cover only those.".into()),
    ];
    let filtered = (*filter != Filter::default()).then(|| filter_warnings(filter));
    filtered.into_iter().flatten().chain(own.into_iter().flatten()).collect()
}

fn tiles(report: &MergedReport) -> Vec<Tile> {
    let kernels = sum(report.processes.iter().map(|process| process.kernels));
    let processes = Some(Tile {
        label: "Processes",
        value: format_count(report.processes.len() as u64),
        context: format!("over {}", format_time(report.duration_ns)),
    });
    let work = (report.gpu_ns > 0).then(|| Tile {
        label: "GPU time",
        value: format_time(report.gpu_ns),
        context: counted(kernels, "kernel", "kernels"),
    });
    let tasks = (!report.tasks.is_empty()).then(|| Tile {
        label: "Tasks",
        value: format_count(report.tasks.len() as u64),
        context: format!("in {}", counted(report.distinct_stages(), "stage", "stages")),
    });
    let skew = report.gpu_skew.map(|skew| Tile {
        label: "Skew",
        value: format!("{skew:.2}"),
        context: "the most GPU time, over the mean".into(),
    });
    let communication = report.communication.map(|all| Tile {
        label: "NCCL",
        value: format_time(all.busy_ns),
        context: format!("{} overlapped compute", percent(all.overlapped_share)),
    });
    [processes, work, tasks, skew, communication].into_iter().flatten().collect()
}
