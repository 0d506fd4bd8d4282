//! Appends to the journal. An entry survives the process as soon as it has been appended.

use std::fs::File;
use std::io::{self, BufWriter, ErrorKind, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use gpuprof_format::JOURNAL_FILE;
use gpuprof_format::journal::{Entry, Header};
use parking_lot::Mutex;

use super::{Folder, Stretch, excerpt};

/// Disk space is set aside this far ahead, so that starts, stops and the end fit on a disk that has filled up.
const RESERVE_BYTES: u64 = 64 * 1024;
/// Less than this is not worth a new journal.
const WORTH_FORGETTING_BYTES: u64 = 64 * 1024;
const NEXT_JOURNAL_FILE: &str = "journal.partial";

pub struct Journal {
    extent: Mutex<Extent>,
}

struct Extent {
    file: Arc<File>,
    written: u64,
    reserved: u64,
    /// The starts, stops and sources' states since the journal was last written anew.
    passing_bytes: u64,
}

impl Journal {
    pub fn create(file: File, header: Header) -> io::Result<Self> {
        let journal = Self { extent: Extent { file: file.into(), written: 0, reserved: 0, passing_bytes: 0 }.into() };
        journal.append(&Entry::Header(header))?;
        Ok(journal)
    }

    /// Writes the whole line or none of it. Names and stacks, which may come without end, can't use up the reserve.
    pub fn append(&self, entry: &Entry) -> io::Result<()> {
        let line = entry.to_line();
        let extent = &mut *self.extent.lock();
        let end = extent.written + line.len() as u64;
        if extent.reserved < end + RESERVE_BYTES {
            let wanted = end + 2 * RESERVE_BYTES;
            match extent.reserve(wanted) {
                Err(error) if matches!(error.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded) => {
                    if matches!(entry, Entry::Name { .. } | Entry::Frame(_) | Entry::Stack { .. }) {
                        return Err(error);
                    }
                }
                // A file system that can't set space aside may still have it.
                _ => extent.reserved = wanted,
            }
        }
        let Extent { file, written, .. } = extent;
        file.write_all_at(line.as_bytes(), *written).inspect_err(|_| drop(file.set_len(*written)))?;
        extent.written = end;
        if matches!(entry, Entry::Slice { .. } | Entry::Start { .. } | Entry::Stop { .. } | Entry::Source(_)) {
            extent.passing_bytes += line.len() as u64;
        }
        Ok(())
    }

    pub fn passing_bytes(&self) -> u64 {
        self.extent.lock().passing_bytes
    }

    /// The whole lines so far.
    pub fn snapshot(&self) -> Stretch {
        let extent = self.extent.lock();
        Stretch { file: extent.file.clone(), start: 0, end: extent.written }
    }

    /// Once it is worth it, puts in its place a journal without the captures that ended before `time`.
    pub fn forget_before(&self, time: u64, folder: &Folder) -> io::Result<()> {
        let mut extent = self.extent.lock();
        if extent.passing_bytes < WORTH_FORGETTING_BYTES.max(extent.written / 4) {
            return Ok(());
        }
        extent.passing_bytes = 0;
        drop(extent);
        let replace = || {
            let (old, file) = (self.snapshot(), folder.create(NEXT_JOURNAL_FILE)?);
            let mut out = BufWriter::new(&file);
            excerpt::copy(&old, time..=u64::MAX, &mut out)?;
            // The program's threads wait only while the lines that came meanwhile are copied.
            let extent = &mut *self.extent.lock();
            io::copy(&mut Stretch { start: old.end, end: extent.written, ..old }, &mut out)?;
            out.flush()?;
            drop(out);
            let written = file.metadata()?.len();
            folder.rename(NEXT_JOURNAL_FILE, JOURNAL_FILE)?;
            (extent.file, extent.written, extent.reserved) = (file.into(), written, 0);
            Ok(())
        };
        replace().inspect_err(|_| folder.remove(NEXT_JOURNAL_FILE))
    }
}

impl Extent {
    fn reserve(&self, bytes: u64) -> io::Result<()> {
        // SAFETY: no pointers.
        match unsafe { libc::fallocate(self.file.as_raw_fd(), libc::FALLOC_FL_KEEP_SIZE, 0, bytes as libc::off_t) } {
            0 => Ok(()),
            _ => Err(io::Error::last_os_error()),
        }
    }
}
