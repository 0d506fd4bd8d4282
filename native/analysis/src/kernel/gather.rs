//! Adds up what the events say about each kernel.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::Hash;

use foldhash::HashMap;
use gpuprof_format::inspection::{Inspection, Instruction, metric};
use gpuprof_format::record::{NameId, StackId};

use super::counters::{Counters, Weights, value};
use super::{Executed, add};
use crate::correlate::{Event, GpuWork, InspectedLaunch, Operation, PcSamples};
use crate::read::Journal;
use crate::report::Distribution;
use crate::tree::Launches;

pub const MAX_KERNELS: usize = 20_000;
/// Of one kernel. Those that were looked into don't count.
pub const MAX_CONFIGURATIONS: usize = 256;
/// Of all the kernels' tables together.
pub const MAX_ROWS: usize = 1_000_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Shape {
    pub device: u32,
    pub grid: [u32; 3],
    pub block: [u32; 3],
}

#[derive(Default, Clone, Copy)]
pub struct Timed {
    pub launches: u64,
    pub gpu_ns: u64,
}

/// The launches of a kernel, or of one of its configurations or regions.
#[derive(Default)]
pub struct Group {
    pub unslowed: Timed,
    pub slowed: Timed,
    pub inspected: u64,
    pub counters: Counters,
    pub executed: Option<Executed>,
    /// Registers, and bytes of shared memory.
    pub resources: Option<(u32, u64)>,
}

impl Group {
    /// One that was looked into is among the slowed, unless it has no time.
    pub fn launches(&self) -> u64 {
        self.unslowed.launches + self.slowed.launches.max(self.inspected)
    }

    pub fn untimed(&self) -> u64 {
        self.inspected.saturating_sub(self.slowed.launches)
    }

    pub fn gpu_ns(&self) -> u64 {
        self.unslowed.gpu_ns.saturating_add(self.slowed.gpu_ns)
    }

    pub fn mean_ns(&self) -> Option<u64> {
        self.unslowed.gpu_ns.checked_div(self.unslowed.launches)
    }

    /// What a launch that has no time is taken to have had: by the counters, or else by the other launches.
    pub fn typical_ns(&self, journal: &Journal) -> Option<u64> {
        let counted = value(&self.counters.means(journal), metric::DURATION_NS).map(|ns| ns as u64);
        counted.or(self.mean_ns()).or(self.slowed.gpu_ns.checked_div(self.slowed.launches))
    }

    /// With `typical_ns` for each launch that has no time.
    pub fn estimated_gpu_ns(&self, typical_ns: Option<u64>) -> u64 {
        self.gpu_ns().saturating_add(self.untimed().saturating_mul(typical_ns.unwrap_or(0)))
    }

    fn add_work(&mut self, work: &GpuWork, resources: (u32, u64)) {
        let timed = if work.slowed_by.is_some() { &mut self.slowed } else { &mut self.unslowed };
        timed.launches += 1;
        add(&mut timed.gpu_ns, work.work.duration);
        self.resources.get_or_insert(resources);
    }

    fn add_inspected(&mut self, readings: &[(NameId, Option<f64>, f64)], executed: Option<Executed>, room: &mut Room) {
        self.inspected += 1;
        for &(metric, value, weight) in readings {
            if self.counters.has(metric) || room.take() {
                self.counters.add(metric, value, weight);
            }
        }
        if let Some(executed) = executed {
            self.executed.get_or_insert_default().add(executed);
        }
    }
}

#[derive(Default)]
pub struct Sampled {
    pub by_reason: HashMap<NameId, u64>,
    pub by_place: HashMap<(Instruction, NameId), u64>,
    pub exact: u64,
    pub not_issued: u64,
}

impl Sampled {
    fn add(&mut self, found: &PcSamples, room: &mut Room) {
        let Some(of_reason) = room.entry(&mut self.by_reason, found.reason) else { return };
        add(of_reason, found.samples);
        add(&mut self.not_issued, found.not_issued.min(found.samples));
        if let Some(at_place) = room.entry(&mut self.by_place, (found.at, found.reason)) {
            add(at_place, found.samples);
        }
    }

    pub fn absorb(&mut self, other: Self) {
        other.by_reason.into_iter().for_each(|(key, samples)| add(self.by_reason.entry(key).or_default(), samples));
        other.by_place.into_iter().for_each(|(key, samples)| add(self.by_place.entry(key).or_default(), samples));
        add(&mut self.exact, other.exact);
        add(&mut self.not_issued, other.not_issued);
    }
}

#[derive(Default)]
pub struct Kernel {
    pub all: Group,
    /// Of the unslowed launches, and of the slowed.
    pub durations: [Distribution; 2],
    pub configurations: HashMap<Shape, Group>,
    pub regions: HashMap<Option<NameId>, Group>,
    pub inspected: BTreeMap<&'static str, u64>,
    pub inspected_by_stack: HashMap<(StackId, &'static str), u64>,
    /// The keys of `inspected` whose launches have times.
    pub timed_ways: BTreeSet<&'static str>,
    /// The most that one reading takes, without replay.
    pub passes: u32,
    pub sampled: Sampled,
    pub counted_launches: u64,
    pub counts: HashMap<Instruction, Executed>,
}

#[derive(Default)]
pub struct Room {
    taken: usize,
    pub refused: u64,
}

impl Room {
    fn take(&mut self) -> bool {
        let fits = self.taken < MAX_ROWS;
        self.taken += usize::from(fits);
        self.refused += u64::from(!fits);
        fits
    }

