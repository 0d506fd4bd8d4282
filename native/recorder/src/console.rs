//! What the recorder prints. Standard output belongs to the program.

use std::fmt::Display;
use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};

use gpuprof_format::text::printable;

const READER_WAIT_MILLIS: i32 = 2000;

/// Prints one line, whatever the message holds.
pub fn say(message: impl Display) {
    print(&format!("gpuprof: {}\n", printable(&message.to_string())));
}

pub fn print(text: &str) {
    if has_room() {
        // A closed standard error is no reason to disturb the program.
        let _ = std::io::stderr().write_all(text.as_bytes());
    }
}

/// False if standard error is a full pipe that nobody reads, where a write would never return.
/// Only the first of several such answers in a row waits for the reader.
pub fn has_room() -> bool {
    static WAS_FULL: AtomicBool = AtomicBool::new(false);
    let wait = if WAS_FULL.load(Ordering::Relaxed) { 0 } else { READER_WAIT_MILLIS };
    let mut stderr = libc::pollfd { fd: libc::STDERR_FILENO, events: libc::POLLOUT, revents: 0 };
    // SAFETY: it points at one entry.
    let is_full = unsafe { libc::poll(&mut stderr, 1, wait) } == 0;
    WAS_FULL.store(is_full, Ordering::Relaxed);
    !is_full
}
