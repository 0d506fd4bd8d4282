//! The merged report for a terminal.

use std::cmp::Reverse;

use gpuprof_format::text::{printable, shell_word};

use super::stages::stage_label;
use super::totals::listed;
use super::{MergedReport, ProcessRow, StageRow, Straggler, TotalRow};
use crate::read::State;
use crate::report::units::{bytes, count, percent, time};
use crate::report::{loss_lines, share, shortened, table};

const NAME_WIDTH: usize = 90;
const NOTHING: &str = "-";
const FINDINGS_SHOWN: usize = 5;

type Row = Vec<String>;

fn lines(all: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    all.into_iter().map(|line| printable(line.as_ref()) + "\n").collect()
}

fn or_nothing<T>(value: Option<T>, spell: impl FnOnce(T) -> String) -> String {
    value.map_or(NOTHING.into(), spell)
}

impl MergedReport {
    /// Each table shows its `top` rows at most.
    pub fn to_text(&self, top: usize) -> String {
        let mut text = lines(self.verdict.lines());
        if !self.missing.is_empty() {
            let missing = self.missing.iter().map(|missing| format!("  {}: {}", missing.name, missing.cause));
            text += &format!("\nMissing\n{}", lines(missing));
        }
        text.extend(self.stragglers.iter().take(top).map(straggler));
        text += &self.findings_text(top.min(FINDINGS_SHOWN));
        text += &self.stage_tables(top);
        text += &self.process_table(top);
        let totals = |rows: &[TotalRow]| rows.iter().map(total_row).collect();
        text +=
            &table("Regions", &["calls", "host", "GPU", "kernels", "region  (most in)"], totals(&self.regions), top);
        let operators = totals(&self.operators);
        text += &table("Operators", &["calls", "host", "GPU", "kernels", "operator  (most in)"], operators, top);
        let kernel = |row: &TotalRow| {
            vec![count(row.count), time(row.gpu_ns), percent(share(row.gpu_ns, self.gpu_ns)), named(row)]
        };
        text += &table(
            "Kernels",
            &["launches", "GPU", "share", "kernel  (most in)"],
            self.kernels.iter().map(kernel).collect(),
            top,
        );
        text += &loss_lines(&self.losses);
        text += &lines(self.notices.iter().map(|notice| format!("Notice: {notice}")));
        let example = self.stragglers.first().and_then(|slow| self.processes.iter().find(|it| it.name == slow.process));
        let advice = |it: &ProcessRow| {
            format!(
                "Each process has a report of its own: gpuprof report {}",
                shell_word(&self.folder.join(&it.folder).to_string_lossy())
            )
        };
        text + &lines(example.or(self.processes.first()).map(advice))
    }

    fn findings_text(&self, shown: usize) -> String {
        let mut text = String::from(if self.findings.is_empty() { "" } else { "\nFindings\n" });
        for (number, shared) in (1..).zip(self.findings.iter().take(shown)) {
            let (finding, all) = (&shared.finding, listed(&shared.processes, shared.processes.len()));
            let stake = format!("{} ({})", time(finding.at_stake_ns), percent(finding.share));
            let place = match shared.processes.len() {
                1 => format!("In {all}, with {stake} at stake."),
                _ => format!("In {all}; most at stake in {}: {stake}.", shared.process),
            };
            let title = format!("  {number}. {}{}", finding.title, if finding.guess { " (a guess)" } else { "" });
            text += &lines([title, format!("     {place}"), format!("     {}", finding.remedy)]);
        }
        text
    }

    fn stage_tables(&self, top: usize) -> String {
        let mut stages = Vec::from_iter(&self.stages);
        stages.sort_by_key(|stage| Reverse((stage.gpu_ns, stage.host_ns)));
        let columns = ["job", "stage", "tasks", "host", "GPU", "kernels", "median", "slowest", "skew", "name"];
        let text = table(
            "Stages, the most GPU time first",
            &columns,
            stages.iter().map(|stage| stage_row(stage)).collect(),
            top,
        );
        let shares = stages.iter().flat_map(|stage| stage.processes.iter().map(move |process| (stage, process)));
        let rows = shares.map(|(stage, it)| {
            let (gpu, its_share) = (time(it.gpu_ns), percent(share(it.gpu_ns, stage.gpu_ns)));
            let name = it.process.to_string() + &mark(it.unrecorded, "not recorded whole");
            vec![stage_label(stage.id, stage.attempt), count(it.tasks), time(it.host_ns), gpu, its_share, name]
        });
        text + &table("Stages by process", &["stage", "tasks", "host", "GPU", "share", "process"], rows.collect(), top)
    }

