//! Ends a capture when its time is up, whatever has become of the client that started it.

use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex, MutexGuard};

use crate::guard::{in_session, spawn};
use crate::session::Session;

/// The thread lives while this is set.
static ALARM: Mutex<Option<Alarm>> = Mutex::new(None);
static MOVED: Condvar = Condvar::new();

#[derive(Clone, Copy, PartialEq)]
struct Alarm {
    capture: u32,
    time: Instant,
}

/// Takes the place of an earlier capture's time, so call it in the order of the starts.
pub fn stop_after(capture: u32, duration: Duration) -> Result<(), String> {
    let mut alarm = ALARM.lock();
    match *alarm {
        None => _ = spawn("gpuprof-timer", run)?,
        Some(_) => _ = MOVED.notify_one(),
    }
    *alarm = Some(Alarm { capture, time: Instant::now() + duration });
    Ok(())
}

pub fn time_left(capture: u32) -> Option<Duration> {
    let alarm = ALARM.lock().filter(|alarm| alarm.capture == capture)?;
    Some(alarm.time.saturating_duration_since(Instant::now()))
}

fn run(session: &'static Session) {
    let mut alarm = ALARM.lock();
    while let Some(next) = *alarm {
        if Instant::now() < next.time {
            MOVED.wait_until(&mut alarm, next.time);
        } else {
            MutexGuard::unlocked(&mut alarm, || in_session(|_| session.capture.stop_if(session, next.capture)));
            alarm.take_if(|alarm| *alarm == next);
        }
    }
}
