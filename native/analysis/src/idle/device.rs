//! Finds one device's gaps, and asks what the thread that ended each was doing.

use gpuprof_format::record::{Direction, Memory, NameId, ThreadId};

use super::Cause;
use super::books::Books;
use super::cover::Cover;
use super::host::{Doing, HostLog, Kind, Piece};
use super::ledger::{Heading, Ledger, Why};
use super::lines::Lines;
use super::log::Span;
use super::phases::Phase;
use super::samples::Samples;
use super::timeline::{Bins, Use};
use crate::correlate::{GpuWork, Interval, Operation, Place};
use crate::findings::{Pattern, Patterns, Spent, Sweep};

/// Queued work that starts later than this is waiting for something.
const LATENCY_NS: u64 = 100_000;
/// Host code between two calls that is no longer than this is part of making them.
const GLUE_NS: u64 = 50_000;
/// The same for the time in PyTorch's operators.
const DISPATCH_NS: u64 = 200_000;
/// Longer host code is a cause in its own right, even if the GPU could have hidden it but for a wait.
const HIDDEN_CODE_NS: u64 = 1_000_000;

/// What all devices share.
pub struct Facts<'a> {
    pub host: HostLog,
    pub samples: Samples<'a>,
    pub lines: Lines<'a>,
    pub patterns: Patterns,
    pub pieces: Vec<Piece>,
}

/// What matters of the work at one end of a gap.
#[derive(Clone, Copy, Default)]
struct Edge {
    launch: Option<Place>,
    region: Option<NameId>,
    pattern: Option<Pattern>,
    /// A copy of pageable memory, which blocks whatever its call promises.
    pageable: bool,
    upload: bool,
    /// The duration of a kernel that a graph could hold, and doesn't.
    loose_kernel_ns: Option<u64>,
    in_operator: bool,
}

impl Edge {
    fn made_by(&self, call: Span) -> bool {
        self.launch.is_some_and(|launch| launch.time == call.start)
    }
}

pub struct Device {
    pub books: Books,
    /// All time before this is booked.
    pub until: u64,
    pub steady_span_ns: u64,
    pub first_steady: Option<u64>,
    pub sweep: Sweep,
    /// `None` until the capture's first work.
    steady_from: Option<u64>,
    multiprocessors: u32,
    last: Edge,
    /// The last that fed it and is sampled, which waits while PyTorch's own threads run a backward pass.
    java_thread: Option<ThreadId>,
    ran_kernel_since_wait: bool,
    /// The start of the last wait that emptied the queue.
    counted_wait: Option<u64>,
    cover: Cover,
}

impl Device {
    pub fn new(from: u64, multiprocessors: u32, bins: Bins) -> Self {
        Self {
            books: Books { ledger: Ledger::default(), bins, recent: Default::default() },
            until: from,
            steady_span_ns: 0,
            first_steady: None,
            sweep: Sweep::default(),
            steady_from: None,
            multiprocessors,
            last: Edge::default(),
            java_thread: None,
            ran_kernel_since_wait: false,
            counted_wait: None,
            cover: Cover::default(),
        }
    }

    /// `warm_from` is when the capture's warm-up ends. Returns `None` for work before that.
    pub fn add_work(&mut self, work: &GpuWork, warm_from: u64, facts: &mut Facts<'_>) -> Option<Spent> {
        let steady_from = *self.steady_from.get_or_insert(warm_from.max(work.start).max(self.until));
        self.first_steady.get_or_insert(steady_from);
        let (copy, pageable) = match work.operation {
            Operation::Copy { direction, source, destination, .. } => {
                (Some(direction), source == Memory::Pageable || destination == Memory::Pageable)
            }
            _ => (None, false),
        };
        let is_kernel = matches!(work.operation, Operation::Kernel { .. });
        let next = Edge {
            launch: work.launch,
            region: work.regions.innermost().map(|key| key.name),
            pattern: Pattern::of(work, self.multiprocessors, facts.samples.names),
            pageable,
            upload: copy == Some(Direction::HostToDevice),
            loose_kernel_ns: (is_kernel && work.work.graph == 0 && work.slowed_by.is_none())
                .then_some(work.work.duration),
            in_operator: work.operators.open.innermost().is_some(),
        };
        if let Some(launch) =
            work.launch.filter(|launch| !next.in_operator || facts.samples.may_have(launch.thread, false))
        {
            self.java_thread = Some(launch.thread);
        }

        let (idle_from, end) = (self.until, work.time().end());
        let mut pattern = next.pattern;
        self.books.recent = Default::default();
        let covered = self.cover.add(work, next.pattern.is_some(), idle_from);
        self.explain(Interval::between(covered.start.max(steady_from), covered.end()), Phase::Covered, &next, facts);
        if idle_from < work.start {
            let warm_up_to = steady_from.clamp(idle_from, work.start);
            self.explain(Interval::between(idle_from, warm_up_to), Phase::WarmUp, &next, facts);
            let claim = self.explain(Interval::between(warm_up_to, work.start), Phase::Steady, &next, facts);
            pattern = pattern.or(claim.filter(|&claim| claim == Pattern::TinyKernels));
        }
        self.books.bins.add(Interval::between(idle_from.max(work.start), end), Use::Busy);
        self.until = idle_from.max(end);
        self.steady_span_ns += self.until.saturating_sub(idle_from.max(steady_from));

        let steady = work.start >= steady_from;
        let pattern = pattern.filter(|_| steady);
        self.sweep.add(work, pattern, self.multiprocessors, &mut facts.patterns);
        if let Some(pattern) = pattern {
            self.note(pattern, work, facts);
        }
        self.last = next;
        self.ran_kernel_since_wait |= is_kernel;
        steady
            .then_some(Spent { gpu_ns: work.work.duration, is_claimed: pattern.is_some() || work.slowed_by.is_some() })
    }

