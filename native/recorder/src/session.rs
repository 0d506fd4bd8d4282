//! The one recording of this process.

use std::io;
use std::path::{Path, PathBuf};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, AtomicPtr, Ordering};

use gpuprof_format::journal::{Entry, Header, SourceState};
use gpuprof_format::loss::Loss;
use gpuprof_format::process::Process;
use gpuprof_format::record::{NO_NAME, NameId};
use gpuprof_format::ring::Layout;
use gpuprof_format::{BACKLOG_FILE, RECORDING_FOLDER, RING_FILE};
use gpuprof_options::Options;
use parking_lot::Mutex;

use crate::attachment::Attachment;
use crate::capture::Capture;
use crate::console::say;
use crate::dump::Triggers;
use crate::store::output_folder::{self, Unwritable};
use crate::store::{
    Backing, Captures, DrainThread, Flight, Folder, Journal, Limits, Mapping, Names, NoAnswer, Owner, Parts, Refusal,
    Repeats, Ring, Segments, disk,
};
use crate::{clock, identity};

static CURRENT: AtomicPtr<Session> = AtomicPtr::new(null_mut());

/// `None` without the agent, and in a forked child, which shares the ring but must not touch it.
#[inline]
pub fn current() -> Option<&'static Session> {
    // SAFETY: it is null, or a session that is never freed.
    unsafe { CURRENT.load(Ordering::Acquire).as_ref() }
}

extern "C" fn forget_in_child() {
    CURRENT.store(null_mut(), Ordering::Relaxed);
}

/// What the Java half of the agent tells us.
pub struct Installation {
    pub library: PathBuf,
    pub command: PathBuf,
    pub java_version: String,
    /// `None` with `-javaagent`.
    pub attachment: Option<Attachment>,
}

pub struct Session {
    pub options: Options,
    pub installation: Installation,
    pub process: Process,
    /// Absolute, since native code may change the working directory.
    pub folder: PathBuf,
    pub recording: Folder,
    pub ring: Ring,
    pub journal: Journal,
    pub captures: Captures,
    repeats: Repeats,
    /// The last state of each source in the journal.
    sources: Mutex<Vec<SourceState>>,
    pub names: Names,
    pub capture: Capture,
    pub drain: DrainThread,
    disk_is_stuck: AtomicBool,
}

