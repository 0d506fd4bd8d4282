//! A correlator that is too simple to be wrong. It reads no record: it is told what happened, and which stretches of
//! each thread were recorded, and it adds times up one nanosecond at a time.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use gpuprof_format::record::ThreadId;

use crate::plan::{NAMES, Queues};

#[derive(Default)]
pub struct Truth {
    /// Each start, and its stop.
    pub captures: Vec<(u64, Option<u64>)>,
    pub last_record: u64,
    pub stretches: Vec<Stretch>,
    /// In the order of their start.
    pub scopes: Vec<Scope>,
    /// The scopes that were open, if the hand-off was recorded.
    pub hand_offs: Vec<Option<Vec<usize>>>,
    pub waits: Vec<(ThreadId, Range<u64>)>,
    pub work: Vec<TrueWork>,
    /// Recorded calls whose work was not.
    pub unanswered: Vec<Queues>,
}

/// A time in which none of a thread's records was dropped.
pub struct Stretch {
    pub thread: ThreadId,
    pub capture: usize,
    pub first: u64,
    pub last: u64,
    pub end: StretchEnd,
}

#[derive(PartialEq)]
pub enum StretchEnd {
    Capture,
    LastRecord,
}

#[derive(Clone, Copy)]
pub enum Held {
    Region { name: usize, step: bool },
    Task { hand_off: usize },
    Operator,
}

pub struct Scope {
    pub held: Held,
    pub thread: ThreadId,
    pub start: u64,
    pub end: u64,
    pub end_is_heard: bool,
}

#[derive(Clone)]
pub struct Launch {
    pub time: u64,
    pub open: Vec<usize>,
}

pub struct TrueWork {
    pub device: u32,
    /// Its start by the device's clock.
    pub stamp: u64,
    pub duration: u64,
    /// `None` if it was not recorded.
    pub launch: Option<Launch>,
}

#[derive(Debug, Default, PartialEq)]
pub struct Row {
    pub calls: u64,
    pub unfinished: u64,
    pub host_ns: u64,
    pub host_self_ns: u64,
    pub wait_ns: u64,
    pub gpu_ns: u64,
    pub gpu_self_ns: u64,
    pub operations: u64,
}

/// The part of a region's call that one capture shows.
struct Seen {
    name: &'static str,
    thread: ThreadId,
    time: Range<u64>,
    whole: bool,
}

pub fn union_ns(times: impl Iterator<Item = Range<u64>>) -> u64 {
    BTreeSet::from_iter(times.flatten()).len() as u64
}

impl Truth {
    /// Outermost first.
    pub fn regions_of(&self, work: &TrueWork) -> Vec<&'static str> {
        work.launch.as_ref().map_or(Vec::new(), |launch| self.names(&launch.open))
    }

    fn names(&self, scopes: &[usize]) -> Vec<&'static str> {
        let names = scopes.iter().map(|&scope| match self.scopes[scope].held {
            Held::Region { name, .. } => vec![NAMES[name]],
            Held::Task { hand_off } => self.names(self.hand_offs[hand_off].as_deref().unwrap_or_default()),
            Held::Operator => Vec::new(),
        });
        names.flatten().collect()
    }

    pub fn is_shown(&self, work: &TrueWork) -> bool {
        let covers = |&(start, stop): &(u64, Option<u64>)| (start..=stop.unwrap_or(u64::MAX)).contains(&work.stamp);
        work.launch.is_some() || self.captures.iter().any(covers)
    }

    fn seen(&self, scope: &Scope, capture: usize) -> Option<Seen> {
        let Held::Region { name, .. } = scope.held else { return None };
        let (capture_start, stop) = self.captures[capture];
        let own = Vec::from_iter(self.stretches.iter().filter(|it| (it.thread, it.capture) == (scope.thread, capture)));
        let shows = |stretch: &&Stretch| scope.start <= stretch.last && stretch.first < scope.end;
        let last = own.iter().copied().rfind(shows)?;
        let (end, end_is_known) = match last.end {
            _ if scope.end_is_heard && scope.end <= last.last => (scope.end, true),
            StretchEnd::LastRecord => (last.last, false),
            StretchEnd::Capture => (stop.unwrap_or(self.last_record), false),
        };
        let (time, whole) = (scope.start.max(capture_start)..end, end_is_known && scope.start >= capture_start);
        Some(Seen { name: NAMES[name], thread: scope.thread, time, whole })
    }

    pub fn rows(&self) -> BTreeMap<&'static str, Row> {
        let in_each_capture = |scope| (0..self.captures.len()).filter_map(move |capture| self.seen(scope, capture));
        let (mut rows, mut moments) = (BTreeMap::<_, Row>::new(), BTreeMap::<_, Vec<_>>::new());
        for Seen { name, thread, time, whole } in self.scopes.iter().flat_map(in_each_capture) {
            let row = rows.entry(name).or_default();
            (row.calls, row.unfinished) = (row.calls + 1, row.unfinished + u64::from(!whole));
            time.for_each(|moment| moments.entry((thread, moment)).or_default().push(name));
        }
        for ((thread, moment), open) in moments {
            let waits = self.waits.iter().any(|(waiter, time)| *waiter == thread && time.contains(&moment));
            for name in BTreeSet::from_iter(&open) {
                let row = rows.entry(name).or_default();
                row.host_ns += 1;
                row.host_self_ns += u64::from(open.last() == Some(name));
                row.wait_ns += u64::from(waits);
            }
        }
        for work in &self.work {
            let open = self.regions_of(work);
            for name in BTreeSet::from_iter(&open) {
                let row = rows.entry(name).or_default();
                row.operations += 1;
                row.gpu_ns += work.duration;
                row.gpu_self_ns += if open.last() == Some(name) { work.duration } else { 0 };
            }
        }
        rows
    }
}
