//! Moves records from the ring to the segments, and lines from the backlog to the journal.
//!
//! A chunk is freed only once its bytes are written. So when the disk is full, slow or at its cap,
//! the ring fills up and writers drop and count, which is the only way that a record gets lost.

use std::io::{self, ErrorKind};
use std::mem;
use std::sync::OnceLock;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use gpuprof_format::block::{BlockBuilder, Run, Times};
use gpuprof_format::record::Cursor;
use gpuprof_format::ring::CHUNK_BYTES;

use super::checkpoint::{Checkpoints, Sealed};
use super::flight::Flight;
use super::ring::{ChunkView, Ring};
use super::segments::{Segment, Segments};
use super::{Journal, disk};
use crate::clock;

/// Each wake-up costs the program when it shares a core with us, so we sleep for as long as the
/// ring would last at this rate, which is that of a few threads doing nothing but regions.
const BURST_BYTES_PER_MILLI: usize = 320 * 1024;
const LONGEST_POLL_MILLIS: usize = 100;
/// Small blocks compress badly, and what waits in the ring survives a crash anyway.
const SWEEP_AT_LEAST_EVERY: Duration = Duration::from_millis(500);
const SWEEP_AFTER_CHUNKS: usize = 16;
const RETRY_AFTER: Duration = Duration::from_secs(1);
const NO_ANSWER: &str = "the disk is too slow, or the program is exiting";

/// How much of a chunk is in the segments.
#[derive(Clone, Copy, Default)]
pub struct Progress {
    pub offset: usize,
    pub cursor: Cursor,
}

/// All but the first ask for a sweep first.
enum Request {
    /// The journal has lines to write.
    Lines,
    /// Whether records may come. If not, the thread sleeps until it is asked for something.
    Expect(bool),
    Snapshot(Sender<Result<Vec<Segment>, String>>),
    /// Whether it is the last.
    Checkpoint(bool, Sender<Result<Sealed, String>>),
    Finish(Sender<Option<u64>>),
}

pub struct Drain<'r> {
    ring: &'r Ring,
    segments: Segments<'r>,
    flight: Option<Flight<'r>>,
    journal: Option<&'r Journal>,
    builder: BlockBuilder,
    progress: Vec<Progress>,
    watermark: u64,
    /// At the last sweep. A thread keeps its chunk however long it is idle.
    owned_chunks: usize,
}

impl<'r> Drain<'r> {
    pub fn new(ring: &'r Ring, segments: Segments<'r>) -> io::Result<Self> {
        let progress = vec![Progress::default(); ring.chunks()];
        Ok(Self {
            ring,
            segments,
            flight: None,
            journal: None,
            builder: BlockBuilder::new()?,
            progress,
            watermark: 0,
            owned_chunks: 0,
        })
    }

    pub fn with_flight(self, flight: Option<Flight<'r>>) -> Self {
        Self { watermark: flight.as_ref().map_or(self.watermark, |_| clock::now()), flight, ..self }
    }

    pub fn sweep(&mut self) -> io::Result<()> {
        let (last, now) = (self.watermark, clock::now());
        let steps = self.flight.as_ref().map_or(1, Flight::steps_needed);
        (1..steps).try_for_each(|step| self.sweep_to(last + (now - last) / steps * step, false))?;
        self.sweep_to(now, true)
    }

    /// Writes what was published before `started`, and without a flight recorder what has come since.
    fn sweep_to(&mut self, started: u64, is_present: bool) -> io::Result<()> {
        let views = self.ring.in_use();
        self.owned_chunks = views.iter().filter(|view| !view.state.is_retired()).count();
        let followed = self
            .flight
            .as_mut()
            .map_or(Ok(()), |flight| flight.follow(&views, started, is_present, &mut self.segments));
        // The journal first, since it has the names of these records.
        let written = followed.and_then(|()| self.write_lines()).and_then(|()| self.write(views, started));
        if let Some(flight) = &mut self.flight {
            flight.swept(started, written.as_ref().err(), &mut self.segments);
        }
        written
    }

    fn write_lines(&self) -> io::Result<()> {
        self.journal.map_or(Ok(()), Journal::flush)
    }

    /// How much of a chunk this sweep writes.
    fn reach(&self, view: &ChunkView<'_>) -> usize {
        self.flight.as_ref().map_or(view.published().len(), |flight| flight.followed(view.index))
    }

    fn write(&mut self, views: Vec<ChunkView<'r>>, started: u64) -> io::Result<()> {
        let mut in_block = Vec::new();
        for view in views {
            if self.builder.is_full() {
                self.write_block(mem::take(&mut in_block), self.watermark)?;
            }
            let Progress { offset, cursor } = self.progress[view.index];
            let records = &view.published()[offset..self.reach(&view)];
            if !records.is_empty() {
                let (chunk, generation) = (view.index as u32, view.state.generation());
                self.builder.push(Run { chunk, generation, offset: offset as u32, cursor, records });
            }
            in_block.push(view);
        }
        self.write_block(in_block, started)?;
        self.watermark = started;
        Ok(())
    }

    fn write_block(&mut self, views: Vec<ChunkView<'r>>, watermark: u64) -> io::Result<()> {
        if !self.builder.is_empty() {
            self.segments.append(self.builder.seal(Times { watermark, sealed: clock::now() })?)?;
        }
        for view in views {
            let reach = self.reach(&view);
            let progress = &mut self.progress[view.index];
            if view.state.is_retired() && reach == view.published().len() {
                *progress = Progress::default();
                self.flight.iter_mut().for_each(|flight| flight.chunk_is_freed(view.index));
                view.free();
            } else {
                let written = &view.published()[progress.offset..reach];
                progress.offset += written.len();
                progress.cursor.skip(written).map_err(io::Error::other)?;
            }
        }
        Ok(())
    }

