//! The flight recorder: a store that keeps only its newest segments.
//!
//! The drain thread follows the records as it moves them, so the program's threads do nothing more.
//! It knows what is open and live, and writes that down as a cut before each new segment.

mod allocations;
mod in_order;
mod state;
#[cfg(test)]
mod tests;
mod threads;

use std::collections::VecDeque;
use std::io::{self, ErrorKind};

use gpuprof_format::record::{Record, ThreadId};
use parking_lot::Mutex;

use super::captures::Switch;
use super::drain::Progress;
use super::ring::ChunkView;
use super::segments::{SEGMENT_BYTES, Segment};
use super::{Captures, Folder, Journal, Ring, Segments, disk};
use crate::clock;
use state::State;

/// What is kept shrinks by about this part of the limit at a time.
const PARTS: u64 = 8;
/// Each holds two descriptors. Past this many, only size begins a new one.
const MANY_SEGMENTS: u64 = 32;
const MOST_STEPS: u64 = 64;
/// About the length of a start's or a stop's line.
const SWITCH_BYTES: u64 = 48;
/// A thread's own clock may run this far ahead of ours.
const CLOCK_LEAD_NS: u64 = 1_000;

/// Sees the host's records on the drain thread, in the order of their times.
pub trait Watcher: Send {
    fn record(&mut self, time: u64, thread: ThreadId, record: Record<'_>);
    /// It has seen the records before `time`.
    fn caught_up(&mut self, time: u64);
    /// Recording stopped. What is open may end unseen.
    fn stopped(&mut self, time: u64);
}

#[derive(Clone, Copy)]
pub struct Limits {
    pub nanoseconds: Option<u64>,
    pub bytes: u64,
}

static HOLDS: Mutex<Vec<u64>> = Mutex::new(Vec::new());

/// While it exists, what was young enough to keep at its time is not deleted for its age. The limit on size still holds.
pub struct Hold(u64);

impl Hold {
    pub fn at(time: u64) -> Self {
        HOLDS.lock().push(time);
        Self(time)
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        let mut holds = HOLDS.lock();
        if let Some(index) = holds.iter().position(|&time| time == self.0) {
            holds.swap_remove(index);
        }
    }
}

/// The parts of the store that it looks at.
#[derive(Clone, Copy)]
pub struct Parts<'r> {
    pub ring: &'r Ring,
    pub folder: &'r Folder,
    pub journal: &'r Journal,
    pub captures: &'r Captures,
}

pub struct Flight<'r> {
    parts: Parts<'r>,
    limits: Limits,
    watcher: Box<dyn Watcher>,
    state: State<'r>,
    /// How much of each chunk `state` has seen, which is how much may be written.
    followed: Vec<Progress>,
    switches: VecDeque<Switch>,
    /// While the segments hold exactly what `state` has seen: the time before which that is everything.
    in_step_at: Option<u64>,
    segment_began: u64,
}

impl<'r> Flight<'r> {
    pub fn new(parts: Parts<'r>, limits: Limits, watcher: Box<dyn Watcher>) -> Self {
        Self {
            parts,
            limits,
            watcher,
            state: State::new(parts.ring),
            followed: vec![Progress::default(); parts.ring.chunks()],
            switches: VecDeque::new(),
            in_step_at: None,
            segment_began: clock::now(),
        }
    }

    fn full_segment_bytes(&self) -> u64 {
        let wanted = (self.limits.bytes / PARTS).min(SEGMENT_BYTES.max(self.limits.bytes / MANY_SEGMENTS));
        // A segment takes one more sweep once it is full.
        wanted.min(disk::largest_file() / 4).max(1)
    }

    /// A cut can only lie between two sweeps, so a burst that would overfill a segment is swept in steps of time.
    pub(super) fn steps_needed(&self) -> u64 {
        let views = self.parts.ring.in_use();
        let waiting: usize = views.iter().map(|view| view.published().len() - self.followed(view.index)).sum();
        (waiting as u64).div_ceil(self.full_segment_bytes()).clamp(1, MOST_STEPS)
    }

