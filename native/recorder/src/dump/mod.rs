//! Dumps: whole recordings that are cut from the live store while the program runs on.

mod copy;
mod failures;
mod shelf;
mod slow;
mod triggers;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use gpuprof_format::flight::{Dump, Reason};
use gpuprof_format::text::shell_word;
use parking_lot::Mutex;

use crate::child::{self, Failure};
use crate::console::say;
use crate::session::Session;
use crate::sources::{self, Source};
use crate::store::Hold;
use crate::{clock, schedule};
use copy::Contents;
use shelf::Shelf;
pub use triggers::{Triggers, finish};

/// So many requests may come at once. After that, one more may for each `dump_every`.
const REQUESTS_AT_ONCE: u32 = 10;
/// For the dump before this one, on top of the waits that the options allow it.
const COPY_ALLOWANCE: Duration = Duration::from_secs(30);

#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    /// All that the store has.
    Kept,
    /// As much of the last capture as it has.
    LastCapture,
    /// From this time on the recording's clock, or from the last place before it at which the store can be cut.
    Since(u64),
}

pub struct Request {
    pub reason: Reason,
    pub extent: Extent,
    /// Whether to add the report and the trace.
    pub export: bool,
}

impl Request {
    /// `who` completes "requested by".
    pub fn by(who: &str) -> Self {
        Self { reason: Reason::Requested { by: who.into() }, extent: Extent::Kept, export: true }
    }
}

#[derive(Clone, Default)]
pub struct Status {
    pub written: u64,
    /// Triggers that set off no dump.
    pub skipped: u64,
    pub last: Option<PathBuf>,
}

static STATUS: Mutex<Status> = Mutex::new(Status { written: 0, skipped: 0, last: None });
/// Held for the whole of a dump.
static SHELF: Mutex<Shelf> = Mutex::new(Shelf::new());

pub fn status() -> Status {
    STATUS.lock().clone()
}

/// Returns the dump's output folder once it is whole, or else the cause and the fix.
pub fn write(session: &'static Session, request: Request) -> Result<PathBuf, String> {
    if !session.capture.ever_started() {
        return Err(format!("nothing has been recorded: {}", schedule::why_nothing_is_recorded(session)));
    }
    if !session.recording.is_still_at_its_path() {
        return Err(format!("{} was moved or deleted; choose a safer out=", session.folder.display()));
    }
    if matches!(request.reason, Reason::Requested { .. }) && request.extent == Extent::Kept {
        admit_request(session.options.flight.dump_every)?;
    }
    let hold = Hold::at(clock::now());
    let mut shelf = SHELF.try_lock_for(longest(session)).ok_or("another dump is still being written; try again")?;
    let dump = Dump { time: end_of_dump(session), unix_ns: clock::unix_now(), reason: request.reason };
    session.capture.flush(session);
    let mut contents = Contents::gather(session, request.extent)?;
    drop(hold);

    contents.fit_into(session.options.flight.dump_disk_bytes)?;
    let folder =
        shelf.add(session, &dump.reason, contents.bytes(), |recording| contents.write(session, &dump, recording))?;
    if request.export && session.options.export {
        export(session, &folder);
        shelf.count_export(session);
    }
    let status = &mut *STATUS.lock();
    (status.written, status.last) = (status.written + 1, Some(folder.clone()));
    Ok(folder)
}

fn longest(session: &Session) -> Duration {
    session.options.gpu_wait + session.options.export_wait + COPY_ALLOWANCE
}

/// Pauses are written some time after they end, and count only if that is before the dump's end.
fn end_of_dump(session: &'static Session) -> u64 {
    sources::jvm::Jvm.flush(session);
    clock::now()
}

fn admit_request(every: Duration) -> Result<(), String> {
    /// Each request moves this on by `every`.
    static PAID_UNTIL: Mutex<Option<Instant>> = Mutex::new(None);
    let (paid_until, now) = (&mut *PAID_UNTIL.lock(), Instant::now());
    let owed = paid_until.map_or(Duration::ZERO, |until| until.saturating_duration_since(now));
    match owed.saturating_sub(every * (REQUESTS_AT_ONCE - 1)) {
        Duration::ZERO => *paid_until = Some(now + owed + every),
        wait => {
            let seconds = wait.as_secs() + 1;
            return Err(format!("too many dumps were requested; wait {seconds} s, or lower dump_every="));
        }
    }
    Ok(())
}

/// The dump is whole without it, so a failure is only told.
fn export(session: &Session, folder: &Path) {
    let mut command = child::bundled_command(session);
    let cause = match child::output(command.args(["finish", "--quiet"]).arg(folder), session.options.export_wait) {
        Ok(_) => return,
        Err(Failure::TimedOut) => "it takes longer than export_wait=".into(),
        Err(Failure::Refused(cause) | Failure::Broke(cause)) => cause,
    };
    let [command, folder] = [&session.installation.command, folder].map(|path| shell_word(&path.to_string_lossy()));
    say(format_args!("a dump's export is not finished: {cause}; run: {command} finish {folder}"));
}
