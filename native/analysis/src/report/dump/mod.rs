//! Why a dump was taken, and what the slow call that set it off spent its time on.

mod gather;
mod words;

use gpuprof_format::flight::Reason;
use serde::Serialize;

use super::RegionRow;
use crate::correlate::Event;
use crate::idle::{Basis, Cause};
use crate::read::Journal;
use gather::Gatherer;
pub use words::{closing_line, opening_lines, tables};

#[derive(Debug, Serialize)]
pub struct DumpReport {
    /// `requested`, `slow` or `out_of_memory`.
    pub reason: &'static str,
    pub taken_unix_ns: u64,
    pub requested_by: Option<String>,
    pub failed_bytes: Option<u64>,
    pub slow: Option<SlowReport>,
}

#[derive(Debug, Serialize)]
pub struct SlowReport {
    pub region: String,
    pub thread: String,
    pub limit_ns: u64,
    /// Up to the dump's end, if it has not `ended`.
    pub duration_ns: u64,
    pub ended: bool,
    /// The part of it that the dump has, and where that begins in the trace.
    pub recorded_ns: u64,
    pub start_ns: u64,
    /// Of the region's calls in the dump, if there are enough others.
    pub median_ns: Option<u64>,
    /// These add up to `recorded_ns`. The most time comes first, here and below.
    pub causes: Vec<SlowCause>,
    pub regions: Vec<InnerRegion>,
    pub gpu_work: Vec<WorkMeanwhile>,
}

#[derive(Debug, Serialize)]
pub struct SlowCause {
    pub cause: Cause,
    pub ns: u64,
    pub basis: Basis,
    /// The driver call, the pause or the lock's class.
    pub name: Option<String>,
    /// The user's line.
    pub location: Option<String>,
    /// The thread that held the lock or ran the call's wrapped tasks, and where it mostly was.
    pub other_thread: Option<String>,
    pub other_location: Option<String>,
}

/// A region that ran inside the slow call, on its thread.
#[derive(Debug, Serialize)]
pub struct InnerRegion {
    pub name: String,
    pub calls: u64,
    pub host_ns: u64,
    pub host_self_ns: u64,
    pub median_ns: Option<u64>,
}

#[derive(Debug, Serialize)]
pub struct WorkMeanwhile {
    pub name: String,
    /// The innermost at its launch.
    pub region: Option<String>,
    /// Whether the slow call launched it. Of others' work, only what ran during the call counts.
    pub own: bool,
    pub count: u64,
    pub gpu_ns: u64,
}

pub struct DumpTotals<'a> {
    journal: &'a Journal,
    slow: Option<Box<Gatherer<'a>>>,
}

impl<'a> DumpTotals<'a> {
    pub fn new(journal: &'a Journal) -> Self {
        let slow = journal.dump.as_ref().and_then(|dump| match dump.reason {
            Reason::Slow(call) => Some(Box::new(Gatherer::new(journal, call, dump.time))),
            _ => None,
        });
        Self { journal, slow }
    }

    #[inline]
    pub fn event(&mut self, event: &Event<'_>) {
        if let Some(slow) = &mut self.slow {
            slow.event(event);
        }
    }

    pub fn finish(self, regions: &[RegionRow]) -> Option<DumpReport> {
        let dump = self.journal.dump.as_ref()?;
        let (reason, requested_by, failed_bytes) = match &dump.reason {
            Reason::Requested { by } => ("requested", Some(by.clone()), None),
            Reason::Slow(_) => ("slow", None, None),
            Reason::OutOfMemory { bytes } => ("out_of_memory", None, Some(*bytes)),
        };
        let slow = self.slow.map(|slow| slow.finish(regions));
        Some(DumpReport { reason, taken_unix_ns: dump.unix_ns, requested_by, failed_bytes, slow })
    }
}
