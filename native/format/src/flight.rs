//! A recording that begins in the middle of a run: a dump, or what the flight recorder has kept.
//!
//! The file `cut-NNNNNN` lets a reader begin at the segment of that number. It holds one journal
//! line, a [`Cut`], and then blocks as a segment does. Their records restate the threads, their open
//! regions and calls, and the live allocations. A reader takes the first segment's cut, and no other.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::record::{NameId, ThreadId};

/// Where dumps go, in the output folder.
pub const DUMPS_FOLDER: &str = "dumps";

const CUT_PREFIX: &str = "cut-";

pub fn cut_file(segment: u32) -> String {
    format!("{CUT_PREFIX}{segment:06}")
}

pub fn cut_number(file_name: &str) -> Option<u32> {
    file_name.strip_prefix(CUT_PREFIX)?.parse().ok()
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Cut {
    /// The recording begins here.
    pub time: u64,
    /// If true, the segments go on from exactly what the cut restates, so a record with an earlier time
    /// was published late and counts as made at `time`. If false, it belongs to an earlier capture.
    pub restates: bool,
    /// The latest id of a driver call before the cut, in its capture.
    pub correlation: Option<u32>,
    /// The latest id of a hand-off before the cut.
    pub hand_off: u64,
    /// How many graph captures were open.
    pub graph_captures: u32,
    /// Whether records of this capture were dropped before the cut, so that it may restate what had been freed.
    pub after_drops: bool,
    /// What to take off the loss counters, by [`crate::loss::Loss::key`].
    pub losses: BTreeMap<String, u64>,
}

/// Says that the recording is a dump, and why it was taken.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Dump {
    /// The recording ends here. Its segments have some later records, which readers leave out.
    pub time: u64,
    pub unix_ns: u64,
    pub reason: Reason,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    Requested { by: String },
    Slow(SlowCall),
    OutOfMemory { bytes: u64 },
}

/// A call of a region that passed its time limit.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct SlowCall {
    pub name: NameId,
    pub thread: ThreadId,
    pub start: u64,
    pub limit: u64,
    /// `None` if it had not ended when the dump began.
    pub end: Option<u64>,
}
