//! The buffers that CUPTI fills with activity records.

use std::alloc::{Layout, alloc_zeroed, dealloc, handle_alloc_error};

use parking_lot::Mutex;

/// Small, because one unfinished record holds back its whole buffer. About 1,200 kernels fit.
pub const BUFFER_BYTES: usize = 256 * 1024;
const MAX_SPARE: usize = 32;
const LAYOUT: Layout = Layout::new::<[u64; BUFFER_BYTES / 8]>();

struct Pool {
    /// Addresses of buffers that are all zeros.
    spare: Vec<usize>,
    /// The address of each buffer that CUPTI holds, and its place in the order of lending.
    lent: Vec<(usize, u64)>,
    lent_so_far: u64,
}

static POOL: Mutex<Pool> = Mutex::new(Pool { spare: Vec::new(), lent: Vec::new(), lent_so_far: 0 });

/// Never refuses, because CUPTI can crash on a null buffer.
///
/// # Safety
/// Only CUPTI may call this.
pub unsafe extern "C" fn lend(buffer: *mut *mut u8, size: *mut usize, max_records: *mut usize) {
    let mut pool = POOL.lock();
    // SAFETY: the layout is not empty.
    let address = pool.spare.pop().unwrap_or_else(|| unsafe { alloc_zeroed(LAYOUT) } as usize);
    if address == 0 {
        handle_alloc_error(LAYOUT);
    }
    let place = pool.lent_so_far;
    pool.lent.push((address, place));
    pool.lent_so_far += 1;
    // SAFETY: CUPTI passes places to write to. Zero records means as many as fit.
    unsafe { (*buffer, *size, *max_records) = (address as *mut u8, BUFFER_BYTES, 0) };
}

/// # Safety
/// CUPTI has returned `buffer`, and nothing refers to it any more.
pub unsafe fn take_back(buffer: *mut u8) {
    // A buffer that is not ours was lent by a profiler that CUPTI served before us.
    if !POOL.lock().lent.iter().any(|&(address, _)| address == buffer as usize) {
        return;
    }
    // SAFETY: it is ours, and of this size.
    unsafe { buffer.write_bytes(0, BUFFER_BYTES) };
    let mut pool = POOL.lock();
    pool.lent.retain(|&(address, _)| address != buffer as usize);
    if pool.spare.len() < MAX_SPARE {
        pool.spare.push(buffer as usize);
    } else {
        // SAFETY: `lend` allocated it with this layout.
        unsafe { dealloc(buffer, LAYOUT) };
    }
}

pub fn lent_so_far() -> u64 {
    POOL.lock().lent_so_far
}

/// Whether the first `count` buffers are all back, and so all the work in them has ended.
pub fn all_back(count: u64) -> bool {
    POOL.lock().lent.iter().all(|&(_, place)| place >= count)
}
