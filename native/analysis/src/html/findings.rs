//! The findings about time, and with them the report's warnings about memory, which the page shows alike.

use serde::Serialize;

use super::room::Detail;
use crate::findings::Finding;
use crate::report::{FailureRow, GrowthRow, Report, format_bytes, format_time, out_of_memory};

#[derive(Serialize)]
pub struct Card {
    title: String,
    /// A time or a size, and what it is.
    figure: (String, &'static str),
    share: Option<f64>,
    pub evidence: Vec<String>,
    location: Option<String>,
    stack: Vec<String>,
    remedy: Option<String>,
    guess: bool,
}

/// What stopped the program comes before what slows it.
pub fn cards<'a>(report: &'a Report, detail: &'a Detail) -> impl Iterator<Item = Card> {
    let failures = report.memory.failures.iter().map(|row| failure(row, detail));
    let findings = report.findings.iter().map(|row| finding(row, detail));
    failures.chain(findings).chain(report.memory.growth.iter().map(|row| leak(row, detail)))
}

pub fn finding(finding: &Finding, detail: &Detail) -> Card {
    let region = || finding.region.as_ref().map(|region| format!("region {region}"));
    Card {
        title: detail.text(&finding.title),
        figure: (format_time(finding.at_stake_ns), "at stake"),
        share: Some(finding.share),
        evidence: detail.list(&finding.evidence),
        location: finding.location.clone().or_else(region).map(|location| detail.text(&location)),
        stack: detail.list(&finding.stack),
        remedy: Some(detail.text(&finding.remedy)),
        guess: finding.guess,
    }
}

fn failure(row: &FailureRow, detail: &Detail) -> Card {
    let holder = row
        .holders
        .first()
        .map(|holder| format!("The largest holder ({}): {}.", format_bytes(holder.bytes), holder.describe()));
    Card {
        title: "Out of memory".into(),
        figure: (format_bytes(row.bytes), "refused"),
        share: None,
        evidence: detail.list([out_of_memory(row)].into_iter().chain(holder)),
        location: row.site.describe().map(|site| detail.text(&site)),
        stack: detail.list(&row.site.stack),
        remedy: None,
        guess: false,
    }
}

fn leak(row: &GrowthRow, detail: &Detail) -> Card {
    Card {
        title: "Possible leak".into(),
        figure: (format_bytes(row.live_bytes), "held"),
        share: None,
        evidence: detail.list([&row.message]),
        location: row.site.describe().map(|site| detail.text(&site)),
        stack: detail.list(&row.site.stack),
        remedy: None,
        guess: false,
    }
}
