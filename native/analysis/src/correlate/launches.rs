//! Finds the call that queued a piece of GPU work, by its correlation id.

use std::collections::VecDeque;

use gpuprof_format::inspection::Inspection;
use gpuprof_format::loss::{Loss, Losses};
use gpuprof_format::record::CallKind;

use super::context::Context;
use super::event::{CallStack, Place};
use super::operators::OperatorScope;
use super::recent::Recent;

const WAITING_KEPT: usize = 512 * 1024;
const ANSWERED_KEPT: usize = 64 * 1024;
const FRESH_KEPT: usize = 256 * 1024;
/// How many answered launches stay among the fresh ones.
const FRESH_ANSWERED: usize = 16 * 1024;
/// An id may come this many launches late and still be put in its place.
const MAX_OVERTAKEN: usize = 4096;
/// Ids wrap after 2^32 calls, which takes far longer than this.
const SAME_ID_NS: u64 = 60_000_000_000;

#[derive(Clone)]
pub struct Launch {
    pub at: Place,
    pub kind: CallKind,
    pub stack: CallStack,
    pub regions: Context,
    pub operators: OperatorScope,
    pub during_graph_capture: bool,
    pub slowed_by: Option<Inspection>,
}

impl Launch {
    /// The driver calls within one runtime call can share its id. The first stands for them all.
    fn is_same_call(&self, later: &Self) -> bool {
        self.at.thread == later.at.thread && later.at.time.saturating_sub(self.at.time) < SAME_ID_NS
    }

