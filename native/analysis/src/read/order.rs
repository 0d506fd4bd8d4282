//! Merges the threads' records into one order in which every cause comes before its effect.
//!
//! Host records go by their time. GPU work goes by when its block was sealed, which is after its
//! launch whatever the GPU's clock says. Records wait only until a watermark has passed them.

use std::ops::ControlFlow;
use std::rc::Rc;

use gpuprof_format::Malformed;
use gpuprof_format::block::{Run, Times};
use gpuprof_format::loss::{Loss, Losses};
use gpuprof_format::record::{RawRecord, Record, ThreadId};

use super::ring::Drained;
use super::segment::{Piece, SegmentReader};
use super::{Error, Recording, State, unreadable};

const DAMAGE_LISTED: usize = 10;

pub enum Item<'a> {
    Record {
        time: u64,
        thread: ThreadId,
        record: Record<'a>,
    },
    /// Records of any thread may be missing here.
    Break,
}

/// What reading found, beside the records.
#[derive(Default)]
pub struct Findings {
    pub losses: Losses,
    pub damage: Vec<String>,
}

struct Waiting {
    order: u64,
    time: u64,
    payload: Rc<Vec<u8>>,
    thread: ThreadId,
    correlation: u32,
    fields_start: u32,
    fields_len: u16,
    kind: u8,
}

struct Merger<V> {
    visit: V,
    waiting: Vec<Waiting>,
    watermark: u64,
    drained: Drained,
    findings: Findings,
}

impl<V: FnMut(Item<'_>)> Merger<V> {
    fn add(&mut self, times: Times, payload: Vec<u8>) -> Result<(), Malformed> {
        let payload = Rc::new(payload);
        let mut runs = &payload[..];
        let mut result = Ok(());
        while let Some(run) = Run::take(&mut runs)? {
            self.drained.note(&run);
            result = result.and(self.add_run(run, &payload, payload.len() - runs.len(), times.sealed));
        }
        if times.watermark > self.watermark {
            self.watermark = times.watermark;
            self.release_up_to(times.watermark - 1);
        }
        result
    }

    fn add_run(
        &mut self,
        mut run: Run<'_>,
        payload: &Rc<Vec<u8>>,
        run_end: usize,
        sealed: u64,
    ) -> Result<(), Malformed> {
        while let Some(raw) = run.cursor.next(&mut run.records)? {
            self.waiting.push(Waiting {
                order: if raw.is_gpu_work() { sealed } else { raw.time },
                time: raw.time,
                payload: payload.clone(),
                thread: raw.thread,
                correlation: raw.correlation,
                fields_start: (run_end - run.records.len() - raw.fields.len()) as u32,
                fields_len: raw.fields.len() as u16,
                kind: raw.kind,
            });
        }
        Ok(())
    }

    fn release_up_to(&mut self, order: u64) {
        // A stable sort merges runs that are already in order, as each thread's are.
        self.waiting.sort_by_key(|waiting| waiting.order);
        let due = self.waiting.partition_point(|waiting| waiting.order <= order);
        for Waiting { time, payload, thread, correlation, fields_start, fields_len, kind, .. } in
            self.waiting.drain(..due)
        {
            let fields = &payload[fields_start as usize..][..fields_len.into()];
            match (RawRecord { time, thread, correlation, kind, fields }).decode() {
                Ok(Some(record)) => (self.visit)(Item::Record { time, thread, record }),
                Ok(None) => self.findings.losses.add(Loss::UnknownRecords, 1),
                Err(Malformed) => self.findings.losses.add(Loss::DamagedBlocks, 1),
            }
        }
    }

    fn damaged(&mut self, place: String) {
        self.release_up_to(u64::MAX);
        (self.visit)(Item::Break);
        self.findings.losses.add(Loss::DamagedBlocks, 1);
        if self.findings.damage.len() < DAMAGE_LISTED {
            self.findings.damage.push(format!("{place} is damaged; the records there are missing"));
        }
    }
}

impl Recording {
    /// Gives `visit` every record in order. `progress` hears how many bytes are done, and can end the replay.
    pub fn replay(
        &self,
        progress: &mut dyn FnMut(u64) -> ControlFlow<()>,
        visit: impl FnMut(Item<'_>),
    ) -> Result<Findings, Error> {
        let findings = Findings::default();
        let mut merger = Merger { visit, waiting: Vec::new(), watermark: 0, drained: Drained::default(), findings };
        let mut done = 0;
        for (index, segment) in self.segments.iter().enumerate() {
            let mut reader = SegmentReader::open(&segment.path, segment.len).map_err(unreadable(&segment.path))?;
            let place =
                |offset| format!("{}, from byte {offset},", segment.path.file_name().unwrap_or_default().display());
            // The block that was being written is cut short, but its records are still in the ring.
            let may_be_torn = self.state != State::Finished && index + 1 == self.segments.len();
            while !reader.at_end() {
                let start = reader.offset();
                match reader.next().map_err(unreadable(&segment.path))? {
                    Piece::Block(times, payload) => {
                        merger.add(times, payload).unwrap_or_else(|Malformed| merger.damaged(place(start)));
                    }
                    Piece::CutShort if may_be_torn => {}
                    Piece::CutShort | Piece::Damaged => merger.damaged(place(start)),
                }
                if progress(done + reader.offset()).is_break() {
                    return Ok(merger.findings);
                }
            }
            done += segment.len;
        }
        let rest = self.ring.undrained(&merger.drained);
        merger
            .add(Times { watermark: 0, sealed: u64::MAX }, rest)
            .unwrap_or_else(|Malformed| merger.damaged("the ring".into()));
        merger.release_up_to(u64::MAX);
        Ok(merger.findings)
    }
}
