//! Adds tasks up by stage, and within it by process.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::rc::Rc;

use gpuprof_format::job::Outcome;
use serde::Serialize;

use super::{Recorded, TaskRow, median, sum};
use crate::merged::Job;

#[derive(Debug, Serialize)]
pub struct StageRow {
    pub id: u64,
    pub attempt: u32,
    pub job: Option<u64>,
    pub name: String,
    /// Attempts, whatever their outcome.
    pub tasks: u64,
    /// Those that failed, were killed or were lost.
    pub failed: u64,
    /// Those that were not recorded whole, so that their GPU work is missing.
    pub unrecorded: u64,
    pub host_ns: u64,
    pub gpu_ns: u64,
    pub kernels: u64,
    /// Of the tasks that succeeded.
    pub median_ns: Option<u64>,
    pub slowest_ns: Option<u64>,
    /// The slowest over the median.
    pub skew: Option<f64>,
    /// The most GPU time first.
    pub processes: Vec<StageProcess>,
}

#[derive(Debug, Serialize)]
pub struct StageProcess {
    pub process: Rc<str>,
    pub tasks: u64,
    pub unrecorded: u64,
    pub host_ns: u64,
    pub gpu_ns: u64,
    pub kernels: u64,
}

/// As Spark's logs spell it.
pub fn stage_label(id: u64, attempt: u32) -> String {
    if attempt == 0 { id.to_string() } else { format!("{id}.{attempt}") }
}

pub fn grouped<'a, K: Ord>(
    tasks: impl IntoIterator<Item = &'a TaskRow>,
    key: impl Fn(&'a TaskRow) -> K,
) -> BTreeMap<K, Vec<&'a TaskRow>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    tasks.into_iter().for_each(|task| groups.entry(key(task)).or_default().push(task));
    groups
}

pub fn of(tasks: &[TaskRow], job: &Job) -> Vec<StageRow> {
    let stages = grouped(tasks, |task| (task.stage, task.stage_attempt));
    stages.into_iter().map(|(key, tasks)| row(key, &tasks, job.stages.get(&key).map(|(_, name)| name))).collect()
}

fn totals(process: Rc<str>, tasks: &[&TaskRow]) -> StageProcess {
    let total = |of: fn(&TaskRow) -> u64| sum(tasks.iter().map(|task| of(task)));
    StageProcess {
        process,
        tasks: tasks.len() as u64,
        unrecorded: total(|task| (task.recorded != Recorded::Whole).into()),
        host_ns: total(|task| task.host_ns),
        gpu_ns: total(|task| task.gpu_ns),
        kernels: total(|task| task.kernels),
    }
}

fn row((id, attempt): (u64, u32), all: &[&TaskRow], logged_name: Option<&String>) -> StageRow {
    let by_process = grouped(all.iter().copied(), |task| task.process.clone());
    let mut processes: Vec<_> = by_process.into_iter().map(|(process, tasks)| totals(process, &tasks)).collect();
    processes.sort_by_key(|process| Reverse((process.gpu_ns, process.host_ns)));
    let StageProcess { tasks, unrecorded, host_ns, gpu_ns, kernels, .. } = totals(Rc::default(), all);
    let times = || all.iter().filter(|task| task.outcome == Outcome::Succeeded).map(|task| task.host_ns);
    let (median_ns, slowest_ns) = (median(times()), times().max());
    let recorded_name = || all.iter().map(|task| &task.stage_name).max().map(|name| name.to_string());
    StageRow {
        id,
        attempt,
        job: all.iter().find_map(|task| task.job),
        name: logged_name.cloned().or_else(recorded_name).unwrap_or_default(),
        tasks,
        failed: all.iter().filter(|task| !matches!(task.outcome, Outcome::Succeeded | Outcome::Unknown)).count() as u64,
        unrecorded,
        host_ns,
        gpu_ns,
        kernels,
        median_ns,
        slowest_ns,
        skew: slowest_ns.zip(median_ns.filter(|&ns| ns > 0)).map(|(slowest, median)| slowest as f64 / median as f64),
        processes,
    }
}
