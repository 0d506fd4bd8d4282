//! Decides which tensors are worth a Java stack: those of a site that keeps reaching new highs.
//!
//! The tensor that sets a high is usually a temporary, and not the one that leaks. So after a high
//! the whole site is watched, for twice as long as that high took to come.
//!
//! A high is one of bytes or of tensors: a small leak vanishes among the bytes of temporaries whose sizes vary.

use std::hash::BuildHasher;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use foldhash::fast::FixedState;
use gpuprof_format::record::{AllocationKind, NameId};

/// Sites that share a place only take more stacks, or take them later.
const PLACES: usize = 4096;
const HIGHS_BEFORE_WATCHING: u64 = 3;
/// In allocations. With sizes that vary at random, highs come ever more rarely but never stop.
const LONGEST_WATCH: u64 = 16 * 1024;
/// Bytes and tensors share a word, so that one atomic addition counts both. An overflow only takes more stacks.
const ONE_TENSOR: u64 = 1 << 42;

/// Threads may race on it, which can only move the moment at which stacks are taken.
#[derive(Default)]
pub struct Site {
    live: AtomicU64,
    most_bytes: AtomicU64,
    most_tensors: AtomicU64,
    highs: AtomicU64,
    allocations: AtomicU64,
    last_high_at: AtomicU64,
    watched_until: AtomicU64,
}

// SAFETY: all zeros is a valid atomic.
static SITES: [Site; PLACES] = unsafe { std::mem::zeroed() };

impl Site {
    pub fn of(kind: AllocationKind, region: NameId, operator: NameId) -> &'static Self {
        &SITES[FixedState::default().hash_one((kind, region, operator)) as usize % PLACES]
    }

    /// Returns whether this allocation should have a stack.
    pub fn add(&self, bytes: u64) -> bool {
        let added = ONE_TENSOR.wrapping_add(bytes);
        let live = self.live.fetch_add(added, Relaxed).wrapping_add(added);
        let now = self.allocations.load(Relaxed) + 1;
        self.allocations.store(now, Relaxed);
        if raise(&self.most_bytes, live % ONE_TENSOR) | raise(&self.most_tensors, live / ONE_TENSOR) {
            let took = now.saturating_sub(self.last_high_at.swap(now, Relaxed));
            if self.highs.fetch_add(1, Relaxed) + 1 >= HIGHS_BEFORE_WATCHING {
                self.watched_until.fetch_max(now + (2 * took).min(LONGEST_WATCH), Relaxed);
            }
        }
        now <= self.watched_until.load(Relaxed)
    }

    pub fn subtract(&self, bytes: u64) {
        self.live.fetch_sub(ONE_TENSOR.wrapping_add(bytes), Relaxed);
    }

    /// For a new capture, which knows no tensor from before and so starts low.
    pub fn forget_highs() {
        for site in SITES.iter().filter(|site| site.most_tensors.load(Relaxed) > 0) {
            site.most_bytes.store(0, Relaxed);
            site.most_tensors.store(0, Relaxed);
        }
    }
}

fn raise(high: &AtomicU64, level: u64) -> bool {
    let is_new = level > high.load(Relaxed);
    if is_new {
        high.store(level, Relaxed);
    }
    is_new
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each step makes a small tensor, and then makes and frees ten larger temporaries.
    /// Returns for each step whether the first allocation got a stack.
    fn stacks_by_step(leaks: bool) -> Vec<bool> {
        let site = Site::default();
        let step = |_| {
            let taken = site.add(64);
            if !leaks {
                site.subtract(64);
            }
            (0..10).for_each(|_| _ = site.add(1 << 20));
            (0..10).for_each(|_| site.subtract(1 << 20));
            taken
        };
        (0..50).map(step).collect()
    }

    #[test]
    fn a_small_leak_among_large_temporaries_has_a_stack_from_its_third_step() {
        assert!(stacks_by_step(true)[2..].iter().all(|&taken| taken));
    }

    #[test]
    fn a_leak_has_stacks_though_its_site_once_held_more_bytes() {
        let site = Site::default();
        site.add(1 << 30);
        site.subtract(1 << 30);
        let taken: Vec<_> = (0..50).map(|_| site.add(64)).collect();
        assert!(taken[2..].iter().all(|&taken| taken));
    }

    #[test]
    fn a_steady_site_takes_no_stacks_after_its_warm_up() {
        assert!(stacks_by_step(false)[2..].iter().all(|&taken| !taken));
    }
}
