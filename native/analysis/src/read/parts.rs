//! A file that was stored in numbered parts, read as one.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use gpuprof_format::process::{journal_part_file, journal_part_number};

use super::files::open_plain_file;

pub struct Naming {
    pub first: u32,
    pub file: fn(u32) -> String,
    pub number: fn(&str) -> Option<u32>,
}

pub const JOURNAL_PARTS: Naming = Naming { first: 2, file: journal_part_file, number: journal_part_number };

/// There may be thousands, so only one is open.
pub struct Parts {
    open: Option<File>,
    rest: std::vec::IntoIter<PathBuf>,
}

impl Parts {
    pub fn list(folder: &Path, naming: Naming, damage: &mut Vec<String>) -> io::Result<Self> {
        let mut found = Vec::new();
        for entry in folder.read_dir()? {
            let entry = entry?;
            let number = entry.file_name().to_str().and_then(naming.number).filter(|&number| number >= naming.first);
            found.extend(number.map(|number| (number, entry.path())).filter(|(_, path)| path.is_file()));
        }
        found.sort();
        let absent = (naming.first..).zip(&found).find(|(expected, (number, _))| number > expected);
        damage.extend(
            absent.map(|(number, _)| format!("{} is missing; copy the whole folder again", (naming.file)(number))),
        );
        Ok(Self { open: None, rest: Vec::from_iter(found.into_iter().map(|(_, path)| path)).into_iter() })
    }
}

impl Read for Parts {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let read = self.open.as_mut().map_or(Ok(0), |file| file.read(buffer))?;
            if read > 0 || buffer.is_empty() {
                return Ok(read);
            }
            let Some(next) = self.rest.next() else { return Ok(0) };
            self.open = Some(open_plain_file(&next)?);
        }
    }
}
