use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use gpuprof_format::flight::{Cut, Dump};
use gpuprof_format::inspection::{Code, CodeId, Metric, StallReason};
use gpuprof_format::journal::{Device, Entry, Header, MAX_LINE, SourceState};
use gpuprof_format::loss::{Loss, Losses};
use gpuprof_format::process::{Checkpoint, ClockReading, Process};
use gpuprof_format::record::NameId;
use gpuprof_format::{BACKLOG_FILE, backlog};

use super::parts::Parts;
use super::{Error, Names, Stacks, unreadable};

/// A damaged header must not cost a search of the names for each of a million patterns.
const MOST_LIMITS: usize = 100;

/// A stretch of time in which recording was on.
#[derive(Debug, Clone, Copy)]
pub struct Capture {
    pub start: u64,
    /// `None` if the program is still running, or died.
    pub stop: Option<u64>,
}

pub struct Finished {
    pub losses: Losses,
    pub segment_bytes: Option<u64>,
}

#[derive(Default)]
pub struct Journal {
    pub header: Header,
    pub names: Names,
    pub stacks: Stacks,
    pub captures: Vec<Capture>,
    /// For the captures of always-on, by their start: the unrecorded time that each also stands for.
    pub slices: BTreeMap<u64, u64>,
    pub devices: BTreeMap<u32, Device>,
    pub code: BTreeMap<CodeId, Code>,
    pub metrics: BTreeMap<NameId, Metric>,
    pub stall_reasons: BTreeMap<NameId, StallReason>,
    pub sources: BTreeMap<String, SourceState>,
    pub notices: Vec<String>,
    /// Set if the recording begins in the middle of a run.
    pub cut: Option<Cut>,
    pub dump: Option<Dump>,
    pub process: Process,
    /// Whether it worked for another application before.
    pub has_rejoined: bool,
    /// Those since the process joined its application.
    pub clock_readings: Vec<ClockReading>,
    pub(super) checkpoint: Option<Checkpoint>,
    pub(super) finished: Option<Finished>,
}

/// Most recordings have none. Opening anything but a plain file might never return.
fn read_backlog(path: &Path) -> Option<Vec<u8>> {
    path.metadata().ok().filter(|found| found.is_file() && found.len() == backlog::FILE_BYTES as u64)?;
    std::fs::read(path).ok()
}

impl Journal {
    /// One of [`gpuprof_format::inspection::feature`].
    pub fn lacks(&self, feature: &str) -> bool {
        self.devices.values().any(|device| device.lacks.iter().any(|lacking| lacking == feature))
    }

    pub(super) fn read(path: &Path, parts: Parts, damage: &mut Vec<String>) -> Result<Self, Error> {
        let backlog = read_backlog(&path.with_file_name(BACKLOG_FILE));
        let file = File::open(path).map_err(unreadable(path))?;
        let written = file.metadata().map_err(unreadable(path))?.len();
        let rest = backlog.and_then(|backlog| backlog::rest(&backlog, written)).unwrap_or_default();
        let mut file = BufReader::new(file.take(written).chain(&rest.bytes[..]).chain(parts));
        let mut next_line = || {
            let mut line = Vec::new();
            file.by_ref().take(MAX_LINE as u64).read_until(b'\n', &mut line).map_err(unreadable(path))?;
            // A last line without its newline is still being written, or was when the program died.
            Ok((line.ends_with(b"\n") || line.len() == MAX_LINE).then_some(line))
        };
        let (mut journal, first) = (Self::default(), next_line()?.unwrap_or_default());
        if let Some((format, writer)) = version_in(&first).filter(|&(format, _)| format > gpuprof_format::VERSION) {
            return Err(Error::TooNew { format, writer });
        }
        let mut damaged_lines = 0;
        while let Some(line) = next_line()? {
            match Entry::from_line(&line) {
                Ok(Some(entry)) => journal.add(entry),
                Ok(None) => {}
                Err(_) => damaged_lines += 1,
            }
        }
        if rest.missing > 0 && journal.finished.is_none() {
            let bytes = rest.missing;
            damage.push(format!("the journal's last {bytes} bytes did not reach the disk, so names may be missing"));
        }
        match (Entry::from_line(&first), journal.captures.first()) {
            (Ok(Some(Entry::Header(header))), _) => journal.header = header,
            (_, Some(capture)) => {
                journal.header.monotonic_ns = capture.start;
                damage.push("the journal's header is damaged, so the date and the agent's options are unknown".into());
            }
            (_, None) => return Err(Error::BadHeader(path.into())),
        }
        if damaged_lines > 0 {
            damage.push(format!("{damaged_lines} lines of the journal are damaged, so names may be missing"));
            journal.distrust_captures();
        }
        Ok(journal)
    }

