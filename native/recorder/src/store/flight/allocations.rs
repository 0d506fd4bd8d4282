//! The allocations that are live in a capture, each with its site.

use std::io;

use foldhash::HashMap;
use gpuprof_format::record::{Allocation, AllocationKind, CacheTotals, NO_NAME, NO_THREAD, Record, StackId, ThreadId};

use super::threads::Site;

/// As many as a reader follows. It counts those that it has no room for.
const MAX_LIVE: usize = 4_000_000;

struct Live {
    allocation: Allocation,
    stack: StackId,
    site: Site,
    cached: bool,
}

#[derive(Default)]
pub struct Allocations {
    live: HashMap<(AllocationKind, u64), Live>,
    /// PyTorch's last figures, by device.
    caches: HashMap<u32, CacheTotals>,
}

fn key(allocation: Allocation) -> (AllocationKind, u64) {
    (allocation.kind, allocation.address)
}

impl Allocations {
    #[inline]
    pub fn record(&mut self, record: Record<'_>, here: impl FnOnce() -> Site) {
        match record {
            Record::Allocate { allocation, stack, cache } => {
                self.add(Live { allocation, stack, site: here(), cached: false });
                self.note_cache(allocation, cache);
            }
            Record::Held { allocation, stack, region, cached } => {
                self.add(Live { allocation, stack, site: Site { region, operator: NO_NAME }, cached });
            }
            Record::Free { allocation, cache } => {
                let was_cached = self.live.remove(&key(allocation)).is_some_and(|live| live.cached);
                if let Some(cache) = self.caches.get_mut(&allocation.device).filter(|_| was_cached) {
                    cache.reserved = cache.reserved.saturating_sub(allocation.bytes);
                }
                self.note_cache(allocation, cache);
            }
            Record::Cached { allocation } => _ = self.live.entry(key(allocation)).and_modify(|live| live.cached = true),
            Record::AllocationFailed { allocation, cache, .. } => self.note_cache(allocation, cache),
            _ => {}
        }
    }

    fn add(&mut self, live: Live) {
        if self.live.len() < MAX_LIVE {
            self.live.insert(key(live.allocation), live);
        }
    }

    fn note_cache(&mut self, allocation: Allocation, cache: CacheTotals) {
        if allocation.kind == AllocationKind::Tensor {
            self.caches.insert(allocation.device, cache);
        }
    }

    /// PyTorch's allocated figure rises with each tensor to what it was, as if they had been allocated just now.
    pub fn restate(&self, mut write: impl FnMut(ThreadId, Record<'_>) -> io::Result<()>) -> io::Result<()> {
        let mut caches = self.caches.clone();
        let mut with_cache = |allocation: Allocation, change: fn(u64, u64) -> u64| {
            let cache = caches.get_mut(&allocation.device).filter(|_| allocation.kind == AllocationKind::Tensor)?;
            cache.allocated = change(cache.allocated, allocation.bytes);
            Some(*cache)
        };
        self.live.values().for_each(|live| _ = with_cache(live.allocation, u64::saturating_sub));
        self.live.values().try_for_each(|&Live { allocation, stack, site: Site { region, operator }, cached }| {
            let cache = with_cache(allocation, u64::saturating_add).unwrap_or_default();
            write(NO_THREAD, Record::Kept { allocation, stack, region, operator, cached, cache })
        })
    }
}
