//! Adds events up.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use gpuprof_format::inspection::Inspection;
use gpuprof_format::record::{Direction, Memory, NameId};

use super::kernels::KernelTotals;
use super::memory::MemoryTotals;
use super::operators::OperatorTotals;
use super::regions::RegionTotals;
use super::steps::StepTotals;
use super::*;
use crate::correlate::{Event, GpuWork, Operation, Outcome, Sink, direction_label, memory_label};
use crate::read::Journal;
use crate::tree::Launches;

impl Transfers {
    fn add(&mut self, bytes: u64, duration: u64) {
        self.count += 1;
        add(&mut self.bytes, bytes);
        add(&mut self.gpu_ns, duration);
    }
}

#[derive(Default)]
pub struct Summary {
    gpu: Gpu,
    slowed: Option<Slowed>,
    /// How the call that comes next was inspected.
    inspected: Option<Inspection>,
    busy: Busy,
    busy_by_device: BTreeMap<u32, Busy>,
    steps: StepTotals,
    regions: RegionTotals,
    launches: Launches,
    operators: OperatorTotals,
    kernels: KernelTotals,
    copies: BTreeMap<(Direction, Memory, Memory), Transfers>,
    memsets: Transfers,
    memory: MemoryTotals,
    calls: HashMap<NameId, CallRow>,
    marks: HashMap<NameId, u64>,
    counters: HashMap<NameId, CounterRow>,
}

impl Sink for Summary {
    fn event(&mut self, event: Event<'_>) {
        self.memory.event(&event);
        match event {
            Event::Region { key, slice, host, .. } => self.regions.add_call(key, slice, host),
            Event::RegionSettled { key, gpu_ns } => self.regions.add_settled(key, gpu_ns),
            Event::Span { key, slice } => self.regions.add_span(key, slice),
            Event::Shape { id, operator, shape } => self.operators.add_shape(id, operator, shape),
            Event::Operator(ended) => self.operators.add_call(&ended),
            Event::Step { number, time, whole, opens_capture } => {
                self.steps.add(number, whole.then_some(time.duration), opens_capture);
            }
            Event::Mark { key, .. } => *self.marks.entry(key.name).or_default() += 1,
            Event::Counter { name, value, .. } => {
                let first = || CounterRow { name: String::new(), samples: 0, min: value, max: value, last: value };
                let row = self.counters.entry(name).or_insert_with(first);
                (row.samples, row.min, row.max, row.last) =
                    (row.samples + 1, row.min.min(value), row.max.max(value), value);
            }
            Event::Call { function, result, slice, .. } => {
                let row = self.calls.entry(function).or_default();
                row.count += 1;
                row.failed += u64::from(result != 0);
                add(&mut row.host_ns, slice.time.duration);
                if let Some(how) = self.inspected.take() {
                    Slowed::add_call(&mut row.slowed, how, slice);
                }
            }
            Event::Work(work) => self.add_work(work),
            Event::Inspected { launch, call } => {
                Slowed::add_launch(&mut self.slowed, launch, call);
                self.inspected = Some(launch.how);
                self.kernels.add_inspected(launch, call);
                self.regions.add_inspected(launch, call);
                self.operators.add_inspected(launch, call);
            }
            Event::Memory(_)
            | Event::ThreadNamed { .. }
            | Event::ThreadEnded { .. }
            | Event::HandOff { .. }
            | Event::Pause { .. }
            | Event::Sample(_)
            | Event::Task { .. }
            | Event::PcSamples(_)
            | Event::KernelLeftOut { .. }
            | Event::DeviceCounter { .. } => {}
        }
    }
}

impl Summary {
    fn add_work(&mut self, work: &GpuWork) {
        let duration = work.work.duration;
        self.busy.add(work.time());
        self.busy_by_device.entry(work.work.device).or_default().add(work.time());
        add(&mut self.gpu.gpu_ns, duration);
        let (count, time) = match work.operation {
            Operation::Kernel { name, .. } => {
                self.kernels.add(name, work);
                (&mut self.gpu.kernels, &mut self.gpu.kernel_ns)
            }
            Operation::Copy { bytes, direction, source, destination, .. } => {
                self.copies.entry((direction, source, destination)).or_default().add(bytes, duration);
                (&mut self.gpu.copies, &mut self.gpu.copy_ns)
            }
            Operation::Memset { bytes, .. } => {
                self.memsets.add(bytes, duration);
                (&mut self.gpu.memsets, &mut self.gpu.memset_ns)
            }
        };
        *count += 1;
        add(time, duration);

        if work.regions.innermost().is_none() {
            add(&mut self.gpu.unattributed_ns, duration);
        }
        Slowed::add_work(&mut self.slowed, work);
        self.regions.add_work(work);
        self.launches.add(work);
        self.operators.add_work(work);
    }

