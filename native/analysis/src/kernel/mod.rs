//! What was found inside each kernel. The fields are the JSON that `gpuprof kernel --json` prints, so they only grow.

mod counters;
mod diagnosis;
mod find;
mod gather;
mod launchers;
mod places;
mod profile;
mod roofline;
mod text;

use std::collections::BTreeMap;
use std::sync::Arc;

use gpuprof_format::inspection::{CodeId, StallClass};
use gpuprof_format::record::NameId;
use serde::Serialize;

use crate::code::{CodeRow, SourceLine};
use crate::correlate::{Event, LossRow, Sink, correlate};
use crate::read::{Error, Recording, State};
use crate::report::Percentiles;
use crate::sum;
pub use diagnosis::{Limit, Verdict};
pub use find::NoMatch;
pub(crate) use gather::Gatherer;
pub use roofline::{Roofline, RooflinePoint};
pub use text::{KernelBrief, metric_value};

#[derive(Debug, Default, Serialize)]
pub struct Profiles {
    /// Those that were looked into first, and among them the most GPU time first.
    pub kernels: Vec<Profile>,
    pub code_objects: Vec<CodeRow>,
    /// The whole recording's, dropped samples among them.
    pub losses: Vec<LossRow>,
    pub notices: Vec<String>,
    /// The agent's options that look into kernels, as in `pc=on,kernels=gemm`.
    #[serde(skip)]
    options: String,
}

impl Profiles {
    /// With the kernels that were not looked into, which [`crate::report::Report::profiles`] leaves out.
    pub fn of(recording: &Recording, progress: &mut dyn FnMut(u64)) -> Result<Self, Error> {
        struct Pass(Gatherer);
        impl Sink for Pass {
            fn event(&mut self, event: Event<'_>) {
                self.0.event(&event);
            }
        }
        let mut pass = Pass(Gatherer::of_all_kernels(&recording.journal));
        let mut outcome = correlate(recording, &mut pass, progress)?;
        outcome.notices.extend(match recording.state {
            State::Finished => None,
            State::Running => {
                Some("the program is still running, so its latest launches and samples are missing".into())
            }
            State::Crashed => Some(
                "the program died without closing the recording, so its last launches and samples may be missing"
                    .into(),
            ),
        });
        Ok(Self { losses: outcome.losses, notices: outcome.notices, ..pass.0.finish(recording) })
    }

    pub fn one(&self, place: usize) -> OneProfile<'_> {
        let Self { kernels, code_objects, losses, notices, .. } = self;
        OneProfile { kernel: &kernels[place], code_objects, losses, notices }
    }
}

#[derive(Debug, Serialize)]
pub struct OneProfile<'a> {
    pub kernel: &'a Profile,
    pub code_objects: &'a [CodeRow],
    pub losses: &'a [LossRow],
    pub notices: &'a [String],
}

#[derive(Debug, Serialize)]
pub struct Profile {
    #[serde(skip)]
    pub id: NameId,
    pub name: String,
    pub mangled: String,
    pub verdict: Verdict,
    /// Zero for a function that kernels call, whose samples name no kernel.
    pub launches: u64,
    pub gpu_ns: u64,
    /// `gpu_ns` and, for each launch that has no time, the mean that its counters or the other launches give.
    pub estimated_gpu_ns: u64,
    /// Of the launches that nothing slowed.
    pub times: Times,
    /// Of those that ran alone or patched. A launch that was looked into may have no time at all.
    pub slowed_times: Times,
    /// The launches that were looked into, by `counters`, `replay`, `exact_samples` and `instructions`.
    pub inspected: BTreeMap<&'static str, u64>,
    /// The most time first, as are the next two.
    pub configurations: Vec<Configuration>,
    /// By innermost region.
    pub regions: Vec<Launcher>,
    /// By the innermost line of the user's. Empty without stacks.
    pub java_lines: Vec<Launcher>,
    pub java_lines_estimated: bool,
    pub counters: Vec<Counter>,
    /// The launches that one reading was put together from. One if it took one pass, or replay.
    pub launches_per_reading: u32,
    #[serde(skip)]
    pub can_replay: bool,
    pub roofline: Option<Roofline>,
    pub samples: Option<Samples>,
    /// The launches whose instructions were counted. Every `executed` is a sum over them.
    pub counted_launches: u64,
    pub executed: Option<Executed>,
    /// The most samples first, or else the most instructions.
    pub lines: Vec<Line>,
    /// Those that have a sample or a count, in the order of the code.
    pub instructions: Vec<InstructionRow>,
    /// What is missing or was left out, as whole sentences.
    pub notes: Vec<String>,
}

impl Profile {
    /// Tracing is paused around a launch that is counted.
    pub fn untimed_launches(&self) -> u64 {
        self.launches - self.times.launches - self.slowed_times.launches
    }

    pub fn is_inspected(&self) -> bool {
        !self.inspected.is_empty() || self.samples.is_some()
    }
}