impl Session {
    /// Creates the recording. Leaves nothing behind if that fails.
    pub fn open(options: Options, installation: Installation) -> Result<&'static Self, Unwritable> {
        let asked_for = PathBuf::from(&options.out);
        let create = move || {
            let process = identity::of(&options);
            let rank = process.rank.map(|rank| rank.to_string()).or_else(|| process.executor.clone());
            let folder = output_folder::claim(&options.out, std::process::id(), rank.as_deref())?;
            Self::create_in(&folder, options, installation, process).map_err(|cause| {
                output_folder::abandon(&folder);
                Unwritable { folder, cause }
            })
        };
        let session = disk::in_time(create).map_err(|cause| Unwritable { folder: asked_for, cause })??;
        // SAFETY: the handler only stores to an atomic.
        unsafe { libc::pthread_atfork(None, None, Some(forget_in_child)) };
        CURRENT.store(std::ptr::from_ref(session).cast_mut(), Ordering::Release);
        Ok(session)
    }

    fn create_in(
        folder: &Path,
        options: Options,
        installation: Installation,
        process: Process,
    ) -> io::Result<&'static Self> {
        let header = Header {
            format: gpuprof_format::VERSION,
            gpuprof: env!("CARGO_PKG_VERSION").into(),
            java: installation.java_version.clone(),
            pid: std::process::id(),
            monotonic_ns: clock::now(),
            unix_ns: clock::unix_now(),
            settings: options.settings.clone(),
        };
        let recording = Folder::open_new(&folder.join(RECORDING_FOLDER))?;
        let backing = if options.buffer_file { Backing::File } else { Backing::Memory };
        let session = &*Box::leak(Box::new(Self {
            ring: Ring::new(Mapping::create(
                recording.create(RING_FILE)?,
                Layout::with_capacity(options.buffer_bytes),
                backing,
            )?),
            journal: Journal::create(&recording, backing, header)?,
            captures: Captures::new(options.flight.is_on()),
            repeats: Repeats::default(),
            recording,
            options,
            installation,
            process,
            folder: folder.into(),
            sources: Mutex::default(),
            names: Names::default(),
            capture: Capture::default(),
            drain: DrainThread::default(),
            disk_is_stuck: AtomicBool::default(),
        }));
        session.journal.append(&Entry::Process(session.process.clone()))?;
        session.journal.flush()?;
        let (segments, flight) = match session.options.flight.is_on() {
            true => (Segments::rolling(&session.recording), Some(session.flight_recorder())),
            false => (Segments::new(&session.recording, session.options.disk_bytes), None),
        };
        session.drain.start(&session.ring, &session.journal, segments, flight, |problem| session.notice(problem))?;
        Ok(session)
    }

    fn flight_recorder(&'static self) -> Flight<'static> {
        let Self { options, ring, recording: folder, journal, captures, .. } = self;
        let keep = options.flight.keep;
        // A slow call's start must still be there when it passes its limit.
        let time = keep.time.map(|time| options.flight.dump_slow.iter().map(|slow| slow.limit).fold(time, Ord::max));
        let limits = Limits {
            nanoseconds: time.map(|time| time.as_nanos() as u64),
            bytes: keep.bytes.unwrap_or(u64::MAX).min(options.disk_bytes),
        };
        Flight::new(Parts { ring, folder, journal, captures }, limits, Box::new(Triggers::new(self)))
    }

    pub fn note(&self, entry: Entry) {
        let is_known = matches!(&entry, Entry::Source(state) if self.sources.lock().contains(state));
        if is_known || !self.repeats.admit(&entry, &self.ring) {
            return;
        }
        if self.journal.append(&entry).is_err() {
            self.count(Loss::JournalFull);
        }
        self.captures.note(&entry, &self.ring);
        if let Entry::Source(state) = entry {
            self.set_source_state(state);
        }
    }

    /// For those who ask the running process. The recording does not get it.
    pub fn set_source_state(&self, state: SourceState) {
        let mut sources = self.sources.lock();
        match sources.iter_mut().find(|known| known.name == state.name) {
            Some(known) => *known = state,
            None => sources.push(state),
        }
    }

    pub fn source_states(&self) -> Vec<SourceState> {
        self.sources.lock().clone()
    }

    /// For the entries that may come without end, and that records refer to.
    pub fn append_unbounded(&self, entry: &Entry) -> io::Result<()> {
        self.journal.append(entry)
    }

    /// The first time that the program passes a limit of ours, it is also told.
    #[inline(never)]
    pub fn count(&self, loss: Loss) {
        use Loss::*;
        let is_limit = matches!(loss, NamesCut | TooDeep | StacksRefused | SampleStacksRefused | CallStacksRefused);
        if self.ring.count(loss, 1) == 1 && is_limit {
            say(format_args!("from here on, the report counts as {} the {}", loss.key(), loss.meaning()));
        }
    }

    /// Tells the user now, and again in the report.
    pub fn notice(&self, text: String) {
        say(&text);
        self.note(Entry::Notice(text));
    }

    pub fn intern(&self, text: &str, owner: Owner) -> NameId {
        let kept = gpuprof_format::text::prefix(text, owner.longest_name());
        if kept.len() < text.len() {
            self.count(Loss::NamesCut);
        }
        self.names.intern(kept, owner, &self.journal).unwrap_or_else(|refusal| {
            self.count(if matches!(refusal, Refusal::NotWritten) { Loss::JournalFull } else { Loss::NamesRefused });
            if let Refusal::JustFilled(warning) = refusal {
                self.notice(warning);
            }
            NO_NAME
        })
    }

    /// Writes out what is left, and does not wait long for the disk. The mapped files stay if they still hold anything.
    pub fn close(&'static self) {
        let drained = self.drain.finish();
        let segment_bytes = drained.as_ref().ok().copied().flatten();
        let _ = self.journal.append(&Entry::Finished { losses: self.ring.losses().by_key(), segment_bytes });
        let write_rest = move || {
            if self.journal.flush().is_ok() && segment_bytes.is_some() {
                // A mapping outlives its name, so threads that are still running can't fault.
                [BACKLOG_FILE, RING_FILE].into_iter().for_each(|file| self.recording.remove(file));
            } else {
                let _ = (self.journal.save_backlog(), self.ring.mapping().save());
            }
        };
        let is_stuck = match drained.map(|_| disk::in_time(write_rest)) {
            Ok(Ok(())) => false,
            Ok(Err(error)) if error.kind() != io::ErrorKind::TimedOut => {
                // There is no thread to be had.
                write_rest();
                false
            }
            Ok(Err(_)) | Err(NoAnswer) => true,
        };
        self.disk_is_stuck.store(is_stuck, Ordering::Relaxed);
    }

    /// After [`Self::close`]: whether touching the folder might never return.
    pub fn disk_is_stuck(&self) -> bool {
        self.disk_is_stuck.load(Ordering::Relaxed)
    }
}
