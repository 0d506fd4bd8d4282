//! The agent's options. One table drives the parser, the help text and `docs/options.md`.

#![forbid(unsafe_code)]

mod attach;
mod conflicts;
mod garbled;
mod identity;
mod inspection;
mod parse;
mod rocm;
mod schedule;
mod service;
mod table;
mod value;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

pub use identity::Identity;
pub use inspection::{Inspection, POWER_SET, PcMode};
pub use parse::Error;
pub use rocm::ThreadTrace;
pub use schedule::{Repeat, Schedule};
pub use service::{Detach, Flight, Keep, SlowRegion};
pub use table::{Spec, help, markdown_table, specs};
pub use value::{NO_COMMA_IN_NUMBERS, bytes, has_comma_in_number, nanoseconds, path};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum MemoryDetail {
    #[default]
    Off,
    On,
    /// A Java stack for every tensor.
    Stacks,
}

/// Which stack a launch, a copy or a wait gets.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum StackDetail {
    #[default]
    Off,
    Java,
    /// With the native frames below Java's.
    Mixed,
}

pub const MAX_STACK_DEPTH: u32 = 1024;

/// What outside tools are sent.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Markers {
    pub nvtx: bool,
    pub itt: bool,
    /// Operators as well as regions.
    pub operators: bool,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Options {
    /// Before `%p`, `%h` and `%t` are expanded.
    pub out: String,
    pub manual_start: bool,
    pub include: Vec<String>,
    pub exclude: Vec<String>,
    pub gpu: bool,
    /// Whether that is AMD's, and not NVIDIA's.
    pub rocm: bool,
    pub cupti: Option<PathBuf>,
    pub rocprofiler: Option<PathBuf>,
    pub nvtx: bool,
    pub operators: bool,
    pub shapes: bool,
    pub memory: MemoryDetail,
    pub jvm: bool,
    pub sample_period: Duration,
    pub stack_depth: u32,
    pub stacks: StackDetail,
    pub stacks_every: u32,
    pub inspection: Inspection,
    pub markers: Markers,
    pub buffer_bytes: u64,
    pub buffer_file: bool,
    pub disk_bytes: u64,
    pub gpu_wait: Duration,
    pub export: bool,
    pub export_wait: Duration,
    pub summary: bool,
    pub schedule: Schedule,
    /// Whether to wait for the device before each start and stop.
    pub sync: bool,
    pub control: bool,
    pub jmx: bool,
    pub detach: Detach,
    pub flight: Flight,
    identity: Identity,
    pub help: bool,
    /// Each option that has a value, in its clean form, for the report.
    pub settings: BTreeMap<String, String>,
}
