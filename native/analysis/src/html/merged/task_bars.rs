//! The bars of Spark's tasks in the timeline. Tasks that ran at once lie in different rows of their process's lane.

use std::collections::BTreeMap;

use foldhash::HashMap;
use gpuprof_format::job::Outcome;
use serde::Serialize;

use super::TASKS_BYTES;
use super::stages::{Stages, stage_title};
use crate::html::room::{self, Detail};
use crate::merged::report::{MergedReport, ProcessRow, TaskRow};
use crate::report::format_count;

const MOST_ROWS: usize = 16;
/// Until bars are this many tasks long, they end where a stage does.
const MOST_TASKS_BY_STAGE: u64 = 256;

#[derive(Serialize)]
pub struct TaskBars {
    /// For each lane, its rows. In a row, bars are in order and don't overlap.
    lanes: Vec<Vec<Vec<BarFields>>>,
    /// The titles of those that have a bar, by rank.
    stages: BTreeMap<usize, String>,
    notes: Vec<String>,
}

/// One task, or several of one row.
#[derive(Clone, Copy)]
struct Bar {
    start: u64,
    end: u64,
    /// Its rank. `None` for tasks of several.
    stage: Option<usize>,
    tasks: u64,
    failed: u64,
    gpu_ns: u64,
    first_id: u64,
    first_partition: u32,
}

/// A [`Bar`] without the names of its fields, which would double its size, and with its length for its end.
type BarFields = (u64, u64, Option<usize>, u64, u64, u64, u64, u32);

impl Bar {
    fn of(task: &TaskRow, stages: &Stages<'_>) -> Option<Self> {
        let time = task.recorded_time()?;
        Some(Self {
            start: time.start,
            end: time.end(),
            stage: stages.rank_of(task),
            tasks: 1,
            failed: (!matches!(task.outcome, Outcome::Succeeded | Outcome::Unknown)).into(),
            gpu_ns: task.gpu_ns,
            first_id: task.id,
            first_partition: task.partition,
        })
    }

    fn absorb(&mut self, later: Self) {
        self.end = self.end.max(later.end);
        self.stage = self.stage.filter(|_| self.stage == later.stage);
        self.tasks += later.tasks;
        self.failed += later.failed;
        self.gpu_ns = self.gpu_ns.saturating_add(later.gpu_ns);
    }

    fn fields(self) -> BarFields {
        let Self { start, end, stage, tasks, failed, gpu_ns, first_id, first_partition } = self;
        (start, end - start, stage, tasks, failed, gpu_ns, first_id, first_partition)
    }
}

/// When no row is free, a task joins the bar that ends first.
fn in_rows(mut bars: Vec<Bar>) -> Vec<Vec<Bar>> {
    bars.sort_by_key(|bar| bar.start);
    let mut rows = Vec::<Vec<Bar>>::new();
    for bar in bars {
        match rows.iter().position(|row| row.last().is_none_or(|last| last.end <= bar.start)) {
            Some(free) => rows[free].push(bar),
            None if rows.len() < MOST_ROWS => rows.push(vec![bar]),
            None => {
                let lasts = rows.iter_mut().filter_map(|row| row.last_mut());
                lasts.min_by_key(|last| last.end).into_iter().for_each(|last| last.absorb(bar));
            }
        }
    }
    rows
}

fn coarser(row: &[Bar], detail: &Detail) -> Vec<Bar> {
    let (mut bars, together) = (row.to_vec(), 1 << detail.halvings);
    bars.dedup_by(|bar, last| {
        let joins = last.tasks + bar.tasks <= together && (last.stage == bar.stage || together > MOST_TASKS_BY_STAGE);
        if joins {
            last.absorb(*bar);
        }
        joins
    });
    bars
}

pub fn of(report: &MergedReport, stages: &Stages<'_>, drawn: &[&ProcessRow]) -> TaskBars {
    let mut by_process = HashMap::<&str, Vec<Bar>>::default();
    for task in &report.tasks {
        by_process.entry(&task.process).or_default().extend(Bar::of(task, stages));
    }
    let rows_of = |process: &&ProcessRow| in_rows(by_process.remove(process.name.as_str()).unwrap_or_default());
    let exact: Vec<_> = drawn.iter().map(rows_of).collect();
    let untimed = report.tasks.iter().filter(|task| task.start_ns.is_none()).count() as u64;
    room::fit(TASKS_BYTES, |detail| {
        let (mut titles, mut most_tasks) = (BTreeMap::new(), 0);
        let mut fields = |bar: Bar| {
            most_tasks = bar.tasks.max(most_tasks);
            if let Some(rank) = bar.stage {
                titles.entry(rank).or_insert_with(|| detail.text(&stage_title(stages.ranked[rank])));
            }
            bar.fields()
        };
        let mut row = |exact: &Vec<Bar>| coarser(exact, detail).into_iter().map(&mut fields).collect();
        let lanes = exact.iter().map(|rows| rows.iter().map(&mut row).collect()).collect();
        let notes = [
            (most_tasks > 1).then(|| format!("A bar is up to {} tasks.", format_count(most_tasks))),
            (untimed > 0).then(|| format!("Tasks that no process recorded have no bar: {}.", format_count(untimed))),
        ];
        TaskBars { lanes, stages: titles, notes: notes.into_iter().flatten().collect() }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn more_tasks_at_once_than_rows_are_all_counted_in_bars_that_do_not_overlap() {
        let bar = |id: u64| {
            let (start, stage) = (id * 10, Some(id as usize / 50));
            Bar { start, end: start + 400, stage, tasks: 1, failed: 0, gpu_ns: 7, first_id: id, first_partition: 0 }
        };
        let rows = in_rows((0..100).chain(200..300).rev().map(bar).collect());
        assert_eq!(rows.len(), MOST_ROWS);
        assert!(rows.iter().all(|row| row.windows(2).all(|pair| pair[0].end <= pair[1].start)));
        assert_eq!(rows.iter().flatten().fold((0, 0), |sum, bar| (sum.0 + bar.tasks, sum.1 + bar.gpu_ns)), (200, 1400));
    }
}
