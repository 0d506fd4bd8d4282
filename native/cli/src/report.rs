//! `gpuprof report` and `gpuprof finish`.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use gpuprof_analysis::merged::Merged;
use gpuprof_analysis::merged::report::{MergedReport, PASSES};
use gpuprof_analysis::read::Recording;
use gpuprof_analysis::report::Report;
use gpuprof_format::text::{printable, printable_json};
use gpuprof_format::{REPORT_FILE, TRACE_FILE};

use crate::export::{loss_warning, write_text, write_trace};
use crate::subject::Subject;
use crate::{Failure, print, progress, say, tell};

pub const ROWS: usize = 30;
const SUMMARY_ROWS: usize = 10;

pub fn read_report(recording: &Recording) -> Result<Report, Failure> {
    Ok(Report::of(recording, &mut progress::show("reading the recording", recording.bytes()))?)
}

fn read_merged_report(merged: &Merged) -> MergedReport {
    MergedReport::of(merged, &mut progress::show("reading the recordings", PASSES * merged.work()))
}

/// Spells the report with that many rows in each table.
fn read_text(subject: &Subject) -> Result<Box<dyn Fn(usize) -> String>, Failure> {
    Ok(match subject {
        Subject::One(recording) => {
            let report = read_report(recording)?;
            Box::new(move |top| report.to_text(top))
        }
        Subject::Merged(merged) => {
            let report = read_merged_report(merged);
            Box::new(move |top| report.to_text(top))
        }
    })
}

/// The serializer hands over whole characters.
struct Printable<W>(W);

impl<W: Write> Write for Printable<W> {
    fn write(&mut self, json: &[u8]) -> io::Result<usize> {
        self.0.write_all(printable_json(&String::from_utf8_lossy(json)).as_bytes()).map(|()| json.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

/// As it goes, since a million tasks make a long text.
pub fn print_json(value: &impl serde::Serialize) -> Result<(), Failure> {
    let mut out = Printable(BufWriter::new(io::stdout().lock()));
    let written = serde_json::to_writer_pretty(&mut out, value).map_err(io::Error::from);
    crate::printed(written.and_then(|()| out.write_all(b"\n")).and_then(|()| out.flush()))
}

pub fn report(folder: &Path, json: bool, top: usize) -> Result<(), Failure> {
    match Subject::open(folder)? {
        subject if !json => print(&read_text(&subject)?(top)),
        Subject::One(recording) => print_json(&read_report(&recording)?),
        Subject::Merged(merged) => print_json(&read_merged_report(&merged)),
    }
}

/// The summary comes first, so that it is seen even if there is no time or room for the trace.
pub fn finish(folder: &Path, quiet: bool) -> Result<(), Failure> {
    let subject = Subject::open(folder)?;
    let text = read_text(&subject)?;
    if !quiet {
        tell(&format!("\n{}\n", text(SUMMARY_ROWS)));
    }
    write_beside(&subject, &text(ROWS), quiet.then_some(folder))
}

/// As `report`, and then as `finish`.
pub fn print_and_finish(recording: Recording) -> Result<Report, Failure> {
    let report = read_report(&recording)?;
    let text = report.to_text(ROWS);
    print(&text)?;
    tell("\n");
    write_beside(&Subject::One(recording.into()), &text, None).map(|()| report)
}

pub fn finish_merged(folder: &Path, with_trace: bool) -> Result<(), Failure> {
    let subject = Subject::open(folder)?;
    let text = read_text(&subject)?;
    print(&text(SUMMARY_ROWS))?;
    tell("\n");
    if with_trace {
        return write_beside(&subject, &text(ROWS), None);
    }
    let path = subject.beside(REPORT_FILE);
    write_text(&text(ROWS), &path).map(|()| tell(&format!("Report: {}\n", printable(&path.to_string_lossy()))))
}

/// Tells where the files are: each by its path, or in one line by their folder.
fn write_beside(subject: &Subject, report: &str, by_folder: Option<&Path>) -> Result<(), Failure> {
    let (report_path, trace_path) = (subject.beside(REPORT_FILE), subject.beside(TRACE_FILE));
    write_text(report, &report_path)?;
    let exported = write_trace(subject, &trace_path)?;
    if let Some(folder) = by_folder {
        say(format_args!("the trace and the report are in {}{}", folder.display(), loss_warning(&exported)));
    } else {
        let [trace, report] = [trace_path, report_path].map(|path| printable(&path.to_string_lossy()));
        tell(&format!("Trace:  {trace}  (open it at https://ui.perfetto.dev)\nReport: {report}\n"));
    }
    Ok(())
}
