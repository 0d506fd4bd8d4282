//! Tells apart the threads that the system gave one id in turn. Each later one gets an id that no system gives.

use gpuprof_format::record::{FIRST_VIRTUAL_THREAD, Record, ThreadId};

/// Linux gives no id from here on.
const SYSTEM_IDS: ThreadId = 1 << 22;
/// So many threads of one id stay below the rows that a trace adds. Then the count starts over.
const LIVES: u8 = 128;

/// Undoes [`Lives::id`].
pub fn system_id(id: ThreadId) -> ThreadId {
    if id < FIRST_VIRTUAL_THREAD { id % SYSTEM_IDS } else { id }
}

#[derive(Clone, Copy, Default)]
struct Life {
    number: u8,
    has_ended: bool,
}

/// By the system's id.
#[derive(Default)]
pub struct Lives(Vec<Life>);

impl Lives {
    /// A thread that has ended keeps its id until the next one appears, since its last samples come late.
    #[inline]
    pub fn id(&self, system_id: ThreadId) -> ThreadId {
        self.0.get(system_id as usize).map_or(system_id, |life| system_id + ThreadId::from(life.number) * SYSTEM_IDS)
    }

    pub fn end(&mut self, system_id: ThreadId) {
        if system_id < SYSTEM_IDS {
            self.0.resize(self.0.len().max(system_id as usize + 1), Life::default());
            self.0[system_id as usize].has_ended = true;
        }
    }

    /// For each `Sync`, which is a thread's first record.
    pub fn appear(&mut self, system_id: ThreadId) {
        if let Some(life) = self.0.get_mut(system_id as usize).filter(|life| life.has_ended) {
            *life = Life { number: (life.number + 1) % LIVES, has_ended: false };
        }
    }

    /// Gives the other threads that a record names their ids.
    #[inline]
    pub fn translate(&self, record: &mut Record<'_>) {
        match record {
            Record::EndElsewhere { thread, .. } | Record::Operator { caller: thread, .. } => *thread = self.id(*thread),
            Record::Sample { thread, owner, .. } => (*thread, *owner) = (self.id(*thread), self.id(*owner)),
            _ => {}
        }
    }
}
