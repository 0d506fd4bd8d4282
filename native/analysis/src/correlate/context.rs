//! The regions that are open at some point, as a list that launches share.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use foldhash::HashSet;
use gpuprof_format::record::MAX_DEPTH;

use super::event::{Place, RegionKey};

/// Carried regions past this depth are left out.
const MAX_CARRIED_DEPTH: usize = 2 * MAX_DEPTH;

/// The GPU time of each whole region call that nothing refers to any more.
pub type Settled = Rc<RefCell<Vec<(RegionKey, u64)>>>;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Phase {
    Open,
    Whole,
    Unfinished,
}

/// One call of a region. It lives as long as GPU work may still be added to it.
pub struct RegionCall {
    pub key: RegionKey,
    /// Where and when it truly began, which may be before the recording.
    pub began: Place,
    pub(super) phase: Cell<Phase>,
    gpu_ns: Cell<u64>,
    settled: Settled,
}

impl RegionCall {
    pub(super) fn new(key: RegionKey, began: Place, settled: &Settled) -> Rc<Self> {
        Rc::new(Self { key, began, phase: Cell::new(Phase::Open), gpu_ns: Cell::new(0), settled: settled.clone() })
    }
}

impl Drop for RegionCall {
    fn drop(&mut self) {
        if self.phase.get() == Phase::Whole {
            self.settled.borrow_mut().push((self.key, self.gpu_ns.get()));
        }
    }
}

struct Link {
    call: Rc<RegionCall>,
    outer: Context,
    /// Whether a call of the same region lies further out.
    recursive: bool,
}

#[derive(Clone, Default)]
pub struct Context(Option<Rc<Link>>);

impl Context {
    fn links(&self) -> impl Iterator<Item = &Link> {
        std::iter::successors(self.0.as_deref(), |link| link.outer.0.as_deref())
    }

    /// Innermost first.
    pub fn calls(&self) -> impl Iterator<Item = &Rc<RegionCall>> {
        self.links().map(|link| &link.call)
    }

    /// Each region once, however often it recurs.
    pub fn distinct(&self) -> impl Iterator<Item = RegionKey> {
        self.links().filter(|link| !link.recursive).map(|link| link.call.key)
    }

    /// Whether the two are one list, which is quicker to tell than whether they are equal.
    pub fn is_same(&self, other: &Self) -> bool {
        self.0.as_ref().map(Rc::as_ptr) == other.0.as_ref().map(Rc::as_ptr)
    }

    pub fn innermost(&self) -> Option<RegionKey> {
        self.0.as_ref().map(|link| link.call.key)
    }

    pub(super) fn with(&self, call: Rc<RegionCall>) -> Self {
        let recursive = self.calls().any(|outer| outer.key == call.key);
        Self(Some(Rc::new(Link { call, outer: self.clone(), recursive })))
    }

    /// Adds the regions that a task brought along, less those that are open here already.
    pub(super) fn with_carried(&self, carried: &Self) -> Self {
        let here: HashSet<_> = self.calls().map(Rc::as_ptr).collect();
        let mut further_in = HashSet::default();
        // A task that resubmits itself would otherwise carry all its ended predecessors.
        let current = |call: &&Rc<RegionCall>| further_in.insert(call.key) || call.phase.get() == Phase::Open;
        let added: Vec<_> = carried
            .calls()
            .filter(current)
            .filter(|call| !here.contains(&Rc::as_ptr(call)))
            .take(MAX_CARRIED_DEPTH.saturating_sub(here.len()))
            .collect();
        added.into_iter().rev().fold(self.clone(), |context, call| context.with(call.clone()))
    }

    /// Adds the regions of the thread that waits for this one. An autograd thread has none of its own.
    pub(super) fn with_callers(&self, callers: &Self) -> Self {
        if self.0.is_none() { callers.clone() } else { self.with_carried(callers) }
    }

    pub(super) fn add_gpu_time(&self, duration: u64) {
        self.calls().for_each(|call| call.gpu_ns.set(call.gpu_ns.get().saturating_add(duration)));
    }
}
