//! Which of the report's rows and figures each table shows.

use super::room::{self, TABLES_BYTES};
use super::table::Unit::{Bandwidth, Bytes, Count, Flops, Percent, Text, Time};
use super::table::{Column, Draft, Table, Tables, column};
use super::{device_tables, estimate_tables};
use crate::idle::{Basis, CauseRow};
use crate::kernel::{Limit, Profile};
use crate::report::*;

const MOST_TABLES: usize = 14;
const SLOWED: &str = "slowed launches";

/// The kernel view has the first `viewed` of the report's profiles.
pub fn of(report: &Report, viewed: usize) -> Vec<Table> {
    let most = MOST_TABLES + if report.device_counters.is_empty() { 0 } else { device_tables::TABLES };
    let most = most + if report.estimate.is_none() { 0 } else { estimate_tables::TABLES };
    let mut tables = Tables { all: Vec::new(), bytes: room::shared(TABLES_BYTES, report) / most };
    [estimate_tables::add, idle, regions, java_lines, operators].iter().for_each(|add| add(report, &mut tables));
    kernels(report, &report.profiles.kernels[..viewed], &mut tables);
    [copies, device_tables::add, memory, host].iter().for_each(|add| add(report, &mut tables));
    debug_assert!(tables.all.len() <= most);
    tables.all
}

fn p50(times: Option<Percentiles>) -> Option<u64> {
    times.map(|times| times.p50_ns)
}

fn p99(times: Option<Percentiles>) -> Option<u64> {
    times.map(|times| times.p99_ns)
}

fn idle(report: &Report, tables: &mut Tables) {
    let idle = &report.idle.all;
    let basis = |row: &CauseRow| match row.basis {
        Basis::Exact => "recorded times".into(),
        Basis::Samples => format!("{} sample{}", format_count(row.samples), if row.samples == 1 { "" } else { "s" }),
        Basis::Guess => "a guess".into(),
    };
    for (title, rows) in [("Idle time", &idle.causes), ("Idle in warm-up", &idle.warm_up_causes)] {
        let columns = vec![
            column("idle", Text, |row: &CauseRow| row.text.clone()),
            column("time", Time, |row: &CauseRow| row.ns),
            column("of idle", Percent, |row: &CauseRow| row.share),
            column("cause", Text, |row: &CauseRow| row.cause.label()),
            column("region", Text, |row: &CauseRow| row.region.clone()),
            column("related line", Text, |row: &CauseRow| row.related.clone()),
            column("known from", Text, basis),
        ];
        tables.add(title, rows, &["time"], columns);
    }
}

fn regions(report: &Report, tables: &mut Tables) {
    let name = |row: &RegionRow| match row.origin {
        "java" => row.name.clone(),
        origin => format!("{} [{origin}]", row.name),
    };
    let columns = vec![
        column("region", Text, name),
        column("calls", Count, |row: &RegionRow| row.calls),
        column("unfinished", Count, |row: &RegionRow| row.unfinished),
        column("GPU", Time, |row: &RegionRow| Slowed::time_of_row(&row.slowed, row.gpu_ns)),
        column("GPU self", Time, |row: &RegionRow| row.gpu_self_ns),
        column("GPU p50", Time, |row: &RegionRow| p50(row.gpu_per_call)),
        column("kernels", Count, |row: &RegionRow| Slowed::launches_of_row(&row.slowed, row.kernels)),
        column("host", Time, |row: &RegionRow| row.host_ns),
        column("host self", Time, |row: &RegionRow| row.host_self_ns),
        column("host p50", Time, |row: &RegionRow| p50(row.host_per_call)),
        column("host p99", Time, |row: &RegionRow| p99(row.host_per_call)),
        column("waiting", Time, |row: &RegionRow| row.wait_ns),
        column(SLOWED, Count, |row: &RegionRow| row.slowed.as_ref().map(Slowed::number)),
    ];
    tables.add("Regions", &report.regions, &["GPU", "host"], columns);
}

fn java_lines(report: &Report, tables: &mut Tables) {
    let JavaLines { estimated, lines, .. } = &report.java_lines;
    let columns = vec![
        column("line", Text, |row: &LineRow| row.line.clone()),
        column("GPU self", Time, |row: &LineRow| row.gpu_self_ns),
        column("GPU", Time, |row: &LineRow| row.gpu_ns),
        column("backward", Time, |row: &LineRow| row.backward_gpu_ns),
        column("kernels", Count, |row: &LineRow| row.kernels),
    ];
    tables.add(if *estimated { "Java lines (estimated)" } else { "Java lines" }, lines, &["GPU self"], columns);
}

fn operators(report: &Report, tables: &mut Tables) {
    type Row<'a> = (&'a OperatorRow, Option<&'a str>);
    fn columns<'a>() -> Vec<Column<'a, Row<'a>>> {
        vec![
            column("operator", Text, |(row, _): &Row| row.name.clone()),
            column("inputs", Text, |&(_, inputs): &Row| inputs.map(String::from)),
            column("calls", Count, |(row, _): &Row| row.calls),
            column("GPU self", Time, |(row, _): &Row| row.gpu_self_ns),
            column("GPU", Time, |(row, _): &Row| Slowed::time_of_row(&row.slowed, row.gpu_ns)),
            column("backward", Time, |(row, _): &Row| (row.backward_gpu_ns > 0).then_some(row.backward_gpu_ns)),
            column("kernels", Count, |(row, _): &Row| Slowed::launches_of_row(&row.slowed, row.kernels)),
            column("host self", Time, |(row, _): &Row| row.host_self_ns),
            column("host", Time, |(row, _): &Row| row.host_ns),
            column("FLOP/s", Flops, |(row, _): &Row| row.flops_per_second.map(f64::round)),
            column(SLOWED, Count, |(row, _): &Row| row.slowed.as_ref().map(Slowed::number)),
        ]
    }
    let by_name: Vec<_> = report.operators.iter().map(|row| (row, None)).collect();
    let by_shape: Vec<_> = report.operator_shapes.iter().map(|row| (&row.operator, Some(&*row.inputs))).collect();
    tables.add("Operators", &by_name, &["GPU self", "host self"], columns());
    tables.add("Shapes", &by_shape, &["GPU self", "host self"], columns());
}

