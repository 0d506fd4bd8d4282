//! Adds the members' own reports up, by name.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use foldhash::HashMap;
use gpuprof_format::loss::Loss;
use serde::Serialize;

use super::sum;
use crate::correlate::LossRow;
use crate::findings::Finding;
use crate::report::{Report, format_count};

const NAMES_LISTED: usize = 3;

/// A region, an operator or a kernel, over all processes.
#[derive(Debug, Default, Serialize)]
pub struct TotalRow {
    pub name: String,
    /// Calls, or a kernel's launches.
    pub count: u64,
    pub host_ns: u64,
    pub gpu_ns: u64,
    pub kernels: u64,
    /// How many have it.
    pub processes: u64,
    /// The one with the most of its GPU time, or of its host time if it has none.
    pub most_in: String,
    pub most_ns: u64,
    #[serde(skip)]
    most: (u64, u64),
}

/// That of the process with the most at stake.
#[derive(Debug, Clone, Serialize)]
pub struct SharedFinding {
    #[serde(flatten)]
    pub finding: Finding,
    pub process: String,
    /// All that have a finding like it.
    pub processes: Vec<String>,
}

type ByName = HashMap<String, TotalRow>;

#[derive(Default)]
pub struct Totals {
    pub regions: ByName,
    pub operators: ByName,
    pub kernels: ByName,
    pub losses: Vec<LossRow>,
    findings: BTreeMap<(&'static str, String), SharedFinding>,
    /// The first few processes that have each, and how many do.
    notices: BTreeMap<String, (Vec<String>, usize)>,
}

/// Each row is a name with its count, host time, GPU time and kernels.
fn add_rows(all: &mut ByName, process: &str, rows: impl Iterator<Item = (String, [u64; 4])>) {
    let mut own = HashMap::<_, [u64; 4]>::default();
    for (name, figures) in rows {
        let sums = own.entry(name).or_default();
        *sums = std::array::from_fn(|index| sum([sums[index], figures[index]]));
    }
    for (name, [count, host_ns, gpu_ns, kernels]) in own {
        let row = all.entry(name).or_default();
        (row.count, row.kernels) = (sum([row.count, count]), sum([row.kernels, kernels]));
        (row.host_ns, row.gpu_ns) = (sum([row.host_ns, host_ns]), sum([row.gpu_ns, gpu_ns]));
        row.processes += 1;
        if (gpu_ns, host_ns) > row.most || row.processes == 1 {
            (row.most, row.most_in) = ((gpu_ns, host_ns), process.into());
            row.most_ns = if gpu_ns > 0 { gpu_ns } else { host_ns };
        }
    }
}

pub fn rows(all: ByName) -> Vec<TotalRow> {
    let mut rows: Vec<_> = all.into_iter().map(|(name, row)| TotalRow { name, ..row }).collect();
    rows.sort_by(|a, b| (b.gpu_ns, b.host_ns, &a.name).cmp(&(a.gpu_ns, a.host_ns, &b.name)));
    rows
}

/// `names` are the first of `all`.
pub fn listed(names: &[impl AsRef<str>], all: usize) -> String {
    let mut names: Vec<_> = names.iter().take(NAMES_LISTED).map(|name| name.as_ref().to_string()).collect();
    names.extend((all > names.len()).then(|| format!("{} more", format_count((all - names.len()) as u64))));
    match &names[..] {
        [first @ .., last] if !first.is_empty() => format!("{} and {last}", first.join(", ")),
        _ => names.concat(),
    }
}

impl Totals {
    pub fn add(&mut self, process: &str, report: Report) {
        let regions = report.regions.into_iter().map(|it| {
            let name = if it.origin == "java" { it.name } else { format!("{}  [{}]", it.name, it.origin) };
            (name, [it.calls, it.host_ns, it.gpu_ns, it.kernels])
        });
        add_rows(&mut self.regions, process, regions);
        let operators = report.operators.into_iter().map(|it| (it.name, [it.calls, it.host_ns, it.gpu_ns, it.kernels]));
        add_rows(&mut self.operators, process, operators);
        let kernels = report.kernels.into_iter().map(|it| (it.name, [it.count, 0, it.gpu_ns, it.count]));
        add_rows(&mut self.kernels, process, kernels);

        for loss in report.losses {
            match self.losses.iter_mut().find(|known| known.key == loss.key) {
                Some(known) => known.count = sum([known.count, loss.count]),
                None => self.losses.push(loss),
            }
        }
        self.losses.sort_by_key(|row| Loss::ALL.iter().position(|loss| loss.key() == row.key));
        report.findings.into_iter().for_each(|finding| self.add_finding(process, finding));
        let unrecorded = (!report.gpu.recorded).then(|| format!("no GPU work was recorded: {}", report.gpu.detail));
        let slowed = report.slowed.as_ref().map(|slowed| slowed.caveat());
        let out_of_memory = (!report.memory.failures.is_empty()).then(|| "a GPU allocation failed".into());
        for notice in report.notices.into_iter().chain(unrecorded).chain(slowed).chain(out_of_memory) {
            let (first, all) = self.notices.entry(notice).or_default();
            first.extend((first.len() < NAMES_LISTED).then(|| process.into()));
            *all += 1;
        }
    }

    fn add_finding(&mut self, process: &str, finding: Finding) {
        // "… in 14 places" differs between processes.
        let spread = finding.title.strip_suffix(" places").and_then(|title| title.rsplit_once(" in "));
        let key = (finding.kind, spread.map_or(&*finding.title, |(cause, _)| cause).to_string());
        let first = || SharedFinding { finding: finding.clone(), process: process.into(), processes: Vec::new() };
        let shared = self.findings.entry(key).or_insert_with(first);
        if finding.at_stake_ns > shared.finding.at_stake_ns {
            (shared.finding, shared.process) = (finding, process.into());
        }
        if shared.processes.last().is_none_or(|last| last != process) {
            shared.processes.push(process.into());
        }
    }

    pub fn findings(&self) -> Vec<SharedFinding> {
        let mut findings = Vec::from_iter(self.findings.values().cloned());
        findings.sort_by_key(|shared| Reverse(shared.finding.at_stake_ns));
        findings
    }

    pub fn notices(&self) -> Vec<String> {
        self.notices.iter().map(|(text, (first, all))| format!("in {}, {text}", listed(first, *all))).collect()
    }
}
