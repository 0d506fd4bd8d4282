//! Gathers what happened during the slow call.

mod causes;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use foldhash::HashMap;
use gpuprof_format::flight::SlowCall;
use gpuprof_format::record::{CallKind, NameId, PauseKind, ThreadId};

use super::{InnerRegion, SlowReport, WorkMeanwhile};
use crate::correlate::{Context, Event, GpuWork, Interval, Operation, Sample, direction_label, system_id};
use crate::idle::{Cause, Line, Lines};
use crate::read::Journal;
use crate::report::{RegionRow, add, sorted};

/// Of samples, and of long driver calls. Past this, the first ones stand for the rest.
const MOST_KEPT: usize = 256 * 1024;
/// A shorter driver call hardly ever holds a pause or a sample.
const LONG_CALL_NS: u64 = 50_000;
const ROWS_KEPT: usize = 100;
/// Of fewer, the slow call may be the median itself.
const CALLS_FOR_A_MEDIAN: u64 = 3;

struct Seen {
    thread: ThreadId,
    thread_name: NameId,
    time: Interval,
    cause: Cause,
    line: Line,
    lock: Option<NameId>,
    owner: Option<ThreadId>,
    /// Whether it has the slow call's regions, as a wrapped task does.
    is_inside: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum WorkName {
    Kernel(NameId),
    Copy(&'static str),
    Memset,
}

pub struct Gatherer<'a> {
    journal: &'a Journal,
    lines: Lines<'a>,
    call: SlowCall,
    /// The call has the system's id, which earlier threads may have had too.
    thread: ThreadId,
    thread_name: String,
    /// What the recording has of the call.
    from: u64,
    until: u64,
    ended: bool,
    exact: BTreeMap<(Cause, NameId), u64>,
    /// In order, and none inside another.
    long_calls: Vec<Interval>,
    last_call_end: u64,
    pauses: Vec<(Cause, NameId, Interval)>,
    samples: Vec<Seen>,
    /// Calls, host time and own time.
    regions: HashMap<NameId, [u64; 3]>,
    /// By name, region and whether it is the call's own: the count and the time.
    work: HashMap<(WorkName, Option<NameId>, bool), [u64; 2]>,
}

fn overlap(a: Interval, b: Interval) -> u64 {
    a.end().min(b.end()).saturating_sub(a.start.max(b.start))
}

impl<'a> Gatherer<'a> {
    pub fn new(journal: &'a Journal, call: SlowCall, dump_end: u64) -> Self {
        let until = call.end.unwrap_or(dump_end);
        let capture = journal.captures.iter().rfind(|capture| capture.start <= until);
        let stop = capture.and_then(|capture| capture.stop).filter(|&stop| stop > call.start);
        Self {
            journal,
            lines: Lines::new(&journal.stacks),
            call,
            thread: call.thread,
            thread_name: call.thread.to_string(),
            from: call.start.max(capture.map_or(until, |capture| capture.start)),
            until: until.min(stop.unwrap_or(until)),
            ended: call.end.is_some(),
            exact: BTreeMap::new(),
            long_calls: Vec::new(),
            last_call_end: 0,
            pauses: Vec::new(),
            samples: Vec::new(),
            regions: HashMap::default(),
            work: HashMap::default(),
        }
    }

    fn window(&self) -> Interval {
        Interval::between(self.from, self.until)
    }

    fn is_inside(&self, regions: &Context) -> bool {
        regions.calls().any(|call| (call.began.thread, call.began.time) == (self.thread, self.call.start))
    }

    pub fn event(&mut self, event: &Event<'_>) {
        let (thread, window) = (self.thread, self.window());
        match *event {
            Event::ThreadNamed { thread: named, name } if system_id(named) == self.call.thread => {
                (self.thread, self.thread_name) = (named, name.into());
            }
            Event::Region { key, slice, host, .. } if slice.thread == thread && overlap(slice.time, window) > 0 => {
                let covers_it = slice.time.start <= self.from
                    && slice.time.end() >= self.call.start.saturating_add(self.call.limit);
                if key.name == self.call.name && covers_it {
                    // It may have ended while the dump was being taken.
                    self.ended |= slice.time.end() < self.until;
                    self.until = self.until.min(slice.time.end());
                } else if slice.time.start >= self.from && slice.time.end() <= self.until {
                    let totals = self.regions.entry(key.name).or_default();
                    totals.iter_mut().zip([1, host.total, host.own]).for_each(|(total, more)| add(total, more));
                }
            }
            Event::Call { function, kind, loaded_module, slice, .. } if slice.thread == thread => {
                // Of a call around others, only what came after them is left.
                let start = if slice.time.start < self.last_call_end { self.last_call_end } else { slice.time.start };
                self.last_call_end = self.last_call_end.max(slice.time.end());
                self.add_call(cause_of(kind, loaded_module), function, Interval::between(start, slice.time.end()));
            }
            Event::Pause { kind, name, time } if overlap(time, window) > 0 && self.pauses.len() < MOST_KEPT => {
                self.pauses.push((
                    if kind == PauseKind::Collection { Cause::Gc } else { Cause::Safepoint },
                    name,
                    time,
                ));
            }
            Event::Sample(sample) if (self.from..=self.until).contains(&sample.time.end()) => self.add_sample(sample),
            Event::Work(work) => self.add_work(work),
            _ => {}
        }
    }

