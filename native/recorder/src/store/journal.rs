//! Appends to the journal. An entry survives the process as soon as it has been appended.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::os::fd::AsRawFd;
use std::os::unix::fs::FileExt;

use gpuprof_format::journal::{Entry, Header};
use parking_lot::Mutex;

/// Disk space is set aside this far ahead, so that starts, stops and the end fit on a disk that has filled up.
const RESERVE_BYTES: u64 = 64 * 1024;

pub struct Journal {
    file: File,
    extent: Mutex<Extent>,
}

#[derive(Default)]
struct Extent {
    written: u64,
    reserved: u64,
}

impl Journal {
    pub fn create(file: File, header: Header) -> io::Result<Self> {
        let journal = Self { file, extent: Mutex::default() };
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
            match self.reserve(wanted) {
                Err(error) if matches!(error.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded) => {
                    if matches!(entry, Entry::Name { .. } | Entry::Frame(_) | Entry::Stack { .. }) {
                        return Err(error);
                    }
                }
                // A file system that can't set space aside may still have it.
                _ => extent.reserved = wanted,
            }
        }
        self.file
            .write_all_at(line.as_bytes(), extent.written)
            .inspect_err(|_| drop(self.file.set_len(extent.written)))?;
        extent.written = end;
        Ok(())
    }

    fn reserve(&self, bytes: u64) -> io::Result<()> {
        // SAFETY: no pointers.
        match unsafe { libc::fallocate(self.file.as_raw_fd(), libc::FALLOC_FL_KEEP_SIZE, 0, bytes as libc::off_t) } {
            0 => Ok(()),
            _ => Err(io::Error::last_os_error()),
        }
    }
}
