//! Which of the merged report's rows and figures each table shows.

use gpuprof_format::job::Outcome;
use gpuprof_format::merged::Method;
use serde_json::Value;

use super::TABLES_BYTES;
use super::members::Members;
use super::stages::stage_title;
use crate::html::table::Unit::{Bytes, Code, Count, Decimal, Percent, Text, Time};
use crate::html::table::{Draft, Table, Tables, column, spelled};
use crate::merged::report::{
    Communication, MergedReport, ProcessRow, Recorded, StageProcess, StageRow, TaskRow, TotalRow, stage_label,
};
use crate::read::State;
use crate::report::{format_time, share};

const MOST_TABLES: usize = 9;
/// The tasks' table has twice as many.
const TABLE_BYTES: usize = TABLES_BYTES / (MOST_TABLES + 1);

pub fn of(report: &MergedReport, members: &Members<'_>) -> Vec<Table> {
    let mut tables = Tables { all: Vec::new(), bytes: TABLE_BYTES };
    processes(report, members, &mut tables);
    [communication, stages, tasks, totals, clocks].iter().for_each(|add| add(report, &mut tables));
    debug_assert!(tables.all.len() <= MOST_TABLES);
    tables.all
}

/// Unlike a count, it has no separators, and zero is not nothing.
fn identifier(number: impl Into<Option<u64>>) -> Value {
    let number = number.into();
    spelled(number.map(|number| number as f64), |_| number.unwrap_or_default().to_string())
}

fn state(process: &ProcessRow) -> String {
    let state = match (process.state, &process.lost) {
        (State::Finished, _) => "finished".into(),
        (State::Running, _) => "still running".into(),
        _ if process.is_copied_in_part() => "copied only in part".into(),
        (State::Crashed, None) => "ended early".into(),
        (State::Crashed, Some(reason)) => format!("lost: {reason}"),
    };
    if process.incomplete { state + ", lost data" } else { state }
}

/// One that was not measured sorts as the largest.
fn uncertainty(process: &ProcessRow) -> Value {
    let known = process.clock.uncertainty_ns;
    spelled(Some(known.unwrap_or(u64::MAX) as f64), |_| match known {
        Some(0) => "exact".into(),
        Some(ns) => format!("±{}", format_time(ns)),
        None => "unmeasured".into(),
    })
}

fn name_and_host(process: &ProcessRow) -> String {
    match process.host.is_empty() || process.name.contains("pid ") {
        true => process.name.clone(),
        false => format!("{} on {}", process.name, process.host),
    }
}

fn processes(report: &MergedReport, members: &Members<'_>, tables: &mut Tables) {
    let has_steps = report.processes.iter().any(|process| process.steps > 0);
    let columns = vec![
        column("process", Text, name_and_host),
        column("state", Text, state),
        column("GPU", Time, |row: &ProcessRow| row.gpu_recorded.then_some(row.gpu_ns)),
        column("busy", Percent, |row: &ProcessRow| row.gpu_recorded.then_some(row.busy_share)),
        column("kernels", Count, |row: &ProcessRow| row.gpu_recorded.then_some(row.kernels)),
        column("peak memory", Bytes, |row: &ProcessRow| row.peak_memory_bytes),
        column(if has_steps { "step" } else { "active" }, Time, |row: &ProcessRow| row.step_ns),
        column("own work", Time, |row: &ProcessRow| row.own_ns),
        column("clock", Time, uncertainty),
        column("its own report", Code, |row: &ProcessRow| members.command(row)),
    ];
    let Some(mut draft) = Draft::new("Processes", &report.processes, &["own work", "GPU"], columns) else { return };
    draft.notes.push("Run the commands in the folder that holds the merged recording.".into());
    tables.add_draft(Some(draft));
}

fn communication(report: &MergedReport, tables: &mut Tables) {
    type Row<'a> = (&'a ProcessRow, Communication);
    let rows: Vec<_> = report.processes.iter().filter_map(|it| Some((it, it.communication?))).collect();
    let columns = vec![
        column("process", Text, |(process, _): &Row| name_and_host(process)),
        column("NCCL", Time, |(_, own): &Row| own.busy_ns),
        column("overlapped", Percent, |(_, own): &Row| own.overlapped_share),
        column("not overlapped", Time, |(_, own): &Row| own.exposed_ns()),
        column("kernels", Count, |(_, own): &Row| own.kernels),
    ];
    tables.add("NCCL", &rows, &["not overlapped", "NCCL"], columns);
}

