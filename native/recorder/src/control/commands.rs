//! What a client can ask for, over the socket or through JMX. An error has the cause and the fix.

use std::time::Duration;

use gpuprof_control::message::{Changed, Dump, Dumped, Start, Status};
use parking_lot::Mutex;

use super::{gpus, timer};
use crate::clock;
use crate::dump::{self, Extent};
use crate::session::Session;

pub fn status(session: &Session, with_gpus: bool) -> Status {
    let (capture, dumps) = (session.capture.current(), dump::status());
    Status {
        version: env!("CARGO_PKG_VERSION").into(),
        recording: capture.is_some(),
        ends_in_ms: capture.and_then(timer::time_left).map(|left| left.as_millis() as u64),
        folder: session.folder.to_string_lossy().into(),
        dumps_written: dumps.written,
        dumps_skipped: dumps.skipped,
        last_dump: dumps.last.map(|folder| folder.to_string_lossy().into()),
        sources: session.source_states(),
        losses: session.ring.losses().non_zero().map(|(loss, count)| (loss.key().into(), count)).collect(),
        gpus: if with_gpus { gpus::figures() } else { Vec::new() },
    }
}

/// Returns the new capture's number, or `None` if recording was on.
pub fn start(session: &'static Session, start: &Start) -> Result<Option<u32>, String> {
    // Or the time of a capture that has been stopped meanwhile could take the place of a later one's.
    static ORDER: Mutex<()> = Mutex::new(());
    let _ordered = ORDER.lock();
    let started = session.capture.start(session)?;
    if let Some((capture, millis)) = started.zip(start.duration_ms) {
        timer::stop_after(capture, Duration::from_millis(millis))
            .inspect_err(|_| _ = session.capture.stop_if(session, capture))?;
    }
    Ok(started)
}

pub fn changed(session: &Session, changed: bool) -> Changed {
    Changed { changed, recording: session.capture.current().is_some() }
}

/// `by` completes "requested by".
pub fn dump(session: &'static Session, wanted: &Dump, by: &str) -> Result<Dumped, String> {
    let extent = match wanted.last_ms {
        _ if wanted.last_capture => Extent::LastCapture,
        Some(millis) => Extent::Since(clock::now().saturating_sub(millis.saturating_mul(1_000_000))),
        None => Extent::Kept,
    };
    let folder = dump::write(session, dump::Request { extent, export: wanted.export, ..dump::Request::by(by) })?;
    Ok(Dumped { folder: folder.to_string_lossy().into() })
}
