//! A verdict's sentences.

use gpuprof_format::inspection::StallClass;

use super::facts::{Facts, MIN_SAMPLES, Unit, Use};
use super::{BALANCED, BUSY, Cause, Limit, SATURATED};
use crate::report::units::{counted, percent};

pub const USE_COUNTERS: &str = "counters=on measures how busy the memory and the arithmetic are.";
pub const USE_SAMPLES: &str = "pc=on shows where the warps wait and for what, by source line.";
pub const USE_INSTRUCTIONS: &str = "instructions=on counts each instruction, and the threads that ran it.";

fn busy(Use { unit, share }: Use) -> String {
    let share = percent(share);
    match unit {
        Unit::Dram => format!("DRAM is at {share} of its peak"),
        Unit::L2 => format!("the L2 cache is at {share} of its peak"),
        Unit::L1 => format!("the L1 cache and shared memory are at {share} of their peak"),
        Unit::Pipes => format!("the busiest compute unit is at {share} of its peak"),
        Unit::Issue => format!("the schedulers issue in {share} of their cycles"),
        Unit::Arithmetic(kind) => format!("its {kind} arithmetic is at {share} of the peak"),
    }
}

fn stalled(facts: &Facts<'_>, class: StallClass) -> String {
    use StallClass::*;
    let (classes, what): (&[_], _) = match class {
        Memory => (&[Memory], "wait for the device's memory"),
        OnChip => (&[OnChip], "wait for shared or constant memory, or for special functions"),
        Issued | Ready | Compute => (&[Issued, Ready, Compute], "issue, or wait for their turn or for arithmetic"),
        Barrier => (&[Barrier], "wait for other warps"),
        Control => (&[Control], "wait for a branch or for instructions"),
        Other | Untold => (&[Other, Control], "wait for something other than memory or arithmetic"),
    };
    format!("{} of the sampled warps {what}", percent(facts.samples.map_or(0.0, |samples| samples.share_of(classes))))
}

fn threads(facts: &Facts<'_>) -> String {
    let active = facts.active_threads().unwrap_or(0.0);
    format!("{active:.1} of a warp's {} threads work in the mean instruction", facts.warp_size())
}

fn blocks(facts: &Facts<'_>) -> String {
    let (blocks, multiprocessors) = facts.short_grid().unwrap_or_default();
    format!("the grid has {} for {multiprocessors} multiprocessors", counted(blocks, "block", "blocks"))
}

fn occupancy(facts: &Facts<'_>) -> String {
    format!("the multiprocessors hold {} of the warps that they could", percent(facts.occupancy().unwrap_or(0.0)))
}

fn issuing(facts: &Facts<'_>) -> Option<String> {
    Some(format!("the schedulers issue in {} of the sampled cycles", percent(facts.enough_samples()?.issuing()?)))
}

fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

pub fn summary(facts: &Facts<'_>, cause: Option<Cause>, label: &str) -> String {
    let reason = match cause {
        Some(Cause::Busy(unit)) => busy(unit),
        Some(Cause::IdleThreads) => format!("only {}", threads(facts)),
        Some(Cause::FewBlocks) => blocks(facts),
        Some(Cause::SmallBlocks) => {
            let threads = counted(facts.shape.unwrap_or_default().1, "thread", "threads");
            format!("a block of {threads} leaves warps of {} part empty", facts.warp_size())
        }
        Some(Cause::FewWarps) => occupancy(facts),
        Some(Cause::NothingBusy) => format!("neither memory nor compute reaches {} of its peak", percent(BUSY)),
        Some(Cause::Issuing) => issuing(facts).unwrap_or_default(),
        Some(Cause::Stalled(class)) => stalled(facts, class),
        None => why_unknown(facts),
    };
    capitalised(&format!("{label}: {reason}."))
}

fn why_unknown(facts: &Facts<'_>) -> String {
    if let Some(unit) = facts.impossible() {
        return format!("by its counters {}, which can't be", busy(unit));
    }
    if let Some(name) = facts.dead_counter() {
        return format!("{name} is zero, so the counters missed the kernel");
    }
    match (facts.busiest_unit(), facts.samples) {
        _ if facts.diverges().is_some() => "it is not divergent, but what it waits for was not measured".into(),
        (Some(unit), _) => format!("{}, and what else could limit it was not measured", busy(unit)),
        (None, Some(samples)) if !samples.tell_reasons() => "its samples tell where it waits, but not why".into(),
        (None, Some(few)) => {
            format!("it has {}, and a verdict takes {MIN_SAMPLES}", counted(few.count, "sample", "samples"))
        }
        _ if facts.executed.is_some() => "its instructions were counted, but not their threads".into(),
        _ if facts.counters.is_empty() => "its launches gave no results".into(),
        _ => "a verdict takes the counters of the named sets, which have no value here".into(),
    }
}

