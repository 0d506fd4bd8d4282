//! Keeps our faults out of the program.

use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;
use std::thread::{Builder, JoinHandle};

use gpuprof_format::loss::Loss;

use crate::console::say;
use crate::session::{self, Session};

/// Makes the first panic one line, and later ones silent.
pub fn report_first_panic() {
    static REPORTED: Once = Once::new();
    panic::set_hook(Box::new(|panic| {
        REPORTED.call_once(|| say(format_args!("internal fault, please report it; the program runs on: {panic}")));
    }));
}

/// Runs the body of an entry point. Does nothing in a process that has the library but no agent,
/// such as a child that inherited our injection variables.
#[inline(always)]
pub fn in_session<R>(body: impl FnOnce(&'static Session) -> R) -> Option<R> {
    let session = session::current()?;
    panic::catch_unwind(AssertUnwindSafe(|| Some(body(session)))).unwrap_or_else(|_| {
        session.count(Loss::RecorderFaults);
        None
    })
}

/// Starts a thread of ours. The error has the cause and the fix.
pub fn spawn(name: &str, body: impl FnOnce(&'static Session) + Send + 'static) -> Result<JoinHandle<()>, String> {
    let thread = Builder::new().name(name.into()).spawn(|| _ = in_session(body));
    thread.map_err(|error| format!("a thread could not start: {error}; raise the limit"))
}
