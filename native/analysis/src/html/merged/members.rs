//! What the page keeps of each member's own report, which is dropped before the next member is read.

use std::collections::{BTreeMap, BTreeSet};

use gpuprof_format::RECORDING_FOLDER;
use gpuprof_format::text::shell_word;

use crate::html::gpu_use::{self, Use};
use crate::html::overview::folder_name;
use crate::html::{Span, recorded_span};
use crate::idle::{Bin, Timeline};
use crate::merged::Merged;
use crate::merged::report::ProcessRow;
use crate::read::Recording;
use crate::report::Report;

/// The members share these, so that memory follows neither their events nor their number.
const ALL_BINS: usize = 1 << 17;

pub struct Members<'a> {
    merged: &'a Merged,
    /// Where their folders are, seen from beside the merged recording. A page gets shared, so it holds no whole path.
    path: String,
    /// By the member's index. Each starts on the merged timeline, and is the mean of its GPUs.
    pub gpu_use: BTreeMap<usize, Timeline>,
    /// Summed over all.
    pub uses: Vec<Use>,
    pub recorded: Option<Span>,
    pub gpu_models: BTreeSet<String>,
    pub java_versions: BTreeSet<String>,
    pub has_unsampled: bool,
    pub has_several_gpus: bool,
    pub has_slowed: bool,
    pub has_slices: bool,
}

impl<'a> Members<'a> {
    pub fn new(merged: &'a Merged) -> Self {
        let name = folder_name(&merged.folder);
        let is_inner = merged.folder.canonicalize().is_ok_and(|folder| folder.ends_with(RECORDING_FOLDER));
        let path = if is_inner { format!("{name}/{RECORDING_FOLDER}") } else { name };
        Self {
            merged,
            path: if path.starts_with('-') { format!("./{path}") } else { path },
            gpu_use: BTreeMap::new(),
            uses: Vec::new(),
            recorded: None,
            gpu_models: BTreeSet::new(),
            java_versions: BTreeSet::new(),
            has_unsampled: false,
            has_several_gpus: false,
            has_slowed: false,
            has_slices: false,
        }
    }

    pub fn add(&mut self, index: usize, recording: &Recording, report: &Report) {
        let (member, devices) = (&self.merged.members[index], &report.idle.devices);
        let timelines = Vec::from_iter(devices.iter().map(|device| &device.timeline));
        if let Some(mean) = mean_use(&timelines, (ALL_BINS / self.merged.members.len()).max(1)) {
            self.gpu_use.insert(index, Timeline { start: member.on_timeline(mean.start), ..mean });
        }
        for (place, own) in gpu_use::uses(report).into_iter().enumerate() {
            match self.uses.get_mut(place) {
                Some(all) => all.steady_ns = all.steady_ns.saturating_add(own.steady_ns),
                None => self.uses.push(own),
            }
        }
        if let Some(own) = recorded_span(recording, report, 0) {
            let base = recording.journal.header.monotonic_ns;
            let [start, end] = [own.start, own.end].map(|time| member.on_timeline(base.saturating_add(time)));
            let all = self.recorded.get_or_insert(Span { start, end });
            (all.start, all.end) = (all.start.min(start), all.end.max(end));
        }
        self.gpu_models.extend(report.devices.iter().filter(|row| row.busy_ns > 0).map(|row| row.name.clone()));
        self.java_versions.insert(report.recording.java.clone());
        self.has_unsampled |= !devices.is_empty() && !report.idle.sampled;
        self.has_several_gpus |= devices.len() > 1;
        self.has_slowed |= report.slowed.is_some();
        self.has_slices |= report.estimate.is_some();
    }

    /// Opens its own report.
    pub fn command(&self, process: &ProcessRow) -> String {
        format!("gpuprof open {}", shell_word(&format!("{}/{}", self.path, process.folder)))
    }
}

/// In `most_bins` at most.
fn mean_use(devices: &[&Timeline], most_bins: usize) -> Option<Timeline> {
    let timelines = || devices.iter().filter(|timeline| !timeline.bins.is_empty());
    let start = timelines().map(|timeline| timeline.start).min()?;
    let offset = |of: &Timeline, bin: usize| (of.start - start).saturating_add(of.bin_ns.saturating_mul(bin as u64));
    let length = timelines().map(|timeline| offset(timeline, timeline.bins.len())).max()?;
    // The devices' widths are powers of two as well, so each of their bins falls into one of these.
    let fitting = length.div_ceil(most_bins as u64).checked_next_power_of_two().unwrap_or(u64::MAX);
    let bin_ns = timelines().map(|timeline| timeline.bin_ns).fold(fitting, u64::max);

    // Each with the idle time and the text of its most idle part.
    let mut sums = vec![(Bin::default(), (0, None)); (length / bin_ns) as usize + 1];
    let count = timelines().count() as u64;
    for timeline in timelines() {
        for (place, bin) in timeline.bins.iter().enumerate() {
            let (sum, most_idle) = &mut sums[(offset(timeline, place) / bin_ns) as usize];
            sum.busy_ns = sum.busy_ns.saturating_add(bin.busy_ns / count);
            sum.idle_ns.iter_mut().zip(bin.idle_ns).for_each(|(sum, ns)| *sum = sum.saturating_add(ns / count));
            let text = bin.text.and_then(|text| timeline.texts.get(text));
            *most_idle = (bin.idle_ns.into_iter().fold(0, u64::saturating_add), text).max(*most_idle);
        }
    }
    sums.truncate(length.div_ceil(bin_ns) as usize);
    let texts = Vec::from_iter(BTreeSet::from_iter(sums.iter().filter_map(|&(_, (_, text))| text)));
    let with_text = |(bin, (_, text)): (Bin, (u64, Option<&String>))| Bin {
        text: text.and_then(|text| texts.binary_search(&text).ok()),
        ..bin
    };
    let bins = sums.into_iter().map(with_text).collect();
    Some(Timeline { start, bin_ns, bins, texts: texts.into_iter().cloned().collect() })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gpus_with_bins_of_different_widths_give_their_mean_and_the_text_of_the_most_idle() {
        let timeline = |bin_ns: u64, count, busy_ns, text: &str| {
            let mut bin = Bin { busy_ns, text: Some(0), ..Bin::default() };
            bin.idle_ns[0] = bin_ns - busy_ns;
            Timeline { start: 500, bin_ns, bins: vec![bin; count], texts: vec![text.into()] }
        };
        let mean = mean_use(&[&timeline(16, 64, 16, "busy one"), &timeline(64, 16, 32, "idle one")], 4).unwrap();
        assert_eq!((mean.start, mean.bin_ns, &mean.texts[..]), (500, 256, &["idle one".to_string()][..]));
        assert_eq!(Vec::from_iter(mean.bins.iter().map(|bin| (bin.busy_ns, bin.idle_ns[0]))), [(192, 64); 4]);
    }
}
