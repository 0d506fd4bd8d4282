//! The recording format: what the recorder writes and every reader reads.
//!
//! A recording is a folder of six kinds of file.
//!
//! | File | Holds | Specified in |
//! |---|---|---|
//! | `journal` | Rare facts that must not be dropped: the header, names, stacks, devices, notices | [`journal`] |
//! | `journal-backlog` | Lines that have not reached the journal. Gone after a clean exit | [`backlog`] |
//! | `segment-NNNNNN` | The [`record`]s, in checksummed and compressed blocks | [`block`] |
//! | `cut-NNNNNN` | What was open and live where a segment begins, if the earlier ones may be gone | [`flight`] |
//! | `code-NNNNNN` | A module of GPU code that a sample or a count refers to | [`inspection`] |
//! | `ring` | Records that have not reached a segment. Gone after a clean exit | [`ring`] |
//!
//! [`process`] specifies a copy that is made while the program runs, and [`merged`] a recording of many processes.
//!
//! Every time is in nanoseconds of `CLOCK_MONOTONIC`. Fixed-width numbers are little-endian.
//!
//! # Compatibility
//!
//! New record kinds, new fields at the end of a record, new journal entries and new journal fields
//! leave [`VERSION`] alone: a reader skips what it doesn't know, and reads a missing field as zero.
//! Any other change raises it. A number, once given to a kind or a loss counter, is never reused.

#![forbid(unsafe_code)]

pub mod backlog;
pub mod block;
pub mod device;
pub mod flight;
pub mod inputs;
pub mod inspection;
pub mod job;
pub mod journal;
pub mod line;
pub mod loss;
pub mod merged;
pub mod process;
pub mod record;
pub mod ring;
pub mod text;
mod wire;

/// The format version that this build writes, and the newest that it reads.
pub const VERSION: u32 = 1;

/// What an output folder holds.
pub const RECORDING_FOLDER: &str = "recording";
pub const TRACE_FILE: &str = "trace.json.gz";
pub const REPORT_FILE: &str = "report.txt";
pub const THREAD_TRACE_FOLDER: &str = "thread-trace";

pub const JOURNAL_FILE: &str = "journal";
pub const BACKLOG_FILE: &str = "journal-backlog";
pub const RING_FILE: &str = "ring";
const SEGMENT_PREFIX: &str = "segment-";

pub fn segment_file(number: u32) -> String {
    format!("{SEGMENT_PREFIX}{number:06}")
}

pub fn segment_number(file_name: &str) -> Option<u32> {
    file_name.strip_prefix(SEGMENT_PREFIX)?.parse().ok()
}

/// Bytes that don't follow the format.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("malformed data")]
pub struct Malformed;
