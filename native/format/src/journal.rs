//! The journal: one [`Entry`] a [line](crate::line).
//!
//! The first line is the [`Header`]. A name, a frame or a stack is in the journal before anything uses it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::flight::{Cut, Dump};
use crate::inspection::{Code, Metric, StallReason};
use crate::process::{Checkpoint, ClockReading, Process};
use crate::record::{NameId, StackId};
use crate::{Malformed, line};

/// No line is longer.
pub const MAX_LINE: usize = 1 << 20;
/// A header has one of these settings only if a schedule decides when to record.
pub const SCHEDULE_SETTINGS: [&str; 9] =
    ["delay", "duration", "skip_steps", "warmup_steps", "record_steps", "during", "repeat", "always_on", "slice"];

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Entry {
    Header(Header),
    Name {
        id: NameId,
        text: String,
    },
    Frame(Frame),
    /// The ids of its frames, innermost first. A deeper stack loses its outermost.
    Stack {
        id: StackId,
        frames: Vec<u32>,
    },
    /// Recording began. The time from here to the next `Stop` is one capture.
    Start {
        time: u64,
    },
    Stop {
        time: u64,
    },
    /// The capture that starts at `time` came at a random moment, and also stands for the time skipped before it.
    Slice {
        time: u64,
        skipped_ns: u64,
    },
    Device(Device),
    /// Written once its file is whole.
    Code(Code),
    Metric(Metric),
    StallReason(StallReason),
    /// Whether a source of events works. The last entry for a source holds.
    Source(SourceState),
    /// Something that the user should know, as a whole sentence.
    Notice(String),
    /// Only as the first line of a cut's file.
    Cut(Cut),
    Dump(Dump),
    Process(Process),
    Clock(ClockReading),
    Checkpoint(Checkpoint),
    /// The process closed the recording. The counters are by [`crate::loss::Loss::key`].
    Finished {
        losses: BTreeMap<String, u64>,
        /// What the segments hold, which shows up a copy that was cut short. Null if the ring has the rest.
        segment_bytes: Option<u64>,
    },
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Header {
    /// [`crate::VERSION`] of the writer.
    pub format: u32,
    pub gpuprof: String,
    pub java: String,
    pub pid: u32,
    /// One moment on both clocks, earlier than every record.
    pub monotonic_ns: u64,
    pub unix_ns: u64,
    pub settings: BTreeMap<String, String>,
}

impl Header {
    pub fn has_schedule(&self) -> bool {
        SCHEDULE_SETTINGS.iter().any(|&key| self.settings.contains_key(key))
    }
}

/// A place in Java code, or in a native library.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Frame {
    pub id: u32,
    /// As in `com.acme.Model$Layer`.
    pub class: String,
    pub method: String,
    /// Empty if the class doesn't say.
    pub file: String,
    /// Zero if the class doesn't say.
    pub line: u32,
    pub native: bool,
    /// The file name of a native frame's library. `method` is then its symbol as linked, or its offset in hex.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub library: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Device {
    pub id: u32,
    pub name: String,
    pub compute_major: u32,
    pub compute_minor: u32,
    pub memory_bytes: u64,
    pub multiprocessors: u32,
    pub warp_size: u32,
    pub max_threads_per_block: u32,
    pub max_threads_per_multiprocessor: u32,
    pub registers_per_block: u32,
    pub registers_per_multiprocessor: u32,
    pub shared_bytes_per_block: u32,
    pub shared_bytes_per_multiprocessor: u32,
    /// A checksum of its UUID, which shows that two processes share it. Zero if that is unknown.
    pub fingerprint: u32,
    /// Those of [`crate::inspection::feature`] that its source can't give, so that readers don't advise them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub lacks: Vec<String>,
}

impl Device {
    pub fn fingerprint_of(uuid: &[u8]) -> u32 {
        crc32fast::hash(uuid)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SourceState {
    pub name: String,
    /// Whether it is a source of GPU work.
    pub gpu: bool,
    pub on: bool,
    /// What is in use, or the cause and the fix.
    pub detail: String,
}

impl Entry {
    /// The entry's line, with its newline.
    pub fn to_line(&self) -> String {
        line::encode(self)
    }

    /// `None` for an entry from a later version.
    pub fn from_line(text: &[u8]) -> Result<Option<Self>, Malformed> {
        line::decode(text)
    }
}
