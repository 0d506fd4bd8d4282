//! When recording was on.

use std::ops::Range;

use super::event::Interval;
use crate::read::Capture;

/// Threads take their correlation ids a moment before their launches are recorded, so those come slightly out of order.
const OVERTAKEN_IDS: i32 = 64;

pub struct Captures<'a> {
    all: &'a [Capture],
    /// For each capture, the latest time of anything in it. GPU work can outlast the stop.
    ends: Vec<u64>,
    /// For each capture, the correlation id of its first launch.
    first_ids: Vec<Option<u32>>,
    /// The first capture that the host's records have not gone past.
    current: usize,
    /// When records began to be dropped for good, or the end of the last GPU work if that is later.
    pub blind_from: Option<u64>,
}

impl<'a> Captures<'a> {
    pub fn new(all: &'a [Capture]) -> Self {
        Self {
            all,
            ends: all.iter().map(|capture| capture.stop.unwrap_or(capture.start)).collect(),
            first_ids: vec![None; all.len()],
            current: 0,
            blind_from: None,
        }
    }

    /// Goes past the current capture if it stopped before `time`, and returns when it ended.
    pub fn leave_before(&mut self, time: u64) -> Option<u64> {
        let stop = self.all.get(self.current)?.stop.filter(|&stop| stop < time)?;
        self.current += 1;
        Some(stop)
    }

    /// The start of the current capture, if `time` is in it.
    pub fn admit(&mut self, time: u64) -> Option<u64> {
        let start = self.all.get(self.current).map(|capture| capture.start).filter(|&start| start <= time)?;
        self.ends[self.current] = self.ends[self.current].max(time);
        Some(start)
    }

    /// The stop of the current capture, or the last thing known of one that never stopped.
    pub fn current_end(&self) -> u64 {
        self.all.get(self.current).map_or(0, |capture| capture.stop.unwrap_or(self.ends[self.current]))
    }

    fn last_started_by(&self, time: u64) -> Option<usize> {
        self.all.partition_point(|capture| capture.start <= time).checked_sub(1)
    }

    pub fn cover(&self, time: u64) -> bool {
        self.last_started_by(time).is_some_and(|index| self.all[index].stop.is_none_or(|stop| time <= stop))
    }

    /// After [`Self::admit`].
    pub fn note_launch(&mut self, correlation: u32) {
        self.first_ids[self.current].get_or_insert(correlation);
    }

    /// For work with no recorded launch, which starts in a capture: whether it was queued before that began.
    pub fn precedes_launches(&self, start: u64, correlation: u32) -> bool {
        let first = self.last_started_by(start).and_then(|index| self.first_ids[index]);
        first.is_none_or(|first| (correlation.wrapping_sub(first) as i32) < OVERTAKEN_IDS)
    }

    pub fn stretch_over(&mut self, work: Interval) {
        self.blind_from = self.blind_from.map(|time| time.max(work.end()));
        if let Some(index) = self.last_started_by(work.start) {
            self.ends[index] = self.ends[index].max(work.end());
        }
    }

    /// The recorded time in `window`, with no moment counted twice.
    pub fn duration(&self, window: Range<u64>) -> u64 {
        let mut counted_until = window.start;
        let lengths = self.all.iter().zip(&self.ends).map(|(capture, &end)| {
            let end = end.min(self.blind_from.unwrap_or(u64::MAX)).min(window.end);
            let length = end.saturating_sub(capture.start.max(counted_until));
            counted_until = counted_until.max(end);
            length
        });
        lengths.sum()
    }
}
