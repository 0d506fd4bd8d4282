//! The first pass over a recording: its steps, and what decides whether it can be compared with another.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashSet;
use gpuprof_format::loss::Severity;
use gpuprof_format::merged::Missing;

use super::{Program, Subject};
use crate::correlate::{Event, LossRow};
use crate::idle::Timeline;
use crate::read::{Error, Recording, State};
use crate::report::{Report, Slowed};
use crate::tree::Step;

/// Later ones are not compared.
pub const MAX_STEPS: usize = 100_000;

/// A step, with the time since the one before it: what a program loads between its steps is a part of their cost.
#[derive(Clone, Copy)]
pub struct Window {
    pub from: u64,
    pub step_start: u64,
    pub end: u64,
}

pub struct Process {
    /// In the order of their end. Only whole steps are here.
    pub steps: Vec<Window>,
    whole_steps: usize,
    pub duration_ns: u64,
    pub idle: Vec<Timeline>,
    pub state: State,
}

#[derive(Default)]
pub struct Run {
    pub folder: String,
    /// By their numbers.
    pub processes: BTreeMap<usize, Process>,
    pub missing: Vec<Missing>,
    /// The regions, operators, kernels and copies that it has anywhere, warm-up included.
    pub names: HashSet<(Subject, String)>,
    pub has_samples: bool,
    pub has_gpu: bool,
    pub devices: BTreeSet<String>,
    pub java: String,
    pub settings: BTreeMap<String, String>,
    pub lost: Vec<&'static str>,
    pub slowed: Option<Slowed>,
}

impl Run {
    pub fn of(program: &impl Program, progress: &mut dyn FnMut(u64)) -> Result<Self, Error> {
        let folder = match program.folder().parent() {
            Some(out) if program.folder().ends_with(gpuprof_format::RECORDING_FOLDER) => out,
            _ => program.folder(),
        };
        let mut run = Self { folder: folder.display().to_string(), ..Self::default() };
        run.missing =
            program.each_process(progress, &mut |number, recording, progress| run.add(number, recording, progress))?;
        Ok(run)
    }

    fn add(&mut self, number: usize, recording: &Recording, progress: &mut dyn FnMut(u64)) -> Result<(), Error> {
        let (mut steps, mut whole_steps, mut last_end, mut copies) = (Vec::new(), 0, None, HashSet::default());
        let captures = &recording.journal.captures;
        let watch = |event: &Event<'_>| match *event {
            Event::Step { time, whole, opens_capture, .. } => {
                let capture = captures.partition_point(|capture| capture.start <= time.start).checked_sub(1);
                let in_capture = |&end: &u64| capture.is_none_or(|index| end >= captures[index].start);
                let from = last_end.replace(time.end()).filter(in_capture).unwrap_or(time.start);
                whole_steps += usize::from(whole && !opens_capture);
                if whole && !opens_capture && whole_steps <= MAX_STEPS {
                    steps.push(Window { from, step_start: time.start, end: time.end() });
                }
            }
            Event::Work(work) => copies.extend(Some(Step::of(work.operation)).filter(|step| !step.is_kernel())),
            _ => {}
        };
        let report = Report::of_with(recording, watch, progress)?;
        steps.sort_by_key(|step| step.end);
        let names = (report.regions.into_iter().map(|row| (Subject::Region, row.name)))
            .chain(report.operators.into_iter().map(|row| (Subject::Operator, row.name)))
            .chain(report.kernels.into_iter().map(|row| (Subject::Kernel, row.name)))
            .chain(copies.into_iter().map(|step| (Subject::Copy, step.label(&recording.journal.names).name)));
        self.names.extend(names);
        self.has_samples |= report.idle.sampled;
        self.has_gpu |= report.gpu.recorded;
        self.devices.extend(report.devices.into_iter().filter(|row| row.busy_ns > 0).map(|row| row.name));
        (self.java, self.settings) = (report.recording.java, report.settings);
        self.slowed = [self.slowed.take(), report.slowed].into_iter().flatten().max_by_key(Slowed::untimed);
        let is_news = |loss: &&LossRow| loss.severity == Severity::Lost && !self.lost.contains(&loss.key);
        self.lost.extend(Vec::from_iter(report.losses.iter().filter(is_news).map(|loss| loss.key)));
        let (duration_ns, state) = (report.recording.duration_ns, recording.state);
        let idle = report.idle.devices.into_iter().map(|device| device.timeline).collect();
        self.processes.insert(number, Process { steps, whole_steps, duration_ns, idle, state });
        Ok(())
    }

    /// The process whose steps stand for the run's: the one with the fewest, but not one that has none or that died.
    fn pace_setter(&self) -> Option<&Process> {
        let order =
            |process: &&Process| (process.steps.is_empty(), process.state == State::Crashed, process.whole_steps);
        self.processes.values().min_by_key(order)
    }

    pub fn steps(&self) -> &[Window] {
        self.pace_setter().map_or(&[], |process| &process.steps)
    }

    pub fn whole_steps(&self) -> usize {
        self.pace_setter().map_or(0, |process| process.whole_steps)
    }

    pub fn has_idle_time(&self) -> bool {
        self.processes.values().any(|process| !process.idle.is_empty())
    }

    pub fn has_untimed_launches(&self) -> bool {
        self.slowed.as_ref().is_some_and(|slowed| slowed.untimed() > 0)
    }

    pub fn has_operators(&self) -> bool {
        self.settings.get("ops").is_none_or(|setting| setting != "off")
    }
}
