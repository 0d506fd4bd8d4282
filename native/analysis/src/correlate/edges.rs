//! The edges of a recording that was cut from a longer run. What lies beyond them is no loss.

use gpuprof_format::flight::Cut;
use gpuprof_format::record::Record;

use super::event::Interval;
use crate::read::Journal;

/// Where GPU work comes from whose launch is not in the recording.
pub enum Stray {
    /// It belongs to the time before the cut, or after a dump's end.
    Outside,
    /// It was launched before the cut, and this much of it ran after.
    Inherited(Interval),
    Unexplained,
}

pub struct Edges<'a> {
    cut: Option<&'a Cut>,
    /// Ids may begin anew with the next capture.
    second_capture: u64,
    end: Option<u64>,
    first_id_after_end: Option<u32>,
}

fn is_up_to(id: u32, last: u32) -> bool {
    last.wrapping_sub(id).cast_signed() >= 0
}

impl<'a> Edges<'a> {
    pub fn new(journal: &'a Journal, second_capture: Option<u64>) -> Self {
        Self {
            cut: journal.cut.as_ref(),
            second_capture: second_capture.unwrap_or(u64::MAX),
            end: journal.dump.as_ref().map(|dump| dump.time),
            first_id_after_end: None,
        }
    }

    /// The time at which a record that is not GPU work counts, if it does.
    #[inline]
    pub fn admit(&mut self, time: u64, record: Record<'_>) -> Option<u64> {
        if let Record::CallBegin { correlation, .. } = record
            && self.end.is_some_and(|end| time > end)
            && self.first_id_after_end.is_none_or(|first| is_up_to(correlation, first))
        {
            self.first_id_after_end = Some(correlation);
        }
        match self.cut {
            Some(cut) if time < cut.time => cut.restates.then_some(cut.time),
            _ => Some(time),
        }
    }

    /// Whether a capture that ends at `stop` was cut there, and not stopped.
    pub fn is_end(&self, stop: u64) -> bool {
        self.end == Some(stop)
    }

    pub fn place(&self, correlation: u32, time: Interval) -> Stray {
        let after_end = self.end.is_some_and(|end| time.start > end)
            || self.first_id_after_end.is_some_and(|first| is_up_to(first, correlation));
        let launched_before = |cut: &Cut| {
            time.start < self.second_capture && cut.correlation.is_some_and(|last| is_up_to(correlation, last))
        };
        match self.cut {
            Some(cut) if time.end() <= cut.time => Stray::Outside,
            Some(cut) if launched_before(cut) => {
                Stray::Inherited(Interval::between(time.start.max(cut.time), time.end()))
            }
            _ if after_end => Stray::Outside,
            _ => Stray::Unexplained,
        }
    }
}
