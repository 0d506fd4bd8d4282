//! Follows what memory is live, and where it was allocated.

mod event;
mod failures;

use foldhash::HashMap;
use gpuprof_format::loss::Loss;
use gpuprof_format::record::{Allocation, AllocationKind, CacheTotals, NO_NAME, Record};

use super::Output;
use super::event::{Event, Place, Sink};
pub use event::*;
use failures::Undecided;

/// As many as the recorder keeps.
const MAX_LIVE: usize = 4_000_000;

#[derive(Default)]
struct Totals {
    /// The sum of the live blocks.
    known: u64,
    cache: Option<CacheTotals>,
}

#[derive(Default)]
pub struct Ledger {
    capture_start: Option<u64>,
    live: HashMap<(AllocationKind, u64), Block>,
    pools: HashMap<Pool, Totals>,
    undecided: Undecided,
    failures: u64,
}

impl Ledger {
    /// Takes all of the host's records. `here` gives the site on their thread, without its stack.
    pub fn record(
        &mut self,
        at: Place,
        record: Record<'_>,
        capture_start: u64,
        here: impl FnOnce() -> Site,
        output: &mut Output<'_, impl Sink>,
    ) {
        if self.capture_start != Some(capture_start) {
            self.finish(output.sink);
            *self = Self { capture_start: Some(capture_start), failures: self.failures, ..Self::default() };
            output.sink.event(Event::Memory(MemoryEvent::Restart { time: capture_start }));
        }
        self.undecided.decide(at.thread, record, output.sink);
        match record {
            Record::Allocate { allocation, stack, cache } => {
                let block = Block { allocation, site: Site { stack, ..here() }, since: at.time };
                self.add(at, block, Change::Allocated, cache, output);
            }
            Record::Held { allocation, stack, region, cached } => {
                let region = (region != NO_NAME).then_some(region);
                let site = if cached { Site::CACHE } else { Site { region, stack, ..Site::UNSEEN } };
                self.add(at, Block { allocation, site, since: at.time }, Change::Held, CacheTotals::default(), output);
            }
            Record::Kept { allocation, stack, region, operator, cached, cache } => {
                let [region, operator] = [region, operator].map(|name| (name != NO_NAME).then_some(name));
                let site = if cached { Site::CACHE } else { Site { region, operator, stack, ..Site::UNSEEN } };
                self.add(at, Block { allocation, site, since: at.time }, Change::Held, cache, output);
            }
            Record::Free { allocation, cache } => self.free(at, allocation, cache, output.sink),
            Record::Cached { allocation } => {
                let found = self.live.get_mut(&(allocation.kind, allocation.address));
                if let Some(block) = found.filter(|block| block.site != Site::CACHE) {
                    let before = *block;
                    block.site = Site::CACHE;
                    self.tell(at, before.allocation, Change::Cached(before), output.sink);
                }
            }
            Record::AllocationFailed { allocation, stack, cache } => {
                let Some(pool) = Pool::of(allocation) else { return };
                self.set_cache(allocation, cache);
                self.tell(at, allocation, Change::Restated, output.sink);
                self.failures += 1;
                let (site, level) = (Site { stack, ..here() }, self.level(pool));
                self.undecided.add(Failure { id: self.failures, at, pool, allocation, site, level }, output.sink);
            }
            _ => {}
        }
    }

    /// Tells of all that is live, as if a capture began here.
    pub fn restate(&self, time: u64, sink: &mut impl Sink) {
        sink.event(Event::Memory(MemoryEvent::Restart { time }));
        let mut blocks: Vec<_> = self.live.values().collect();
        blocks.sort_unstable_by_key(|block| (block.since, block.allocation.address));
        // The level rises with each block, or the first would pass for all that is held at the peak.
        let mut untold: HashMap<_, _> = self.pools.iter().map(|(&pool, totals)| (pool, totals.known)).collect();
        for &block in blocks {
            let Some(pool) = Pool::of(block.allocation) else { continue };
            let untold = untold.entry(pool).or_default();
            *untold = untold.saturating_sub(block.allocation.bytes);
            let whole = self.level(pool);
            let level = Level { live: whole.live.saturating_sub(*untold), ..whole };
            let at = Place { thread: 0, time };
            sink.event(Event::Memory(MemoryEvent::Changed { at, pool, change: Change::Held(block), level }));
        }
    }

