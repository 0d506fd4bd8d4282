//! Why the GPU was idle. docs/idle.md has the method.

mod books;
mod callers;
mod cause;
mod cover;
mod device;
mod groups;
mod host;
mod ledger;
mod lines;
mod log;
mod phases;
mod rows;
mod samples;
mod tally;
mod timeline;
mod tracker;

use serde::Serialize;

pub(crate) use callers::Callers;
pub use cause::{Basis, Cause};
pub(crate) use groups::{Group, groups};
pub(crate) use host::Kind;
pub(crate) use lines::{Line, Lines};
pub(crate) use rows::BETWEEN_TASKS;
pub(crate) use tally::Tally;
pub(crate) use tracker::Tracker;

/// Times are summed over the devices that ran anything.
#[derive(Debug, Default, Serialize)]
pub struct Idle {
    #[serde(flatten)]
    pub all: IdleTime,
    /// Whether the recording has samples of Java threads.
    pub sampled: bool,
    pub devices: Vec<DeviceIdle>,
}

#[derive(Debug, Default, Serialize)]
pub struct IdleTime {
    /// The sum of the next three.
    pub idle_ns: u64,
    pub warm_up_ns: u64,
    pub steady_ns: u64,
    /// After the last work of each capture.
    pub tail_ns: u64,
    /// Idle or busy, from the end of warm-up to the end of the last work.
    pub steady_span_ns: u64,
    /// Of `steady_ns`, the most time first.
    pub causes: Vec<CauseRow>,
    pub warm_up_causes: Vec<CauseRow>,
    pub tail_causes: Vec<CauseRow>,
}

#[derive(Debug, Serialize)]
pub struct DeviceIdle {
    pub device: u32,
    #[serde(flatten)]
    pub time: IdleTime,
    /// When its first steady time began, on the recording's clock.
    #[serde(skip)]
    pub steady_from: Option<u64>,
    #[serde(skip)]
    pub timeline: Timeline,
}

#[derive(Debug, Clone, Serialize)]
pub struct CauseRow {
    pub cause: Cause,
    /// Follows "Idle", as in "while Loader.decode (Loader.java:88) ran".
    pub text: String,
    /// As in `Loader.decode (Loader.java:88)`. For a queue, that of the producer.
    pub location: Option<String>,
    /// The user's frames that lead there, innermost first.
    pub stack: Vec<String>,
    /// Where the feeding thread waited for a queue, or what a lock's owner was running.
    pub related: Option<String>,
    pub region: Option<String>,
    /// The name of the pause, the driver call, the operator or the lock's class, or why the cause is unknown.
    pub detail: Option<String>,
    pub ns: u64,
    /// Of the idle time of its list.
    pub share: f64,
    pub basis: Basis,
    pub guess: bool,
    /// How many samples the estimate rests on.
    pub samples: u64,
    /// The part of `ns` that a finding about GPU work accounts for.
    #[serde(skip)]
    pub(crate) claimed_ns: u64,
    /// The rest of `ns` that is covered time, which only the rows that findings are made from have.
    #[serde(skip)]
    pub(crate) covered_ns: u64,
}

/// One device's use over time. Time that is not recorded is in no bin.
#[derive(Debug, Default)]
pub struct Timeline {
    /// On the recording's clock.
    pub start: u64,
    pub bin_ns: u64,
    pub bins: Vec<Bin>,
    /// Each is a [`CauseRow::text`].
    pub texts: Vec<String>,
}

#[derive(Debug, Default, Clone)]
pub struct Bin {
    pub busy_ns: u64,
    /// By the place in [`Cause::ALL`].
    pub idle_ns: [u64; Cause::ALL.len()],
    /// What its longest stretch of idle time was for, as an index of [`Timeline::texts`].
    pub text: Option<usize>,
}
