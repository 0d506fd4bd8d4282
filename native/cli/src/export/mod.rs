//! `gpuprof export`.

mod choices;
mod filters;
mod format;
mod kernels;
mod pipeline;
mod ranks;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::{Args, ValueHint};
use gpuprof_analysis::diff::Program;
use gpuprof_analysis::export::{Error, Exported};
use gpuprof_analysis::filter::Filter;
use gpuprof_analysis::read::State;
use gpuprof_analysis::report::format_bytes;
use gpuprof_format::flight::cut_number;
use gpuprof_format::merged::MEMBERS_FILE;
use gpuprof_format::process::journal_part_number;
use gpuprof_format::{JOURNAL_FILE, RECORDING_FOLDER, RING_FILE, segment_number};

use crate::output_file::{Named, OutputFile};
use crate::subject::Subject;
use crate::{Failure, progress, say};
pub use choices::Choices;
pub use filters::Filters;
pub use format::Format;
pub use kernels::KernelCode;

#[derive(Args)]
pub struct Request {
    /// The agent's output folder, of a finished, running or crashed program
    #[arg(value_name = "DIR", value_hint = ValueHint::DirPath)]
    folder: PathBuf,
    /// What to write; by default what the file's extension stands for, or else chrome
    #[arg(long, value_enum, ignore_case = true)]
    format: Option<Format>,
    /// The file to write; a name that ends in .gz compresses, and - is standard output
    #[arg(short, long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    output: PathBuf,
    /// Of a merged recording, write a Chrome trace for each process into the folder that -o names
    #[arg(long, conflicts_with = "format")]
    per_rank: bool,
    #[command(flatten)]
    filters: Filters,
    #[command(flatten)]
    choices: Choices,
}

pub fn export(request: &Request) -> Result<(), Failure> {
    let Request { folder, format, output, per_rank, filters, choices } = request;
    let chosen = if *per_rank { Some(Format::Chrome) } else { format.or(Format::of_file(output)) };
    let format = chosen.unwrap_or(Format::Chrome);
    choices.check(format)?;
    if belongs_to_a_recording(output) {
        return Err(Failure::IntoRecording(output.into()));
    }
    let subject = filters.open(folder)?;
    let (filter, state) = match &subject {
        Subject::Merged(merged) if *per_rank => return ranks::export(merged, output),
        _ if *per_rank => {
            return Err(Failure::WrongCall("--per-rank needs a merged recording; see `gpuprof help merge`".into()));
        }
        Subject::Merged(merged) => (&merged.filter, None),
        Subject::One(recording) => {
            (&recording.selection.filter, Some(recording.state).filter(|_| !recording.is_open_copy))
        }
    };
    match write_file(format, choices, &subject, output, Named::ByUser) {
        Err(Failure::Write { cause, .. }) if cause.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.map(|exported| {
            let Exported { count, unit, .. } = &exported;
            let part = if *filter == Filter::default() { String::new() } else { format!(" ({filter})") };
            say(format_args!("wrote {count} {unit}{part} to {}{}", output.display(), loss_warning(&exported)));
            exported.notes.iter().for_each(say);
            if matches!(&subject, Subject::One(recording) if recording.is_open_copy) {
                say("this copy ends before its program did, so the later events are missing");
            }
            match state {
                None | Some(State::Finished) => {}
                Some(State::Running) => say("the program is still running, so its latest events may be missing"),
                Some(State::Crashed) => {
                    say("the program died without closing the recording, so its last events may be missing")
                }
            }
            if chosen.is_none() {
                say("that extension stands for no format, so this is a Chrome trace; choose another with --format");
            }
        }),
    }
}

pub fn belongs_to_a_recording(path: &Path) -> bool {
    let path = path.canonicalize().unwrap_or_else(|_| path.into());
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_numbered = [segment_number, cut_number, journal_part_number].iter().any(|number| number(&name).is_some());
    ([JOURNAL_FILE, RING_FILE].contains(&&*name) || is_numbered) && path.with_file_name(JOURNAL_FILE).exists()
        || name == MEMBERS_FILE && path.with_file_name("").ends_with(RECORDING_FOLDER) && path.exists()
}

