//! Appends records to the ring, with no lock, allocation or system call.

use gpuprof_format::loss::Loss;
use gpuprof_format::record::{Cursor, MAX_RECORD, Record, ThreadId};

use super::ring::{OwnedChunk, Ring};

/// A record, a `Switch` before it, and a `Switch` and a `Gap` after it.
const ROOM_NEEDED: usize = MAX_RECORD + 64;

pub struct Writer<'r> {
    ring: &'r Ring,
    chunk: Option<OwnedChunk<'r>>,
    cursor: Cursor,
}

impl<'r> Writer<'r> {
    pub fn new(ring: &'r Ring) -> Self {
        Self { ring, chunk: None, cursor: Cursor::default() }
    }

    /// False if the ring is full. The caller counts the loss, since it knows whether one was an event.
    #[inline(always)]
    pub fn write(&mut self, thread: ThreadId, time: u64, record: Record<'_>) -> bool {
        let ready =
            self.cursor.thread == thread && self.chunk.as_ref().is_some_and(|chunk| chunk.room() >= ROOM_NEEDED);
        if !ready && !self.prepare(thread, time) {
            return false;
        }
        self.append(time, record);
        true
    }

    pub fn count_drop(&self) {
        self.ring.count(Loss::RingFull, 1);
    }

    #[inline(always)]
    fn append(&mut self, time: u64, record: Record<'_>) {
        if let Some(chunk) = &mut self.chunk {
            let len = self.cursor.encode(time, record, chunk.unpublished());
            chunk.publish(len);
        }
    }

    #[cold]
    fn prepare(&mut self, thread: ThreadId, time: u64) -> bool {
        if self.chunk.as_ref().is_none_or(|chunk| chunk.room() < ROOM_NEEDED) {
            let next = self.ring.claim();
            if next.is_none() {
                self.switch_to(thread, time);
                self.append(time, Record::Gap {});
            }
            (self.chunk, self.cursor) = (next, Cursor::default());
        }
        self.switch_to(thread, time);
        self.chunk.is_some()
    }

    fn switch_to(&mut self, thread: ThreadId, time: u64) {
        if self.cursor.thread != thread {
            self.append(time, Record::Switch { thread });
        }
    }
}
