//! Puts GPU work in the order of its start, and after its launch.

use foldhash::HashMap;
use gpuprof_format::loss::{Loss, Losses};

use super::event::GpuWork;

/// Work may arrive this many operations late and still be put in its place.
const WINDOW: usize = 256 * 1024;

#[derive(Default)]
struct DeviceClock {
    /// What is added to the device's times at present.
    shift: u64,
    /// Before the shift.
    busy_until: u64,
}

#[derive(Default)]
pub struct Timeline {
    waiting: Vec<GpuWork>,
    last_start: u64,
    clocks: HashMap<u32, DeviceClock>,
    pub largest_shift: u64,
}

impl Timeline {
    pub fn add(&mut self, work: GpuWork, losses: &mut Losses, emit: impl FnMut(&GpuWork)) {
        self.waiting.push(work);
        if self.waiting.len() >= 2 * WINDOW {
            self.release(WINDOW, losses, emit);
        }
    }

    pub fn finish(&mut self, losses: &mut Losses, emit: impl FnMut(&GpuWork)) {
        self.release(self.waiting.len(), losses, emit);
    }

    fn release(&mut self, count: usize, losses: &mut Losses, mut emit: impl FnMut(&GpuWork)) {
        self.waiting.sort_by_key(|work| work.start);
        for mut work in self.waiting.drain(..count) {
            if work.start < self.last_start {
                losses.add(Loss::WorkOutOfOrder, 1);
            }
            self.last_start = self.last_start.max(work.start);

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
            }
            emit(&work);
        }
    }
}
