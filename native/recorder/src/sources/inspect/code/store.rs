//! Which modules are known, and which of them are in the recording.

use std::hash::BuildHasher;
use std::io::{self, Write};

use foldhash::quality::FixedState;
use foldhash::{HashMap, HashSet};
use gpuprof_format::inspection::{Code, CodeId, code_file};
use gpuprof_format::journal::MAX_LINE;
use gpuprof_format::text::prefix;

use super::kernels::functions;
use super::spool::{Place, Spool};
use crate::store::{Folder, Owner};

/// The names in one journal entry. With one more, and every byte escaped, they still fit a line.
const ENTRY_BYTES: usize = MAX_LINE / 8;

pub struct Limits {
    pub kept_bytes: u64,
    pub spool_bytes: u64,
    pub modules: usize,
}

pub enum Answer {
    Kept(CodeId),
    /// The entries for the journal: at least one.
    JustKept(Vec<Code>),
    OverCap,
    Unknown,
    /// With the words for the user, the first time.
    NotWritten(Option<String>),
    /// One of the three above was the answer for this module before.
    AlreadyCounted,
}

struct Known {
    content: u64,
    place: Place,
    fate: Fate,
}

#[derive(Clone, Copy)]
enum Fate {
    SetAside,
    Kept(CodeId),
    Refused,
}

pub struct Store<'a> {
    folder: &'a Folder,
    limits: Limits,
    spool: Option<Spool>,
    /// Where each loaded module's bytes were last seen, since CUPTI tells of one at every sampled launch.
    loads: HashMap<u32, (usize, usize)>,
    /// By the checksum's low half, which is all that instruction counts give.
    known: HashMap<u32, Vec<Known>>,
    unknown: HashSet<u32>,
    /// For the checksums that several modules share: the place in that list of the one with a function.
    told_apart: HashMap<(u32, String), Option<usize>>,
    kept_bytes: u64,
    last_id: CodeId,
    has_complained: bool,
}

impl<'a> Store<'a> {
    pub fn new(folder: &'a Folder, limits: Limits) -> Self {
        let (loads, known, unknown, told_apart) = Default::default();
        let (spool, kept_bytes, last_id, has_complained) = (None, 0, 0, false);
        Self { folder, limits, spool, loads, known, unknown, told_apart, kept_bytes, last_id, has_complained }
    }

    /// Sets a module aside unless its content is known. Returns the first problem, as words for the user.
    pub fn offer(&mut self, id: u32, code: &[u8], checksum: impl FnOnce(&[u8]) -> Option<u64>) -> Option<String> {
        if self.loads.len() >= self.limits.modules {
            self.loads.clear();
        }
        let seen_at = (code.as_ptr() as usize, code.len());
        if self.loads.insert(id, seen_at) == Some(seen_at) {
            return None;
        }
        let (crc, content) = (checksum(code)? as u32, FixedState::default().hash_one(code));
        if self.known.get(&crc).is_some_and(|known| known.iter().any(|known| known.content == content)) {
            return None;
        }
        match self.set_aside(code) {
            Ok(place) => {
                self.known.entry(crc).or_default().push(Known { content, place, fate: Fate::SetAside });
                self.told_apart.retain(|(shared, _), _| *shared != crc);
                None
            }
            Err(cause) => self.complain(cause),
        }
    }

    pub fn forget_load(&mut self, id: u32) {
        self.loads.remove(&id);
    }

    fn set_aside(&mut self, code: &[u8]) -> Result<Place, String> {
        let Limits { spool_bytes, modules, .. } = self.limits;
        let spool = match &mut self.spool {
            Some(spool) => spool,
            none => none.insert(Spool::create(self.folder).map_err(unwritable)?),
        };
        if self.known.len() >= modules {
            return Err(format!("the program has loaded {modules} different modules; record a shorter run"));
        }
        if spool.bytes + code.len() as u64 > spool_bytes {
            let megabytes = spool_bytes >> 20;
            return Err(format!(
                "the program has loaded {megabytes}MB of code; set a larger code_size=, or with CUDA set CUDA_MODULE_LOADING=LAZY"
            ));
        }
        spool.append(code).map_err(unwritable)
    }

    fn complain(&mut self, cause: String) -> Option<String> {
        let is_first = !std::mem::replace(&mut self.has_complained, true);
        is_first.then(|| format!("some kernels may have no source lines, because {cause}"))
    }

    /// Puts into the recording the module that has this checksum and this function.
    pub fn keep(&mut self, crc: u64, function: &str) -> Answer {
        let key = crc as u32;
        let Some(index) = self.find(key, function) else {
            let is_new = self.unknown.len() < self.limits.modules && self.unknown.insert(key);
            return if is_new { Answer::Unknown } else { Answer::AlreadyCounted };
        };
        let Known { place, fate, .. } = self.known[&key][index];
        let (fate, answer) = match fate {
            Fate::Kept(id) => return Answer::Kept(id),
            Fate::Refused => return Answer::AlreadyCounted,
            Fate::SetAside if self.kept_bytes + place.length as u64 > self.limits.kept_bytes => {
                (Fate::Refused, Answer::OverCap)
            }
            Fate::SetAside => match self.save(crc, place) {
                Ok(entries) => (Fate::Kept(self.last_id), Answer::JustKept(entries)),
                Err(error) => (Fate::Refused, Answer::NotWritten(self.complain(unwritable(error)))),
            },
        };
        self.known.entry(key).or_default()[index].fate = fate;
        answer
    }

