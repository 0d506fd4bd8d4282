//! Starting and stopping.
//!
//! A start has two halves: the sources warm up, and the capture opens. So has a stop: the capture shuts, and the
//! sources cool, which waits for the GPU. Only a [`schedule`] takes them apart.

use std::sync::Once;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use gpuprof_format::journal::Entry;
use gpuprof_format::loss::Loss;
use parking_lot::Mutex;

use crate::jvm::switch;
use crate::session::Session;
use crate::sources::jvm::Jvm;
use crate::sources::{SOURCES, Source};
use crate::{clock, guard, memory, schedule};

/// Starts and stops may take this part of `disk=` in a journal that no flight recorder shortens.
const JOURNAL_PART: u64 = 16;
const TOO_MANY_STARTS: &str =
    "recording starts no more, because its starts and stops have taken a sixteenth of disk=; raise that, or set keep=";
/// On top of two waits for the GPU: that of a stop which is under way, or of `sync=on`, and exit's own.
const CLOSE_ALLOWANCE: Duration = Duration::from_secs(7);
const NOT_CLOSED: &str =
    "recording did not stop in time at exit, because the GPU's libraries do not answer; the last GPU work is missing";

#[derive(Default)]
pub struct Capture {
    /// Counts starts and stops, so it is odd while recording.
    changes: AtomicU32,
    /// While a start turns Java's hooks on.
    opening: AtomicBool,
    closing: AtomicBool,
    /// Orders starts and stops.
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// Once the process is exiting.
    closed: bool,
    /// From a source's start to its stop.
    warm: bool,
}

impl Capture {
    /// While recording, a number that is not zero and differs from that of the captures before.
    #[inline]
    pub fn current(&self) -> Option<u32> {
        Some(self.changes.load(Ordering::Relaxed)).filter(|changes| changes % 2 == 1)
    }

    pub fn needs_hooks(&self) -> bool {
        // In this order, because a start clears the flag only once the capture is open.
        self.opening.load(Ordering::SeqCst) || self.changes.load(Ordering::SeqCst) % 2 == 1
    }

    /// For a source to tell its last stop from the others.
    pub fn is_closing(&self) -> bool {
        self.closing.load(Ordering::Relaxed)
    }

    pub fn ever_started(&self) -> bool {
        self.changes.load(Ordering::Relaxed) > 0
    }

    /// On any thread. Returns a number for [`Self::stop_if`], or `None` if recording was on or the process is exiting.
    /// A refusal is also told and counted.
    pub fn start(&self, session: &'static Session) -> Result<Option<u32>, &'static str> {
        static TOLD: Once = Once::new();
        let options = &session.options;
        let is_full = !options.flight.is_on() && session.journal.passing_bytes() > options.disk_bytes / JOURNAL_PART;
        if is_full && self.current().is_none() {
            session.count(Loss::StartsRefused);
            TOLD.call_once(|| session.notice(TOO_MANY_STARTS.into()));
            return Err(TOO_MANY_STARTS);
        }
        Ok(if options.schedule.is_on() { schedule::manual::start(session) } else { self.open(session, None) })
    }

    /// Returns once the GPU work queued so far is recorded, or `gpu_wait` has passed. False if recording was off.
    pub fn stop(&self, session: &'static Session) -> bool {
        self.stop_when(session, None)
    }

    /// Stops only what the start of this number began, and nothing that somebody else has started since.
    pub fn stop_if(&self, session: &'static Session, number: u32) -> bool {
        self.stop_when(session, Some(number))
    }

    fn stop_when(&self, session: &'static Session, only: Option<u32>) -> bool {
        if session.options.schedule.is_on() {
            return schedule::manual::stop(session, only);
        }
        let mut state = self.state.lock();
        let is_meant = self.current().is_some_and(|current| only.is_none_or(|only| only == current));
        if is_meant {
            self.end(session, &state);
            state.cool(session);
        }
        is_meant
    }

    /// Stops for good, in a bounded time. A call that never returns may hold any lock of a start or a stop.
    pub fn close(&self, session: &'static Session) {
        self.closing.store(true, Ordering::Relaxed);
        let limit = session.options.gpu_wait.saturating_mul(2).saturating_add(CLOSE_ALLOWANCE);
        let (running, ended) = mpsc::channel::<()>();
        let close = move |session: &'static Session| {
            session.capture.close_sources(session);
            drop(running);
        };
        if guard::spawn("gpuprof-close", close).is_err() {
            self.close_sources(session);
        } else if ended.recv_timeout(limit) == Err(RecvTimeoutError::Timeout) {
            self.close_without_gpu(session);
        }
    }

