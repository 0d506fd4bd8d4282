//! One timed capture over the control socket, and its way out of the JVM's files into ours.

use std::ffi::OsString;
use std::fs::{OpenOptions, TryLockError};
use std::io::{self, ErrorKind};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use gpuprof_control::message::{Dump, Start};
use gpuprof_control::{Client, place};
use gpuprof_format::RECORDING_FOLDER;

use super::inside::Folder;
use super::load::FOLDER_PREFIX;
use super::target::Target;
use super::{Error, interrupt};
use crate::say;

const POLL: Duration = Duration::from_millis(20);
/// Shows that the JVM is alive, and the JVM that we are.
const PING: Duration = Duration::from_millis(500);
/// From the loss of the connection, for the process to be gone.
const EXIT_LIMIT: Duration = Duration::from_secs(5);

/// An output folder of the agent's.
struct Output {
    /// As the JVM sees it.
    path: String,
    parent: Folder,
    name: OsString,
    recording: Folder,
}

impl Output {
    fn open(target: &Target, root: &Folder, path: String) -> Result<Self, Error> {
        let open = |folder: &Path| {
            let (parent, name) = folder.parent().zip(folder.file_name()).ok_or(ErrorKind::InvalidInput)?;
            Ok((root.resolve(parent)?, name.into(), root.resolve(folder)?.folder(RECORDING_FOLDER)?))
        };
        match open(path.as_ref()) {
            Ok((parent, name, recording)) => Ok(Self { path, parent, name, recording }),
            Err(cause) => Err(Error::NoStore { pid: target.pid, folder: path, cause }),
        }
    }

    fn move_to(self, out: &Path) -> Result<(), Error> {
        let copy = |name: OsString| {
            // The folder was made before the capture, and a link may have taken its place since.
            let into = place::open_folder(&out.join(RECORDING_FOLDER))?;
            let path = place::short_path(&into).join(&name);
            let mut file = OpenOptions::new().write(true).create_new(true).mode(0o600).open(path)?;
            io::copy(&mut self.recording.open(name)?, &mut file).map(drop)
        };
        let copied = self.recording.names().and_then(|names| names.into_iter().try_for_each(copy));
        copied.map_err(|cause| Error::Copy { out: out.into(), folder: self.path, cause })?;
        self.parent.remove_folder(self.name);
        Ok(())
    }
}

pub struct Capture<'a> {
    pub target: &'a Target,
    pub root: &'a Folder,
    pub client: Client,
    pub duration: Duration,
}

impl Capture<'_> {
    /// Leaves the recording in `out`. `has_patterns` says whether the options make or unmake regions.
    ///
    /// A JVM that was recording already, or has a schedule, gives more than was asked for. The result is then how much of its end to show.
    pub fn take(mut self, options: &str, has_patterns: bool, out: &Path) -> Result<Option<Duration>, Error> {
        let store = Output::open(self.target, self.root, self.client.status()?.folder)?;
        if matches!(store.recording.lock(), Err(TryLockError::WouldBlock)) {
            return Err(Error::Busy(self.target.pid));
        }
        self.client.prepare(options)?.notes.iter().for_each(say);
        let dumped = self.record();
        // First, since the connection must not idle while the files are copied.
        if has_patterns
            && let Err(cause) = self.client.prepare("")
            && dumped.is_ok()
        {
            say(format_args!("the patterns stay until the next attach: {cause}"));
        }
        match dumped {
            Ok((folder, end)) => Output::open(self.target, self.root, folder)?.move_to(out).map(|()| end),
            Err(Error::Control(cause)) if self.has_died_of(&cause) => self.salvage(store, out).map(|()| None),
            Err(error) => Err(error),
        }
    }

    /// Returns the dump's folder, and how much of its end is ours, if not all.
    fn record(&mut self) -> Result<(String, Option<Duration>), Error> {
        if interrupt::came() {
            return Err(Error::Interrupted);
        }
        let (pid, duration) = (self.target.pid, self.duration);
        // The JVM keeps the time too, in case this command is killed or suspended.
        let start = Start { duration_ms: Some(duration.as_millis() as u64), hold: true };
        let (is_ours, began) = (self.client.start(start)?.changed, Instant::now());
        if is_ours {
            say(format_args!("recording process {pid} for {duration:?}; Ctrl-C ends it early"));
        } else {
            say(format_args!("process {pid} is recording already; taking the next {duration:?}, or until Ctrl-C"));
        }
        let (deadline, mut pinged) = (began + duration, began);
        while Instant::now() < deadline && !interrupt::came() {
            thread::sleep(POLL.min(deadline.saturating_duration_since(Instant::now())));
            if pinged.elapsed() > PING {
                self.client.status()?;
                pinged = Instant::now();
            }
        }
        self.client.release()?;
        let sources = self.client.status()?.sources;
        let source = |name| sources.iter().find(|source| source.name == name);
        if let Some(cupti) = source("cupti").filter(|cupti| cupti.detail.starts_with("stays attached")) {
            say(format_args!("CUPTI {}", cupti.detail));
        }
        // A schedule may have begun a capture of its own since.
        let last_capture = is_ours && source("schedule").is_none();
        let end = (!last_capture).then(|| began.elapsed());
        let dump = Dump { last_capture, last_ms: end.map(|end| end.as_millis() as u64 + 1), export: false };
        Ok((self.client.dump(dump)?.folder, end))
    }

    fn has_died_of(&self, cause: &gpuprof_control::Error) -> bool {
        let deadline = Instant::now() + EXIT_LIMIT;
        let may_be_exiting = !matches!(cause, gpuprof_control::Error::TimedOut { .. });
        while may_be_exiting && !self.target.has_ended() && Instant::now() < deadline {
            thread::sleep(POLL);
        }
        self.target.has_ended()
    }

    /// What led up to a crash is worth the most, and readers take a recording that was cut short.
    fn salvage(&self, store: Output, out: &Path) -> Result<(), Error> {
        let pid = self.target.pid;
        if !store.name.to_string_lossy().starts_with(FOLDER_PREFIX) {
            return Err(Error::EndedWithRecording { pid, folder: store.path });
        }
        say(format_args!("process {pid} ended during the capture; this is all that its agent had kept"));
        store.move_to(out)
    }
}