    /// `None` also if several modules fit: the wrong one would give wrong lines.
    fn find(&mut self, crc: u32, function: &str) -> Option<usize> {
        let (known, spool) = (self.known.get(&crc)?, self.spool.as_ref()?);
        if known.len() == 1 {
            return Some(0);
        }
        let has_function = |index: &usize| {
            spool.read(known[*index].place).is_ok_and(|code| functions(&code).iter().any(|(name, _)| *name == function))
        };
        *self.told_apart.entry((crc, function.into())).or_insert_with(|| {
            let mut fitting = (0..known.len()).filter(has_function);
            fitting.next().filter(|_| fitting.next().is_none())
        })
    }

    fn save(&mut self, crc: u64, place: Place) -> io::Result<Vec<Code>> {
        let code = self.spool.as_ref().ok_or(io::ErrorKind::NotFound)?.read(place)?;
        let (id, bytes) = (self.last_id + 1, code.len() as u64);
        let partial = format!("{}.partial", code_file(id));
        let written = self.folder.create(&partial).and_then(|mut file| file.write_all(&code));
        written
            .and_then(|()| self.folder.rename(&partial, &code_file(id)))
            .inspect_err(|_| self.folder.remove(&partial))?;
        (self.last_id, self.kept_bytes) = (id, self.kept_bytes + bytes);
        let kernels = functions(&code).into_iter().filter_map(|(name, is_kernel)| is_kernel.then_some(name));
        Ok(entries(Code { id, bytes, checksum: format!("{crc:08x}"), kernels: Vec::new() }, kernels))
    }
}

fn unwritable(error: io::Error) -> String {
    format!("their code could not be written ({error}); make room on the disk")
}

fn entries<'a>(head: Code, kernels: impl Iterator<Item = &'a str>) -> Vec<Code> {
    let (mut entries, mut entry, mut bytes) = (Vec::new(), head.clone(), 0);
    for name in kernels.map(|name| prefix(name, Owner::Gpu.longest_name())) {
        if bytes > ENTRY_BYTES {
            entries.push(std::mem::replace(&mut entry, head.clone()));
            bytes = 0;
        }
        bytes += name.len() + 1;
        entry.kernels.push(name.into());
    }
    entries.push(entry);
    entries
}

#[cfg(test)]
mod tests {
    use gpuprof_format::journal::Entry;

    use super::*;

    fn with_store(spool_bytes: u64, modules: usize, test: impl FnOnce(&mut Store<'_>, &std::path::Path)) {
        let scratch = tempfile::tempdir().unwrap();
        let folder = Folder::open(scratch.path()).unwrap();
        test(&mut Store::new(&folder, Limits { kept_bytes: 1 << 20, spool_bytes, modules }), scratch.path());
    }

    fn offer(store: &mut Store<'_>, id: u32, code: &[u8]) -> Option<String> {
        store.offer(id, code, |code| Some(code[0].into()))
    }

    #[test]
    fn a_full_spool_is_told_of_once_and_still_takes_what_fits() {
        with_store(10, 100, |store, _| {
            assert_eq!(offer(store, 1, &[1; 8]), None);
            assert!(offer(store, 2, &[2; 8]).unwrap().contains("CUDA_MODULE_LOADING"));
            assert_eq!((offer(store, 3, &[3; 8]), offer(store, 4, &[4; 2])), (None, None));
            assert!(matches!(store.keep(2, "f"), Answer::Unknown));
            assert!(matches!(store.keep(2, "g"), Answer::AlreadyCounted));
            assert!(matches!(store.keep(4, "f"), Answer::JustKept(_)));
        });
    }

    #[test]
    fn the_number_of_modules_is_capped() {
        with_store(100, 2, |store, _| {
            let problems = [1, 2, 3].map(|id| offer(store, id, &[id as u8]).is_some());
            assert_eq!(problems, [false, false, true]);
        });
    }

    #[test]
    fn a_checksum_of_64_bits_finds_the_same_module_as_its_low_half() {
        with_store(100, 100, |store, _| {
            store.offer(1, b"code", |_| Some(0xabcd_0000_0007));
            assert!(matches!(store.keep(0xabcd_0000_0007, "f"), Answer::JustKept(_)));
            assert!(matches!(store.keep(7, "f"), Answer::Kept(1)));
        });
    }

    #[test]
    fn a_module_that_cannot_be_written_leaves_no_file_and_uses_no_id() {
        with_store(100, 100, |store, folder| {
            assert_eq!([1, 2].map(|id| offer(store, id, &[id as u8])), [None, None]);
            let obstacle = folder.join(code_file(1));
            std::fs::create_dir(&obstacle).unwrap();
            assert!(matches!(store.keep(1, "f"), Answer::NotWritten(Some(_))));
            std::fs::remove_dir(obstacle).unwrap();
            assert_eq!(folder.read_dir().unwrap().count(), 0);
            assert!(matches!(store.keep(2, "f"), Answer::JustKept(entries) if entries[0].id == 1));
        });
    }

    #[test]
    fn many_long_names_are_spread_over_entries_that_each_fit_a_line() {
        let name = "\u{1}".repeat(40_000);
        let entries = entries(Code::default(), std::iter::repeat_n(name.as_str(), 50));
        assert_eq!(entries.iter().map(|entry| entry.kernels.len()).sum::<usize>(), 50);
        assert!(entries.into_iter().all(|entry| Entry::Code(entry).to_line().len() <= MAX_LINE));
    }
}
