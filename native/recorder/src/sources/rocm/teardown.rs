//! Bounds the SDK's teardown, which at exit waits without limit for every kernel that it has seen.

use std::ffi::{c_int, c_void};
use std::time::Duration;

use super::tool;
use crate::console::say;
use crate::guard::{in_session, spawn};

/// The recording has had its own wait for the GPU by then, and is closed.
const LIMIT: Duration = Duration::from_secs(2);

unsafe extern "C" {
    fn on_exit(handler: extern "C" fn(status: c_int, *mut c_void), data: *mut c_void) -> c_int;
}

/// Handlers run newest first, so call this right after the SDK has registered its own.
pub fn watch() {
    // SAFETY: this library is never unloaded while it has a session.
    unsafe { on_exit(begins, std::ptr::null_mut()) };
}

extern "C" fn begins(status: c_int, _: *mut c_void) {
    let end_if_stuck = move |_| {
        std::thread::sleep(LIMIT);
        if !tool::has_ended() {
            say("rocprofiler-sdk still waits for a kernel at exit, so the process ends without it");
            // SAFETY: no pointers but null, which means every stream.
            unsafe {
                libc::fflush(std::ptr::null_mut());
                libc::_exit(status);
            }
        }
    };
    in_session(|_| spawn("gpuprof-exit", end_if_stuck));
}