#[derive(Debug, Default, Clone, Copy, Serialize)]
pub struct Times {
    pub launches: u64,
    pub gpu_ns: u64,
    pub per_launch: Option<Percentiles>,
}

#[derive(Debug, Serialize)]
pub struct Configuration {
    pub device: u32,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    /// Of its first launch that has a time.
    pub registers: Option<u32>,
    pub shared_bytes: Option<u64>,
    pub launches: u64,
    pub gpu_ns: u64,
    /// Over the launches that nothing slowed.
    pub mean_ns: Option<u64>,
    /// By its own counters and instruction counts, if it has any.
    pub limit: Option<Limit>,
    pub is_guess: bool,
    /// The mean of each.
    pub counters: BTreeMap<String, Option<f64>>,
}

/// A region or a Java line.
#[derive(Debug, Serialize)]
pub struct Launcher {
    pub name: Option<String>,
    pub launches: u64,
    pub gpu_ns: u64,
    /// Of the kernel's GPU time, estimated for launches that have none. Of its launches if no time is known at all.
    pub share: f64,
    /// The mean of each, over the launches that ended a reading here. Only regions have them.
    pub counters: BTreeMap<String, Option<f64>>,
}

#[derive(Debug, Serialize)]
pub struct Counter {
    pub name: String,
    pub unit: String,
    pub description: String,
    /// Empty unless it is derived.
    pub expression: String,
    pub readings: u64,
    /// Those of `readings` that have no value, as after a division by zero. The figures leave them out.
    pub without_value: u64,
    /// A percentage is weighted by `duration_ns`, and the active threads by `instructions`, where a reading has those.
    pub mean: Option<f64>,
    pub min: Option<f64>,
    pub max: Option<f64>,
}

#[derive(Debug, Serialize)]
pub struct Samples {
    pub count: u64,
    /// Those of `count` that lines and instructions share: all but those of warps that only waited for their turn.
    pub placed: u64,
    /// Those of `count` that are tied to a launch. The others are tied only to the kernel.
    pub exact: u64,
    /// Those of `count` in whose cycle the scheduler issued nothing.
    pub not_issued: u64,
    /// The most samples first.
    pub stalls: Vec<Stall>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Stall {
    pub reason: Arc<str>,
    pub class: StallClass,
    pub samples: u64,
    /// Only the kernel's own list has it.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub meaning: String,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct Executed {
    /// Instructions, each counted once for its warp.
    pub warps: u64,
    /// The same, for each active thread.
    pub threads: u64,
    /// The part of `threads` whose predicate was true.
    pub predicated_on: u64,
}

impl Executed {
    /// The mean number of a warp's threads that did the work.
    pub fn active_threads(&self) -> Option<f64> {
        (self.warps > 0).then(|| self.predicated_on as f64 / self.warps as f64)
    }

    fn add(&mut self, more: Self) {
        add(&mut self.warps, more.warps);
        add(&mut self.threads, more.threads);
        add(&mut self.predicated_on, more.predicated_on);
    }
}

/// What was seen at a line or an instruction.
#[derive(Debug, Default, Serialize)]
pub struct Seen {
    pub samples: u64,
    /// The most samples first.
    pub stalls: Vec<Stall>,
    pub executed: Option<Executed>,
}

/// An instruction belongs to the innermost line that is not in another project's header.
#[derive(Debug, Serialize)]
pub struct Line {
    #[serde(flatten)]
    pub at: SourceLine,
    /// `None` until [`Profile::read_source`] has found it.
    pub text: Option<String>,
    #[serde(flatten)]
    pub seen: Seen,
    /// The lines that its hottest instruction was inlined at, innermost first.
    pub inlined_at: Vec<SourceLine>,
}

#[derive(Debug, Serialize)]
pub struct InstructionRow {
    pub code: CodeId,
    /// Mangled. `None` for the kernel itself.
    pub function: Option<Arc<str>>,
    pub offset: u64,
    /// Its place in [`Profile::lines`].
    pub line: Option<usize>,
    /// Its own line, and then each that it was inlined at.
    pub source: Vec<SourceLine>,
    /// The disassembly, which the command adds if it can.
    pub text: Option<String>,
    /// The load that it seems to wait for, which the command guesses from the disassembly.
    pub waits_for: Option<Load>,
    #[serde(flatten)]
    pub seen: Seen,
}

#[derive(Debug, Clone, Serialize)]
pub struct Load {
    pub offset: u64,
    pub text: String,
    pub line: Option<SourceLine>,
}

/// Totals from a damaged recording must not overflow.
fn add(total: &mut u64, amount: u64) {
    *total = total.saturating_add(amount);
}

/// Zero when there is no whole.
fn share(part: u64, whole: u64) -> f64 {
    if whole == 0 { 0.0 } else { part as f64 / whole as f64 }
}
