//! Merges the threads' records into one order in which every cause comes before its effect.
//!
//! Host records go by their time. GPU work goes by when its block was sealed, which is after its
//! launch whatever the GPU's clock says. Records wait only until a watermark has passed them.

use std::collections::BTreeMap;
use std::ops::{ControlFlow, Range};
use std::rc::Rc;

use gpuprof_format::Malformed;
use gpuprof_format::block::{Run, Times};
use gpuprof_format::loss::{Loss, Losses};
use gpuprof_format::record::{Cursor, Record, ThreadId};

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
    /// The disk took no more from here on. The records that follow are those that the ring had room for.
    DiskFull,
}

/// What reading found, beside the records.
#[derive(Default)]
pub struct Findings {
    pub losses: Losses,
    pub damage: Vec<String>,
}

/// The rest of a run. Its records are in order already, as one thread wrote them.
struct Waiting {
    payload: Rc<Vec<u8>>,
    rest: Range<usize>,
    cursor: Cursor,
    sealed: u64,
}

struct Merger<V> {
    visit: V,
    /// By the place of their next record in the order, and then by arrival.
    waiting: BTreeMap<(u64, u64), Waiting>,
    runs_seen: u64,
    drained: Drained,
    findings: Findings,
}

impl<V: FnMut(Item<'_>)> Merger<V> {
    fn add(&mut self, times: Times, payload: Vec<u8>) -> Result<(), Malformed> {
        let payload = Rc::new(payload);
        let mut runs = &payload[..];
        while let Some(run) = Run::take(&mut runs)? {
            self.drained.note(&run);
            self.runs_seen += 1;
            let end = payload.len() - runs.len();
            let rest = end - run.records.len()..end;
            let waiting = Waiting { payload: payload.clone(), rest, cursor: run.cursor, sealed: times.sealed };
            // Its first turn releases nothing, and finds its true place.
            self.waiting.insert((0, self.runs_seen), waiting);
        }
        self.release_before((times.watermark, 0));
        Ok(())
    }

    fn release_all(&mut self) {
        self.release_before((u64::MAX, u64::MAX));
    }

    fn release_before(&mut self, limit: (u64, u64)) {
        while let Some(first) = self.waiting.first_entry().filter(|first| *first.key() < limit) {
            let ((_, arrival), mut run) = first.remove_entry();
            let others = self.waiting.keys().next().map_or(limit, |&next| next.min(limit));
            match self.release_run(&mut run, arrival, others) {
                Ok(Some(order)) => drop(self.waiting.insert((order, arrival), run)),
                Ok(None) => {}
                Err(Malformed) => self.findings.losses.add(Loss::DamagedBlocks, 1),
            }
        }
    }

    /// Returns the place in the order of the first record that has to wait, if any.
    fn release_run(&mut self, run: &mut Waiting, arrival: u64, limit: (u64, u64)) -> Result<Option<u64>, Malformed> {
        let (mut cursor, mut rest) = (run.cursor, &run.payload[run.rest.clone()]);
        while let Some(raw) = cursor.next(&mut rest)? {
            let order = if raw.is_gpu_work() { run.sealed } else { raw.time };
            if (order, arrival) >= limit {
                return Ok(Some(order));
            }
            (run.cursor, run.rest.start) = (cursor, run.rest.end - rest.len());
            match raw.decode() {
                Ok(Some(record)) => (self.visit)(Item::Record { time: raw.time, thread: raw.thread, record }),
                Ok(None) => self.findings.losses.add(Loss::UnknownRecords, 1),
                Err(Malformed) => self.findings.losses.add(Loss::DamagedBlocks, 1),
            }
        }
        Ok(None)
    }

    fn damaged(&mut self, place: String) {
        self.interrupt();
        self.name_damage(place);
    }

    fn interrupt(&mut self) {
        self.release_all();
        (self.visit)(Item::Break);
    }

    fn name_damage(&mut self, place: String) {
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
        let mut merger =
            Merger { visit, waiting: BTreeMap::new(), runs_seen: 0, drained: Drained::default(), findings };
        let mut done = 0;
        for segment in self.restated.iter().chain(&self.segments) {
            let mut reader = SegmentReader::open(segment).map_err(unreadable(&segment.path))?;
            let place =
                |offset| format!("{}, from byte {offset},", segment.path.file_name().unwrap_or_default().display());
            // The block that was being written is cut short, but its records are still in the ring.
            let may_be_torn =
                self.state != State::Finished && self.segments.last().is_some_and(|last| last.path == segment.path);
            let counts = |bytes| if segment.start == 0 { bytes } else { 0 };
            if segment.follows_gap {
                merger.interrupt();
            }
            while !reader.at_end() {
                let start = reader.offset();
                match reader.next().map_err(unreadable(&segment.path))? {
                    Piece::Block(times, payload) => {
                        merger.add(times, payload).unwrap_or_else(|Malformed| merger.damaged(place(start)));
                    }
                    Piece::CutShort if may_be_torn => {}
                    Piece::CutShort | Piece::Damaged => merger.damaged(place(start)),
                }
                if progress(done + counts(reader.offset())).is_break() {
                    return Ok(merger.findings);
                }
            }
            done += counts(segment.len);
        }
        if self.journal.finished.as_ref().is_some_and(|finished| finished.segment_bytes.is_none()) {
            (merger.visit)(Item::DiskFull);
        }
        if let Some(offset) = self.ring.damaged_from {
            merger.name_damage(format!("the ring, from byte {offset},"));
        }
        let rest = self.ring.undrained(&merger.drained, self.journal.cut.as_ref().map_or(0, |cut| cut.time));
        merger
            .add(Times { watermark: 0, sealed: u64::MAX }, rest)
            .unwrap_or_else(|Malformed| merger.damaged("the ring".into()));
        merger.release_all();
        Ok(merger.findings)
    }
}
