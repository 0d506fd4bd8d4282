//! The JVM's death, which closing the recording draws out.
//!
//! If a daemon has called `Runtime.halt` and the last other thread ended meanwhile, the JVM would begin a second exit, with
//! shutdown hooks and `main`'s exit code. So threads that end during the first one are held back.

use std::time::Duration;

use parking_lot::RwLock;

use super::vm;
use crate::exit;

/// For the exit to get past the JVM's threads. It waits 300 ms for those in native code.
const HEAD_START: Duration = Duration::from_secs(1);

static CLOSING: RwLock<()> = RwLock::new(());

/// This also runs on `Runtime.halt`, and after the program's shutdown hooks, which are thus recorded.
pub fn close_recording() {
    let _closing = CLOSING.write();
    exit::close_recording();
}

/// Not for good, since a library may join its threads at exit.
pub fn hold_back_ending_thread() {
    if CLOSING.is_locked_exclusive() && !vm::is_our_thread() {
        drop(CLOSING.read());
        std::thread::sleep(HEAD_START);
    }
}
