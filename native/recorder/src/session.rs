//! The one recording of this process.

use std::io;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::{SystemTime, UNIX_EPOCH};

use gpuprof_format::journal::{Entry, Header};
use gpuprof_format::loss::Loss;
use gpuprof_format::record::{NO_NAME, NameId};
use gpuprof_format::ring::Layout;
use gpuprof_format::{JOURNAL_FILE, RECORDING_FOLDER, RING_FILE};
use gpuprof_options::Options;

use crate::capture::Capture;
use crate::clock;
use crate::console::say;
use crate::store::{DrainThread, Journal, Names, Owner, Refusal, Ring, Segments, output_folder};

static SESSION: OnceLock<Session> = OnceLock::new();

#[inline]
pub fn current() -> Option<&'static Session> {
    SESSION.get()
}

/// What the Java half of the agent tells us.
pub struct Installation {
    pub library: PathBuf,
    pub command: PathBuf,
    pub java_version: String,
}

pub struct Session {
    pub options: Options,
    pub installation: Installation,
    /// Absolute, since native code may change the working directory.
    pub folder: PathBuf,
    pub ring: Ring,
    pub journal: Journal,
    pub names: Names,
    pub capture: Capture,
    drain: DrainThread,
}

impl Session {
    /// Creates the recording. Leaves nothing behind if that fails.
    pub fn open(options: Options, installation: Installation) -> io::Result<&'static Self> {
        let folder = output_folder::claim(&options.out)?;
        let recording = folder.join(RECORDING_FOLDER);
        let header = Header {
            format: gpuprof_format::VERSION,
            gpuprof: env!("CARGO_PKG_VERSION").into(),
            java: installation.java_version.clone(),
            pid: std::process::id(),
            monotonic_ns: clock::now(),
            unix_ns: SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_nanos() as u64),
            settings: options.settings.clone(),
        };
        let create_files = || -> io::Result<_> {
            let ring = Ring::create(&recording.join(RING_FILE), Layout::with_capacity(options.buffer_bytes))?;
            Ok((ring, Journal::create(&recording.join(JOURNAL_FILE), header)?))
        };
        let (ring, journal) = create_files().inspect_err(|_| output_folder::abandon(&folder))?;
        let segments = Segments::new(recording, options.disk_bytes);
        let session = SESSION.get_or_init(|| Self {
            options,
            installation,
            folder,
            ring,
            journal,
            names: Names::default(),
            capture: Capture::default(),
            drain: DrainThread::default(),
        });
        session.drain.start(&session.ring, segments, |problem| session.notice(problem))?;
        Ok(session)
    }

    pub fn count(&self, loss: Loss) {
        self.ring.count(loss, 1);
    }

    /// Tells the user now, and again in the report.
    pub fn notice(&self, text: String) {
        say(&text);
        self.journal.note(Entry::Notice(text));
    }

    pub fn intern(&self, text: &str, owner: Owner) -> NameId {
        let kept = gpuprof_format::text::prefix(text, owner.longest_name());
        if kept.len() < text.len() {
            self.count(Loss::NamesCut);
        }
        self.names.intern(kept, owner, &self.journal).unwrap_or_else(|refusal| {
            if let Refusal::JustFilled(warning) = refusal {
                self.notice(warning);
            }
            self.count(Loss::NamesRefused);
            NO_NAME
        })
    }

    /// Writes out what is left. The ring stays if it still holds records.
    pub fn close(&self) {
        let drained = self.drain.finish();
        let losses = self.ring.losses().non_zero().map(|(loss, count)| (loss.key().into(), count)).collect();
        let finished = Entry::Finished { losses, segment_bytes: drained.unwrap_or(0) };
        if self.journal.append(&finished).is_ok() && drained.is_some() {
            // The mapping outlives the name, so threads that are still running can't fault.
            let _ = std::fs::remove_file(self.folder.join(RECORDING_FOLDER).join(RING_FILE));
        }
    }
}
