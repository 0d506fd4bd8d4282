//! Each device's time, busy or idle by cause: in bins for the timeline, and in total after warm-up.

use std::cmp::Reverse;

use foldhash::HashMap;
use serde::Serialize;

use super::Span;
use super::room::{self, Detail, GPU_USE_BYTES};
use crate::idle::{Bin, Cause, DeviceIdle, Timeline};
use crate::report::{Report, format_count, format_time};

const MOST_LANES: usize = 32;

#[derive(Serialize)]
pub struct GpuUse {
    /// What a use is, wherever it is given as a number. The first is to be busy.
    uses: Vec<Use>,
    lanes: Vec<Lane>,
    texts: Vec<String>,
    /// From the end of warm-up to the last work.
    steady: Option<Span>,
    notes: Vec<String>,
}

#[derive(Clone, Serialize)]
pub struct Use {
    cause: Option<Cause>,
    label: &'static str,
    /// Summed over the devices.
    pub steady_ns: u64,
}

#[derive(Serialize)]
pub struct Lane {
    title: String,
    start: u64,
    pub bin_ns: u64,
    /// For each bin, pairs of a use and its time.
    bins: Vec<Vec<(usize, u64)>>,
    /// For each bin, one more than the index of the text of its main idle time, or zero.
    texts: Vec<usize>,
}

impl GpuUse {
    pub fn end(&self) -> u64 {
        self.lanes.iter().filter_map(Lane::end).max().unwrap_or(0)
    }
}

pub fn of(report: &Report, base: u64) -> GpuUse {
    let devices = &report.idle.devices;
    room::fit(room::shared(GPU_USE_BYTES, report), |detail| {
        let mut texts = Texts::default();
        let lanes: Vec<_> =
            devices.iter().take(MOST_LANES).map(|device| lane(device, report, base, detail, &mut texts)).collect();
        let bins = lanes.iter().map(|lane| lane.bin_ns).max().map(|widest| {
            format!("GPU use is summed over each {}; --time and --steps give finer detail.", format_time(widest))
        });
        let basis = (!devices.is_empty()).then(|| match report.idle.sampled {
            true => "Causes in Java threads are estimated from samples.".into(),
            false => "The recording has no samples of Java threads, so fewer causes are known.".into(),
        });
        let left_out = (devices.len() > MOST_LANES)
            .then(|| format!("The first {MOST_LANES} of {} GPUs are drawn.", format_count(devices.len() as u64)));
        GpuUse {
            uses: uses(report),
            lanes,
            texts: texts.finish(detail),
            steady: steady_span(devices, base),
            notes: [basis, bins, left_out].into_iter().flatten().collect(),
        }
    })
}

pub fn uses(report: &Report) -> Vec<Use> {
    let idle = &report.idle.all;
    let busy = Use { cause: None, label: "busy", steady_ns: idle.steady_span_ns.saturating_sub(idle.steady_ns) };
    let idle_for = |cause: Cause| {
        let times = idle.causes.iter().filter(|row| row.cause == cause).map(|row| row.ns);
        Use { cause: Some(cause), label: cause.label(), steady_ns: times.fold(0, u64::saturating_add) }
    };
    let possible = Cause::ALL.into_iter().filter(|&cause| cause != Cause::Inspection || report.slowed.is_some());
    [busy].into_iter().chain(possible.map(idle_for)).collect()
}

fn steady_span(devices: &[DeviceIdle], base: u64) -> Option<Span> {
    let end = |DeviceIdle { timeline, .. }: &DeviceIdle| {
        let bins = timeline.bins.iter().rposition(|bin| bin.busy_ns > 0)? + 1;
        Some(timeline.start.saturating_add(timeline.bin_ns.saturating_mul(bins as u64)))
    };
    let start = devices.iter().filter_map(|device| device.steady_from).min()?.saturating_sub(base);
    let end = devices.iter().filter_map(end).max()?.saturating_sub(base);
    (end > start).then_some(Span { start, end })
}

/// Only those that a bin shows.
#[derive(Default)]
pub struct Texts<'a> {
    all: Vec<&'a str>,
    numbers: HashMap<&'a str, usize>,
}

impl<'a> Texts<'a> {
    /// From one.
    fn number(&mut self, text: &'a str) -> usize {
        *self.numbers.entry(text).or_insert_with(|| {
            self.all.push(text);
            self.all.len()
        })
    }

    pub fn finish(self, detail: &Detail) -> Vec<String> {
        self.all.iter().map(|text| detail.text(text)).collect()
    }
}

fn lane<'a>(device: &'a DeviceIdle, report: &Report, base: u64, detail: &Detail, texts: &mut Texts<'a>) -> Lane {
    let model = report.devices.iter().find(|row| row.id == device.device).map_or("unknown model", |row| &row.name);
    Lane::of(format!("GPU {}, {}", device.device, detail.text(model)), &device.timeline, base, detail, texts)
}

impl Lane {
    pub fn of<'a>(title: String, timeline: &'a Timeline, base: u64, detail: &Detail, texts: &mut Texts<'a>) -> Self {
        let together = 1_usize << detail.halvings;
        let idle_ns = |bin: &Bin| bin.idle_ns.into_iter().fold(0, u64::saturating_add);
        let text = |bins: &[Bin]| {
            let most_idle = bins.iter().min_by_key(|bin| Reverse(idle_ns(bin)));
            most_idle.and_then(|bin| timeline.texts.get(bin.text?)).map_or(0, |text| texts.number(text))
        };
        Self {
            title,
            start: timeline.start.saturating_sub(base),
            bin_ns: timeline.bin_ns.saturating_mul(together as u64),
            bins: timeline.bins.chunks(together).map(times_by_use).collect(),
            texts: timeline.bins.chunks(together).map(text).collect(),
        }
    }

    /// Of the last bin's recorded time.
    pub fn end(&self) -> Option<u64> {
        let (last, before) = self.bins.split_last()?;
        let recorded = last.iter().fold(0, |sum: u64, &(_, ns)| sum.saturating_add(ns));
        Some(self.start.saturating_add(self.bin_ns.saturating_mul(before.len() as u64)).saturating_add(recorded))
    }
}

fn times_by_use(bins: &[Bin]) -> Vec<(usize, u64)> {
    let mut times = [0_u64; 1 + Cause::ALL.len()];
    for bin in bins {
        for (total, ns) in times.iter_mut().zip([bin.busy_ns].into_iter().chain(bin.idle_ns)) {
            *total = total.saturating_add(ns);
        }
    }
    times.into_iter().enumerate().filter(|&(_, ns)| ns > 0).collect()
}