pub fn evidence(facts: &Facts<'_>) -> Vec<String> {
    let mut found = Vec::new();
    let dram = facts.dram().map(|share| Use { unit: Unit::Dram, share });
    let cache = facts.memory().filter(|memory| memory.unit != Unit::Dram);
    found.extend([dram, cache, facts.pipes(), facts.arithmetic()].into_iter().flatten().map(busy));
    if let (Some(memory), Some(compute)) = (facts.memory(), facts.compute())
        && facts.impossible().is_none()
        && memory.share.max(compute.share) >= BUSY
        && (memory.share - compute.share).abs() < BALANCED
    {
        found.push("memory and compute are about as busy, so it gains little unless both get less to do".into());
    }
    found.extend(facts.diverges().map(|diverges| threads(facts) + if diverges { ", which is divergent" } else { "" }));
    found.extend(facts.occupancy().map(|_| occupancy(facts)));
    found.extend(facts.short_grid().map(|_| blocks(facts)));
    if let Some(samples) = facts.enough_samples() {
        use StallClass::*;
        let mut classes: Vec<_> =
            [Memory, OnChip, Barrier, Control].map(|class| (class, samples.share_of(&[class]))).into();
        classes.push((Compute, samples.share_of(&[Issued, Ready, Compute])));
        classes.sort_by(|one, other| other.1.total_cmp(&one.1));
        found.extend(classes.iter().filter(|(_, share)| *share >= 0.1).map(|&(class, _)| stalled(facts, class)));
        found.extend(issuing(facts));
    }
    found.iter().map(|text| capitalised(text) + ".").collect()
}

pub fn remedy(facts: &Facts<'_>, cause: Cause) -> String {
    const FEWER_BYTES: &str = "Move fewer bytes: fuse it with the kernels before and after it, use narrower types, \
                               and have neighbouring threads read neighbouring addresses.";
    let text = match cause {
        Cause::Busy(Use { unit: Unit::Dram, share }) if share >= SATURATED => {
            return format!("Faster arithmetic won't help. {FEWER_BYTES}");
        }
        Cause::Busy(Use { unit: Unit::Dram, .. }) | Cause::Stalled(StallClass::Memory) => FEWER_BYTES,
        Cause::Busy(Use { unit: Unit::L2, .. }) => {
            "Keep data that a block reads more than once in shared memory, and have neighbouring threads read \
             neighbouring addresses."
        }
        Cause::Busy(Use { unit: Unit::L1, .. }) | Cause::Stalled(StallClass::OnChip) => {
            "Use fewer and wider loads, keep reused values in registers, and avoid strided access and bank conflicts."
        }
        Cause::Busy(_) | Cause::Issuing | Cause::Stalled(StallClass::Compute) => {
            "Do less arithmetic, or do it in a narrower type or on the tensor cores."
        }
        Cause::IdleThreads | Cause::Stalled(StallClass::Control) => {
            "Have a warp's threads take the same path: sort or group the data by case, branch by warp and not by \
             thread, and even out the lengths of loops."
        }
        Cause::FewBlocks => {
            "Launch more blocks: use larger batches or smaller tiles, or run independent kernels on several streams."
        }
        Cause::SmallBlocks => {
            return format!("Give a block a multiple of {} threads, such as 256.", facts.warp_size());
        }
        Cause::FewWarps => {
            "Fit more warps on a multiprocessor: use fewer registers a thread or less shared memory a block, or \
             launch more threads."
        }
        Cause::Stalled(StallClass::Barrier) => "Use fewer barriers, and give a block's warps equal work between them.",
        Cause::NothingBusy | Cause::Stalled(_) => {
            "Give the schedulers more to choose from: more warps, or more independent loads and arithmetic in each \
             thread."
        }
    };
    text.into()
}

pub fn next(facts: &Facts<'_>, cause: Option<Cause>) -> Vec<String> {
    let limit = cause.map(Cause::limit);
    let mut next = Vec::new();
    next.extend(facts.impossible().map(|_| match facts.is_pieced_together {
        true => "replay=on takes all passes from one launch. These came from several, which may do different work.",
        false => "Count a longer launch, while no other process uses the GPU.",
    }));
    if !facts.has_every_unit() {
        next.push(match cause {
            Some(Cause::Stalled(StallClass::Memory)) => {
                "counters=on tells whether it waits for memory's bandwidth or only its latency."
            }
            _ => USE_COUNTERS,
        });
    }
    match facts.samples {
        None => next.push(USE_SAMPLES),
        Some(few) if few.count < MIN_SAMPLES => next.push("A lower pc_period= or more launches give more samples."),
        Some(_) => {}
    }
    match (limit, facts.diverges()) {
        (Some(Limit::Compute), None) => {
            next.push("instructions=on rules out divergence, which looks like this: idle threads keep the pipes busy.");
        }
        (Some(Limit::Divergence), _) if facts.executed.is_none() => {
            next.push("instructions=on shows how many threads run each line.");
        }
        _ => {}
    }
    next.into_iter().map(String::from).collect()
}
