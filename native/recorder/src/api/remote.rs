//! `GpuProf.dump()`, and the MXBean's questions.

use gpuprof_control::message::{Dump, Gpu, Start};
use gpuprof_format::journal::SourceState;
use gpuprof_format::loss::Severity;
use parking_lot::Mutex;

use super::row::{optional, row};
use crate::control::commands;
use crate::session::Session;

/// How the program's last dump went.
static STATE: Mutex<Option<SourceState>> = Mutex::new(None);

pub fn state() -> Option<SourceState> {
    STATE.lock().clone()
}

pub fn dump_for_program(session: &'static Session) -> String {
    let outcome = commands::dump(session, &Dump::default(), "GpuProf.dump()").map(|dumped| dumped.folder);
    let detail = outcome.clone().unwrap_or_else(|cause| cause);
    *STATE.lock() = Some(SourceState { name: "dump".into(), gpu: false, on: outcome.is_ok(), detail });
    outcome_row(outcome)
}

pub fn dump_for_jmx(session: &'static Session) -> String {
    outcome_row(commands::dump(session, &Dump::default(), "JMX").map(|dumped| dumped.folder))
}

pub fn start_for(session: &'static Session, millis: u64) -> String {
    let start = Start { duration_ms: Some(millis), ..Start::default() };
    outcome_row(commands::start(session, &start).map(|started| started.is_some()))
}

fn outcome_row(outcome: Result<impl ToString, String>) -> String {
    outcome.map_or_else(|cause| row!("error", cause), |value| row!("ok", value))
}

pub fn status(session: &Session) -> Vec<String> {
    let status = commands::status(session, false);
    let losses = session.ring.losses();
    let lost = losses.non_zero().filter(|(loss, _)| loss.severity() == Severity::Lost).map(|(_, count)| count);
    let (lost, last_dump) = (lost.fold(0, u64::saturating_add), optional(status.last_dump));
    let mut rows = vec![row!(
        "status",
        status.recording,
        status.folder,
        lost,
        status.dumps_written,
        status.dumps_skipped,
        last_dump
    )];
    rows.extend(status.sources.iter().map(|source| row!("source", source.name, source.on, source.detail)));
    rows
}

pub fn gpus(session: &Session) -> Vec<String> {
    commands::status(session, true).gpus.iter().map(gpu_row).collect()
}

fn gpu_row(gpu: &Gpu) -> String {
    row!(
        "gpu",
        gpu.ordinal,
        gpu.name,
        gpu.uuid,
        gpu.total_bytes,
        optional(gpu.used_bytes),
        optional(gpu.free_bytes),
        optional(gpu.busy_percent),
        optional(gpu.power_watts),
        optional(gpu.temperature_celsius),
        optional(gpu.clock_mhz),
        gpu.allocated_bytes,
        gpu.peak_allocated_bytes,
        gpu.tensor_bytes,
        gpu.reserved_bytes,
    )
}
