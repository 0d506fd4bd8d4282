//! The tables of one kernel.

use super::room::Detail;
use super::table::Unit::{Bytes, Code, Count, Decimal, Percent, Text, Time};
use super::table::{Column, Draft, Table, column, spelled};
use crate::kernel::{Configuration, Counter, InstructionRow, Launcher, Line, Profile, Seen, metric_value};
use crate::report::units::counted;

const HEAT: [&str; 2] = ["samples", "runs"];

struct KernelTables<'a> {
    all: Vec<Table>,
    most_rows: usize,
    detail: &'a Detail,
}

impl KernelTables<'_> {
    fn add<Row>(&mut self, draft: Option<Draft<'_, Row>>, notes: impl IntoIterator<Item = Option<String>>) {
        let Some(mut draft) = draft else { return };
        (draft.command, draft.notes) = ("kernel", notes.into_iter().flatten().collect());
        self.all.push(draft.table(self.most_rows, self.detail));
    }
}

pub fn of(kernel: &Profile, most_rows: usize, detail: &Detail) -> Vec<Table> {
    let mut tables = KernelTables { all: Vec::new(), most_rows, detail };
    for add in [lines, instructions, counters, launchers, configurations] {
        add(kernel, &mut tables);
    }
    tables.all
}

fn figures<'a, Row: 'a>(kernel: &'a Profile, seen: fn(&Row) -> &Seen) -> [Column<'a, Row>; 4] {
    let (samples, launches) =
        (kernel.samples.as_ref().map(|all| all.placed.max(1) as f64), kernel.counted_launches.max(1));
    [
        column(HEAT[0], Percent, move |row| samples.map(|all| seen(row).samples as f64 / all)),
        column("mostly", Code, move |row| seen(row).stalls.first().map(|stall| stall.reason.to_string())),
        column(HEAT[1], Decimal, move |row| seen(row).executed.map(|ran| ran.warps as f64 / launches as f64)),
        column("active threads", Decimal, move |row| seen(row).executed.and_then(|ran| ran.active_threads())),
    ]
}

fn about_figures(kernel: &Profile) -> [Option<String>; 2] {
    let launches = counted(kernel.counted_launches, "launch", "launches");
    [
        kernel.samples.as_ref().map(|_| "A wait for a load shows where its value is first used.".into()),
        kernel
            .executed
            .map(|_| format!("Runs are instructions a launch, once for each warp (the mean of {launches}).")),
    ]
}

fn lines(kernel: &Profile, tables: &mut KernelTables<'_>) {
    let mut columns =
        vec![column("line", Code, |row: &Line| row.at.short()), column("source", Code, |row: &Line| row.text.clone())];
    columns.extend(figures(kernel, |row: &Line| &row.seen));
    columns.push(column("inlined at", Code, |row: &Line| row.inlined_at.last().map(|at| at.short())));
    tables.add(Draft::new("Source lines", &kernel.lines, &HEAT, columns), about_figures(kernel));
}

fn instructions(kernel: &Profile, tables: &mut KernelTables<'_>) {
    type Row = InstructionRow;
    let offset = |offset: u64| format!("{offset:#06x}");
    let mut columns = vec![
        column("offset", Code, |row: &Row| spelled(Some(row.offset as f64), |_| offset(row.offset))),
        column("instruction", Code, |row: &Row| row.text.clone()),
    ];
    columns.extend(figures(kernel, |row: &Row| &row.seen));
    columns.extend([
        column("probably waits for", Code, |row: &Row| row.waits_for.as_ref().map(|load| offset(load.offset))),
        column("line", Code, |row: &Row| row.line.map(|line| kernel.lines[line].at.short())),
        column("in function", Code, |row: &Row| row.function.as_deref().map(String::from)),
    ]);
    tables.add(Draft::new("Instructions", &kernel.instructions, &HEAT, columns), about_figures(kernel));
}

fn counters(kernel: &Profile, tables: &mut KernelTables<'_>) {
    let value = |number, row: &Counter| spelled(number, |value| metric_value(Some(value), &row.unit));
    let spread = |number: Option<f64>, row: &Counter| value(number.filter(|_| row.readings > 1), row);
    let meaning = |row: &Counter| [&row.description, &row.expression].into_iter().find(|it| !it.is_empty()).cloned();
    let columns = vec![
        column("counter", Code, |row: &Counter| row.name.clone()),
        column("mean", Decimal, |row: &Counter| value(row.mean, row)),
        column("min", Decimal, |row: &Counter| spread(row.min, row)),
        column("max", Decimal, |row: &Counter| spread(row.max, row)),
        column("readings", Count, |row: &Counter| row.readings),
        column("with no value", Count, |row: &Counter| row.without_value),
        column("meaning", Text, meaning),
    ];
    let notes = ["The figures are of one launch.".into()].into_iter().chain(kernel.about_counters()).map(Some);
    // The user asked for each of them, so they keep their rows longest.
    let most_rows = std::mem::replace(&mut tables.most_rows, tables.detail.of(4096));
    tables.add(Draft::new("Counters", &kernel.counters, &[], columns), notes);
    tables.most_rows = most_rows;
}

fn launchers(kernel: &Profile, tables: &mut KernelTables<'_>) {
    let lines = if kernel.java_lines_estimated { "Java lines (estimated)" } else { "Java lines" };
    let kinds =
        [("Regions", "region", "(no region)", &kernel.regions), (lines, "line", "(no stack)", &kernel.java_lines)];
    for (title, heading, none, rows) in kinds {
        let columns = vec![
            column(heading, Text, |row: &Launcher| row.name.as_deref().unwrap_or(none).to_string()),
            column("share", Percent, |row: &Launcher| row.share),
            column("GPU", Time, |row: &Launcher| (kernel.untimed_launches() == 0).then_some(row.gpu_ns)),
            column("launches", Count, |row: &Launcher| row.launches),
        ];
        let slowed = (kernel.slowed_times.launches > 0).then_some("The times include the slowed launches.");
        let notes = [kernel.about_shares(), slowed].map(|note| note.map(String::from));
        tables.add(Draft::new(title, rows, &["share"], columns), notes);
    }
}

fn configurations(kernel: &Profile, tables: &mut KernelTables<'_>) {
    type Row = Configuration;
    let (rows, sides) = (&kernel.configurations, |[x, y, z]: [u32; 3]| format!("{x} × {y} × {z}"));
    let several_devices = rows.iter().any(|row| row.device != rows[0].device);
    let columns = vec![
        column("grid", Text, |row: &Row| sides(row.grid)),
        column("block", Text, |row: &Row| sides(row.block)),
        column("device", Text, |row: &Row| several_devices.then(|| format!("GPU {}", row.device))),
        column("launches", Count, |row: &Row| row.launches),
        column("mean time", Time, |row: &Row| row.mean_ns),
        column("registers", Count, |row: &Row| row.registers),
        column("shared memory", Bytes, |row: &Row| row.shared_bytes),
        column("verdict", Text, |row: &Row| {
            row.limit.filter(|_| rows.len() > 1).map(|limit| limit.hedged(row.is_guess))
        }),
    ];
    let unslowed = (kernel.slowed_times.launches > 0).then(|| "The mean leaves out the slowed launches.".into());
    tables.add(Draft::new("Configurations", rows, &[], columns), [unslowed]);
}
