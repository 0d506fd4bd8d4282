//! Splits the slow call's time. Driver calls and pauses are exact, and the samples share out the rest.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use foldhash::HashMap;
use gpuprof_format::flight::SlowCall;
use gpuprof_format::record::{CallKind, NameId, PauseKind, ThreadId};

use super::{InnerRegion, SlowCause, SlowReport, WorkMeanwhile};
use crate::correlate::{Context, Event, GpuWork, Interval, Operation, Sample, direction_label};
use crate::idle::{Basis, Cause, Line, Lines};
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

/// The key with the largest sum.
fn heaviest<K: Ord + Copy>(weights: impl Iterator<Item = (K, u64)>) -> Option<K> {
    let mut sums = BTreeMap::new();
    weights.for_each(|(key, weight)| add(sums.entry(key).or_default(), weight));
    sums.into_iter().max_by_key(|&(_, sum)| sum).map(|(key, _)| key)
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
        regions.calls().any(|call| (call.began.thread, call.began.time) == (self.call.thread, self.call.start))
    }

    pub fn event(&mut self, event: &Event<'_>) {
        let (thread, window) = (self.call.thread, self.window());
        match *event {
            Event::ThreadNamed { thread: named, name } if named == thread => self.thread_name = name.into(),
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

    fn long_calls_in(&self, time: Interval) -> impl Iterator<Item = Interval> {
        let first = self.long_calls.partition_point(|call| call.end() < time.start);
        self.long_calls[first..].iter().copied().take_while(move |call| call.start <= time.end())
    }

    fn name(&self, id: NameId) -> String {
        self.journal.names.get(id).into()
    }

    /// The samples of the call's thread, with whether each fell in a driver call.
    fn own_samples(&self, in_call: bool) -> impl Iterator<Item = &Seen> {
        let is_in_call =
            |seen: &Seen| self.long_calls_in(Interval { start: seen.time.end(), duration: 0 }).next().is_some();
        self.samples.iter().filter(move |seen| {
            seen.thread == self.call.thread && seen.time.end() <= self.until && is_in_call(seen) == in_call
        })
    }

    fn exact_causes(&self) -> Vec<SlowCause> {
        let mut exact = self.exact.clone();
        for &(cause, name, pause) in &self.pauses {
            // A thread in native code runs on during a pause.
            let pause = Interval::between(pause.start.max(self.from), pause.end().min(self.until));
            let ns = self.long_calls_in(pause).fold(pause.duration, |ns, call| ns.saturating_sub(overlap(call, pause)));
            add(exact.entry((cause, name)).or_default(), ns);
        }
        let row =
            |((cause, name), ns)| SlowCause { name: Some(self.name(name)), ..SlowCause::new(cause, ns, Basis::Exact) };
        exact.into_iter().filter(|&(_, ns)| ns > 0).map(row).collect()
    }

    fn sampled_causes(&self, rest_ns: u64) -> Vec<SlowCause> {
        let mut weights = BTreeMap::new();
        for seen in self.own_samples(false) {
            let weight = overlap(seen.time, self.window()).max(1);
            add(weights.entry((seen.cause, seen.line, seen.lock, seen.owner)).or_default(), weight);
        }
        let all: u128 = weights.values().map(|&weight| u128::from(weight)).sum();
        let heaviest_first = sorted(weights, |&(_, weight)| Reverse(weight)).into_iter().take(ROWS_KEPT);
        let mut rows = Vec::from_iter(heaviest_first.map(|((cause, line, lock, owner), weight)| {
            let is_awaited = |seen: &&Seen| match cause {
                Cause::Lock => Some(seen.thread) == owner,
                _ => cause == Cause::Queue && seen.is_inside && seen.thread != self.call.thread,
            };
            let others = self.samples.iter().filter(is_awaited);
            let other = heaviest(others.map(|seen| ((seen.thread_name, seen.line), seen.time.duration)));
            SlowCause {
                name: lock.map(|lock| self.name(lock)),
                location: self.lines.location(line),
                other_thread: other.map(|(name, _)| self.name(name)),
                other_location: other.and_then(|(_, line)| self.lines.location(line)),
                ..SlowCause::new(cause, (u128::from(rest_ns) * u128::from(weight) / all) as u64, Basis::Samples)
            }
        }));
        let left = rest_ns - rows.iter().map(|row| row.ns).sum::<u64>();
        match rows.first_mut() {
            Some(first) if left <= ROWS_KEPT as u64 => first.ns += left,
            _ => rows.push(SlowCause::new(Cause::Unknown, left, Basis::Guess)),
        }
        rows
    }

    fn causes(&self) -> Vec<SlowCause> {
        let mut causes = self.exact_causes();
        let is_call = |row: &&mut SlowCause| !matches!(row.cause, Cause::Gc | Cause::Safepoint);
        let in_calls = self.exact.values().fold(0, |sum: u64, &ns| sum.saturating_add(ns));
        // The line that was seen most in driver calls is that of the call which took nearly all their time.
        if let Some(longest) = causes.iter_mut().filter(is_call).find(|row| row.ns > in_calls / 4 * 3) {
            let line = heaviest(self.own_samples(true).map(|seen| (seen.line, seen.time.duration)));
            longest.location = line.and_then(|line| self.lines.location(line));
        }
        let rest_ns = causes.iter().fold(self.window().duration, |rest, row| rest.saturating_sub(row.ns));
        causes.extend(self.sampled_causes(rest_ns));
        sorted(causes.into_iter().filter(|row| row.ns > 0), |row| Reverse(row.ns))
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

impl SlowCause {
    fn new(cause: Cause, ns: u64, basis: Basis) -> Self {
        Self { cause, ns, basis, name: None, location: None, other_thread: None, other_location: None }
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
