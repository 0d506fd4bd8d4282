//! Counts the work that is queued and has not been reported, so that a stop can wait for it without calling HIP.
//!
//! Work belongs to the generation in which it was queued. A wait begins a new one, so later work does not prolong it.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU64};
use std::time::{Duration, Instant};

const POLL: Duration = Duration::from_micros(200);

/// Never zero, which stands for work that is not followed.
pub type Generation = u8;

static IS_OPEN: AtomicBool = AtomicBool::new(false);
static CURRENT: AtomicU8 = AtomicU8::new(1);
static COUNTS: [AtomicU64; 256] = [const { AtomicU64::new(0) }; 256];

/// False if it was open.
pub fn open() -> bool {
    !IS_OPEN.swap(true, SeqCst)
}

pub fn add() -> Option<Generation> {
    let generation = CURRENT.load(SeqCst);
    // Counted first, so that a close either sees this work or is seen by it.
    COUNTS[generation as usize].fetch_add(1, SeqCst);
    IS_OPEN.load(SeqCst).then_some(generation).or_else(|| {
        remove(generation);
        None
    })
}

/// False for work that a stop has given up on, and counted as lost.
pub fn is_awaited(generation: Generation) -> bool {
    generation != 0 && COUNTS[generation as usize].load(SeqCst) > 0
}

/// Once the work's record has been written.
pub fn remove(generation: Generation) {
    let _ = COUNTS[generation as usize].fetch_update(SeqCst, SeqCst, |count| count.checked_sub(1));
}

pub fn await_earlier(deadline: Instant) {
    let next = |generation: Generation| generation.checked_add(1).unwrap_or(1);
    let (Ok(last) | Err(last)) = CURRENT.fetch_update(SeqCst, SeqCst, |generation| Some(next(generation)));
    // Another wait may begin further generations meanwhile, so those just after this one are left out.
    let earlier = || (0..=u8::MAX / 2).map(|back| &COUNTS[last.wrapping_sub(back) as usize]);
    while earlier().any(|count| count.load(SeqCst) > 0) && Instant::now() < deadline {
        std::thread::sleep(POLL);
    }
}

/// Follows no further work, and waits for the rest. Returns how much of it did not end.
pub fn close(deadline: Instant) -> u64 {
    IS_OPEN.store(false, SeqCst);
    let before = CURRENT.load(SeqCst);
    await_earlier(deadline);
    // A launch may count itself in the new generation for an instant, before it sees the close.
    let others = (0..u8::MAX).map(|back| &COUNTS[before.wrapping_sub(back) as usize]);
    others.map(|count| count.swap(0, SeqCst)).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_close_waits_for_queued_work_and_gives_up_on_what_never_ends() {
        assert_eq!(add(), None);
        for _ in 0..600 {
            assert!(open() && !open());
            let (quick, endless) = (add().unwrap(), add().unwrap());
            await_earlier(Instant::now());
            remove(quick);
            assert!(is_awaited(endless));
            assert_eq!(close(Instant::now()), 1);
            assert!(!is_awaited(endless) && add().is_none());
        }
        open();
        let slow = add().unwrap();
        let ending = std::thread::spawn(move || remove(slow));
        assert_eq!(close(Instant::now() + Duration::from_secs(600)), 0);
        ending.join().unwrap();
    }
}