    fn process_table(&self, top: usize) -> String {
        let has_times = self.processes.iter().any(|process| process.own_ns.is_some());
        let has_steps = self.processes.iter().any(|process| process.steps > 0);
        let mut columns = vec!["start", "recorded", "busy", "GPU", "kernels", "peak memory"];
        columns.extend(self.communication.iter().flat_map(|_| ["NCCL", "overlapped"]));
        columns
            .extend(has_times.then_some([if has_steps { "step" } else { "active" }, "own work"]).into_iter().flatten());
        columns.push("process");
        let mut processes = Vec::from_iter(&self.processes);
        // What doesn't fit should be the unremarkable.
        if processes.len() > top {
            processes.sort_by_key(|it| Reverse((it.state != State::Finished, it.own_ns, it.compute_ns())));
        }
        let row = |it: &ProcessRow| {
            let mut row = vec![time(it.start_ns), time(it.duration_ns), percent(it.busy_share), time(it.gpu_ns)];
            row.extend([count(it.kernels), or_nothing(Some(it.peak_memory_bytes).filter(|&peak| peak > 0), bytes)]);
            if self.communication.is_some() {
                row.push(or_nothing(it.communication, |its| time(its.busy_ns)));
                row.push(or_nothing(it.communication, |its| percent(its.overlapped_share)));
            }
            row.extend([it.step_ns, it.own_ns].into_iter().filter(|_| has_times).map(|ns| or_nothing(ns, time)));
            row.push(it.label());
            row
        };
        table("Processes", &columns, processes.into_iter().map(row).collect(), top)
    }
}

impl ProcessRow {
    /// Its name, with where it ran and how it ended.
    pub fn label(&self) -> String {
        let place = match self.host.as_str() {
            _ if self.name.contains("pid ") => String::new(),
            "" => format!("  (pid {})", self.pid),
            host => format!("  (pid {} on {host})", self.pid),
        };
        let end = match (&self.lost, self.state) {
            (Some(reason), State::Crashed) => format!("  [lost: {}]", shortened(reason, NAME_WIDTH)),
            (None, State::Crashed) if self.has_died() => "  [ended early]".into(),
            (None, State::Crashed) => "  [copied only in part]".into(),
            (_, State::Running) => "  [still running]".into(),
            (_, State::Finished) => String::new(),
        };
        format!("{}{place}{end}", self.name)
    }
}

fn straggler(straggler: &Straggler) -> String {
    let title =
        format!("Straggler: {}, {} against {}", straggler.subject(), time(straggler.time_ns), time(straggler.usual_ns));
    let amount = |number: f64| if number.fract() == 0.0 { count(number as u64) } else { format!("{number:.1}") };
    let rows = straggler
        .differences
        .iter()
        .map(|it| vec![time(it.ns), time(it.usual_ns), amount(it.count), amount(it.usual_count), it.phrase()]);
    let text =
        match table(&printable(&title), &["time", "usual", "count", "usual", "spent"], rows.collect(), usize::MAX) {
            empty if empty.is_empty() => format!("\n{}", lines([title])),
            table => table,
        };
    text + &lines(straggler.notes.iter().map(|note| format!("  {note}")))
}

fn mark(number: u64, what: &str) -> String {
    if number == 0 { String::new() } else { format!("  [{} {what}]", count(number)) }
}

fn stage_row(stage: &StageRow) -> Row {
    let marks = mark(stage.failed, "did not succeed") + &mark(stage.unrecorded, "not recorded whole");
    vec![
        or_nothing(stage.job, |job| job.to_string()),
        stage_label(stage.id, stage.attempt),
        count(stage.tasks),
        time(stage.host_ns),
        time(stage.gpu_ns),
        count(stage.kernels),
        or_nothing(stage.median_ns, time),
        or_nothing(stage.slowest_ns, time),
        or_nothing(stage.skew, |skew| format!("{skew:.1}")),
        shortened(&stage.name, NAME_WIDTH) + &marks,
    ]
}

fn named(row: &TotalRow) -> String {
    let all_ns = if row.gpu_ns > 0 { row.gpu_ns } else { row.host_ns };
    format!("{}  ({}: {})", shortened(&row.name, NAME_WIDTH), row.most_in, percent(share(row.most_ns, all_ns)))
}

fn total_row(row: &TotalRow) -> Row {
    vec![count(row.count), time(row.host_ns), time(row.gpu_ns), count(row.kernels), named(row)]
}
