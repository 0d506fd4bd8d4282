//! Takes CUPTI out of the process after a stop, because it slows launches even with everything disabled.
//!
//! That can kill a program, so [`hazards`] decides whether, and [`handshake`] when and on which thread.

mod handshake;
pub mod hazards;

use std::sync::Once;
use std::time::Duration;

use cupti_sys::Cupti;
use gpuprof_format::journal::SourceState;
use gpuprof_format::loss::Loss;

use super::{activity, allocations, buffers, calls, virtual_memory};
use crate::console::say;
use crate::memory;
use crate::session::Session;
use handshake::Phase;
pub use handshake::{at_exit_of_call, correlation, is_asked_for, subscribed, unless_leaving, withdraw};
use hazards::Hazard;

/// It changes with every start and stop and says nothing of what was recorded, so it stays out of the journal.
fn tell(session: &Session, attached: bool, detail: impl Into<String>) {
    session.set_source_state(SourceState { name: "cupti".into(), gpu: false, on: attached, detail: detail.into() });
}

pub fn prepare(session: &Session) {
    tell(session, false, "not attached: that waits until CUDA has started and recording is on");
}

pub fn listens(session: &Session) {
    tell(session, true, format!("attached, and not tracing: {}", Hazard::Synchronizing));
}

/// CUPTI has left, and is about to come back.
pub fn clean_up() {
    hazards::note_return();
    buffers::write_off_loans();
    virtual_memory::forget_all();
}

/// Tracing is on, and so are the callbacks on memory.
pub fn started(session: &Session) {
    if memory::driver::follow_again() && memory::is_on(session) {
        session.count(Loss::DetachedAllocations);
    }
    tell(session, true, "attached: recording");
}

/// Tracing is off. `drained` says whether all traced work has ended.
pub fn stopped(cupti: &Cupti, drained: bool, session: &Session) {
    let unfinished = (!drained).then_some(Hazard::UnfinishedWork);
    match hazards::why_stay(cupti, session).or(unfinished) {
        _ if session.capture.is_closing() => {}
        Some(hazard) => stay(cupti, hazard, session),
        None => {
            memory::driver::identify_all(allocations::identity);
            tell(
                session,
                true,
                "attached until the program next waits for the GPU, which costs nothing while it is idle",
            );
            handshake::ask();
        }
    }
}

/// On the worker while tracing is off, after a callback has asked for a tick.
pub fn tick(cupti: &Cupti, session: &Session) {
    match (handshake::phase(), hazards::seen()) {
        (Phase::Gone, _) => {
            buffers::release_spare();
            tell(
                session,
                false,
                "detached: it costs nothing, and the driver's allocations go unseen until the next start",
            );
        }
        (Phase::Asked | Phase::Refused, Some(hazard)) if matches!(withdraw(Duration::ZERO), Ok(false)) => {
            stay(cupti, hazard, session);
        }
        // A launch that was under way at the stop has taken a buffer since.
        (Phase::Asked, None) if buffers::any_lent() => _ = unless_leaving(|| activity::flush_stragglers(cupti)),
        _ => {}
    }
}

fn stay(cupti: &Cupti, hazard: Hazard, session: &Session) {
    static SAID: Once = Once::new();
    calls::follow_graphs(cupti, hazard.may_pass());
    tell(session, true, format!("stays attached, which slows launches: {hazard}"));
    if hazard.is_news() && session.installation.attachment.is_none() {
        SAID.call_once(|| say(format_args!("CUPTI stays attached between recordings, which slows launches: {hazard}")));
    }
}
