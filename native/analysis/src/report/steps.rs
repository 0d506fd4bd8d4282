//! The steps' times.

use super::Steps;
use super::distribution::Distribution;

#[derive(Default)]
struct Times {
    all: Distribution,
    /// Its time and its number.
    slowest: Option<(u64, u64)>,
}

#[derive(Default)]
pub struct StepTotals {
    count: u64,
    marked: Times,
    /// Those that began with their capture, and are used only if there are no others.
    opening: Times,
}

impl StepTotals {
    /// One that was only partly recorded has no `duration`.
    pub fn add(&mut self, number: u64, duration: Option<u64>, opens_capture: bool) {
        self.count += 1;
        if let Some(duration) = duration {
            let times = if opens_capture { &mut self.opening } else { &mut self.marked };
            times.all.add(duration);
            times.slowest = times.slowest.max(Some((duration, number)));
        }
    }

    pub fn into_row(self) -> Steps {
        let times = if self.marked.slowest.is_some() { self.marked } else { self.opening };
        Steps { count: self.count, per_step: times.all.percentiles(), slowest: times.slowest.map(|(_, number)| number) }
    }
}