    /// Everything but the verdict.
    pub fn into_report(self, recording: &Recording, outcome: Outcome) -> Report {
        let Journal { header, names, captures, sources, process, .. } = &recording.journal;
        let duration_ns = outcome.duration_ns;
        let source = sources.values().filter(|source| source.gpu).max_by_key(|source| source.on);
        let recorded = source.is_some_and(|source| source.on) || self.busy.first_start.is_some();
        // The program may have started CUDA later.
        let as_of = if recording.is_open_copy && !recorded { "until this copy was made, " } else { "" };
        let name = |id| names.get(id).to_string();
        let (operators, operator_shapes) = self.operators.into_rows(names);
        let frees_may_be_missing =
            has_any(&outcome.losses, &[Loss::RingFull, Loss::DamagedBlocks, Loss::RecorderFaults]);
        Report {
            verdict: String::new(),
            dump: None,
            findings: Vec::new(),
            idle: Idle::default(),
            recording: RecordingFacts {
                state: recording.state,
                pid: header.pid,
                host: process.host.clone(),
                rank: process.rank,
                executor: process.executor.clone(),
                java: header.java.clone(),
                gpuprof: header.gpuprof.clone(),
                format: header.format,
                started_unix_ns: header.unix_ns,
                duration_ns,
                captures: captures.len(),
                is_open_copy: recording.is_open_copy,
                is_cut: recording.journal.cut.as_ref().is_some_and(|cut| cut.restates),
            },
            sources: sources
                .values()
                .map(|source| SourceRow { name: source.name.clone(), on: source.on, detail: source.detail.clone() })
                .collect(),
            gpu: Gpu {
                recorded,
                detail: source.map(|source| format!("{as_of}{}", source.detail)).unwrap_or_default(),
                busy_ns: self.busy.total,
                busy_share: share(self.busy.total, duration_ns),
                span_ns: self.busy.until.saturating_sub(self.busy.first_start.unwrap_or(0)),
                unattributed_share: share(self.gpu.unattributed_ns, self.gpu.gpu_ns),
                ..self.gpu
            },
            slowed: self.slowed,
            estimate: None,
            devices: device_rows(&recording.journal, &self.busy_by_device, duration_ns),
            steps: self.steps.into_row(),
            regions: self.regions.into_rows(names),
            java_lines: JavaLines::of(&self.launches, &recording.journal),
            operators,
            operator_shapes,
            kernels: self.kernels.into_rows(names),
            inspected_kernels: Vec::new(),
            profiles: Default::default(),
            copies: sorted(self.copies.into_iter().map(copy_row), |row| Reverse(row.transfers.gpu_ns)),
            memsets: self.memsets,
            memory: self.memory.into_report(&recording.journal, frees_may_be_missing),
            calls: sorted(self.calls.into_iter().map(|(id, row)| CallRow { name: name(id), ..row }), |row| {
                (Reverse(row.host_ns), row.name.clone())
            }),
            marks: sorted(self.marks.into_iter().map(|(id, count)| MarkRow { name: name(id), count }), |row| {
                (Reverse(row.count), row.name.clone())
            }),
            counters: sorted(self.counters.into_iter().map(|(id, row)| CounterRow { name: name(id), ..row }), |row| {
                row.name.clone()
            }),
            device_counters: Vec::new(),
            losses: outcome.losses,
            notices: outcome.notices,
            settings: header.settings.clone(),
        }
    }
}

fn device_rows(journal: &Journal, busy: &BTreeMap<u32, Busy>, duration_ns: u64) -> Vec<DeviceRow> {
    let ids: BTreeSet<u32> = journal.devices.keys().chain(busy.keys()).copied().collect();
    let row = |id| {
        let (device, busy_ns) = (journal.devices.get(&id), busy.get(&id).map_or(0, |busy| busy.total));
        DeviceRow {
            id,
            name: device.map_or_else(|| "unknown model".into(), |device| device.name.clone()),
            compute_capability: device.map(|device| format!("{}.{}", device.compute_major, device.compute_minor)),
            memory_bytes: device.map(|device| device.memory_bytes),
            multiprocessors: device.map(|device| device.multiprocessors),
            busy_ns,
            busy_share: share(busy_ns, duration_ns),
        }
    };
    ids.into_iter().map(row).collect()
}

fn copy_row(((direction, source, destination), transfers): ((Direction, Memory, Memory), Transfers)) -> CopyRow {
    CopyRow {
        direction: direction_label(direction),
        source: memory_label(source).to_lowercase(),
        destination: memory_label(destination).to_lowercase(),
        transfers,
        bytes_per_second: (transfers.gpu_ns > 0).then(|| share(transfers.bytes, transfers.gpu_ns) * 1e9),
    }
}
