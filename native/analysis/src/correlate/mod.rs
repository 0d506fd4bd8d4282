//! Ties GPU work to regions. Work belongs to every region that was open on the thread that
//! launched it, and to those that a wrapped task carried there, however much later it runs.

mod autograd;
mod captures;
mod context;
mod edges;
mod event;
mod gate;
mod host;
mod inspection;
mod launches;
mod lives;
mod memory;
mod operators;
mod recent;
mod shapes;
mod thread;
mod timeline;

use std::cell::Cell;
use std::ops::ControlFlow;

use gpuprof_format::loss::{Loss, Losses, Severity};
use gpuprof_format::record::{Direction, NO_THREAD, Record, ThreadId, Work};
use serde::Serialize;

use crate::filter::Selection;
use crate::read::{Error, Item, Recording};
use captures::Captures;
use context::Settled;
pub use context::{Context, RegionCall};
use edges::{Edges, Stray};
pub use event::*;
use gate::{Gate, Stage};
use host::Host;
use inspection::Unattached;
pub use inspection::{InspectedLaunch, InstructionCount, PcSamples};
use launches::Launches;
use lives::Lives;
pub use lives::system_id;
use memory::Ledger;
pub use memory::{Block, Change, Failure, Level, MemoryEvent, Owner, Pool, PoolKind, Site, allocation_label};
pub use operators::{OpenOperator, OperatorCall, OperatorKey, OperatorScope, Operators, Role};
pub use shapes::ShapeId;
use timeline::Timeline;

/// What holds for the recording as a whole, once it has been read.
pub struct Outcome {
    /// How long recording was on, and GPU work launched in that time ran on.
    pub duration_ns: u64,
    pub losses: Vec<LossRow>,
    /// Whole sentences for the user.
    pub notices: Vec<String>,
}

#[derive(Debug, Clone, Serialize)]
pub struct LossRow {
    pub key: &'static str,
    pub count: u64,
    pub severity: Severity,
    pub meaning: &'static str,
}

impl LossRow {
    pub fn new(loss: Loss, count: u64) -> Self {
        Self { key: loss.key(), count, severity: loss.severity(), meaning: loss.meaning() }
    }

    pub fn is_lost(&self) -> bool {
        self.severity == Severity::Lost
    }

    /// The count follows what is counted, so that the plural fits any number. Advice comes last.
    pub fn describe(&self, count: impl std::fmt::Display) -> String {
        let (counted, advice) = self.meaning.split_at(self.meaning.find(';').unwrap_or(self.meaning.len()));
        format!("{counted}: {count}{advice}")
    }
}

struct Output<'a, S> {
    sink: &'a mut S,
    selection: &'a Selection,
    losses: Losses,
    steps: u64,
}

impl<S: Sink> Output<'_, S> {
    fn step(&mut self, time: Interval, whole: bool, opens_capture: bool) {
        self.sink.event(Event::Step { number: self.steps, time, whole, opens_capture });
        self.steps += 1;
    }

    fn settle(&mut self, settled: &Settled) {
        for (key, gpu_ns) in settled.take() {
            self.sink.event(Event::RegionSettled { key, gpu_ns });
        }
    }
}

struct Correlator<'a, 'g, S> {
    output: Output<'a, Gate<'g, S>>,
    captures: Captures<'a>,
    edges: Edges<'a>,
    host: Host<'a>,
    launches: Launches,
    lives: Lives,
    ledger: Ledger,
    timeline: Timeline,
    unattached: Unattached,
    settled: Settled,
    disk_full: bool,
    /// Whether launches may have been traced before a capture, and not recorded.
    starts_under_load: bool,
}

