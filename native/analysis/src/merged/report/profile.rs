//! The second pass over a member: what it spent some stretches of time on.

use std::collections::BTreeMap;

use foldhash::HashMap;
use gpuprof_format::job::TASK_REGION;
use gpuprof_format::record::{NameId, PauseKind, StackId, ThreadId};
use serde::Serialize;

use super::communication::Meter;
use super::sum;
use super::survey::TaskRegions;
use crate::correlate::{Event, Interval, Place, Sink, correlate};
use crate::read::{Error, Journal, Recording};
use crate::tree::Step;

/// They overlap: a region's time includes its lines' and its waits', and a wait that of kernels. Causes come first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Activity {
    Gc,
    Kernel,
    Copy,
    /// From samples.
    JavaLine,
    /// While it was the innermost.
    Region,
    Wait,
}

#[derive(Clone, Copy, Default)]
pub struct Spent {
    pub ns: u64,
    pub count: u64,
}

impl Spent {
    pub fn add(&mut self, more: Self) {
        *self = Self { ns: sum([self.ns, more.ns]), count: sum([self.count, more.count]) };
    }
}

/// With a name, and for GPU work its region.
pub type Key = (Activity, String, Option<String>);
pub type Profile = BTreeMap<Key, Spent>;

/// Stretches that don't overlap, in order, each with the number of the profile that it counts towards. Those under a
/// thread are tasks, and those under `None` cover all threads.
pub type Stretches = BTreeMap<Option<ThreadId>, Vec<(Interval, usize)>>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Source {
    Gc,
    Wait,
    Stack(StackId),
    Region(NameId),
    Work(Step, Option<NameId>),
}

impl Source {
    fn describe(self, Journal { names, stacks, .. }: &Journal) -> Option<Key> {
        Some(match self {
            Self::Gc => (Activity::Gc, "garbage collection".into(), None),
            Self::Wait => (Activity::Wait, "waiting for the GPU".into(), None),
            Self::Stack(stack) => (Activity::JavaLine, stacks.java_line(stack)?, None),
            Self::Region(name) => (Activity::Region, names.get(name).into(), None),
            Self::Work(Step::Kernel(name), _) if names.is_communication(name) => return None,
            Self::Work(step, region) => {
                let region = region.map(|id| names.get(id)).filter(|name| !name.starts_with(TASK_REGION));
                let kind = if step.is_kernel() { Activity::Kernel } else { Activity::Copy };
                (kind, step.label(names).name, region.map(String::from))
            }
        })
    }
}

struct Pass<'a> {
    stretches: &'a Stretches,
    tasks: TaskRegions,
    spent: HashMap<(usize, Source), Spent>,
    communication: Meter<'a>,
}

impl Pass<'_> {
    fn profile_at(&self, Place { thread, time }: Place) -> Option<usize> {
        let stretches = self.stretches.get(&None).or_else(|| self.stretches.get(&Some(thread)))?;
        let (stretch, profile) = stretches[stretches.partition_point(|(it, _)| it.start <= time).checked_sub(1)?];
        (time < stretch.end()).then_some(profile)
    }

    fn add(&mut self, at: Place, source: Source, ns: u64) -> Option<()> {
        self.spent.entry((self.profile_at(at)?, source)).or_default().add(Spent { ns, count: 1 });
        Some(())
    }

    fn add_pause(&mut self, pause: Interval) {
        for stretches in self.stretches.values() {
            let later = &stretches[stretches.partition_point(|(stretch, _)| stretch.end() <= pause.start)..];
            for &(stretch, profile) in later.iter().take_while(|(stretch, _)| stretch.start < pause.end()) {
                let ns = stretch.end().min(pause.end()).saturating_sub(stretch.start.max(pause.start));
                self.spent.entry((profile, Source::Gc)).or_default().add(Spent { ns, count: 1 });
            }
        }
    }
}

impl Sink for Pass<'_> {
    fn event(&mut self, event: Event<'_>) {
        let (thread, time, source, ns) = match event {
            Event::Region { key, slice, host, .. } => {
                (slice.thread, slice.time.start, Source::Region(key.name), host.own)
            }
            Event::Call { kind, slice, .. } if kind.waits() => {
                (slice.thread, slice.time.start, Source::Wait, slice.time.duration)
            }
            Event::Sample(sample) => {
                (sample.thread, sample.time.end(), Source::Stack(sample.stack), sample.time.duration)
            }
            Event::Pause { kind: PauseKind::Collection, time, .. } => return self.add_pause(time),
            Event::Work(work) => {
                let at = self.tasks.around(work).or(work.launch).unwrap_or(Place { thread: 0, time: work.start });
                if self
                    .add(
                        at,
                        Source::Work(Step::of(work.operation), work.regions.innermost().map(|key| key.name)),
                        work.work.duration,
                    )
                    .is_some()
                {
                    self.communication.add(work);
                }
                return;
            }
            _ => return,
        };
        self.add(Place { thread, time }, source, ns);
    }
}

/// Adds to `profiles`. Returns how long the GPU only communicated for what was launched in the stretches.
pub fn add(
    recording: &Recording,
    stretches: &Stretches,
    profiles: &mut [Profile],
    progress: &mut dyn FnMut(u64),
) -> Result<u64, Error> {
    let journal = &recording.journal;
    let (tasks, communication) = (TaskRegions::of(recording), Meter::new(&journal.names));
    let mut pass = Pass { stretches, tasks, spent: HashMap::default(), communication };
    correlate(recording, &mut pass, progress)?;
    for ((profile, source), spent) in pass.spent {
        source.describe(journal).into_iter().for_each(|key| profiles[profile].entry(key).or_default().add(spent));
    }
    Ok(pass.communication.least_exposed_ns())
}
