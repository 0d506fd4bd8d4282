//! The report for a terminal. Names come last in each row, so that their width and script can't upset the columns.

mod device;
mod estimate;
mod idle;
mod lines;
mod memory;
mod operators;

use gpuprof_format::loss::Severity;
use gpuprof_format::text::printable;

use super::units::{bandwidth, bytes, count, percent, time};
use super::{CopyRow, KernelRow, KernelShare, Percentiles, RegionRow, Report, Slowed, Transfers, share};
use crate::correlate::LossRow;

/// Template kernels' names run to thousands of characters. The JSON and the trace have them whole.
const KERNEL_NAME_WIDTH: usize = 90;
const OPERATOR_TIME_COLUMN: usize = 2;
const NOTHING: &str = "-";

type Row = Vec<String>;

struct Tables {
    text: String,
    top: usize,
}

impl Tables {
    fn add(&mut self, title: &str, columns: &[&str], rows: impl Iterator<Item = Row>) {
        self.text += &table(title, columns, rows.collect(), self.top);
    }

    fn line(&mut self, line: &str) {
        self.text += &(printable(line) + "\n");
    }
}

impl Report {
    /// Each table shows its `top` rows at most.
    pub fn to_text(&self, top: usize) -> String {
        let mut tables = Tables { text: self.verdict.lines().map(|line| printable(line) + "\n").collect(), top };
        tables.text += &super::dump::tables(self, top);
        idle::add_sections(self, &mut tables);
        estimate::add_tables(self, &mut tables);
        let has_gpu = self.gpu.kernels + self.gpu.copies + self.gpu.memsets > 0;

        let has_operators = !self.operators.is_empty();
        let mut region_columns = match has_gpu {
            true => {
                vec!["calls", "host", "p50", "p99", "waiting", "GPU", "GPU self", "p50", "p99", "kernels", "region"]
            }
            false => vec!["calls", "host", "self", "p50", "p99", "region"],
        };
        if has_operators {
            region_columns.insert(OPERATOR_TIME_COLUMN, "in operators");
        }
        let regions = self.regions.iter().map(|region| {
            let mut row = region_row(region, has_gpu);
            if has_operators {
                row.insert(OPERATOR_TIME_COLUMN, time(region.operator_ns));
            }
            row
        });
        tables.add("Regions", &region_columns, regions);
        lines::add_table(self, &mut tables);
        operators::add_tables(self, &mut tables);
        let kernels = self.kernels.iter().map(|kernel| kernel_row(kernel, self.gpu.gpu_ns, has_operators));
        let causes = if has_operators { "kernel  <  operator  <  region" } else { "kernel  <  region" };
        tables.add("Kernels", &["launches", "GPU", "share", "p50", "p99", causes], kernels);
        let inspected = self.inspected_kernels.iter().map(|kernel| kernel.cells(KERNEL_NAME_WIDTH));
        tables.add("Inside kernels", &["verdict", "kernel  >  hottest line"], inspected);
        if !self.inspected_kernels.is_empty() {
            tables.line("  gpuprof kernel DIR NAME gives the evidence and the remedy.");
        }
        let memsets = (self.memsets.count > 0).then(|| transfer_row(self.memsets, None, "memset".into()));
        let transfers = self.copies.iter().map(copy_row).chain(memsets);
        tables.add("Copies and memsets", &["count", "size", "GPU", "bandwidth", "kind"], transfers);
        device::add_tables(self, &mut tables);
        memory::add_tables(self, &mut tables);
        let calls = self.calls.iter().map(|call| {
            let mark = call.slowed.as_ref().map(|slowed| format!("  [{}]", slowed.short_mark())).unwrap_or_default();
            vec![count(call.count), time(call.host_ns), count(call.failed), call.name.clone() + &mark]
        });
        tables.add("Driver calls", &["calls", "host", "failed", "function"], calls);
        let counters = self.counters.iter().map(|counter| {
            let values = [counter.min, counter.max, counter.last].map(|value| value.to_string());
            [&[count(counter.samples)][..], &values, std::slice::from_ref(&counter.name)].concat()
        });
        tables.add("Counters", &["samples", "min", "max", "last", "counter"], counters);
        tables.add(
            "Marks",
            &["count", "mark"],
            self.marks.iter().map(|mark| vec![count(mark.count), mark.name.clone()]),
        );
        tables.text + &self.closing_lines()
    }

    fn closing_lines(&self) -> String {
        let mut lines: Vec<_> = self.notices.iter().map(|notice| format!("Notice: {notice}")).collect();
        let settings: Vec<_> = self.settings.iter().map(|(key, value)| format!("{key}={value}")).collect();
        lines.push(format!("Settings: {}", settings.join(", ")));
        let tracer = if self.gpu.recorded { format!(", {}", self.gpu.detail) } else { String::new() };
        lines.push(format!("Recorded by gpuprof {} on Java {}{tracer}", self.recording.gpuprof, self.recording.java));
        lines.iter().fold(loss_lines(&self.losses), |text, line| text + &printable(line) + "\n")
    }
}

