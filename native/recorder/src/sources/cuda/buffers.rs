//! The buffers that CUPTI fills with activity records.
//!
//! One unfinished record holds back its whole buffer, and a busy GPU always has one. So that slow
//! kernels reach the recording soon too, CUPTI is told of only as much of a buffer as should fill
//! in [`FILL_TIME_NS`].

use std::alloc::{Layout, alloc_zeroed, dealloc, handle_alloc_error};
use std::mem;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::detach::hazards::{self, Hazard};
use super::worker;
use crate::clock;

/// About 1,200 kernels.
const MOST_BYTES: usize = 256 * 1024;
/// About 9 kernels.
const LEAST_BYTES: usize = 2 * 1024;
const FILL_TIME_NS: u64 = 100_000_000;
/// Full buffers wait for the worker's flush, so it is asked for an early one after this many.
const LOANS_PER_FLUSH: u64 = 32;
const MAX_SPARE: usize = 48;
/// A flush brings more records than this only if it is late.
const LATE_BYTES: usize = 2 * LOANS_PER_FLUSH as usize * MOST_BYTES;
/// With so much lent during a late flush, the next would be later still.
const OVERRUN_BYTES: usize = 48 << 20;
const FLUSH_POLL: Duration = Duration::from_millis(2);
const LAYOUT: Layout = Layout::new::<[u64; MOST_BYTES / 8]>();

struct Loan {
    address: usize,
    size: usize,
    /// Its place in the order of lending.
    number: u64,
}

struct Pool {
    /// Addresses of buffers that are all zeros.
    spare: Vec<usize>,
    loans: Vec<Loan>,
    /// The time and size of the last loan.
    last: (u64, usize),
    lent_so_far: u64,
    lent_by_last_flush: u64,
    /// Both since the last flush began.
    bytes_lent: usize,
    bytes_filled: usize,
}

static POOL: Mutex<Pool> = Mutex::new(Pool {
    spare: Vec::new(),
    loans: Vec::new(),
    last: (0, 0),
    lent_so_far: 0,
    lent_by_last_flush: 0,
    bytes_lent: 0,
    bytes_filled: 0,
});

/// It grows by steps, so that a short burst doesn't leave a large buffer to fill slowly.
fn next_size(last_size: usize, last_lasted_ns: u64) -> usize {
    let at_that_rate = (last_size as u64 * FILL_TIME_NS / last_lasted_ns.max(1)) as usize;
    at_that_rate.min(2 * last_size).clamp(LEAST_BYTES, MOST_BYTES).next_multiple_of(8)
}

/// Never refuses, because CUPTI can crash on a null buffer.
///
/// # Safety
/// Only CUPTI may call this.
pub unsafe extern "C" fn lend(buffer: *mut *mut u8, buffer_size: *mut usize, max_records: *mut usize) {
    let mut pool = POOL.lock();
    let (now, (then, last_size)) = (clock::now(), pool.last);
    let size = next_size(last_size, now.saturating_sub(then));
    pool.last = (now, size);
    // SAFETY: the layout is not empty.
    let address = pool.spare.pop().unwrap_or_else(|| unsafe { alloc_zeroed(LAYOUT) } as usize);
    if address == 0 {
        handle_alloc_error(LAYOUT);
    }
    let number = pool.lent_so_far;
    pool.loans.push(Loan { address, size, number });
    pool.lent_so_far += 1;
    pool.bytes_lent += size;
    if pool.lent_so_far - pool.lent_by_last_flush == LOANS_PER_FLUSH {
        worker::tick_early();
    }
    // SAFETY: CUPTI passes places to write to. Zero records means as many as fit.
    unsafe { (*buffer, *buffer_size, *max_records) = (address as *mut u8, size, 0) };
}

/// # Safety
/// CUPTI has returned `buffer`, and nothing refers to it any more.
pub unsafe fn take_back(buffer: *mut u8, filled: usize) {
    let loan = POOL.lock().loans.extract_if(.., |loan| loan.address == buffer as usize).next();
    // A buffer that is not ours was lent by a profiler that CUPTI served before us.
    let Some(loan) = loan else { return hazards::note(Hazard::OtherTool) };
    // SAFETY: it is ours, and at least of this size.
    unsafe { buffer.write_bytes(0, loan.size) };
    let mut pool = POOL.lock();
    pool.bytes_filled += filled;
    if pool.spare.len() < MAX_SPARE {
        pool.spare.push(loan.address);
    } else {
        // SAFETY: `lend` allocated it with this layout.
        unsafe { dealloc(buffer, LAYOUT) };
    }
}

pub fn any_lent() -> bool {
    !POOL.lock().loans.is_empty()
}

pub fn release_spare() {
    for address in mem::take(&mut POOL.lock().spare) {
        // SAFETY: `lend` allocated it with this layout, and CUPTI has returned it.
        unsafe { dealloc(address as *mut u8, LAYOUT) };
    }
}

/// A CUPTI that has left returns nothing more. It should have none; if it does, it may not be done with them.
pub fn write_off_loans() {
    POOL.lock().loans.clear();
}

/// True if buffers fill faster than flushes empty them.
pub fn flush_begins() -> bool {
    let mut pool = POOL.lock();
    pool.lent_by_last_flush = pool.lent_so_far;
    let (filled, lent) = (mem::take(&mut pool.bytes_filled), mem::take(&mut pool.bytes_lent));
    filled > LATE_BYTES && lent > OVERRUN_BYTES
}

/// Flushes until the buffers lent so far are all back, and so all the work in them has ended.
/// Gives up at `deadline`, or when `flush` returns false. True if they are back.
pub fn flush_until_back(deadline: Instant, mut flush: impl FnMut() -> bool) -> bool {
    let lent = POOL.lock().lent_so_far;
    let all_back = || POOL.lock().loans.iter().all(|loan| loan.number >= lent);
    while flush() && !all_back() && Instant::now() < deadline {
        std::thread::sleep(FLUSH_POLL);
    }
    all_back()
}
