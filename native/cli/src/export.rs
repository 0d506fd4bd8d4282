//! `gpuprof export`.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use flate2::Compression;
use flate2::write::GzEncoder;
use gpuprof_analysis::chrome::{self, Exported};
use gpuprof_analysis::read::Recording;

use crate::output_file::OutputFile;
use crate::{Failure, progress, say};

const BUFFER_BYTES: usize = 256 * 1024;
/// Higher levels take several times as long, for a file that is little smaller.
const GZIP_LEVEL: u32 = 2;
/// About 1.5 GB of JSON. Perfetto's page gives up near 2 GB.
const TOO_MANY_FOR_A_BROWSER: u64 = 10_000_000;

pub fn export(folder: &Path, output: &Path) -> Result<(), Failure> {
    let recording = Recording::open(folder)?;
    let parent = std::path::absolute(output).ok().and_then(|path| path.parent()?.canonicalize().ok());
    if parent.is_some() && parent == recording.folder.canonicalize().ok() {
        return Err(Failure::IntoRecording(output.into()));
    }
    let exported = write_trace(&recording, output)?;
    let warning = if exported.incomplete { "; some data was lost, and `gpuprof report` says what" } else { "" };
    say(format_args!("wrote {} events to {}{warning}", exported.events, output.display()));
    Ok(())
}

pub fn write_trace(recording: &Recording, path: &Path) -> Result<Exported, Failure> {
    let exported = write_chrome(recording, path).map_err(|error| match error {
        chrome::Error::Read(error) => Failure::Read(error),
        chrome::Error::Write(cause) => Failure::Write { path: path.into(), cause },
    })?;
    if exported.events > TOO_MANY_FOR_A_BROWSER {
        say("this trace is too large for a browser; record less with start=manual, or use `trace_processor --httpd`");
    }
    Ok(exported)
}

fn write_chrome(recording: &Recording, path: &Path) -> Result<Exported, chrome::Error> {
    let output = OutputFile::create(path)?;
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
        let mut output = OutputFile::create(path)?;
        output.file.write_all(text.as_bytes())?;
        output.commit()
    };
    write().map_err(|cause| Failure::Write { path: path.into(), cause })
}