pub fn loss_lines(losses: &[LossRow]) -> String {
    let mut text = String::from("\nLosses");
    text += if losses.iter().any(LossRow::is_lost) { "\n" } else { ": none\n" };
    for loss in losses {
        let severity = match loss.severity {
            Severity::Lost => "lost",
            Severity::Repaired => "repaired",
            Severity::Note => "note",
        };
        text += &format!("  {severity}: {}\n", loss.describe(count(loss.count)));
    }
    text
}

fn median_and_tail(percentiles: Option<Percentiles>) -> [String; 2] {
    percentiles.map_or([NOTHING.into(), NOTHING.into()], |found| [time(found.p50_ns), time(found.p99_ns)])
}

fn time_or_nothing(ns: Option<u64>) -> String {
    ns.map_or(NOTHING.into(), time)
}

fn slowed_mark(slowed: &Option<Slowed>) -> String {
    slowed.as_ref().map(|slowed| format!("  [{}]", slowed.mark())).unwrap_or_default()
}

fn region_row(region: &RegionRow, has_gpu: bool) -> Row {
    let mut name = region.name.clone();
    if region.origin != "java" {
        name += &format!("  [{}]", region.origin);
    }
    if region.unfinished > 0 {
        name += &format!("  [{} unfinished]", count(region.unfinished));
    }
    name += &slowed_mark(&region.slowed);
    let (calls, host) = (count(region.calls), time(region.host_ns));
    let [host_p50, host_p99] = median_and_tail(region.host_per_call);
    if !has_gpu {
        return vec![calls, host, time(region.host_self_ns), host_p50, host_p99, name];
    }
    let timed = Slowed::time_of_row(&region.slowed, region.gpu_ns);
    let [gpu_p50, gpu_p99] = median_and_tail(timed.and(region.gpu_per_call));
    let [gpu, gpu_self] = [timed, timed.and(Some(region.gpu_self_ns))].map(time_or_nothing);
    let kernels = count(Slowed::launches_of_row(&region.slowed, region.kernels));
    vec![calls, host, host_p50, host_p99, time(region.wait_ns), gpu, gpu_self, gpu_p50, gpu_p99, kernels, name]
}

pub fn shortened(text: &str, width: usize) -> String {
    let start: String = text.chars().take(width).collect();
    if start.len() < text.len() { start + "…" } else { start }
}

/// The region or the operator that has most of a kernel's time.
fn main_cause(shares: &[KernelShare], kernel_ns: u64, none: &str) -> String {
    let [first, others @ ..] = shares else { return String::new() };
    let mut cause = format!("  <  {}", first.name.as_deref().unwrap_or(none));
    if !others.is_empty() {
        cause += &format!(" ({}) and {} more", percent(share(first.gpu_ns, kernel_ns)), others.len());
    }
    cause
}

fn kernel_row(kernel: &KernelRow, all_gpu_ns: u64, has_operators: bool) -> Row {
    let mut name = shortened(&kernel.name, KERNEL_NAME_WIDTH) + &slowed_mark(&kernel.slowed);
    if has_operators {
        name += &main_cause(&kernel.operators, kernel.gpu_ns, "(no operator)");
    }
    name += &main_cause(&kernel.regions, kernel.gpu_ns, "(no region)");
    let [p50, p99] = median_and_tail(kernel.per_launch);
    let timed = Slowed::time_of_row(&kernel.slowed, kernel.gpu_ns);
    let its_share = timed.map_or(NOTHING.into(), |ns| percent(share(ns, all_gpu_ns)));
    vec![
        count(Slowed::launches_of_row(&kernel.slowed, kernel.count)),
        time_or_nothing(timed),
        its_share,
        p50,
        p99,
        name,
    ]
}

fn copy_row(copy: &CopyRow) -> Row {
    let kind = format!("{} ({} to {})", copy.direction, copy.source, copy.destination);
    transfer_row(copy.transfers, copy.bytes_per_second, kind)
}

fn transfer_row(transfers: Transfers, bytes_per_second: Option<f64>, kind: String) -> Row {
    let rate = bytes_per_second.map_or(NOTHING.into(), bandwidth);
    vec![count(transfers.count), bytes(transfers.bytes), time(transfers.gpu_ns), rate, kind]
}

/// Every column but the last is aligned to the right.
pub fn table(title: &str, columns: &[&str], mut rows: Vec<Row>, top: usize) -> String {
    if rows.is_empty() {
        return String::new();
    }
    let mut text = match rows.len() {
        all if all > top => {
            format!("\n{title} (the first {top} of {}; gpuprof report --top N shows more)\n", count(all as u64))
        }
        _ => format!("\n{title}\n"),
    };
    rows.truncate(top);
    rows.insert(0, columns.iter().map(|column| column.to_string()).collect());
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: Vec<_> = (0..columns.len() - 1).map(width).collect();
    for row in &rows {
        for (cell, &width) in row.iter().zip(&widths) {
            text += &format!("  {cell:>width$}");
        }
        text += &format!("  {}\n", printable(&row[widths.len()]));
    }
    text
}
