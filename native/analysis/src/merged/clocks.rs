//! Puts each process's monotonic clock on Unix time, or on its driver's idea of that.
//!
//! A process gets one offset for its whole run, so that its durations stay as they were measured.

use std::collections::BTreeMap;

use gpuprof_format::merged::{Alignment, Method};
use gpuprof_format::process::ClockReading;

use super::Candidate;

/// What to add to a monotonic time, and how far off that may be.
#[derive(Clone, Copy)]
struct Estimate {
    offset: i128,
    error: i128,
}

fn estimate(reading: &ClockReading) -> Option<Estimate> {
    let error = i128::from(reading.after.checked_sub(reading.before)?.div_ceil(2));
    Some(Estimate { offset: i128::from(reading.reference_ns) - i128::from(reading.before) - error, error })
}

/// The quickest round trip decides. One that disagrees by more than its own error shows that the clocks drift.
fn best(readings: &[ClockReading]) -> Option<Estimate> {
    let best = readings.iter().filter_map(estimate).min_by_key(|estimate| estimate.error)?;
    let drift = readings.iter().filter_map(estimate).map(|other| (other.offset - best.offset).abs() - other.error);
    Some(Estimate { error: best.error + drift.fold(0, i128::max), ..best })
}

/// For each, what to add to its times, and how that is known. Those that read one clock get one offset.
pub fn align(all: &[Candidate]) -> Vec<(i128, Alignment)> {
    let mut by_clock = BTreeMap::<_, Vec<usize>>::new();
    for (index, Candidate { process, .. }) in all.iter().enumerate() {
        let alone = (process.clock == 0).then_some(index);
        by_clock.entry((&process.host, process.clock, alone)).or_default().push(index);
    }
    let wall = |index: usize| i128::from(all[index].header.unix_ns) - i128::from(all[index].header.monotonic_ns);
    let mut aligned = vec![(0, Alignment::default()); all.len()];
    for sharers in by_clock.values() {
        let readings: Vec<_> = sharers.iter().flat_map(|&index| all[index].clock_readings.clone()).collect();
        let (method, offset, uncertainty_ns) = match best(&readings) {
            _ if by_clock.len() == 1 => (Method::SameClock, wall(sharers[0]), Some(0)),
            Some(Estimate { offset, error }) => (Method::Measured, offset, Some(error.try_into().unwrap_or(u64::MAX))),
            None => (Method::WallClock, wall(sharers[0]), None),
        };
        for &index in sharers {
            aligned[index] =
                (offset, Alignment { method, correction_ns: narrowed(offset - wall(index)), uncertainty_ns });
        }
    }
    aligned
}

pub fn narrowed(number: i128) -> i64 {
    number.clamp(i64::MIN.into(), i64::MAX.into()) as i64
}
