//! The second pass over a recording: each row's figures, step by step.

use foldhash::HashMap;

use super::plan::Plan;
use super::run::{Process, Run, Window};
use super::{Average, Key, Program, Quantity, Subject};
use crate::correlate::{Event, GpuWork, Sink, correlate};
use crate::idle::Cause;
use crate::read::{Error, Names};
use crate::tree::Step;

/// Of one run. Further rows are left out.
pub const MAX_ROWS: usize = 12_000;

pub const STEP: &str = "step";
pub const BETWEEN_STEPS: &str = "between steps";
pub const RUN: &str = "run";

/// One row of one run, per step.
pub struct Series {
    pub mean: f64,
    batch_means: Vec<f64>,
    /// `None` for work that only some steps have, whose median would flip between none and all of it.
    batch_medians: Option<Vec<f64>>,
}

impl Series {
    pub fn batches(&self, average: Average) -> Option<&[f64]> {
        match average {
            Average::Mean => Some(&self.batch_means),
            Average::Median => self.batch_medians.as_deref(),
        }
    }

    fn of(cells: &[u64], plan: &Plan) -> Self {
        let mean = |range: std::ops::Range<usize>| {
            cells[range.clone()].iter().map(|&cell| cell as f64).sum::<f64>() / plan.steps_in(range) as f64
        };
        let median = |batch: std::ops::Range<usize>| {
            let mut values: Vec<_> = batch.map(|cell| mean(cell..cell + 1)).collect();
            values.sort_by(f64::total_cmp);
            (values[(values.len() - 1) / 2] + values[values.len() / 2]) / 2.0
        };
        Self {
            mean: mean(0..cells.len()),
            batch_means: plan.batches().map(mean).collect(),
            batch_medians: (!cells.contains(&0)).then(|| plan.batches().map(median).collect()),
        }
    }
}

pub struct Figures {
    pub rows: HashMap<Key, Series>,
    /// For a row that the compared steps don't have.
    pub zero: Series,
    pub has_every_row: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Source {
    Overall(&'static str),
    Step(Step),
    Idle(Cause),
}

impl Source {
    fn key(self, quantity: Quantity, names: &Names) -> Key {
        let subject = match self {
            Self::Overall(_) => Subject::Overall,
            Self::Idle(_) => Subject::Idle,
            Self::Step(Step::Region(_)) => Subject::Region,
            Self::Step(Step::Operator(_)) => Subject::Operator,
            Self::Step(Step::Kernel(_)) => Subject::Kernel,
            Self::Step(_) => Subject::Copy,
        };
        let name = match self {
            Self::Overall(name) => name.into(),
            Self::Idle(cause) => cause.label().into(),
            Self::Step(step) => step.label(names).name,
        };
        Key { subject, name, quantity }
    }
}

struct Cells<'a> {
    plan: &'a Plan,
    windows: &'a [Window],
    overall: Source,
    rows: HashMap<(Source, Quantity), Vec<u64>>,
    has_every_row: bool,
}

impl Sink for Cells<'_> {
    fn event(&mut self, event: Event<'_>) {
        let (step, time, host_ns) = match event {
            Event::Work(work) => return self.add_work(work),
            Event::Region { key, slice, host, .. } => (Step::Region(key.name), slice.time, host.total),
            Event::Span { key, slice } => (Step::Region(key.name), slice.time, slice.time.duration),
            Event::Operator(ended) => (Step::Operator(ended.operator.call.name), ended.slice.time, ended.own_ns),
            _ => return,
        };
        if let Some(cell) = self.cell_at(time.end()) {
            self.add(Source::Step(step), Quantity::HostNs, cell, host_ns);
            self.add(Source::Step(step), Quantity::Count, cell, 1);
        }
    }
}

