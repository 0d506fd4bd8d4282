//! What changed per step between two runs, with noise told apart from change. docs/diff.md has the method.

mod caveats;
mod judge;
mod plan;
mod program;
mod run;
mod series;
mod statistics;
mod text;

use serde::Serialize;

use crate::read::Error;
use plan::Plan;
pub use program::{Program, Visit};
use run::Run;
use series::Figures;

pub const DEFAULT_THRESHOLD: f64 = 0.03;

/// Its fields are the JSON that `gpuprof diff --json` prints, so they only ever grow.
#[derive(Debug, Serialize)]
pub struct Diff {
    pub verdict: String,
    pub result: Finding,
    /// How many steps of each run were compared. Zero means that whole runs were.
    pub steps: usize,
    pub warm_up_steps: usize,
    pub threshold: f64,
    pub runs_before: usize,
    pub runs_after: usize,
    /// The most of any run. A merged run's figures are sums over its processes, but its step's time is their mean.
    pub processes: usize,
    /// What makes the runs hard to compare, as whole sentences.
    pub caveats: Vec<String>,
    /// By subject, and the largest difference first.
    pub rows: Vec<Row>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Finding {
    Changed,
    /// Only times on the host differ, and with one run on a side the machine may be the cause.
    Unconfirmed,
    NoChangeFound,
    /// There are too few steps and runs to measure the noise.
    CannotTell,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    /// The step as a whole, or the run if there are no steps.
    Overall,
    Region,
    Operator,
    Kernel,
    Copy,
    Idle,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Quantity {
    HostNs,
    GpuNs,
    IdleNs,
    Count,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Higher,
    Lower,
    Appeared,
    Vanished,
    NoChangeFound,
    Untested,
}

impl Status {
    pub fn is_change(self) -> bool {
        !matches!(self, Self::NoChangeFound | Self::Untested)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Average {
    Mean,
    /// Used where a few very slow steps hide in the mean what the others show.
    Median,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
pub struct Key {
    pub subject: Subject,
    pub name: String,
    pub quantity: Quantity,
}

#[derive(Debug, Serialize)]
pub struct Row {
    #[serde(flatten)]
    pub key: Key,
    pub status: Status,
    pub average: Average,
    /// Per step.
    pub before: f64,
    pub after: f64,
    /// Where `after - before` lies. The ranges of all rows hold together, with 95% confidence.
    pub range: Option<[f64; 2]>,
}

impl Row {
    fn is_shift_on_host(&self) -> bool {
        matches!(self.key.quantity, Quantity::HostNs | Quantity::IdleNs)
            && matches!(self.status, Status::Higher | Status::Lower)
    }
}

impl Diff {
    /// Each side has one recording, or several of the same program. Each is read twice, and `progress` hears
    /// how much of their work is done in all. A change of less than the share `threshold` is not reported.
    pub fn of<P: Program>(
        before: &[P],
        after: &[P],
        threshold: f64,
        progress: &mut dyn FnMut(u64),
    ) -> Result<Self, Error> {
        let (recordings, mut done) = (before.iter().chain(after), 0);
        let mut runs = Vec::new();
        for recording in recordings.clone() {
            runs.push(Run::of(recording, &mut |bytes| progress(done + bytes))?);
            done += recording.work();
        }
        let (plan, mut figures) = (Plan::of(&runs), Vec::new());
        for (recording, run) in recordings.zip(&runs) {
            figures.push(Figures::of(recording, run, &plan, &mut |bytes| progress(done + bytes))?);
            done += recording.work();
        }
        let sides: Vec<_> = runs.iter().zip(&figures).collect();
        let (before, after) = sides.split_at(before.len());
        let can_test = [before, after].iter().all(|side| side.len() > 1 || plan.shows_noise());
        let (mut rows, is_one_run) =
            (judge::rows([before, after], can_test, threshold), before.len().min(after.len()) == 1);
        if is_one_run {
            judge::dismiss_lone_operators(&mut rows);
        }
        let changes: Vec<_> = rows.iter().filter(|row| row.status.is_change()).collect();
        let result = match changes[..] {
            [] if can_test => Finding::NoChangeFound,
            [] => Finding::CannotTell,
            _ if is_one_run && changes.iter().all(|row| row.is_shift_on_host()) => Finding::Unconfirmed,
            _ => Finding::Changed,
        };
        let mut diff = Self {
            verdict: String::new(),
            result,
            steps: plan.steps.len(),
            warm_up_steps: plan.steps.start,
            threshold,
            runs_before: before.len(),
            runs_after: after.len(),
            processes: runs.iter().map(|run| run.processes.len()).max().unwrap_or(0),
            caveats: caveats::of([before, after], &plan),
            rows,
        };
        diff.verdict = text::verdict(&diff, can_test);
        Ok(diff)
    }
}

/// The runs before the change, or those after it.
type Side<'a> = &'a [(&'a Run, &'a Figures)];
