//! What the options want at each moment. It reads no clock and starts nothing.

use std::time::{Duration, Instant};

use gpuprof_options::{Repeat, Schedule};

use super::Want;
use super::counter::Counter;
use crate::random::Random;

/// The first traced launch takes some milliseconds, which a slice would multiply into its estimates.
const SLICE_WARM_UP: Duration = Duration::from_millis(20);

/// It runs from [`Plan::start_timers`], so that the time that a start takes doesn't shorten its capture.
#[derive(Clone, Copy)]
enum Timer {
    Set(Duration),
    Until(Instant),
    Never,
}

impl Timer {
    fn start(&mut self, now: Instant) {
        if let Self::Set(length) = *self {
            *self = Self::Until(now + length);
        }
    }

    fn deadline(self) -> Option<Instant> {
        if let Self::Until(deadline) = self { Some(deadline) } else { None }
    }

    fn has_run_out(self, now: Instant) -> bool {
        self.deadline().is_some_and(|deadline| deadline <= now)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Delay,
    Duration,
    Over,
}

pub struct Plan<'a> {
    schedule: &'a Schedule,
    stage: Stage,
    stage_timer: Timer,
    durations_done: u32,
    counter: Option<Counter>,
    slice: Want,
    slice_timer: Timer,
    random: Random,
}

impl<'a> Plan<'a> {
    pub fn new(schedule: &'a Schedule, seed: u64) -> Self {
        let mut plan = Self {
            schedule,
            stage: Stage::Delay,
            stage_timer: Timer::Set(schedule.delay),
            durations_done: 0,
            counter: schedule.follows_program().then(|| Counter::new(schedule)),
            slice: Want::Off,
            slice_timer: Timer::Never,
            random: Random::new(seed),
        };
        if schedule.delay.is_zero() {
            plan.begin_duration();
        }
        plan
    }

    pub fn want(&self) -> Want {
        match &self.counter {
            _ if self.stage != Stage::Duration => Want::Off,
            Some(counter) => counter.want(),
            None if self.is_slicing() => self.slice,
            None => Want::Record,
        }
    }

    pub fn is_delayed(&self) -> bool {
        self.stage == Stage::Delay
    }

    pub fn is_slicing(&self) -> bool {
        self.stage == Stage::Duration && self.schedule.always_on.is_some()
    }

    pub fn is_over(&self) -> bool {
        self.stage == Stage::Over || self.counter.as_ref().is_some_and(Counter::is_over)
    }

    pub fn end(&mut self) {
        (self.stage, self.stage_timer, self.slice_timer) = (Stage::Over, Timer::Never, Timer::Never);
    }

    /// `None` while nothing is counted.
    pub fn counter(&mut self) -> Option<&mut Counter> {
        self.counter.as_mut().filter(|_| self.stage == Stage::Duration)
    }

    pub fn counted(&self) -> u64 {
        self.counter.as_ref().map_or(0, |counter| counter.begun)
    }

    pub fn start_timers(&mut self, now: Instant) {
        self.stage_timer.start(now);
        self.slice_timer.start(now);
    }

    pub fn deadline(&self) -> Option<Instant> {
        [self.stage_timer, self.slice_timer].into_iter().filter_map(Timer::deadline).min()
    }

    /// Takes one step at most, so that a process that was suspended skips no capture.
    pub fn advance(&mut self, now: Instant) {
        if self.stage_timer.has_run_out(now) {
            if self.is_delayed() { self.begin_duration() } else { self.end_duration() }
        } else if self.slice_timer.has_run_out(now) {
            let (want, length) = match self.slice {
                Want::Off => (Want::WarmUp, self.slice_warm_up()),
                Want::WarmUp => (Want::Record, self.schedule.slice),
                // Gaps of one length would keep step with a periodic workload. The shortest is half the mean.
                Want::Record => (Want::Off, self.mean_gap() / 2 + self.part_of_mean_gap() - self.slice_warm_up()),
            };
            (self.slice, self.slice_timer) = (want, Timer::Set(length));
        }
    }

