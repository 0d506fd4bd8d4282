//! Who holds memory: at the peak, at the end, when it runs out, and more with every step.

mod describe;
mod failures;
mod floors;
mod growth;
mod holdings;
mod rows;
mod trend;

use std::collections::BTreeMap;

use foldhash::HashMap;
use gpuprof_format::record::{Allocation, AllocationKind};

use super::add;
use crate::correlate::{Change, Event, Level, MemoryEvent, Owner, Pool, PoolKind, Site, allocation_label};
use crate::read::Journal;
use describe::Describer;
use failures::{Failures, Moment};
pub use growth::Clock;
use growth::{Finding, Watch};
use holdings::{Amount, Holdings};
pub use rows::*;

struct PoolTotals {
    /// `peak_at_ns` is on the recording's clock here.
    figures: PoolFigures,
    holdings: Holdings,
}

impl PoolTotals {
    fn new(pool: Pool) -> Self {
        let kinds = [AllocationKind::Plain, AllocationKind::Async, AllocationKind::Pool, AllocationKind::Virtual];
        let by_kind = kinds.map(|kind| (allocation_label(kind), Allocated::default()));
        let by_kind = (pool.kind == PoolKind::Device).then(|| by_kind.into());
        Self { figures: PoolFigures { by_kind, ..PoolFigures::default() }, holdings: Holdings::default() }
    }

    fn count_allocation(&mut self, allocation: Allocation) {
        let PoolFigures { total, by_kind, .. } = &mut self.figures;
        let of_kind = by_kind.as_mut().and_then(|kinds| kinds.get_mut(allocation_label(allocation.kind)));
        for allocated in [Some(total), of_kind].into_iter().flatten() {
            allocated.allocations += 1;
            add(&mut allocated.allocated_bytes, allocation.bytes);
        }
    }

    fn count_free(&mut self, allocation: Allocation) {
        self.figures.frees += 1;
        add(&mut self.figures.freed_bytes, allocation.bytes);
    }

    fn apply(&mut self, change: Change, level: Level, time: u64) {
        match change {
            Change::Allocated(block) => {
                self.count_allocation(block.allocation);
                self.holdings.of(block.site).add(Amount::of(block));
            }
            Change::Held(block) => self.holdings.of(block.site).add(Amount::of(block)),
            Change::Freed(block) => {
                self.count_free(block.allocation);
                self.holdings.of(block.site).remove(Amount::of(block));
            }
            Change::FreedUnseen(allocation) => self.count_free(allocation),
            Change::Replaced(block) => self.holdings.of(block.site).remove(Amount::of(block)),
            Change::Cached(block) => self.holdings.give_to_cache(block, block.since <= self.figures.peak_at_ns),
            Change::Restated => {}
        }
        let figures = &mut self.figures;
        if level.reserved.is_some() {
            self.holdings.of(Site::UNSEEN).bytes = level.unseen;
        }
        (figures.live_bytes, figures.reserved_bytes) = (level.live, level.reserved);
        figures.peak_reserved_bytes = figures.peak_reserved_bytes.max(level.reserved);
        if level.live > figures.peak_bytes {
            (figures.peak_bytes, figures.peak_at_ns) = (level.live, time);
            self.holdings.mark_peak();
        }
    }
}

#[derive(Default)]
pub struct MemoryTotals {
    pools: BTreeMap<Pool, PoolTotals>,
    failures: Failures,
    watch: Watch,
    /// Each site's from the last capture in which it grew.
    findings: HashMap<(Pool, Site), Finding>,
}

impl MemoryTotals {
    pub fn event(&mut self, event: &Event<'_>) {
        match event {
            Event::Memory(event) => self.memory_event(event),
            Event::Step { whole: true, .. } => self.watch.step_ended(),
            Event::Region { key, .. } => self.watch.region_ended(key.name),
            Event::Operator(ended) if ended.slice.whole => self.watch.worked(ended.slice.time.end()),
            Event::Call { kind, slice, .. } if kind.queues_work() => self.watch.worked(slice.time.start),
            _ => {}
        }
    }

    fn memory_event(&mut self, event: &MemoryEvent) {
        match *event {
            MemoryEvent::Restart { .. } => {
                self.judge_growth();
                for totals in self.pools.values_mut() {
                    totals.holdings.clear();
                    (totals.figures.live_bytes, totals.figures.reserved_bytes) = (0, None);
                }
            }
            MemoryEvent::Changed { at, pool, change, level } => {
                let totals = self.pools.entry(pool).or_insert_with(|| PoolTotals::new(pool));
                totals.apply(change, level, at.time);
                let is_watched = |site: Site| site.owner == Owner::Program && totals.holdings.has_room_for(site);
                match change {
                    Change::Allocated(block) if is_watched(block.site) => {
                        self.watch.allocated(pool, block.site, block.allocation.bytes, at.time);
                    }
                    Change::Freed(block) | Change::Replaced(block) | Change::Cached(block)
                        if is_watched(block.site) =>
                    {
                        self.watch.freed(pool, block.site, block.allocation.bytes);
                    }
                    _ => {}
                }
            }
            MemoryEvent::Refused(failure) => self.failures.refused(failure, || {
                let device = self.pools.get(&Pool { kind: PoolKind::Device, ..failure.pool });
                Moment {
                    held: self.pools.get(&failure.pool).map(|totals| totals.holdings.now()).unwrap_or_default(),
                    device_bytes: device.map(|totals| totals.figures.live_bytes),
                }
            }),
            MemoryEvent::Failed(failure) => self.failures.failed(failure),
            MemoryEvent::Retried(failure) => {
                self.failures.retried(failure);
                self.pools.entry(failure.pool).and_modify(|totals| totals.figures.cache_retries += 1);
            }
        }
    }

    fn judge_growth(&mut self) {
        let found = std::mem::take(&mut self.watch).findings();
        self.findings.extend(found.into_iter().map(|found| ((found.pool, found.site), found)));
    }

    pub fn into_report(mut self, journal: &Journal, frees_may_be_missing: bool) -> MemoryReport {
        self.judge_growth();
        let findings: Vec<_> = self.findings.into_values().collect();
        let describer = Describer::new(journal, &findings);
        let pool_row = |(pool, PoolTotals { figures, holdings })| {
            let live = describer.holders(pool, holdings.now());
            PoolRow {
                pool,
                figures: PoolFigures {
                    peak_at_ns: figures.peak_at_ns.saturating_sub(journal.header.monotonic_ns),
                    ..figures
                },
                live_count: live.iter().map(|holder| holder.count).sum(),
                at_peak: describer.holders(pool, holdings.at_peak()),
                live,
            }
        };
        MemoryReport {
            pools: self.pools.into_iter().map(pool_row).collect(),
            failures_unlisted: self.failures.unlisted,
            failures: self.failures.into_rows(journal, &describer),
            growth: describer.growth(findings, frees_may_be_missing),
            frees_may_be_missing,
        }
    }
}