    /// Begins a sweep of the records before `started`, which `is_present` unless this is one of those steps.
    pub(super) fn follow(
        &mut self,
        views: &[ChunkView<'_>],
        started: u64,
        is_present: bool,
        segments: &mut Segments,
    ) -> io::Result<()> {
        let seen_by = clock::now() + CLOCK_LEAD_NS;
        let switches = self.parts.captures.take_switches();
        let is_new = |view: &ChunkView<'_>| view.published().len() > self.followed[view.index].offset;
        let has_news = !switches.is_empty() || views.iter().any(is_new);
        self.switches.extend(&switches);
        let turned = if has_news { self.turn_segment(segments) } else { Ok(()) };
        if !switches.is_empty() {
            segments.charge_for_journal(SWITCH_BYTES * switches.len() as u64);
        }
        self.in_step_at = None;

        // What was made during the look at the ring may depend on something that the look missed. It also belongs
        // after the next cut, which is at `started`, even if recording has stopped since.
        let goes_on = self.switches.back().map_or(self.state.is_recording(), |last| last.on || last.time > started);
        let held_back = started..if goes_on || !is_present { seen_by } else { started };
        let Self { state, watcher, switches, followed, .. } = self;
        in_order::visit(views, followed, held_back, |raw| {
            switch_before(raw.time, switches, state, &mut **watcher);
            if let (true, Ok(Some(record))) = (state.is_recording(), raw.decode()) {
                state.record(raw.time, raw.thread, record);
                watcher.record(raw.time, raw.thread, record);
            }
        });
        switch_before(started, switches, state, &mut **watcher);
        watcher.caught_up(started);
        turned
    }

    pub(super) fn followed(&self, chunk: usize) -> usize {
        self.followed[chunk].offset
    }

    pub(super) fn chunk_is_freed(&mut self, chunk: usize) {
        self.followed[chunk] = Progress::default();
    }

    fn turn_segment(&mut self, segments: &mut Segments) -> io::Result<()> {
        let Some(current) = segments.kept().back() else { return segments.begin() };
        let Some(time) = self.in_step_at else { return Ok(()) };
        let is_old =
            self.limits.nanoseconds.is_some_and(|kept| time.saturating_sub(self.segment_began) >= kept / PARTS);
        if is_old && (segments.kept().len() as u64) < MANY_SEGMENTS || current.weight() >= self.full_segment_bytes() {
            segments.begin_at_cut(time, |file| self.state.write_cut(time, file))?;
            self.segment_began = time;
        }
        Ok(())
    }

    /// Ends a sweep, which has written all that was followed unless it `failed`.
    pub(super) fn swept(&mut self, started: u64, failed: Option<&io::Error>, segments: &mut Segments) {
        self.in_step_at = failed.is_none().then_some(started);
        if failed.is_some_and(|error| matches!(error.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded)) {
            segments.delete_oldest();
        }
        while self.has_too_much(segments.kept()) && segments.delete_oldest() {}
        if let Some(oldest) = segments.kept().front() {
            // If this fails, the old journal stays, and a later sweep tries again.
            let _ = self.parts.journal.forget_before(oldest.from, self.parts.folder);
        }
    }

    /// Age counts back from the last record, so that a stop or a hang doesn't wipe what came before it.
    fn has_too_much(&self, kept: &VecDeque<Segment>) -> bool {
        let (Some(oldest), Some(newest)) = (kept.front(), kept.back()) else { return false };
        let latest = HOLDS.lock().iter().copied().fold(newest.until, u64::min);
        self.limits.nanoseconds.is_some_and(|limit| latest.saturating_sub(oldest.until) > limit)
            || kept.iter().map(Segment::weight).sum::<u64>() > self.limits.bytes
    }
}

#[inline]
fn switch_before(time: u64, switches: &mut VecDeque<Switch>, state: &mut State<'_>, watcher: &mut dyn Watcher) {
    while let Some(&switch) = switches.front().filter(|switch| switch.time <= time) {
        switches.pop_front();
        state.switch(switch.on);
        if !switch.on {
            watcher.stopped(switch.time);
        }
    }
}
