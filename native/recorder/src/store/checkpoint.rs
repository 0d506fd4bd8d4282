//! Ends the segment early, so that all that is written can be copied elsewhere.

use std::io;

use gpuprof_format::journal::Entry;
use gpuprof_format::process::Checkpoint;

use super::segments::Segments;
use super::{Journal, Ring};

#[derive(Clone, Copy)]
pub struct Sealed {
    pub segments: u32,
    pub journal_bytes: u64,
    /// False if the disk did not take all records.
    pub is_whole: bool,
}

#[derive(Default)]
pub struct Checkpoints {
    /// The last one, and the journal's length after it.
    noted: Option<(Checkpoint, u64)>,
}

impl Checkpoints {
    /// On the drain thread, after a sweep. It adds nothing if nothing is new, so that an idle program makes no files.
    pub fn take(
        &mut self,
        segments: &mut Segments<'_>,
        journal: &Journal,
        ring: &Ring,
        is_whole: bool,
        last: bool,
    ) -> io::Result<Sealed> {
        if segments.kept().back().is_some_and(|newest| newest.bytes > 0) {
            segments.begin()?;
        }
        let finished = segments.kept().back().map_or(0, |empty| empty.number - 1);
        let losses = ring.losses().by_key();
        let checkpoint =
            Checkpoint { segments: finished, segment_bytes: segments.written(), losses, last: last && is_whole };
        let mut journal_bytes = journal.snapshot().size();
        if self.noted.as_ref().is_none_or(|(noted, bytes)| (noted, *bytes) != (&checkpoint, journal_bytes)) {
            journal.append(&Entry::Checkpoint(checkpoint.clone()))?;
            journal.flush()?;
            journal_bytes = journal.snapshot().size();
            self.noted = Some((checkpoint, journal_bytes));
        }
        Ok(Sealed { segments: finished, journal_bytes, is_whole })
    }
}
