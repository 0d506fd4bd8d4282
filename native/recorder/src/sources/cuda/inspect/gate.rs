//! Keeps other threads' GPU work out while a picked launch is measured, and graph captures apart from whatever may
//! wait for the device. Every wait is bounded.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex, MutexGuard};

/// A pick waits this long for other threads' calls. One of them may be a copy that waits for this very thread.
const PICK_WAITS: Duration = Duration::from_secs(2);
/// Other threads wait this long for one pick. Its kernel may be waiting for one of theirs.
const OTHERS_WAIT: Duration = Duration::from_secs(10);
const FLUSH_WAITS: Duration = Duration::from_millis(500);

static GATE: Gate = Gate::new();

struct Gate {
    state: Mutex<State>,
    changed: Condvar,
}

struct State {
    /// The tickets of the threads that wait for their turn.
    queue: VecDeque<u64>,
    tickets: u64,
    /// Calls in progress that are not picked.
    passing: u32,
    graph_captures: u32,
    /// Those who keep graph captures from beginning.
    holding_off: u32,
    /// When the present pick took the gate, which it does before it waits for `passing`.
    picked_since: Option<Instant>,
    disturbed: bool,
}

/// Held from a call's entry to its exit.
pub struct Pass(&'static Gate);

pub struct Pick(&'static Gate);

/// While it lives, no graph is being captured.
pub struct NoCaptures(&'static Gate);

impl Gate {
    const fn new() -> Self {
        let state = State {
            queue: VecDeque::new(),
            tickets: 0,
            passing: 0,
            graph_captures: 0,
            holding_off: 0,
            picked_since: None,
            disturbed: false,
        };
        Self { state: Mutex::new(state), changed: Condvar::new() }
    }

    /// Returns when no pick is running, or the present one has run for `patience`. In the order of arrival, or else a
    /// thread whose every launch is picked would shut the others out.
    fn take_turn(&self, patience: Duration) -> MutexGuard<'_, State> {
        let mut state = self.state.lock();
        state.tickets += 1;
        let ticket = state.tickets;
        state.queue.push_back(ticket);
        self.changed.wait_while(&mut state, |state| state.queue.front() != Some(&ticket));
        if let Some(since) = state.picked_since {
            self.changed.wait_while_until(&mut state, |state| state.picked_since.is_some(), since + patience);
        }
        state.queue.pop_front();
        self.changed.notify_all();
        state
    }

    fn pass(&'static self, patience: Duration) -> Pass {
        let mut state = self.take_turn(patience);
        state.disturbed |= state.picked_since.is_some();
        state.passing += 1;
        Pass(self)
    }

    fn pass_between_picks(&'static self, patience: Duration) -> Option<Pass> {
        let mut state = self.take_turn(patience);
        state.picked_since.is_none().then(|| {
            state.passing += 1;
            Pass(self)
        })
    }

    fn pick(&'static self, for_pick: Duration, for_calls: Duration) -> Option<Pick> {
        let mut state = self.take_turn(for_pick);
        if state.picked_since.is_some() || state.graph_captures > 0 {
            return None;
        }
        (state.picked_since, state.disturbed) = (Some(Instant::now()), false);
        self.changed.wait_while_for(&mut state, |state| state.passing > 0, for_calls);
        let is_alone = state.passing == 0 && state.graph_captures == 0;
        drop(state);
        Some(Pick(self)).filter(|_| is_alone)
    }

    fn hold_off_captures(&'static self, patience: Duration) -> Option<NoCaptures> {
        let mut state = self.state.lock();
        if !patience.is_zero() {
            self.changed.wait_while_for(&mut state, |state| state.graph_captures > 0, patience);
        }
        (state.graph_captures == 0).then(|| {
            state.holding_off += 1;
            NoCaptures(self)
        })
    }

    fn begin_capture(&self, patience: Duration) {
        let mut state = self.state.lock();
        state.graph_captures += 1;
        self.changed.wait_while_for(&mut state, |state| state.holding_off > 0, patience);
    }
}

pub fn pass() -> Pass {
    GATE.pass(OTHERS_WAIT)
}

/// For CUPTI's flush, which can deadlock with a launch that CUPTI is patching. `None` during a long pick.
pub fn between_picks<T>(work: impl FnOnce() -> T) -> Option<T> {
    GATE.pass_between_picks(FLUSH_WAITS).map(|_pass| work())
}

/// `None` if the launch can't be alone, or a graph is being captured: waiting for the GPU would spoil that capture.
pub fn pick() -> Option<Pick> {
    GATE.pick(OTHERS_WAIT, PICK_WAITS)
}

/// `None` if a graph is still being captured after `patience`.
pub fn hold_off_captures(patience: Duration) -> Option<NoCaptures> {
    GATE.hold_off_captures(patience)
}

pub fn begin_capture() {
    GATE.begin_capture(OTHERS_WAIT);
}

/// For one that began before CUPTI was attached.
pub fn adopt_capture() {
    let mut state = GATE.state.lock();
    state.graph_captures = state.graph_captures.max(1);
}

pub fn end_capture() {
    let mut state = GATE.state.lock();
    state.graph_captures = state.graph_captures.saturating_sub(1);
    GATE.changed.notify_all();
}

pub fn wait_for_pick(deadline: Instant) {
    GATE.changed.wait_while_until(&mut GATE.state.lock(), |state| state.picked_since.is_some(), deadline);
}

impl Pick {
    pub fn was_disturbed(&self) -> bool {
        self.0.state.lock().disturbed
    }
}

impl Drop for Pass {
    fn drop(&mut self) {
        self.0.state.lock().passing -= 1;
        self.0.changed.notify_all();
    }
}

impl Drop for NoCaptures {
    fn drop(&mut self) {
        self.0.state.lock().holding_off -= 1;
        self.0.changed.notify_all();
    }
}

impl Drop for Pick {
    fn drop(&mut self) {
        self.0.state.lock().picked_since = None;
        self.0.changed.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU32, Ordering};
    use std::thread;

    use super::*;

    const LONG: Duration = Duration::from_secs(600);
    const SHORT: Duration = Duration::from_millis(1);

    fn gate() -> &'static Gate {
        Box::leak(Box::new(Gate::new()))
    }

    #[test]
    fn a_pick_is_alone_among_busy_threads() {
        let (gate, inside) = (gate(), AtomicU32::new(0));
        let work = |picks: bool| {
            for _ in 0..500 {
                let held = if picks { Ok(gate.pick(LONG, LONG).unwrap()) } else { Err(gate.pass(LONG)) };
                let others = inside.fetch_add(if picks { 1000 } else { 1 }, Ordering::SeqCst);
                assert!(others < if picks { 1 } else { 1000 });
                thread::yield_now();
                inside.fetch_sub(if picks { 1000 } else { 1 }, Ordering::SeqCst);
                assert!(!held.is_ok_and(|pick| pick.was_disturbed()));
            }
        };
        thread::scope(|scope| [true, true, false, false].map(|picks| drop(scope.spawn(move || work(picks)))));
    }

    #[test]
    fn a_waiting_thread_goes_before_the_next_pick() {
        let (gate, passed) = (gate(), AtomicU32::new(0));
        let first = gate.pick(LONG, LONG);
        thread::scope(|scope| {
            scope.spawn(|| (gate.pass(LONG), passed.fetch_add(1, Ordering::SeqCst)).1);
            while gate.state.lock().queue.is_empty() {
                thread::yield_now();
            }
            drop(first);
            let _second = gate.pick(LONG, LONG);
            assert_eq!(passed.load(Ordering::SeqCst), 1);
        });
    }

    #[test]
    fn a_call_that_never_returns_costs_the_pick_and_leaves_the_gate_open() {
        let gate = gate();
        let _stuck = gate.pass(LONG);
        assert!(gate.pick(LONG, SHORT).is_none());
        assert!(gate.state.lock().picked_since.is_none());
    }

    #[test]
    fn a_thread_that_tires_of_waiting_spoils_the_pick() {
        let gate = gate();
        let pick = gate.pick(LONG, LONG).unwrap();
        assert!(gate.pick(SHORT, SHORT).is_none() && !pick.was_disturbed());
        drop(gate.pass(SHORT));
        assert!(pick.was_disturbed());
    }

    #[test]
    fn nothing_is_picked_during_a_graph_capture() {
        let gate = gate();
        gate.begin_capture(LONG);
        assert!(gate.pick(LONG, LONG).is_none());
    }

    #[test]
    fn a_graph_capture_waits_for_a_set_up_and_lets_no_other_begin() {
        let gate = gate();
        let set_up = gate.hold_off_captures(LONG).unwrap();
        thread::scope(|scope| {
            let capture = scope.spawn(|| {
                gate.begin_capture(LONG);
                gate.state.lock().holding_off
            });
            while gate.state.lock().graph_captures == 0 {
                thread::yield_now();
            }
            assert!(gate.hold_off_captures(SHORT).is_none());
            drop(set_up);
            assert_eq!(capture.join().unwrap(), 0);
        });
    }
}
