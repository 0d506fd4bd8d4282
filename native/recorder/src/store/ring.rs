//! The mapped ring. `gpuprof_format::ring` has its layout and protocol.

use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

use gpuprof_format::loss::{Loss, Losses};
use gpuprof_format::ring::{CHUNK_BYTES, ChunkState, Layout};

use super::mapping::{AtomicU32, AtomicU64, AtomicUsize, Mapping, prefetch};

/// A few records ahead.
const PREFETCH_BYTES: usize = 192;

pub struct Ring {
    mapping: Mapping,
    /// Lets a full ring refuse at once, with no search.
    free_chunks: AtomicUsize,
    claims: AtomicU32,
}

impl Ring {
    pub fn new(mapping: Mapping) -> Self {
        Self { free_chunks: mapping.layout().chunks().into(), claims: 0.into(), mapping }
    }

    pub fn mapping(&self) -> &Mapping {
        &self.mapping
    }

    fn state(&self, chunk: usize) -> &AtomicU64 {
        self.mapping.word(Layout::state_offset(chunk))
    }

    pub fn count(&self, loss: Loss, count: u64) -> u64 {
        self.mapping.word(Layout::loss_offset(loss as usize)).fetch_add(count, Relaxed) + count
    }

    pub fn losses(&self) -> Losses {
        let mut losses = Losses::default();
        for &loss in Loss::ALL {
            losses.add(loss, self.mapping.word(Layout::loss_offset(loss as usize)).load(Relaxed));
        }
        losses
    }

    pub fn chunks(&self) -> usize {
        self.mapping.layout().chunks()
    }

    /// How many chunks have been claimed so far. It wraps.
    pub fn claims(&self) -> u32 {
        self.claims.load(Relaxed)
    }

    /// Takes the lowest free chunk, so that a ring that is keeping up touches few pages.
    pub fn claim(&self) -> Option<OwnedChunk<'_>> {
        self.free_chunks.fetch_update(AcqRel, Acquire, |free| free.checked_sub(1)).ok()?;
        let state = ChunkState::claimed(self.claims.fetch_add(1, Relaxed));
        let take = |&chunk: &usize| {
            let word = self.state(chunk);
            word.load(Relaxed) == ChunkState::FREE.0
                && word.compare_exchange(ChunkState::FREE.0, state.0, Acquire, Relaxed).is_ok()
        };
        // One is reserved for us above. All searches go the same way, so as many stay free ahead as there are searching.
        let chunk = (0..self.chunks()).find(take)?;
        Some(OwnedChunk { word: self.state(chunk), data: self.mapping.chunk(chunk), state })
    }

    /// The chunks in use, oldest first.
    pub fn in_use(&self) -> Vec<ChunkView<'_>> {
        let view = |index| ChunkView { ring: self, index, state: ChunkState(self.state(index).load(Acquire)) };
        let mut views: Vec<_> = (0..self.chunks()).map(view).filter(|view| view.state != ChunkState::FREE).collect();
        let newest = self.claims();
        views.sort_by_key(|view| std::cmp::Reverse(newest.wrapping_sub(view.state.generation())));
        views
    }
}

/// A chunk that one thread appends to. Dropping it retires it.
pub struct OwnedChunk<'r> {
    word: &'r AtomicU64,
    data: *mut u8,
    state: ChunkState,
}

// SAFETY: the unpublished part of the chunk belongs to this value alone.
unsafe impl Send for OwnedChunk<'_> {}

impl OwnedChunk<'_> {
    #[inline]
    pub fn room(&self) -> usize {
        CHUNK_BYTES - self.state.published()
    }

    #[inline]
    pub fn unpublished(&mut self) -> &mut [u8] {
        // SAFETY: the bytes past the published length are inside the chunk, and nobody else touches them.
        unsafe { std::slice::from_raw_parts_mut(self.data.add(self.state.published()), self.room()) }
    }

    /// Makes the first `len` unpublished bytes visible to the drain and to readers.
    #[inline]
    pub fn publish(&mut self, len: usize) {
        self.state = self.state.extended(len.min(self.room()));
        self.word.store(self.state.0, Release);
        prefetch(self.data.wrapping_add(self.state.published() + PREFETCH_BYTES));
    }
}

impl Drop for OwnedChunk<'_> {
    fn drop(&mut self) {
        self.word.store(self.state.retired().0, Release);
    }
}

/// A chunk as the drain saw it at one moment. There is one drain, so nothing frees a chunk under its view.
pub struct ChunkView<'r> {
    ring: &'r Ring,
    pub index: usize,
    pub state: ChunkState,
}

impl ChunkView<'_> {
    pub fn published(&self) -> &[u8] {
        // SAFETY: published bytes don't change until `free`, which consumes this view.
        unsafe {
            std::slice::from_raw_parts(self.ring.mapping.chunk(self.index), self.state.published().min(CHUNK_BYTES))
        }
    }

    pub fn free(self) {
        assert!(self.state.is_retired());
        self.ring.state(self.index).store(ChunkState::FREE.0, Release);
        self.ring.free_chunks.fetch_add(1, Release);
    }
}