    fn run(mut self, requests: &Receiver<Request>, tell_user: impl Fn(String)) {
        let busy = SWEEP_AFTER_CHUNKS.min(self.ring.chunks() / 4);
        let poll_millis = (self.ring.chunks() * CHUNK_BYTES / BURST_BYTES_PER_MILLI).clamp(2, LONGEST_POLL_MILLIS);
        let poll = Duration::from_millis(poll_millis as u64);
        let (mut told_of_disk, mut told_of_threads) = (Vec::new(), false);
        let (mut swept_at, mut claims_then, mut wait) = (Instant::now(), 0, poll);
        let (mut expects_records, mut is_done) = (false, true);
        let mut checkpoints = Checkpoints::default();
        loop {
            let request = if is_done { requests.recv().map_err(Into::into) } else { requests.recv_timeout(wait) };
            let request = match request {
                Err(RecvTimeoutError::Disconnected) => return,
                request => request.ok(),
            };
            let request = request.filter(|request| !matches!(request, Request::Lines));
            let claims = self.ring.claims();
            let claimed = claims.wrapping_sub(claims_then) as usize;
            wait = poll;
            let is_early = request.is_none() && claimed < busy && swept_at.elapsed() < SWEEP_AT_LEAST_EVERY;
            if is_early && self.write_lines().is_ok() {
                is_done &= self.journal.is_none_or(Journal::is_written);
                continue;
            }
            (swept_at, claims_then) = (Instant::now(), claims);
            let result = self.sweep();
            // If this fails, so has the sweep, or it will.
            let _ = self.ring.mapping().save_counters();
            if result.is_err() {
                wait = RETRY_AFTER;
            } else if claimed > self.ring.chunks() / 16 {
                wait = poll / 4;
            }
            if let Err(error) = &result
                && !told_of_disk.contains(&error.raw_os_error())
            {
                told_of_disk.push(error.raw_os_error());
                tell_user(format!("{}. Once the buffer is full, records are dropped and counted", cause_of(error)));
            }
            if self.owned_chunks == self.ring.chunks() && !mem::replace(&mut told_of_threads, true) {
                let threads = self.owned_chunks;
                tell_user(format!(
                    "{threads} threads hold all of the buffer, so others' records are dropped; raise buffer="
                ));
            }
            // The sweep after the last request gets what a thread was still writing at the stop.
            is_done = !expects_records && request.is_none() && result.is_ok();
            is_done &= self.journal.is_none_or(Journal::is_written);
            match request {
                None | Some(Request::Lines) => {}
                Some(Request::Expect(records)) => expects_records = records,
                Some(Request::Snapshot(reply)) => {
                    let kept = || self.segments.kept().clone().into();
                    let _ = reply.send(result.map(|()| kept()).map_err(|error| cause_of(&error)));
                }
                Some(Request::Checkpoint(last, reply)) => {
                    let take = |journal| checkpoints.take(&mut self.segments, journal, self.ring, result.is_ok(), last);
                    self.journal.map(take).map(|sealed| reply.send(sealed.map_err(|error| cause_of(&error))));
                }
                Some(Request::Finish(reply)) => {
                    let _ = reply.send(result.ok().map(|()| self.segments.written()));
                    return;
                }
            }
        }
    }
}

fn cause_of(error: &io::Error) -> String {
    match (error.kind(), error.raw_os_error()) {
        (ErrorKind::FileTooLarge, None) => "the recording has reached its size limit; raise disk=".into(),
        _ => format!("the recording can't be written: {error}; {}", disk::advice(error)),
    }
}

/// The thread is still at its work.
pub struct NoAnswer;

#[derive(Default)]
pub struct DrainThread {
    requests: OnceLock<Sender<Request>>,
}

impl DrainThread {
    pub fn start(
        &self,
        ring: &'static Ring,
        journal: &'static Journal,
        mut segments: Segments<'static>,
        flight: Option<Flight<'static>>,
        tell_user: impl Fn(String) + Send + 'static,
    ) -> io::Result<()> {
        // Later, the program may have taken every descriptor.
        segments.begin()?;
        let drain = Drain { journal: Some(journal), ..Drain::new(ring, segments)?.with_flight(flight) };
        let (sender, requests) = mpsc::channel();
        std::thread::Builder::new().name("gpuprof-drain".into()).spawn(move || drain.run(&requests, tell_user))?;
        let requests = self.requests.get_or_init(|| sender).clone();
        journal.set_writer(move || drop(requests.send(Request::Lines)));
        Ok(())
    }

    pub fn expect_records(&self, expected: bool) {
        self.requests.get().inspect(|requests| drop(requests.send(Request::Expect(expected))));
    }

    fn ask<T>(&self, request: impl FnOnce(Sender<T>) -> Request) -> Option<T> {
        let (reply, answer) = mpsc::channel();
        self.requests.get()?.send(request(reply)).ok()?;
        answer.recv_timeout(disk::WAIT).ok()
    }

    /// The segments, once they hold everything that was published before this call.
    pub fn snapshot(&self) -> Result<Vec<Segment>, String> {
        self.ask(Request::Snapshot).unwrap_or_else(|| Err(NO_ANSWER.into()))
    }

    pub fn checkpoint(&self, last: bool) -> Result<Sealed, String> {
        self.ask(|reply| Request::Checkpoint(last, reply)).unwrap_or_else(|| Err(NO_ANSWER.into()))
    }

    /// Sweeps a last time. Returns the size of the segments, if they hold everything published so far.
    pub fn finish(&self) -> Result<Option<u64>, NoAnswer> {
        self.ask(Request::Finish).ok_or(NoAnswer)
    }
}
