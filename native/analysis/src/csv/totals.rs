//! The report's tables, with the names that their figures have in its JSON.

use std::fmt::Display;
use std::io::Write;

use super::{Maybe, Sheet, Table, Text, Told};
use crate::read::{Error, Recording};
use crate::report::{Percentiles, Report, Slowed};

pub fn write(
    recording: &Recording,
    table: Table,
    sheet: &mut Sheet<impl Write>,
    progress: &mut dyn FnMut(u64),
) -> Result<Told, Error> {
    let report = Report::of(recording, progress)?;
    match table {
        Table::Regions => regions(&report, sheet),
        Table::Operators => operators(&report, sheet),
        Table::Kernels => kernels(&report, sheet),
        _ => lines(&report, sheet),
    }
    let sliced =
        report.estimate.is_some().then(|| "always_on recorded only slices, and these sums are of those".into());
    Ok((report.losses, report.slowed.iter().map(Slowed::caveat).chain(sliced).collect()))
}

fn header(sheet: &mut Sheet<impl Write>, report: &Report, columns: &str) {
    sheet.marked_header(columns, "slowed_by slowed_launches slowed_host_ns slowed_gpu_ns", report.slowed.is_some());
}

fn write_row(sheet: &mut Sheet<impl Write>, slowed: &Option<Slowed>, cells: &[&dyn Display]) {
    let slowed = slowed.clone().unwrap_or_default();
    sheet.marked_row(cells, &[&slowed.modes(), &slowed.launches, &slowed.host_ns, &slowed.gpu_ns]);
}

fn median_and_tail(of: Option<Percentiles>) -> [Maybe<u64>; 2] {
    [Maybe(of.map(|found| found.p50_ns)), Maybe(of.map(|found| found.p99_ns))]
}

#[rustfmt::skip]
fn regions(report: &Report, sheet: &mut Sheet<impl Write>) {
    header(
        sheet, report,
        "name origin calls unfinished host_ns host_self_ns wait_ns operator_ns gpu_ns gpu_self_ns kernels \
         self_kernels copies copied_bytes memsets host_p50_ns host_p99_ns gpu_p50_ns gpu_p99_ns",
    );
    for row in &report.regions {
        let (host, gpu) = (median_and_tail(row.host_per_call), median_and_tail(row.gpu_per_call));
        write_row(sheet, &row.slowed, &[
            &Text(&row.name), &row.origin, &row.calls, &row.unfinished, &row.host_ns, &row.host_self_ns, &row.wait_ns,
            &row.operator_ns, &row.gpu_ns, &row.gpu_self_ns, &row.kernels, &row.self_kernels, &row.copies,
            &row.copied_bytes, &row.memsets, &host[0], &host[1], &gpu[0], &gpu[1],
        ]);
    }
}

#[rustfmt::skip]
fn operators(report: &Report, sheet: &mut Sheet<impl Write>) {
    header(
        sheet, report,
        "name calls host_ns host_self_ns gpu_ns gpu_self_ns kernels self_kernels backward_gpu_ns flops",
    );
    for row in &report.operators {
        write_row(sheet, &row.slowed, &[
            &Text(&row.name), &row.calls, &row.host_ns, &row.host_self_ns, &row.gpu_ns, &row.gpu_self_ns, &row.kernels,
            &row.self_kernels, &row.backward_gpu_ns, &Maybe(row.flops),
        ]);
    }
}

fn kernels(report: &Report, sheet: &mut Sheet<impl Write>) {
    header(sheet, report, "name count gpu_ns p50_ns p99_ns");
    for row in &report.kernels {
        let [median, tail] = median_and_tail(row.per_launch);
        write_row(sheet, &row.slowed, &[&Text(&row.name), &row.count, &row.gpu_ns, &median, &tail]);
    }
}

#[rustfmt::skip]
fn lines(report: &Report, sheet: &mut Sheet<impl Write>) {
    sheet.header("line gpu_ns gpu_self_ns backward_gpu_ns kernels self_kernels estimated");
    for row in &report.java_lines.lines {
        sheet.row(&[
            &Text(&row.line), &row.gpu_ns, &row.gpu_self_ns, &row.backward_gpu_ns, &row.kernels, &row.self_kernels,
            &report.java_lines.estimated,
        ]);
    }
}
