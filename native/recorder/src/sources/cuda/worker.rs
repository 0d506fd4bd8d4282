//! The thread that flushes CUPTI, so that no thread of the program has to.

use std::io;
use std::sync::OnceLock;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::Duration;

use crate::clock;
use crate::guard::in_session;

/// CUPTI's own flushing returns full buffers only, which would keep the last work of a GPU that has gone idle.
const TICK: Duration = Duration::from_millis(250);

enum Request {
    Tick,
    Job(Box<dyn FnOnce() + Send>),
}

static REQUESTS: OnceLock<Sender<Request>> = OnceLock::new();

/// `tick` says whether it wants to run again. If not, the thread sleeps until it is asked for something.
pub fn spawn(tick: impl Fn() -> bool + Send + 'static) -> io::Result<()> {
    let (requests, queue) = mpsc::channel();
    std::thread::Builder::new().name("gpuprof-cuda".into()).spawn(move || work(&queue, tick))?;
    REQUESTS.get_or_init(|| requests);
    Ok(())
}

pub fn is_running() -> bool {
    REQUESTS.get().is_some()
}

fn send(request: Request) -> bool {
    REQUESTS.get().is_some_and(|requests| requests.send(request).is_ok())
}

pub fn tick_early() {
    send(Request::Tick);
}

/// Has the ticks begin again.
pub fn wake() {
    send(Request::Job(Box::new(|| {})));
}

/// Runs `job` between two ticks. False if it takes longer than `limit`: a wedged driver must not hang the program.
pub fn run(limit: Duration, job: impl FnOnce() + Send + 'static) -> bool {
    let (done, finished) = mpsc::channel();
    let job = move || {
        job();
        let _ = done.send(());
    };
    send(Request::Job(Box::new(job))) && finished.recv_timeout(limit).is_ok()
}

fn work(queue: &Receiver<Request>, tick: impl Fn() -> bool) {
    clock::calibrate_in_background();
    let mut is_ticking = true;
    loop {
        let request = if is_ticking { queue.recv_timeout(TICK) } else { queue.recv().map_err(Into::into) };
        is_ticking = match request {
            Ok(Request::Job(job)) => {
                in_session(|_| job());
                true
            }
            Ok(Request::Tick) | Err(RecvTimeoutError::Timeout) => in_session(|_| tick()) != Some(false),
            Err(RecvTimeoutError::Disconnected) => return,
        };
    }
}
