//! The verdict on memory: what ran out, what grows, and who held the peak.

use crate::correlate::{Pool, PoolKind};
use crate::report::memory::shown;
use crate::report::units::{bytes, count, counted, percent};
use crate::report::{FailureRow, Holder, Report, share};

const LEAKS_NAMED: usize = 3;

pub fn lines(report: &Report) -> Vec<String> {
    let memory = &report.memory;
    let mut lines = Vec::new();
    if let [first, others @ ..] = &memory.failures[..] {
        let mut line = out_of_memory(first) + &largest(&first.holders, first.live_bytes);
        let elsewhere = others.iter().map(|failure| failure.count).sum::<u64>() + memory.failures_unlisted;
        if elsewhere > 0 {
            line += &format!(" {} failed elsewhere.", counted(elsewhere, "allocation", "allocations"));
        }
        lines.push(line);
    }
    lines.extend(memory.growth.iter().take(LEAKS_NAMED).map(|growth| format!("Possible leak: {}", growth.message)));
    if memory.growth.len() > LEAKS_NAMED {
        lines.push(format!("{} sites grew in all.", count(memory.growth.len() as u64)));
    }
    lines.extend(peak(report));
    lines
}

pub fn out_of_memory(failure: &FailureRow) -> String {
    let mut line = format!("Out of memory for {} of {}", bytes(failure.bytes), failure.pool.label());
    if failure.count > 1 {
        line += &format!(" (the first of {} failures)", count(failure.count));
    }
    if let Some(site) = failure.site.describe() {
        line += &format!(": {site}");
    }
    line += &format!(". At that moment {} was live", bytes(failure.live_bytes));
    if let Some(reserved) = failure.reserved_bytes {
        line += &format!(" and {} reserved", bytes(reserved));
        if let Some(rest) = failure.device_bytes.map(|all| all.saturating_sub(reserved)).filter(|&rest| rest > 0) {
            line += &format!(", and {} more was outside PyTorch's cache", bytes(rest));
        }
    }
    line + "."
}

fn largest(holders: &[Holder], all_bytes: u64) -> String {
    let Some(holder) = shown(holders).into_iter().next() else { return String::new() };
    format!(" The largest holder ({}): {}.", percent(share(holder.bytes, all_bytes).min(1.0)), holder.name)
}

/// Of the fullest GPU, or else of the fullest pool.
fn peak(report: &Report) -> Option<String> {
    let pools = report.memory.pools.iter().filter(|row| row.figures.peak_bytes > 0);
    let fullest = pools.clone().max_by_key(|row| (row.pool.device.is_some(), row.figures.peak_bytes))?;
    let on_its_device = |kind| pools.clone().find(|row| row.pool == Pool { kind, ..fullest.pool });
    let tensors = on_its_device(PoolKind::Tensors);
    let reserved = tensors.and_then(|row| row.figures.peak_reserved_bytes).unwrap_or(0);
    // A capture that began late has missed the driver's allocations for the cache.
    let whole_device = on_its_device(PoolKind::Device).filter(|row| row.figures.peak_bytes >= reserved);
    let main = whole_device.or(tensors).unwrap_or(fullest);

    let mut line = format!("Peak of {}: {}", main.pool.label(), bytes(main.figures.peak_bytes));
    let device = report.devices.iter().find(|device| Some(device.id) == main.pool.device);
    if let Some(capacity) = device.and_then(|device| device.memory_bytes) {
        line += &format!(" of {}", bytes(capacity));
    }
    match tensors {
        Some(tensors) if whole_device.is_some() => {
            line += &format!(
                "; PyTorch allocated up to {} and reserved {}",
                bytes(tensors.figures.peak_bytes),
                bytes(reserved)
            );
        }
        Some(_) => line += &format!("; PyTorch reserved up to {}", bytes(reserved)),
        None => {}
    }
    // The cache is no answer to who holds the memory.
    let look_inside = tensors.filter(|_| main.at_peak.first().is_some_and(|holder| holder.cache));
    let blamed = look_inside.unwrap_or(main);
    line += &format!(".{}", largest(&blamed.at_peak, blamed.figures.peak_bytes));
    if report.memory.frees_may_be_missing {
        line += " Records were lost, so memory that was freed may count as held.";
    }
    Some(line)
}
