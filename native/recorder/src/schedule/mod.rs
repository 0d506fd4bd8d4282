//! Starts and stops that the options ask for.
//!
//! A [`plan`] says what is wanted, and the [`runner`] makes the capture follow it. The plan moves on by the
//! [`timer`], and by the steps and regions that [`watch`] sees. Those start and stop on the program's own thread,
//! since nothing else is exact; but waiting for the GPU after a stop is left to the timer's.

mod counter;
pub mod manual;
mod plan;
mod runner;
mod timer;
pub mod watch;
mod words;

pub use runner::is_running;
pub use words::why_nothing_is_recorded;

use crate::session::Session;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Want {
    Off,
    /// The sources run, and nothing is recorded.
    WarmUp,
    Record,
}

/// Before `main`: records, begins the schedule or waits for a start, as the options say.
pub fn begin(session: &'static Session) {
    match (session.options.manual_start, session.options.schedule.is_on()) {
        (true, true) => words::report(session, false, "waits for a start"),
        (true, false) => {}
        (false, true) => _ = runner::RUNNER.lock().begin(session),
        (false, false) => _ = session.capture.start(session),
    }
}

/// At exit, before the capture closes.
pub fn close(session: &'static Session) {
    if session.options.schedule.is_on() {
        words::tell_if_unfinished(session);
    }
}