    /// Gathers the evidence for a pattern.
    fn note(&self, pattern: Pattern, work: &GpuWork, Facts { host, samples, lines, patterns, .. }: &mut Facts<'_>) {
        let evidence = patterns.of(pattern);
        evidence.add_work(work, lines);
        let Some(launch) = work.launch.filter(|_| !samples.is_empty()) else { return };
        let calling = match self.last.launch {
            // In a run of tiny launches, the clocks can't tell one call from the next.
            Some(last) if pattern == Pattern::TinyKernels && last.thread == launch.thread => {
                Some((Interval::between(last.time, launch.time), None)).filter(|(time, _)| time.duration <= DISPATCH_NS)
            }
            _ => host.call_at(launch).map(|(kind, call)| (call.time(), Some(kind.name))),
        };
        if let Some((time, function)) = calling {
            samples.vote(launch.thread, time, function, &mut evidence.callers);
        }
    }

    /// Books the time after a capture's last work, and moves on to `next_start`.
    pub fn end_capture(&mut self, end: u64, next_start: u64, facts: &mut Facts<'_>) {
        let thread = self.java_thread.or(self.last.launch.map(|launch| launch.thread));
        let next = Edge { launch: thread.map(|thread| Place { thread, time: u64::MAX }), ..Edge::default() };
        self.explain(Interval::between(self.until, end), Phase::Tail, &next, facts);
        self.sweep.advance(u64::MAX, &mut facts.patterns);
        (self.until, self.steady_from, self.sweep) = (self.until.max(end).max(next_start), None, Sweep::default());
    }

    /// Returns the pattern that accounts for the gap, if any does.
    fn explain(&mut self, gap: Interval, phase: Phase, next: &Edge, facts: &mut Facts<'_>) -> Option<Pattern> {
        let (mut from, mut pattern) = (gap.start, None);
        while let Some(inspection) = facts.host.first_inspection(from, gap.end()) {
            pattern = pattern.or(self.ask_feeder(Interval::between(from, inspection.start), phase, next, facts));
            let heading = Heading { phase, pattern: None, region: None };
            self.books.book(inspection, heading, Cause::Inspection, Why::Inspected);
            from = inspection.end();
        }
        pattern.or(self.ask_feeder(Interval::between(from, gap.end()), phase, next, facts))
    }

    /// The same for a part of a gap in which the program had its way.
    fn ask_feeder(&mut self, gap: Interval, phase: Phase, next: &Edge, facts: &mut Facts<'_>) -> Option<Pattern> {
        if gap.duration == 0 {
            return None;
        }
        let mut heading = Heading { phase, pattern: None, region: next.region };
        let Some(launch) = next.launch else {
            self.books.book(gap, heading, Cause::Unknown, Why::NoLaunch);
            return None;
        };
        let launched = launch.time.clamp(gap.start, gap.end());
        let mut from = facts.host.known_from.clamp(gap.start, launched);
        self.books.book(Interval::between(gap.start, from), heading, Cause::Unknown, Why::Forgotten);

        let may_claim = matches!(phase, Phase::Steady | Phase::Covered);
        if may_claim && from == launched {
            heading.pattern = next.pattern.filter(|&pattern| pattern != Pattern::SmallGrid);
        }
        while from < launched {
            let to = facts.host.pieces(launch.thread, from, launched, &mut facts.pieces);
            for piece in &mut facts.pieces {
                match &mut piece.doing {
                    Doing::Call(kind, call) if self.last.pageable && self.last.made_by(*call) => blocking(kind),
                    _ => {}
                }
            }
            let mut code_limit = 0;
            if may_claim && to == launched {
                (heading.pattern, code_limit) = self.claim(gap, launch.thread, next, facts);
            }
            self.book_pieces(gap, heading, code_limit, next, launch.thread, facts);
            from = to;
        }

        // The rest is the launch itself. Work that was queued long before needs no look at the host.
        let mut queued = launched;
        let may_be_calling = next.pageable || gap.duration > GLUE_NS || gap.start.saturating_sub(launch.time) < GLUE_NS;
        if may_be_calling && let Some((mut kind, call)) = facts.host.call_at(launch) {
            if next.pageable {
                blocking(&mut kind);
            }
            queued = call.time().end().clamp(launched, gap.end());
            self.books.book_call(
                Interval::between(launched, queued),
                heading,
                (kind, call),
                launch.thread,
                &facts.samples,
            );
        }
        let overdue = queued.saturating_add(LATENCY_NS).min(gap.end());
        self.books.book(Interval::between(queued, overdue), heading, Cause::Launch, Why::Latency);
        let unclaimed = Heading { pattern: None, ..heading };
        self.books.book(Interval::between(overdue, gap.end()), unclaimed, Cause::Unknown, Why::Held);
        heading.pattern
    }