impl Cells<'_> {
    fn cell_at(&self, time: u64) -> Option<usize> {
        let index = self.windows.partition_point(|window| window.end < time);
        self.windows.get(index).filter(|window| window.from < time).map(|_| self.plan.cell_of(index))
    }

    fn add(&mut self, source: Source, quantity: Quantity, cell: usize, amount: u64) {
        if self.rows.len() >= MAX_ROWS && !self.rows.contains_key(&(source, quantity)) {
            return self.has_every_row = false;
        }
        let cells = self.rows.entry((source, quantity)).or_insert_with(|| vec![0; self.plan.cells()]);
        cells[cell] = cells[cell].saturating_add(amount);
    }

    /// Work belongs to the step that launched it, however much later it ran.
    fn add_work(&mut self, work: &GpuWork) {
        let Some(cell) = self.cell_at(work.launch.map_or(work.start, |launch| launch.time)) else { return };
        let (itself, duration) = (Step::of(work.operation), work.work.duration);
        let operator = work.operators.open.innermost().map(|call| Step::Operator(call.name));
        for step in work.regions.distinct().map(|key| Step::Region(key.name)).chain(operator).chain([itself]) {
            self.add(Source::Step(step), Quantity::GpuNs, cell, duration);
        }
        self.add(Source::Step(itself), Quantity::Count, cell, 1);
        self.add(self.overall, Quantity::GpuNs, cell, duration);
    }

    /// The process is one of `processes`, whose mean counts.
    fn add_steps(&mut self, process: &Process, processes: u64) {
        if self.plan.steps.is_empty() {
            return self.add(self.overall, Quantity::HostNs, 0, process.duration_ns / processes);
        }
        for (index, &Window { from, step_start, end }) in self.windows.iter().enumerate() {
            let cell = self.plan.cell_of(index);
            self.add(self.overall, Quantity::HostNs, cell, (end - step_start) / processes);
            self.add(
                Source::Overall(BETWEEN_STEPS),
                Quantity::HostNs,
                cell,
                step_start.saturating_sub(from) / processes,
            );
        }
    }

    /// Each bin's idle time is taken to be spread evenly over it.
    fn add_idle_time(&mut self, process: &Process) {
        for timeline in &process.idle {
            for (number, bin) in (0..).zip(&timeline.bins) {
                let start = timeline.start.saturating_add(timeline.bin_ns.saturating_mul(number));
                let end = start.saturating_add(timeline.bin_ns);
                let first = self.windows.partition_point(|window| window.end <= start);
                let windows = self.windows.iter().enumerate().skip(first);
                for (index, window) in windows.take_while(|(_, window)| window.from < end) {
                    let part = window.end.min(end).saturating_sub(window.from.max(start)) as f64 / (end - start) as f64;
                    for (cause, ns) in Cause::ALL.into_iter().zip(bin.idle_ns).filter(|&(_, ns)| ns > 0) {
                        let amount = (ns as f64 * part).round() as u64;
                        self.add(Source::Idle(cause), Quantity::IdleNs, self.plan.cell_of(index), amount);
                    }
                }
            }
        }
    }
}

impl Figures {
    pub fn of(program: &impl Program, run: &Run, plan: &Plan, progress: &mut dyn FnMut(u64)) -> Result<Self, Error> {
        let overall = Source::Overall(if plan.steps.is_empty() { RUN } else { STEP });
        let compared = run.processes.values().filter_map(|process| plan.windows(process)).count() as u64;
        // Two kernels can demangle to one name.
        let (mut by_key, mut has_every_row) = (HashMap::<Key, Vec<u64>>::default(), true);
        program.each_process(progress, &mut |number, recording, progress| {
            let Some(process) = run.processes.get(&number) else { return Ok(()) };
            let Some(windows) = plan.windows(process) else { return Ok(()) };
            let mut cells = Cells { plan, windows, overall, rows: HashMap::default(), has_every_row: true };
            cells.add_steps(process, compared);
            cells.add_idle_time(process);
            cells.add(overall, Quantity::GpuNs, 0, 0);
            correlate(recording, &mut cells, progress)?;
            has_every_row &= cells.has_every_row;
            for ((source, quantity), amounts) in cells.rows {
                let key = source.key(quantity, &recording.journal.names);
                if by_key.len() >= MAX_ROWS && !by_key.contains_key(&key) {
                    has_every_row = false;
                    continue;
                }
                let sums = by_key.entry(key).or_insert_with(|| vec![0; amounts.len()]);
                sums.iter_mut().zip(amounts).for_each(|(sum, amount)| *sum = sum.saturating_add(amount));
            }
            Ok(())
        })?;
        Ok(Self {
            rows: by_key.into_iter().map(|(key, sums)| (key, Series::of(&sums, plan))).collect(),
            zero: Series::of(&vec![0; plan.cells()], plan),
            has_every_row,
        })
    }
}
