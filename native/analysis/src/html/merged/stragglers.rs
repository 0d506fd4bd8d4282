//! A card for each straggler, with what it did differently.

use serde::Serialize;

use super::STRAGGLERS_BYTES;
use super::members::Members;
use crate::html::room::{self, Detail};
use crate::html::{Span, sentence};
use crate::merged::report::{Difference, MergedReport, ProcessRow, Straggler};

#[derive(Serialize)]
pub struct Card {
    summary: String,
    per_step: bool,
    time_ns: u64,
    usual_ns: u64,
    differences: Vec<Spent>,
    notes: Vec<String>,
    /// Opens its process's own report.
    command: Option<String>,
    lane: Option<usize>,
    task: Option<u64>,
    /// That of its task, if that was recorded.
    span: Option<Span>,
}

#[derive(Serialize)]
struct Spent {
    /// Follows a time.
    phrase: String,
    ns: u64,
    usual_ns: u64,
    count: f64,
    usual_count: f64,
}

impl Spent {
    fn of(difference: &Difference, detail: &Detail) -> Self {
        let &Difference { ns, usual_ns, count, usual_count, .. } = difference;
        Self { phrase: detail.text(&difference.phrase()), ns, usual_ns, count, usual_count }
    }
}

fn span_of(straggler: &Straggler, report: &MergedReport) -> Option<Span> {
    let task = report.tasks.iter().find(|task| Some(task.id) == straggler.task)?;
    task.recorded_time().map(|time| Span { start: time.start, end: time.end() })
}

pub fn of(report: &MergedReport, members: &Members<'_>, drawn: &[&ProcessRow]) -> Vec<Card> {
    room::fit(STRAGGLERS_BYTES, |detail| {
        let card = |straggler: &Straggler| {
            let lane = drawn.iter().position(|process| process.name == straggler.process);
            Card {
                summary: detail.text(&sentence(&straggler.summary())),
                per_step: straggler.per_step,
                time_ns: straggler.time_ns,
                usual_ns: straggler.usual_ns,
                differences: straggler.differences.iter().map(|difference| Spent::of(difference, detail)).collect(),
                notes: detail.list(&straggler.notes),
                command: lane.map(|lane| detail.text(&members.command(drawn[lane]))),
                lane,
                task: straggler.task,
                span: span_of(straggler, report),
            }
        };
        report.stragglers.iter().map(card).collect()
    })
}
