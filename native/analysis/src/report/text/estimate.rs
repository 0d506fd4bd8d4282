//! Estimates in words, each with a tilde and its margin.

use super::{KERNEL_NAME_WIDTH, NOTHING, Tables, shortened};
use crate::report::units::{count, counted, percent, time};
use crate::report::{Estimate, Estimated, Report, share};

impl Estimated {
    pub fn margin_share(self) -> Option<f64> {
        self.margin.map(|margin| share(margin, self.value))
    }

    /// Three significant digits, since more would pass for a count.
    pub fn rounded(self) -> u64 {
        let unit = 10u64.pow(self.value.checked_ilog10().unwrap_or(0).saturating_sub(2));
        self.value.saturating_add(unit / 2) / unit * unit
    }

    fn spelled(self, spell: fn(u64) -> String) -> String {
        match self.margin_share() {
            _ if self.value == 0 => NOTHING.into(),
            Some(margin) => format!("~{} ±{}", spell(self.rounded()), percent(margin)),
            None => format!("~{}", spell(self.rounded())),
        }
    }
}

impl Estimate {
    /// What a reader must know about every other figure.
    pub fn caveat(&self) -> String {
        let (slices, part) = (counted(self.slices, "slice", "slices"), percent(share(self.sliced_ns, self.covered_ns)));
        format!(
            "Always-on took {slices} at random, {part} of {}. Only the estimates are for all that time.",
            time(self.covered_ns)
        )
    }

    pub fn totals(&self) -> Option<String> {
        let totals = [
            ("GPU time", self.gpu_ns, time as fn(u64) -> String),
            ("kernels", self.kernel_launches, count),
            ("copies", self.copies, count),
            ("steps", self.steps, count),
        ];
        let found = totals.into_iter().filter(|(_, total, _)| total.value > 0);
        let found: Vec<_> = found.map(|(what, total, spell)| format!("{what} {}", total.spelled(spell))).collect();
        (!found.is_empty()).then(|| format!("Estimated totals: {}.", found.join(", ")))
    }
}

pub fn add_tables(report: &Report, tables: &mut Tables) {
    let Some(estimate) = &report.estimate else { return };
    let title = |what: &str| format!("{what}, estimated for {} with 95% margins", time(estimate.covered_ns));
    let regions = estimate.regions.iter().map(|row| {
        let name = if row.origin == "java" { row.name.clone() } else { format!("{}  [{}]", row.name, row.origin) };
        vec![row.calls.spelled(count), row.host_ns.spelled(time), row.gpu_ns.spelled(time), name]
    });
    tables.add(&title("Regions"), &["calls", "host", "GPU", "region"], regions);
    let kernels = estimate
        .kernels
        .iter()
        .map(|row| vec![row.count.spelled(count), row.gpu_ns.spelled(time), shortened(&row.name, KERNEL_NAME_WIDTH)]);
    tables.add(&title("Kernels"), &["launches", "GPU", "kernel"], kernels);
    tables.text += "\nThe tables below hold only what was recorded.\n";
}
