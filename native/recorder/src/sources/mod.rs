//! Where events come from, other than Java's hooks. A new vendor adds a folder and a line here.

mod cuda;
pub mod nvtx;

use std::env;
use std::path::Path;

use crate::session::Session;

pub trait Source: Sync {
    /// Before `main`: arrange to hear of the vendor's start-up, without causing it.
    fn prepare(&self, session: &'static Session);
    /// Whatever the program does after this returns is recorded.
    fn start(&self, _session: &'static Session) {}
    /// Writes what is still on its way, within a bounded time.
    fn stop(&self, _session: &'static Session) {}
    /// The process is exiting, and recording has stopped.
    fn close(&self, _session: &'static Session) {}
    /// The program may have loaded a native library, and is about to call it.
    fn libraries_changed(&self, _session: &'static Session) {}
}

pub static SOURCES: [&dyn Source; 2] = [&cuda::SOURCE, &nvtx::Nvtx];

/// The library that another tool has put in an injection variable. Ours, from a parent JVM, doesn't count.
fn other_injection(variable: &str, session: &Session) -> Option<String> {
    let ours = session.installation.library.file_name();
    let library =
        env::var_os(variable).filter(|library| !library.is_empty() && Path::new(library).file_name() != ours)?;
    Some(library.to_string_lossy().into())
}

/// Has the vendor's library load this one, and call its entry point, when it starts.
fn inject(variable: &str, session: &Session) {
    // SAFETY: this runs in premain, before the program has threads that could be reading the environment.
    unsafe { env::set_var(variable, &session.installation.library) };
}
