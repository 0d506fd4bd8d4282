//! An agent that came into a running JVM, and what each `gpuprof attach` asks of the agent, however it came.

use std::fs::{self, File};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};

use gpuprof_format::RECORDING_FOLDER;
use gpuprof_options::Detach;

use crate::jvm;
use crate::session::Session;
use crate::sources;

static AWAITED: AtomicBool = AtomicBool::new(false);
/// Whether the last attach had `detach=on`.
static INSISTS_ON_DETACHING: AtomicBool = AtomicBool::new(false);

/// The program has threads already, and its libraries may have started.
pub struct Attachment {
    /// The private folder that `gpuprof attach` put the jar in. Another tool's request has none.
    folder: Option<PathBuf>,
    /// Keeps systemd's cleaning of `/tmp`, and that of a later attach, out of the folder.
    _lock: Option<File>,
}

impl Attachment {
    pub fn new(folder: Option<PathBuf>) -> Self {
        let lock = folder.as_ref().and_then(|folder| File::open(folder).ok()).filter(|it| it.try_lock_shared().is_ok());
        Self { folder, _lock: lock }
    }
}

/// Sets the options of the captures to come. Returns what their user should know.
pub fn prepare(session: &'static Session, text: &str) -> Result<Vec<String>, String> {
    let options = session.options.parse_for_next_capture(text).map_err(|error| error.to_string())?;
    INSISTS_ON_DETACHING.store(options.detach == Detach::On, Ordering::Relaxed);
    if let Some(path) = options.cupti {
        sources::choose_cupti(path);
    }
    let rewrite = |env| jvm::rewrite_loaded_classes(env, session, Some([&options.include, &options.exclude]));
    let notes = jvm::current().and_then(|jvm| jvm.with_env(c"gpuprof-attach", rewrite));
    Ok(notes.unwrap_or_else(|| vec![jvm::NO_REWRITING.into()]))
}

/// Whether the program ran before the agent came, and nobody vouches that it uses no graph.
pub fn may_have_missed_graphs(session: &Session) -> bool {
    let is_vouched_for = session.options.detach == Detach::On || INSISTS_ON_DETACHING.load(Ordering::Relaxed);
    session.installation.attachment.is_some() && !is_vouched_for
}

/// Whether the recording is only the store that captures are cut from.
pub fn has_own_store(session: &Session) -> bool {
    folder(session) == Some(&session.folder)
}

fn folder(session: &Session) -> Option<&PathBuf> {
    session.installation.attachment.as_ref()?.folder.as_ref()
}

/// A capture that the exit cuts short stays for the command, which holds a lock on the recording while it waits.
pub fn keep_if_awaited(session: &Session) {
    let is_locked = || File::open(session.folder.join(RECORDING_FOLDER)).is_ok_and(|it| it.try_lock().is_err());
    AWAITED.store(has_own_store(session) && is_locked(), Ordering::Relaxed);
}

/// Last of all, since the JVM may read the jar for as long as it runs.
pub fn clean_up(session: &Session) {
    if let Some(folder) = folder(session).filter(|_| !AWAITED.load(Ordering::Relaxed)) {
        let _ = fs::remove_dir_all(folder);
    }
}