    pub fn finish(&mut self, sink: &mut impl Sink) {
        self.undecided.finish(sink);
    }

    fn add(
        &mut self,
        at: Place,
        block: Block,
        change: fn(Block) -> Change,
        cache: CacheTotals,
        output: &mut Output<'_, impl Sink>,
    ) {
        let allocation = block.allocation;
        let Some(pool) = Pool::of(allocation) else { return output.losses.add(Loss::UnknownRecords, 1) };
        if let Some(old) = self.take(allocation) {
            self.tell(at, old.allocation, Change::Replaced(old), output.sink);
        }
        if self.live.len() >= MAX_LIVE {
            return output.losses.add(Loss::AllocationsUntracked, 1);
        }
        self.live.insert((allocation.kind, allocation.address), block);
        let totals = self.pools.entry(pool).or_default();
        totals.known = totals.known.saturating_add(allocation.bytes);
        self.set_cache(allocation, cache);
        self.tell(at, allocation, change(block), output.sink);
    }

    fn take(&mut self, allocation: Allocation) -> Option<Block> {
        let block = self.live.remove(&(allocation.kind, allocation.address))?;
        let totals = self.pools.get_mut(&Pool::of(block.allocation)?)?;
        totals.known = totals.known.saturating_sub(block.allocation.bytes);
        Some(block)
    }

    fn free(&mut self, at: Place, allocation: Allocation, cache: CacheTotals, sink: &mut impl Sink) {
        let Some(block) = self.take(allocation) else { return self.free_unseen(at, allocation, cache, sink) };
        self.set_cache(block.allocation, cache);
        self.tell(at, block.allocation, Change::Freed(block), sink);

        // PyTorch says nothing when it gives memory back to the driver.
        let tensors = Allocation { kind: AllocationKind::Tensor, ..block.allocation };
        if let Some(cache) = self.cache_of(tensors).filter(|_| block.site == Site::CACHE) {
            self.set_cache(tensors, CacheTotals { reserved: cache.reserved.saturating_sub(tensors.bytes), ..cache });
            self.tell(at, tensors, Change::Restated, sink);
        }
    }

    /// Only PyTorch's own figures have counted memory whose allocation is not in the recording.
    fn free_unseen(&mut self, at: Place, allocation: Allocation, cache: CacheTotals, sink: &mut impl Sink) {
        if allocation.kind != AllocationKind::Tensor {
            return;
        }
        if self.cache_of(allocation).is_none() {
            // The level before the first free may be the peak.
            let allocated = cache.allocated.saturating_add(allocation.bytes);
            self.set_cache(allocation, CacheTotals { allocated, ..cache });
            self.tell(at, allocation, Change::Restated, sink);
        }
        self.set_cache(allocation, cache);
        self.tell(at, allocation, Change::FreedUnseen(allocation), sink);
    }

    fn cache_of(&self, allocation: Allocation) -> Option<CacheTotals> {
        self.pools.get(&Pool::of(allocation)?)?.cache
    }

    fn set_cache(&mut self, allocation: Allocation, cache: CacheTotals) {
        if let Some(pool) = Pool::of(allocation).filter(|pool| pool.kind == PoolKind::Tensors) {
            self.pools.entry(pool).or_default().cache = Some(cache);
        }
    }

    fn level(&self, pool: Pool) -> Level {
        let Some(&Totals { known, cache }) = self.pools.get(&pool) else { return Level::default() };
        let live = cache.map_or(known, |cache| cache.allocated);
        Level { live, unseen: live.saturating_sub(known), reserved: cache.map(|cache| cache.reserved) }
    }

    fn tell(&self, at: Place, allocation: Allocation, change: Change, sink: &mut impl Sink) {
        if let Some(pool) = Pool::of(allocation) {
            sink.event(Event::Memory(MemoryEvent::Changed { at, pool, change, level: self.level(pool) }));
        }
    }
}
