//! Tells the schedule of the program's steps, and of the calls of the region in `during=`.
//!
//! Other regions take no lock here. Call nothing in this file while the thread's state is borrowed.

use std::collections::BTreeMap;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU32, Ordering};

use gpuprof_format::record::NameId;
use parking_lot::Mutex;
use wildmatch::WildMatch;

use super::counter::Counter;
use super::runner::{RUNNER, Runner};
use crate::session::Session;
use crate::store::MAX_NAME_ID;
use crate::thread::{self, Thread, Token};

/// Only regions that are never closed come near it. One past it is counted as a call of no length.
const MOST_HELD: usize = 1 << 20;
const BUCKETS: usize = 1024;

static IS_ON: AtomicBool = AtomicBool::new(false);
/// The open regions that keep the capture going, each with its plan's number. They may end on any thread.
static HELD: Mutex<BTreeMap<u64, u32>> = Mutex::new(BTreeMap::new());
/// How many of them there are with each hash.
static HELD_BY_HASH: [AtomicU32; BUCKETS] = [const { AtomicU32::new(0) }; BUCKETS];

#[inline(always)]
pub fn is_on() -> bool {
    IS_ON.load(Ordering::Relaxed)
}

pub(super) fn set(on: bool) {
    IS_ON.store(on, Ordering::Relaxed);
    for token in std::mem::take(&mut *HELD.lock()).into_keys() {
        bucket(token).fetch_sub(1, Ordering::Relaxed);
    }
}

fn bucket(token: u64) -> &'static AtomicU32 {
    &HELD_BY_HASH[((token >> 32) * 31 + token % (1 << 32)) as usize % BUCKETS]
}

/// Runs `open`, which opens the region, after any start that the region sets off.
#[cold]
pub fn begin(session: &'static Session, name: NameId, step: bool, open: impl FnOnce() -> u64) -> u64 {
    let counts = if session.options.schedule.counts_steps() {
        // As for readers, a step inside a step is none.
        step && thread::with(Thread::is_in_step) == Some(false)
    } else {
        is_awaited(session, name)
    };
    let recorded_in = counts.then(|| begin_counted(&mut RUNNER.lock(), session)).flatten();
    let token = open();
    if let Some(run) = recorded_in.filter(|&run| !hold(token, run)) {
        end_counted(&mut RUNNER.lock(), session, run);
    }
    token
}

/// Runs `close`, which closes the region, before any stop that its end sets off.
#[cold]
pub fn end(session: &'static Session, token: Token, close: impl FnOnce()) {
    // Before the region closes, since its thread may then use the token again.
    let held = (bucket(token.0).load(Ordering::Relaxed) > 0).then(|| HELD.lock().remove(&token.0)).flatten();
    close();
    if let Some(run) = held {
        bucket(token.0).fetch_sub(1, Ordering::Relaxed);
        end_counted(&mut RUNNER.lock(), session, run);
    }
}

/// After the record of a `GpuProf.step()`, which ends one step and begins the next.
#[cold]
pub fn mark(session: &'static Session) {
    if !session.options.schedule.counts_steps() {
        return;
    }
    let runner = &mut *RUNNER.lock();
    let (before, run) = (runner.mark_is_recorded, runner.run);
    match (before, counter(runner)) {
        (_, None) => return,
        (None, Some(counter)) => counter.missed(),
        (Some(true), Some(_)) => end_counted(runner, session, run),
        (Some(false), Some(_)) => {}
    }
    runner.mark_is_recorded = Some(begin_counted(runner, session).is_some());
}

fn counter(runner: &mut Runner) -> Option<&mut Counter> {
    runner.plan.as_mut()?.counter()
}

/// Returns the plan's number if the capture is to last until this one ends.
fn begin_counted(runner: &mut Runner, session: &'static Session) -> Option<u32> {
    let is_recorded = counter(runner)?.begin();
    runner.follow(session);
    is_recorded.then_some(runner.run)
}

fn end_counted(runner: &mut Runner, session: &'static Session, run: u32) {
    if runner.run == run {
        counter(runner).map(Counter::end);
        runner.follow(session);
    }
}

/// False if no end will come for it.
fn hold(token: u64, run: u32) -> bool {
    let mut held = HELD.lock();
    if token == 0 || held.len() == MOST_HELD {
        return false;
    }
    let replaced = held.insert(token, run);
    bucket(token).fetch_add(replaced.is_none().into(), Ordering::Relaxed);
    // A thread died with such a region open, and this one has its id. One end will have to do for both.
    replaced != Some(run)
}

fn is_awaited(session: &Session, name: NameId) -> bool {
    const UNKNOWN: u8 = 0;
    const OTHER: u8 = 1;
    const AWAITED: u8 = 2;
    static BY_NAME: OnceLock<Box<[AtomicU8]>> = OnceLock::new();
    let by_name = BY_NAME.get_or_init(|| (0..=MAX_NAME_ID).map(|_| AtomicU8::new(UNKNOWN)).collect());
    let Some(known) = by_name.get(name as usize) else { return false };
    if known.load(Ordering::Relaxed) == UNKNOWN {
        let patterns = &session.options.schedule.during;
        let matches = |text: &str| patterns.iter().any(|pattern| WildMatch::new(pattern).matches(text));
        let is_awaited = session.names.text(name).is_some_and(|text| matches(&text));
        known.store(if is_awaited { AWAITED } else { OTHER }, Ordering::Relaxed);
    }
    known.load(Ordering::Relaxed) == AWAITED
}
