use serde::Serialize;
use sketches_ddsketch::{Config, DDSketch};

const RELATIVE_ERROR: f64 = 0.005;
/// Enough for every duration from a nanosecond to a year.
const MAX_BINS: u32 = 4096;

/// The ends are exact, and the percentiles within 0.5% of a sample (nearest rank).
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct Percentiles {
    pub min_ns: u64,
    pub p50_ns: u64,
    pub p90_ns: u64,
    pub p99_ns: u64,
    pub max_ns: u64,
}

/// Durations, in memory that doesn't grow with their number.
pub struct Distribution(DDSketch);

impl Default for Distribution {
    fn default() -> Self {
        Self(DDSketch::new(Config::new(RELATIVE_ERROR, MAX_BINS, 0.5)))
    }
}

impl Distribution {
    pub fn add(&mut self, nanoseconds: u64) {
        self.0.add(nanoseconds as f64);
    }

    pub fn percentiles(&self) -> Option<Percentiles> {
        let (min, max, count) = (self.0.min()?, self.0.max()?, self.0.count());
        let at = |percent: usize| {
            // The sketch rounds ranks down, which would make the p99 of two samples the smaller one.
            let index = (count * percent).div_ceil(100) - 1;
            let quantile = ((index as f64 + 0.5) / (count - 1) as f64).min(1.0);
            self.0.quantile(quantile).ok().flatten().map_or(max, |value| value.clamp(min, max)).round() as u64
        };
        Some(Percentiles { min_ns: min as u64, p50_ns: at(50), p90_ns: at(90), p99_ns: at(99), max_ns: max as u64 })
    }
}
