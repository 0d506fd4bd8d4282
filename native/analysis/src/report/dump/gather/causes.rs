//! Splits the slow call's time. Driver calls and pauses are exact, and the samples share out the rest.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::{Gatherer, ROWS_KEPT, Seen, overlap};
use crate::correlate::Interval;
use crate::idle::{Basis, Cause};
use crate::report::{SlowCause, add, sorted};

/// The key with the largest sum.
fn heaviest<K: Ord + Copy>(weights: impl Iterator<Item = (K, u64)>) -> Option<K> {
    let mut sums = BTreeMap::new();
    weights.for_each(|(key, weight)| add(sums.entry(key).or_default(), weight));
    sums.into_iter().max_by_key(|&(_, sum)| sum).map(|(key, _)| key)
}

impl Gatherer<'_> {
    fn long_calls_in(&self, time: Interval) -> impl Iterator<Item = Interval> {
        let first = self.long_calls.partition_point(|call| call.end() < time.start);
        self.long_calls[first..].iter().copied().take_while(move |call| call.start <= time.end())
    }

    /// The samples of the call's thread, with whether each fell in a driver call.
    fn own_samples(&self, in_call: bool) -> impl Iterator<Item = &Seen> {
        let is_in_call =
            |seen: &Seen| self.long_calls_in(Interval { start: seen.time.end(), duration: 0 }).next().is_some();
        self.samples.iter().filter(move |seen| {
            seen.thread == self.thread && seen.time.end() <= self.until && is_in_call(seen) == in_call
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
                _ => cause == Cause::Queue && seen.is_inside && seen.thread != self.thread,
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

    pub(super) fn causes(&self) -> Vec<SlowCause> {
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
}

impl SlowCause {
    fn new(cause: Cause, ns: u64, basis: Basis) -> Self {
        Self { cause, ns, basis, name: None, location: None, other_thread: None, other_location: None }
    }
}
