//! `gpuprof check`: budgets for CI. One that could not be measured fails too.

mod budget;
mod measure;

use std::collections::BTreeSet;
use std::path::PathBuf;

use gpuprof_analysis::correlate::PoolKind;
use gpuprof_analysis::read::Recording;
use gpuprof_analysis::report::{format_bytes, format_count, format_time};
use gpuprof_format::text::printable;

use crate::subject::Subject;
use crate::{Failure, print, report};
pub use budget::Budgets;
use budget::RegionLimit;
use measure::{Figure, Measured, Run};

#[derive(Clone, Copy)]
enum Unit {
    Time,
    Count,
    Bytes,
}

impl Unit {
    fn rounded(self, value: f64) -> String {
        match self {
            Self::Time => format_time(value.round() as u64),
            Self::Count if value.fract() == 0.0 => format_count(value as u64),
            Self::Count => format!("{value:.2}"),
            Self::Bytes => format_bytes(value as u64),
        }
    }

    fn exact(self, value: f64) -> String {
        match self {
            Self::Time => format!("{value} ns"),
            Self::Count => value.to_string(),
            Self::Bytes => format!("{value} B"),
        }
    }
}

struct Verdict {
    kept: bool,
    line: String,
}

fn judge(subject: &str, measured: Result<Measured, String>, per_call: bool, limit: u64, unit: Unit) -> Verdict {
    let failed = |line| Verdict { kept: false, line };
    let rounded_limit = unit.rounded(limit as f64);
    let Measured { total, calls, doubt } = match measured {
        Ok(measured) => measured,
        Err(cause) => return failed(format!("UNMEASURED  {subject}, with a limit of {rounded_limit}: {cause}")),
    };
    let divisor = if per_call { calls } else { 1 };
    let is_over = u128::from(total) > u128::from(limit) * u128::from(divisor);
    let figure = total as f64 / divisor as f64;
    let (figure, limit) = match unit.rounded(figure) {
        rounded if is_over && rounded == rounded_limit => (unit.exact(figure), unit.exact(limit as f64)),
        rounded => (rounded, rounded_limit),
    };
    match doubt {
        None if is_over => failed(format!("OVER        {subject}: {figure}, and the limit is {limit}")),
        None => Verdict { kept: true, line: format!("ok          {subject}: {figure}, and the limit is {limit}") },
        Some(_) if is_over && !per_call => {
            failed(format!("OVER        {subject}: at least {figure}, and the limit is {limit}"))
        }
        Some(cause) => {
            failed(format!("UNMEASURED  {subject}: {figure} was seen and the limit is {limit}, but {cause}"))
        }
    }
}

fn verdicts(runs: &[Run], budgets: &Budgets) -> Vec<Verdict> {
    let (gpu_time, launches): (Figure, Figure) = (measure::gpu_time, measure::launches);
    let of_regions = [
        (&budgets.gpu_time, "GPU time", gpu_time, false, Unit::Time),
        (&budgets.gpu_time_per_call, "GPU time per call", gpu_time, true, Unit::Time),
        (&budgets.launches, "launches", launches, false, Unit::Count),
        (&budgets.launches_per_call, "launches per call", launches, true, Unit::Count),
    ];
    let mut verdicts = Vec::new();
    for (limits, what, figure, per_call, unit) in of_regions {
        verdicts.extend(limits.iter().map(|RegionLimit { region, most }| {
            judge(&format!("{what} of \"{region}\""), measure::region(runs, region, figure), per_call, *most, unit)
        }));
    }
    verdicts.extend(budgets.peak_memory.iter().map(|limit| {
        let subject = match limit.pool {
            PoolKind::Device => "peak GPU memory",
            PoolKind::Tensors => "peak of GPU tensors",
            PoolKind::HostTensors => "peak of host tensors",
            PoolKind::Pinned => "peak pinned memory",
            PoolKind::Managed => "peak managed memory",
        };
        judge(subject, measure::peak(runs, limit.pool), false, limit.bytes, Unit::Bytes)
    }));
    verdicts
}

fn runs_in(folders: &[PathBuf]) -> Result<Vec<Run>, Failure> {
    let (mut runs, mut seen) = (Vec::new(), BTreeSet::new());
    let mut add = |folder: PathBuf, recording: &Recording| {
        // Overlapping shell patterns name a recording twice, which must not double its figures.
        if seen.insert(recording.folder.canonicalize().unwrap_or_else(|_| recording.folder.clone())) {
            runs.push(Run { folder, report: report::read_report(recording)? });
        }
        Ok::<_, Failure>(())
    };
    for folder in folders {
        match Subject::open(folder)? {
            Subject::One(recording) => add(folder.clone(), &recording)?,
            Subject::Merged(merged) => {
                // A budget can't be shown to hold for a process that is missing.
                if let Some(missing) = merged.missing.first() {
                    let advice = format!("to check the rest, give the folders in {:?}", merged.folder);
                    return Err(Failure::NoMatch(format!("{folder:?} lacks {}; {advice}", missing.name)));
                }
                for member in &merged.members {
                    add(merged.folder_of(member), &merged.open_member(member)?)?;
                }
            }
        }
    }
    Ok(runs)
}

pub fn check(folders: &[PathBuf], budgets: &Budgets) -> Result<(), Failure> {
    let runs = runs_in(folders)?;
    let verdicts = verdicts(&runs, budgets);
    print(&verdicts.iter().map(|verdict| printable(&verdict.line) + "\n").collect::<String>())?;
    match verdicts.iter().filter(|verdict| !verdict.kept).count() {
        0 => Ok(()),
        failed => Err(Failure::Budgets { failed, all: verdicts.len() }),
    }
}
