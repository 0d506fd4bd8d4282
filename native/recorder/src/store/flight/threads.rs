//! The threads of a capture: their names, and the regions and driver calls that they have open.

use std::collections::BTreeMap;
use std::io;

use foldhash::HashMap;
use gpuprof_format::record::{CallKind, MAX_DEPTH, NO_NAME, NO_THREAD, NameId, Origin, Record, Slot, ThreadId};

const MAX_THREADS: usize = 256 * 1024;
const MAX_NESTED_CALLS: usize = 64;
const HAND_OFFS_KEPT: usize = 4096;

struct Open {
    slot: Slot,
    name: NameId,
    origin: Origin,
    step: bool,
    hand_off: u64,
    start: u64,
    /// The innermost region that counts as open here for a task or a backward pass.
    carried: NameId,
}

#[derive(Default)]
struct Thread {
    name: String,
    open: Vec<Open>,
    calls: Vec<(u32, NameId, CallKind)>,
}

/// The innermost region, and the operator that the program called.
#[derive(Clone, Copy, Default)]
pub struct Site {
    pub region: NameId,
    pub operator: NameId,
}

#[derive(Default)]
pub struct Threads {
    by_id: HashMap<ThreadId, Thread>,
    /// The innermost region of each of the latest.
    hand_offs: BTreeMap<u64, NameId>,
    pub graph_captures: u32,
}

impl Threads {
    /// False if there is no room for a new thread.
    #[inline]
    pub fn record(&mut self, time: u64, id: ThreadId, record: Record<'_>) -> bool {
        let plain = Open {
            slot: 0,
            name: NO_NAME,
            origin: Origin::Java,
            step: false,
            hand_off: 0,
            start: time,
            carried: NO_NAME,
        };
        let carried_by = |hand_off| self.hand_offs.get(&hand_off).copied().unwrap_or(NO_NAME);
        match record {
            Record::Sync { name } if self.by_id.len() < MAX_THREADS || self.by_id.contains_key(&id) => {
                self.by_id.insert(id, Thread { name: name.into(), ..Thread::default() });
            }
            Record::Sync { .. } => return false,
            Record::ThreadName { name } => self.change(id, |thread| thread.name = name.into()),
            // After a gap, the thread restates itself.
            Record::ThreadEnd {} | Record::Gap {} => drop(self.by_id.remove(&id)),
            Record::Begin { slot, name, origin, step } => self.open(id, Open { slot, name, origin, step, ..plain }),
            Record::Adopt { slot, hand_off } => {
                self.open(id, Open { slot, hand_off, carried: carried_by(hand_off), ..plain });
            }
            Record::Operator { slot, name, caller, .. } => {
                let carried = if caller == NO_THREAD { NO_NAME } else { self.site(caller).region };
                self.open(id, Open { slot, name, origin: Origin::Operator, carried, ..plain });
            }
            Record::Resume { slot, name, origin, step, hand_off, age } => {
                let (start, carried) = (time.saturating_sub(age), carried_by(hand_off));
                self.open(id, Open { slot, name, origin, step, hand_off, start, carried });
            }
            Record::End { slot } => self.close(id, slot),
            Record::EndElsewhere { thread, slot } => self.close(thread, slot),
            Record::HandOff { id: hand_off } => {
                self.hand_offs.insert(hand_off, self.site(id).region);
                if self.hand_offs.len() > HAND_OFFS_KEPT {
                    self.hand_offs.pop_first();
                }
            }
            Record::CallBegin { correlation, function, kind } => self.change(id, |thread| {
                thread.calls.extend((thread.calls.len() < MAX_NESTED_CALLS).then_some((correlation, function, kind)));
            }),
            Record::CallEnd { result } => match self.by_id.get_mut(&id).and_then(|thread| thread.calls.pop()) {
                Some((.., CallKind::BeginCapture)) if result == 0 => self.graph_captures += 1,
                Some((.., CallKind::EndCapture)) => self.graph_captures = self.graph_captures.saturating_sub(1),
                _ => {}
            },
            _ => {}
        }
        true
    }

    fn change(&mut self, id: ThreadId, change: impl FnOnce(&mut Thread)) {
        if let Some(thread) = self.by_id.get_mut(&id) {
            change(thread);
        }
    }

    fn open(&mut self, id: ThreadId, open: Open) {
        self.change(id, |thread| thread.open.extend((thread.open.len() < MAX_DEPTH).then_some(open)));
    }

    fn close(&mut self, id: ThreadId, slot: Slot) {
        self.change(id, |thread| {
            if let Some(index) = thread.open.iter().rposition(|open| open.slot == slot) {
                thread.open.remove(index);
            }
        });
    }

    pub fn site(&self, id: ThreadId) -> Site {
        let open = self.by_id.get(&id).map_or(&[][..], |thread| &thread.open);
        let is_operator = |open: &&Open| open.origin == Origin::Operator;
        let region_of = |open: &Open| if is_operator(&open) || open.hand_off != 0 { open.carried } else { open.name };
        Site {
            region: open.iter().rev().map(region_of).find(|&name| name != NO_NAME).unwrap_or(NO_NAME),
            operator: open.iter().find(is_operator).map_or(NO_NAME, |open| open.name),
        }
    }

    pub fn restate(&self, time: u64, mut write: impl FnMut(ThreadId, Record<'_>) -> io::Result<()>) -> io::Result<()> {
        for (&id, thread) in &self.by_id {
            write(id, Record::Sync { name: &thread.name })?;
            for &Open { slot, name, origin, step, hand_off, start, carried } in &thread.open {
                let age = time.saturating_sub(start);
                // The hand-off is before the cut, so the task stands for its innermost region.
                let (name, hand_off) =
                    if hand_off != 0 && carried != NO_NAME { (carried, 0) } else { (name, hand_off) };
                write(id, Record::Resume { slot, name, origin, step, hand_off, age })?;
            }
            for &(correlation, function, kind) in &thread.calls {
                // Its work may lie before the cut, and must not be missed.
                let kind = match kind {
                    _ if kind.waits() => CallKind::Wait,
                    _ if kind.queues_work() => CallKind::Other,
                    _ => kind,
                };
                write(id, Record::CallBegin { correlation, function, kind })?;
            }
        }
        Ok(())
    }
}
