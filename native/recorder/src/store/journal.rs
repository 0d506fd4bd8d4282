//! Appends to the journal. An entry survives the process as soon as it has been appended, though only the drain thread
//! waits for the disk.

use std::fs::File;
use std::io::{self, BufWriter, ErrorKind, Write};
use std::os::unix::fs::FileExt;
use std::sync::{Arc, OnceLock};

use gpuprof_format::journal::{Entry, Header};
use gpuprof_format::{BACKLOG_FILE, JOURNAL_FILE};
use parking_lot::Mutex;

use super::backlog::Backlog;
use super::{Backing, Folder, Stretch, excerpt};

/// In memory, for a disk that takes nothing.
const MOST_WAITING_BYTES: usize = 32 << 20;
/// On top of that, for what is neither a name nor a stack.
const RESERVE_BYTES: usize = 1 << 20;
/// Less than this is not worth a new journal.
const WORTH_FORGETTING_BYTES: u64 = 64 * 1024;
const NEXT_JOURNAL_FILE: &str = "journal.partial";

pub struct Journal {
    /// Never held across a system call on a file.
    state: Mutex<State>,
    wake_writer: OnceLock<Box<dyn Fn() + Send + Sync>>,
}

struct State {
    file: Arc<File>,
    backlog: Backlog,
    /// The starts, stops and sources' states since the journal was last written anew.
    passing_bytes: u64,
}

impl Journal {
    /// It gets its name once it has its header, so an earlier kill leaves no recording, and not a broken one.
    pub fn create(folder: &Folder, backing: Backing, header: Header) -> io::Result<Self> {
        let backlog = Backlog::create(folder.create(BACKLOG_FILE)?, backing)?;
        let state = State { file: folder.create(NEXT_JOURNAL_FILE)?.into(), backlog, passing_bytes: 0 };
        let journal = Self { state: state.into(), wake_writer: OnceLock::new() };
        journal.append(&Entry::Header(header))?;
        journal.flush()?;
        folder.rename(NEXT_JOURNAL_FILE, JOURNAL_FILE).map(|()| journal)
    }

    /// `wake` is called when a line comes and none was waiting.
    pub(super) fn set_writer(&self, wake: impl Fn() + Send + Sync + 'static) {
        self.wake_writer.get_or_init(|| Box::new(wake));
    }

    /// Fails only if too much is waiting for the disk.
    pub fn append(&self, entry: &Entry) -> io::Result<()> {
        let limit = match entry {
            Entry::Name { .. } | Entry::Frame(_) | Entry::Stack { .. } => MOST_WAITING_BYTES,
            Entry::Finished { .. } => usize::MAX,
            _ => MOST_WAITING_BYTES + RESERVE_BYTES,
        };
        let line = entry.to_line();
        let mut state = self.state.lock();
        let waiting = state.backlog.waiting_bytes();
        if waiting + line.len() > limit {
            return Err(ErrorKind::StorageFull.into());
        }
        state.backlog.push(line.as_bytes());
        if matches!(entry, Entry::Slice { .. } | Entry::Start { .. } | Entry::Stop { .. } | Entry::Source(_)) {
            state.passing_bytes += line.len() as u64;
        }
        drop(state);
        self.wake_writer.get().filter(|_| waiting == 0).inspect(|wake| wake());
        Ok(())
    }

    pub(super) fn is_written(&self) -> bool {
        self.state.lock().backlog.waiting_bytes() == 0
    }

    /// Writes what was appended before this call. For one thread at a time.
    pub fn flush(&self) -> io::Result<()> {
        let mut left = self.state.lock().backlog.waiting_bytes();
        while left > 0 {
            let state = self.state.lock();
            let (file, offset, lines) = (state.file.clone(), state.backlog.written(), state.backlog.piece());
            drop(state);
            // What a failure leaves is the start of these lines, and the next attempt writes it again.
            file.write_all_at(&lines, offset)?;
            self.state.lock().backlog.advance(lines.len());
            left = left.saturating_sub(lines.len());
        }
        Ok(())
    }

    /// For the exit, when the lines that wait can't be written.
    pub fn save_backlog(&self) -> io::Result<()> {
        let mapped = self.state.lock().backlog.mapped();
        mapped.save(usize::MAX)
    }

    pub fn passing_bytes(&self) -> u64 {
        self.state.lock().passing_bytes
    }

    /// The lines that are written.
    pub fn snapshot(&self) -> Stretch {
        let state = self.state.lock();
        Stretch { file: state.file.clone(), start: 0, end: state.backlog.written() }
    }

    /// Once it is worth it, puts in its place a journal without the captures that ended before `time`. For the thread
    /// that flushes.
    pub fn forget_before(&self, time: u64, folder: &Folder) -> io::Result<()> {
        let mut state = self.state.lock();
        if state.passing_bytes < WORTH_FORGETTING_BYTES.max(state.backlog.written() / 4) {
            return Ok(());
        }
        state.passing_bytes = 0;
        drop(state);
        let replace = || {
            // It also keeps the old file from being closed under the lock.
            let (old, file) = (self.snapshot(), folder.create(NEXT_JOURNAL_FILE)?);
            let mut out = BufWriter::new(&file);
            excerpt::copy(&old, time..=u64::MAX, &mut out)?;
            out.flush()?;
            drop(out);
            let written = file.metadata()?.len();
            folder.rename(NEXT_JOURNAL_FILE, JOURNAL_FILE)?;
            let mut state = self.state.lock();
            state.file = file.into();
            state.backlog.move_to(written);
            Ok(())
        };
        replace().inspect_err(|_| folder.remove(NEXT_JOURNAL_FILE))
    }
}
