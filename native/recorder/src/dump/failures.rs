//! Finds the GPU allocations that fail for good. PyTorch answers the driver's refusal by emptying its
//! cache and trying again, which is no failure unless the tensor then fails.

use std::collections::BTreeMap;

use gpuprof_format::record::{AllocationKind, Record, ThreadId};

/// Emptying the cache waits for the GPU inside driver calls, and each of those begins this wait anew.
const ANSWER_WAIT_NS: u64 = 1_000_000_000;

struct Refusal {
    bytes: u64,
    /// When its thread was last outside a driver call. `None` while it is in one.
    quiet_since: Option<u64>,
}

/// Refusals by the driver, until their thread shows what they were.
#[derive(Default)]
pub struct Failures(BTreeMap<ThreadId, Refusal>);

impl Failures {
    /// Returns the size of an allocation that this record shows to have failed.
    #[inline]
    pub fn record(&mut self, time: u64, thread: ThreadId, record: Record<'_>) -> Option<u64> {
        match record {
            Record::AllocationFailed { allocation, .. } => match allocation.kind {
                AllocationKind::HostTensor => {}
                kind if kind.is_device_memory() => {
                    self.0.entry(thread).or_insert(Refusal { bytes: allocation.bytes, quiet_since: Some(time) });
                }
                _ => {
                    self.0.remove(&thread);
                    return Some(allocation.bytes);
                }
            },
            _ if self.0.is_empty() => {}
            Record::Allocate { allocation, .. } if allocation.kind == AllocationKind::Tensor => {
                _ = self.0.remove(&thread)
            }
            Record::CallBegin { kind, .. } if !kind.queues_work() => self.0.get_mut(&thread)?.quiet_since = None,
            Record::CallEnd { .. } => self.0.get_mut(&thread)?.quiet_since = Some(time),
            Record::Allocate { .. } | Record::Free { .. } | Record::Cached { .. } | Record::CallStack { .. } => {}
            _ => return self.0.remove(&thread).map(|refusal| refusal.bytes),
        }
        None
    }

    /// The refusals that nothing has followed by `time`. `u64::MAX` takes them all.
    pub fn unanswered(&mut self, time: u64) -> Vec<u64> {
        let mut failed = Vec::new();
        self.0.retain(|_, refusal| {
            let waits = time < refusal.quiet_since.map_or(u64::MAX, |since| since + ANSWER_WAIT_NS);
            failed.extend((!waits).then_some(refusal.bytes));
            waits
        });
        failed
    }
}

#[cfg(test)]
mod tests {
    use gpuprof_format::record::{Allocation, CacheTotals, CallKind};

    use super::*;

    fn allocation(kind: AllocationKind, bytes: u64) -> Allocation {
        Allocation { kind, device: 0, address: 0, bytes }
    }

    fn refusal(kind: AllocationKind, bytes: u64) -> Record<'static> {
        Record::AllocationFailed { allocation: allocation(kind, bytes), stack: 0, cache: CacheTotals::default() }
    }

    fn failures(records: &[Record<'_>]) -> Vec<u64> {
        let mut failures = Failures::default();
        let mut found: Vec<_> = records.iter().filter_map(|&record| failures.record(1, 1, record)).collect();
        found.extend(failures.unanswered(1 + ANSWER_WAIT_NS));
        found
    }

    #[test]
    fn a_refusal_is_a_failure_unless_pytorch_gets_its_tensor_after_all() {
        let (refused, cache) = (refusal(AllocationKind::Plain, 8), CacheTotals::default());
        let emptying = Record::CallBegin { correlation: 1, function: 1, kind: CallKind::Memory };
        let got = Record::Allocate { allocation: allocation(AllocationKind::Tensor, 5), stack: 0, cache };
        assert_eq!(failures(&[refused]), [8]);
        assert_eq!(failures(&[refused, Record::End { slot: 0 }]), [8]);
        assert_eq!(failures(&[refused, emptying]), [0; 0]);
        assert_eq!(failures(&[refused, emptying, Record::CallEnd { result: 0 }, got]), [0; 0]);
        assert_eq!(failures(&[refused, refused, refusal(AllocationKind::Tensor, 5)]), [5]);
    }
}
