//! Finds the calls that pass their region's limit, whether or not they ever end.

use std::sync::Arc;

use foldhash::HashMap;
use gpuprof_format::flight::SlowCall;
use gpuprof_format::record::{NameId, Origin, Record, Slot, ThreadId};
use gpuprof_options::SlowRegion;
use wildmatch::WildMatch;

struct Open {
    call: SlowCall,
    is_reported: bool,
}

pub struct SlowRegions {
    patterns: Vec<(WildMatch, u64)>,
    /// For each name that has been seen: the limit of the first pattern that it matches.
    limits: HashMap<NameId, Option<u64>>,
    open: HashMap<ThreadId, Vec<(Slot, Open)>>,
    /// No open call passes its limit before this.
    next_deadline: u64,
}

impl SlowRegions {
    pub fn new(regions: &[SlowRegion]) -> Self {
        let patterns = regions.iter().map(|slow| (WildMatch::new(&slow.pattern), slow.limit.as_nanos() as u64));
        let (limits, open) = Default::default();
        Self { patterns: patterns.collect(), limits, open, next_deadline: u64::MAX }
    }

    /// Returns the call that the record ends, if it has a limit.
    #[inline]
    pub fn record(
        &mut self,
        time: u64,
        thread: ThreadId,
        record: Record<'_>,
        text_of: impl FnOnce(NameId) -> Option<Arc<str>>,
    ) -> Option<SlowCall> {
        let (slot, name, start) = match record {
            _ if self.patterns.is_empty() => return None,
            Record::Begin { slot, name, .. } => (slot, name, time),
            Record::Resume { slot, name, origin, hand_off: 0, age, .. } if origin != Origin::Operator => {
                // One that began while recording was stopped has no start, and can't be timed.
                (slot, name, time.checked_sub(age).filter(|&start| start > 0)?)
            }
            Record::End { slot } => return self.close(thread, slot),
            Record::EndElsewhere { thread, slot } => return self.close(thread, slot),
            // A gap may hide their ends.
            Record::Sync { .. } | Record::Gap {} | Record::ThreadEnd {} => return self.open.remove(&thread).and(None),
            _ => return None,
        };
        let limit = (*self.limits.entry(name).or_insert_with(|| {
            let text = text_of(name)?;
            self.patterns.iter().find(|(pattern, _)| pattern.matches(&text)).map(|&(_, limit)| limit)
        }))?;
        // A call that is restated after its limit has passed was reported before, or ran while nobody looked.
        let is_reported = start + limit < time;
        if !is_reported {
            self.next_deadline = self.next_deadline.min(start + limit);
        }
        let call = SlowCall { name, thread, start, limit, end: None };
        self.open.entry(thread).or_default().push((slot, Open { call, is_reported }));
        None
    }

    fn close(&mut self, thread: ThreadId, slot: Slot) -> Option<SlowCall> {
        let open = self.open.get_mut(&thread)?;
        Some(open.remove(open.iter().rposition(|&(other, _)| other == slot)?).1.call)
    }

    #[inline]
    pub fn may_be_overdue(&self, time: u64) -> bool {
        time > self.next_deadline
    }

    /// Each call once, in the order in which they passed their limits.
    pub fn overdue(&mut self, time: u64) -> Vec<SlowCall> {
        let mut overdue = Vec::new();
        self.next_deadline = u64::MAX;
        self.open.retain(|_, open| !open.is_empty());
        for (_, Open { call, is_reported }) in self.open.values_mut().flatten().filter(|(_, open)| !open.is_reported) {
            *is_reported = time > call.start + call.limit;
            match is_reported {
                true => overdue.push(*call),
                false => self.next_deadline = self.next_deadline.min(call.start + call.limit),
            }
        }
        overdue.sort_by_key(|call| call.start + call.limit);
        overdue
    }

    pub fn forget_open(&mut self) {
        self.open.clear();
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    fn regions() -> SlowRegions {
        let slow = |pattern: &str, limit| SlowRegion { pattern: pattern.into(), limit: Duration::from_nanos(limit) };
        SlowRegions::new(&[slow("name 1", 500), slow("name*", 100)])
    }

    fn begin(regions: &mut SlowRegions, time: u64, thread: ThreadId, name: NameId) {
        let record = Record::Begin { slot: 0, name, origin: Origin::Java, step: false };
        regions.record(time, thread, record, |name| Some(format!("name {name}").into()));
    }

    fn overdue(regions: &mut SlowRegions, time: u64) -> Vec<ThreadId> {
        regions.overdue(time).iter().map(|call| call.thread).collect()
    }

    #[test]
    fn a_call_is_overdue_once_by_the_first_pattern_that_it_matches() {
        let regions = &mut regions();
        begin(regions, 10, 1, 1);
        begin(regions, 20, 2, 2);
        assert!(!regions.may_be_overdue(120) && regions.may_be_overdue(121));
        assert_eq!([121, 510, 511, 9999].map(|time| overdue(regions, time)), [vec![2], vec![], vec![1], vec![]]);
    }

    #[test]
    fn a_call_whose_end_may_have_been_dropped_is_not_overdue() {
        let regions = &mut regions();
        (1..=3).for_each(|thread| begin(regions, 10, thread, 2));
        regions.record(20, 1, Record::Gap {}, |_| None);
        regions.record(20, 9, Record::EndElsewhere { thread: 2, slot: 0 }, |_| None);
        assert_eq!(overdue(regions, 9999), [3]);
    }
}
