//! Where events come from, other than Java's hooks. A new vendor adds a folder and a line here.

mod cuda;
mod gpu_call;
mod inspect;
pub mod jvm;
pub mod markers;
mod nvtx;
pub mod rocm;
mod torch;
mod totals;

use std::env;
use std::path::Path;
use std::sync::atomic::{AtomicU32, Ordering};

use crate::guard::in_session;
use crate::session::Session;
use crate::{attachment, environment};
pub use cuda::choose_cupti;
pub use totals::{Totals, totals};

pub trait Source: Sync {
    /// Before `main`: arrange to hear of the vendor's start-up, without causing it.
    fn prepare(&self, session: &'static Session);
    /// Whatever the program does after this returns is recorded.
    fn start(&self, _session: &'static Session) {}
    /// Before a start that may come much later, or never. A stop follows either way, but not after each start.
    fn warm_up(&self, session: &'static Session) {
        self.start(session);
    }
    /// After a start, with `sync=on`: waits a bounded time for all queued work, traced or not.
    fn await_device(&self, _session: &'static Session) {}
    /// Writes the work that has been queued so far, within a bounded time, and goes on recording.
    fn flush(&self, _session: &'static Session) {}
    /// Writes what readers would not accept after the stop.
    fn before_stop(&self, _session: &'static Session) {}
    /// Writes what is still on its way, within a bounded time.
    fn stop(&self, _session: &'static Session) {}
    /// The process is exiting, and recording has stopped.
    fn close(&self, _session: &'static Session) {}
    /// The program may have loaded a native library. Called often, so it must be quick if not.
    fn libraries_changed(&self, _session: &'static Session) {}
}

pub static SOURCES: [&dyn Source; 7] =
    [&cuda::LateStart, &cuda::SOURCE, &rocm::Rocm, &nvtx::Nvtx, &markers::Markers, &torch::SOURCE, &jvm::Jvm];

static SEARCHING: AtomicU32 = AtomicU32::new(0);

/// A source starts or stops waiting for a library that may take no time to load.
fn searching(starts: bool) {
    SEARCHING.fetch_add(if starts { 1 } else { u32::MAX }, Ordering::Relaxed);
}

/// For the moments between loading a library and using it: a native method's first call, and a region's start.
#[cold]
pub fn look_for_libraries() {
    in_session(|session| SOURCES.iter().for_each(|source| source.libraries_changed(session)));
}

/// Whether every region must look, and not only one in a while.
#[inline]
pub fn is_searching() -> bool {
    SEARCHING.load(Ordering::Relaxed) > 0
}

/// The library that another tool has put in an injection variable. Ours, from a parent JVM, doesn't count.
fn other_injection(variable: &str, session: &Session) -> Option<String> {
    let ours = session.installation.library.file_name();
    let library =
        env::var_os(variable).filter(|library| !library.is_empty() && Path::new(library).file_name() != ours)?;
    Some(library.to_string_lossy().into())
}

/// Has the vendor's library load this one, and call its entry point, when it starts. A timed attach leaves no trace.
fn inject(variable: &str, session: &Session) {
    if !attachment::has_own_store(session) {
        environment::set(variable, &session.installation.library);
    }
}
