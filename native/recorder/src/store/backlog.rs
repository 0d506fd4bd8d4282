//! The journal's lines that wait for the disk. `gpuprof_format::backlog` has the layout of their file.

use std::collections::VecDeque;
use std::fs::File;
use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering::Release;

use gpuprof_format::backlog::{CAPACITY, END, FILE_BYTES, KEPT, WRITTEN, place};

use super::mapped_file::{Backing, MappedFile};

/// Lines are taken out about so many bytes at a time, since the program's threads wait meanwhile.
const PIECE_BYTES: usize = 64 * 1024;

pub struct Backlog {
    /// It has the first [`CAPACITY`] bytes of `waiting`.
    mapped: Arc<MappedFile>,
    waiting: VecDeque<u8>,
    /// Offsets in the journal.
    written: u64,
    kept: u64,
}

impl Backlog {
    pub fn create(file: File, backing: Backing) -> io::Result<Self> {
        let mapped = MappedFile::create(file, FILE_BYTES, backing)?.into();
        Ok(Self { mapped, waiting: VecDeque::new(), written: 0, kept: 0 })
    }

    pub fn mapped(&self) -> Arc<MappedFile> {
        self.mapped.clone()
    }

    pub fn written(&self) -> u64 {
        self.written
    }

    pub fn waiting_bytes(&self) -> usize {
        self.waiting.len()
    }

    pub fn push(&mut self, line: &[u8]) {
        self.waiting.extend(line);
        self.publish();
    }

    /// The oldest lines, whole.
    pub fn piece(&self) -> Vec<u8> {
        let at_least = self.waiting.len().min(PIECE_BYTES).saturating_sub(1);
        let rest_of_line = self.waiting.range(at_least..).position(|&byte| byte == b'\n');
        self.waiting.range(..rest_of_line.map_or(0, |rest| at_least + rest + 1)).copied().collect()
    }

    /// The journal's file has so many bytes more.
    pub fn advance(&mut self, bytes: usize) {
        self.waiting.drain(..bytes);
        if self.waiting.is_empty() {
            self.waiting.shrink_to(PIECE_BYTES);
        }
        self.written += bytes as u64;
        self.kept = self.kept.max(self.written);
        self.publish();
    }

    /// The lines now go after `written` bytes of another file.
    pub fn move_to(&mut self, written: u64) {
        [KEPT, END].into_iter().for_each(|mark| self.mapped.word(mark).store(0, Release));
        (self.written, self.kept) = (written, written);
        self.publish();
    }

    fn publish(&mut self) {
        self.mapped.word(WRITTEN).store(self.written, Release);
        for &byte in self.waiting.range((self.kept - self.written) as usize..self.waiting.len().min(CAPACITY)) {
            // SAFETY: every place is inside the mapping, and past its words. Only this value writes there.
            unsafe { self.mapped.start().add(place(self.kept)).write(byte) };
            self.kept += 1;
        }
        self.mapped.word(KEPT).store(self.kept, Release);
        self.mapped.word(END).store(self.written + self.waiting.len() as u64, Release);
    }
}
