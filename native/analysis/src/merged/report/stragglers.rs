//! Finds the task or the process that held the others up, and what it did that they did not. docs/merge.md has the method.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use gpuprof_format::job::Outcome;
use serde::Serialize;

use super::profile::{self, Activity, Profile, Stretches};
use super::suspects::{Suspect, is_slower};
use super::{ProcessRow, TaskRow, median, stages, sum};
use crate::merged::Merged;

const MOST_STRAGGLERS: usize = 5;
const MOST_DIFFERENCES: usize = 6;
/// A difference explains at least this part of the time lost.
const LEAST_PART: u64 = 10;
const SLOW_PROCESS: f64 = 1.1;

#[derive(Debug, Default, Serialize)]
pub struct Straggler {
    pub process: String,
    /// These five are null if it is a process as a whole.
    pub job: Option<u64>,
    pub stage: Option<u64>,
    pub stage_attempt: Option<u32>,
    pub task: Option<u64>,
    pub partition: Option<u32>,
    /// Whether a process's figures are means of its steps.
    pub per_step: bool,
    pub may_be_warm_up: bool,
    pub time_ns: u64,
    /// The median of the others.
    pub usual_ns: u64,
    /// The largest first. They overlap, so they don't add up.
    pub differences: Vec<Difference>,
    /// Whole sentences.
    pub notes: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Difference {
    pub kind: Activity,
    pub name: String,
    /// The innermost region that GPU work was launched in, other than a task.
    pub region: Option<String>,
    pub ns: u64,
    /// The mean of the others.
    pub usual_ns: u64,
    /// Calls, launches, pauses or samples.
    pub count: f64,
    pub usual_count: f64,
}

impl Difference {
    pub fn excess_ns(&self) -> u64 {
        self.ns.saturating_sub(self.usual_ns)
    }
}

impl Straggler {
    pub fn excess_ns(&self) -> u64 {
        self.time_ns.saturating_sub(self.usual_ns)
    }

    /// Of those that explain half of the time lost, the one that may explain the others.
    pub fn main_difference(&self) -> Option<&Difference> {
        let large = self.differences.iter().filter(|difference| difference.excess_ns() >= self.excess_ns() / 2);
        large.min_by_key(|difference| difference.kind).or(self.differences.first())
    }

