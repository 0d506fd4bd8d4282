//! Chooses what goes into a dump, and copies it.

use std::io::{self, BufWriter, Write};
use std::os::unix::fs::FileExt;

use gpuprof_format::block::{self, HEADER_BYTES};
use gpuprof_format::flight::{Cut, Dump, cut_file};
use gpuprof_format::inspection::code_file;
use gpuprof_format::journal::Entry;
use gpuprof_format::loss::Losses;
use gpuprof_format::{JOURNAL_FILE, segment_file};

use super::Extent;
use crate::session::Session;
use crate::store::{Folder, LastStart, Segment, Stretch, excerpt};

pub struct Contents {
    /// The first has a cut, or is the store's first, unless the dump begins with `capture`.
    segments: Vec<Segment>,
    capture: Option<LastStart>,
    /// What the first segment holds from before `capture`.
    skipped_bytes: u64,
    journal: Stretch,
    losses: Losses,
}

impl Contents {
    pub fn gather(session: &Session, extent: Extent) -> Result<Self, String> {
        // In this order, the segments have all of the capture so far, and the journal has all their names.
        let last_start = session.captures.last_start();
        let mut segments = session.drain.snapshot()?;
        let (journal, losses) = (session.journal.snapshot(), session.ring.losses());
        let wanted = match extent {
            Extent::Kept => 0,
            Extent::LastCapture => last_start.as_ref().map_or(0, |start| start.time),
            Extent::Since(time) => time,
        };
        let at_cut = segments.iter().rposition(|segment| segment.cut.is_some() && segment.from <= wanted).unwrap_or(0);
        segments.drain(..at_cut);
        let from = segments.first().map_or(0, |first| first.from);
        let capture = last_start.filter(|start| (from..=wanted).contains(&start.time));
        let mut skipped_bytes = 0;
        if let Some(start) = &capture {
            segments.retain(|segment| segment.until >= start.time);
            let skipped = segments.first().map(|first| bytes_before(&first.open(&session.recording)?, start.time));
            skipped_bytes =
                skipped.unwrap_or(Ok(0)).map_err(|error| format!("the recording can't be read: {error}"))?;
        }
        Ok(Self { segments, capture, skipped_bytes, journal, losses })
    }

    fn cut(&self) -> Option<&Stretch> {
        self.segments.first()?.cut.as_ref().filter(|_| self.capture.is_none())
    }

    fn segment_bytes(&self) -> u64 {
        self.segments.iter().map(|segment| segment.bytes).sum::<u64>() - self.skipped_bytes
    }

    /// Without the modules of GPU code, which `code_size` limits.
    pub fn bytes(&self) -> u64 {
        self.segment_bytes() + self.cut().map_or(0, Stretch::size) + self.journal.size()
    }

    /// Leaves out the oldest segments, if it has to and can.
    pub fn fit_into(&mut self, bytes: u64) -> Result<(), String> {
        while self.bytes() > bytes {
            if self.segments.get(1).is_none_or(|next| next.cut.is_none()) {
                let megabytes = self.bytes().div_ceil(1 << 20);
                return Err(format!("the dump would take {megabytes}MB; raise dump_disk=, or keep less with keep="));
            }
            self.segments.remove(0);
            (self.capture, self.skipped_bytes) = (None, 0);
        }
        Ok(())
    }

    pub fn write(&self, session: &Session, dump: &Dump, into: &Folder) -> io::Result<()> {
        // A cut is found by its segment, so there is one even if nothing was recorded.
        let mut out = into.create(&segment_file(1))?;
        for (number, segment) in (1..).zip(&self.segments) {
            let mut blocks = segment.open(&session.recording)?;
            match number {
                1 => blocks.start = self.skipped_bytes,
                _ => out = into.create(&segment_file(number))?,
            }
            copy(blocks, &mut out)?;
        }
        let mut from = 0;
        if let Some(LastStart { time, losses }) = &self.capture {
            let cut = Cut { time: *time, losses: losses.passing(), ..Cut::default() };
            into.create(&cut_file(1))?.write_all(Entry::Cut(cut).to_line().as_bytes())?;
            from = *time;
        } else if let Some(cut) = self.cut() {
            copy(cut.clone(), &mut into.create(&cut_file(1))?)?;
            from = self.segments[0].from;
        }

        let mut journal = BufWriter::new(into.create(JOURNAL_FILE)?);
        let excerpt = excerpt::copy(&self.journal, from..=dump.time, &mut journal)?;
        for name in excerpt.code.into_iter().map(code_file) {
            io::copy(&mut session.recording.read(&name)?, &mut into.create(&name)?)?;
        }
        let finished = Entry::Finished { losses: self.losses.by_key(), segment_bytes: Some(self.segment_bytes()) };
        let stop = excerpt.is_open.then_some(Entry::Stop { time: dump.time });
        for entry in stop.into_iter().chain([Entry::Dump(dump.clone()), finished]) {
            journal.write_all(entry.to_line().as_bytes())?;
        }
        journal.flush()
    }
}

fn copy(from: Stretch, to: &mut impl Write) -> io::Result<()> {
    io::copy(&mut io::BufReader::with_capacity(256 * 1024, from), to).map(drop)
}

/// The length of the blocks that were sealed before `time`.
fn bytes_before(segment: &Stretch, time: u64) -> io::Result<u64> {
    let (mut offset, mut header) = (0, [0; HEADER_BYTES]);
    while offset < segment.end {
        segment.file.read_exact_at(&mut header, offset)?;
        if block::times(&header).map_err(io::Error::other)?.sealed >= time {
            break;
        }
        offset += block::block_len(&header).map_err(io::Error::other)? as u64;
    }
    Ok(offset.min(segment.end))
}
