//! The report's first lines: how busy the GPU was, who holds its memory, and how far the figures can be trusted.

mod idle;
mod lines;
mod memory;

use std::cmp::Reverse;

use gpuprof_format::loss::Loss;
use gpuprof_format::text::join_lines;

use super::units::{counted, flop_rate, percent, time};
use super::{OperatorRow, Report, Slowed, dump, has_any, share, sorted};
use crate::read::State;
pub use memory::out_of_memory;

const OPERATORS_NAMED: usize = 3;

pub fn verdict(report: &Report) -> String {
    let (gpu, duration) = (&report.gpu, time(report.recording.duration_ns));
    let mut lines = dump::opening_lines(report);
    let mut memory_lines = memory::lines(report);
    if report.dump.as_ref().is_some_and(|dump| dump.failed_bytes.is_some()) {
        lines.append(&mut memory_lines);
    }
    if report.recording.captures == 0 && report.sources.iter().any(|source| source.name == "schedule") {
        lines.push("Nothing was recorded: the schedule has not come to a capture.".into());
    } else if report.recording.captures == 0 {
        lines.push("Nothing was recorded: the program has not called GpuProf.start().".into());
    } else if !gpu.recorded && report.settings.get("gpu").is_some_and(|setting| setting == "off") {
        lines.push(format!("CPU-only profile of {duration}: gpu=off is set."));
    } else if !gpu.recorded {
        lines.push(format!("No GPU work was recorded in {duration}: {}.", gpu.detail));
    } else if gpu.kernels == 0 && has_untimed(report) && !work_is_missing(report) {
        lines.push(format!("Every launch in {duration} was picked, so none was timed; pick fewer with launches=."));
    } else if gpu.kernels + gpu.copies + gpu.memsets == 0 {
        let what = if work_is_missing(report) {
            "none of its GPU work is in the recording of"
        } else {
            "it ran no GPU work in"
        };
        let runtime = if report.settings.get("gpu").is_some_and(|setting| setting == "rocm") { "HIP" } else { "CUDA" };
        lines.push(format!("The program started {runtime}, but {what} {duration}."));
    } else {
        lines.push(busy(report) + &idle::sentence(report).unwrap_or_default());
        lines.push(attribution(report));
    }
    if let Some(estimate) = &report.estimate {
        lines.push(estimate.caveat());
        lines.extend(estimate.totals());
    }
    lines.extend(report.slowed.as_ref().map(Slowed::warning));
    lines.extend(memory_lines);
    lines.extend(top_operators(report));
    if let Some(step) = report.steps.per_step {
        let steps = counted(report.steps.count, "step", "steps");
        let which = if report.steps.slowest == Some(0) && report.steps.count > 1 { " (the first)" } else { "" };
        lines.push(format!(
            "{steps}: median {}, p99 {}, slowest {}{which}.",
            time(step.p50_ns),
            time(step.p99_ns),
            time(step.max_ns)
        ));
    }
    lines.extend(dump::closing_line(report));
    match report.recording.state {
        State::Finished => {}
        _ if report.recording.is_open_copy => {
            lines.push("This copy ends before its program did; the rest is missing.".into())
        }
        State::Running => lines.push("The program is still running; its latest GPU work may not be here yet.".into()),
        State::Crashed => {
            lines.push("The program died without closing the recording; its last GPU work may be missing.".into())
        }
    }
    if report.is_incomplete() {
        lines.push("Some data was lost, so the figures are incomplete: see Losses.".into());
    }
    join_lines(&lines)
}

pub fn work_is_missing(report: &Report) -> bool {
    use Loss::*;
    let hiding_work = [
        RingFull,
        GpuRecordsDropped,
        GpuTracingPaused,
        GpuRecordsUnfinished,
        GpuRecordsInvalid,
        DamagedBlocks,
        LaunchesWithoutKernel,
    ];
    has_any(&report.losses, &hiding_work)
}

/// A launch that was inspected and not timed makes no false gap, because its whole call has a cause.
fn has_untimed(report: &Report) -> bool {
    has_any(&report.losses, &[Loss::InspectedWithoutKernel])
}

fn busy(report: &Report) -> String {
    let gpu = &report.gpu;
    let bound = if work_is_missing(report) || has_untimed(report) { "at least " } else { "" };
    let mut line = format!("GPU busy {bound}{} of {}", percent(gpu.busy_share), time(report.recording.duration_ns));
    let idle = &report.idle.all;
    if idle.steady_span_ns > 0 {
        let steady = percent(share(idle.steady_span_ns.saturating_sub(idle.steady_ns), idle.steady_span_ns));
        let steady = if has_untimed(report) { format!("at least {}", steady.replace("<0.1", "0")) } else { steady };
        line += &match report.idle.devices.len() {
            1 => format!(", and {steady} of the {} after warm-up", time(idle.steady_span_ns)),
            _ => format!(", and on average {steady} of each device's time after warm-up"),
        };
    }
    let used: Vec<_> = report.devices.iter().filter(|device| device.busy_ns > 0).collect();
    match used[..] {
        [] => line + ".",
        [only] => format!("{line} ({}).", only.name),
        _ => {
            let each: Vec<_> =
                used.iter().map(|device| format!("GPU {} {}", device.id, percent(device.busy_share))).collect();
            format!("{line} (any device; {}).", each.join(", "))
        }
    }
}

/// By their own time: on the GPU if they had any there, and else on the host.
fn top_operators(report: &Report) -> Option<String> {
    let on_gpu = report.operators.iter().any(|row| row.gpu_ns > 0);
    let own = |row: &OperatorRow| if on_gpu { row.gpu_self_ns } else { row.host_self_ns };
    let rows = sorted(report.operators.iter().filter(|row| own(row) > 0), |row| Reverse(own(row)));
    let all = rows.iter().map(|row| own(row)).reduce(u64::saturating_add)?;
    let named = rows.iter().take(OPERATORS_NAMED).map(|row| {
        let rate = row.flops_per_second.map(|rate| format!(" at {}FLOP/s", flop_rate(rate)));
        format!("{} {}{}", row.name, percent(share(own(row), all)), rate.unwrap_or_default())
    });
    let place = if on_gpu { "GPU" } else { "host" };
    Some(format!("Operators took {} on the {place}: {}.", time(all), named.collect::<Vec<_>>().join(", ")))
}

fn attribution(report: &Report) -> String {
    let gpu = &report.gpu;
    let attributed = lines::attribution(report);
    format!(
        "{} of GPU time in {}, {} and {}. {attributed}",
        time(gpu.gpu_ns),
        counted(gpu.kernels, "kernel", "kernels"),
        counted(gpu.copies, "copy", "copies"),
        counted(gpu.memsets, "memset", "memsets"),
    )
}
