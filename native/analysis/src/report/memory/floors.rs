//! The least that a site held in each step, in memory that doesn't grow with the number of steps.
//!
//! What a step allocates and frees again leaves its floor alone. A step here is a tick of any clock.

/// When they run out, each pair becomes one.
const BUCKETS: u64 = 64;

#[derive(Default)]
pub struct Floors {
    /// Of the ticks that are over.
    buckets: Vec<u64>,
    /// A bucket is two to this power ticks wide.
    scale: u32,
    tick: u64,
    /// When the present tick began.
    opening: u64,
    /// In the present tick.
    lowest: u64,
}

impl Floors {
    /// The level goes from `before` to `after` in `tick`.
    pub fn change(&mut self, tick: u64, before: u64, after: u64) {
        if tick > self.tick {
            self.close(self.tick, self.tick, self.lowest);
            if tick - self.tick > 1 {
                self.close(self.tick + 1, tick - 1, before);
            }
            (self.tick, self.opening, self.lowest) = (tick, before, before);
        }
        self.lowest = self.lowest.min(after);
    }

    fn close(&mut self, first_tick: u64, last_tick: u64, floor: u64) {
        while last_tick >> self.scale >= BUCKETS {
            self.buckets = self.buckets.chunks(2).filter_map(|pair| pair.iter().copied().min()).collect();
            self.scale += 1;
        }
        for index in first_tick >> self.scale..=last_tick >> self.scale {
            match self.buckets.get_mut(index as usize) {
                Some(bucket) => *bucket = floor.min(*bucket),
                None => self.buckets.push(floor),
            }
        }
    }

    pub fn buckets(&self) -> &[u64] {
        &self.buckets
    }

    pub fn ticks_per_bucket(&self) -> u64 {
        1 << self.scale
    }

    /// The level at the end of the last whole tick. What a program frees on its way out doesn't lower it.
    pub fn last_level(&self) -> u64 {
        self.opening
    }
}