pub fn loss_warning(exported: &Exported) -> &'static str {
    if exported.incomplete { "; some data was lost, and the report says what" } else { "" }
}

pub fn write_trace(subject: &Subject, path: &Path) -> Result<Exported, Failure> {
    write_file(Format::Chrome, &Choices::default(), subject, path, Named::ByUs)
}

pub fn write_file(
    format: Format,
    choices: &Choices,
    subject: &Subject,
    path: &Path,
    named: Named,
) -> Result<Exported, Failure> {
    if matches!(subject, Subject::Merged(_)) && choices.code.is_given() {
        let cause = "--source and --nvdisasm show the inside of kernels, which a merged report leaves out";
        return Err(Failure::WrongCall(format!("{cause}; give one of the folders in {:?}", subject.folder())));
    }
    let mut progress = progress::show("writing the export", subject.work());
    let (exported, bytes) = write_through(path, named, |out| format.write(choices, subject, out, &mut progress))?;
    drop(progress);
    size_warning(format, &exported, bytes).into_iter().for_each(say);
    Ok(exported)
}

/// Also returns the bytes before compression.
fn write_through(
    path: &Path,
    named: Named,
    export: impl FnOnce(&mut (dyn Write + Send)) -> Result<Exported, Error>,
) -> Result<(Exported, u64), Failure> {
    let write = || {
        let output = OutputFile::create(path, named)?;
        let gzip = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz"));
        let written = pipeline::run(&output.file, gzip, |out| export(out))?;
        output.commit()?;
        Ok(written)
    };
    write().map_err(|error| match error {
        Error::Read(error) => Failure::Read(error),
        Error::Write(cause) => Failure::Write { path: path.into(), cause },
    })
}

/// Perfetto's page gives up near 2 GB.
const TOO_MANY_BYTES: u64 = 1_500_000_000;
const TOO_MANY_EVENTS: u64 = 10_000_000;

/// `bytes` are those before compression, as a viewer holds them.
fn size_warning(format: Format, exported: &Exported, bytes: u64) -> Option<String> {
    let compact = match format {
        Format::Chrome => ", or with the more compact --format perfetto",
        Format::Perfetto => "",
        _ => return None,
    };
    (exported.count > TOO_MANY_EVENTS || bytes > TOO_MANY_BYTES).then(|| {
        format!(
            "this trace ({} unpacked) may be too large for a browser; run `gpuprof export` with --time, --steps or \
             --region{compact}; or open it with Perfetto's `trace_processor --httpd`",
            format_bytes(bytes)
        )
    })
}

pub fn write_text(text: &str, path: &Path) -> Result<(), Failure> {
    let write = || -> io::Result<()> {
        let mut output = OutputFile::create(path, Named::ByUs)?;
        output.file.write_all(text.as_bytes())?;
        output.commit()
    };
    write().map_err(|cause| Failure::Write { path: path.into(), cause })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_trace_too_large_for_a_viewer_is_warned_of_with_the_ways_out() {
        let warning = |format, events, bytes| size_warning(format, &Exported::new(events, "events", &[]), bytes);
        for (events, bytes) in [(TOO_MANY_EVENTS + 1, 1), (1, TOO_MANY_BYTES + 1)] {
            let warning = warning(Format::Chrome, events, bytes).unwrap();
            assert!(["--time", "--steps", "--region", "--format perfetto"].iter().all(|way| warning.contains(way)));
        }
        assert!(!warning(Format::Perfetto, u64::MAX, 1).unwrap().contains("--format"));
        assert_eq!([warning(Format::Chrome, TOO_MANY_EVENTS, 1), warning(Format::Csv, u64::MAX, 1)], [None, None]);
    }

    #[test]
    fn the_extension_chooses_the_format() {
        let of = |name| Format::of_file(Path::new(name)).unwrap();
        assert_eq!(["a.pftrace", "a.PFTRACE.GZ", "a.csv/b.perfetto-trace"].map(of), [Format::Perfetto; 3]);
        assert_eq!(["a.json.gz", "a.gz", "csv", "-", "/dev/stdout"].map(of), [Format::Chrome; 5]);
    }
}
