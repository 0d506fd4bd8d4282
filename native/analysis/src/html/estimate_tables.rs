//! The totals that always-on estimates.

use super::table::Unit::{Count, Percent, Text, Time};
use super::table::{Tables, column};
use crate::report::{EstimatedKernel, EstimatedRegion, Report};

pub const TABLES: usize = 2;

pub fn add(report: &Report, tables: &mut Tables) {
    let Some(estimate) = &report.estimate else { return };
    let name = |row: &EstimatedRegion| match row.origin {
        "java" => row.name.clone(),
        origin => format!("{} [{origin}]", row.name),
    };
    let columns = vec![
        column("region", Text, name),
        column("calls", Count, |row: &EstimatedRegion| row.calls.rounded()),
        column("calls ±", Percent, |row: &EstimatedRegion| row.calls.margin_share()),
        column("GPU", Time, |row: &EstimatedRegion| row.gpu_ns.value),
        column("GPU ±", Percent, |row: &EstimatedRegion| row.gpu_ns.margin_share()),
        column("host", Time, |row: &EstimatedRegion| row.host_ns.value),
        column("host ±", Percent, |row: &EstimatedRegion| row.host_ns.margin_share()),
    ];
    tables.add("Regions (estimated)", &estimate.regions, &["GPU", "host"], columns);
    let columns = vec![
        column("kernel", Text, |row: &EstimatedKernel| row.name.clone()),
        column("launches", Count, |row: &EstimatedKernel| row.count.rounded()),
        column("launches ±", Percent, |row: &EstimatedKernel| row.count.margin_share()),
        column("GPU", Time, |row: &EstimatedKernel| row.gpu_ns.value),
        column("GPU ±", Percent, |row: &EstimatedKernel| row.gpu_ns.margin_share()),
    ];
    tables.add("Kernels (estimated)", &estimate.kernels, &["GPU"], columns);
}
