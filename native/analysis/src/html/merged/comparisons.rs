//! Charts that set the processes, or the stages, side by side: a column of stacked times for each.

use std::cmp::Reverse;

use foldhash::HashMap;
use serde::Serialize;

use super::COMPARISONS_BYTES;
use super::stages::{Stages, stage_title};
use crate::html::room::{self, Detail};
use crate::merged::report::{MergedReport, ProcessRow, StageRow, stage_label};
use crate::read::State;
use crate::report::units::percent;
use crate::report::{format_count, format_time};

/// As many as `colours.css` has colours for.
const COLOURED_STAGES: usize = 6;
const MOST_COLUMNS: usize = 1024;

#[derive(Serialize)]
pub struct Comparison {
    title: &'static str,
    summary: String,
    /// From the bottom of a column. Each has a label, and a custom property of `colours.css`.
    series: Vec<(String, String)>,
    columns: Vec<Column>,
    /// A labelled line across the columns.
    level: Option<(&'static str, u64)>,
}

#[derive(Serialize)]
struct Column {
    label: String,
    /// One for each series.
    times: Vec<u64>,
    is_straggler: bool,
}

struct Charts<'a> {
    report: &'a MergedReport,
    stages: &'a Stages<'a>,
    /// In the order of their ranks.
    processes: Vec<&'a ProcessRow>,
    detail: &'a Detail,
}

pub fn of(report: &MergedReport, stages: &Stages<'_>, drawn: &[&ProcessRow]) -> Vec<Comparison> {
    room::fit(COMPARISONS_BYTES, |detail| {
        let mut processes = Vec::from_iter(drawn.iter().copied().take(detail.of(MOST_COLUMNS)));
        processes.sort_by_key(|process| process.index);
        let charts = Charts { report, stages, processes, detail };
        let all = [charts.own_work(), Some(charts.gpu_time()), charts.communication(), charts.task_times()];
        let has_time = |chart: &Comparison| chart.columns.iter().flat_map(|column| &column.times).any(|&ns| ns > 0);
        all.into_iter().flatten().filter(has_time).collect()
    })
}

fn series(all: &[(&str, &str)]) -> Vec<(String, String)> {
    all.iter().map(|&(label, colour)| (label.into(), colour.into())).collect()
}

fn with_cut(summary: String, shown: usize, all: usize, things: &str) -> String {
    let cut = format!("{} of {} {things} are drawn.", format_count(shown as u64), format_count(all as u64));
    if shown < all { format!("{summary} {cut}") } else { summary }
}

