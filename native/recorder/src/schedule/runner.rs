//! Makes the capture follow the plan.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::plan::Plan;
use super::timer::Alarm;
use super::{Want, watch, words};
use crate::clock;
use crate::session::Session;

/// Stopping the sources and starting them again costs the program about 20 ms, so they outlive a capture by this
/// long if a step or a region may need them again.
const LINGER: Duration = Duration::from_millis(100);
/// Otherwise, for a launch that was recorded just before the end and has yet to reach the driver.
const SHORT_LINGER: Duration = Duration::from_millis(5);
/// Each takes two lines of a journal that only the flight recorder ever shortens.
const MOST_CAPTURES: u32 = 100_000;

/// Taken before the capture's lock. It is held during a start, so that a second thread waits for the first's.
pub static RUNNER: Mutex<Runner> = Mutex::new(Runner {
    plan: None,
    run: 0,
    applied: Want::Off,
    takeover: None,
    is_paused: false,
    mark_is_recorded: None,
    captures: 0,
    skipping_since: None,
    skipped_ns: 0,
    alarm: Alarm::NEW,
});

static IS_RUNNING: AtomicBool = AtomicBool::new(false);

/// While it is, regions are followed between captures too, so that a capture knows those that are open at its start.
pub fn is_running() -> bool {
    IS_RUNNING.load(Ordering::Relaxed)
}

pub struct Runner {
    pub plan: Option<Plan<'static>>,
    /// Counts the plans.
    pub run: u32,
    applied: Want,
    /// The capture that somebody has started by hand. The plan moves on meanwhile, to no effect.
    pub takeover: Option<u32>,
    pub is_paused: bool,
    /// About the step that the last `GpuProf.step()` began. `None` before the first.
    pub mark_is_recorded: Option<bool>,
    captures: u32,
    /// The time that the next slice stands for, besides its own.
    skipping_since: Option<u64>,
    skipped_ns: u64,
    pub alarm: Alarm,
}

impl Runner {
    /// False if it can't.
    pub fn begin(&mut self, session: &'static Session) -> bool {
        if !self.alarm.ensure_thread(session) {
            return false;
        }
        // Processes that start together must not be slowed together.
        let seed = clock::now() ^ u64::from(std::process::id()) << 40;
        self.plan = Some(Plan::new(&session.options.schedule, seed));
        (self.run, self.mark_is_recorded, self.skipped_ns) = (self.run + 1, None, 0);
        set_running(session, true);
        words::report(session, true, "is running");
        self.follow(session);
        true
    }

    /// Call it after every change.
    pub fn follow(&mut self, session: &'static Session) {
        let Some(plan) = &mut self.plan else { return };
        if self.captures >= MOST_CAPTURES && self.applied != Want::Record && !session.options.flight.is_on() {
            words::too_many_captures(session, MOST_CAPTURES);
            plan.end();
        }
        if plan.is_over() {
            plan.end();
        }
        let is_in_charge = !self.is_paused && self.takeover.is_none();
        let want = if is_in_charge { plan.want() } else { Want::Off };
        let (is_over, is_slicing) = (plan.is_over(), plan.is_slicing() && is_in_charge);
        let lingers = !is_over && session.options.schedule.follows_program();
        self.apply(session, want, if lingers { LINGER } else { SHORT_LINGER });
        self.count_skipped_time(is_slicing && want != Want::Record);
        if is_over && is_running() {
            set_running(session, false);
            words::report(session, false, "is over");
        }
        if let Some(plan) = &mut self.plan {
            plan.start_timers(Instant::now());
            self.alarm.wake_by(plan.deadline());
        }
    }

    fn apply(&mut self, session: &'static Session, want: Want, linger: Duration) {
        let before = std::mem::replace(&mut self.applied, want);
        if before == want {
            return;
        }
        if before == Want::Record {
            session.capture.shut(session);
        }
        self.alarm.cool_at((want == Want::Off).then(|| Instant::now() + linger));
        match want {
            Want::Off => {}
            Want::WarmUp => session.capture.warm_up(session),
            Want::Record => {
                self.count_skipped_time(false);
                let skipped_from = clock::now().saturating_sub(std::mem::take(&mut self.skipped_ns));
                session.capture.open(session, session.options.schedule.always_on.and(Some(skipped_from)));
                self.captures = self.captures.saturating_add(1);
            }
        }
    }

    fn count_skipped_time(&mut self, goes_on: bool) {
        if self.skipping_since.is_some() != goes_on {
            let now = clock::now();
            self.skipped_ns += self.skipping_since.map_or(0, |since| now - since);
            self.skipping_since = goes_on.then_some(now);
        }
    }

    /// Ends the schedule's own capture and leaves the next to the caller.
    pub fn step_aside(&mut self, session: &'static Session) {
        self.apply(session, Want::Off, Duration::ZERO);
        self.count_skipped_time(false);
        self.alarm.cool_at(None);
    }
}

fn set_running(session: &'static Session, on: bool) {
    IS_RUNNING.store(on, Ordering::Relaxed);
    watch::set(on && session.options.schedule.follows_program());
    session.capture.tell_hooks(session);
}
