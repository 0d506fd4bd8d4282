//! The text of `gpuprof ctl PID status`.

use std::path::Path;

use gpuprof_analysis::report::{format_bytes as bytes, format_count, format_time};
use gpuprof_control::message::{Gpu, Status};
use gpuprof_format::journal::SourceState;
use gpuprof_format::loss::{Loss, Severity};
use gpuprof_format::text::printable;

pub fn text(pid: u32, status: &Status) -> String {
    let state = match (status.recording, status.ends_in_ms) {
        (false, _) => "is not recording".into(),
        (true, None) => "is recording".into(),
        (true, Some(millis)) => format!("is recording for {} more", format_time(millis.saturating_mul(1_000_000))),
    };
    let schedule = status.sources.iter().find(|source| source.name == "schedule").map(of_schedule).unwrap_or_default();
    let mut lines = vec![format!("JVM {pid} {state}{schedule}"), format!("Output: {}", status.folder)];
    if status.dumps_written > 0 || status.dumps_skipped > 0 {
        let [written, skipped] = [status.dumps_written, status.dumps_skipped].map(format_count);
        // `gpuprof attach` takes its dump away.
        let last = status.last_dump.as_ref().filter(|folder| Path::new(folder).try_exists().unwrap_or(true));
        let last = last.map(|folder| format!("; the last is {folder}")).unwrap_or_default();
        lines.push(format!("Dumps: {written} written, {skipped} skipped{last}"));
    }
    let width = status.sources.iter().map(|source| source.name.len()).max().unwrap_or(0).min(20);
    let sources = status
        .sources
        .iter()
        .map(|source| format!("{:width$}  {:3}  {}", source.name, if source.on { "on" } else { "off" }, source.detail));
    section(&mut lines, "Sources", sources);
    for gpu in &status.gpus {
        section(&mut lines, &format!("GPU {}, {}", gpu.ordinal, gpu.name), figures(gpu));
    }
    section(&mut lines, "Losses", status.losses.iter().map(|(key, &count)| loss(key, count)));
    lines.iter().map(|line| printable(line) + "\n").collect()
}

/// Follows the state, since "is not recording" alone would mislead between two captures.
pub fn of_schedule(schedule: &SourceState) -> String {
    format!("; its schedule {}", schedule.detail)
}

fn section(lines: &mut Vec<String>, title: &str, rows: impl IntoIterator<Item = String>) {
    let rows: Vec<_> = rows.into_iter().map(|row| format!("  {row}")).collect();
    if !rows.is_empty() {
        lines.extend([String::new(), title.into()].into_iter().chain(rows));
    }
}

fn figures(gpu: &Gpu) -> impl Iterator<Item = String> {
    let device = [
        gpu.busy_percent.map(|percent| format!("{percent}% busy")),
        gpu.used_bytes.map(|used| format!("{} of {} used", bytes(used), bytes(gpu.total_bytes))),
        gpu.power_watts.map(|watts| format!("{watts:.0} W")),
        gpu.temperature_celsius.map(|celsius| format!("{celsius} °C")),
        gpu.clock_mhz.map(|clock| format!("{clock} MHz")),
    ];
    let device = Some(device.into_iter().flatten().collect::<Vec<_>>().join(", ")).filter(|line| !line.is_empty());
    let allocated = (gpu.peak_allocated_bytes > 0).then(|| {
        let (now, peak) = (bytes(gpu.allocated_bytes), bytes(gpu.peak_allocated_bytes));
        format!("{now} allocated by this JVM as far as the recorder has seen, {peak} at the peak")
    });
    let tensors = (gpu.reserved_bytes > 0)
        .then(|| format!("{} of tensors in PyTorch's cache of {}", bytes(gpu.tensor_bytes), bytes(gpu.reserved_bytes)));
    let device = device.unwrap_or_else(|| "NVML has no figures; see whether nvidia-smi works".into());
    [Some(device), allocated, tensors].into_iter().flatten()
}

fn loss(key: &str, count: u64) -> String {
    let loss = Loss::ALL.iter().find(|loss| loss.key() == key);
    let kind = if loss.is_some_and(|loss| loss.severity() == Severity::Note) { "note: " } else { "" };
    format!("{kind}{}: {}", loss.map_or(key, |loss| loss.meaning()), format_count(count))
}
