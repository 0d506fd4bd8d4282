//! What limits a kernel. `docs/kernels.md` gives the rules, and which thresholds are Nsight Compute's.

mod facts;
mod words;

use gpuprof_format::inspection::{StallClass, feature};
use serde::Serialize;

use crate::read::Journal;
pub(super) use facts::{Facts, MIN_SAMPLES};
use facts::{Unit, Use};

/// A unit that is below this share of its peak is not what the kernel waits for.
const BUSY: f64 = 0.6;
/// Above this, only less work helps.
const SATURATED: f64 = 0.8;
/// Compute and memory that are closer than this both limit it.
const BALANCED: f64 = 0.1;
/// 24 threads of 32.
const CONVERGED: f64 = 0.75;
/// Rounding and drifting clocks explain a little more than the peak, but not this.
const IMPOSSIBLE: f64 = 1.1;
const LOW_OCCUPANCY: f64 = 0.25;
/// The share of samples at branches and instruction fetches that suggests divergence.
const BRANCHY: f64 = 0.2;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Limit {
    Memory,
    Compute,
    Divergence,
    Latency,
    SmallGrid,
    LowOccupancy,
    Unknown,
}

impl Limit {
    pub fn label(self) -> &'static str {
        match self {
            Self::Memory => "memory-bound",
            Self::Compute => "compute-bound",
            Self::Divergence => "divergent",
            Self::Latency => "latency-bound",
            Self::SmallGrid => "too small a grid",
            Self::LowOccupancy => "low occupancy",
            Self::Unknown => "not enough evidence",
        }
    }

    /// As in `probably divergent`.
    pub fn hedged(self, is_guess: bool) -> String {
        format!("{}{}", if is_guess { "probably " } else { "" }, self.label())
    }
}

#[derive(Debug, Clone, Serialize)]
pub struct Verdict {
    pub limit: Limit,
    /// Whether it is inferred, because the counters that would settle it were not recorded.
    pub is_guess: bool,
    /// One sentence, which starts with the limit.
    pub summary: String,
    /// Whole sentences, as are the next two.
    pub evidence: Vec<String>,
    pub remedy: Option<String>,
    /// The options that would tell more.
    pub next: Vec<String>,
}

/// The rule that decided.
#[derive(Debug, Clone, Copy)]
enum Cause {
    Busy(Use),
    IdleThreads,
    FewBlocks,
    SmallBlocks,
    FewWarps,
    NothingBusy,
    /// From here on, by samples alone.
    Issuing,
    Stalled(StallClass),
}

impl Cause {
    fn limit(self) -> Limit {
        match self {
            Self::Busy(Use { unit: Unit::Dram | Unit::L2 | Unit::L1, .. }) => Limit::Memory,
            Self::Stalled(StallClass::Memory | StallClass::OnChip) => Limit::Memory,
            Self::Busy(_) | Self::Issuing | Self::Stalled(StallClass::Compute) => Limit::Compute,
            Self::IdleThreads | Self::Stalled(StallClass::Control) => Limit::Divergence,
            Self::FewBlocks => Limit::SmallGrid,
            Self::SmallBlocks | Self::FewWarps => Limit::LowOccupancy,
            Self::NothingBusy | Self::Stalled(_) => Limit::Latency,
        }
    }
}

