//! Calls `cuptiFinalize` as NVIDIA prescribes for a program whose threads run on: from the callback at the
//! end of a driver call, on every thread that gets there meanwhile, and with no other CUPTI call under way.
//!
//! It may wait for the GPU. So only a call that has just waited for the GPU anyway begins it: after a launch,
//! the kernel might be waiting for this very thread.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

use super::hazards::{self, Hazard};
use crate::sources::cuda::{allocations, buffers, tracer, worker};
use crate::{clock, memory};

/// Graphs that are used while we are not subscribed can't be seen. So CUPTI stays this long after it first
/// came, and a moment after each return, for any that are being replayed to show.
const FIRST_WATCH: Duration = Duration::from_secs(1);
const LATER_WATCH: Duration = Duration::from_millis(25);
/// The threads that have detached are still in CUPTI's code when they leave our callback.
const SETTLING: Duration = Duration::from_millis(10);
/// For the calls that other threads began after the one that detached.
const SPARE_IDS: u32 = 1 << 16;

#[derive(Clone, Copy, PartialEq)]
pub enum Phase {
    Attached,
    Asked,
    Leaving,
    Gone,
    /// `cuptiFinalize` failed, and the worker has not seen that yet.
    Refused,
}

struct Handshake {
    phase: Phase,
    /// How many threads are in a CUPTI call that this module knows of.
    inside: u32,
    /// Times of [`clock::now`]. The first is zero until the first subscription.
    watch_until: u64,
    last_left: u64,
}

/// Never held across a CUPTI call.
static HANDSHAKE: Mutex<Handshake> =
    Mutex::new(Handshake { phase: Phase::Attached, inside: 0, watch_until: 0, last_left: 0 });
static LEFT: Condvar = Condvar::new();

/// What every driver call reads, in one cache line that is seldom written.
#[repr(align(64))]
struct Hot {
    asked: AtomicBool,
    first_id: AtomicU32,
}

static HOT: Hot = Hot { asked: AtomicBool::new(false), first_id: AtomicU32::new(0) };

pub struct StillLeaving;

impl Handshake {
    fn enter(&mut self, phase: Phase) {
        self.phase = phase;
        HOT.asked.store(matches!(phase, Phase::Asked | Phase::Leaving), Ordering::Relaxed);
    }

    fn may_begin(&self) -> bool {
        self.inside == 0 && clock::now() >= self.watch_until && hazards::seen().is_none()
    }
}

/// CUPTI may number calls from the start again when it comes back. Ours go on.
#[inline(always)]
pub fn correlation(cuptis: u32) -> u32 {
    cuptis.wrapping_add(HOT.first_id.load(Ordering::Relaxed))
}

#[inline(always)]
pub fn is_asked_for() -> bool {
    HOT.asked.load(Ordering::Relaxed)
}

pub fn phase() -> Phase {
    HANDSHAKE.lock().phase
}

pub fn subscribed() {
    let mut handshake = HANDSHAKE.lock();
    let watch = if handshake.watch_until == 0 { FIRST_WATCH } else { LATER_WATCH };
    handshake.watch_until = clock::now() + watch.as_nanos() as u64;
    handshake.enter(Phase::Attached);
}

pub fn ask() {
    HANDSHAKE.lock().enter(Phase::Asked);
}

/// Afterwards no detach begins, and CUPTI may be called. True if it has left.
pub fn withdraw(wait: Duration) -> Result<bool, StillLeaving> {
    let is_leaving = |now: &mut Handshake| now.phase == Phase::Leaving || now.phase == Phase::Gone && now.inside > 0;
    let mut handshake = HANDSHAKE.lock();
    LEFT.wait_while_until(&mut handshake, is_leaving, Instant::now() + wait);
    if is_leaving(&mut handshake) {
        return Err(StillLeaving);
    }
    if handshake.phase != Phase::Gone {
        handshake.enter(Phase::Attached);
        return Ok(false);
    }
    let since = Duration::from_nanos(clock::now().saturating_sub(handshake.last_left));
    drop(handshake);
    std::thread::sleep(SETTLING.saturating_sub(since));
    Ok(true)
}

/// Makes a CUPTI call that might otherwise meet a detach. `None` if it has.
pub fn unless_leaving<T>(call: impl FnOnce() -> T) -> Option<T> {
    let mut handshake = HANDSHAKE.lock();
    if matches!(handshake.phase, Phase::Leaving | Phase::Gone) {
        return None;
    }
    handshake.inside += 1;
    drop(handshake);
    let result = call();
    HANDSHAKE.lock().inside -= 1;
    Some(result)
}

/// # Safety
/// This is the last thing that the callback at the end of a driver call does: CUPTI's data is gone afterwards.
#[cold]
pub unsafe fn at_exit_of_call(has_waited: bool, cuptis_id: u32) {
    let Some(cupti) = tracer::cupti() else { return };
    let mut handshake = HANDSHAKE.lock();
    let begins = handshake.phase == Phase::Asked && has_waited && handshake.may_begin();
    if begins && buffers::any_lent() {
        return worker::tick_early();
    }
    if !begins && handshake.phase != Phase::Leaving {
        return;
    }
    handshake.enter(Phase::Leaving);
    handshake.inside += 1;
    drop(handshake);

    // SAFETY: the caller's promise; and our other calls either wait in `withdraw` or count as `inside`.
    let finalized = unsafe { cupti.finalize() }.is_ok();
    if begins && finalized {
        HOT.first_id.fetch_add(cuptis_id.wrapping_add(SPARE_IDS), Ordering::Relaxed);
        memory::driver::stop_following(allocations::identity);
    } else if begins {
        hazards::note(Hazard::Refused);
    }

    let mut handshake = HANDSHAKE.lock();
    (handshake.inside, handshake.last_left) = (handshake.inside - 1, clock::now());
    if begins {
        handshake.enter(if finalized { Phase::Gone } else { Phase::Refused });
        worker::tick_early();
    }
    LEFT.notify_all();
}
