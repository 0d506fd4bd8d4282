//! The HTML report of a merged recording. `page/scripts/merged` has what only this page runs.

mod comparisons;
mod members;
mod overview;
mod stages;
mod stragglers;
mod tables;
mod task_bars;
mod timeline;

use std::io::Write;

use serde::Serialize;

use super::overview::Overview;
use super::table::Table;
use super::{document, room};
use crate::export::{Error, Exported};
use crate::merged::Merged;
use crate::merged::report::{MergedReport, PASSES};
use members::Members;
use stages::Stages;

const STRAGGLERS_BYTES: usize = 100_000;
const GPU_USE_BYTES: usize = 4_000_000;
const TASKS_BYTES: usize = 2_000_000;
const COMPARISONS_BYTES: usize = 600_000;
const TABLES_BYTES: usize = 2_600_000;
/// The scripts and the styles.
const OTHER_BYTES: usize = 200_000;
const _: () = assert!(
    room::OVERVIEW_BYTES + STRAGGLERS_BYTES + GPU_USE_BYTES + TASKS_BYTES + COMPARISONS_BYTES + TABLES_BYTES
        < 10_000_000 - OTHER_BYTES
);

/// `page/scripts/merged/data.js` has the same types for the browser. Times are on the merged timeline.
#[derive(Serialize)]
struct Page {
    overview: Overview,
    stragglers: Vec<stragglers::Card>,
    timeline: timeline::Timeline,
    tasks: task_bars::TaskBars,
    comparisons: Vec<comparisons::Comparison>,
    tables: Vec<Table>,
}

/// `progress` adds up to [`Merged::work`].
pub fn export(merged: &Merged, out: &mut dyn Write, progress: &mut dyn FnMut(u64)) -> Result<Exported, Error> {
    let mut members = Members::new(merged);
    let watch = |index, recording: &_, report: &_| members.add(index, recording, report);
    let report = MergedReport::of_with(merged, watch, &mut |done| progress(done / PASSES));
    let (drawn, stages) = (timeline::drawn(&report), Stages::of(&report));
    let page = Page {
        overview: overview::of(&report, merged, &members),
        stragglers: stragglers::of(&report, &members, &drawn),
        timeline: timeline::of(&report, &members, &drawn),
        tasks: task_bars::of(&report, &stages, &drawn),
        comparisons: comparisons::of(&report, &stages, &drawn),
        tables: tables::of(&report, &members),
    };
    let html = document::of_merged(&room::json(&page));
    out.write_all(html.as_bytes())?;
    let notes = report.missing.iter().map(|missing| format!("it lacks {}: {}", missing.name, missing.cause)).collect();
    Ok(Exported { notes, ..Exported::new(html.len() as u64, "bytes", &report.losses) })
}