/// The region or operator with most of a kernel's time.
fn main_share(shares: &[KernelShare]) -> Option<String> {
    match shares {
        [] => None,
        [only] => only.name.clone(),
        [first, others @ ..] => {
            Some(format!("{} and {} more", first.name.as_deref().unwrap_or("(none)"), others.len()))
        }
    }
}

fn kernels(report: &Report, viewed: &[Profile], tables: &mut Tables) {
    let kernel_of = |row: &KernelRow| viewed.iter().position(|kernel| kernel.name == row.name);
    let limit = |row: &KernelRow| {
        let verdict = Some(&viewed[kernel_of(row)?].verdict).filter(|verdict| verdict.limit != Limit::Unknown)?;
        Some(verdict.limit.hedged(verdict.is_guess))
    };
    let timed = |row: &KernelRow| Slowed::time_of_row(&row.slowed, row.gpu_ns);
    let columns = vec![
        column("kernel", Text, |row: &KernelRow| row.name.clone()),
        column("GPU", Time, timed),
        column("share", Percent, |row: &KernelRow| timed(row).map(|ns| ns as f64 / report.gpu.gpu_ns.max(1) as f64)),
        column("launches", Count, |row: &KernelRow| Slowed::launches_of_row(&row.slowed, row.count)),
        column("p50", Time, |row: &KernelRow| p50(row.per_launch)),
        column("p99", Time, |row: &KernelRow| p99(row.per_launch)),
        column("limit", Text, limit),
        column(SLOWED, Count, |row: &KernelRow| row.slowed.as_ref().map(Slowed::number)),
        column("not timed", Count, |row: &KernelRow| row.slowed.as_ref().map(Slowed::untimed)),
        column("operator", Text, |row: &KernelRow| main_share(&row.operators)),
        column("region", Text, |row: &KernelRow| main_share(&row.regions)),
    ];
    let Some(mut draft) = Draft::new("Kernels", &report.kernels, &["GPU"], columns) else { return };
    draft.kernel_of = &kernel_of;
    tables.add_draft(Some(draft));
}

fn copies(report: &Report, tables: &mut Tables) {
    type Row = (String, Transfers, Option<f64>);
    let copies = report.copies.iter().map(|row| {
        (format!("{} ({} to {})", row.direction, row.source, row.destination), row.transfers, row.bytes_per_second)
    });
    let memsets = (report.memsets.count > 0).then(|| ("memset".into(), report.memsets, None));
    let columns = vec![
        column("kind", Text, |(kind, ..): &Row| kind.clone()),
        column("GPU", Time, |(_, all, _): &Row| all.gpu_ns),
        column("count", Count, |(_, all, _): &Row| all.count),
        column("size", Bytes, |(_, all, _): &Row| all.bytes),
        column("bandwidth", Bandwidth, |&(.., rate): &Row| rate),
    ];
    tables.add("Copies", &copies.chain(memsets).collect::<Vec<_>>(), &["GPU"], columns);
}

fn memory(report: &Report, tables: &mut Tables) {
    type Row<'a> = (&'a PoolRow, &'a Holder);
    let pools = &report.memory.pools;
    let at_peak: Vec<_> = pools.iter().flat_map(|pool| pool.at_peak.iter().map(move |row| (pool, row))).collect();
    let live: Vec<_> = pools.iter().flat_map(|pool| pool.live.iter().map(move |row| (pool, row))).collect();
    for (title, rows) in [("Memory at the peak", at_peak), ("Memory at the end", live)] {
        let columns = vec![
            column("allocated by", Text, |(_, holder): &Row| holder.describe()),
            column("size", Bytes, |(_, holder): &Row| holder.bytes),
            column("count", Count, |(_, holder): &Row| (holder.count > 0).then_some(holder.count)),
            column("pool", Text, |(row, _): &Row| row.pool.label()),
        ];
        tables.add(title, &rows, &["size"], columns);
    }
}

fn host(report: &Report, tables: &mut Tables) {
    let columns = vec![
        column("function", Text, |row: &CallRow| row.name.clone()),
        column("host", Time, |row: &CallRow| row.host_ns),
        column("calls", Count, |row: &CallRow| row.count),
        column("failed", Count, |row: &CallRow| row.failed),
        column(SLOWED, Count, |row: &CallRow| row.slowed.as_ref().map(Slowed::number)),
    ];
    tables.add("Driver calls", &report.calls, &["host"], columns);
    let columns = vec![
        column("counter", Text, |row: &CounterRow| row.name.clone()),
        column("samples", Count, |row: &CounterRow| row.samples),
        column("min", Count, |row: &CounterRow| row.min),
        column("max", Count, |row: &CounterRow| row.max),
        column("last", Count, |row: &CounterRow| row.last),
    ];
    tables.add("Counters", &report.counters, &["samples"], columns);
    let columns =
        vec![column("mark", Text, |row: &MarkRow| row.name.clone()), column("count", Count, |row: &MarkRow| row.count)];
    tables.add("Marks", &report.marks, &["count"], columns);
}