    fn begin_duration(&mut self) {
        (self.stage, self.stage_timer) = (Stage::Duration, self.schedule.duration.map_or(Timer::Never, Timer::Set));
        if self.is_slicing() {
            self.slice_timer = Timer::Set(self.part_of_mean_gap());
        }
    }

    fn end_duration(&mut self) {
        self.durations_done = self.durations_done.saturating_add(1);
        match self.schedule.repeat.filter(|_| self.counter.is_none()) {
            Some(Repeat::Times(times)) if self.durations_done == times => self.end(),
            Some(_) => (self.stage, self.stage_timer) = (Stage::Delay, Timer::Set(self.schedule.delay)),
            None => self.end(),
        }
    }

    fn mean_gap(&self) -> Duration {
        self.schedule.always_on.map_or(Duration::ZERO, |share| self.schedule.slice.mul_f64(1.0 / share - 1.0))
    }

    fn part_of_mean_gap(&mut self) -> Duration {
        Duration::from_nanos(self.random.below(self.mean_gap().as_nanos() as u64))
    }

    fn slice_warm_up(&self) -> Duration {
        SLICE_WARM_UP.min(self.mean_gap() / 4)
    }
}

#[cfg(test)]
mod tests {
    use std::ops::Range;

    use super::*;

    /// The first captures, in milliseconds, if every start takes `start_ms`.
    fn captures(options: &str, most: usize, start_ms: u64) -> Vec<Range<u128>> {
        let schedule = gpuprof_options::Options::parse(options, []).unwrap().schedule;
        let (mut plan, zero) = (Plan::new(&schedule, 1), Instant::now());
        let (mut now, mut found) = (zero, Vec::new());
        while found.len() < most {
            let is_recording = plan.want() == Want::Record;
            now += Duration::from_millis(start_ms * u64::from(is_recording));
            plan.start_timers(now);
            let Some(deadline) = plan.deadline() else { break };
            found.extend(is_recording.then(|| (now - zero).as_millis()..(deadline - zero).as_millis()));
            now = deadline;
            plan.advance(now);
        }
        found
    }

    #[test]
    fn a_delay_and_a_duration_repeat_and_a_slow_start_shortens_no_capture() {
        assert_eq!(captures("delay=1s,duration=2s,repeat=2", 9, 10), [1010..3010, 4020..6020]);
        assert_eq!(captures("duration=2s", 9, 0).len(), 1);
        assert_eq!(captures("delay=1s,duration=2s,repeat=forever", 9, 0).len(), 9);
    }

    #[test]
    fn slices_take_their_share_and_stay_inside_the_duration() {
        for (options, share) in [("always_on=1%", 0.01), ("always_on=50%,slice=10ms", 0.5)] {
            let slices = captures(options, 100_000, 0);
            let recorded: u128 = slices.iter().map(|slice| slice.end - slice.start).sum();
            assert!((recorded as f64 / slices[99_999].end as f64 / share - 1.0).abs() < 0.01, "{options}");
        }
        let slices = captures("always_on=10%,delay=1min,duration=1min", 1000, 0);
        assert!(slices.len() > 15 && slices.iter().all(|slice| 60_000 <= slice.start && slice.end <= 120_000));
    }

    #[test]
    fn slices_fall_evenly_on_the_phases_of_a_periodic_workload() {
        let slices = captures("always_on=1%", 100_000, 0);
        // The slices' own mean period, its multiples and fractions, and a job that runs each minute.
        for period in [25_000, 50_000, 12_500, 24_750, 1_000, 60_000] {
            let mut tenths = [0; 10];
            slices.iter().for_each(|slice| tenths[(slice.start % period * 10 / period) as usize] += 1);
            assert!(tenths.iter().all(|count| (9_500..10_500).contains(count)), "{period}: {tenths:?}");
        }
    }
}