fn stages(report: &MergedReport, tables: &mut Tables) {
    let columns = vec![
        column("stage", Text, stage_title),
        column("job", Count, |row: &StageRow| identifier(row.job)),
        column("GPU", Time, |row: &StageRow| row.gpu_ns),
        column("kernels", Count, |row: &StageRow| row.kernels),
        column("host", Time, |row: &StageRow| row.host_ns),
        column("tasks", Count, |row: &StageRow| row.tasks),
        column("did not succeed", Count, |row: &StageRow| row.failed),
        column("not recorded whole", Count, |row: &StageRow| row.unrecorded),
        column("median", Time, |row: &StageRow| row.median_ns),
        column("slowest", Time, |row: &StageRow| row.slowest_ns),
        column("skew", Decimal, |row: &StageRow| row.skew),
    ];
    tables.add("Stages", &report.stages, &["GPU", "host"], columns);

    type Row<'a> = (&'a StageRow, &'a StageProcess);
    let rows: Vec<_> = report.stages.iter().flat_map(|it| it.processes.iter().map(move |own| (it, own))).collect();
    let columns = vec![
        column("stage", Text, |(stage, _): &Row| stage_title(stage)),
        column("process", Text, |(_, own): &Row| own.process.to_string()),
        column("GPU", Time, |(_, own): &Row| own.gpu_ns),
        column("of the stage", Percent, |(stage, own): &Row| share(own.gpu_ns, stage.gpu_ns)),
        column("kernels", Count, |(_, own): &Row| own.kernels),
        column("host", Time, |(_, own): &Row| own.host_ns),
        column("tasks", Count, |(_, own): &Row| own.tasks),
        column("not recorded whole", Count, |(_, own): &Row| own.unrecorded),
    ];
    tables.add("Stages by process", &rows, &["GPU", "host"], columns);
}

fn tasks(report: &MergedReport, tables: &mut Tables) {
    let stage = |row: &TaskRow| spelled(Some(row.stage as f64), |_| stage_label(row.stage, row.stage_attempt));
    let outcome = |row: &TaskRow| match row.outcome {
        Outcome::Succeeded => "succeeded",
        Outcome::Failed => "failed",
        Outcome::Killed => "killed",
        Outcome::Lost => "lost",
        Outcome::Unknown => "unknown",
    };
    let recorded = |row: &TaskRow| match row.recorded {
        Recorded::Whole => "whole",
        Recorded::Part => "in part",
        Recorded::No => "no",
    };
    let columns = vec![
        column("process", Text, |row: &TaskRow| row.process.to_string()),
        column("task", Count, |row: &TaskRow| identifier(row.id)),
        column("stage", Count, stage),
        column("partition", Count, |row: &TaskRow| identifier(u64::from(row.partition))),
        column("attempt", Count, |row: &TaskRow| row.attempt),
        column("start", Time, |row: &TaskRow| row.start_ns),
        column("host", Time, |row: &TaskRow| row.host_ns),
        column("GPU", Time, |row: &TaskRow| row.start_ns.map(|_| row.gpu_ns)),
        column("kernels", Count, |row: &TaskRow| row.start_ns.map(|_| row.kernels)),
        column("records read", Count, |row: &TaskRow| row.records_read),
        column("outcome", Text, outcome),
        column("recorded", Text, recorded),
    ];
    tables.bytes = 2 * TABLE_BYTES;
    tables.add("Tasks", &report.tasks, &["host"], columns);
    tables.bytes = TABLE_BYTES;
}

fn totals(report: &MergedReport, tables: &mut Tables) {
    for (title, [thing, count], rows) in [
        ("Regions", ["region", "calls"], &report.regions),
        ("Operators", ["operator", "calls"], &report.operators),
        ("Kernels", ["kernel", "launches"], &report.kernels),
    ] {
        let all_ns = |row: &TotalRow| if row.gpu_ns > 0 { row.gpu_ns } else { row.host_ns };
        let are_kernels = thing == "kernel";
        let columns = vec![
            column(thing, Text, |row: &TotalRow| row.name.clone()),
            column("GPU", Time, |row: &TotalRow| row.gpu_ns),
            column("share", Percent, |row: &TotalRow| are_kernels.then(|| share(row.gpu_ns, report.gpu_ns))),
            column(count, Count, |row: &TotalRow| row.count),
            column("kernels", Count, |row: &TotalRow| (!are_kernels).then_some(row.kernels)),
            column("host", Time, |row: &TotalRow| row.host_ns),
            column("processes", Count, |row: &TotalRow| row.processes),
            column("most in", Text, |row: &TotalRow| row.most_in.clone()),
            column("its part", Percent, |row: &TotalRow| share(row.most_ns, all_ns(row))),
        ];
        tables.add(title, rows, &["GPU", "host"], columns);
    }
}

fn clocks(report: &MergedReport, tables: &mut Tables) {
    let method = |row: &ProcessRow| match row.clock.method {
        Method::SameClock => "one clock for all",
        Method::Measured => "round trips to the driver",
        Method::WallClock => "its wall clock",
    };
    let correction = |row: &ProcessRow| {
        let ns = Some(row.clock.correction_ns).filter(|&ns| ns != 0);
        let sign = if row.clock.correction_ns < 0 { '−' } else { '+' };
        spelled(ns.map(|ns| ns as f64), |ns| format!("{sign}{}", format_time(ns.abs() as u64)))
    };
    let columns = vec![
        column("process", Text, name_and_host),
        column("pid", Count, |row: &ProcessRow| identifier(u64::from(row.pid))),
        column("start", Time, |row: &ProcessRow| row.start_ns),
        column("end", Time, |row: &ProcessRow| row.end_ns),
        column("lined up by", Text, method),
        column("wall clock corrected by", Time, correction),
        column("uncertainty", Time, uncertainty),
    ];
    tables.add("Clocks", &report.processes, &[], columns);
}
