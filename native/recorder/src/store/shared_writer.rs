//! A writer for records that come on threads which have none of their own.

use gpuprof_format::record::{Record, ThreadId};
use parking_lot::Mutex;

use super::{Ring, Writer};
use crate::clock;

pub struct SharedWriter(Mutex<Option<Writer<'static>>>);

impl SharedWriter {
    pub const fn new() -> Self {
        Self(Mutex::new(None))
    }

    /// Writes the record that `make` builds for this moment. The clock is read under the lock, so times never go back.
    pub fn write_now<'a>(&self, ring: &'static Ring, thread: ThreadId, make: impl FnOnce(u64) -> Record<'a>) {
        self.write(ring, thread, || {
            let now = clock::now();
            (now, make(now))
        });
    }

    /// `timed` gives the time and the record. If the ring is full, the loss is counted.
    pub fn write<'a>(&self, ring: &'static Ring, thread: ThreadId, timed: impl FnOnce() -> (u64, Record<'a>)) {
        let mut writer = self.0.lock();
        let writer = writer.get_or_insert_with(|| Writer::new(ring));
        let (time, record) = timed();
        if !writer.write(thread, time, record) {
            writer.count_drop();
        }
    }
}
