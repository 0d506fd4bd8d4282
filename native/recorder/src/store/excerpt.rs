//! Copies a journal without what is out of date: captures outside a window, and sources' earlier states.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::ops::RangeInclusive;
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use gpuprof_format::inspection::CodeId;
use gpuprof_format::journal::Entry;

/// A part of a file that others go on appending to, or have deleted.
#[derive(Clone)]
pub struct Stretch {
    pub file: Arc<File>,
    pub start: u64,
    pub end: u64,
}

impl Stretch {
    pub fn whole(file: File) -> io::Result<Self> {
        Ok(Self { end: file.metadata()?.len(), start: 0, file: file.into() })
    }

    pub fn size(&self) -> u64 {
        self.end - self.start
    }
}

impl Read for Stretch {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let wanted = self.size().min(buffer.len() as u64) as usize;
        let read = self.file.read_at(&mut buffer[..wanted], self.start)?;
        self.start += read as u64;
        Ok(read)
    }
}

#[derive(Default)]
pub struct Excerpt {
    /// Whether its last capture has no stop.
    pub is_open: bool,
    pub code: Vec<CodeId>,
}

fn each_line(journal: &Stretch, mut visit: impl FnMut(&[u8], Option<Entry>) -> io::Result<()>) -> io::Result<()> {
    let (mut lines, mut line) = (BufReader::new(journal.clone()), Vec::new());
    while lines.read_until(b'\n', &mut line)? > 0 {
        visit(&line, Entry::from_line(&line).ok().flatten())?;
        line.clear();
    }
    Ok(())
}

pub fn copy(journal: &Stretch, window: RangeInclusive<u64>, out: &mut impl Write) -> io::Result<Excerpt> {
    let (from, until) = window.into_inner();
    // That of the capture in which the window begins, if it begins in one.
    let mut first_start = from;
    each_line(journal, |_, entry| {
        match entry {
            Some(Entry::Start { time }) if time < from => first_start = time,
            Some(Entry::Stop { time }) if time < from => first_start = from,
            _ => {}
        }
        Ok(())
    })?;
    let (mut excerpt, mut sources) = (Excerpt::default(), BTreeMap::new());
    each_line(journal, |line, entry| {
        match entry {
            Some(Entry::Slice { time, .. } | Entry::Start { time } | Entry::Stop { time })
                if !(first_start..=until).contains(&time) =>
            {
                return Ok(());
            }
            Some(Entry::Finished { .. } | Entry::Checkpoint(_)) => return Ok(()),
            Some(Entry::Source(source)) => {
                sources.insert(source.name, line.to_vec());
                return Ok(());
            }
            Some(Entry::Start { .. }) => excerpt.is_open = true,
            Some(Entry::Stop { .. }) => excerpt.is_open = false,
            Some(Entry::Code(code)) if !excerpt.code.contains(&code.id) => excerpt.code.push(code.id),
            _ => {}
        }
        out.write_all(line)
    })?;
    sources.values().try_for_each(|line| out.write_all(line))?;
    Ok(excerpt)
}
