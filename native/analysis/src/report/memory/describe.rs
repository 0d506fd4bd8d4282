//! Gives sites their names and lines. Stacks that share a line become one row.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use foldhash::HashMap;
use gpuprof_format::record::{NO_STACK, NameId};

use super::growth::{Clock, Finding};
use super::holdings::{Amount, Held};
use super::rows::{CallSite, GrowthRow, Holder};
use crate::correlate::{Owner, Pool, Site};
use crate::read::Journal;
use crate::report::sorted;
use crate::report::units::{bytes, counted, time};

pub struct Describer<'a> {
    journal: &'a Journal,
    likely_lines: HashMap<(Pool, Site), String>,
}

type LineKey = (Option<NameId>, Option<NameId>, Owner, Option<String>);

impl<'a> Describer<'a> {
    pub fn new(journal: &'a Journal, findings: &[Finding]) -> Self {
        let likely_lines = findings.iter().filter(|found| found.owns_stackless).filter_map(|found| {
            Some(((found.pool, Site { stack: NO_STACK, ..found.site }), journal.stacks.java_line(found.site.stack)?))
        });
        Self { journal, likely_lines: likely_lines.collect() }
    }

    fn line_key(&self, site: Site) -> LineKey {
        (site.region, site.operator, site.owner, self.journal.stacks.java_line(site.stack))
    }

    pub fn holders(&self, pool: Pool, held: Vec<Held>) -> Vec<Holder> {
        let mut by_line = BTreeMap::new();
        for (site, amount) in sorted(held, |&(site, amount)| (Reverse(amount.bytes), site)) {
            by_line.entry(site.map(|site| self.line_key(site))).or_insert((site, Amount::default())).1.add(amount);
        }
        let holder = |(site, Amount { bytes, count }): Held| Holder {
            bytes,
            count,
            site: site.map(|site| CallSite::of(site, self.journal)).unwrap_or_default(),
            cache: site == Some(Site::CACHE),
            before_capture: site.is_some_and(|site| site.owner == Owner::Earlier),
            other_sites: site.is_none(),
            likely_line: site.and_then(|site| self.likely_lines.get(&(pool, site)).cloned()),
        };
        sorted(by_line.into_values().map(holder), |holder| Reverse(holder.bytes))
    }

    pub fn growth(&self, findings: Vec<Finding>, frees_may_be_missing: bool) -> Vec<GrowthRow> {
        let mut by_line = BTreeMap::<_, Finding>::new();
        for found in sorted(findings, |found| (Reverse(found.live_bytes), found.site)) {
            let (rate, live_bytes) = (found.bytes_per_tick, found.live_bytes);
            let add_up = |largest: &mut Finding| {
                largest.bytes_per_tick += rate;
                largest.live_bytes = largest.live_bytes.saturating_add(live_bytes);
            };
            by_line
                .entry((found.pool, found.clock as u8, self.line_key(found.site)))
                .and_modify(add_up)
                .or_insert(found);
        }
        let rows = by_line.into_values().map(|found| self.growth_row(&found, frees_may_be_missing));
        sorted(rows, |row| (row.pool.device.is_none(), Reverse(row.live_bytes)))
    }

    fn growth_row(&self, found: &Finding, frees_may_be_missing: bool) -> GrowthRow {
        let site = CallSite::of(found.site, self.journal);
        let ticks_per_step = if found.clock == Clock::Second { 1_000_000_000 } else { 1 };
        let bytes_per_step = (found.bytes_per_tick * ticks_per_step as f64).round() as u64;
        let (pace, length) = match found.clock {
            Clock::Step => ("with every step".into(), counted(found.ticks, "step", "steps")),
            Clock::Call => (
                format!("with every call of {}", site.region.as_deref().unwrap_or_default()),
                counted(found.ticks, "call", "calls"),
            ),
            Clock::Second => ("a second".into(), time(found.ticks)),
        };
        let mut message = format!(
            "{} grew by {} {pace}, to {} after {length}: {}.",
            found.pool.label(),
            bytes(bytes_per_step),
            bytes(found.live_bytes),
            site.describe().unwrap_or_else(|| "outside all regions and operators".into()),
        );
        if site.line.is_none() && found.pool.is_of_tensors() {
            message += " Record with memory=stacks for its Java line.";
        }
        if frees_may_be_missing {
            message += " Records were lost, and a missing free can look like a leak.";
        }
        let (steps, live_bytes) = (found.ticks.div_ceil(ticks_per_step), found.live_bytes);
        GrowthRow { pool: found.pool, per: found.clock, bytes_per_step, steps, live_bytes, site, message }
    }
}
