//! The end of a system thread, whose id the system will give to another.
//!
//! A thread's state goes with a key's destructor. That of a thread-local runs too early: libraries detach
//! from the JVM and call CUDA in their own keys' destructors, and what is first used there is never dropped.

use std::ffi::c_void;
use std::ptr;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering};

use gpuprof_format::record::{Slot, ThreadId};

use super::{Strand, THREAD};

const FIRST_ROUND: *const c_void = ptr::without_provenance(1);
const SECOND_ROUND: *const c_void = ptr::without_provenance(2);

/// Past the slots that dead threads left open, whose tokens must not end a successor's regions. Ids share places.
static FIRST_SLOTS: [AtomicU32; 1024] = [const { AtomicU32::new(0) }; 1024];

fn place_of(id: ThreadId) -> &'static AtomicU32 {
    &FIRST_SLOTS[id as usize % FIRST_SLOTS.len()]
}

pub(super) fn first_slot(id: ThreadId) -> Slot {
    place_of(id).load(Ordering::Relaxed)
}

fn retire_open_slots(strand: &Strand) {
    if let Some(innermost) = strand.open.last() {
        place_of(strand.id).fetch_max(innermost.slot.wrapping_add(1), Ordering::Relaxed);
    }
}

pub(super) fn drop_state_when_thread_ends() {
    call_back_in(FIRST_ROUND);
}

fn call_back_in(round: *const c_void) {
    static KEY: OnceLock<Option<libc::pthread_key_t>> = OnceLock::new();
    let create = || {
        let mut key = 0;
        // SAFETY: it writes one key, and the JVM never unloads the library that has the destructor.
        (unsafe { libc::pthread_key_create(&mut key, Some(on_thread_end)) } == 0).then_some(key)
    };
    if let Some(key) = *KEY.get_or_init(create) {
        // SAFETY: the key is never deleted, and its value is only compared.
        unsafe { libc::pthread_setspecific(key, round) };
    }
}

/// The system calls destructors in rounds, while any key has a value. Ours lets the others go first.
extern "C" fn on_thread_end(round: *mut c_void) {
    if ptr::eq(round, FIRST_ROUND) {
        return call_back_in(SECOND_ROUND);
    }
    if let Some(thread) = THREAD.with(|cell| cell.try_borrow_mut().ok()?.take()) {
        retire_open_slots(&thread.strand);
    }
}
