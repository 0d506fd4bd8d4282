//! What the ring takes from the machine, in a form that a checker can watch: loom, or Miri if the tests run under it.

use std::ptr::NonNull;
use std::sync::Arc;
#[cfg(miri)]
pub use std::sync::atomic::{AtomicU32, AtomicU64, AtomicUsize};
#[cfg(miri)]
pub use std::thread;

use gpuprof_format::loss::Loss;
use gpuprof_format::ring::{CHUNK_BYTES, Layout};
use loom::cell::UnsafeCell;
#[cfg(not(miri))]
pub use loom::sync::atomic::{AtomicU32, AtomicU64, AtomicUsize};
#[cfg(not(miri))]
pub use loom::thread;

/// loom can't see plain memory, so each of a chunk's first bytes has a cell that stands for it.
const WATCHED_BYTES: usize = 4;

pub fn prefetch<T>(_place: *const T) {}

/// Under loom, in every order of its threads and with every stale value that a load may see.
pub fn check(scenario: fn()) {
    check_within(None, scenario);
}

/// The same, but only in the orders that interrupt a thread at most so often.
pub fn check_within(preemptions: Option<usize>, scenario: fn()) {
    if cfg!(miri) {
        return scenario();
    }
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound = preemptions;
    builder.check(scenario);
}

#[derive(Clone)]
pub struct Mapping(Arc<Memory>);

struct Memory {
    layout: Layout,
    words: Vec<(usize, AtomicU64)>,
    bytes: NonNull<[u8]>,
    cells: Vec<UnsafeCell<()>>,
}

// SAFETY: that the threads never race for the bytes is what the tests check.
unsafe impl Sync for Memory {}
// SAFETY: it owns the bytes.
unsafe impl Send for Memory {}

impl Mapping {
    pub fn of(chunks: usize) -> Self {
        let offsets = (0..chunks).map(Layout::state_offset).chain([Layout::loss_offset(Loss::RingFull as usize)]);
        Self(Arc::new(Memory {
            layout: Layout::with_capacity((chunks * CHUNK_BYTES) as u64),
            words: offsets.map(|offset| (offset, AtomicU64::new(0))).collect(),
            bytes: Box::leak(vec![0; chunks * CHUNK_BYTES].into_boxed_slice()).into(),
            cells: (0..chunks * WATCHED_BYTES).filter(|_| !cfg!(miri)).map(|_| UnsafeCell::new(())).collect(),
        }))
    }

    pub fn layout(&self) -> Layout {
        self.0.layout
    }

    pub fn word(&self, offset: usize) -> &AtomicU64 {
        &self.0.words.iter().find(|word| word.0 == offset).unwrap().1
    }

    pub fn chunk(&self, index: usize) -> *mut u8 {
        self.0.bytes.as_ptr().cast::<u8>().wrapping_add(index * CHUNK_BYTES)
    }

    pub fn write(&self, byte: &mut u8, value: u8) {
        self.cell_of(byte).inspect(|cell| cell.with_mut(|_| ()));
        *byte = value;
    }

    pub fn read(&self, byte: &u8) -> u8 {
        self.cell_of(byte).inspect(|cell| cell.with(|_| ()));
        *byte
    }

    fn cell_of(&self, byte: *const u8) -> Option<&UnsafeCell<()>> {
        let offset = byte.addr() - self.chunk(0).addr();
        assert!(offset % CHUNK_BYTES < WATCHED_BYTES);
        self.0.cells.get(offset / CHUNK_BYTES * WATCHED_BYTES + offset % CHUNK_BYTES)
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        // SAFETY: it came from a box, and every ring on it is gone.
        drop(unsafe { Box::from_raw(self.bytes.as_ptr()) });
    }
}
