//! Opens a finished, running or crashed recording. What is whole is read, and the damage is named.

mod files;
mod journal;
mod names;
mod order;
mod parts;
mod ring;
mod segment;
mod stacks;

use std::fs::DirEntry;
use std::io;
use std::path::{Path, PathBuf};

use gpuprof_format::loss::{Loss, Losses};
use gpuprof_format::merged::MEMBERS_FILE;
use gpuprof_format::{JOURNAL_FILE, RECORDING_FOLDER, RING_FILE, segment_number};
use serde::Serialize;

use crate::filter::Selection;
use files::{Files, Segment};
pub use journal::{Capture, Journal};
pub use names::{Demangler, Names};
pub use order::Item;
use parts::JOURNAL_PARTS;
pub(crate) use parts::{Naming, Parts};
use ring::RingSnapshot;
pub use stacks::Stacks;

const OPEN_COPY: &str = "this copy was made while the program ran, and lacks what came later";
const RELEASED_COPY: &str = "the copy has all tasks, but not the idle time before Spark released the executor";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("there is no recording in {0:?}; give the folder that the agent named at exit, such as gpuprof-4711")]
    NotARecording(PathBuf),
    #[error(
        "{0:?} is no recording, but holds some; give one of its folders, or put them together with `gpuprof merge`"
    )]
    HoldsRecordings(PathBuf),
    #[error("this needs one process, and the recording is a merged one; give one of the folders in {0:?}")]
    Merged(PathBuf),
    #[error("{0:?} is damaged, and lists no member; give the folders beside it to `gpuprof merge`")]
    BadMembers(PathBuf),
    #[error("{0:?} has segments but no journal that is a plain file; copy the whole folder again")]
    NoJournal(PathBuf),
    #[error("{0:?} doesn't start as a gpuprof journal does; it is damaged, or was changed by an editor or a transfer")]
    BadHeader(PathBuf),
    #[error(
        "the recording has format {format}, and this gpuprof reads up to {}; use gpuprof {writer} or later",
        gpuprof_format::VERSION
    )]
    TooNew { format: u32, writer: String },
    #[error("can't read {path:?}: {cause}")]
    Unreadable { path: PathBuf, cause: io::Error },
}

pub(crate) fn unreadable(path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |cause| Error::Unreadable { path: path.into(), cause }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Finished,
    Running,
    Crashed,
}

pub struct Recording {
    /// The folder that holds the journal.
    pub folder: PathBuf,
    pub state: State,
    /// Whether it is a copy that was made as the program ran. That counts as crashed, though it may run still.
    pub is_open_copy: bool,
    pub journal: Journal,
    /// What the recorder counted, and the damage below.
    pub losses: Losses,
    /// What is wrong with the files, found so far, as whole sentences.
    pub damage: Vec<String>,
    /// Everything, until [`Self::select`] narrows it.
    pub selection: Selection,
    /// The blocks of the journal's cut.
    restated: Option<Segment>,
    segments: Vec<Segment>,
    ring: RingSnapshot,
}

