//! The merged report's first lines: where the GPU time went, who held the others up, and what is not known.

use gpuprof_format::job::TASK_REGION;
use gpuprof_format::merged::Method;
use gpuprof_format::text::join_lines;

use super::stages::stage_label;
use super::totals::listed;
use super::{Activity, Difference, MergedReport, ProcessRow, Recorded, Straggler, sum};
use crate::read::State;
use crate::report::units::{count, counted, percent, time};
use crate::report::{share, shortened};

const NAME_WIDTH: usize = 90;
const NOTABLE_SKEW: f64 = 1.1;

pub fn verdict(report: &MergedReport) -> String {
    let mut lines = vec![overview(report)];
    lines.extend(tasks(report));
    lines.extend(skew(report));
    lines.extend(report.communication.map(|all| {
        let (overlapped, exposed) = (percent(all.overlapped_share), time(all.exposed_ns()));
        format!("NCCL ran for {}, and {overlapped} of that overlapped compute; {exposed} did not.", time(all.busy_ns))
    }));
    match report.stragglers.first() {
        Some(straggler) => lines.push(format!("Straggler: {}", straggler.summary())),
        None if was_compared(report) => lines.push("No straggler was found.".into()),
        None => {}
    }
    lines.extend(apart(report));
    lines.extend(clocks(&report.processes));
    lines.extend(gaps(report));
    join_lines(&lines)
}

fn was_compared(report: &MergedReport) -> bool {
    let timed = report.processes.iter().filter(|process| process.own_ns.is_some());
    timed.count() > 1 || report.stages.iter().any(|stage| stage.tasks - stage.failed > 1)
}

fn overview(report: &MergedReport) -> String {
    let all = &report.processes;
    let hosts = std::collections::BTreeSet::from_iter(all.iter().map(|process| &process.host));
    let on = if hosts.iter().any(|host| host.is_empty()) {
        String::new()
    } else {
        format!(" on {}", counted(hosts.len() as u64, "host", "hosts"))
    };
    let opening =
        format!("{}{on}, over {}", counted(all.len() as u64, "process", "processes"), time(report.duration_ns));
    let traced = || all.iter().filter(|process| process.gpu_recorded);
    if report.gpu_ns == 0 {
        return format!("{opening}. No GPU work was recorded.");
    }
    let busy = percent(share(sum(traced().map(|it| it.busy_ns)), sum(traced().map(|it| it.duration_ns))));
    let bound = if all.iter().any(|process| process.incomplete) { "at least " } else { "" };
    format!(
        "{opening}: {bound}{} of GPU time. A process kept its GPU busy {busy} of the time, on average.",
        time(report.gpu_ns)
    )
}

fn tasks(report: &MergedReport) -> Option<String> {
    let busiest = report.stages.iter().max_by_key(|stage| stage.gpu_ns)?;
    let stages = counted(report.distinct_stages(), "stage", "stages");
    let mut line = format!("{} in {stages}", counted(report.tasks.len() as u64, "task", "tasks"));
    if let failed @ 1.. = sum(report.stages.iter().map(|stage| stage.failed)) {
        line += &format!(", of which {} did not succeed", count(failed));
    }
    if busiest.gpu_ns > 0 && report.stages.len() > 1 {
        let (name, its_share) = (shortened(&busiest.name, NAME_WIDTH), percent(share(busiest.gpu_ns, report.gpu_ns)));
        line +=
            &format!(". Stage {} ({name}) has {its_share} of the GPU time", stage_label(busiest.id, busiest.attempt));
    }
    Some(line + ".")
}

fn skew(report: &MergedReport) -> Option<String> {
    let skew = report.gpu_skew.filter(|&skew| skew >= NOTABLE_SKEW)?;
    let survivors = report.processes.iter().filter(|process| process.state != State::Crashed);
    let busiest = survivors.max_by_key(|process| process.compute_ns())?;
    Some(format!("Skew: {} has {skew:.2} times the mean GPU time of a process.", busiest.name))
}

impl Straggler {
    pub fn subject(&self) -> String {
        match (self.task, self.stage, self.partition) {
            (Some(task), Some(stage), Some(partition)) => {
                let stage = stage_label(stage, self.stage_attempt.unwrap_or(0));
                format!("task {task} (stage {stage}, partition {partition}) on {}", self.process)
            }
            _ => self.process.clone(),
        }
    }

