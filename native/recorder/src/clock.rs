//! The one clock of a recording.

use std::sync::Once;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

/// Nanoseconds of `CLOCK_MONOTONIC`, the clock of `System.nanoTime()`. CUPTI is given it too.
#[inline]
pub extern "C" fn now() -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: writes one timespec.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

/// Nanoseconds since 1970, only to say when something was.
pub fn unix_now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_nanos() as u64)
}

/// How far the counter may run from a reading of the clock: about 100 µs.
const MAX_TICKS: u64 = 250_000;
/// A reading of the clock that took longer than this was interrupted.
const MAX_READING_TICKS: u64 = 400;
const CALIBRATION: Duration = Duration::from_millis(50);

/// Nanoseconds a tick, times 2^32. Zero while it is unknown.
static TICK_LENGTH: AtomicU64 = AtomicU64::new(0);

#[cfg(target_arch = "x86_64")]
fn ticks() -> u64 {
    // SAFETY: it only reads the processor's counter.
    unsafe { std::arch::x86_64::_rdtsc() }
}

#[cfg(not(target_arch = "x86_64"))]
fn ticks() -> u64 {
    0
}

/// Until it is done, or if it can't be, [`QuickClock`] is no quicker than [`now`].
pub fn calibrate_in_background() {
    static STARTED: Once = Once::new();
    STARTED.call_once(|| drop(std::thread::Builder::new().name("gpuprof-clock".into()).spawn(calibrate)));
}

/// Measures the processor's counter against the clock, which takes a moment.
fn calibrate() {
    // The kernel picks this source only if the counter is steady and the same on all cores.
    let source = std::fs::read_to_string("/sys/devices/system/clocksource/clocksource0/current_clocksource");
    if source.is_ok_and(|source| source.trim() == "tsc") {
        measure_tick_length().inspect(|&length| TICK_LENGTH.store(length, Ordering::Relaxed));
    }
}

fn measure_tick_length() -> Option<u64> {
    let read = || (0..100).find_map(|_| QuickClock::read().1);
    let first = read()?;
    std::thread::sleep(CALIBRATION);
    let last = read()?;
    let ticks = last.ticks.checked_sub(first.ticks)?;
    (u128::from(last.time - first.time) << 32).checked_div(ticks.into())?.try_into().ok()
}

/// A cheaper [`now`], for driver calls and operators, which are stamped twice each. It counts the
/// processor's ticks since a recent reading of the clock, and so lags it by a part of that reading.
#[derive(Clone, Copy, Default)]
pub struct QuickClock {
    time: u64,
    ticks: u64,
}

impl QuickClock {
    fn read() -> (u64, Option<Self>) {
        let (before, time, ticks) = (ticks(), now(), ticks());
        (time, (ticks.wrapping_sub(before) <= MAX_READING_TICKS).then_some(Self { time, ticks }))
    }

    #[inline(always)]
    pub fn now(&mut self) -> u64 {
        let tick_length = TICK_LENGTH.load(Ordering::Relaxed);
        if tick_length == 0 {
            return now();
        }
        let elapsed = ticks().wrapping_sub(self.ticks);
        if elapsed <= MAX_TICKS {
            return self.time + ((elapsed * tick_length) >> 32);
        }
        let (time, reading) = Self::read();
        *self = reading.unwrap_or(*self);
        time
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quick_clock_stays_within_half_a_microsecond_of_the_clock() {
        calibrate();
        let mut quick = QuickClock::default();
        for _ in 0..1_000_000 {
            let (before, time, after) = (now(), quick.now(), now());
            assert!((before - 500..=after + 500).contains(&time), "{time} is not in {before}..{after}");
        }
    }
}
