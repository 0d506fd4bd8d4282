//! CUDA in a JVM that the agent came into late. `cuInit` may have run, and calls us only if the agent was left
//! running before that. So the driver is asked whether it has started.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use cupti_sys::Driver;
use gpuprof_format::journal::Entry;
use parking_lot::Mutex;

use super::{SOURCE, worker};
use crate::attachment;
use crate::guard::spawn;
use crate::session::Session;
use crate::sources::Source;

const POLL: Duration = Duration::from_millis(10);

static CHOSEN_CUPTI: Mutex<Option<PathBuf>> = Mutex::new(None);
/// Whether a capture is waiting for CUDA's start.
static WAITING: Mutex<bool> = Mutex::new(false);
static POLLING: AtomicBool = AtomicBool::new(false);

/// A service can't restart to correct `cupti=`, so each attach may give it, until one has worked.
pub fn choose_cupti(path: PathBuf) {
    *CHOSEN_CUPTI.lock() = Some(path);
}

pub fn cupti_path(session: &Session) -> Option<PathBuf> {
    CHOSEN_CUPTI.lock().clone().or_else(|| session.options.cupti.clone())
}

/// Neither loads the driver nor starts CUDA.
fn has_started() -> bool {
    Driver::if_loaded().is_some_and(|driver| driver.devices().is_ok())
}

/// It comes before the CUDA source, which then starts as it would after a `cuInit` between captures.
pub struct LateStart;

impl Source for LateStart {
    fn prepare(&self, _: &'static Session) {}

    fn start(&self, session: &'static Session) {
        if session.installation.attachment.is_none() || !SOURCE.wanted.load(Ordering::Relaxed) || worker::is_running() {
            return;
        }
        if has_started() {
            return SOURCE.cuda_started(session);
        }
        let mut waiting = WAITING.lock();
        *waiting = true;
        if !POLLING.swap(true, Ordering::Relaxed) {
            POLLING.store(spawn("gpuprof-late", poll).is_ok(), Ordering::Relaxed);
        }
    }

    fn before_stop(&self, _: &'static Session) {
        *WAITING.lock() = false;
    }

    /// Each capture has had its report, so the program's exit need not look for a driver and warn of its absence.
    fn close(&self, session: &'static Session) {
        if attachment::has_own_store(session) {
            SOURCE.wanted.store(false, Ordering::Relaxed);
        }
    }
}

fn poll(session: &'static Session) {
    loop {
        std::thread::sleep(POLL);
        let started = has_started();
        let waiting = WAITING.lock();
        if started || !*waiting {
            POLLING.store(false, Ordering::Relaxed);
            if !*waiting {
                return;
            }
            break;
        }
    }
    if !worker::is_running() {
        session.note(Entry::Notice("CUDA started during an attached capture, so its first work may be missing".into()));
        SOURCE.cuda_started(session);
    }
}
