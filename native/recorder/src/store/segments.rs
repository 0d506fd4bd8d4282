//! Segment files, under the disk cap.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, ErrorKind};
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use gpuprof_format::flight::cut_file;
use gpuprof_format::segment_file;

use super::{Folder, Stretch, disk};
use crate::clock;

pub const SEGMENT_BYTES: u64 = 64 << 20;

#[derive(Clone)]
pub struct Segment {
    pub number: u32,
    pub bytes: u64,
    /// The time of its cut. Zero if it has none.
    pub from: u64,
    /// Its records were all published before this.
    pub until: u64,
    /// Kept open while it is written, and wherever it may be deleted under a dump that is copying it.
    file: Option<Arc<File>>,
    pub cut: Option<Stretch>,
    /// What its starts and stops take in the journal.
    journal_bytes: u64,
}

impl Segment {
    pub fn open(&self, folder: &Folder) -> io::Result<Stretch> {
        let file = self.file.clone().map_or_else(|| folder.read(&segment_file(self.number)).map(Arc::new), Ok)?;
        Ok(Stretch { file, start: 0, end: self.bytes })
    }

    pub fn weight(&self) -> u64 {
        self.bytes + self.journal_bytes
    }
}

pub struct Segments<'f> {
    folder: &'f Folder,
    /// `None` for a flight recorder, which begins segments and deletes them itself.
    cap: Option<u64>,
    written: u64,
    /// Oldest first.
    kept: VecDeque<Segment>,
}

impl<'f> Segments<'f> {
    pub fn new(folder: &'f Folder, cap: u64) -> Self {
        Self { cap: Some(cap), ..Self::rolling(folder) }
    }

    pub fn rolling(folder: &'f Folder) -> Self {
        Self { folder, cap: None, written: 0, kept: VecDeque::new() }
    }

    /// The size of those that are kept.
    pub fn written(&self) -> u64 {
        self.written
    }

    pub fn kept(&self) -> &VecDeque<Segment> {
        &self.kept
    }

    fn next_number(&self) -> u32 {
        self.kept.back().map_or(1, |last| last.number + 1)
    }

    pub fn begin(&mut self) -> io::Result<()> {
        self.begin_with(0, None)
    }

    /// The cut is whole before it has its name or its segment, so a reader never meets half of one.
    pub fn begin_at_cut(&mut self, time: u64, write: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
        let (folder, name) = (self.folder, cut_file(self.next_number()));
        let partial = format!("{name}.partial");
        let mut file = folder.create(&partial)?;
        write(&mut file).and_then(|()| folder.rename(&partial, &name)).inspect_err(|_| folder.remove(&partial))?;
        Stretch::whole(file).and_then(|cut| self.begin_with(time, Some(cut))).inspect_err(|_| folder.remove(&name))
    }

    fn begin_with(&mut self, from: u64, cut: Option<Stretch>) -> io::Result<()> {
        let number = self.next_number();
        let file = Some(self.folder.create(&segment_file(number))?.into());
        if let Some(last) = self.kept.back_mut().filter(|_| self.cap.is_some()) {
            last.file = None;
        }
        self.kept.push_back(Segment { number, bytes: 0, from, until: clock::now(), file, cut, journal_bytes: 0 });
        Ok(())
    }

    /// Writes all of the block or none of it. At the cap the error is `FileTooLarge`, with no code of the system's.
    pub fn append(&mut self, block: &[u8]) -> io::Result<()> {
        let bytes = block.len() as u64;
        if self.cap.is_some_and(|cap| self.written + bytes > cap) {
            return Err(ErrorKind::FileTooLarge.into());
        }
        let is_full =
            |last: &Segment| last.bytes >= SEGMENT_BYTES.min(disk::largest_file().saturating_sub(bytes).max(1));
        if self.kept.back().is_none_or(|last| self.cap.is_some() && is_full(last)) {
            match self.begin() {
                // A long segment is as good as two.
                Err(error) if disk::is_out_of_descriptors(&error) && !self.kept.is_empty() => {}
                begun => begun?,
            }
        }
        if let Some(Segment { file: Some(file), bytes: len, until, .. }) = self.kept.back_mut() {
            file.write_all_at(block, *len).inspect_err(|_| drop(file.set_len(*len)))?;
            (*len, *until) = (*len + bytes, clock::now());
            self.written += bytes;
        }
        Ok(())
    }

    /// So that starts and stops grow old, and take room, even if nothing is recorded between them.
    pub fn charge_for_journal(&mut self, bytes: u64) {
        if let Some(last) = self.kept.back_mut() {
            (last.journal_bytes, last.until) = (last.journal_bytes + bytes, clock::now());
        }
    }

    /// False if only the newest is left. The cut goes last: a reader that can open a segment has its cut.
    pub fn delete_oldest(&mut self) -> bool {
        let Some(oldest) = (self.kept.len() > 1).then(|| self.kept.pop_front()).flatten() else { return false };
        self.folder.remove(&segment_file(oldest.number));
        self.folder.remove(&cut_file(oldest.number));
        self.written -= oldest.bytes;
        true
    }
}
