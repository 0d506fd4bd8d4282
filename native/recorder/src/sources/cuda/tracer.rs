//! Switches CUPTI's tracing on and off.

use std::time::{Duration, Instant};

use cupti_sys::{Cupti, SetupError};
use gpuprof_format::loss::Loss;
use parking_lot::RwLock;

use super::detach::{self, hazards};
use super::{activity, buffers, calls, device_wait, inspect};
use crate::clock;
use crate::session::Session;

/// For a launch that began just before the stop, and reached CUPTI just after it.
const STRAGGLER_WAIT: Duration = Duration::from_millis(10);
const OVERRUN: &str = "GPU work comes faster than it can be collected, so stretches of it are left out and counted; \
                       leave gpuprof a free core";
/// Before 13.4 Update 1, CUPTI's own thread takes longer for each record the longer it has been attached.
const FIRST_STEADY_VERSION: u32 = 130_401;
const AGEING: &str =
    ". This CUPTI also slows down over a long run; name one from 13.4 Update 1 or later with cupti=PATH";

static CUPTI: RwLock<Option<&'static Cupti>> = RwLock::new(None);

pub fn cupti() -> Option<&'static Cupti> {
    *CUPTI.read()
}

/// Subscribes and, if it `traces`, starts tracing; or leaves CUPTI as it was.
pub fn attach(cupti: Cupti, session: &Session, traces: bool) -> Result<(), SetupError> {
    activity::note_attachment();
    subscribe(&cupti, session)?;
    let cupti = &*Box::leak(Box::new(cupti));
    *CUPTI.write() = Some(cupti);
    set_up(cupti, session, traces).inspect_err(|_| *CUPTI.write() = None)
}

/// The same, after a detach, which has left CUPTI with none of our settings.
pub fn attach_again(cupti: &Cupti, session: &Session) -> Result<(), SetupError> {
    detach::clean_up();
    subscribe(cupti, session)?;
    set_up(cupti, session, true)
}

fn subscribe(cupti: &Cupti, session: &Session) -> Result<(), SetupError> {
    let callback = match &session.options {
        options if options.sync => device_wait::on_call,
        options if options.inspection.is_on() => inspect::on_call,
        _ => calls::on_call,
    };
    cupti.subscribe(callback).map_err(|error| cupti.explain(error))
}

fn set_up(cupti: &Cupti, session: &Session, traces: bool) -> Result<(), SetupError> {
    calls::follow_graphs(cupti, hazards::of_settings(cupti, session).is_none());
    cupti
        .set_clock(clock::now)
        .and_then(|()| cupti.set_buffers(buffers::lend, activity::on_buffer))
        .inspect(|()| cupti.leave_flushing_to_us())
        .map_err(|error| cupti.explain(error))
        .and_then(|()| if traces { enable(cupti) } else { Ok(()) })
        .inspect(|()| device_wait::watch(cupti, session))
        .inspect(|()| detach::subscribed())
        .inspect_err(|_| cupti.unsubscribe())
}

/// Calls come second, so that every recorded launch gets its GPU record.
pub fn enable(cupti: &Cupti) -> Result<(), SetupError> {
    cupti.enable_gpu_work().map_err(|error| cupti.explain(error))?;
    inspect::start();
    calls::enable(cupti);
    calls::follow_memory(cupti);
    Ok(())
}

/// Takes the buffers whose work has all ended. False if CUPTI refuses.
pub fn flush(cupti: &Cupti) -> bool {
    inspect::between_picks(|| cupti.flush(false).is_ok()).unwrap_or(true)
}

/// The worker's regular flush. CUPTI can't be refused a buffer, so the only cap on them is to pause the records of GPU
/// work until an overrun has been written. Calls are still recorded, and tell the reader what is missing.
pub fn keep_up(cupti: &Cupti, session: &Session) {
    if !buffers::flush_begins() {
        flush(cupti);
        return;
    }
    inspect::between_picks(|| {
        cupti.disable_gpu_work();
        if session.ring.count(Loss::GpuTracingPaused, 1) == 1 {
            session.notice([OVERRUN, if cupti.interface() < FIRST_STEADY_VERSION { AGEING } else { "" }].concat());
        }
        let _ = cupti.flush(false);
        if let Err(error) = cupti.enable_gpu_work() {
            session.notice(format!("GPU work is no longer recorded: {error}; stop and start recording"));
        }
    });
}

/// Collects the work that is queued, for at most `wait`, and stops tracing. True if that work has all ended.
///
/// Synchronising would need a context, would break a graph capture, and might never return. A plain
/// flush returns a buffer only when all its work has ended, so waiting for the buffers does the same job.
pub fn disable(cupti: &Cupti, wait: Duration) -> bool {
    let deadline = Instant::now() + wait;
    let flush = || flush(cupti);
    let drained = buffers::flush_until_back(deadline, flush);
    inspect::stop(deadline);
    cupti.disable_gpu_work();
    if !drained {
        let _ = cupti.flush(true);
        return false;
    }
    if buffers::any_lent() {
        buffers::flush_until_back(Instant::now() + STRAGGLER_WAIT, flush);
    }
    activity::flush_stragglers(cupti);
    true
}
