//! The samples of Java threads, and who a waiting thread was waiting for.

use foldhash::{HashMap, HashSet};
use gpuprof_format::record::{FIRST_VIRTUAL_THREAD, NameId, ThreadId, ThreadState};

use super::Cause;
use super::callers::{Callers, Family, SKEW_NS, VOTES_NEEDED};
use super::host::HostLog;
use super::lines::{Line, Lines};
use super::log::{Log, Timed};
use crate::correlate::{Interval, Place, Sample};
use crate::read::Names;

/// 11 MB. Past this they are thinned out, so that a run of hours with little GPU work is still covered.
const SAMPLES_KEPT: usize = 192 * 1024;
const THREADS_KEPT: usize = 64 * 1024;

#[derive(Clone, Copy)]
pub struct Seen {
    pub time: u64,
    pub period: u64,
    pub thread: ThreadId,
    pub cause: Cause,
    pub line: Line,
    pub region: Option<NameId>,
    pub lock: Option<NameId>,
    owner: Option<ThreadId>,
    in_native: bool,
    binding: Option<Family>,
    has_run: bool,
}

impl Timed for Seen {
    fn end(&self) -> u64 {
        self.time
    }
}

pub struct Samples<'a> {
    pub names: &'a Names,
    log: Log<Seen>,
    threads: HashSet<ThreadId>,
    count: u64,
    periods_ns: u64,
    /// One sample of each thread is kept for each stretch of this length.
    thinned_to: u64,
}

impl<'a> Samples<'a> {
    pub fn new(names: &'a Names) -> Self {
        Self { names, log: Log::default(), threads: HashSet::default(), count: 0, periods_ns: 0, thinned_to: 0 }
    }

    pub fn add(&mut self, sample: &Sample, lines: &mut Lines<'_>) {
        if self.threads.len() < THREADS_KEPT {
            self.threads.insert(sample.thread);
        }
        self.count += 1;
        self.periods_ns = self.periods_ns.saturating_add(sample.time.duration);
        self.log.push(Seen {
            time: sample.time.end(),
            period: sample.time.duration.max(1),
            thread: sample.thread,
            cause: lines.cause(sample.state, sample.stack, sample.lock.is_some()),
            line: lines.line(sample.stack),
            region: sample.regions.innermost().map(|key| key.name),
            lock: sample.lock,
            owner: sample.owner,
            in_native: sample.state == ThreadState::InNative,
            binding: lines.binding(sample.stack),
            has_run: sample.cpu_ns > 0 || sample.state == ThreadState::InJava,
        });
    }

    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    pub fn is_full(&self) -> bool {
        self.log.items.len() > SAMPLES_KEPT
    }

    pub fn make_room(&mut self, needed_from: u64) {
        self.log.forget_until(needed_from);
        let is_tight = |samples: &Self| samples.log.items.len() > SAMPLES_KEPT / 4 * 3;
        if is_tight(self) && self.thinned_to > 0 {
            self.thin();
        }
        if is_tight(self) {
            self.thinned_to = self.period().saturating_mul(2);
            self.thin();
        }
        // Threads that are each seen only once can't be thinned out.
        self.log.items.drain(..self.log.items.len().saturating_sub(SAMPLES_KEPT / 8 * 7));
    }

    /// Each thread's last sample in a stretch stands for its others.
    fn thin(&mut self) {
        let items = self.log.items.make_contiguous();
        for stretch in items.chunk_by_mut(|a, b| a.time / self.thinned_to == b.time / self.thinned_to) {
            let mut last_of_thread = HashMap::default();
            for index in 0..stretch.len() {
                if let Some(earlier) = last_of_thread.insert(stretch[index].thread, index) {
                    let period = std::mem::take(&mut stretch[earlier].period);
                    stretch[index].period = stretch[index].period.saturating_add(period);
                }
            }
        }
        self.log.items.retain(|seen| seen.period > 0);
    }

    /// The usual time between two samples of a thread.
    pub fn period(&self) -> u64 {
        (self.periods_ns / self.count.max(1)).max(self.thinned_to).max(1)
    }

    /// A thread that ended before its turn came is represented by the others like it.
    pub fn may_have(&self, thread: ThreadId, in_region: bool) -> bool {
        !self.is_empty() && (in_region || thread >= FIRST_VIRTUAL_THREAD || self.threads.contains(&thread))
    }

    fn within(&self, time: Interval) -> impl Iterator<Item = &Seen> {
        self.log.after(time.start).take_while(move |seen| seen.time <= time.end())
    }

    /// Those that don't show the thread in a driver call, whose time is known without them.
    pub fn outside_driver(&self, thread: ThreadId, time: Interval) -> impl Iterator<Item = &Seen> {
        self.within(time).filter(move |seen| seen.thread == thread && seen.binding.is_none())
    }

    /// Counts the samples that fell in a driver call. With no `function`, it is a run of launches.
    pub fn vote(&self, thread: ThreadId, call: Interval, function: Option<NameId>, callers: &mut Callers) {
        let around = Interval::between(call.start.saturating_sub(SKEW_NS), call.end().saturating_add(SKEW_NS));
        for seen in self.within(around).filter(|seen| seen.thread == thread && seen.in_native) {
            let family = function.map_or(Some(Family::Launch), |function| Family::of(self.names.get(function)));
            match seen.binding {
                Some(binding) if family.is_some_and(|family| binding.may_call(family)) => {
                    callers.add(seen.line, VOTES_NEEDED)
                }
                None if (call.start..=call.end()).contains(&seen.time) => {
                    callers.add(seen.line, if call.duration >= 2 * SKEW_NS { VOTES_NEEDED } else { 1 });
                }
                _ => {}
            }
        }
    }

    /// What a lock's owner was doing, or the threads that are likely to fill a queue.
    pub fn behind(&self, waiter: &Seen, host: &HostLog) -> Vec<&Seen> {
        let reach = self.period() / 2;
        let round = Interval::between(waiter.time.saturating_sub(reach), waiter.time.saturating_add(reach));
        let others = || self.within(round).filter(|seen| seen.thread != waiter.thread);
        match waiter.cause {
            Cause::Lock => {
                let owners = others().filter(|seen| Some(seen.thread) == waiter.owner);
                owners.min_by_key(|seen| seen.time.abs_diff(waiter.time)).into_iter().collect()
            }
            // The next task comes from the driver, and not from a thread here.
            Cause::Queue if self.names.has_spark_tasks && waiter.region.is_none() => Vec::new(),
            Cause::Queue => {
                // One that waits for a queue itself is idle, or else waits for one of the others.
                let may_produce = |seen: &&Seen| {
                    !matches!(seen.cause, Cause::Queue | Cause::Unknown)
                        && host.call_at(Place { thread: seen.thread, time: seen.time }).is_none()
                };
                let is_active = |seen: &Seen| seen.has_run && seen.cause != Cause::Sleep;
                let mut producers: Vec<_> = others().filter(may_produce).collect();
                if producers.iter().any(|seen| is_active(seen)) {
                    producers.retain(|seen| is_active(seen));
                }
                producers
            }
            _ => Vec::new(),
        }
    }
}