impl Charts<'_> {
    fn by_process(
        &self,
        (title, summary): (&'static str, String),
        series: Vec<(String, String)>,
        times: impl Fn(&ProcessRow) -> Vec<u64>,
    ) -> Comparison {
        let column = |process: &&ProcessRow| Column {
            label: self.detail.text(&process.name),
            times: times(process),
            is_straggler: self.report.stragglers.iter().any(|straggler| straggler.process == process.name),
        };
        let summary = with_cut(summary, self.processes.len(), self.report.processes.len(), "processes");
        Comparison { title, summary, series, columns: self.processes.iter().map(column).collect(), level: None }
    }

    fn own_work(&self) -> Option<Comparison> {
        let own = || self.report.processes.iter().filter_map(|process| process.own_ns);
        let [least, most] = [own().min()?, own().max()?].map(format_time);
        let has_steps = self.report.processes.iter().any(|process| process.steps > 0);
        let title = if has_steps { "Mean step" } else { "Active time" };
        let series = series(&[("own work", "busy"), ("only NCCL", "gc")]);
        let times = |it: &ProcessRow| {
            let [all, own] = [it.step_ns, it.own_ns].map(Option::unwrap_or_default);
            vec![own, all.saturating_sub(own)]
        };
        Some(self.by_process((title, format!("A process's own work takes from {least} to {most}.")), series, times))
    }

    fn gpu_time(&self) -> Comparison {
        let (report, has_tasks) = (self.report, !self.report.stages.is_empty());
        let summary = report.gpu_skew.map_or(String::new(), |skew| {
            let apart = if report.communication.is_some() { ", NCCL apart" } else { "" };
            format!("Skew {skew:.2}: the most of any process that ran to its end, over their mean{apart}.")
        });
        let mut chart = match has_tasks {
            true => self.gpu_time_by_stage(summary),
            false => self.by_process(("GPU time", summary), series(&[("compute", "busy")]), |it| vec![it.compute_ns()]),
        };
        // A stage's GPU time includes its communication, and the mean does not.
        if !has_tasks || report.communication.is_none() {
            let survivors = report.processes.iter().filter(|process| process.state != State::Crashed);
            let most = survivors.map(ProcessRow::compute_ns).max();
            chart.level = most.zip(report.gpu_skew).map(|(most, skew)| ("mean", (most as f64 / skew) as u64));
        }
        chart
    }

    fn gpu_time_by_stage(&self, summary: String) -> Comparison {
        let ranked = &self.stages.ranked;
        let coloured = ranked.len().min(COLOURED_STAGES);
        let mut all = Vec::from_iter(
            (0..coloured).map(|rank| (self.detail.text(&stage_title(ranked[rank])), format!("stage-{rank}"))),
        );
        all.extend(series(&[("other stages", "edge"), ("no known task", "inspection")]));
        let mut in_tasks = HashMap::<&str, Vec<u64>>::default();
        for (rank, stage) in ranked.iter().enumerate() {
            for share in &stage.processes {
                let ns = &mut in_tasks.entry(&share.process).or_insert(vec![0; coloured + 1])[rank.min(coloured)];
                *ns = ns.saturating_add(share.gpu_ns);
            }
        }
        self.by_process(("GPU time by stage", summary), all, |process| {
            let mut times = in_tasks.get(process.name.as_str()).cloned().unwrap_or(vec![0; coloured + 1]);
            times.push(times.iter().fold(process.gpu_ns, |rest, &ns| rest.saturating_sub(ns)));
            times
        })
    }

    fn communication(&self) -> Option<Comparison> {
        let all = self.report.communication?;
        let summary = format!("{} of {} overlapped compute.", percent(all.overlapped_share), format_time(all.busy_ns));
        let times = |process: &ProcessRow| {
            let own = process.communication.unwrap_or_default();
            vec![own.overlapped_ns, own.exposed_ns()]
        };
        Some(self.by_process(("NCCL", summary), series(&[("overlapped", "wait"), ("not overlapped", "gc")]), times))
    }

    fn task_times(&self) -> Option<Comparison> {
        let skewed = self.report.stages.iter().filter_map(|stage| Some((stage.skew?, stage)));
        let (skew, worst) = skewed.max_by(|(left, _), (right, _)| left.total_cmp(right))?;
        let number = stage_label(worst.id, worst.attempt);
        let summary = format!("Stage {number} has the most skew: its slowest task took {skew:.1} times the median.");
        let mut stages = Vec::from_iter(&self.report.stages);
        stages.sort_by_key(|stage| Reverse(stage.slowest_ns));
        stages.truncate(self.detail.of(MOST_COLUMNS));
        stages.sort_by_key(|stage| (stage.id, stage.attempt));
        let column = |stage: &&StageRow| {
            let [median, slowest] = [stage.median_ns, stage.slowest_ns].map(Option::unwrap_or_default);
            Column {
                label: format!("stage {}", stage_label(stage.id, stage.attempt)),
                times: vec![median, slowest.saturating_sub(median)],
                is_straggler: self.report.stragglers.iter().any(|straggler| straggler.stage == Some(stage.id)),
            }
        };
        Some(Comparison {
            title: "Task time",
            summary: with_cut(summary, stages.len(), self.report.stages.len(), "stages"),
            series: series(&[("the median task", "busy"), ("the slowest, beyond that", "gc")]),
            columns: stages.iter().map(column).collect(),
            level: None,
        })
    }
}