impl Recording {
    /// Takes the output folder, or the `recording` folder inside it.
    pub fn open(path: &Path) -> Result<Self, Error> {
        let folder = find_folder(path)?;
        let mut damage = Vec::new();
        // In this order, a running program can't move a record past us: ring, segments, names.
        let ring = RingSnapshot::take(&folder.join(RING_FILE));
        // A copy that is growing gets its segments before the part of the journal that counts them.
        let parts = Parts::list(&folder, JOURNAL_PARTS, &mut damage).map_err(unreadable(&folder))?;
        let Files { cut, restated, mut segments } = Files::list(&folder, &mut damage).map_err(unreadable(&folder))?;
        let mut journal = Journal::read(&folder.join(JOURNAL_FILE), parts, &mut damage)?;

        let has_no_ring = ring.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::NotFound);
        let copied = journal.checkpoint.take().filter(|_| has_no_ring && journal.finished.is_none());
        let ring = ring.unwrap_or_else(|error| {
            if !has_no_ring || journal.finished.is_none() && copied.is_none() {
                damage
                    .push(format!("the file {RING_FILE} can't be read ({error}), so the last records may be missing"));
            }
            RingSnapshot::default()
        });
        let is_open_copy = copied.as_ref().is_some_and(|copied| !copied.last);
        let mut expected = journal.finished.as_ref().and_then(|finished| finished.segment_bytes);
        let (state, mut losses) = match (&journal.finished, copied) {
            (Some(finished), _) => (State::Finished, finished.losses.clone()),
            (None, Some(copied)) => {
                segments.retain(|segment| segment.number <= copied.segments);
                expected = Some(copied.segment_bytes);
                if !copied.last {
                    journal.notices.push(OPEN_COPY.into());
                }
                (if copied.last { State::Finished } else { State::Crashed }, journal.losses_of(copied.losses))
            }
            (None, None) => (if ring.in_use { State::Running } else { State::Crashed }, ring.losses.clone()),
        };
        cut.iter().for_each(|cut| losses.take_off(&cut.losses));
        let mut recording = Self {
            folder,
            state,
            is_open_copy,
            journal,
            losses,
            damage,
            selection: Selection::default(),
            restated,
            segments,
            ring,
        };
        let found = recording.bytes();
        recording.damage.extend(match expected.filter(|_| !recording.ring.in_use) {
            Some(expected) if found < expected => {
                Some(format!("the segments hold {found} of {expected} bytes; copy the whole folder again"))
            }
            Some(expected) if found > expected => Some(format!(
                "the segments hold {found} bytes, more than the {expected} that were written; copy them to an empty folder"
            )),
            _ => None,
        });
        let cut_short = recording.journal.finished.is_none() && !recording.damage.is_empty();
        if cut_short || recording.losses.get(Loss::JournalFull) > 0 {
            recording.journal.distrust_captures();
        }
        cut.into_iter().for_each(|cut| recording.journal.begin_at(cut));
        recording.losses.add(Loss::DamagedBlocks, recording.damage.len() as u64);
        Ok(recording)
    }

    /// For a copy of a running program's files, whose ring may have changed while it was copied.
    pub(crate) fn take_as_running(&mut self) {
        if self.state == State::Crashed {
            (self.state, self.ring.damaged_from) = (State::Running, None);
        }
    }

    /// For the copy of an executor that had nothing more to record.
    pub(crate) fn take_as_released(&mut self) {
        if std::mem::take(&mut self.is_open_copy) {
            self.state = State::Finished;
            self.journal.notices.retain(|notice| notice != OPEN_COPY);
            self.journal.notices.push(RELEASED_COPY.into());
        }
    }

    /// What the progress of [`Self::replay`] adds up to.
    pub fn bytes(&self) -> u64 {
        self.segments.iter().map(|segment| segment.len).sum()
    }
}

fn find_folder(path: &Path) -> Result<PathBuf, Error> {
    let folders = [path.join(RECORDING_FOLDER), path.into()];
    for folder in folders.clone() {
        match folder.join(JOURNAL_FILE).metadata() {
            Ok(journal) if journal.is_file() => return Ok(folder),
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => return Err(unreadable(&folder)(error)),
            _ => {}
        }
    }
    let is_segment = |entry: DirEntry| entry.file_name().to_str().and_then(segment_number).is_some();
    let has_segments = |folder: &PathBuf| folder.read_dir().is_ok_and(|entries| entries.flatten().any(is_segment));
    let is_output = |entry: DirEntry| entry.path().join(RECORDING_FOLDER).join(JOURNAL_FILE).is_file();
    Err(if let Some(merged) = folders.iter().find(|folder| folder.join(MEMBERS_FILE).is_file()) {
        Error::Merged(merged.clone())
    } else if let Some(folder) = folders.into_iter().find(has_segments) {
        Error::NoJournal(folder)
    } else if path.read_dir().is_ok_and(|entries| entries.flatten().any(is_output)) {
        Error::HoldsRecordings(path.into())
    } else {
        Error::NotARecording(path.into())
    })
}
