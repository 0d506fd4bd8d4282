//! Decides what a merged recording holds: each process's name, rank, place in time and devices, and who is missing.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use gpuprof_format::journal::Header;
use gpuprof_format::merged::{Member, MergedEntry, Missing};
use gpuprof_format::process::{ClockReading, Process};

use super::{Job, clocks};
use crate::read::{Recording, State};
use crate::trace::canvas::DEVICE_PIDS;

/// With this many, ids in a trace are still exact in a reader's double.
pub const MOST_MEMBERS: usize = 10_000;
const LONGEST_FOLDER: usize = 100;

/// What the plan needs of a recording, which is little.
pub struct Candidate {
    pub folder: PathBuf,
    pub header: Header,
    pub process: Process,
    pub(super) clock_readings: Vec<ClockReading>,
    devices: u32,
    running: bool,
}

impl Candidate {
    pub fn of(recording: &Recording) -> Self {
        let journal = &recording.journal;
        Self {
            folder: recording.folder.clone(),
            header: Header { settings: BTreeMap::new(), ..journal.header.clone() },
            process: journal.process.clone(),
            clock_readings: journal.clock_readings.clone(),
            // A process that died early may have work on devices that it never described.
            devices: match journal.devices.keys().last() {
                Some(&last) => last.min(DEVICE_PIDS - 1) + 1,
                None if recording.state == State::Finished => 1,
                None => DEVICE_PIDS,
            },
            running: recording.state == State::Running,
        }
    }

    fn name(&self) -> String {
        match &self.process {
            Process { executor: Some(id), application: Some(_), .. } => format!("executor {id}"),
            Process { rank: Some(rank), .. } => format!("rank {rank}"),
            Process { executor: Some(id), .. } => format!("executor {id}"),
            _ => self.place(),
        }
    }

    fn place(&self) -> String {
        match self.process.host.as_str() {
            "" => format!("pid {}", self.header.pid),
            host => format!("pid {} on {host}", self.header.pid),
        }
    }

    fn rank(&self) -> Option<u32> {
        let executor = self.process.executor.as_ref().and_then(|id| id.parse().ok());
        if self.process.application.is_some() { executor } else { self.process.rank.or(executor) }
    }
}

pub struct Plan {
    /// Each with the folder that it comes from.
    pub members: Vec<(PathBuf, Member)>,
    pub missing: Vec<Missing>,
    unix_ns: u64,
}

impl Plan {
    /// `unreadable` are the folders that should have been candidates.
    pub fn of(mut all: Vec<Candidate>, unreadable: Vec<Missing>, job: &Job) -> Self {
        all.sort_by_cached_key(|one| (one.rank().is_none(), one.rank(), one.process.host.clone(), one.header.unix_ns));
        let aligned = clocks::align(&all);
        let starts = all.iter().zip(&aligned).map(|(one, (offset, _))| i128::from(one.header.monotonic_ns) + offset);
        let zero = starts.min().unwrap_or(0);
        let has_own_ranks = BTreeSet::from_iter(all.iter().filter_map(Candidate::rank)).len() == all.len();
        let (mut members, mut first_device) = (Vec::new(), 0);
        for (index, (name, folder)) in names(&all).into_iter().enumerate() {
            let (one, (offset, clock)) = (&all[index], aligned[index]);
            let rank = one.rank().filter(|_| has_own_ranks).unwrap_or(index as u32);
            let shift_ns = clocks::narrowed(offset - zero);
            let released =
                one.process.executor.as_ref().and_then(|id| job.executors.get(id)).is_some_and(|it| it.released);
            let member = Member { name, folder, rank, shift_ns, clock, first_device, running: one.running, released };
            members.push((one.folder.clone(), member));
            first_device += one.devices;
        }
        let lacks_log = job.application.is_none() && all.iter().any(|one| one.process.application.is_some());
        let cause =
            "without it, executors and tasks that left nothing are unknown; merge the application's whole folder";
        let log = lacks_log.then(|| Missing { name: "the driver's log".into(), cause: cause.into() });
        let missing = [unreadable, Vec::from_iter(log), absent_executors(&all, job), absent_ranks(&all)].concat();
        Self { members, missing, unix_ns: zero.try_into().unwrap_or(0) }
    }

    /// Whether a plan finds by itself that this is missing.
    pub fn notices_itself(missing: &Missing) -> bool {
        ["rank ", "ranks ", "executor ", "the driver's "].iter().any(|start| missing.name.starts_with(start))
    }

    /// The list of members.
    pub fn to_text(&self) -> String {
        let (format, gpuprof) = (gpuprof_format::VERSION, env!("CARGO_PKG_VERSION").into());
        let header = MergedEntry::Header { format, gpuprof, unix_ns: self.unix_ns, members: self.members.len() };
        let members = self.members.iter().map(|(_, member)| MergedEntry::Member(member.clone()));
        let entries = [header].into_iter().chain(members).chain(self.missing.iter().cloned().map(MergedEntry::Missing));
        entries.map(|entry| gpuprof_format::line::encode(&entry)).collect()
    }
}

/// A name and a folder for each, and no two alike.
fn names(all: &[Candidate]) -> Vec<(String, String)> {
    let mut uses = BTreeMap::<_, usize>::new();
    all.iter().for_each(|one| *uses.entry(one.name()).or_default() += 1);
    let mut folders = BTreeMap::<_, usize>::new();
    let name = |one: &Candidate| {
        let name = match one.name() {
            name if uses[&name] > 1 && name != one.place() => format!("{name} ({})", one.place()),
            name => name,
        };
        let words = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        let folder: String = Vec::from_iter(words).join("-").to_lowercase().chars().take(LONGEST_FOLDER).collect();
        match *folders.entry(folder.clone()).and_modify(|earlier| *earlier += 1).or_insert(1) {
            1 => (name, folder),
            nth => (format!("{name} #{nth}"), format!("{folder}_{nth}")),
        }
    };
    all.iter().map(name).collect()
}

fn absent_executors(all: &[Candidate], job: &Job) -> Vec<Missing> {
    let present: BTreeSet<_> = all.iter().filter_map(|one| one.process.executor.as_ref()).collect();
    let absent = job.executors.iter().filter(|(id, executor)| executor.picked && !present.contains(id));
    let cause = |lost: &Option<String>| match lost {
        Some(reason) => format!("Spark lost it ({reason}), and it left no recording that opens"),
        None => "it left no recording that opens; look for gpuprof in its log".into(),
    };
    absent.map(|(id, executor)| Missing { name: format!("executor {id}"), cause: cause(&executor.lost) }).collect()
}

fn absent_ranks(all: &[Candidate]) -> Vec<Missing> {
    let launched = || all.iter().map(|one| &one.process).filter(|process| process.application.is_none());
    let mut present: BTreeSet<_> = launched().filter_map(|process| process.rank).collect();
    present.extend(launched().filter_map(|process| process.world_size).max());
    let (mut missing, mut expected) = (Vec::new(), 0);
    for rank in present {
        let name = match rank - expected {
            0 => None,
            1 => Some(format!("rank {expected}")),
            _ => Some(format!("ranks {expected} to {}", rank - 1)),
        };
        missing.extend(name.map(|name| Missing { name, cause: "no recording that opens was given".into() }));
        expected = rank.saturating_add(1);
    }
    missing
}