    /// Whole sentences, of which the first starts in lower case.
    pub fn summary(&self) -> String {
        let (own, usual) = (time(self.time_ns), time(self.usual_ns));
        let times = match self.task {
            Some(_) => format!("took {own}, against the usual {usual}"),
            None if self.per_step => format!("worked for {own} of each step, against the usual {usual}"),
            None => format!("worked for {own}, against the usual {usual}"),
        };
        let cause =
            self.main_difference().map(|it| format!(" It spent {} more {}.", time(it.excess_ns()), it.phrase()));
        let doubt = if self.may_be_warm_up { " That may be only warm-up." } else { "" };
        format!("{} {times}.{}{doubt}", self.subject(), cause.unwrap_or_default())
    }
}

impl Difference {
    /// Follows a time.
    pub fn phrase(&self) -> String {
        let name = shortened(&self.name, NAME_WIDTH);
        let from =
            self.region.as_ref().map(|region| format!(", from {}", shortened(region, NAME_WIDTH))).unwrap_or_default();
        match self.kind {
            Activity::Gc | Activity::Copy => format!("in {name}{from}"),
            Activity::Kernel => format!("in the kernel {name}{from}"),
            Activity::Region if name.starts_with(TASK_REGION) => "in the task's own code, outside any region".into(),
            Activity::JavaLine => format!("at {name}, by samples"),
            Activity::Region => format!("in the region {name} itself"),
            Activity::Wait => name,
        }
    }
}

/// Executors come and go, but ranks run together.
fn apart(report: &MergedReport) -> Option<String> {
    let ranks = || report.processes.iter().filter(|process| process.executor.is_none());
    let (first, last) = (ranks().min_by_key(|it| it.end_ns)?, ranks().max_by_key(|it| it.start_ns)?);
    (first.end_ns < last.start_ns)
        .then(|| format!("These may be several runs: {} ended before {} began.", first.name, last.name))
}

fn clocks(all: &[ProcessRow]) -> Option<String> {
    let by = |method| all.iter().filter(move |process| process.clock.method == method);
    let unmeasured: Vec<_> = by(Method::WallClock).map(|process| &process.name).collect();
    let measured = by(Method::Measured).filter_map(|process| process.clock.uncertainty_ns).max();
    let unknown = "which can be off by milliseconds or more; that was not measured";
    Some(match (measured.map(time), unmeasured.len()) {
        _ if all.len() < 2 => return None,
        (None, 0) => "Clocks: all read the same one, so the timeline is exact.".into(),
        (None, _) => format!("Clocks: lined up by their hosts' wall clocks, {unknown}."),
        (Some(error), 0) => format!("Clocks: corrected to the driver's, each within {error} either way."),
        (Some(error), count) => format!(
            "Clocks: corrected to the driver's within {error} either way, but {} only by the wall clock, {unknown}.",
            listed(&unmeasured, count)
        ),
    })
}

fn gaps(report: &MergedReport) -> Vec<String> {
    let named = |label: &str, names: Vec<&String>, effect: &str| {
        (!names.is_empty()).then(|| format!("{label}: {}. {effect}", listed(&names, names.len())))
    };
    let those = |is: fn(&ProcessRow) -> bool| report.processes.iter().filter(|it| is(it)).map(|it| &it.name).collect();
    let unrecorded = report.tasks.iter().filter(|task| task.recorded != Recorded::Whole).count() as u64;
    let lines = [
        named("Missing", report.missing.iter().map(|missing| &missing.name).collect(), "The rest is merged."),
        named("Ended early", those(ProcessRow::has_died), "The last work there is missing."),
        named("Copied only in part", those(ProcessRow::is_copied_in_part), "The later work there is missing."),
        named("Still running", those(|it| it.state == State::Running), "The latest work there is missing."),
        named("Lost data", those(|it| it.incomplete), "The figures are incomplete: see Losses."),
        (unrecorded > 0).then(|| {
            format!("The GPU work of {} may be missing, in part or whole.", counted(unrecorded, "task", "tasks"))
        }),
    ];
    lines.into_iter().flatten().collect()
}
