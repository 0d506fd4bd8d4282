//! A kernel's samples and counts, by instruction and by source line.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;
use gpuprof_format::inspection::{Instruction, StallClass};
use gpuprof_format::record::NameId;

use super::gather::{Kernel, Sampled};
use super::{Executed, InstructionRow, Line, Samples, Seen, Stall, add, sum};
use crate::code::{CodeObjects, SourceLine, users_line};
use crate::read::Journal;

#[derive(Default)]
struct Tally {
    by_reason: BTreeMap<NameId, u64>,
    executed: Option<Executed>,
}

impl Tally {
    fn add(&mut self, other: &Self) {
        other.by_reason.iter().for_each(|(&reason, &samples)| add(self.by_reason.entry(reason).or_default(), samples));
        other.executed.into_iter().for_each(|executed| self.executed.get_or_insert_default().add(executed));
    }

    fn heat(&self) -> (u64, u64) {
        (sum(self.by_reason.values().copied()), self.executed.map_or(0, |executed| executed.warps))
    }
}

#[derive(Default)]
struct AtLine {
    tally: Tally,
    /// Their places among the kernel's.
    instructions: Vec<usize>,
    hottest: (u64, u64),
    inlined_at: Vec<SourceLine>,
}

pub struct Places<'a> {
    journal: &'a Journal,
    code: &'a CodeObjects<'a>,
    /// Thousands of rows have the same few.
    names: HashMap<NameId, Arc<str>>,
}

impl<'a> Places<'a> {
    pub fn new(journal: &'a Journal, code: &'a CodeObjects<'a>) -> Self {
        Self { journal, code, names: HashMap::default() }
    }

    fn name(&mut self, id: NameId) -> Arc<str> {
        self.names.entry(id).or_insert_with(|| self.journal.names.get(id).into()).clone()
    }

    fn class(&self, reason: NameId) -> StallClass {
        self.journal.stall_reasons.get(&reason).map_or(StallClass::Other, |reason| reason.class)
    }

    fn stalls(&mut self, by_reason: impl Iterator<Item = (NameId, u64)>, with_meaning: bool) -> Vec<Stall> {
        let stall = |(id, samples)| {
            let known = self.journal.stall_reasons.get(&id);
            let meaning = known.filter(|_| with_meaning).map(|reason| reason.meaning.clone()).unwrap_or_default();
            Stall { reason: self.name(id), class: self.class(id), samples, meaning }
        };
        let mut stalls: Vec<_> = by_reason.filter(|&(_, samples)| samples > 0).map(stall).collect();
        stalls.sort_by(|one, other| (other.samples, &one.reason).cmp(&(one.samples, &other.reason)));
        stalls
    }

    fn seen(&mut self, tally: &Tally) -> Seen {
        let stalls = self.stalls(tally.by_reason.iter().map(|(&reason, &samples)| (reason, samples)), false);
        Seen { samples: tally.heat().0, stalls, executed: tally.executed }
    }

    pub fn samples(&mut self, sampled: &Sampled) -> Option<Samples> {
        let stalls = self.stalls(sampled.by_reason.iter().map(|(&reason, &samples)| (reason, samples)), true);
        let count = sum(stalls.iter().map(|stall| stall.samples));
        (count > 0).then_some(Samples {
            count,
            placed: sum(stalls.iter().filter(|stall| stall.class != StallClass::Ready).map(|stall| stall.samples)),
            exact: sampled.exact.min(count),
            not_issued: sampled.not_issued,
            stalls,
        })
    }

    pub fn rows(&mut self, name: NameId, kernel: &Kernel) -> (Vec<Line>, Vec<InstructionRow>) {
        let mut tallies = BTreeMap::<Instruction, Tally>::new();
        for (&(at, reason), &samples) in &kernel.sampled.by_place {
            // Where a ready warp happens to stand says nothing of that instruction: others' use up the turns.
            if self.class(reason) != StallClass::Ready {
                tallies.entry(at).or_default().by_reason.insert(reason, samples);
            }
        }
        for (&at, &executed) in &kernel.counts {
            tallies.entry(at).or_default().executed = Some(executed);
        }

        let (mut instructions, mut by_line) = (Vec::new(), BTreeMap::<SourceLine, AtLine>::new());
        for (at, tally) in tallies {
            let source = self.code.lines(at);
            if let Some(place) = users_line(&source) {
                let line = by_line.entry(source[place].clone()).or_default();
                line.tally.add(&tally);
                line.instructions.push(instructions.len());
                if tally.heat() > line.hottest {
                    (line.hottest, line.inlined_at) = (tally.heat(), source[place + 1..].into());
                }
            }
            instructions.push(InstructionRow {
                code: at.code,
                function: (at.function != name).then(|| self.name(at.function)),
                offset: at.offset,
                line: None,
                source,
                text: None,
                waits_for: None,
                seen: self.seen(&tally),
            });
        }

        let mut by_line = Vec::from_iter(by_line);
        by_line.sort_by_cached_key(|(_, line)| Reverse(line.tally.heat()));
        let lines = by_line.into_iter().enumerate().map(|(place, (at, line))| {
            line.instructions.iter().for_each(|&row| instructions[row].line = Some(place));
            Line { text: at.text.clone(), at, seen: self.seen(&line.tally), inlined_at: line.inlined_at }
        });
        (lines.collect(), instructions)
    }
}
