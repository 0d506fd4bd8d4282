//! Many processes on one timeline. Their recordings stay as they are, and are read one at a time.

mod clocks;
mod job;
mod plan;
pub mod report;

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Component, Path, PathBuf};

use gpuprof_format::RECORDING_FOLDER;
use gpuprof_format::journal::MAX_LINE;
use gpuprof_format::merged::{MEMBERS_FILE, Member, MergedEntry, Missing};

use crate::filter::{self, Filter};
use crate::read::{Demangler, Error, Recording, unreadable};
pub use job::Job;
pub use plan::{Candidate, MOST_MEMBERS, Plan};

/// What each member adds to the progress of a pass.
const MEMBER_WORK: u64 = 1000;

pub struct Merged {
    /// The folder that holds the list of members.
    pub folder: PathBuf,
    /// The timeline's zero.
    pub unix_ns: u64,
    pub members: Vec<Member>,
    pub missing: Vec<Missing>,
    /// Its times are on the timeline.
    pub filter: Filter,
    pub demangler: Option<Demangler>,
}

impl Merged {
    /// Takes the output folder, or the `recording` folder inside it.
    pub fn folder_in(path: &Path) -> Option<PathBuf> {
        [path.join(RECORDING_FOLDER), path.into()].into_iter().find(|folder| folder.join(MEMBERS_FILE).is_file())
    }

    pub fn open(path: &Path) -> Result<Self, Error> {
        let folder = Self::folder_in(path).ok_or_else(|| Error::NotARecording(path.into()))?;
        let list = folder.join(MEMBERS_FILE);
        let mut entries = lines_of(File::open(&list).map_err(unreadable(&list))?).map(|line| line.ok().flatten());
        let Some(Some(MergedEntry::Header { format, gpuprof, unix_ns, members: listed })) = entries.next() else {
            return Err(Error::BadMembers(list));
        };
        if format > gpuprof_format::VERSION {
            return Err(Error::TooNew { format, writer: gpuprof });
        }
        let (mut members, mut missing) = (Vec::new(), Vec::new());
        for entry in entries.flatten() {
            match entry {
                MergedEntry::Member(member) if is_file_name(&member.folder) && members.len() < MOST_MEMBERS => {
                    members.push(member);
                }
                MergedEntry::Missing(one) => missing.push(one),
                MergedEntry::Member(_) | MergedEntry::Header { .. } => {}
            }
        }
        if members.len() < listed {
            let name = format!("{} of the {listed} processes", listed - members.len());
            missing.push(Missing { name, cause: "the list of members is damaged; merge its folders again".into() });
        }
        Ok(Self { folder, unix_ns, members, missing, filter: Filter::default(), demangler: None })
    }

    pub fn folder_of(&self, member: &Member) -> PathBuf {
        self.folder.join(&member.folder)
    }

    /// Whole, whatever the filter.
    pub fn open_member(&self, member: &Member) -> Result<Recording, Error> {
        let mut recording = Recording::open(&self.folder_of(member))?;
        if member.running {
            recording.take_as_running();
        }
        if member.released {
            recording.take_as_released();
        }
        self.demangler.into_iter().for_each(|demangler| recording.journal.names.prefer_demangler(demangler));
        Ok(recording)
    }

    /// Why the first member can't be read, if none can.
    pub fn check(&self) -> Result<(), Error> {
        let mut errors = Vec::new();
        for member in &self.members {
            let Err(error) = self.open_member(member) else { return Ok(()) };
            errors.push(error);
        }
        Err(errors.into_iter().next().unwrap_or_else(|| Error::BadMembers(self.folder.join(MEMBERS_FILE))))
    }

    /// Fails if `filter` selects nothing in any member.
    pub fn select(&mut self, filter: Filter) -> Result<(), filter::Error> {
        self.filter = filter;
        let mut first_refusal = None;
        for member in &self.members {
            match self.open_selected(member) {
                Ok(_) => return Ok(()),
                Err(filter::Error::NoMatch(why)) => drop(first_refusal.get_or_insert((&member.name, why))),
                Err(filter::Error::Read(_)) => {}
            }
        }
        let refusal = |(name, why)| filter::Error::NoMatch(format!("no process has {}; in {name}, {why}", self.filter));
        first_refusal.map(refusal).map_or(Ok(()), Err)
    }

    fn open_selected(&self, member: &Member) -> Result<Recording, filter::Error> {
        let mut recording = self.open_member(member)?;
        let begins = member.on_timeline(recording.journal.header.monotonic_ns);
        let own = |time: u64| if time == u64::MAX { time } else { time.saturating_sub(begins) };
        let mut time = self.filter.time.as_ref().map(|time| own(time.start)..own(time.end));
        if recording.journal.has_rejoined {
            let (joined, asked) =
                (own(member.on_timeline(recording.journal.process.joined)), time.unwrap_or(0..u64::MAX));
            time = Some(asked.start.max(joined)..asked.end);
        }
        if time.as_ref().is_some_and(|time| time.is_empty()) {
            return Err(filter::Error::NoMatch("the recording begins later".into()));
        }
        recording.select(&Filter { time, ..self.filter.clone() }, &mut drop)?;
        Ok(recording)
    }

    /// What the progress of one pass adds up to.
    pub fn work(&self) -> u64 {
        self.members.len() as u64 * MEMBER_WORK
    }

    /// Gives `visit` each member that the filter selects anything of, with its index and a listener for its bytes.
    /// Returns all that are missing, those that could not be read among them.
    pub fn each(
        &self,
        progress: &mut dyn FnMut(u64),
        mut visit: impl FnMut(usize, &Recording, &mut dyn FnMut(u64)) -> Result<(), Error>,
    ) -> Vec<Missing> {
        let mut missing = self.missing.clone();
        for (index, member) in self.members.iter().enumerate() {
            let visited = self.open_selected(member).and_then(|recording| {
                let (before, bytes) = (index as u64 * MEMBER_WORK, recording.bytes().max(1));
                Ok(visit(index, &recording, &mut |done| progress(before + done.min(bytes) * MEMBER_WORK / bytes))?)
            });
            if let Err(filter::Error::Read(error)) = visited {
                missing.push(Missing { name: member.name.clone(), cause: error.to_string() });
            }
        }
        missing
    }
}

fn is_file_name(text: &str) -> bool {
    matches!(Vec::from_iter(Path::new(text).components())[..], [Component::Normal(_)])
}

/// `Err` for a damaged line or a failed read, and `Ok(None)` for a line from a later version.
fn lines_of<T: serde::de::DeserializeOwned>(file: impl Read) -> impl Iterator<Item = Result<Option<T>, ()>> {
    let (mut file, mut has_failed) = (BufReader::new(file), false);
    std::iter::from_fn(move || {
        let mut line = Vec::new();
        match (!has_failed).then(|| file.by_ref().take(MAX_LINE as u64).read_until(b'\n', &mut line))? {
            Ok(0) => None,
            Ok(_) => Some(gpuprof_format::line::decode(&line).map_err(drop)),
            Err(_) => {
                has_failed = true;
                Some(Err(()))
            }
        }
    })
}
