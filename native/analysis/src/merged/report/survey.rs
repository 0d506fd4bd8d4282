//! The first pass over a member: its tasks, its steps and its communication.

use foldhash::{HashMap, HashSet};
use gpuprof_format::job::{Outcome, TASK_REGION};
use gpuprof_format::record::{NameId, ThreadId};

use super::communication::Meter;
use super::sum;
use super::tasks::{Recorded, TaskRow, Whereabouts};
use crate::correlate::{Event, GpuWork, Interval, Operation, Place, Slice, Value};
use crate::merged::job::MOST_TASKS;
use crate::read::{Journal, Recording, State};

const MOST_STEPS: usize = 10_000;
/// GPU work reaches a recording up to about this long after it has run.
const DELIVERY_LAG_NS: u64 = 1_000_000_000;

/// Tells which task a piece of work is for.
pub struct TaskRegions {
    names: HashSet<NameId>,
    /// A filter cuts the tasks that began earlier.
    shown_from: u64,
}

impl TaskRegions {
    pub fn of(recording: &Recording) -> Self {
        let names = recording.journal.names.ids_where(|name| name.starts_with(TASK_REGION)).collect();
        Self { names, shown_from: recording.selection.window.start }
    }

    /// Where that task began.
    pub fn around(&self, work: &GpuWork) -> Option<Place> {
        let calls = (!self.names.is_empty()).then(|| work.regions.calls())?;
        let began = calls.filter(|call| self.names.contains(&call.key.name)).last()?.began;
        Some(Place { time: began.time.max(self.shown_from), ..began })
    }
}

pub struct Survey<'a> {
    journal: &'a Journal,
    regions: TaskRegions,
    tasks: Vec<TaskRow>,
    /// GPU time and kernels, by where their task began.
    work: HashMap<(ThreadId, u64), (u64, u64)>,
    pub communication: Meter<'a>,
    /// Whole ones, each with the time since the one before it.
    pub steps: Vec<Interval>,
    /// From the first region, driver call or GPU work to the end of the last.
    pub active: Option<Interval>,
}

impl<'a> Survey<'a> {
    pub fn new(recording: &'a Recording) -> Self {
        let journal = &recording.journal;
        let (regions, communication) = (TaskRegions::of(recording), Meter::new(&journal.names));
        Self {
            journal,
            regions,
            tasks: Vec::new(),
            work: HashMap::default(),
            communication,
            steps: Vec::new(),
            active: None,
        }
    }

    pub fn event(&mut self, event: &Event<'_>) {
        match *event {
            Event::Work(work) => self.add_work(work),
            Event::Region { key, slice, arguments, .. } => {
                self.stretch(slice.time);
                if self.regions.names.contains(&key.name) && self.tasks.len() <= MOST_TASKS {
                    self.tasks.extend(self.task(key.name, slice, arguments));
                }
            }
            Event::Call { slice, .. } => self.stretch(slice.time),
            Event::Step { time, whole: true, opens_capture: false, .. } if self.steps.len() < MOST_STEPS => {
                let capture_start = self.journal.captures.iter().map(|it| it.start).rfind(|&start| start <= time.start);
                let last_end = self.steps.last().map(|last| last.end()).filter(|&end| Some(end) >= capture_start);
                self.steps.push(Interval::between(last_end.unwrap_or(time.start), time.end()));
            }
            _ => {}
        }
    }

    fn stretch(&mut self, time: Interval) {
        let so_far = self.active.unwrap_or(time);
        self.active = Some(Interval::between(so_far.start.min(time.start), so_far.end().max(time.end())));
    }

    fn add_work(&mut self, work: &GpuWork) {
        self.stretch(work.time());
        self.communication.add(work);
        if let Some(began) = self.regions.around(work).filter(|_| self.work.len() <= 2 * MOST_TASKS) {
            let (gpu_ns, kernels) = self.work.entry((began.thread, began.time)).or_default();
            *gpu_ns = sum([*gpu_ns, work.work.duration]);
            *kernels += u64::from(matches!(work.operation, Operation::Kernel { .. }));
        }
    }

    /// `None` for the later pieces of a task that a stop cut.
    fn task(&self, name: NameId, slice: Slice, arguments: &[(NameId, Value)]) -> Option<TaskRow> {
        let names = &self.journal.names;
        let argument = |wanted| arguments.iter().find(|&&(key, _)| names.get(key) == wanted).map(|(_, value)| value);
        let number = |key| argument(key).and_then(|value| value.as_unsigned());
        let small = |key| u32::try_from(number(key)?).ok();
        let outcome = match argument("failed") {
            Some(Value::Boolean(true)) => Outcome::Failed,
            _ if slice.whole => Outcome::Succeeded,
            _ => Outcome::Unknown,
        };
        Some(TaskRow {
            id: number("task")?,
            job: number("job"),
            stage: number("stage")?,
            stage_attempt: small("stage attempt")?,
            partition: small("partition")?,
            attempt: small("attempt")?,
            outcome,
            recorded: if slice.whole { Recorded::Whole } else { Recorded::Part },
            host_ns: slice.time.duration,
            at: Some(Whereabouts { member: 0, thread: slice.thread, time: slice.time, name, is_first: false }),
            ..TaskRow::default()
        })
    }

    /// With the names of their stages.
    pub fn into_tasks(self, recording: &Recording) -> impl Iterator<Item = (TaskRow, &'a str)> {
        let ends = || self.tasks.iter().filter_map(|task| task.at).map(|at| at.time.end());
        let first_end = ends().min().filter(|_| recording.selection.is_everything()).unwrap_or(0);
        let sure_until = match recording.state {
            State::Finished => u64::MAX,
            _ => self.active.map_or(0, Interval::end).saturating_sub(DELIVERY_LAG_NS),
        };
        self.tasks.into_iter().filter_map(move |mut task| {
            let at = task.at.as_mut()?;
            at.is_first = at.time.start < first_end;
            (task.gpu_ns, task.kernels) = self.work.get(&(at.thread, at.time.start)).copied().unwrap_or_default();
            if at.time.end() > sure_until {
                task.recorded = Recorded::Part;
            }
            let name = self.journal.names.get(at.name).trim_start_matches(TASK_REGION).trim_start_matches(": ");
            Some((task, name))
        })
    }
}
