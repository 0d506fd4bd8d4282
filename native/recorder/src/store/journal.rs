//! Appends to the journal. An entry survives the process as soon as `append` returns.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;

use gpuprof_format::journal::{Entry, Header};
use parking_lot::Mutex;

pub struct Journal {
    file: File,
    len: Mutex<u64>,
    pid: u32,
}

impl Journal {
    pub fn create(path: &Path, header: Header) -> io::Result<Self> {
        let journal = Self { file: super::create_private(path)?, len: Mutex::new(0), pid: header.pid };
        journal.append(&Entry::Header(header))?;
        Ok(journal)
    }

    /// False in a forked child.
    pub fn is_ours(&self) -> bool {
        self.pid == std::process::id()
    }

    /// Writes the whole line or none of it.
    pub fn append(&self, entry: &Entry) -> io::Result<()> {
        let line = entry.to_line();
        let mut len = self.len.lock();
        self.file.write_all_at(line.as_bytes(), *len).inspect_err(|_| drop(self.file.set_len(*len)))?;
        *len += line.len() as u64;
        Ok(())
    }

    /// For entries that readers can do without. The drain reports a disk that refuses writes.
    pub fn note(&self, entry: Entry) {
        let _ = self.append(&entry);
    }
}
