//! The timeline's lanes: which processes have one, and the use of their GPUs.

use serde::Serialize;

use super::GPU_USE_BYTES;
use super::members::Members;
use crate::html::gpu_use::{Lane, Texts, Use};
use crate::html::{Span, room};
use crate::merged::report::{MergedReport, ProcessRow};
use crate::read::State;
use crate::report::{format_count, format_time};

const MOST_LANES: usize = 1024;
/// More don't fit on a screen.
const MOST_LANES_IN_ORDER: usize = 16;

#[derive(Serialize)]
pub struct Timeline {
    whole: Option<Span>,
    uses: Vec<Use>,
    lanes: Vec<ProcessLane>,
    texts: Vec<String>,
    notes: Vec<String>,
}

#[derive(Serialize)]
struct ProcessLane {
    name: String,
    host: String,
    /// What sets it apart.
    mark: Option<&'static str>,
    gpu: Option<Lane>,
}

fn mark(process: &ProcessRow, report: &MergedReport) -> Option<&'static str> {
    match process.state {
        _ if report.stragglers.iter().any(|straggler| straggler.process == process.name) => Some("straggler"),
        State::Crashed if process.is_copied_in_part() => Some("copied in part"),
        State::Crashed => Some("ended early"),
        State::Running => Some("still running"),
        State::Finished => process.incomplete.then_some("lost data"),
    }
}

/// The processes that have a lane, from the top.
pub fn drawn(report: &MergedReport) -> Vec<&ProcessRow> {
    let mut processes = Vec::from_iter(&report.processes);
    if processes.len() > MOST_LANES_IN_ORDER {
        let is_usual = |process: &ProcessRow| report.stragglers.iter().all(|slow| slow.process != process.name);
        processes.sort_by_cached_key(|process| (is_usual(process), mark(process, report).is_none()));
    }
    processes.truncate(MOST_LANES);
    processes
}

pub fn of(report: &MergedReport, members: &Members<'_>, drawn: &[&ProcessRow]) -> Timeline {
    room::fit(GPU_USE_BYTES, |detail| {
        let mut texts = Texts::default();
        let lane = |process: &&ProcessRow| ProcessLane {
            name: detail.text(&process.name),
            host: detail.text(&process.host),
            mark: mark(process, report),
            gpu: members.gpu_use.get(&process.index).map(|it| Lane::of(String::new(), it, 0, detail, &mut texts)),
        };
        let lanes: Vec<_> = drawn.iter().map(lane).collect();
        Timeline {
            whole: whole(report, members, &lanes),
            uses: members.uses.clone(),
            notes: notes(report, members, &lanes),
            texts: texts.finish(detail),
            lanes,
        }
    })
}

/// GPU work and tasks can outlast what their process recorded.
fn whole(report: &MergedReport, members: &Members<'_>, lanes: &[ProcessLane]) -> Option<Span> {
    let Span { start, end } = members.recorded?;
    let work_ends = lanes.iter().filter_map(|lane| lane.gpu.as_ref()?.end());
    let task_ends = report.tasks.iter().filter_map(|task| Some(task.recorded_time()?.end()));
    let end = work_ends.chain(task_ends).fold(end, u64::max);
    (end > start).then_some(Span { start, end })
}

fn notes(report: &MergedReport, members: &Members<'_>, lanes: &[ProcessLane]) -> Vec<String> {
    let widest = lanes.iter().filter_map(|lane| Some(lane.gpu.as_ref()?.bin_ns)).max();
    let [shown, all] = [lanes.len(), report.processes.len()].map(|count| format_count(count as u64));
    let is_reordered = lanes.len() > MOST_LANES_IN_ORDER && lanes.iter().any(|lane| lane.mark.is_some());
    let notes = [
        widest.map(|_| match members.has_unsampled {
            true => "Without samples of its Java threads, fewer causes are known for a process.".into(),
            false => "Causes in Java threads are estimated from samples.".into(),
        }),
        widest.map(|ns| {
            format!("GPU use is summed over each {}; --time and --steps give finer detail.", format_time(ns))
        }),
        report.communication.map(|_| "A GPU that waits for the others inside NCCL counts as busy.".into()),
        members.has_several_gpus.then(|| "A process with several GPUs shows their mean.".into()),
        is_reordered.then(|| "Marked processes come first.".into()),
        (lanes.len() < report.processes.len()).then(|| format!("The first {shown} of {all} processes are drawn.")),
    ];
    notes.into_iter().flatten().collect()
}
