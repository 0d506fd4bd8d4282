//! `gpuprof export`.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use flate2::Compression;
use flate2::write::GzEncoder;
use gpuprof_analysis::chrome::{self, Exported};
use gpuprof_analysis::read::Recording;
use gpuprof_format::{JOURNAL_FILE, RING_FILE, segment_number};

use crate::output_file::{Access, OutputFile};
use crate::{Failure, progress, report, say};

const BUFFER_BYTES: usize = 256 * 1024;
/// Higher levels take several times as long, for a file that is little smaller.
const GZIP_LEVEL: u32 = 2;
/// About 1.5 GB of JSON. Perfetto's page gives up near 2 GB.
const TOO_MANY_FOR_A_BROWSER: u64 = 10_000_000;

pub fn export(folder: &Path, output: &Path) -> Result<(), Failure> {
    let recording = report::open(folder)?;
    if belongs_to_a_recording(output) {
        return Err(Failure::IntoRecording(output.into()));
    }
    match write_trace(&recording, output, Access::Usual) {
        Err(Failure::Write { cause, .. }) if cause.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.map(|exported| {
            say(format_args!("wrote {} events to {}{}", exported.events, output.display(), loss_warning(&exported)));
        }),
    }
}

fn belongs_to_a_recording(path: &Path) -> bool {
    let path = path.canonicalize().unwrap_or_else(|_| path.into());
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    ([JOURNAL_FILE, RING_FILE].contains(&&*name) || segment_number(&name).is_some())
        && path.with_file_name(JOURNAL_FILE).exists()
}

pub fn loss_warning(exported: &Exported) -> &'static str {
    if exported.incomplete { "; some data was lost, and the report says what" } else { "" }
}

pub fn write_trace(recording: &Recording, path: &Path, access: Access) -> Result<Exported, Failure> {
    let exported = write_chrome(recording, path, access).map_err(|error| match error {
        chrome::Error::Read(error) => Failure::Read(error),
        chrome::Error::Write(cause) => Failure::Write { path: path.into(), cause },
    })?;
    if exported.events > TOO_MANY_FOR_A_BROWSER {
        say("this trace is too large for a browser; record less with start=manual, or use `trace_processor --httpd`");
    }
    Ok(exported)
}

fn write_chrome(recording: &Recording, path: &Path, access: Access) -> Result<Exported, chrome::Error> {
    let output = OutputFile::create(path, access)?;
    let mut progress = progress::show("writing the trace", recording.bytes());
    let mut export_to =
        |out: &mut dyn Write| chrome::export(recording, BufWriter::with_capacity(BUFFER_BYTES, out), &mut progress);
    let exported = if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz")) {
        let mut gzip = GzEncoder::new(&output.file, Compression::new(GZIP_LEVEL));
        let exported = export_to(&mut gzip)?;
        gzip.finish()?;
        exported
    } else {
        export_to(&mut &output.file)?
    };
    output.commit()?;
    Ok(exported)
}

pub fn write_text(text: &str, path: &Path) -> Result<(), Failure> {
    let write = || -> io::Result<()> {
        let mut output = OutputFile::create(path, Access::OwnerOnly)?;
        output.file.write_all(text.as_bytes())?;
        output.commit()
    };
    write().map_err(|cause| Failure::Write { path: path.into(), cause })
}
