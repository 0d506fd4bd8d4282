//! Finds the segments, which a running flight recorder may be deleting, and the cut that they begin with.

use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, Read};
use std::mem;
use std::path::{Path, PathBuf};

use gpuprof_format::flight::{Cut, cut_file};
use gpuprof_format::journal::{Entry, MAX_LINE};
use gpuprof_format::{segment_file, segment_number};

use super::segment::SegmentReader;

/// The oldest are held open, since they are the next to be deleted.
const HELD_OPEN: usize = 32;
const START_UNKNOWN: &str = "what was open and live at the start is unknown";

#[derive(Default)]
pub struct Segment {
    pub number: u32,
    pub path: PathBuf,
    held: Option<File>,
    /// Where its blocks begin.
    pub start: u64,
    /// At the time of opening. What a running program adds later may use names that we haven't read.
    pub len: u64,
    /// Whether the segment before it is missing.
    pub follows_gap: bool,
}

/// Opening anything else, such as a FIFO, might never return.
pub fn open_plain_file(path: &Path) -> io::Result<File> {
    if path.metadata()?.is_file() { File::open(path) } else { Err(io::Error::other("not a plain file")) }
}

impl Segment {
    fn find(path: PathBuf, hold: bool) -> io::Result<Self> {
        let file = open_plain_file(&path)?;
        Ok(Self { path, len: file.metadata()?.len(), held: hold.then_some(file), ..Self::default() })
    }

    pub fn open(&self) -> io::Result<File> {
        self.held.as_ref().map_or_else(|| open_plain_file(&self.path), File::try_clone)
    }
}

#[derive(Default)]
pub struct Files {
    pub cut: Option<Cut>,
    /// The cut's blocks.
    pub restated: Option<Segment>,
    pub segments: Vec<Segment>,
}

impl Files {
    pub fn list(folder: &Path, damage: &mut Vec<String>) -> io::Result<Self> {
        let mut found = Vec::new();
        for entry in folder.read_dir()? {
            let entry = entry?;
            found.extend(entry.file_name().to_str().and_then(segment_number).map(|number| (number, entry.path())));
        }
        found.sort();
        let (mut segments, mut cut, mut expected) = (Vec::new(), None, 1);
        for (number, path) in found {
            // A segment is deleted before its cut, so in this order one that opens is never without it.
            if segments.is_empty() {
                cut = Some(Segment::find(folder.join(cut_file(number)), true));
                cut.take_if(|cut| cut.as_ref().is_err_and(|error| error.kind() == ErrorKind::NotFound));
            }
            match Segment::find(path.clone(), segments.len() < HELD_OPEN) {
                Err(error) if error.kind() == ErrorKind::NotFound && !path.is_symlink() => {
                    (segments, cut) = (Vec::new(), None);
                }
                Err(error) => damage.push(format!("{} can't be read ({error})", segment_file(number))),
                Ok(segment) => {
                    let follows_gap = number > expected && !(segments.is_empty() && cut.is_some());
                    damage.extend(follows_gap.then(|| gap_before(number, segments.is_empty())));
                    segments.push(Segment { number, follows_gap, ..segment });
                    expected = number.saturating_add(1);
                }
            }
        }
        if put_in_order(&mut segments) {
            damage.push("the segments' names are not in the order of their times, so the times decide".into());
        }
        let mut restated = match cut {
            None => return Ok(Self { segments, ..Self::default() }),
            Some(Ok(restated)) => restated,
            Some(Err(error)) => {
                damage.push(format!("the first cut can't be read ({error}), so {START_UNKNOWN}"));
                return Ok(Self { segments, ..Self::default() });
            }
        };
        let mut line = Vec::new();
        BufReader::new(restated.open()?.take(MAX_LINE as u64)).read_until(b'\n', &mut line)?;
        let Ok(Some(Entry::Cut(cut))) = Entry::from_line(&line) else {
            let name = restated.path.file_name().unwrap_or_default().display();
            damage.push(format!("{name} is damaged, so {START_UNKNOWN}"));
            return Ok(Self { segments, ..Self::default() });
        };
        restated.start = line.len() as u64;
        Ok(Self { cut: Some(cut), restated: Some(restated), segments })
    }
}

fn gap_before(number: u32, is_first: bool) -> String {
    let or_cut = if is_first { format!(", and so is {}", cut_file(number)) } else { String::new() };
    format!("what comes before {} is missing{or_cut}; copy the whole folder again", segment_file(number))
}

/// Returns whether any had to move. One whose first block can't be read keeps its place.
fn put_in_order(segments: &mut [Segment]) -> bool {
    if segments.len() < 2 {
        return false;
    }
    let first_time = |segment| SegmentReader::open(segment).ok()?.first_time();
    let mut known: Vec<_> = (0..segments.len()).filter_map(|at| Some((first_time(&segments[at])?, at))).collect();
    if known.is_sorted() {
        return false;
    }
    let places: Vec<_> = known.iter().map(|&(_, at)| at).collect();
    known.sort_unstable();
    let sorted: Vec<_> = known.into_iter().map(|(_, at)| mem::take(&mut segments[at])).collect();
    places.into_iter().zip(sorted).for_each(|(at, segment)| segments[at] = segment);
    true
}
