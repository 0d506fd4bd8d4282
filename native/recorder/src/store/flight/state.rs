//! What a reader would know after the records so far, and how that is written as a cut.

use std::io::{self, Write};

use gpuprof_format::block::{BlockBuilder, Run, Times};
use gpuprof_format::flight::Cut;
use gpuprof_format::journal::Entry;
use gpuprof_format::loss::Loss;
use gpuprof_format::record::{Cursor, MAX_RECORD, Record, ThreadId};
use gpuprof_format::ring::CHUNK_BYTES;

use super::allocations::Allocations;
use super::threads::Threads;
use crate::store::Ring;

pub struct State<'r> {
    ring: &'r Ring,
    /// `None` while recording is stopped. A capture begins with nothing open and nothing live.
    capture: Option<Capture>,
    hand_off: u64,
}

#[derive(Default)]
struct Capture {
    threads: Threads,
    allocations: Allocations,
    correlation: Option<u32>,
    has_gaps: bool,
}

impl<'r> State<'r> {
    pub fn new(ring: &'r Ring) -> Self {
        Self { ring, capture: None, hand_off: 0 }
    }

    pub fn is_recording(&self) -> bool {
        self.capture.is_some()
    }

    pub fn switch(&mut self, on: bool) {
        self.capture = on.then(Capture::default);
    }

    #[inline]
    pub fn record(&mut self, time: u64, thread: ThreadId, record: Record<'_>) {
        let Some(Capture { threads, allocations, correlation: latest, has_gaps }) = &mut self.capture else { return };
        match record {
            // Ids wrap, and two threads' calls may be stamped in the other order.
            Record::CallBegin { correlation, .. }
                if latest.is_none_or(|latest| correlation.wrapping_sub(latest).cast_signed() > 0) =>
            {
                *latest = Some(correlation);
            }
            Record::HandOff { id } => self.hand_off = self.hand_off.max(id),
            Record::Gap {} => *has_gaps = true,
            _ => {}
        }
        allocations.record(record, || threads.site(thread));
        if !threads.record(time, thread, record) {
            self.ring.count(Loss::ThreadsNotKept, 1);
        }
    }

    pub fn write_cut(&self, time: u64, out: &mut impl Write) -> io::Result<()> {
        let capture = self.capture.as_ref();
        let cut = Cut {
            time,
            restates: true,
            correlation: capture.and_then(|capture| capture.correlation),
            hand_off: self.hand_off,
            graph_captures: capture.map_or(0, |capture| capture.threads.graph_captures),
            after_drops: capture.is_some_and(|capture| capture.has_gaps),
            losses: self.ring.losses().passing(),
        };
        out.write_all(Entry::Cut(cut).to_line().as_bytes())?;
        let Some(capture) = capture else { return Ok(()) };
        let mut blocks = CutWriter::new(time, out)?;
        capture.threads.restate(time, |thread, record| blocks.write(thread, record))?;
        capture.allocations.restate(|thread, record| blocks.write(thread, record))?;
        blocks.end_run(true)
    }
}

/// Writes records that all have one time, in runs as long as a chunk.
struct CutWriter<'w, W> {
    time: u64,
    out: &'w mut W,
    builder: BlockBuilder,
    run: Vec<u8>,
    len: usize,
    cursor: Cursor,
}

impl<'w, W: Write> CutWriter<'w, W> {
    fn new(time: u64, out: &'w mut W) -> io::Result<Self> {
        let (builder, run) = (BlockBuilder::new()?, vec![0; CHUNK_BYTES]);
        Ok(Self { time, out, builder, run, len: 0, cursor: Cursor::default() })
    }

    fn write(&mut self, thread: ThreadId, record: Record<'_>) -> io::Result<()> {
        if self.len + 2 * MAX_RECORD > CHUNK_BYTES {
            self.end_run(false)?;
        }
        let switch = (thread != self.cursor.thread).then_some(Record::Switch { thread });
        for record in switch.into_iter().chain([record]) {
            self.len += self.cursor.encode(self.time, record, &mut self.run[self.len..]);
        }
        Ok(())
    }

    fn end_run(&mut self, is_last: bool) -> io::Result<()> {
        let records = &self.run[..self.len];
        // No ring has a chunk of this number.
        self.builder.push(Run { chunk: u32::MAX, generation: 0, offset: 0, cursor: Cursor::default(), records });
        (self.len, self.cursor) = (0, Cursor::default());
        if is_last || self.builder.is_full() {
            self.out.write_all(self.builder.seal(Times { watermark: u64::MAX, sealed: self.time })?)?;
        }
        Ok(())
    }
}