    fn add_call(&mut self, cause: Cause, function: NameId, time: Interval) {
        let ns = overlap(time, self.window());
        if ns > 0 {
            add(self.exact.entry((cause, function)).or_default(), ns);
        }
        if ns >= LONG_CALL_NS && self.long_calls.len() < MOST_KEPT {
            self.long_calls.push(time);
        }
    }

    fn add_sample(&mut self, sample: &Sample) {
        if self.samples.len() < MOST_KEPT {
            let &Sample { thread, thread_name, time, state, stack, lock, owner, .. } = sample;
            let (cause, line) = (self.lines.cause(state, stack, lock.is_some()), self.lines.line(stack));
            let is_inside = self.is_inside(&sample.regions);
            self.samples.push(Seen { thread, thread_name, time, cause, line, lock, owner, is_inside });
        }
    }

    fn add_work(&mut self, work: &GpuWork) {
        let own = self.is_inside(&work.regions);
        let ns = if own { work.work.duration } else { overlap(work.time(), self.window()) };
        let name = match work.operation {
            Operation::Kernel { name, .. } => WorkName::Kernel(name),
            Operation::Copy { direction, .. } => WorkName::Copy(direction_label(direction)),
            Operation::Memset { .. } => WorkName::Memset,
        };
        let key = (name, work.regions.innermost().map(|key| key.name), own);
        if ns > 0 && (self.work.len() < MOST_KEPT || self.work.contains_key(&key)) {
            let [count, total] = self.work.entry(key).or_default();
            *count += 1;
            add(total, ns);
        }
    }

    fn name(&self, id: NameId) -> String {
        self.journal.names.get(id).into()
    }

    pub fn finish(self, all: &[RegionRow]) -> SlowReport {
        let median = |name: &str| {
            let row = all.iter().find(|row| row.name == name)?;
            row.host_per_call
                .filter(|_| row.calls - row.unfinished.min(row.calls) >= CALLS_FOR_A_MEDIAN)
                .map(|it| it.p50_ns)
        };
        let regions = sorted(&self.regions, |&(&name, &[.., own])| (Reverse(own), name)).into_iter().take(ROWS_KEPT);
        let regions = regions.map(|(&name, &[calls, host_ns, host_self_ns])| {
            let name = self.name(name);
            InnerRegion { median_ns: median(&name), name, calls, host_ns, host_self_ns }
        });
        let work = self.work.iter().map(|(&(name, region, own), &[count, gpu_ns])| {
            let name = match name {
                WorkName::Kernel(name) => self.journal.names.demangled(name).into(),
                WorkName::Copy(direction) => format!("copy {direction}"),
                WorkName::Memset => "memset".into(),
            };
            WorkMeanwhile { name, region: region.map(|region| self.name(region)), own, count, gpu_ns }
        });
        let mut gpu_work = sorted(work, |row| (Reverse(row.gpu_ns), row.name.clone(), row.region.clone()));
        gpu_work.truncate(ROWS_KEPT);
        let region = self.name(self.call.name);
        SlowReport {
            median_ns: median(&region),
            region,
            thread: self.thread_name.clone(),
            limit_ns: self.call.limit,
            duration_ns: self.until.saturating_sub(self.call.start),
            ended: self.ended,
            recorded_ns: self.window().duration,
            start_ns: self.from.saturating_sub(self.journal.header.monotonic_ns),
            causes: self.causes(),
            regions: regions.collect(),
            gpu_work,
        }
    }
}

fn cause_of(kind: CallKind, loaded_module: bool) -> Cause {
    match kind {
        _ if loaded_module => Cause::ModuleLoad,
        CallKind::LoadModule => Cause::ModuleLoad,
        CallKind::Wait => Cause::Wait,
        CallKind::BlockingCopy => Cause::BlockingCopy,
        CallKind::Memory => Cause::Allocation,
        _ => Cause::Launch,
    }
}
