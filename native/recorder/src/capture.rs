//! Starting and stopping.

use std::sync::atomic::{AtomicU32, Ordering};

use gpuprof_format::journal::Entry;
use parking_lot::Mutex;

use crate::clock;
use crate::jvm::switch;
use crate::memory;
use crate::session::Session;
use crate::sources::SOURCES;

#[derive(Default)]
pub struct Capture {
    /// Counts starts and stops, so it is odd while recording.
    changes: AtomicU32,
    /// Orders starts and stops. True once the process is exiting.
    closed: Mutex<bool>,
}

impl Capture {
    /// While recording, a number that is not zero and differs from that of the captures before.
    #[inline]
    pub fn current(&self) -> Option<u32> {
        Some(self.changes.load(Ordering::Relaxed)).filter(|changes| changes % 2 == 1)
    }

    pub fn ever_started(&self) -> bool {
        self.changes.load(Ordering::Relaxed) > 0
    }

    /// On any thread. Returns the new capture's number, or `None` if recording was on or the process is exiting.
    pub fn start(&self, session: &'static Session) -> Option<u32> {
        let closed = self.closed.lock();
        if *closed || self.current().is_some() {
            return None;
        }
        SOURCES.iter().for_each(|source| source.start(session));
        session.note(Entry::Start { time: clock::now() });
        memory::driver::restate_after(|| _ = self.changes.fetch_add(1, Ordering::SeqCst));
        switch::update(session);
        self.current()
    }

    /// Returns once the GPU work queued so far is recorded, or `gpu_wait` has passed. False if recording was off.
    pub fn stop(&self, session: &'static Session) -> bool {
        self.stop_when(session, |_| true)
    }

    /// Stops only the capture of this number, and none that somebody else has started since.
    #[allow(dead_code)]
    pub fn stop_if(&self, session: &'static Session, number: u32) -> bool {
        self.stop_when(session, |current| current == number)
    }

    fn stop_when(&self, session: &'static Session, is_meant: impl FnOnce(u32) -> bool) -> bool {
        let closed = self.closed.lock();
        if !self.current().is_some_and(is_meant) {
            return false;
        }
        SOURCES.iter().for_each(|source| source.before_stop(session));
        self.changes.fetch_add(1, Ordering::SeqCst);
        session.note(Entry::Stop { time: clock::now() });
        // At exit, the JVM may hold a thread that calls it for good.
        if !*closed {
            switch::update(session);
        }
        SOURCES.iter().for_each(|source| source.stop(session));
        true
    }

    /// Stops for good.
    pub fn close(&self, session: &'static Session) {
        *self.closed.lock() = true;
        self.stop(session);
        SOURCES.iter().for_each(|source| source.close(session));
    }
}
