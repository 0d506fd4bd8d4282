//! What the user is told about the schedule.

use std::time::Duration;

use gpuprof_format::journal::{Entry, SCHEDULE_SETTINGS, SourceState};

use super::runner::{RUNNER, is_running};
use crate::session::Session;

/// A start that waits for a stop holds the runner, and exit must not wait for both.
const PATIENCE: Duration = Duration::from_millis(100);
const HOW_TO_MARK_STEPS: &str = "mark a method with @GpuRegion(step = true), or call GpuProf.step()";

fn settings(session: &Session) -> String {
    let given = |key| Some(format!("{key}={}", session.options.settings.get(key)?));
    SCHEDULE_SETTINGS.into_iter().filter_map(given).collect::<Vec<_>>().join(",")
}

/// As a source, so that `GpuProf.state()` and `gpuprof ctl` show it.
pub fn report(session: &Session, on: bool, state: &str) {
    let detail = format!("{} {state}", settings(session));
    session.note(Entry::Source(SourceState { name: "schedule".into(), gpu: false, on, detail }));
}

pub fn too_many_captures(session: &Session, most: u32) {
    if is_running() {
        session.notice(format!("the schedule has ended after {most} captures; with keep= it has no such limit"));
    }
}

/// The cause and the fix, while there has been no capture.
pub fn why_nothing_is_recorded(session: &Session) -> String {
    let (schedule, settings) = (&session.options.schedule, settings(session));
    let Some(runner) = RUNNER.try_lock_for(PATIENCE) else { return format!("{settings} has only just started") };
    let Some(plan) = &runner.plan else {
        return "start=manual is set, and nobody has run `gpuprof ctl PID start` or called GpuProf.start()".into();
    };
    let cause = match plan.counted() {
        _ if runner.is_paused => "a stop paused it before its first capture".into(),
        _ if plan.is_delayed() => "the delay has not passed; shorten it".into(),
        0 if schedule.counts_steps() => format!("the program has had no step; {HOW_TO_MARK_STEPS}"),
        steps if schedule.counts_steps() => format!("the steps have come only to number {steps}; skip fewer"),
        _ if !schedule.during.is_empty() => {
            "no Java region of that name has begun; a run without during= lists the names".into()
        }
        _ if schedule.always_on.is_some() => {
            "no slice has come; for a short run, raise always_on= or lower slice=".into()
        }
        _ => "it was stopped before its first capture".into(),
    };
    format!("{settings} is set, and {cause}")
}

/// For the report of a run that recorded nothing, or fewer steps than were asked for.
pub fn tell_if_unfinished(session: &Session) {
    let schedule = &session.options.schedule;
    if !session.capture.ever_started() {
        session.note(Entry::Notice(why_nothing_is_recorded(session)));
    } else if is_running()
        && schedule.record_steps.is_some()
        && schedule.repeat != Some(gpuprof_options::Repeat::Forever)
    {
        let text = format!("the program ended before {} was over, so there are fewer steps", settings(session));
        session.note(Entry::Notice(text));
    }
}
