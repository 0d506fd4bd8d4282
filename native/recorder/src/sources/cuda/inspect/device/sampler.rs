//! A thread that reads one source of one device. A call that hangs then holds up nothing else.

use std::error::Error;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use gpuprof_options::Inspection;

use super::super::vendor::notice_once;
use super::super::{Env, callback};

/// It has the cause and the fix, and ends the probe.
pub type Failure = Box<dyn Error>;

pub trait Probe: Sized {
    /// In the plural, for messages.
    const WHAT: &str;
    const THREAD: &str;

    fn is_asked_for(options: &Inspection) -> bool;
    /// `None` if there is nothing to read, and the user has been told why.
    fn open(env: Env, device: u32) -> Result<Option<Self>, Failure>;
    fn start(&mut self) -> Result<(), Failure>;
    /// How long to wait before the next read.
    fn pause(&self) -> Duration;
    fn read(&mut self) -> Result<(), Failure>;
    /// Writes what is left.
    fn stop(&mut self) -> Result<(), Failure>;
}

/// The sender is dropped when it is done.
enum Request {
    Start(Sender<()>),
    Stop(Sender<()>),
}

pub struct Sampler {
    requests: Sender<Request>,
    subject: String,
}

pub struct Pending {
    done: Receiver<()>,
    if_late: String,
}

impl Sampler {
    pub fn spawn<P: Probe>(env: Env, device: u32) -> Option<Self> {
        if !P::is_asked_for(env.options()) {
            return None;
        }
        let (requests, queue) = mpsc::channel();
        let subject = format!("the {} of GPU {device}", P::WHAT);
        let off = format!("{subject} are not sampled");
        let run = move |env: Env| match P::open(env, device) {
            Ok(None) => {}
            Ok(Some(probe)) => {
                let mut waiting = None;
                if let Err(cause) = serve(probe, &queue, &mut waiting) {
                    env.session.notice(format!("{off} from here on: {cause}"));
                }
            }
            Err(cause) => env.session.notice(format!("{off}: {cause}")),
        };
        // As a hook, so that the driver calls that CUPTI may make here are not taken for the program's.
        match std::thread::Builder::new().name(P::THREAD.into()).spawn(move || callback::as_hook(run)) {
            Ok(_) => return Some(Self { requests, subject }),
            Err(error) => env.session.notice(format!("no thread could start for {subject}: {error}; raise the limit")),
        }
        None
    }

    pub fn start(&self) -> Pending {
        self.ask(Request::Start, "at the start, so the first are missing")
    }

    pub fn stop(&self) -> Pending {
        self.ask(Request::Stop, "at the stop, so the last are missing")
    }

    fn ask(&self, request: fn(Sender<()>) -> Request, if_late: &str) -> Pending {
        let (sender, done) = mpsc::channel();
        let _ = self.requests.send(request(sender));
        let if_late = format!("{} did not come in time {if_late}; see whether nvidia-smi answers", self.subject);
        Pending { done, if_late }
    }
}

impl Pending {
    pub fn wait(self, env: Env, deadline: Instant) {
        if self.done.recv_timeout(deadline.saturating_duration_since(Instant::now())) == Err(RecvTimeoutError::Timeout)
        {
            notice_once(env, self.if_late);
        }
    }
}

/// `waiting` outlives a failure, so that a stop returns only once the user has been told of it.
fn serve(mut probe: impl Probe, queue: &Receiver<Request>, waiting: &mut Option<Sender<()>>) -> Result<(), Failure> {
    let mut is_on = false;
    loop {
        match queue.recv_timeout(if is_on { probe.pause() } else { Duration::MAX }) {
            Ok(Request::Start(_done)) if !is_on => is_on = probe.start().map(|()| true)?,
            Ok(Request::Start(_)) => {}
            Ok(Request::Stop(sender)) => {
                *waiting = Some(sender);
                if std::mem::take(&mut is_on) {
                    probe.stop()?;
                }
                *waiting = None;
            }
            Err(RecvTimeoutError::Timeout) => probe.read()?,
            Err(RecvTimeoutError::Disconnected) => return Ok(()),
        }
    }
}
