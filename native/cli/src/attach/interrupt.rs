//! Ctrl-C or SIGTERM ends the capture, and the report still comes. A second Ctrl-C ends the command.

use std::sync::atomic::{AtomicBool, Ordering};

static CAME: AtomicBool = AtomicBool::new(false);

extern "C" fn on_signal(_: i32) {
    CAME.store(true, Ordering::Relaxed);
}

/// `java -jar` follows a Ctrl-C with a SIGTERM of its own, so that one never counts as the second.
pub fn catch() {
    for (signal, once) in [(libc::SIGINT, libc::SA_RESETHAND), (libc::SIGTERM, 0)] {
        // SAFETY: all zeros is a valid sigaction, and the handler only stores to an atomic.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            (action.sa_sigaction, action.sa_flags) = (on_signal as *const () as usize, libc::SA_RESTART | once);
            libc::sigaction(signal, &action, std::ptr::null_mut());
        }
    }
}

pub fn came() -> bool {
    CAME.load(Ordering::Relaxed)
}
