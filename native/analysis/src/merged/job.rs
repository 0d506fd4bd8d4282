//! Reads a Spark driver's log.

use std::collections::BTreeMap;
use std::path::Path;

use gpuprof_format::job::{Application, JobEntry, Task, log_file, log_number};

use super::lines_of;
use crate::read::{Naming, Parts};

/// Further tasks are counted and left out.
pub const MOST_TASKS: usize = 1_000_000;
const LOG_PARTS: Naming = Naming { first: 1, file: log_file, number: log_number };

#[derive(Default)]
pub struct Executor {
    pub picked: bool,
    /// Why, if Spark lost it.
    pub lost: Option<String>,
    pub released: bool,
}

#[derive(Default)]
pub struct Job {
    pub application: Option<Application>,
    pub executors: BTreeMap<String, Executor>,
    /// The job and the name, by stage and attempt.
    pub stages: BTreeMap<(u64, u32), (Option<u64>, String)>,
    pub tasks: Vec<Task>,
    /// What the log lacks, as whole sentences.
    pub notices: Vec<String>,
}

impl Job {
    pub fn is_in(folder: &Path) -> bool {
        let is_log = |entry: std::fs::DirEntry| entry.file_name().to_str().and_then(log_number).is_some();
        folder.read_dir().is_ok_and(|entries| entries.flatten().any(is_log))
    }

    /// Empty if there is no such folder.
    pub fn read(folder: &Path) -> Self {
        let (mut job, mut gaps) = (Self::default(), Vec::new());
        let Ok(parts) = Parts::list(folder, LOG_PARTS, &mut gaps) else { return job };
        let (mut damaged, mut unlisted, mut has_end) = (0, 0, false);
        for line in lines_of(parts) {
            match line {
                Err(()) => damaged += 1,
                Ok(None) => {}
                Ok(Some(JobEntry::Application(application))) => job.application = Some(application),
                Ok(Some(JobEntry::Executor { id, picked, .. })) => job.executors.entry(id).or_default().picked = picked,
                Ok(Some(JobEntry::ExecutorLost { id, reason })) => {
                    job.executors.entry(id).or_default().lost = Some(reason);
                }
                Ok(Some(JobEntry::ExecutorReleased { id })) => job.executors.entry(id).or_default().released = true,
                Ok(Some(JobEntry::Stage { id, attempt, job: of, name })) => {
                    job.stages.insert((id, attempt), (of, name));
                }
                Ok(Some(JobEntry::Task(task))) if job.tasks.len() < MOST_TASKS => job.tasks.push(task),
                Ok(Some(JobEntry::Task(_))) => unlisted += 1,
                Ok(Some(JobEntry::End { dropped })) => (has_end, unlisted) = (true, dropped.saturating_add(unlisted)),
            }
        }
        gaps.extend((damaged > 0).then(|| format!("{damaged} lines are damaged")));
        gaps.extend((unlisted > 0).then(|| format!("{unlisted} lines found no room")));
        gaps.extend((!has_end).then(|| "it has no end, so the driver died or is still running".into()));
        job.notices.extend(gaps.iter().map(|gap| format!("the driver's log may lack tasks: {gap}")));
        job
    }
}
