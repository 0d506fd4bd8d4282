//! What a start or a stop by hand does if there is a schedule.
//!
//! With `start=manual`, they begin and end the schedule. Otherwise a start records everything until the next stop,
//! after which the schedule goes on; and a stop without a start pauses it.

use super::runner::{RUNNER, Runner, is_running};
use super::words;
use crate::session::Session;

/// Returns what [`stop`] can tell this start by, or `None` if nothing has changed.
pub fn start(session: &'static Session) -> Option<u32> {
    let mut runner = RUNNER.lock();
    if session.options.manual_start {
        return (!is_running() && runner.begin(session)).then(|| ticket(&runner));
    }
    if runner.takeover.is_some() {
        return None;
    }
    runner.step_aside(session);
    runner.takeover = session.capture.open(session, None);
    report(&runner, session);
    runner.takeover
}

/// With `only`, it ends nothing but what that start began.
pub fn stop(session: &'static Session, only: Option<u32>) -> bool {
    let mut runner = RUNNER.lock();
    let is_meant = |started: u32| only.is_none_or(|only| only == started);
    let changed = if session.options.manual_start {
        let ends = is_running() && is_meant(ticket(&runner));
        runner.plan.iter_mut().filter(|_| ends).for_each(|plan| plan.end());
        ends
    } else if runner.takeover.take_if(|capture| is_meant(*capture)).is_some() {
        session.capture.shut(session);
        // A start that ends by itself, as that of `gpuprof attach`, leaves things as it found them.
        runner.is_paused &= only.is_some();
        runner.alarm.cool_at(Some(std::time::Instant::now()));
        true
    } else {
        only.is_none() && is_running() && !std::mem::replace(&mut runner.is_paused, true)
    };
    if changed {
        runner.follow(session);
        report(&runner, session);
    }
    drop(runner);
    // Whoever stops by hand expects the GPU's work to be recorded on return.
    if changed {
        super::timer::cool_now(session);
    }
    changed
}

/// Even, unlike the number of any capture.
fn ticket(runner: &Runner) -> u32 {
    runner.run.wrapping_mul(2)
}

fn report(runner: &Runner, session: &Session) {
    match (runner.takeover, runner.is_paused) {
        _ if !is_running() => {}
        (Some(_), _) => words::report(session, false, "gives way to a start by hand, until the next stop"),
        (None, true) => words::report(session, false, "was paused by a stop; a start and a stop resume it"),
        (None, false) => words::report(session, true, "is running"),
    }
}