    fn loss_if_unanswered(&self) -> Loss {
        match self.kind {
            _ if self.during_graph_capture => Loss::LaunchesCaptured,
            _ if self.slowed_by.is_some() => Loss::InspectedWithoutKernel,
            CallKind::Transfer | CallKind::BlockingCopy => Loss::TransfersWithoutRecord,
            _ => Loss::LaunchesWithoutKernel,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Waiting,
    Answered,
    Failed,
}

/// A correlation id, counted on past its wrap, so that it never meets a call of the round before.
type LongId = i64;

struct Fresh {
    correlation: LongId,
    state: State,
    launch: Launch,
}

/// Ids and work both come nearly in order, so a sorted queue finds most launches with no search.
/// What leaves it and may still be needed goes into the maps.
#[derive(Default)]
pub struct Launches {
    fresh: VecDeque<Fresh>,
    /// The place after the last one found.
    expected: usize,
    /// How many of the fresh ones wait no longer.
    done: usize,
    older: Older,
    latest: LongId,
}

impl Launches {
    /// The one that is nearest to the latest launch's.
    fn lengthen(&self, correlation: u32) -> LongId {
        self.latest.wrapping_add(correlation.wrapping_sub(self.latest as u32).cast_signed().into())
    }

    pub fn add(&mut self, correlation: u32, launch: Launch, losses: &mut Losses) {
        let correlation = self.lengthen(correlation);
        self.latest = correlation;
        if !self.older.make_way(correlation, &launch, losses) {
            return;
        }
        let fresh = Fresh { correlation, state: State::Waiting, launch };
        if self.fresh.back().is_none_or(|last| last.correlation < correlation) {
            self.fresh.push_back(fresh);
        } else {
            self.insert(fresh, losses);
        }
        while self.done > FRESH_ANSWERED || self.fresh.len() >= FRESH_KEPT {
            self.retire_first(losses);
        }
    }

    fn insert(&mut self, fresh: Fresh, losses: &mut Losses) {
        match self.fresh.binary_search_by_key(&fresh.correlation, |fresh| fresh.correlation) {
            Ok(place) => {
                let old = &mut self.fresh[place];
                match old.state {
                    State::Waiting if old.launch.is_same_call(&fresh.launch) => return,
                    State::Waiting => losses.add(old.launch.loss_if_unanswered(), 1),
                    State::Answered | State::Failed => self.done -= 1,
                }
                *old = fresh;
            }
            Err(place) if self.fresh.len() - place <= MAX_OVERTAKEN => self.fresh.insert(place, fresh),
            // The ids have begun anew.
            Err(_) => {
                (0..self.fresh.len()).for_each(|_| self.retire_first(losses));
                self.fresh.push_back(fresh);
            }
        }
    }

    fn retire_first(&mut self, losses: &mut Losses) {
        let Some(Fresh { correlation, state, launch }) = self.fresh.pop_front() else { return };
        self.expected = self.expected.saturating_sub(1);
        self.done -= usize::from(state != State::Waiting);
        match state {
            State::Waiting => {
                self.older.waiting.insert(correlation, launch, |old| losses.add(old.loss_if_unanswered(), 1))
            }
            State::Answered if launch.kind != CallKind::Launch => self.older.keep_answered(correlation, launch),
            State::Answered | State::Failed => {}
        }
    }

    fn place_of(&self, correlation: LongId) -> Option<usize> {
        if self.fresh.get(self.expected).is_some_and(|fresh| fresh.correlation == correlation) {
            return Some(self.expected);
        }
        self.fresh.binary_search_by_key(&correlation, |fresh| fresh.correlation).ok()
    }

    pub fn inspected(&mut self, correlation: u32, how: Inspection) {
        if let Some(place) = self.place_of(self.lengthen(correlation)) {
            self.fresh[place].launch.slowed_by = Some(how);
        }
    }

    /// A call that failed queued nothing.
    pub fn failed(&mut self, correlation: u32) {
        let correlation = self.lengthen(correlation);
        match self.place_of(correlation).map(|place| &mut self.fresh[place].state) {
            Some(state @ State::Waiting) => (*state, self.done) = (State::Failed, self.done + 1),
            Some(_) => {}
            None => drop(self.older.waiting.remove(correlation)),
        }
    }

    pub fn find(&mut self, correlation: u32) -> Option<Launch> {
        let correlation = self.lengthen(correlation);
        let Some(place) = self.place_of(correlation) else { return self.older.find(correlation) };
        self.expected = place + 1;
        let fresh = &mut self.fresh[place];
        if fresh.state == State::Waiting {
            (fresh.state, self.done) = (State::Answered, self.done + 1);
        }
        (fresh.state == State::Answered).then(|| fresh.launch.clone())
    }

    pub fn finish(mut self, losses: &mut Losses) {
        let fresh = self.fresh.into_iter().filter(|fresh| fresh.state == State::Waiting).map(|fresh| fresh.launch);
        fresh.chain(self.older.waiting.drain()).for_each(|launch| losses.add(launch.loss_if_unanswered(), 1));
    }
}

struct Older {
    waiting: Recent<LongId, Launch>,
    /// Calls that have had some work, and may get more: one copy call can become several copies.
    answered: Recent<LongId, Launch>,
    /// Kept apart, so that a flood of copies can't push out a graph that is still running.
    answered_graphs: Recent<LongId, Launch>,
}

impl Default for Older {
    fn default() -> Self {
        let answered = || Recent::new(ANSWERED_KEPT);
        Self { waiting: Recent::new(WAITING_KEPT), answered: answered(), answered_graphs: answered() }
    }
}

impl Older {
    /// Gives up an earlier call that waits under the same id, or returns false if `launch` is a part of it.
    fn make_way(&mut self, correlation: LongId, launch: &Launch, losses: &mut Losses) -> bool {
        if self.waiting.is_empty() {
            return true;
        }
        if self.waiting.get(correlation).is_some_and(|first| first.is_same_call(launch)) {
            return false;
        }
        self.waiting.remove(correlation).into_iter().for_each(|old| losses.add(old.loss_if_unanswered(), 1));
        true
    }

    fn keep_answered(&mut self, correlation: LongId, launch: Launch) {
        let (keep_in, stale_in) = match launch.kind {
            CallKind::GraphLaunch => (&mut self.answered_graphs, &mut self.answered),
            _ => (&mut self.answered, &mut self.answered_graphs),
        };
        stale_in.remove(correlation);
        keep_in.insert(correlation, launch, drop);
    }

    fn find(&mut self, correlation: LongId) -> Option<Launch> {
        let Some(launch) = self.waiting.remove(correlation) else {
            return self.answered_graphs.get(correlation).or_else(|| self.answered.get(correlation)).cloned();
        };
        self.keep_answered(correlation, launch.clone());
        Some(launch)
    }
}
