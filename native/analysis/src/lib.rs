//! Reads a recording, ties GPU work to the regions that caused it, and summarises or exports it.
//!
//! [`read`] gives records in order, [`correlate`] turns them into events, and [`report`] and
//! [`chrome`] consume the events. Each stage streams: memory follows the number of distinct names
//! and open events, not the length of the recording.

#![forbid(unsafe_code)]

pub mod chrome;
pub mod code;
pub mod correlate;
pub mod csv;
pub mod diff;
pub mod export;
pub mod filter;
pub mod findings;
pub mod folded;
pub mod html;
pub mod idle;
pub mod kernel;
pub mod merged;
pub mod perfetto;
pub mod pprof;
pub mod read;
pub mod report;
pub mod torch;
mod trace;
pub mod tree;

/// Totals from a damaged recording must not overflow.
fn sum(amounts: impl IntoIterator<Item = u64>) -> u64 {
    amounts.into_iter().fold(0, u64::saturating_add)
}