impl Facts<'_> {
    fn diverges(&self) -> Option<bool> {
        self.active_threads().map(|active| active < CONVERGED * self.threads_in_warp())
    }

    fn impossible(&self) -> Option<Use> {
        self.busiest_unit().filter(|busiest| busiest.share > IMPOSSIBLE)
    }

    fn cause(&self) -> Option<Cause> {
        if self.impossible().is_some() || self.dead_counter().is_some() {
            return None;
        }
        let busy = self.busiest_unit().filter(|busiest| busiest.share >= BUSY);
        // Threads that sit out keep the pipes and the first cache busy too, but add no operations and no traffic.
        let does_real_work = busy.is_some_and(|busy| matches!(busy.unit, Unit::Dram | Unit::L2))
            || self.arithmetic().is_some_and(|arithmetic| arithmetic.share >= BUSY);
        if does_real_work {
            return busy.map(Cause::Busy);
        }
        if busy.is_none() && self.short_grid().is_some_and(|(blocks, all)| (blocks as f64) < BUSY * all as f64) {
            return Some(Cause::FewBlocks);
        }
        if self.diverges() == Some(true) {
            return Some(Cause::IdleThreads);
        }
        if self.threads_in_warp() < CONVERGED * self.warp_size() as f64 {
            return Some(Cause::SmallBlocks);
        }
        if let Some(busy) = busy {
            return Some(Cause::Busy(busy));
        }
        if self.memory().is_none() || self.pipes().is_none() {
            return self.cause_by_samples();
        }
        Some(match self.occupancy() {
            _ if self.short_grid().is_some() => Cause::FewBlocks,
            Some(occupancy) if occupancy < LOW_OCCUPANCY => Cause::FewWarps,
            _ => Cause::NothingBusy,
        })
    }

    fn cause_by_samples(&self) -> Option<Cause> {
        use StallClass::*;
        let samples = self.enough_samples().filter(|samples| samples.tell_reasons())?;
        if self.diverges().is_none() && samples.share_of(&[Control]) >= BRANCHY {
            return Some(Cause::Stalled(Control));
        }
        if samples.issuing().is_some_and(|issuing| issuing >= BUSY) {
            return Some(Cause::Issuing);
        }
        let shares = [
            (Other, samples.share_of(&[Other, Control])),
            (Barrier, samples.share_of(&[Barrier])),
            (OnChip, samples.share_of(&[OnChip])),
            (Compute, samples.share_of(&[Issued, Ready, Compute])),
            (Memory, samples.share_of(&[Memory])),
        ];
        shares.into_iter().max_by(|one, other| one.1.total_cmp(&other.1)).map(|(class, _)| Cause::Stalled(class))
    }

    fn is_guess(&self, cause: Cause) -> bool {
        let has_both_sides = self.memory().is_some() && self.compute().is_some();
        match cause {
            Cause::Issuing | Cause::Stalled(_) => true,
            Cause::Busy(Use { unit: Unit::Pipes | Unit::Issue, .. }) if self.diverges().is_none() => {
                self.arithmetic().is_none_or(|arithmetic| arithmetic.share < BUSY)
            }
            Cause::Busy(busy) => !has_both_sides && busy.share < SATURATED,
            Cause::FewBlocks | Cause::SmallBlocks => !has_both_sides,
            Cause::FewWarps | Cause::NothingBusy => !self.has_every_unit(),
            // Memory may be at its limit, and then the idle threads cost nothing.
            Cause::IdleThreads => {
                self.memory().is_none()
                    && self.enough_samples().is_some_and(|samples| samples.share_of(&[StallClass::Memory]) > 0.5)
            }
        }
    }

    /// And whether it is a guess.
    pub(super) fn limit(&self) -> (Limit, bool) {
        self.cause().map_or((Limit::Unknown, false), |cause| (cause.limit(), self.is_guess(cause)))
    }

    pub(super) fn verdict(&self) -> Verdict {
        let (cause, (limit, is_guess)) = (self.cause(), self.limit());
        Verdict {
            limit,
            is_guess,
            summary: words::summary(self, cause, &limit.hedged(is_guess)),
            evidence: words::evidence(self),
            remedy: cause.map(|cause| words::remedy(self, cause)),
            next: words::next(self, cause),
        }
    }
}

impl Verdict {
    /// Each piece of advice starts with its option.
    pub(super) fn keep_possible_advice(&mut self, journal: &Journal, has_counters: bool) {
        let lacking = [feature::REPLAY, feature::INSTRUCTIONS].into_iter().filter(|option| journal.lacks(option));
        let futile: Vec<_> =
            lacking.chain((has_counters && journal.lacks(feature::PEAKS)).then_some("counters=")).collect();
        self.next.retain(|advice| !futile.iter().any(|option| advice.starts_with(option)));
    }

    /// For a kernel that was only traced.
    pub(super) fn not_inspected() -> Self {
        Self {
            limit: Limit::Unknown,
            is_guess: false,
            summary: "Nothing was recorded inside this kernel.".into(),
            evidence: Vec::new(),
            remedy: None,
            next: [words::USE_COUNTERS, words::USE_SAMPLES, words::USE_INSTRUCTIONS].map(String::from).into(),
        }
    }
}
