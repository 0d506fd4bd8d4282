//! `gpuprof report` and `gpuprof finish`.

use std::path::{Path, PathBuf};

use gpuprof_analysis::read::Recording;
use gpuprof_analysis::report::Report;
use gpuprof_format::text::{printable, printable_json};
use gpuprof_format::{REPORT_FILE, TRACE_FILE};

use crate::export::{loss_warning, write_text, write_trace};
use crate::output_file::Named;
use crate::{Failure, demangle, print, progress, say, tell};

pub const ROWS: usize = 30;
const SUMMARY_ROWS: usize = 10;

pub fn open(folder: &Path) -> Result<Recording, Failure> {
    let mut recording = Recording::open(folder)?;
    recording.journal.names.prefer_demangler(demangle::as_kineto_does);
    Ok(recording)
}

/// A file in the recording's output folder.
pub fn beside(recording: &Recording, file: &str) -> PathBuf {
    match recording.folder.file_name() {
        Some(name) if name == gpuprof_format::RECORDING_FOLDER => recording.folder.with_file_name(file),
        _ => recording.folder.join(file),
    }
}

pub fn read_report(recording: &Recording) -> Result<Report, Failure> {
    Ok(Report::of(recording, &mut progress::show("reading the recording", recording.bytes()))?)
}

pub fn print_json(value: &impl serde::Serialize) -> Result<(), Failure> {
    print(&(printable_json(&serde_json::to_string_pretty(value).expect("our types have only text keys")) + "\n"))
}

pub fn report(folder: &Path, json: bool, top: usize) -> Result<(), Failure> {
    let report = read_report(&open(folder)?)?;
    if json { print_json(&report) } else { print(&report.to_text(top)) }
}

/// The summary comes first, so that it is seen even if there is no time or room for the trace.
pub fn finish(folder: &Path, quiet: bool) -> Result<(), Failure> {
    let recording = open(folder)?;
    let report = read_report(&recording)?;
    if !quiet {
        tell(&format!("\n{}\n", report.to_text(SUMMARY_ROWS)));
    }
    write_beside(&recording, &report, quiet.then_some(folder))
}

/// As `report`, and then as `finish`.
pub fn print_and_finish(recording: &Recording) -> Result<Report, Failure> {
    let report = read_report(recording)?;
    print(&report.to_text(ROWS))?;
    tell("\n");
    write_beside(recording, &report, None).map(|()| report)
}

/// Tells where the files are: each by its path, or in one line by their folder.
fn write_beside(recording: &Recording, report: &Report, by_folder: Option<&Path>) -> Result<(), Failure> {
    let (report_path, trace_path) = (beside(recording, REPORT_FILE), beside(recording, TRACE_FILE));
    write_text(&report.to_text(ROWS), &report_path)?;
    let exported = write_trace(recording, &trace_path, Named::ByUs)?;
    if let Some(folder) = by_folder {
        say(format_args!("the trace and the report are in {}{}", folder.display(), loss_warning(&exported)));
    } else {
        let [trace, report] = [trace_path, report_path].map(|path| printable(&path.to_string_lossy()));
        tell(&format!("Trace:  {trace}  (open it at https://ui.perfetto.dev)\nReport: {report}\n"));
    }
    Ok(())
}
