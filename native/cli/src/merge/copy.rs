//! Copies a recording's files, which its program may still be writing.

use std::fs::{self, DirBuilder, File};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::Path;

use gpuprof_format::flight::cut_number;
use gpuprof_format::job::log_number;
use gpuprof_format::process::journal_part_number;
use gpuprof_format::{BACKLOG_FILE, JOURNAL_FILE, RING_FILE, segment_number};

use crate::Failure;

const BUFFER_BYTES: usize = 256 * 1024;

/// In this order, what a later file lacks no earlier one refers to. `None` for a file that is not ours.
fn turn_of(name: &str) -> Option<u8> {
    match name {
        RING_FILE => Some(0),
        _ if cut_number(name).is_some() => Some(1),
        _ if segment_number(name).is_some() => Some(2),
        BACKLOG_FILE => Some(3),
        JOURNAL_FILE => Some(4),
        _ if journal_part_number(name).or(log_number(name)).is_some() => Some(5),
        _ => name.strip_prefix("code-")?.parse::<u32>().ok().map(|_| 6),
    }
}

/// The inner error says why `from` can't be read, which spoils this copy and no other.
pub fn recording(from: &Path, to: &Path) -> Result<Result<(), String>, Failure> {
    let unwritable = |cause| Failure::Write { path: to.into(), cause };
    DirBuilder::new().mode(0o700).create(to).map_err(unwritable)?;
    let mut buffer = vec![0; BUFFER_BYTES];
    // Listed after the ring is copied, whose records may have moved to a new segment.
    for turns in [0..1, 1..u8::MAX] {
        let entries = match from.read_dir() {
            Ok(entries) => entries.flatten().filter_map(|entry| entry.file_name().into_string().ok()),
            Err(error) => {
                fs::remove_dir_all(to).map_err(unwritable)?;
                return Ok(Err(format!("can't read {from:?}: {error}")));
            }
        };
        let mut files: Vec<_> = entries.filter_map(|name| Some((turn_of(&name)?, name))).collect();
        files.sort();
        for (_, name) in files.into_iter().filter(|(turn, _)| turns.contains(turn)) {
            file(&from.join(&name), &to.join(&name), &mut buffer).map_err(unwritable)?;
        }
    }
    Ok(Ok(()))
}

/// Copies what can be read. Readers name what is then absent or cut short, as they do any damage.
fn file(from: &Path, to: &Path, buffer: &mut [u8]) -> io::Result<()> {
    // Opening anything but a plain file might never return.
    let Some(length) = from.metadata().ok().filter(|found| found.is_file()).map(|found| found.len()) else {
        return Ok(());
    };
    let Ok(mut source) = File::open(from).map(|file| file.take(length)) else { return Ok(()) };
    let mut copy = File::options().write(true).create_new(true).mode(0o600).open(to)?;
    loop {
        match source.read(buffer) {
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Ok(0) | Err(_) => return Ok(()),
            Ok(read) => copy.write_all(&buffer[..read])?,
        }
    }
}