    /// A mistyped `dump_slow=` looks just like a service that is never slow.
    pub(crate) fn unmatched_limits(&self) -> impl Iterator<Item = String> {
        let limits = self.header.settings.get("dump_slow").into_iter().flat_map(|limits| limits.split(';'));
        let patterns = limits.take(MOST_LIMITS).filter_map(|limit| Some(limit.rsplit_once(':')?.0));
        patterns.filter(|pattern| !self.captures.is_empty() && !self.names.any_matches(pattern)).map(|pattern| {
            format!("dump_slow={pattern} has matched no region; check the name, or make the method one with include=")
        })
    }

    /// For a journal that may lack a start, without which its records would be thrown away.
    pub(super) fn distrust_captures(&mut self) {
        self.captures =
            vec![Capture { start: self.header.monotonic_ns, stop: self.dump.as_ref().map(|dump| dump.time) }];
    }

    /// Leaves out what came before the cut, and counts time from it.
    pub(super) fn begin_at(&mut self, cut: Cut) {
        self.captures.retain(|capture| capture.stop.is_none_or(|stop| stop >= cut.time));
        for capture in self.captures.iter_mut().filter(|capture| capture.start < cut.time) {
            if self.slices.remove(&capture.start).is_some() {
                self.slices.insert(cut.time, 0);
            }
            capture.start = cut.time;
        }
        self.slices = self.slices.split_off(&cut.time);
        let skipped = cut.time.saturating_sub(self.header.monotonic_ns);
        self.header.monotonic_ns += skipped;
        self.header.unix_ns = self.header.unix_ns.saturating_add(skipped);
        if cut.after_drops {
            let text = "records were dropped before the first moment kept, so memory that was freed may count as held";
            self.notices.push(format!("{text}; raise buffer="));
        }
        self.cut = Some(cut);
    }

    fn add(&mut self, entry: Entry) {
        match entry {
            Entry::Header(_) | Entry::Cut(_) => {}
            Entry::Dump(dump) => self.dump = Some(dump),
            Entry::Frame(frame) => drop(self.stacks.frames.insert(frame.id, frame)),
            Entry::Stack { id, frames } => drop(self.stacks.stacks.insert(id, frames)),
            Entry::Name { id, text } => self.names.insert(id, text),
            Entry::Start { time } => {
                self.add(Entry::Stop { time });
                self.captures.push(Capture { start: time, stop: None });
            }
            Entry::Stop { time } => {
                if let Some(capture) = self.captures.last_mut() {
                    capture.stop.get_or_insert(time);
                }
            }
            Entry::Slice { time, skipped_ns } => drop(self.slices.insert(time, skipped_ns)),
            Entry::Device(device) => drop(self.devices.insert(device.id, device)),
            Entry::Code(code) => match self.code.get_mut(&code.id) {
                Some(known) => known.kernels.extend(code.kernels),
                None => drop(self.code.insert(code.id, code)),
            },
            Entry::Metric(metric) => drop(self.metrics.insert(metric.name, metric)),
            Entry::StallReason(reason) => drop(self.stall_reasons.insert(reason.name, reason)),
            Entry::Source(source) => drop(self.sources.insert(source.name.clone(), source)),
            Entry::Notice(text) => self.notices.push(text),
            Entry::Process(process) => {
                self.has_rejoined |= self.process.application.is_some();
                (self.process, self.clock_readings) = (process, Vec::new());
            }
            Entry::Clock(reading) => self.clock_readings.push(reading),
            Entry::Checkpoint(checkpoint) => self.checkpoint = Some(checkpoint),
            Entry::Finished { losses, segment_bytes } => {
                self.finished = Some(Finished { losses: self.losses_of(losses), segment_bytes });
            }
        }
    }

    pub(super) fn losses_of(&mut self, by_key: BTreeMap<String, u64>) -> Losses {
        let mut losses = Losses::default();
        for (key, count) in by_key {
            match Loss::ALL.iter().find(|loss| loss.key() == key) {
                Some(&loss) => losses.add(loss, count),
                None => self.notices.push(format!("a newer gpuprof counted a loss: {key} = {count}")),
            }
        }
        losses
    }
}

/// The format and its writer. A later format may spell the rest of its header in any way.
fn version_in(line: &[u8]) -> Option<(u32, String)> {
    Entry::from_line(line).ok()?;
    let entry: serde_json::Value = serde_json::from_slice(line.splitn(2, |&byte| byte == b' ').nth(1)?).ok()?;
    let header = entry.get("header")?;
    Some((header.get("format")?.as_u64()?.try_into().ok()?, header["gpuprof"].as_str().unwrap_or("").into()))
}
