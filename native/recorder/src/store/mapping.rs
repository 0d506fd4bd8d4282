//! The ring's file in memory, and all else that the ring takes from the machine. `tests/ring_model` replaces it.

use std::fs::File;
pub use std::hint::spin_loop;
use std::io::{self, Write};
use std::os::fd::AsRawFd;
pub use std::sync::atomic::{AtomicU32, AtomicU64, AtomicUsize};

use gpuprof_format::ring::Layout;
use memmap2::MmapRaw;

pub use crate::prefetch::for_writing as prefetch;

pub struct Mapping {
    map: MmapRaw,
    layout: Layout,
    _locked: File,
}

impl Mapping {
    pub fn create(mut file: File, layout: Layout) -> io::Result<Self> {
        // With holes in the file, a full disk would be a SIGBUS in the program's thread.
        // SAFETY: no pointers.
        match unsafe { libc::posix_fallocate(file.as_raw_fd(), 0, layout.file_bytes() as libc::off_t) } {
            0 => {}
            error => return Err(io::Error::from_raw_os_error(error)),
        }
        file.write_all(&layout.header())?;
        // Where locks are unsupported, readers only lose the difference between running and crashed.
        let _ = file.try_lock();
        Ok(Self { map: MmapRaw::map_raw(&file)?, layout, _locked: file })
    }

    pub fn layout(&self) -> Layout {
        self.layout
    }

    pub fn word(&self, offset: usize) -> &AtomicU64 {
        assert!(offset + 8 <= self.map.len());
        // SAFETY: inside the mapping, aligned by the layout, and only ever used as an atomic.
        unsafe { AtomicU64::from_ptr(self.map.as_mut_ptr().add(offset).cast()) }
    }

    pub fn chunk(&self, index: usize) -> *mut u8 {
        assert!(index < self.layout.chunks());
        self.map.as_mut_ptr().wrapping_add(self.layout.chunk_offset(index))
    }
}