    /// The pattern that made the gap, and the most host code in it that the pattern accounts for.
    fn claim(&mut self, gap: Interval, thread: ThreadId, next: &Edge, facts: &mut Facts<'_>) -> (Option<Pattern>, u64) {
        let blocked = facts.pieces.iter().filter_map(|piece| match piece.doing {
            Doing::Call(kind, call) if matches!(kind.cause, Cause::Wait | Cause::BlockingCopy) => Some((kind, call)),
            _ => None,
        });
        let blocked = blocked.max_by_key(|(_, call)| call.time().duration);
        let after = |pattern| blocked.is_some() && self.last.pattern == Some(pattern);
        let pattern = match blocked {
            _ if next.pattern == Some(Pattern::Pageable) || after(Pattern::Pageable) => Some(Pattern::Pageable),
            Some((_, call)) if self.counted_wait == Some(call.start) => return (Some(Pattern::Wait), hidden_by(call)),
            Some((kind, call)) if self.ran_kernel_since_wait && !(self.last.upload && self.last.made_by(call)) => {
                (self.ran_kernel_since_wait, self.counted_wait) = (false, Some(call.start));
                let evidence = facts.patterns.of(Pattern::Wait);
                evidence.add_wait(kind, self.last.region, gap.duration, &mut facts.lines);
                facts.samples.vote(thread, call.time(), Some(kind.name), &mut evidence.callers);
                return (Some(Pattern::Wait), hidden_by(call));
            }
            _ if next.pattern == Some(Pattern::SmallCopies) || after(Pattern::SmallCopies) => {
                Some(Pattern::SmallCopies)
            }
            _ if next.pattern == Some(Pattern::TinyKernels) => next.pattern,
            // A kernel is tiny, too, if launching it takes longer than running it.
            _ if next.loose_kernel_ns.is_some_and(|ns| ns < gap.duration) && gap.duration <= DISPATCH_NS => {
                (code_ns(&facts.pieces) <= GLUE_NS).then_some(Pattern::TinyKernels)
            }
            _ => None,
        };
        (pattern, GLUE_NS)
    }

    fn book_pieces(
        &mut self,
        gap: Interval,
        heading: Heading,
        code_limit: u64,
        next: &Edge,
        thread: ThreadId,
        facts: &Facts<'_>,
    ) {
        let Facts { host, samples, pieces, .. } = facts;
        let claimed_if = |short: bool| Heading { pattern: heading.pattern.filter(|_| short), ..heading };
        for &Piece { time, doing } in pieces {
            match doing {
                Doing::Call(kind, call) => {
                    let region = if call.start < gap.start { self.last.region } else { heading.region };
                    self.books.book_call(time, Heading { region, ..heading }, (kind, call), thread, samples);
                }
                Doing::Operator(name) => {
                    let heading = claimed_if(gap.duration <= DISPATCH_NS.max(code_limit));
                    self.books.book(time, heading, Cause::Operator, Why::Operator(name));
                }
                Doing::Paused(Kind { cause, name, .. }) => {
                    self.books.book(time, Heading { pattern: None, region: None, ..heading }, cause, Why::Pause(name));
                }
                Doing::Code => {}
            }
        }
        let thread = self.java_thread.filter(|_| next.in_operator).unwrap_or(thread);
        self.books.book_code(pieces, claimed_if(code_ns(pieces) <= code_limit), thread, samples, host);
    }
}

fn code_ns(pieces: &[Piece]) -> u64 {
    pieces.iter().filter(|piece| matches!(piece.doing, Doing::Code)).map(|piece| piece.time.duration).sum()
}

fn hidden_by(wait: Span) -> u64 {
    wait.time().duration.clamp(GLUE_NS, HIDDEN_CODE_NS)
}

fn blocking(kind: &mut Kind) {
    if kind.cause == Cause::Launch {
        kind.cause = Cause::BlockingCopy;
    }
}
