//! The thread that moves the plan on in time, and stops the sources once no capture needs them.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use parking_lot::{Condvar, MutexGuard};

use super::runner::RUNNER;
use crate::guard::spawn;
use crate::session::Session;

static WAKE: Condvar = Condvar::new();
/// Read under the capture's lock, when the runner's is no longer held: a step may have begun in between.
static SOURCES_ARE_UNNEEDED: AtomicBool = AtomicBool::new(false);

pub struct Alarm {
    has_thread: bool,
    /// When the thread next wakes by itself.
    wakes_at: Option<Instant>,
    cools_at: Option<Instant>,
}

impl Alarm {
    pub const NEW: Self = Self { has_thread: false, wakes_at: None, cools_at: None };

    pub fn ensure_thread(&mut self, session: &Session) -> bool {
        if !self.has_thread {
            match spawn("gpuprof-plan", run) {
                Ok(_) => self.has_thread = true,
                Err(cause) => session.notice(format!("the schedule does not run, because {cause}")),
            }
        }
        self.has_thread
    }

    /// Most calls wake nobody, which spares a short step the system call.
    pub fn wake_by(&mut self, time: Option<Instant>) {
        if time.is_some_and(|time| self.wakes_at.is_none_or(|planned| time < planned)) {
            self.wakes_at = time;
            WAKE.notify_one();
        }
    }

    pub fn cool_at(&mut self, time: Option<Instant>) {
        SOURCES_ARE_UNNEEDED.store(time.is_some(), Ordering::SeqCst);
        self.cools_at = time;
        self.wake_by(time);
    }
}

/// Call it without the runner's lock, which steps would wait for.
pub fn cool_now(session: &'static Session) {
    session.capture.cool(session, || SOURCES_ARE_UNNEEDED.load(Ordering::SeqCst));
}

fn run(session: &'static Session) {
    let mut runner = RUNNER.lock();
    loop {
        if let Some(plan) = &mut runner.plan {
            plan.advance(Instant::now());
        }
        runner.follow(session);
        if runner.alarm.cools_at.take_if(|time| *time <= Instant::now()).is_some() {
            MutexGuard::unlocked(&mut runner, || cool_now(session));
        }
        let deadline = runner.plan.as_ref().and_then(|plan| plan.deadline());
        runner.alarm.wakes_at = deadline.into_iter().chain(runner.alarm.cools_at).min();
        match runner.alarm.wakes_at {
            Some(time) => _ = WAKE.wait_until(&mut runner, time),
            None => WAKE.wait(&mut runner),
        }
    }
}
