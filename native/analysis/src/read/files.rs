//! Finds the segments, which a running flight recorder may be deleting, and the cut that they begin with.

use std::fs::File;
use std::io::{self, BufRead, BufReader, ErrorKind, Read};
use std::path::{Path, PathBuf};

use gpuprof_format::flight::{Cut, cut_file};
use gpuprof_format::journal::{Entry, MAX_LINE};
use gpuprof_format::segment_number;

/// The oldest are held open, since they are the next to be deleted.
const HELD_OPEN: usize = 32;

pub struct Segment {
    pub path: PathBuf,
    held: Option<File>,
    /// Where its blocks begin.
    pub start: u64,
    /// At the time of opening. What a running program adds later may use names that we haven't read.
    pub len: u64,
}

impl Segment {
    fn find(path: PathBuf, hold: bool) -> io::Result<Self> {
        // Opening anything but a plain file might never return.
        let held = (hold && path.metadata()?.is_file()).then(|| File::open(&path)).transpose()?;
        let len = held.as_ref().map_or_else(|| path.metadata(), File::metadata)?.len();
        Ok(Self { path, held, start: 0, len })
    }

    pub fn open(&self) -> io::Result<File> {
        self.held.as_ref().map_or_else(|| File::open(&self.path), File::try_clone)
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
        let (mut segments, mut cut) = (Vec::new(), None);
        for (number, path) in found {
            // A segment is deleted before its cut, so in this order one that opens is never without it.
            if segments.is_empty() {
                cut = Segment::find(folder.join(cut_file(number)), true).ok();
            }
            match Segment::find(path, segments.len() < HELD_OPEN) {
                Err(error) if error.kind() == ErrorKind::NotFound => (segments, cut) = (Vec::new(), None),
                segment => segments.push(segment?),
            }
        }
        let Some(mut restated) = cut else { return Ok(Self { segments, ..Self::default() }) };
        let mut line = Vec::new();
        if let Some(file) = &restated.held {
            BufReader::new(file.take(MAX_LINE as u64)).read_until(b'\n', &mut line)?;
        }
        let Ok(Some(Entry::Cut(cut))) = Entry::from_line(&line) else {
            let name = restated.path.file_name().unwrap_or_default().display();
            damage.push(format!("{name} is damaged, so what was open and live at the start is unknown"));
            return Ok(Self { segments, ..Self::default() });
        };
        restated.start = line.len() as u64;
        Ok(Self { cut: Some(cut), restated: Some(restated), segments })
    }
}
