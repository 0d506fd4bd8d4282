//! The HTML report: one file that holds its data, its scripts and its styles. `page/` has what runs in the browser.

mod device_tables;
mod document;
mod estimate_tables;
mod findings;
mod flame;
mod gpu_use;
mod kernel_tables;
mod kernels;
mod memory;
mod merged;
mod merging;
mod overview;
mod room;
mod steps;
mod table;
mod tables;

use std::io::Write;

use serde::Serialize;

use crate::correlate::Event;
use crate::export::{Error, Exported};
use crate::kernel::Profile;
use crate::read::Recording;
use crate::report::Report;
use crate::tree::CallTree;
pub use merged::export as export_merged;

/// `page/scripts/data.js` has the same types for the browser. Times count from the agent's start, as in the trace.
#[derive(Serialize)]
struct Page {
    overview: overview::Overview,
    whole: Option<Span>,
    gpu_use: gpu_use::GpuUse,
    steps: steps::Steps,
    memory: memory::Memory,
    flame: flame::Flame,
    #[serde(skip_serializing_if = "Option::is_none")]
    kernels: Option<kernels::Kernels>,
    tables: Vec<table::Table>,
}

#[derive(Clone, Copy, Serialize)]
struct Span {
    start: u64,
    end: u64,
}

pub fn export(recording: &Recording, out: &mut dyn Write, progress: &mut dyn FnMut(u64)) -> Result<Exported, Error> {
    export_with(recording, &mut |_| {}, out, progress)
}

/// `annotate` gets the kernels that the page may show, to add what is not in the recording: source and disassembly.
pub fn export_with(
    recording: &Recording,
    annotate: &mut dyn FnMut(&mut [Profile]),
    out: &mut dyn Write,
    progress: &mut dyn FnMut(u64),
) -> Result<Exported, Error> {
    let base = recording.journal.header.monotonic_ns;
    let (mut tree, mut steps, mut memory) =
        (CallTree::new(recording), steps::StepBars::default(), memory::Curves::default());
    let watch = |event: &Event<'_>| {
        tree.add(event);
        match event {
            &Event::Step { number, time, whole, .. } => steps.add(number, time, whole, base),
            Event::Memory(event) => memory.add(event, base),
            _ => {}
        }
    };
    let mut report = Report::of_with(recording, watch, progress)?;
    let profiles = &mut report.profiles.kernels;
    if !recording.selection.is_everything() {
        kernels::allow_for_filter(profiles);
    }
    profiles.chunks_mut(kernels::MOST_KERNELS).take(1).for_each(annotate);
    let kernels = kernels::of(profiles);

    let gpu_use = gpu_use::of(&report, base);
    let ends = [gpu_use.end(), steps.end(), memory.end()];
    let page = Page {
        overview: overview::of(&report, recording),
        whole: recorded_span(recording, &report, ends.into_iter().max().unwrap_or(0)),
        gpu_use,
        steps: steps.finish(&report),
        memory: memory.finish(&recording.journal),
        flame: flame::of(&tree.finish()),
        tables: tables::of(&report, kernels.as_ref().map_or(0, |kernels| kernels.all.len())),
        kernels,
    };
    let html = document::of_process(&room::json(&page));
    out.write_all(html.as_bytes())?;
    Ok(Exported::new(html.len() as u64, "bytes", &report.losses))
}

/// `drawn_until` is the end of what the timeline has. GPU work can outlast the stop, and a crash leaves no stop.
fn recorded_span(recording: &Recording, report: &Report, drawn_until: u64) -> Option<Span> {
    let (captures, base) = (&recording.journal.captures, recording.journal.header.monotonic_ns);
    let start = captures.first()?.start.saturating_sub(base);
    let stop = captures.last()?.stop.filter(|_| captures.len() > 1).unwrap_or(0).saturating_sub(base);
    let end = start.saturating_add(report.recording.duration_ns).max(stop).max(drawn_until);
    (end > start).then_some(Span { start, end })
}

/// Notices are written to follow a colon.
fn sentence(notice: &str) -> String {
    let mut text = notice.trim_end_matches('.').to_string() + ".";
    // An option, such as `stacks=java`, must keep its spelling.
    if text.split(' ').next().is_some_and(|word| !word.is_empty() && word.bytes().all(|c| c.is_ascii_lowercase())) {
        text[..1].make_ascii_uppercase();
    }
    text
}
