//! Finds the recordings in the folders that were given, each once.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use gpuprof_analysis::merged::{Candidate, Job, MOST_MEMBERS, Merged, Plan};
use gpuprof_analysis::read::{Error, Recording, State};
use gpuprof_format::RECORDING_FOLDER;
use gpuprof_format::job::DRIVER_FOLDER;
use gpuprof_format::merged::Missing;

use crate::{Failure, say};

pub struct Sources {
    pub candidates: Vec<Candidate>,
    pub unreadable: Vec<Missing>,
    /// The folder of a Spark driver's log.
    pub driver: Option<PathBuf>,
    /// What that log says.
    pub job: Job,
}

/// Its host, its id, its rank, and the offset between its clocks.
type ProcessKey = (String, u32, Option<u32>, i128);

struct Found {
    candidate: Candidate,
    /// Whether it is no dump, its bytes, and whether it is finished.
    completeness: (bool, u64, bool),
}

#[derive(Default)]
struct Search {
    /// By process. A dump or an uploaded copy is of the same one as its original.
    found: BTreeMap<ProcessKey, Found>,
    unreadable: Vec<Missing>,
    drivers: BTreeSet<PathBuf>,
    seen: BTreeSet<PathBuf>,
}

impl Search {
    /// A folder that was `given` may hold others, and is missed if it has nothing.
    fn look_at(&mut self, path: &Path, given: bool) -> Result<(), Failure> {
        let real = path.canonicalize().unwrap_or_else(|_| path.into());
        if !self.seen.insert(real.clone()) {
            return Ok(());
        }
        match Recording::open(path) {
            Ok(recording) => self.add(&recording),
            Err(Error::Merged(_)) => {
                if given {
                    self.add_members(path)
                } else {
                    Ok(())
                }
            }
            Err(Error::NotARecording(_)) if Job::is_in(path) => {
                self.drivers.insert(real);
                Ok(())
            }
            Err(error @ (Error::NotARecording(_) | Error::HoldsRecordings(_)))
                if !path.join(RECORDING_FOLDER).is_dir() =>
            {
                if given {
                    self.look_inside(path, error)
                } else {
                    Ok(())
                }
            }
            Err(error) => self.miss(path, &error),
        }
    }

    fn look_inside(&mut self, folder: &Path, error: Error) -> Result<(), Failure> {
        let before = self.count();
        let inner = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        BTreeSet::from_iter(inner.filter(|path| path.is_dir()))
            .iter()
            .try_for_each(|path| self.look_at(path, false))?;
        if self.count() > before || matches!(error, Error::HoldsRecordings(_)) {
            Ok(())
        } else {
            self.miss(folder, &error)
        }
    }

    fn add_members(&mut self, path: &Path) -> Result<(), Failure> {
        let merged = match Merged::open(path) {
            Ok(merged) => merged,
            Err(error) => return self.miss(path, &error),
        };
        self.unreadable.extend(merged.missing.iter().filter(|missing| !Plan::notices_itself(missing)).cloned());
        for member in &merged.members {
            match merged.open_member(member) {
                Ok(recording) => self.add(&recording),
                Err(error) => self.miss(&merged.folder_of(member), &error),
            }?;
        }
        self.look_at(&merged.folder.join(DRIVER_FOLDER), false)
    }

    fn miss(&mut self, path: &Path, error: &Error) -> Result<(), Failure> {
        self.unreadable.push(Missing { name: path.display().to_string(), cause: error.to_string() });
        Ok(())
    }

    fn count(&self) -> usize {
        self.found.len() + self.unreadable.len() + self.drivers.len()
    }

    fn add(&mut self, recording: &Recording) -> Result<(), Failure> {
        let completeness = (recording.journal.dump.is_none(), recording.bytes(), recording.state == State::Finished);
        let mut new = Found { candidate: Candidate::of(recording), completeness };
        let (process, header) = (&new.candidate.process, &new.candidate.header);
        // A flight recorder moves a header's two times alike.
        let key = (
            process.host.clone(),
            header.pid,
            process.rank,
            i128::from(header.unix_ns) - i128::from(header.monotonic_ns),
        );
        if let Some(mut old) = self.found.remove(&key) {
            if old.completeness >= new.completeness {
                std::mem::swap(&mut old, &mut new);
            }
            if old.candidate.folder.canonicalize().ok() != new.candidate.folder.canonicalize().ok() {
                say(format_args!(
                    "{:?} is left out, because {:?} is of the same process",
                    old.candidate.folder, new.candidate.folder
                ));
            }
        }
        self.found.insert(key, new);
        match self.found.len() {
            ..=MOST_MEMBERS => Ok(()),
            _ => Err(Failure::WrongCall(format!("these are more than {MOST_MEMBERS} recordings; merge fewer"))),
        }
    }
}

impl Sources {
    pub fn find(folders: &[PathBuf]) -> Result<Self, Failure> {
        let mut search = Search::default();
        folders.iter().try_for_each(|folder| search.look_at(folder, true))?;
        let candidates: Vec<_> = search.found.into_values().map(|found| found.candidate).collect();
        let mut applications: BTreeSet<_> = candidates.iter().filter_map(|it| it.process.application.clone()).collect();
        let driver = search.drivers.pop_first();
        let job = driver.as_deref().map(Job::read).unwrap_or_default();
        let others = search.drivers.iter().filter_map(|folder| Job::read(folder).application);
        applications.extend(others.chain(job.application.clone()).map(|application| application.id));
        if let [first, second, ..] = Vec::from_iter(&applications)[..] {
            return Err(Failure::WrongCall(format!(
                "these are of several Spark applications, such as {first} and {second}; merge each by itself, and \
                 compare them with `gpuprof diff`"
            )));
        }
        Ok(Self { candidates, unreadable: search.unreadable, driver, job })
    }
}
