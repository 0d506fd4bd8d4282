//! Sets off a dump when a region passes its limit, or a GPU allocation fails. This runs on the drain thread.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use gpuprof_format::flight::{Reason, SlowCall};
use gpuprof_format::loss::Loss;
use gpuprof_format::record::{Record, ThreadId};

use super::failures::Failures;
use super::slow::SlowRegions;
use super::{Extent, Request, STATUS};
use crate::console::say;
use crate::guard::{in_session, spawn};
use crate::session::Session;
use crate::store::{Hold, Watcher};

/// A slow call is waited for this long, so that the dump shows all of it.
const END_WAIT_NS: u64 = 2_000_000_000;
/// The program is short of time already, but a dump must not starve beside it.
const NICENESS: i32 = 5;
const POLL: Duration = Duration::from_millis(5);

static UNDER_WAY: AtomicUsize = AtomicUsize::new(0);

/// Each kind has a limit of its own, so that slow regions can't hide a failed allocation.
#[derive(Default)]
struct Trigger {
    last_fired: Option<u64>,
    writer: Option<JoinHandle<()>>,
}

impl Trigger {
    fn fires(&mut self, time: u64, session: &Session) -> bool {
        let every = session.options.flight.dump_every.as_nanos() as u64;
        let fires = self.last_fired.is_none_or(|last| time.saturating_sub(last) >= every)
            && self.writer.as_ref().is_none_or(JoinHandle::is_finished);
        if fires {
            self.last_fired = Some(time);
        } else {
            skip(session);
        }
        fires
    }

    fn start_writer(&mut self, session: &'static Session, reason: Reason, hold: Hold) {
        UNDER_WAY.fetch_add(1, Ordering::SeqCst);
        let write = move |_| {
            // SAFETY: no pointers. On Linux this is for the calling thread, and the children that it starts.
            unsafe { libc::nice(NICENESS) };
            in_session(|_| write_and_tell(session, reason));
            drop(hold);
            UNDER_WAY.fetch_sub(1, Ordering::SeqCst);
        };
        match spawn("gpuprof-dump", write) {
            Ok(writer) => self.writer = Some(writer),
            Err(cause) => {
                UNDER_WAY.fetch_sub(1, Ordering::SeqCst);
                say(format_args!("there is no dump, because {cause}"));
            }
        }
    }
}

fn skip(session: &Session) {
    session.count(Loss::DumpsSkipped);
    STATUS.lock().skipped += 1;
}

fn write_and_tell(session: &'static Session, reason: Reason) {
    let milliseconds = |nanoseconds: u64| (nanoseconds / 1000) as f64 / 1000.0;
    let event = match reason {
        Reason::Slow(SlowCall { name, limit, .. }) => {
            let name = session.names.text(name).unwrap_or_default();
            format!("{name} passed its limit of {} ms", milliseconds(limit))
        }
        _ => "a GPU allocation failed".into(),
    };
    match super::write(session, Request { reason, extent: Extent::Kept, export: true }) {
        Ok(folder) => say(format_args!("{event}; the dump is in {}", folder.display())),
        Err(cause) => say(format_args!("{event}, but there is no dump: {cause}")),
    }
}

pub struct Triggers {
    session: &'static Session,
    regions: SlowRegions,
    failures: Failures,
    on_slow: Trigger,
    on_failure: Trigger,
    /// The call that has set off a dump, until it ends.
    awaited: Option<(SlowCall, Hold)>,
}

impl Triggers {
    pub fn new(session: &'static Session) -> Self {
        Self {
            session,
            regions: SlowRegions::new(&session.options.flight.dump_slow),
            failures: Failures::default(),
            on_slow: Trigger::default(),
            on_failure: Trigger::default(),
            awaited: None,
        }
    }

    fn passed_limit(&mut self, call: SlowCall) {
        if self.awaited.is_some() {
            skip(self.session);
        } else if self.on_slow.fires(call.start + call.limit, self.session) {
            self.awaited = Some((call, Hold::at(call.start)));
        }
    }

    fn dump_awaited_if(&mut self, is_due: impl FnOnce(&SlowCall) -> bool) {
        if let Some((call, hold)) = self.awaited.take_if(|(call, _)| is_due(call)) {
            self.on_slow.start_writer(self.session, Reason::Slow(call), hold);
        }
    }

    fn failed(&mut self, time: u64, bytes: u64) {
        if self.session.options.flight.dump_oom && self.on_failure.fires(time, self.session) {
            self.on_failure.start_writer(self.session, Reason::OutOfMemory { bytes }, Hold::at(time));
        }
    }

    /// Of several calls, the one that passed its limit first sets off the dump, whichever ends first.
    fn look_for_overdue(&mut self, time: u64) {
        self.regions.overdue(time).into_iter().for_each(|call| self.passed_limit(call));
    }
}

impl Watcher for Triggers {
    fn record(&mut self, time: u64, thread: ThreadId, record: Record<'_>) {
        if self.regions.may_be_overdue(time) {
            self.look_for_overdue(time);
        }
        let names = &self.session.names;
        if let Some(ended) = self.regions.record(time, thread, record, |name| names.text(name))
            && let Some((call, _)) = &mut self.awaited
            && (call.thread, call.start) == (ended.thread, ended.start)
        {
            call.end = Some(time);
        }
        if let Some(bytes) = self.failures.record(time, thread, record) {
            self.failed(time, bytes);
        }
    }

    fn caught_up(&mut self, time: u64) {
        self.look_for_overdue(time);
        self.dump_awaited_if(|call| call.end.is_some() || time > call.start + call.limit + END_WAIT_NS);
        self.failures.unanswered(time).into_iter().for_each(|bytes| self.failed(time, bytes));
    }

    fn stopped(&mut self, time: u64) {
        self.look_for_overdue(time);
        self.regions.forget_open();
        self.dump_awaited_if(|_| true);
        self.failures.unanswered(u64::MAX).into_iter().for_each(|bytes| self.failed(time, bytes));
    }
}

/// For the end of the process, which a failed allocation often is: the dumps that are due are written first.
pub fn finish(session: &Session) {
    if session.options.flight.is_on() && session.drain.snapshot().is_ok() {
        let deadline = Instant::now() + super::longest(session);
        while UNDER_WAY.load(Ordering::SeqCst) > 0 && Instant::now() < deadline {
            std::thread::sleep(POLL);
        }
    }
}
