//! The session of each device's last counted launch. Opening one takes a hundred times as long as using it again.

use std::time::Duration;

use cupti_sys::profiler::RangeSession;
use parking_lot::Mutex;

use super::super::{Context, gate, vendor};

/// For a graph capture to end, which closing could spoil.
const STOP_WAITS: Duration = Duration::from_secs(1);

static IDLE: Mutex<Vec<IdleSession>> = Mutex::new(Vec::new());

pub struct IdleSession {
    pub context: Context,
    /// Its configuration's place in the schedule.
    pub group: usize,
    pub session: RangeSession,
}

impl IdleSession {
    pub fn take(device: u32) -> Option<Self> {
        take_if(|idle| idle.context.device == device)
    }

    pub fn keep(self) {
        IDLE.lock().push(self);
    }

    pub fn close(self) {
        let Self { context, session, .. } = self;
        if let Ok(contexts) = vendor::contexts() {
            // SAFETY: a session is closed before its context is destroyed.
            unsafe { contexts.with_current(context.handle(), || drop(session)) };
        }
    }
}

fn take_if(wanted: impl Fn(&IdleSession) -> bool) -> Option<IdleSession> {
    let mut sessions = IDLE.lock();
    sessions.iter().position(wanted).map(|place| sessions.swap_remove(place))
}

pub fn close_of(context: Context) {
    take_if(|idle| idle.context == context).into_iter().for_each(IdleSession::close);
}

/// Leaves them open if a graph is being captured all the while.
pub fn close_all() {
    if !IDLE.lock().is_empty()
        && let Some(_no_captures) = gate::hold_off_captures(STOP_WAITS)
    {
        let _alone = gate::pick();
        std::iter::from_fn(|| take_if(|_| true)).for_each(IdleSession::close);
    }
}
