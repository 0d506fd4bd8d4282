//! Keeps a library's steps from being counted beside the program's own.

use std::sync::atomic::{AtomicBool, Ordering};

static PROGRAM_HAS_STEPS: AtomicBool = AtomicBool::new(false);
static LIBRARY_STEP_COUNTED: AtomicBool = AtomicBool::new(false);

/// The program enters a region with `step = true`.
#[inline]
pub fn own_step_begins() {
    if !PROGRAM_HAS_STEPS.load(Ordering::Relaxed) {
        PROGRAM_HAS_STEPS.store(true, Ordering::Relaxed);
    }
}

/// Whether a call of `GpuProf.step()` counts. The first comes too late to keep a library from counting that iteration.
pub fn own_step_counts() -> bool {
    PROGRAM_HAS_STEPS.swap(true, Ordering::Relaxed) || !LIBRARY_STEP_COUNTED.load(Ordering::Relaxed)
}

pub fn library_step_counts() -> bool {
    let counts = !PROGRAM_HAS_STEPS.load(Ordering::Relaxed);
    LIBRARY_STEP_COUNTED.fetch_or(counts, Ordering::Relaxed);
    counts
}
