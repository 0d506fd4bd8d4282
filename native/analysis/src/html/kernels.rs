//! The kernel view: for each kernel that was looked into, its verdict, roofline, stalls and tables.

use gpuprof_format::inspection::StallClass;
use serde::Serialize;

use super::kernel_tables;
use super::room::{self, Detail, KERNELS_BYTES};
use super::table::Table;
use crate::kernel::{Limit, Profile, RooflinePoint, Samples, Verdict};
use crate::report::units::{count, counted, flop_rate, percent, time};

pub const MOST_KERNELS: usize = 256;
/// Tables lose rows down to the fewest, and only then are kernels left out.
const MOST_ROWS: usize = 256;
const FEWEST_ROWS: usize = 16;
const MOST_STALLS: usize = 7;
/// A logarithmic axis can't show zero, and only damage gives more.
const DRAWABLE: std::ops::Range<f64> = 1e-12..1e24;

#[derive(Serialize)]
pub struct Kernels {
    /// The first of the report's profiles, in their order.
    pub all: Vec<Kernel>,
    notes: Vec<String>,
}

#[derive(Serialize)]
pub struct Kernel {
    name: String,
    facts: Vec<String>,
    limit: Diagnosis,
    roofline: Option<Roofline>,
    stalls: Vec<Stall>,
    tables: Vec<Table>,
    notes: Vec<String>,
}

#[derive(Serialize)]
struct Diagnosis {
    label: &'static str,
    title: String,
    evidence: Vec<String>,
    remedy: Option<String>,
    next: Vec<String>,
    guess: bool,
}

#[derive(Serialize)]
struct Roofline {
    device: u32,
    intensity: f64,
    flops: f64,
    peak_flops: f64,
    peak_label: &'static str,
    peak_bandwidth: f64,
}

#[derive(Serialize)]
struct Stall {
    name: String,
    meaning: String,
    /// False for a warp that issued, or could have.
    waits: bool,
    share: f64,
    samples: u64,
}

/// Continuous samples pass any filter, even those of kernels that it leaves out.
pub fn allow_for_filter(profiles: &mut Vec<Profile>) {
    profiles.retain(|profile| profile.launches > 0);
    for profile in profiles.iter_mut().filter(|it| it.samples.as_ref().is_some_and(|all| all.exact < all.count)) {
        profile.notes.push("Its continuous PC samples are of all its launches, whatever the filter.".into());
    }
}

pub fn of(profiles: &[Profile]) -> Option<Kernels> {
    profiles.first()?;
    Some(room::fit(KERNELS_BYTES, |detail| {
        let kernels = detail.of(MOST_KERNELS * MOST_ROWS / FEWEST_ROWS).min(MOST_KERNELS);
        let rows = detail.of(MOST_ROWS).max(FEWEST_ROWS);
        let all: Vec<_> = profiles.iter().take(kernels).map(|profile| kernel(profile, rows, detail)).collect();
        let left_out = (all.len() < profiles.len()).then(|| {
            let [kept, all] = [all.len(), profiles.len()].map(|number| count(number as u64));
            format!("The page has the top {kept} of {all} kernels by GPU time; gpuprof kernel has all.")
        });
        Kernels { all, notes: left_out.into_iter().chain(detail.cut_note()).collect() }
    }))
}

fn kernel(profile: &Profile, rows: usize, detail: &Detail) -> Kernel {
    let Verdict { limit, is_guess, summary, evidence, remedy, next } = &profile.verdict;
    let (roofline, undrawn) = roofline(profile);
    Kernel {
        name: detail.text(&profile.name),
        facts: facts(profile),
        limit: Diagnosis {
            label: if *limit == Limit::Unknown { "" } else { limit.label() },
            title: detail.text(summary),
            evidence: detail.list(evidence),
            remedy: remedy.as_deref().map(|remedy| detail.text(remedy)),
            next: detail.list(next),
            guess: *is_guess,
        },
        roofline,
        stalls: profile.samples.as_ref().map(|samples| stalls(samples, detail)).unwrap_or_default(),
        tables: kernel_tables::of(profile, rows, detail),
        notes: detail.list(undrawn.iter().chain(&profile.notes)),
    }
}

fn facts(profile: &Profile) -> Vec<String> {
    let Profile { times, slowed_times: slowed, .. } = profile;
    let launches = |number| counted(number, "launch", "launches");
    let untimed = profile.untimed_launches();
    let facts = [
        times.per_launch.map(|each| format!("{}, median {}", launches(times.launches), time(each.p50_ns))),
        (slowed.per_launch).map(|each| format!("{} slowed, median {}", launches(slowed.launches), time(each.p50_ns))),
        (untimed > 0).then(|| format!("{} not timed", launches(untimed))),
        profile.ways().map(|ways| format!("looked into: {ways}")),
        profile.samples.as_ref().map(|samples| counted(samples.count, "PC sample", "PC samples")),
    ];
    facts.into_iter().flatten().collect()
}

/// The arithmetic that is nearest to its peak, and a sentence for each thing that the chart doesn't show.
fn roofline(profile: &Profile) -> (Option<Roofline>, Vec<String>) {
    let Some(roofline) = &profile.roofline else { return (None, Vec::new()) };
    let drawable = |value: Option<f64>| value.filter(|value| DRAWABLE.contains(value));
    let place = |point: &RooflinePoint| {
        Some(Roofline {
            device: profile.configurations.first().map_or(0, |first| first.device),
            intensity: drawable(point.flops_per_byte)?,
            flops: drawable(Some(point.flops_per_s))?,
            peak_flops: drawable(point.peak_flops_per_s)?,
            peak_label: point.kind,
            peak_bandwidth: drawable(roofline.peak_dram_bytes_per_s)?,
        })
    };
    let drawn = roofline.points.iter().find_map(place);
    let others = roofline.points.iter().filter(|point| drawn.as_ref().is_none_or(|it| it.peak_label != point.kind));
    let sentence = |point: &RooflinePoint| {
        let of_peak = point.share_of_peak().map(|share| format!(", {} of the peak", percent(share)));
        let why = if point.flops_per_byte.is_none() { ", since it moved no bytes of DRAM" } else { "" };
        let (kind, rate, of_peak) = (point.kind, flop_rate(point.flops_per_s), of_peak.unwrap_or_default());
        format!("Its {kind} arithmetic ({rate}FLOP/s{of_peak}) is on no roofline here{why}.")
    };
    let mut notes: Vec<_> = others.map(sentence).collect();
    if roofline.points.is_empty() {
        notes.push("It has no place on the roofline: it did none of the arithmetic that was counted.".into());
    }
    (drawn, notes)
}

fn stalls(all: &Samples, detail: &Detail) -> Vec<Stall> {
    let (shown, rest) = all.stalls.split_at(all.stalls.len().min(MOST_STALLS));
    let row = |name, meaning, waits, samples| Stall {
        name,
        meaning,
        waits,
        samples,
        share: samples as f64 / all.count.max(1) as f64,
    };
    let waits = |class| !matches!(class, StallClass::Issued | StallClass::Ready | StallClass::Untold);
    let shown = shown
        .iter()
        .map(|stall| row(detail.text(&stall.reason), detail.text(&stall.meaning), waits(stall.class), stall.samples));
    let rest = rest.iter().map(|stall| stall.samples).reduce(u64::saturating_add).map(|samples| {
        row(
            format!("({} more)", count(rest.len() as u64)),
            String::new(),
            rest.iter().any(|it| waits(it.class)),
            samples,
        )
    });
    shown.chain(rest).collect()
}