    fn entry<'a, K: Eq + Hash, V: Default>(&mut self, table: &'a mut HashMap<K, V>, key: K) -> Option<&'a mut V> {
        (table.contains_key(&key) || self.take()).then(|| table.entry(key).or_default())
    }
}

#[derive(Default)]
pub struct Gatherer {
    follows_work: bool,
    weights: Weights,
    pub(super) keeps_all: bool,
    pub(super) kernels: HashMap<NameId, Kernel>,
    pub(super) stacks: Launches,
    pub(super) room: Room,
}

impl Gatherer {
    /// Does nothing for an event, unless the recording looked into kernels.
    pub fn of_inspected_kernels(journal: &Journal) -> Self {
        let has_tables = !(journal.code.is_empty() && journal.metrics.is_empty() && journal.stall_reasons.is_empty());
        let follows_work = has_tables || !options_given(journal).is_empty();
        Self { follows_work, keeps_all: false, ..Self::of_all_kernels(journal) }
    }

    pub fn of_all_kernels(journal: &Journal) -> Self {
        Self { follows_work: true, keeps_all: true, weights: Weights::new(journal), ..Self::default() }
    }

    #[inline]
    pub fn event(&mut self, event: &Event<'_>) {
        match event {
            Event::Work(work) if self.follows_work => self.add_work(work),
            Event::Inspected { launch, .. } => self.add_inspected(launch),
            Event::PcSamples(found) => {
                if let Some((kernel, room)) = self.kernel(found.at.function) {
                    kernel.sampled.add(found, room);
                }
            }
            _ => {}
        }
    }

    fn kernel(&mut self, name: NameId) -> Option<(&mut Kernel, &mut Room)> {
        if self.kernels.len() >= MAX_KERNELS && !self.kernels.contains_key(&name) {
            self.room.refused += 1;
            return None;
        }
        Some((self.kernels.entry(name).or_default(), &mut self.room))
    }

    fn add_work(&mut self, work: &GpuWork) {
        // Copies too, because a backward operator finds its Java line through any work of the forward one.
        self.stacks.add(work);
        let Operation::Kernel { name, grid, block, registers, shared_bytes } = work.operation else { return };
        let Some((kernel, room)) = self.kernel(name) else { return };
        kernel.durations[usize::from(work.slowed_by.is_some())].add(work.work.duration);
        kernel.timed_ways.extend(work.slowed_by.map(key));
        let shape = Shape { device: work.work.device, grid, block };
        let fits = kernel.configurations.len() < MAX_CONFIGURATIONS || kernel.configurations.contains_key(&shape);
        let configuration = fits.then(|| room.entry(&mut kernel.configurations, shape)).flatten();
        let region = room.entry(&mut kernel.regions, work.regions.innermost().map(|key| key.name));
        for group in [Some(&mut kernel.all), configuration, region].into_iter().flatten() {
            group.add_work(work, (registers, shared_bytes));
        }
    }

    fn add_inspected(&mut self, launch: &InspectedLaunch) {
        let readings = self.weights.weigh(&launch.counters);
        let Some((kernel, room)) = self.kernel(launch.kernel) else { return };
        *kernel.inspected.entry(key(launch.how)).or_default() += 1;
        if launch.how == Inspection::Counters {
            kernel.passes = kernel.passes.max(launch.passes);
        }
        for found in &launch.samples {
            kernel.sampled.add(found, room);
            add(&mut kernel.sampled.exact, found.samples);
        }
        let mut executed = None::<Executed>;
        for count in &launch.instructions {
            let here = Executed { warps: count.warps, threads: count.threads, predicated_on: count.predicated_on };
            executed.get_or_insert_default().add(here);
            room.entry(&mut kernel.counts, count.at).into_iter().for_each(|total| total.add(here));
        }
        kernel.counted_launches += u64::from(executed.is_some());
        let by_stack = room.entry(&mut kernel.inspected_by_stack, (launch.stack.id, key(launch.how)));
        by_stack.into_iter().for_each(|count| *count += 1);
        let shape = Shape { device: launch.device, grid: launch.grid, block: launch.block };
        let configuration = room.entry(&mut kernel.configurations, shape);
        let region = room.entry(&mut kernel.regions, launch.regions.innermost().map(|key| key.name));
        for group in [Some(&mut kernel.all), configuration, region].into_iter().flatten() {
            group.add_inspected(&readings, executed, room);
        }
    }
}

fn key(how: Inspection) -> &'static str {
    match how {
        Inspection::Other => "other",
        Inspection::Counters => "counters",
        Inspection::Replay => "replay",
        Inspection::ExactSamples => "exact_samples",
        Inspection::Instructions => "instructions",
        Inspection::ThreadTrace => "thread_trace",
    }
}

/// Those that look into kernels or pick launches, as in `pc=on`.
pub fn options_given(journal: &Journal) -> Vec<String> {
    let given = |key| {
        let value = journal.header.settings.get(key).filter(|value| !["", "off", "all"].contains(&value.as_str()))?;
        Some(format!("{key}={value}"))
    };
    ["pc", "counters", "instructions", "derive", "kernels", "kernels_in", "launches"]
        .into_iter()
        .filter_map(given)
        .collect()
}
