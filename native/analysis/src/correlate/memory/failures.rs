//! Tells a failed allocation from a refusal that PyTorch's cache answers by emptying itself and trying again.

use std::collections::{BTreeMap, VecDeque};

use gpuprof_format::record::{AllocationKind, Record, ThreadId};

use super::event::{Failure, MemoryEvent, PoolKind};
use crate::correlate::{Event, Sink};

/// More than the cache tries for one tensor.
const MAX_RETRIES: usize = 8;

/// Refusals by the driver, until their thread shows what they were.
#[derive(Default)]
pub struct Undecided(BTreeMap<ThreadId, VecDeque<Failure>>);

impl Undecided {
    pub fn add(&mut self, failure: Failure, sink: &mut impl Sink) {
        sink.event(Event::Memory(MemoryEvent::Refused(failure)));
        if failure.pool.kind != PoolKind::Device {
            return sink.event(Event::Memory(MemoryEvent::Failed(failure)));
        }
        let waiting = self.0.entry(failure.at.thread).or_default();
        waiting.push_back(failure);
        let too_many = waiting.len().saturating_sub(MAX_RETRIES);
        waiting.drain(..too_many).for_each(|oldest| sink.event(Event::Memory(MemoryEvent::Failed(oldest))));
    }

    /// Takes each of the host's records before anything else does.
    pub fn decide(&mut self, thread: ThreadId, next: Record<'_>, sink: &mut impl Sink) {
        if self.0.is_empty() {
            return;
        }
        let outcome = match next {
            Record::Allocate { allocation, .. } | Record::AllocationFailed { allocation, .. } => {
                match allocation.kind {
                    AllocationKind::Tensor => MemoryEvent::Retried,
                    AllocationKind::HostTensor => MemoryEvent::Failed,
                    _ => return,
                }
            }
            Record::Free { allocation, .. } if allocation.kind.is_device_memory() => return,
            Record::Cached { .. } | Record::CallBegin { .. } | Record::CallEnd { .. } => return,
            _ => MemoryEvent::Failed,
        };
        self.0.remove(&thread).into_iter().flatten().for_each(|failure| sink.event(Event::Memory(outcome(failure))));
    }

    pub fn finish(&mut self, sink: &mut impl Sink) {
        let all = std::mem::take(&mut self.0).into_values().flatten();
        all.for_each(|failure| sink.event(Event::Memory(MemoryEvent::Failed(failure))));
    }
}
