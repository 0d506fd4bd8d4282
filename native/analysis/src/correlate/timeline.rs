//! Puts GPU work in the order of its start, and after its launch.

use std::collections::{BTreeMap, VecDeque};

use foldhash::HashMap;
use gpuprof_format::loss::{Loss, Losses};

use super::event::GpuWork;

/// Work may arrive this many operations late and still be put in its place.
const WINDOW: usize = 256 * 1024;
/// So many are sorted and released together.
const BATCH: usize = 8 * 1024;

#[derive(Default)]
struct DeviceClock {
    /// What is added to the device's times at present.
    shift: u64,
    /// Before the shift.
    busy_until: u64,
}

#[derive(Default)]
pub struct Timeline {
    /// In order.
    waiting: VecDeque<GpuWork>,
    unsorted: Vec<GpuWork>,
    last_start: u64,
    clocks: HashMap<u32, DeviceClock>,
    /// Work that was moved later waits here for that of other devices, by its new start and then by arrival.
    moved: BTreeMap<(u64, u64), GpuWork>,
    moves: u64,
    pub largest_shift: u64,
}

impl Timeline {
    pub fn add(&mut self, work: GpuWork, losses: &mut Losses, emit: impl FnMut(&GpuWork)) {
        self.unsorted.push(work);
        if self.unsorted.len() >= BATCH {
            // Growing by doubling would take twice the room.
            self.waiting.reserve_exact(WINDOW + BATCH - self.waiting.len());
            self.sort_in();
            self.release(self.waiting.len().saturating_sub(WINDOW), losses, emit);
        }
    }

    pub fn finish(&mut self, losses: &mut Losses, mut emit: impl FnMut(&GpuWork)) {
        self.sort_in();
        self.release(self.waiting.len(), losses, &mut emit);
        std::mem::take(&mut self.moved).into_values().for_each(|work| emit(&work));
    }

    /// Work comes nearly in order, so only the end of what waits has to move.
    fn sort_in(&mut self) {
        let earliest = self.unsorted.iter().map(|work| work.start).min().unwrap_or(u64::MAX);
        let overtaken = self.waiting.partition_point(|work| work.start <= earliest);
        self.unsorted.splice(..0, self.waiting.drain(overtaken..));
        self.unsorted.sort_by_key(|work| work.start);
        self.waiting.extend(self.unsorted.drain(..));
    }

    fn release(&mut self, count: usize, losses: &mut Losses, mut emit: impl FnMut(&GpuWork)) {
        for mut work in self.waiting.drain(..count) {
            if work.start < self.last_start {
                losses.add(Loss::WorkOutOfOrder, 1);
            }
            self.last_start = self.last_start.max(work.start);
            while let Some((&(start, _), _)) = self.moved.first_key_value()
                && (start <= work.start || self.moved.len() >= WINDOW)
            {
                self.moved.pop_first().inspect(|(_, moved)| emit(moved));
            }

            // Later work moves along with a corrected operation until idle time has taken up the
            // shift. That keeps every duration and the order, and makes no overlap.
            let clock = self.clocks.entry(work.work.device).or_default();
            let idle = work.start.saturating_sub(clock.busy_until);
            let needed = work.launch.map_or(0, |launch| launch.time.saturating_add(1).saturating_sub(work.start));
            clock.shift = clock.shift.saturating_sub(idle).max(needed);
            clock.busy_until = clock.busy_until.max(work.time().end());
            if clock.shift > 0 {
                losses.add(Loss::ClockCorrected, 1);
                self.largest_shift = self.largest_shift.max(clock.shift);
                work.start = work.start.saturating_add(clock.shift);
                self.moves += 1;
                self.moved.insert((work.start, self.moves), work);
            } else {
                emit(&work);
            }
        }
    }
}
