//! The fuzz targets. `scripts/fuzz` runs them under libFuzzer, and `cargo test` on their seeds.

#![forbid(unsafe_code)]

pub mod control;
pub mod options;
pub mod recording;

pub struct Target {
    pub name: &'static str,
    /// Panics if the product mishandles the input.
    pub run: fn(&[u8]),
    pub seeds: fn() -> Vec<Vec<u8>>,
}

pub const TARGETS: [Target; 4] = [
    Target { name: "recording", run: recording::run, seeds: recording::seeds },
    Target { name: "merge", run: recording::merging::run, seeds: recording::merging::seeds },
    Target { name: "options", run: options::run, seeds: options::seeds },
    Target { name: "control", run: control::run, seeds: control::seeds },
];

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_target_takes_its_seeds() {
        for target in TARGETS {
            let seeds = (target.seeds)();
            assert!(seeds.len() > 10, "{}", target.name);
            seeds.iter().step_by(seeds.len().div_ceil(50)).for_each(|seed| (target.run)(seed));
        }
    }
}