    /// Each profile comes with the number of tasks or steps that it adds up.
    fn compare(&mut self, (own, own_units): (&Profile, usize), (others, units): (&Profile, usize)) {
        let difference = |(key @ (kind, name, region), spent): (&profile::Key, &profile::Spent)| {
            let usual = others.get(key).copied().unwrap_or_default();
            Difference {
                kind: *kind,
                name: name.clone(),
                region: region.clone(),
                ns: spent.ns / own_units as u64,
                usual_ns: usual.ns / units as u64,
                count: spent.count as f64 / own_units as f64,
                usual_count: usual.count as f64 / units as f64,
            }
        };
        let least = self.excess_ns().div_ceil(LEAST_PART).max(1);
        self.differences = own.iter().map(difference).filter(|difference| difference.excess_ns() >= least).collect();
        self.differences.sort_by_key(|difference| Reverse(difference.excess_ns()));
        self.differences.truncate(MOST_DIFFERENCES);
    }
}

pub fn among_tasks(merged: &Merged, tasks: &[TaskRow], progress: &mut dyn FnMut(u64)) -> Vec<Straggler> {
    let ran = tasks.iter().filter(|task| matches!(task.outcome, Outcome::Succeeded | Outcome::Killed));
    let by_stage = stages::grouped(ran, |task| (task.stage, task.stage_attempt));
    let mut suspects: Vec<_> = by_stage.into_values().filter_map(Suspect::of).collect();
    suspects.sort_by_key(|suspect| Reverse(suspect.weight()));
    suspects.truncate(MOST_STRAGGLERS);

    // Each has two profiles: its own, and then its peers'.
    let (mut by_member, mut profiles) = (BTreeMap::<_, Stretches>::new(), vec![Profile::new(); 2 * suspects.len()]);
    for (number, suspect) in suspects.iter().enumerate().filter(|(_, suspect)| suspect.task.at.is_some()) {
        let tasks = suspect.whole_peers().map(|peer| (peer.at, 2 * number + 1)).chain([(suspect.task.at, 2 * number)]);
        for (at, profile) in tasks.filter_map(|(at, profile)| Some((at?, profile))) {
            by_member.entry(at.member).or_default().entry(Some(at.thread)).or_default().push((at.time, profile));
        }
    }
    by_member.values_mut().flat_map(Stretches::values_mut).for_each(|all| all.sort_by_key(|(time, _)| time.start));
    merged.each(progress, |member, recording, progress| {
        by_member
            .get(&member)
            .map_or(Ok(0), |stretches| profile::add(recording, stretches, &mut profiles, progress))
            .map(drop)
    });

    let describe = |(suspect, profiles): (&Suspect<'_>, &[Profile])| {
        let task = suspect.task;
        let mut straggler = Straggler {
            process: task.process.to_string(),
            job: task.job,
            stage: Some(task.stage),
            stage_attempt: Some(task.stage_attempt),
            may_be_warm_up: suspect.may_be_warm_up(),
            task: Some(task.id),
            partition: Some(task.partition),
            time_ns: task.host_ns,
            usual_ns: suspect.usual_ns,
            notes: suspect.notes(),
            ..Straggler::default()
        };
        if let peers @ 1.. = suspect.whole_peers().count() {
            straggler.compare((&profiles[0], 1), (&profiles[1], peers));
        }
        straggler
    };
    suspects.iter().zip(profiles.chunks(2)).map(describe).collect()
}

/// The same steps of each, or one that died early would be judged by its warm-up. Those that lack some are left out.
fn compared_steps(all: &[ProcessRow]) -> Range<usize> {
    let counts = |whole_run| {
        all.iter()
            .filter(move |it| it.is_whole_run == whole_run)
            .map(|it| it.step_times.len())
            .filter(|&count| count > 0)
    };
    let most_of_the_rest = counts(false).max().unwrap_or(0);
    let shared = counts(true).min().or(counts(false).filter(|count| 2 * count >= most_of_the_rest).min()).unwrap_or(0);
    shared.div_ceil(10).min(shared / 2)..shared
}

/// Ranks that wait for each other take equally long, so it goes by the time that is not spent communicating.
pub fn among_processes(merged: &Merged, all: &mut [ProcessRow], progress: &mut dyn FnMut(u64)) -> Vec<Straggler> {
    let steps = compared_steps(all);
    let per_step = !steps.is_empty();
    let stretches_of = |process: &ProcessRow| match per_step {
        true => process.step_times.get(steps.clone()).unwrap_or_default().to_vec(),
        false => Vec::from_iter(process.active.filter(|_| process.is_whole_run)),
    };
    // Only the slowest so far keeps a profile of its own.
    let (mut everybody, mut units, mut slowest) = (Profile::new(), 0, None::<(u64, usize, Profile, usize)>);
    merged.each(progress, |member, recording, progress| {
        let Ok(place) = all.binary_search_by_key(&member, |process| process.index) else { return Ok(()) };
        let own = stretches_of(&all[place]);
        if own.is_empty() {
            return Ok(());
        }
        let (stretches, mut profile) = ([(None, own.iter().map(|&time| (time, 0)).collect())].into(), [Profile::new()]);
        let exposed_ns = profile::add(recording, &stretches, &mut profile, progress)?;
        let ([profile], total_ns) = (profile, sum(own.iter().map(|time| time.duration)));
        let own_ns = total_ns.saturating_sub(exposed_ns) / own.len() as u64;
        (all[place].step_ns, all[place].own_ns) = (Some(total_ns / own.len() as u64), Some(own_ns));
        profile.iter().for_each(|(key, &spent)| everybody.entry(key.clone()).or_default().add(spent));
        units += own.len();
        if slowest.as_ref().is_none_or(|(longest, ..)| own_ns > *longest) {
            slowest = Some((own_ns, place, profile, own.len()));
        }
        Ok(())
    });
    let Some((time_ns, place, profile, own_units)) = slowest else { return Vec::new() };
    let others = all.iter().enumerate().filter(|&(other, _)| other != place).filter_map(|(_, process)| process.own_ns);
    let Some(usual_ns) = median(others).filter(|&usual| is_slower(time_ns, usual, SLOW_PROCESS)) else {
        return Vec::new();
    };
    for (key, spent) in &profile {
        everybody
            .entry(key.clone())
            .and_modify(|all| (all.ns, all.count) = (all.ns - spent.ns, all.count - spent.count));
    }
    let mut straggler =
        Straggler { process: all[place].name.clone(), per_step, time_ns, usual_ns, ..Straggler::default() };
    straggler.compare((&profile, own_units), (&everybody, units - own_units));
    if !per_step {
        straggler.notes.push("The program marks no steps, so whole runs are compared, start-up included.".into());
    }
    vec![straggler]
}