    /// The sampler must still leave the JVM, whose exit waits for it.
    fn close_without_gpu(&self, session: &'static Session) {
        if self.current().is_some() {
            Jvm.before_stop(session);
            self.mark_stop(session);
        }
        Jvm.close(session);
        session.notice(NOT_CLOSED.into());
    }

    fn close_sources(&self, session: &'static Session) {
        let mut state = self.state.lock();
        state.closed = true;
        self.end(session, &state);
        state.cool(session);
        drop(state);
        SOURCES.iter().for_each(|source| source.close(session));
    }

    /// Writes the GPU work that was queued so far, also that of a capture whose stop is still under way.
    pub fn flush(&self, session: &'static Session) {
        SOURCES.iter().for_each(|source| source.flush(session));
        drop(self.state.try_lock_for(session.options.gpu_wait));
    }

    /// Starts the sources and records nothing.
    pub fn warm_up(&self, session: &'static Session) {
        let mut state = self.state.lock();
        if !state.closed && may_idle(session) {
            state.warm(session);
            SOURCES.iter().for_each(|source| source.warm_up(session));
        }
    }

    /// A slice of always-on also stands for the time since `skipped_from`.
    pub fn open(&self, session: &'static Session, skipped_from: Option<u64>) -> Option<u32> {
        let mut state = self.state.lock();
        if state.closed || self.current().is_some() {
            return None;
        }
        state.warm(session);
        SOURCES.iter().for_each(|source| source.start(session));
        if session.options.sync {
            SOURCES.iter().for_each(|source| source.await_device(session));
        }
        if self.is_closing() {
            return None;
        }
        // Reaching the JVM can take milliseconds, in which other sources' events would have no regions.
        self.opening.store(true, Ordering::SeqCst);
        switch::update(session);
        let time = clock::now();
        if let Some(from) = skipped_from {
            session.note(Entry::Slice { time, skipped_ns: time.saturating_sub(from) });
        }
        session.note(Entry::Start { time });
        memory::driver::restate_after(|| _ = self.changes.fetch_add(1, Ordering::SeqCst));
        self.opening.store(false, Ordering::SeqCst);
        self.current()
    }

    /// Ends the capture at once. Its last GPU work is recorded by [`Self::cool`].
    pub fn shut(&self, session: &'static Session) {
        let mut state = self.state.lock();
        self.end(session, &state);
        if !may_idle(session) {
            state.cool(session);
        }
    }

    /// Stops the sources, unless they are needed again by the time that no start or stop is under way.
    pub fn cool(&self, session: &'static Session, are_unneeded: impl FnOnce() -> bool) {
        let mut state = self.state.lock();
        if self.current().is_none() && are_unneeded() {
            state.cool(session);
        }
    }

    pub fn tell_hooks(&self, session: &Session) {
        self.state.lock().tell_hooks(session);
    }

    fn end(&self, session: &'static Session, state: &State) {
        if self.current().is_none() {
            return;
        }
        if session.options.sync {
            // All that matters here is traced, so this waits for it and needs no context.
            SOURCES.iter().for_each(|source| source.flush(session));
        }
        SOURCES.iter().for_each(|source| source.before_stop(session));
        self.mark_stop(session);
        memory::tensors::forget_all();
        state.tell_hooks(session);
    }

    /// Once for each capture, even if an exit that has given up on the lock comes too.
    fn mark_stop(&self, session: &Session) {
        let stop = |changes: u32| (changes % 2 == 1).then(|| changes.wrapping_add(1));
        if self.changes.fetch_update(Ordering::SeqCst, Ordering::SeqCst, stop).is_ok() {
            session.note(Entry::Stop { time: clock::now() });
        }
    }
}

impl State {
    fn warm(&mut self, session: &Session) {
        if !std::mem::replace(&mut self.warm, true) {
            session.drain.expect_records(true);
        }
    }

    fn cool(&mut self, session: &'static Session) {
        if std::mem::take(&mut self.warm) {
            SOURCES.iter().for_each(|source| source.stop(session));
            session.drain.expect_records(false);
        }
    }

    fn tell_hooks(&self, session: &Session) {
        // At exit, the JVM may hold a thread that calls it for good.
        if !self.closed {
            switch::update(session);
        }
    }
}

/// Whether the sources may run outside a capture. What is sampled inside kernels would count as the capture's.
fn may_idle(session: &Session) -> bool {
    !session.options.inspection.is_on()
}
