//! The ring file: shared memory between the program's threads and the thread that drains it.
//!
//! ```text
//! 0      "GPURING1", u32 chunk count
//! 64     the loss counters, a u64 each, by their number
//! 4096   a u64 [`ChunkState`] for each chunk, 64 bytes apart so that threads share no cache line
//! ...    the chunks, from the next page boundary
//! ```
//!
//! A chunk goes from free to owned (any thread, by compare-and-swap), to retired (its owner), and
//! back to free (the drain thread, once every byte is in a segment). The owner appends whole
//! records, then publishes the new length with a release store. So whenever the process dies, the
//! published part of each chunk is whole.
//!
//! The recording process holds an exclusive `flock` on the file, which is how a reader tells a
//! running recording from a crashed one.

use crate::Malformed;

const MAGIC: &[u8; 8] = b"GPURING1";
const PAGE: usize = 4096;
const LOSSES: usize = 64;
const STATE_STRIDE: usize = 64;

pub const HEADER_BYTES: usize = 12;
pub const CHUNK_BYTES: usize = 16 * 1024;
pub const MAX_CHUNKS: usize = 65_536;

/// Where things are in a ring file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Layout {
    chunks: usize,
}

impl Layout {
    /// The ring whose chunks come closest to `bytes` in all.
    pub fn with_capacity(bytes: u64) -> Self {
        Self { chunks: (bytes as usize / CHUNK_BYTES).clamp(1, MAX_CHUNKS) }
    }

    pub fn from_header(header: &[u8; HEADER_BYTES]) -> Result<Self, Malformed> {
        let count = header.strip_prefix(MAGIC).and_then(|rest| rest.first_chunk()).ok_or(Malformed)?;
        let chunks = u32::from_le_bytes(*count) as usize;
        (1..=MAX_CHUNKS).contains(&chunks).then_some(Self { chunks }).ok_or(Malformed)
    }

    pub fn header(self) -> Vec<u8> {
        [&MAGIC[..], &(self.chunks as u32).to_le_bytes()].concat()
    }

    pub fn chunks(self) -> usize {
        self.chunks
    }

    pub fn loss_offset(number: usize) -> usize {
        LOSSES + 8 * number
    }

    pub fn state_offset(chunk: usize) -> usize {
        PAGE + STATE_STRIDE * chunk
    }

    pub fn chunk_offset(self, chunk: usize) -> usize {
        Self::state_offset(self.chunks).next_multiple_of(PAGE) + CHUNK_BYTES * chunk
    }

    pub fn file_bytes(self) -> usize {
        self.chunk_offset(self.chunks)
    }
}

/// One word, so that a reader never sees half a change: the generation in the upper 32 bits, then
/// a bit for retired, a bit for in use, and the published length in the lower 24. Zero is free.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ChunkState(pub u64);

impl ChunkState {
    pub const FREE: Self = Self(0);
    const IN_USE: u64 = 1 << 24;
    const RETIRED: u64 = 1 << 25;

    /// An empty chunk. Generations count claims over the whole ring, and wrap.
    pub fn claimed(generation: u32) -> Self {
        Self(u64::from(generation) << 32 | Self::IN_USE)
    }

    pub fn extended(self, bytes: usize) -> Self {
        Self(self.0 + bytes as u64)
    }

    pub fn retired(self) -> Self {
        Self(self.0 | Self::RETIRED)
    }

    pub fn is_retired(self) -> bool {
        self.0 & Self::RETIRED != 0
    }

    pub fn generation(self) -> u32 {
        (self.0 >> 32) as u32
    }

    pub fn published(self) -> usize {
        (self.0 & (Self::IN_USE - 1)) as usize
    }
}
