//! The control socket, through which the JVM's user starts, stops and dumps the recording from outside.
//!
//! One thread sleeps in `accept`, and each connection gets its own, so a client that hangs holds up nobody.

mod clients;
pub mod commands;
mod connection;
mod endpoint;
mod gpus;
mod jmx;
mod timer;

use std::io::{self, ErrorKind};
use std::mem;
use std::os::unix::net::UnixListener;
use std::sync::OnceLock;
use std::thread;
use std::time::Duration;

use gpuprof_format::journal::{Entry, SourceState};

use crate::guard::spawn;
use crate::session::Session;
use endpoint::Endpoint;

/// When the process is out of descriptors, the waiting client would wake us again at once.
const RETRY_AFTER: Duration = Duration::from_millis(200);

static ENDPOINT: OnceLock<Option<Endpoint>> = OnceLock::new();

/// What the options ask for at the agent's start.
pub fn begin(session: &'static Session) {
    if session.options.control {
        open(session);
    }
    if session.options.jmx
        && let Err(cause) = jmx::register()
    {
        session.notice(cause);
    }
}

/// A client can connect once this returns. Only the first call does anything.
pub fn open(session: &'static Session) {
    ENDPOINT.get_or_init(|| {
        let endpoint = listen(session);
        if let Err(cause) = &endpoint {
            session.notice(format!("`gpuprof ctl` can't reach this JVM: {cause}"));
            describe(session, false, cause.clone());
        }
        endpoint.ok()
    });
}

/// At exit.
pub fn close() {
    ENDPOINT.get().into_iter().flatten().for_each(Endpoint::remove);
}

fn listen(session: &'static Session) -> Result<Endpoint, String> {
    let (endpoint, listener) = Endpoint::create(&session.folder)?;
    let neighbours = endpoint.parent();
    let started = spawn("gpuprof-control", move |session| {
        endpoint::remove_abandoned(&neighbours);
        accept(listener, session);
    });
    started.inspect_err(|_| endpoint.remove())?;
    Ok(endpoint)
}

fn describe(session: &Session, on: bool, detail: String) {
    session.note(Entry::Source(SourceState { name: "control".into(), gpu: false, on, detail }));
}

fn accept(listener: UnixListener, session: &'static Session) {
    loop {
        match listener.accept() {
            Ok((stream, _)) => connection::welcome(stream),
            Err(error) if is_passing(&error) => thread::sleep(RETRY_AFTER),
            Err(error) => {
                // If the program has closed the descriptor, its number may be one of the program's by now.
                mem::forget(listener);
                return describe(session, false, format!("the socket failed: {error}"));
            }
        }
    }
}

fn is_passing(error: &io::Error) -> bool {
    error.kind() == ErrorKind::ConnectionAborted
        || matches!(error.raw_os_error(), Some(libc::EMFILE | libc::ENFILE | libc::ENOBUFS | libc::ENOMEM))
}
