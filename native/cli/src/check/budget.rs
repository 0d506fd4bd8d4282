//! Budgets, as people type them.

use clap::{Args, ValueEnum};
use gpuprof_analysis::correlate::PoolKind;

#[derive(Args)]
#[group(required = true, multiple = true)]
pub struct Budgets {
    /// The most GPU time that all calls of a region may take together, as in forward=1.5s
    #[arg(long, value_name = "REGION=TIME", value_parser = time_limit)]
    pub gpu_time: Vec<RegionLimit>,
    /// The most GPU time that a call of a region may take on average, as in forward=800us
    #[arg(long, value_name = "REGION=TIME", value_parser = time_limit)]
    pub gpu_time_per_call: Vec<RegionLimit>,
    /// The most kernels that all calls of a region may launch together
    #[arg(long, value_name = "REGION=N", value_parser = count_limit)]
    pub launches: Vec<RegionLimit>,
    /// The most kernels that a call of a region may launch on average
    #[arg(long, value_name = "REGION=N", value_parser = count_limit)]
    pub launches_per_call: Vec<RegionLimit>,
    /// The highest peak of a pool: device (the default), tensors, host_tensors, pinned or managed
    #[arg(long, value_name = "[POOL=]SIZE", value_parser = memory_limit)]
    pub peak_memory: Vec<MemoryLimit>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct RegionLimit {
    pub region: String,
    pub most: u64,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct MemoryLimit {
    pub pool: PoolKind,
    pub bytes: u64,
}

#[derive(Clone, Copy, ValueEnum)]
enum PoolName {
    Device,
    Tensors,
    #[value(alias = "host_tensors", alias = "hosttensors")]
    HostTensors,
    Pinned,
    Managed,
}

/// The limit follows the last `=`, so that a region's name may hold any text.
fn region_limit(text: &str, example: &str, parse: fn(&str) -> Option<u64>) -> Result<RegionLimit, String> {
    let limit = text
        .rsplit_once('=')
        .filter(|(region, _)| !region.is_empty())
        .and_then(|(region, most)| Some(RegionLimit { region: region.into(), most: parse(most.trim())? }));
    limit.ok_or_else(|| format!("give a region and {example}"))
}

fn time_limit(text: &str) -> Result<RegionLimit, String> {
    region_limit(text, "a time with its unit, as in forward=5ms or forward=800us", gpuprof_options::nanoseconds)
}

fn count_limit(text: &str) -> Result<RegionLimit, String> {
    region_limit(text, "a whole number, as in forward=200", |count| count.replace('_', "").parse().ok())
}

fn memory_limit(text: &str) -> Result<MemoryLimit, String> {
    let (pool, size) = text.split_once('=').unwrap_or(("device", text));
    let pool = match PoolName::from_str(pool.trim(), true) {
        Ok(PoolName::Device) => PoolKind::Device,
        Ok(PoolName::Tensors) => PoolKind::Tensors,
        Ok(PoolName::HostTensors) => PoolKind::HostTensors,
        Ok(PoolName::Pinned) => PoolKind::Pinned,
        Ok(PoolName::Managed) => PoolKind::Managed,
        Err(_) => return Err("the pool is one of device, tensors, host_tensors, pinned and managed".into()),
    };
    let bytes = gpuprof_options::bytes(size.trim()).ok_or("give a size, as in 2GB or tensors=512MB")?;
    Ok(MemoryLimit { pool, bytes })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_limit_follows_the_last_equals_sign_in_any_usual_spelling() {
        for typed in ["a=b c=1500us", "a=b c= 1.5 ms", "a=b c=1500µs", "a=b c=0.0015S"] {
            assert_eq!(time_limit(typed), Ok(RegionLimit { region: "a=b c".into(), most: 1_500_000 }));
        }
        assert_eq!(memory_limit("1.5g"), Ok(MemoryLimit { pool: PoolKind::Device, bytes: 3 << 29 }));
        assert_eq!(
            memory_limit("Host_Tensors = 2 MiB"),
            Ok(MemoryLimit { pool: PoolKind::HostTensors, bytes: 2 << 20 })
        );
    }

    #[test]
    fn a_limit_that_could_be_misread_is_refused() {
        assert!(
            ["forward", "=5ms", "forward=5", "forward=-1ms", "forward=1,5ms"].iter().all(|t| time_limit(t).is_err())
        );
        assert!(["f=1.5", "f=1,000", "f="].iter().all(|typed| count_limit(typed).is_err()));
        assert!(["gpu=1GB", "1GiBs", "tensors="].iter().all(|typed| memory_limit(typed).is_err()));
    }
}
