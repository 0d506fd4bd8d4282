//! Puts the ledgers into words.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use gpuprof_format::record::NO_STACK;

use super::device::Device;
use super::ledger::{Entry, Why};
use super::lines::{Line, Lines};
use super::phases::Phase;
use super::{Basis, Cause, CauseRow, IdleTime};
use crate::read::Names;

/// Introduces the region, where no line is known.
pub const NEAR: &str = ", around a launch in ";
pub const BETWEEN_TASKS: &str = "between Spark tasks";
const INSPECTING: &str = "while gpuprof inspected kernels";

const ROWS_LISTED: usize = 500;

pub struct Writer<'a, 'b> {
    pub names: &'a Names,
    pub lines: &'b mut Lines<'a>,
    pub work_is_missing: bool,
}

impl Writer<'_, '_> {
    pub fn idle_time<'d>(&mut self, devices: impl Iterator<Item = &'d Device> + Clone) -> IdleTime {
        let entries = || devices.clone().flat_map(|device| &device.books.ledger.entries).filter(|entry| entry.ns > 0);
        let [(warm_up_ns, warm_up_causes), (steady_ns, causes), (tail_ns, tail_causes)] =
            [Phase::WarmUp, Phase::Steady, Phase::Tail]
                .map(|phase| self.rows(entries().filter(|entry| entry.reason.heading.phase == phase).collect()));
        IdleTime {
            idle_ns: warm_up_ns.saturating_add(steady_ns).saturating_add(tail_ns),
            warm_up_ns,
            steady_ns,
            tail_ns,
            steady_span_ns: devices.fold(0, |sum, device| device.steady_span_ns.saturating_add(sum)),
            causes: folded(causes),
            warm_up_causes: folded(warm_up_causes),
            tail_causes: folded(tail_causes),
        }
    }

    /// The steady time in which no kernel ran and one could have.
    pub fn stalls<'d>(&mut self, devices: impl Iterator<Item = &'d Device>) -> Vec<CauseRow> {
        let is_stall =
            |entry: &&Entry| entry.ns > 0 && matches!(entry.reason.heading.phase, Phase::Steady | Phase::Covered);
        self.rows(devices.flat_map(|device| &device.books.ledger.entries).filter(is_stall).collect()).1
    }

    /// Entries that read the same share a row, which has the stack and the region of the largest.
    fn rows(&mut self, entries: Vec<&Entry>) -> (u64, Vec<CauseRow>) {
        let mut parts: Vec<_> = entries.into_iter().map(|entry| (self.row(entry), entry.samples)).collect();
        parts.sort_by(|(a, _), (b, _)| (b.ns, &a.stack, &a.region).cmp(&(a.ns, &b.stack, &b.region)));
        let mut merged = BTreeMap::<_, (CauseRow, f64)>::new();
        for (part, samples) in parts {
            let CauseRow { ns, claimed_ns, covered_ns, .. } = part;
            let key = (part.cause, part.text.clone(), part.related.clone(), part.detail.clone());
            let (row, all_samples) =
                merged.entry(key).or_insert((CauseRow { ns: 0, claimed_ns: 0, covered_ns: 0, ..part }, 0.0));
            (row.ns, row.claimed_ns) = (row.ns.saturating_add(ns), row.claimed_ns.saturating_add(claimed_ns));
            row.covered_ns = row.covered_ns.saturating_add(covered_ns);
            *all_samples += samples;
        }
        let all_ns = merged.values().fold(0, |sum, (row, _)| row.ns.saturating_add(sum));
        let finish = |(row, samples): (CauseRow, f64)| CauseRow {
            share: row.ns as f64 / all_ns as f64,
            samples: samples.ceil() as u64,
            ..row
        };
        let mut rows: Vec<_> = merged.into_values().map(finish).collect();
        rows.sort_by_key(|row| Reverse(row.ns));
        (all_ns, rows)
    }

    pub fn row(&mut self, entry: &Entry) -> CauseRow {
        let (cause, names) = (entry.reason.cause, self.names);
        let name = |id| names.get(id).to_string();
        let region = entry.reason.heading.region.map(name);
        let near = region.as_ref().map(|region| format!("{NEAR}{region}")).unwrap_or_default();
        let (mut line, mut related, mut basis) = (None, None, Basis::Exact);
        let unknown = |why: &str| (format!("for an unknown reason ({why}){near}"), Some(why.to_string()));
        let (text, detail) = match entry.reason.why {
            Why::Pause(pause) if cause == Cause::Gc => (format!("in GC ({})", name(pause)), Some(name(pause))),
            Why::Pause(pause) => (format!("at a safepoint ({})", name(pause)), Some(name(pause))),
            Why::Call(kind) => {
                line = if kind.stack == NO_STACK { entry.callers.line() } else { Some(self.lines.line(kind.stack)) };
                let place = self.location(line).map_or(near, |location| format!(" at {location}"));
                (format!("in {}{place}", name(kind.name)), Some(name(kind.name)))
            }
            Why::Operator(operator) => (format!("in {} on the host", name(operator)), Some(name(operator))),
            Why::Latency => ("while queued work reached the GPU".into(), None),
            Why::Sampled { line: own, lock, behind } => {
                let other = behind.map(|(_, line)| line);
                (line, related) = match cause {
                    Cause::Queue => (other.or(Some(own)), self.lines.location(own)),
                    _ => (Some(own), self.location(other)),
                };
                basis = if cause == Cause::Queue && behind.is_some() { Basis::Guess } else { Basis::Samples };
                (self.sampled_text(cause, own, behind, region.as_deref()), lock.map(name))
            }
            Why::Inspected => (INSPECTING.into(), None),
            Why::Held => unknown("queued work waited for an event, another device or another process"),
            Why::Unsampled => (format!("in host code that was not sampled{near}"), Some("not sampled".into())),
            Why::NoLaunch => unknown("no launch recorded"),
            Why::Forgotten => unknown("too long before its work was read"),
            Why::Other => (others(cause), None),
        };
        let claimed_ns = entry.reason.claimed_by().map_or(0, |_| entry.ns);
        if self.work_is_missing {
            basis = Basis::Guess;
        }
        CauseRow {
            cause,
            text,
            location: self.location(line),
            stack: line.map(|line| self.lines.spelled(line)).unwrap_or_default(),
            related,
            region,
            detail,
            ns: entry.ns,
            share: 0.0,
            basis,
            guess: basis == Basis::Guess,
            samples: 0,
            claimed_ns,
            covered_ns: if entry.reason.heading.phase == Phase::Covered { entry.ns - claimed_ns } else { 0 },
        }
    }

    fn location(&self, line: Option<Line>) -> Option<String> {
        self.lines.location(line?)
    }

    fn sampled_text(&self, cause: Cause, own: Line, behind: Option<(Cause, Line)>, region: Option<&str>) -> String {
        let place = |line| self.lines.location(line).unwrap_or_else(|| "a thread".into());
        let did = |cause| match cause {
            Cause::Java => "ran",
            Cause::Lock => "waited for a lock",
            Cause::Queue => "waited for another thread",
            Cause::Io => "did I/O",
            Cause::Sleep => "slept",
            _ => "was in an unknown state",
        };
        let own = self.lines.location(own).unwrap_or_else(|| region.unwrap_or("the feeding thread").into());
        match (cause, behind) {
            (Cause::Queue, Some((other, line))) => format!("on a queue, probably while {} {}", place(line), did(other)),
            (Cause::Queue, None) if self.names.has_spark_tasks && region.is_none() => BETWEEN_TASKS.into(),
            (Cause::Queue, None) => format!("on a queue in {own}, with no producer at work"),
            (Cause::Lock, Some((_, line))) => format!("while {own} waited for a lock held in {}", place(line)),
            _ => format!("while {own} {}", did(cause)),
        }
    }
}

fn others(cause: Cause) -> String {
    format!("for other reasons ({})", cause.label())
}

/// The rows past the limit become one for each cause.
fn folded(mut rows: Vec<CauseRow>) -> Vec<CauseRow> {
    let mut rest = BTreeMap::<Cause, CauseRow>::new();
    for row in rows.split_off(rows.len().min(ROWS_LISTED)) {
        match rest.get_mut(&row.cause) {
            Some(all) => {
                (all.ns, all.share) = (all.ns.saturating_add(row.ns), all.share + row.share);
                (all.basis, all.guess) = (all.basis.max(row.basis), all.guess || row.guess);
                all.samples += row.samples;
            }
            None => {
                let (text, stack) = (others(row.cause), Vec::new());
                rest.insert(
                    row.cause,
                    CauseRow { text, stack, location: None, related: None, region: None, detail: None, ..row },
                );
            }
        }
    }
    rows.extend(rest.into_values());
    rows
}
