//! The JVM's death, which closing the recording draws out.
//!
//! If a daemon has called `Runtime.halt` and the last other thread ended meanwhile, the JVM would begin a second exit, with
//! shutdown hooks and `main`'s exit code. So such a thread is held back until the first exit has stopped Java's threads.

use std::cell::Cell;
use std::time::Duration;

use parking_lot::RwLock;

use super::jni::{Env, Object};
use crate::exit;

/// For the exit to get past the JVM's threads. It waits 300 ms for those in native code.
const HEAD_START: Duration = Duration::from_secs(1);

static CLOSING: RwLock<()> = RwLock::new(());

thread_local! {
    /// As a driver's thread does that attaches for one callback. Holding it would stall the stream that closing waits for.
    static CAME_WHILE_CLOSING: Cell<bool> = const { Cell::new(false) };
}

/// This also runs on `Runtime.halt`, and after the program's shutdown hooks, which are thus recorded.
pub fn close_recording() {
    let _closing = CLOSING.write();
    exit::close_recording();
}

pub fn thread_starts() {
    CAME_WHILE_CLOSING.set(CLOSING.is_locked_exclusive());
}

pub fn thread_ends(env: Env, thread: Object) {
    if CLOSING.is_locked_exclusive() && !CAME_WHILE_CLOSING.get() && is_daemon(env, thread) == Some(false) {
        drop(CLOSING.read());
        std::thread::sleep(HEAD_START);
    }
}

fn is_daemon(env: Env, thread: Object) -> Option<bool> {
    let method = env.method(env.class_of(thread)?, c"isDaemon", c"()Z")?;
    // SAFETY: it was just looked up, by that signature, in the thread's class.
    unsafe { env.call_predicate(thread, method) }
}
