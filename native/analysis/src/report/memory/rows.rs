//! Memory in the report's JSON.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;

use super::growth::Clock;
use crate::correlate::{Pool, Site};
use crate::read::Journal;
use crate::report::sorted;
use crate::report::units::count;
use crate::torch::BACKWARD_WRAPPER;

#[derive(Debug, Serialize)]
pub struct MemoryReport {
    pub pools: Vec<PoolRow>,
    /// The earliest first.
    pub failures: Vec<FailureRow>,
    /// Failed allocations at further sites than there was room for.
    pub failures_unlisted: u64,
    pub growth: Vec<GrowthRow>,
    /// Records were lost, so what was freed may still count as held.
    pub frees_may_be_missing: bool,
}

#[derive(Debug, Serialize)]
pub struct PoolRow {
    #[serde(flatten)]
    pub pool: Pool,
    #[serde(flatten)]
    pub figures: PoolFigures,
    pub live_count: u64,
    /// The largest first.
    pub at_peak: Vec<Holder>,
    pub live: Vec<Holder>,
}

#[derive(Debug, Default, Serialize)]
pub struct PoolFigures {
    #[serde(flatten)]
    pub total: Allocated,
    pub frees: u64,
    pub freed_bytes: u64,
    pub live_bytes: u64,
    pub peak_bytes: u64,
    /// Since the agent started, as in the trace.
    pub peak_at_ns: u64,
    pub by_kind: Option<BTreeMap<&'static str, Allocated>>,
    pub reserved_bytes: Option<u64>,
    pub peak_reserved_bytes: Option<u64>,
    /// How often the driver refused PyTorch's cache, which then emptied itself to try again.
    pub cache_retries: u64,
}

#[derive(Debug, Default, Clone, Copy, Serialize)]
pub struct Allocated {
    pub allocations: u64,
    pub allocated_bytes: u64,
}

#[derive(Debug, Default, Clone, Serialize)]
pub struct CallSite {
    pub region: Option<String>,
    pub operator: Option<String>,
    pub line: Option<String>,
    pub stack: Vec<String>,
}

impl CallSite {
    pub(super) fn of(site: Site, journal: &Journal) -> Self {
        let [region, operator] = [site.region, site.operator].map(|name| Some(journal.names.get(name?).into()));
        Self { region, operator, line: journal.stacks.java_line(site.stack), stack: journal.stacks.lines(site.stack) }
    }

    /// `None` if nothing is known of it.
    pub fn describe(&self) -> Option<String> {
        let operator = self.operator.as_deref().map(|name| name.strip_prefix(BACKWARD_WRAPPER).unwrap_or(name));
        let inside = match (operator, &self.region) {
            (Some(operator), Some(region)) => Some(format!("{operator} in {region}")),
            (Some(operator), None) => Some(operator.into()),
            (None, region) => region.as_ref().map(|region| format!("region {region}")),
        };
        match (&self.line, inside) {
            (Some(line), Some(inside)) => Some(format!("{line}, {inside}")),
            (line, inside) => line.clone().or(inside),
        }
    }
}

/// All that one line holds in one region and operator. The stack is the one that holds most of it.
#[derive(Debug, Serialize)]
pub struct Holder {
    pub bytes: u64,
    pub count: u64,
    #[serde(flatten)]
    pub site: CallSite,
    pub cache: bool,
    pub before_capture: bool,
    /// It stands for the sites that there was no room for.
    pub other_sites: bool,
    /// For tensors without a stack: the line that went on to grow in the same region and operator.
    pub likely_line: Option<String>,
}

impl Holder {
    pub fn describe(&self) -> String {
        match (self.site.describe(), &self.likely_line) {
            _ if self.cache => "PyTorch's cache".into(),
            _ if self.other_sites => "(other sites)".into(),
            (site, Some(line)) => {
                format!("probably {line}{}", site.map(|site| format!(", {site}")).unwrap_or_default())
            }
            (Some(site), _) if self.before_capture => format!("{site} (allocated before recording)"),
            (None, _) if self.before_capture => "(allocated before recording)".into(),
            (site, _) => site.unwrap_or_else(|| "(no region, operator or stack)".into()),
        }
    }
}

/// A holder as the text shows it.
pub struct ShownHolder {
    pub bytes: u64,
    pub count: u64,
    pub name: String,
}

/// A leak's first tensors join the row of their likely line, so that one leak is one row. The largest come first.
pub fn shown(holders: &[Holder]) -> Vec<ShownHolder> {
    let key = |holder: &'_ Holder, line: &'_ Option<String>| {
        Some((line.clone()?, holder.site.region.clone(), holder.site.operator.clone()))
    };
    let mut guessed: BTreeMap<_, _> =
        holders.iter().filter_map(|holder| Some((key(holder, &holder.likely_line)?, holder))).collect();
    let row = |holder: &Holder| ShownHolder { bytes: holder.bytes, count: holder.count, name: holder.describe() };
    let mut rows = Vec::new();
    for holder in holders.iter().filter(|holder| holder.likely_line.is_none()) {
        rows.push(match key(holder, &holder.site.line).and_then(|key| guessed.remove(&key)) {
            Some(first) => ShownHolder {
                bytes: holder.bytes.saturating_add(first.bytes),
                count: holder.count + first.count,
                name: format!("{} (a guess for the {} with no stack)", holder.describe(), count(first.count)),
            },
            None => row(holder),
        });
    }
    sorted(rows.into_iter().chain(guessed.into_values().map(row)), |row| Reverse(row.bytes))
}

#[derive(Debug, Serialize)]
pub struct FailureRow {
    #[serde(flatten)]
    pub pool: Pool,
    /// Like the other figures, of the first failure at this site.
    pub bytes: u64,
    pub at_ns: u64,
    pub count: u64,
    #[serde(flatten)]
    pub site: CallSite,
    pub live_bytes: u64,
    pub reserved_bytes: Option<u64>,
    /// All that the driver had given this process on the device.
    pub device_bytes: Option<u64>,
    pub holders: Vec<Holder>,
}

#[derive(Debug, Serialize)]
pub struct GrowthRow {
    #[serde(flatten)]
    pub pool: Pool,
    /// What a step is in the next two fields.
    pub per: Clock,
    pub bytes_per_step: u64,
    pub steps: u64,
    /// At the end of the last step.
    pub live_bytes: u64,
    #[serde(flatten)]
    pub site: CallSite,
    pub message: String,
}
