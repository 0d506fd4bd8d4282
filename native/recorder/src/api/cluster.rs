//! The Spark plugin's questions.

use std::sync::atomic::{AtomicBool, Ordering};

use gpuprof_format::journal::Entry;
use gpuprof_format::process::ClockReading;

use super::row::row;
use crate::session::Session;
use crate::{identity, sources};

static HANDED_OVER: AtomicBool = AtomicBool::new(false);

/// Whether the plugin has taken its last copy. It then tells the user where the recording is, and may delete ours.
pub fn is_handed_over() -> bool {
    HANDED_OVER.load(Ordering::Relaxed)
}

/// Its words are separated by spaces. `None` if it is none of these.
pub fn answer(question: &str, session: &'static Session) -> Option<Vec<String>> {
    match question.splitn(3, ' ').collect::<Vec<_>>()[..] {
        ["join", executor, application] => identity::join(session, executor, application),
        ["clock", before, rest] => {
            let (after, reference) = rest.split_once(' ')?;
            let (before, after, reference_ns) = (before.parse().ok()?, after.parse().ok()?, reference.parse().ok()?);
            session.note(Entry::Clock(ClockReading { before, after, reference_ns }));
        }
        ["checkpoint"] => return Some(vec![checkpoint(session, false)]),
        ["checkpoint", "last"] => {
            HANDED_OVER.store(true, Ordering::Relaxed);
            return Some(vec![checkpoint(session, true)]);
        }
        ["gpuTotals"] => {
            let sources::Totals { gpu_ns, kernels, copied_bytes } = sources::totals();
            return Some(vec![row!("gpuTotals", gpu_ns, kernels, copied_bytes)]);
        }
        _ => return None,
    }
    Some(Vec::new())
}

fn checkpoint(session: &Session, last: bool) -> String {
    if session.options.flight.is_on() {
        return row!("error", "keep= deletes segments, so the recording can't be copied as it grows; leave it out");
    }
    let folder = session.folder.join(gpuprof_format::RECORDING_FOLDER);
    let ends_early = last && session.capture.current().is_some();
    match session.drain.checkpoint(last && !ends_early) {
        Ok(sealed) => {
            row!("checkpoint", folder.display(), sealed.segments, sealed.journal_bytes, sealed.is_whole && !ends_early)
        }
        Err(cause) => row!("error", cause),
    }
}
