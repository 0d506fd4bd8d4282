//! One client: its requests in turn, each under a limit of size and time.

use std::io::{self, BufReader, ErrorKind, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::time::{Duration, Instant};

use gpuprof_control::message::{Prepared, Registered, Reply, Request};
use gpuprof_control::peer;
use gpuprof_control::wire::{self, Line};
use serde::Serialize;

use super::clients::{MOST_CLIENTS, Seat, Standing};
use super::{commands, jmx};
use crate::attachment;
use crate::guard::{in_session, spawn};
use crate::session::Session;

/// For a whole request to arrive, and for a whole reply to be taken.
const PATIENCE: Duration = Duration::from_secs(10);

/// On the thread that accepts, so it never waits for the client.
pub fn welcome(stream: UnixStream) {
    let stream = Arc::new(stream);
    if let Err(cause) = admit(&stream) {
        // A new socket's buffer has room for it.
        let _ = Timed::new(&stream).write_all(&refusal(cause));
    }
}

fn admit(stream: &Arc<UnixStream>) -> Result<(), String> {
    // The folder keeps others out, but only as long as nobody changes its mode.
    if !peer::of(stream).is_ok_and(|peer| [peer::own_uid(), 0].contains(&peer.uid)) {
        return Err("only the JVM's user and root can control it".into());
    }
    let seat = Seat::take(stream)
        .ok_or_else(|| format!("the JVM is serving {MOST_CLIENTS} other clients; try again when they are done"))?;
    spawn("gpuprof-client", move |session| {
        Connection { session, started: None, holds: false, command: "gpuprof ctl" }.serve(&seat)
    })
    .map(drop)
}

struct Connection {
    session: &'static Session,
    /// The last capture that it started.
    started: Option<u32>,
    /// Whether that capture ends with it.
    holds: bool,
    /// Who a dump says has asked for it.
    command: &'static str,
}

impl Connection {
    fn serve(mut self, seat: &Seat) {
        let mut input = BufReader::new(Timed::new(seat.stream()));
        loop {
            input.get_mut().deadline = (!self.holds).then(|| Instant::now() + PATIENCE);
            let (reply, goes_on) = match wire::read_line(&mut input, wire::MAX_REQUEST) {
                Ok(Line::Whole(line)) => {
                    seat.serving();
                    (wire::decode_request(&line).map_or_else(refusal, |request| self.answer(request)), true)
                }
                Ok(Line::TooLong) => (refusal(wire::too_long()), false),
                Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut) => {
                    (refusal(format!("no whole request came in {PATIENCE:?}; end it with a line break")), false)
                }
                Ok(Line::End) | Err(_) => return,
            };
            seat.waiting(self.standing());
            if Timed::new(seat.stream()).write_all(&reply).is_err() || !goes_on {
                return;
            }
        }
    }

    fn answer(&mut self, request: Request) -> Vec<u8> {
        let reply = in_session(|session| match request {
            Request::Status { gpus } => reply(Ok(commands::status(session, gpus))),
            Request::Prepare { options } => {
                self.command = "gpuprof attach";
                reply(attachment::prepare(session, &options).map(|notes| Prepared { notes }))
            }
            Request::Start(start) => reply(commands::start(session, &start).map(|started| {
                self.holds = start.hold || (self.holds && started.is_none());
                self.started = started.or(self.started);
                commands::changed(session, started.is_some())
            })),
            Request::Stop {} => reply(Ok(commands::changed(session, session.capture.stop(session)))),
            Request::Release {} => reply(Ok(commands::changed(session, self.release()))),
            Request::Dump(dump) => reply(commands::dump(session, &dump, self.command)),
            Request::Jmx {} => reply(jmx::register().map(|()| Registered { name: jmx::NAME.into() })),
        });
        reply.unwrap_or_else(|| refusal("gpuprof had an internal fault; please report it".into()))
    }

    fn standing(&self) -> Standing {
        match (self.holds, self.started) {
            (false, _) => Standing::Plain,
            (true, None) => Standing::Watching,
            (true, Some(_)) => Standing::Holding,
        }
    }

    fn release(&mut self) -> bool {
        self.started.take().is_some_and(|capture| self.session.capture.stop_if(self.session, capture))
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        if self.holds {
            in_session(|_| self.release());
        }
    }
}

fn reply(result: Result<impl Serialize, String>) -> Vec<u8> {
    wire::encode(&Reply::from(result))
}

fn refusal(cause: String) -> Vec<u8> {
    wire::encode(&Reply::<()>::Error(cause))
}

/// A socket's own time limit begins anew with each byte.
struct Timed<'s> {
    stream: &'s UnixStream,
    deadline: Option<Instant>,
}

impl<'s> Timed<'s> {
    fn new(stream: &'s UnixStream) -> Self {
        Self { stream, deadline: Some(Instant::now() + PATIENCE) }
    }

    fn time_left(&self) -> io::Result<Option<Duration>> {
        match self.deadline.map(|deadline| deadline.saturating_duration_since(Instant::now())) {
            Some(Duration::ZERO) => Err(ErrorKind::TimedOut.into()),
            left => Ok(left),
        }
    }
}

impl Read for Timed<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.stream.set_read_timeout(self.time_left()?)?;
        self.stream.read(buffer)
    }
}

impl Write for Timed<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.stream.set_write_timeout(self.time_left()?)?;
        // SAFETY: the pointer comes with its length. The flag spares the program a SIGPIPE when the client has gone.
        let sent =
            unsafe { libc::send(self.stream.as_raw_fd(), bytes.as_ptr().cast(), bytes.len(), libc::MSG_NOSIGNAL) };
        usize::try_from(sent).map_err(|_| io::Error::last_os_error())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
