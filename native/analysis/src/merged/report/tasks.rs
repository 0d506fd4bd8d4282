//! Joins the tasks that executors recorded with those that the driver saw, so that each attempt is there once.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use gpuprof_format::job::{Outcome, Task};
use gpuprof_format::record::{NameId, ThreadId};
use serde::Serialize;

use super::ProcessRow;
use crate::correlate::Interval;
use crate::merged::Job;
use crate::merged::job::MOST_TASKS;
use crate::report::format_count;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Recorded {
    Whole,
    /// Its end, or its last GPU work, may be missing.
    Part,
    /// Only the driver knows of it.
    #[default]
    No,
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct TaskRow {
    pub id: u64,
    pub job: Option<u64>,
    pub stage: u64,
    pub stage_attempt: u32,
    pub partition: u32,
    pub attempt: u32,
    pub process: Rc<str>,
    pub outcome: Outcome,
    pub recorded: Recorded,
    /// On the timeline.
    pub start_ns: Option<u64>,
    /// Spark's own figure, unless the task was recorded whole.
    pub host_ns: u64,
    pub gpu_ns: u64,
    pub kernels: u64,
    pub records_read: Option<u64>,
    #[serde(skip)]
    pub stage_name: Rc<str>,
    /// Whether it was among the first of its stage on its executor.
    #[serde(skip)]
    pub(super) is_first: bool,
    #[serde(skip)]
    pub(super) at: Option<Whereabouts>,
}

impl TaskRow {
    /// What its recording has of it, on the timeline. That is less than `host_ns` if a crash or a filter cut it.
    pub fn recorded_time(&self) -> Option<Interval> {
        Some(Interval { start: self.start_ns?, duration: self.at?.time.duration })
    }
}

/// A task's region, in the terms of its own recording.
#[derive(Debug, Clone, Copy)]
pub(super) struct Whereabouts {
    pub member: usize,
    pub thread: ThreadId,
    pub time: Interval,
    pub name: NameId,
    /// Whether it began before any task of its process had ended.
    pub is_first: bool,
}

#[derive(Default)]
pub struct Table {
    by_id: BTreeMap<u64, TaskRow>,
    texts: foldhash::HashSet<Rc<str>>,
    unlisted: u64,
}

impl Table {
    fn shared(&mut self, text: &str) -> Rc<str> {
        self.texts.get(text).cloned().unwrap_or_else(|| {
            let text = Rc::<str>::from(text);
            self.texts.insert(text.clone());
            text
        })
    }

    pub fn add_recorded<'a>(&mut self, process: &ProcessRow, tasks: impl Iterator<Item = (TaskRow, &'a str)>) {
        for (mut task, stage_name) in tasks {
            (task.process, task.stage_name) = (self.shared(&process.name), self.shared(stage_name));
            if let Some(at) = &mut task.at {
                at.member = process.index;
                task.start_ns = Some(at.time.start.saturating_add_signed(process.shift_ns));
            }
            if self.by_id.len() < MOST_TASKS {
                self.by_id.entry(task.id).or_insert(task);
            } else {
                self.unlisted += 1;
            }
        }
    }

    /// An executor with several cores has several: those that began before any of their stage had ended there.
    fn mark_first_recorded(&mut self) {
        let mut first_ends = BTreeMap::new();
        for (task, at) in self.by_id.values().filter_map(|task| Some((task, task.at?))) {
            let end = first_ends.entry((task.stage, task.stage_attempt, at.member)).or_insert(u64::MAX);
            *end = at.time.end().min(*end);
        }
        for task in self.by_id.values_mut() {
            task.is_first =
                task.at.is_some_and(|at| at.time.start < first_ends[&(task.stage, task.stage_attempt, at.member)]);
        }
    }

    /// Also returns a notice, if there were too many.
    pub fn join(
        mut self,
        logged: Vec<Task>,
        job: &Job,
        is_unfiltered: bool,
        processes: &[ProcessRow],
    ) -> (Vec<TaskRow>, Option<String>) {
        let names: BTreeMap<_, _> = processes.iter().filter_map(|it| Some((it.executor.as_ref()?, &it.name))).collect();
        let mut first_ids = BTreeMap::new();
        for task in &logged {
            let first = first_ids.entry((task.stage, task.stage_attempt, &task.executor)).or_insert(task.id);
            *first = task.id.min(*first);
        }
        let first_ids = BTreeSet::from_iter(first_ids.into_values());
        if is_unfiltered {
            self.mark_first_recorded();
        }
        for Task { id, stage, stage_attempt, partition, attempt, executor, outcome, run_ns, records_read } in logged {
            if is_unfiltered && !self.by_id.contains_key(&id) && self.by_id.len() < MOST_TASKS {
                let process = names.get(&executor).map_or(format!("executor {executor}"), |name| name.to_string());
                let process = self.shared(&process);
                self.by_id.insert(
                    id,
                    TaskRow { id, stage, stage_attempt, partition, attempt, process, ..TaskRow::default() },
                );
            }
            let Some(task) = self.by_id.get_mut(&id) else { continue };
            task.is_first |= first_ids.contains(&id);
            (task.outcome, task.records_read) = (outcome, Some(records_read));
            task.job = task.job.or(job.stages.get(&(stage, stage_attempt)).and_then(|(job, _)| *job));
            if task.recorded != Recorded::Whole {
                task.host_ns = task.host_ns.max(run_ns);
            }
        }
        let notice =
            format!("only the first {} tasks are listed; pick fewer jobs or stages", format_count(MOST_TASKS as u64));
        (self.by_id.into_values().collect(), (self.unlisted > 0).then_some(notice))
    }
}
