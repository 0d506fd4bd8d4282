//! The journal's backlog: a mapped file with the lines that have not reached the journal, so that the program's threads
//! need not wait for the disk, and a crash still loses none.
//!
//! ```text
//! 0      u64 written: the journal's file has the bytes before this offset
//! 8      u64 kept:    the backlog has those from there to this one
//! 16     u64 end:     the journal's length, once all of it is written
//! 4096   the journal's byte at an offset, at that offset modulo [`CAPACITY`]
//! ```
//!
//! Bytes are stored before `kept` passes them, and overwritten only once `written` has. So a reader takes the backlog
//! first and the journal second, and goes on in the backlog where the journal ends. A journal that is shorter than
//! `written` has been written anew since, and the backlog does not fit it.

use std::ops::Range;

pub const WRITTEN: usize = 0;
pub const KEPT: usize = 8;
pub const END: usize = 16;
const BYTES: usize = 4096;
pub const CAPACITY: usize = 1 << 20;
pub const FILE_BYTES: usize = BYTES + CAPACITY;

/// Where the backlog's file has the journal's byte at `offset`.
pub fn place(offset: u64) -> usize {
    BYTES + (offset % CAPACITY as u64) as usize
}

/// What a backlog adds to a journal.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Rest {
    pub bytes: Vec<u8>,
    /// How many more neither has.
    pub missing: u64,
}

/// `None` if the backlog is damaged, or not that of a journal of this length.
pub fn rest(backlog: &[u8], journal_bytes: u64) -> Option<Rest> {
    let backlog: &[u8; FILE_BYTES] = backlog.try_into().ok()?;
    let word = |offset: usize| backlog[offset..].first_chunk().copied().map_or(0, u64::from_le_bytes);
    let offsets: Range<u64> = journal_bytes..word(KEPT).max(journal_bytes);
    (word(WRITTEN) <= journal_bytes && offsets.end - offsets.start <= CAPACITY as u64).then(|| Rest {
        missing: word(END).saturating_sub(offsets.end),
        bytes: offsets.map(|offset| backlog[place(offset)]).collect(),
    })
}
