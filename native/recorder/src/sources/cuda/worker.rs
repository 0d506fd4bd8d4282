//! The thread that flushes CUPTI, so that no thread of the program has to.

use std::io;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::Duration;

use crate::clock;
use crate::guard::in_session;

/// CUPTI's own timer returns full buffers only, which would keep the last work of a GPU that has gone idle.
const TICK: Duration = Duration::from_millis(250);

type Job = Box<dyn FnOnce() + Send>;

#[derive(Clone)]
pub struct Worker(Sender<Job>);

impl Worker {
    pub fn spawn(tick: impl Fn() + Send + 'static) -> io::Result<Self> {
        let (jobs, queue) = mpsc::channel();
        std::thread::Builder::new().name("gpuprof-cuda".into()).spawn(move || work(&queue, tick))?;
        Ok(Self(jobs))
    }

    /// Runs `job` between two ticks. False if it takes longer than `limit`: a wedged driver must not hang the program.
    pub fn run(&self, limit: Duration, job: impl FnOnce() + Send + 'static) -> bool {
        let (done, finished) = mpsc::channel();
        let job = move || {
            job();
            let _ = done.send(());
        };
        self.0.send(Box::new(job)).is_ok() && finished.recv_timeout(limit).is_ok()
    }
}

fn work(queue: &Receiver<Job>, tick: impl Fn()) {
    clock::calibrate();
    loop {
        match queue.recv_timeout(TICK) {
            Ok(job) => in_session(|_| job()),
            Err(RecvTimeoutError::Timeout) => in_session(|_| tick()),
            Err(RecvTimeoutError::Disconnected) => return,
        };
    }
}
