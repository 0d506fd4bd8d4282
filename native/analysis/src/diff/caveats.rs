//! What makes runs hard to compare.

use std::collections::BTreeSet;

use super::Side;
use super::plan::Plan;
use super::run::{MAX_STEPS, Run};
use super::series::MAX_ROWS;
use crate::read::State;
use crate::report::{counted, format_count};

/// The options that change nothing about the program's steps.
const HARMLESS: [&str; 8] = ["rank", "executor", "host", "out", "export", "export_wait", "summary", "gpu_wait"];

pub fn of(sides: [Side<'_>; 2], plan: &Plan) -> Vec<String> {
    let all = || sides.into_iter().flatten();
    let mut caveats: Vec<_> = all().flat_map(|(run, _)| about_one(run, plan)).collect();
    let differing = |of: &dyn Fn(&Run) -> Option<String>| {
        let [before, after] = sides.map(|side| side.iter().filter_map(|(run, _)| of(run)).collect::<BTreeSet<_>>());
        let differs = !before.is_empty() && !after.is_empty() && (before != after || before.len() > 1);
        let [before, after] = [before, after].map(|values| Vec::from_iter(values).join(" or "));
        differs.then(|| format!("{before} before, {after} after"))
    };
    let yes_or_no = |is: bool| Some(if is { "yes" } else { "no" }.to_string());
    let gpu = differing(&|run| yes_or_no(run.has_gpu));
    let operators = differing(&|run| yes_or_no(run.has_operators()));
    let samples = differing(&|run| yes_or_no(run.has_samples).filter(|_| run.has_idle_time()));
    let devices =
        differing(&|run| (!run.devices.is_empty()).then(|| Vec::from_iter(run.devices.clone()).join(" and ")));
    let options: BTreeSet<_> = all().flat_map(|(run, _)| run.settings.keys()).collect();
    let options = options.into_iter().filter(|option| !HARMLESS.contains(&option.as_str())).filter_map(|option| {
        let value = |run: &Run| run.settings.get(option).filter(|value| !value.is_empty()).cloned();
        differing(&|run| value(run).or(Some("unset".into()))).map(|how| format!("{option} ({how})"))
    });
    let options = options.reduce(|all, next| format!("{all}, {next}"));
    let steps = differing(&|run| Some(format_count(run.whole_steps() as u64))).map(|how| match plan.steps.end as u64 {
        0 => format!("Not every run has steps ({how}), so whole runs are compared."),
        end => {
            format!("The numbers of steps differ ({how}), so those after the first {} are left out.", format_count(end))
        }
    });
    let sentences = [
        gpu.map(|how| format!("GPU work is not compared, because not every run recorded it ({how}).")),
        operators.map(|how| format!("Operators are not compared, because not every run recorded them ({how}).")),
        samples.map(|how| format!("Idle causes are not compared, because not every run sampled threads ({how}).")),
        differing(&|run| Some(run.processes.len().to_string()))
            .map(|how| format!("The numbers of processes differ: {how}.")),
        devices.map(|how| format!("The GPUs differ: {how}.")),
        differing(&|run| Some(run.java.clone())).map(|how| format!("Java differs: {how}.")),
        options.map(|how| format!("The options differ, and so may the profiler's own cost: {how}.")),
        steps,
    ];
    caveats.extend(sentences.into_iter().flatten());
    if all().all(|(run, _)| run.whole_steps() > MAX_STEPS) {
        caveats.push(format!("Only the first {} steps are compared.", format_count(MAX_STEPS as u64)));
    }
    if all().any(|(_, figures)| !figures.has_every_row) {
        caveats.push(format!(
            "There are too many names, so rows after a run's first {} are left out.",
            format_count(MAX_ROWS as u64)
        ));
    }
    caveats
}

fn about_one(run: &Run, plan: &Plan) -> impl Iterator<Item = String> {
    let Run { folder, lost, .. } = run;
    let lost = (!lost.is_empty())
        .then(|| format!("{folder} lost data ({}), which can look like a change, or hide one.", lost.join(", ")));
    let whose = if run.processes.len() > 1 { format!("A process of {folder}") } else { folder.clone() };
    let state = run.processes.values().find_map(|process| match process.state {
        State::Finished => None,
        State::Running => Some(format!("{whose} is still being recorded, so its last steps may lack their GPU work.")),
        State::Crashed => Some(format!("{whose} was not closed, so its last steps may lack their GPU work.")),
    });
    let missing = run.missing.first().map(|first| format!("{folder} lacks {}, so its sums are too low.", first.name));
    let too_short = run.processes.values().filter(|process| plan.windows(process).is_none()).count() as u64;
    let too_short = (too_short > 0).then(|| {
        format!("{} of {folder} had too few steps to be compared.", counted(too_short, "process", "processes"))
    });
    let slowed = run.slowed.as_ref().map(|slowed| format!("In {folder}, {}.", slowed.caveat()));
    let untimed = run
        .has_untimed_launches()
        .then(|| format!("GPU work is not compared, because {folder} has launches that were counted and not timed."));
    lost.into_iter().chain(state).chain(missing).chain(too_short).chain(slowed).chain(untimed)
}
