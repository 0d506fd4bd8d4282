//! What a recording knows of its place among others, and of the copies that are made of it as it grows.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

const JOURNAL_PART_PREFIX: &str = "journal-";

/// The last entry holds.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Process {
    pub host: String,
    /// Processes of one host with the same number read the same monotonic clock. Zero if that is unknown.
    pub clock: u32,
    pub rank: Option<u32>,
    pub world_size: Option<u32>,
    pub executor: Option<String>,
    /// The id of the Spark application that it has worked for since `joined`.
    pub application: Option<String>,
    pub joined: u64,
}

/// One round trip to the application's driver, whose clock read `reference_ns` at some moment in between.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct ClockReading {
    pub before: u64,
    pub after: u64,
    /// On Unix time's scale.
    pub reference_ns: u64,
}

/// Segments 1 to `segments` will not change again, and the journal before this entry has their names.
///
/// A copy has no ring, and for stores that can't append its journal goes on in `journal-000002`, `journal-000003` …
/// A reader takes it up to its last checkpoint, and leaves out later segments.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Checkpoint {
    pub segments: u32,
    pub segment_bytes: u64,
    /// By [`crate::loss::Loss::key`].
    pub losses: BTreeMap<String, u64>,
    /// Recording has stopped, and the segments hold all of it.
    pub last: bool,
}

pub fn journal_part_file(number: u32) -> String {
    format!("{JOURNAL_PART_PREFIX}{number:06}")
}

pub fn journal_part_number(file_name: &str) -> Option<u32> {
    file_name.strip_prefix(JOURNAL_PART_PREFIX)?.parse().ok()
}
