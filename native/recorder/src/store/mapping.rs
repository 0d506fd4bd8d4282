//! The ring's file in memory, and all else that the ring takes from the machine. `tests/ring_model` replaces it.

use std::fs::File;
use std::io;
pub use std::sync::atomic::{AtomicU32, AtomicU64, AtomicUsize};

use gpuprof_format::ring::Layout;

use super::mapped_file::{Backing, MappedFile};
pub use crate::prefetch::for_writing as prefetch;

pub struct Mapping {
    map: MappedFile,
    layout: Layout,
}

impl Mapping {
    pub fn create(file: File, layout: Layout, backing: Backing) -> io::Result<Self> {
        let (map, header) = (MappedFile::create(file, layout.file_bytes(), backing)?, layout.header());
        // SAFETY: the header is shorter than the mapping, which nobody else has yet.
        unsafe { map.start().copy_from_nonoverlapping(header.as_ptr(), header.len()) };
        map.save(header.len())?;
        // Where locks are unsupported, readers only lose the difference between running and crashed.
        let _ = map.file().try_lock();
        Ok(Self { map, layout })
    }

    pub fn layout(&self) -> Layout {
        self.layout
    }

    pub fn word(&self, offset: usize) -> &AtomicU64 {
        self.map.word(offset)
    }

    pub fn chunk(&self, index: usize) -> *mut u8 {
        assert!(index < self.layout.chunks());
        self.map.start().wrapping_add(self.layout.chunk_offset(index))
    }

    pub fn save_counters(&self) -> io::Result<()> {
        self.map.save(Layout::state_offset(0))
    }

    /// Once the drain has ended, so that no chunk is freed meanwhile.
    pub fn save(&self) -> io::Result<()> {
        self.map.save(usize::MAX)
    }
}