/// Gives `sink` every selected event of the recording. `progress` hears how many of its bytes are done.
pub fn correlate(recording: &Recording, sink: &mut impl Sink, progress: &mut dyn FnMut(u64)) -> Result<Outcome, Error> {
    let settled = Settled::default();
    let (selection, header) = (&recording.selection, &recording.journal.header);
    let sink = &mut Gate::new(sink, selection);
    let captures = selection.whole_captures.as_ref().unwrap_or(&recording.journal.captures);
    let mut correlator = Correlator {
        output: Output { sink, selection, losses: recording.losses.clone(), steps: 0 },
        captures: Captures::new(captures),
        edges: Edges::new(&recording.journal, captures.get(1).map(|second| second.start)),
        host: Host::new(&recording.journal.names, recording.journal.cut.as_ref(), settled.clone()),
        launches: Launches::default(),
        lives: Lives::default(),
        ledger: Ledger::default(),
        timeline: Timeline::default(),
        unattached: Unattached::default(),
        settled,
        disk_full: false,
        starts_under_load: header.has_schedule() || header.settings.get("start").is_some_and(|start| start == "manual"),
    };
    let failed = Cell::new(false);
    let mut go_on = |bytes| {
        progress(bytes);
        if failed.get() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let findings = recording.replay(&mut go_on, |item| {
        correlator.item(item);
        failed.set(correlator.output.sink.has_failed());
    })?;
    findings.losses.non_zero().for_each(|(loss, count)| correlator.output.losses.add(loss, count));
    let mut notices = [&recording.journal.notices[..], &recording.damage, &findings.damage].concat();
    if !recording.journal.slices.is_empty() {
        notices.push("always_on records only slices of the time; sums are of those, unless marked as estimates".into());
    }
    notices.extend(recording.journal.unmatched_limits());
    Ok(correlator.finish(notices))
}

impl<S: Sink> Correlator<'_, '_, S> {
    fn item(&mut self, item: Item<'_>) {
        let (time, thread, mut record) = match item {
            Item::Record { time, thread, record } => (time, thread, record),
            Item::Break => return self.host.interrupt(&mut self.output),
            Item::DiskFull => return self.disk_full = true,
        };
        if self.disk_full && matches!(record, Record::Gap {}) {
            self.captures.blind_from.get_or_insert(time);
        }
        if let Some((correlation, work, operation)) = gpu_work(record) {
            return self.add_work(time, correlation, work, operation);
        }
        let Some(time) = self.edges.admit(time, record) else { return };
        if thread == NO_THREAD && matches!(record, Record::PcSamples { .. } | Record::DeviceCounter { .. }) {
            self.unattached.emit(time, record, &mut self.output);
        } else {
            while let Some(stop) = self.captures.leave_before(time) {
                self.follow_window(stop);
                self.leave_edge(stop);
                self.host.end_capture(stop, &mut self.output);
            }
            let thread = self.life_of(thread, &mut record);
            if self.output.sink.narrows {
                self.follow_window(time);
                self.output.sink.in_region = self.output.selection.has_regions(&self.host.regions(thread));
            }
            // A thread that races with a stop can write one record after it.
            if let Some(capture_start) = self.captures.admit(time) {
                let at = Place { thread, time };
                if let Record::CallBegin { correlation, kind, .. } = record
                    && kind.queues_work()
                {
                    self.captures.note_launch(correlation);
                }
                self.ledger.record(at, record, capture_start, || self.host.site(thread), &mut self.output);
                self.host.record(at, record, capture_start, &mut self.launches, &mut self.output);
            }
        }
        if self.settled.borrow().len() >= 1024 {
            self.output.settle(&self.settled);
        }
    }

    #[inline]
    fn life_of(&mut self, system_id: ThreadId, record: &mut Record<'_>) -> ThreadId {
        match *record {
            Record::ThreadEnd {} => self.lives.end(system_id),
            Record::Sync { name } => {
                if self.host.end_if_replaced(self.lives.id(system_id), name, &mut self.output) {
                    self.lives.end(system_id);
                }
                self.lives.appear(system_id);
            }
            _ => self.lives.translate(record),
        }
        self.lives.id(system_id)
    }

    fn leave_edge(&mut self, stop: u64) {
        if self.edges.is_end(stop) {
            self.host.excuse_open_calls(&mut self.launches);
        }
    }

    /// At the edges of a filter's window, what is open is cut as at those of a capture, so that its times add up.
    fn follow_window(&mut self, time: u64) {
        let window = &self.output.selection.window;
        if self.output.sink.stage == Stage::Before && time >= window.start {
            self.output.sink.stage = Stage::Within;
            self.host.restart(window.start);
            if self.captures.cover(window.start) {
                self.ledger.restate(window.start, self.output.sink);
            }
        }
        if self.output.sink.stage == Stage::Within && time > window.end {
            self.host.end_capture(window.end, &mut self.output);
            self.ledger.finish(self.output.sink);
            self.output.sink.stage = Stage::After;
        }
    }

    fn add_work(&mut self, mut start: u64, correlation: u32, mut work: Work, operation: Operation) {
        let Output { sink, losses, .. } = &mut self.output;
        let (launch, open) = self
            .launches
            .find(correlation)
            .map(|launch| (launch.at, (launch.regions, launch.operators, launch.stack, launch.slowed_by)))
            .unzip();
        if launch.is_none() {
            match self.edges.place(correlation, Interval { start, duration: work.duration }) {
                Stray::Outside => return,
                Stray::Inherited(time) => {
                    (start, work.duration) = (time.start, time.duration);
                    losses.add(Loss::BeforeCut, 1);
                }
                Stray::Unexplained if !self.captures.cover(start) => return losses.add(Loss::WorkOutsideCapture, 1),
                Stray::Unexplained if self.starts_under_load && self.captures.precedes_launches(start, correlation) => {
                    return losses.add(Loss::WorkBeforeCapture, 1);
                }
                Stray::Unexplained => losses.add(Loss::WorkWithoutLaunch, 1),
            }
        }
        let (regions, operators, stack, slowed_by) = open.unwrap_or_default();
        let work = GpuWork { start, correlation, work, operation, launch, stack, slowed_by, regions, operators };
        self.timeline.add(work, losses, |work| emit_work(work, &mut self.captures, *sink));
    }

    fn finish(mut self, mut notices: Vec<String>) -> Outcome {
        self.follow_window(self.captures.current_end());
        self.leave_edge(self.captures.current_end());
        let Self { mut output, mut captures, mut host, launches, mut ledger, mut timeline, settled, .. } = self;
        timeline.finish(&mut output.losses, |work| emit_work(work, &mut captures, output.sink));
        host.end_capture(captures.current_end(), &mut output);
        ledger.finish(output.sink);
        launches.finish(&mut output.losses);
        drop(host);
        output.settle(&settled);
        if timeline.largest_shift > 0 {
            let micros = timeline.largest_shift as f64 / 1e3;
            notices.push(format!(
                "the GPU's clock was behind the host's, so work was moved later by up to {micros:.3} µs"
            ));
        }
        if captures.blind_from.is_some() {
            notices.push("the figures cover only the time until the buffer was full; the program ran on".into());
        }
        let Selection { filter, window, .. } = output.selection;
        if output.sink.narrows {
            notices.push(filter.caveat());
        }
        let duration_ns = captures.duration(window.start..window.end.max(output.sink.work_end));
        let row = |(loss, count)| LossRow::new(loss, count);
        Outcome { duration_ns, losses: output.losses.non_zero().map(row).collect(), notices }
    }
}

fn emit_work(work: &GpuWork, captures: &mut Captures<'_>, sink: &mut impl Sink) {
    captures.stretch_over(work.time());
    work.regions.add_gpu_time(work.work.duration);
    sink.event(Event::Work(work));
    work.operators.open.calls().for_each(|call| call.has_run.set(true));
}

fn gpu_work(record: Record<'_>) -> Option<(u32, Work, Operation)> {
    match record {
        Record::Kernel {
            correlation,
            work,
            name,
            grid,
            block,
            registers,
            static_shared_bytes,
            dynamic_shared_bytes,
        } => {
            let shared_bytes = u64::from(static_shared_bytes) + u64::from(dynamic_shared_bytes);
            Some((correlation, work, Operation::Kernel { name, grid, block, registers, shared_bytes }))
        }
        Record::Copy {
            correlation,
            work,
            bytes,
            direction,
            source,
            destination,
            source_device,
            destination_device,
        } => {
            let peers = (direction == Direction::PeerToPeer).then_some((source_device, destination_device));
            Some((correlation, work, Operation::Copy { bytes, direction, source, destination, peers }))
        }
        Record::Memset { correlation, work, bytes, memory } => {
            Some((correlation, work, Operation::Memset { bytes, memory }))
        }
        _ => None,
    }
}
