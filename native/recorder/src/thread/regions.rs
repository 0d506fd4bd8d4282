//! Opening and closing regions. They usually nest, but may end in any order and on any thread.

use std::sync::atomic::{AtomicU64, Ordering};

use gpuprof_format::loss::Loss;
use gpuprof_format::record::{MAX_DEPTH, NO_NAME, NameId, Origin, Record, Slot, StackId, ThreadId};

use super::{Caller, Thread, elsewhere};
use crate::clock::{self, QuickClock};
use crate::sources::markers;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Region {
    Java {
        name: NameId,
        step: bool,
    },
    /// Pushed by native code, in an NVTX domain.
    Native {
        name: NameId,
        domain: usize,
    },
    /// The regions of a hand-off, carried here by a task.
    Carried {
        hand_off: u64,
    },
    /// PyTorch's `record_function`, which ends by its `id`.
    Scope {
        name: NameId,
        id: usize,
    },
    /// Not a region to readers, but opened, restated and closed as one.
    Operator {
        name: NameId,
        id: usize,
        /// Whether it may end on another thread, as a scope always may.
        roams: bool,
        caller: Option<Caller>,
        /// Once an allocation has needed it.
        stack: StackId,
    },
}

impl Region {
    /// The id of an operator or a scope that may end on another thread.
    #[inline(always)]
    pub(super) fn roaming_id(self) -> Option<usize> {
        match self {
            Self::Scope { id, .. } | Self::Operator { id, roams: true, .. } => Some(id),
            _ => None,
        }
    }

    /// The name, the origin, whether it is a step, and the hand-off or zero.
    #[inline(always)]
    fn identity(self) -> (NameId, Origin, bool, u64) {
        match self {
            Self::Java { name, step } => (name, Origin::Java, step, 0),
            Self::Native { name, .. } => (name, Origin::Nvtx, false, 0),
            Self::Carried { hand_off } => (NO_NAME, Origin::Java, false, hand_off),
            Self::Scope { name, .. } => (name, Origin::Torch, false, 0),
            Self::Operator { name, .. } => (name, Origin::Operator, false, 0),
        }
    }
}

/// What ends a region. Never zero, since no thread has id zero.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Token(pub u64);

impl Token {
    fn new(thread: ThreadId, slot: Slot) -> Self {
        Self(u64::from(thread) << 32 | u64::from(slot))
    }

    pub(super) fn thread(self) -> ThreadId {
        (self.0 >> 32) as ThreadId
    }

    fn slot(self) -> Slot {
        self.0 as Slot
    }
}

pub(super) struct OpenRegion {
    pub(super) region: Region,
    pub(super) slot: Slot,
    /// Zero if it began while not recording.
    start: u64,
}

impl OpenRegion {
    pub(super) fn resume(&self, now: u64) -> Record<'static> {
        let (name, origin, step, hand_off) = self.region.identity();
        Record::Resume { slot: self.slot, name, origin, step, hand_off, age: now.saturating_sub(self.start) }
    }

    fn is_in(&self, nvtx_domain: usize) -> bool {
        matches!(self.region, Region::Native { domain, .. } if domain == nvtx_domain)
    }
}

impl Thread {
    /// `shown_outside` is what an outside tool, if one listens, is sent.
    #[inline(always)]
    pub fn begin(&mut self, region: Region, shown_outside: &[NameId]) -> Option<Token> {
        self.open(
            region,
            shown_outside,
            |_| clock::now(),
            |slot| match region.identity() {
                (name, origin, step, 0) => Record::Begin { slot, name, origin, step },
                (.., hand_off) => Record::Adopt { slot, hand_off },
            },
        )
    }

    #[inline(always)]
    pub(super) fn open<'a>(
        &mut self,
        region: Region,
        shown_outside: &[NameId],
        now: impl FnOnce(&mut QuickClock) -> u64,
        make: impl FnOnce(Slot) -> Record<'a>,
    ) -> Option<Token> {
        self.forget_regions_ended_elsewhere();
        if self.strand.open.len() >= MAX_DEPTH {
            self.session.count(Loss::TooDeep);
            return None;
        }
        let slot = self.strand.open.last().map_or(self.strand.first_slot, |innermost| innermost.slot.wrapping_add(1));
        if markers::outside_tool_listens() {
            self.strand.mirror.push(slot, shown_outside, &self.session.names);
        }
        let start = self.write(now, |_| make(slot));
        self.strand.open.push(OpenRegion { region, slot, start });
        Some(Token::new(self.strand.id, slot))
    }

    #[inline(always)]
    pub fn end(&mut self, token: Token) {
        if token.thread() == self.strand.id {
            self.record(Record::End { slot: token.slot() });
            self.forget(token.slot());
        } else {
            self.record(Record::EndElsewhere { thread: token.thread(), slot: token.slot() });
            elsewhere::post(token);
        }
    }

    #[inline(always)]
    pub(super) fn forget(&mut self, slot: Slot) {
        let open = &mut self.strand.open;
        if open.pop_if(|innermost| innermost.slot == slot).is_none() {
            open.retain(|region| region.slot != slot);
        }
        if markers::outside_tool_listens() {
            self.strand.mirror.pop(slot, &self.session.names);
        }
    }

    #[inline(always)]
    pub(super) fn forget_regions_ended_elsewhere(&mut self) {
        let posted = elsewhere::posted();
        if posted != self.strand.ends_elsewhere_seen {
            self.strand.ends_elsewhere_seen = posted;
            elsewhere::take_for(self.strand.id).into_iter().for_each(|token| self.forget(token.slot()));
        }
    }

    /// Returns how many ranges of the domain were open before, as NVTX's push does.
    pub fn push_native(&mut self, name: NameId, domain: usize) -> usize {
        let level = self.native_level(domain);
        if self.begin(Region::Native { name, domain }, &[]).is_none() {
            self.strand.skipped_pushes += 1;
        }
        level
    }

    /// Returns how many ranges of the domain stay open, or `None` if there was none to pop.
    pub fn pop_native(&mut self, domain: usize) -> Option<usize> {
        if self.strand.skipped_pushes > 0 {
            self.strand.skipped_pushes -= 1;
        } else {
            let slot = self.strand.open.iter().rfind(|region| region.is_in(domain))?.slot;
            self.end(Token::new(self.strand.id, slot));
        }
        Some(self.native_level(domain))
    }

    fn native_level(&self, domain: usize) -> usize {
        self.strand.open.iter().filter(|region| region.is_in(domain)).count()
    }

    /// Gives an id to the open regions, if there are any.
    pub fn hand_off(&mut self) -> Option<u64> {
        static LAST_ID: AtomicU64 = AtomicU64::new(0);
        self.forget_regions_ended_elsewhere();
        self.strand.open.last()?;
        let id = LAST_ID.fetch_add(1, Ordering::Relaxed) + 1;
        self.record(Record::HandOff { id });
        Some(id)
    }

    pub fn names_shown_outside(&self) -> Vec<NameId> {
        self.strand.mirror.distinct_names()
    }
}
