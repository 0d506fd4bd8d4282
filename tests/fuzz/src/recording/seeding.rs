//! The first plans: excerpts of the stored recordings, and a scene with what those lack.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::ops::ControlFlow;
use std::path::Path;

use gpuprof_analysis::read::{Item, Recording};
use gpuprof_format::JOURNAL_FILE;
use gpuprof_format::journal::Entry;
use gpuprof_format::record::{Cursor, MAX_RECORD, Record, ThreadId};
use prost::encoding::decode_varint;

use super::readers::READERS;
use super::scene;

const EXCERPT: usize = 120;
const OF_EACH_KIND: usize = 12;

/// The numbers of a `record` line.
#[derive(Clone)]
pub struct Numbers(Vec<u64>);

impl Numbers {
    pub fn of(thread: ThreadId, time: u64, record: Record<'_>) -> Self {
        let mut room = [0; MAX_RECORD];
        let len = Cursor::default().encode(time, record, &mut room);
        let mut raw = Cursor::default().next(&mut &room[..len]).unwrap().unwrap();
        let head = [raw.kind.into(), thread.into(), time, raw.correlation.into()];
        Self(head.into_iter().chain(std::iter::from_fn(|| decode_varint(&mut raw.fields).ok())).collect())
    }

    pub fn line(&self) -> String {
        self.0.iter().fold("record".into(), |line, number| format!("{line} {number}"))
    }
}

pub fn seeds() -> Vec<Vec<u8>> {
    let mut folders: Vec<_> = fs::read_dir(super::examples()).unwrap().map(|entry| entry.unwrap().path()).collect();
    folders.sort();
    let plans = folders.iter().filter(|folder| folder.is_dir()).flat_map(|folder| excerpts(folder));
    scene::plans().into_iter().chain(plans).flat_map(|plan| with_readers(plan, READERS)).collect()
}

pub fn with_readers(plan: String, readers: u64) -> impl Iterator<Item = Vec<u8>> {
    (0..readers).map(move |reader| format!("{plan}\nread {reader} 0").into_bytes())
}

/// A stretch from the middle, and the first few records of each kind.
pub fn excerpts(folder: &Path) -> [String; 2] {
    let (recording, mut all) = (Recording::open(folder).unwrap(), Vec::new());
    let keep = |item: Item<'_>| {
        if let Item::Record { time, thread, record } = item {
            all.push(Numbers::of(thread, time, record));
        }
    };
    recording.replay(&mut |_| ControlFlow::Continue(()), keep).unwrap();
    all.sort_by_key(|record| record.0[2]);
    let mut seen = BTreeMap::<u64, usize>::new();
    let is_early =
        |record: &&Numbers| *seen.entry(record.0[0]).and_modify(|count| *count += 1).or_default() < OF_EACH_KIND;
    let journal = fs::read_to_string(recording.folder.join(JOURNAL_FILE)).unwrap();
    let entries: Vec<_> = journal.lines().filter_map(|line| Entry::from_line(line.as_bytes()).unwrap()).collect();
    [all.iter().skip(all.len() / 2).take(EXCERPT).collect(), all.iter().filter(is_early).collect()]
        .map(|records: Vec<_>| plan(&entries, &records))
}

/// With only the entries that the records may refer to.
fn plan(entries: &[Entry], records: &[&Numbers]) -> String {
    let used: BTreeSet<u64> = records.iter().flat_map(|record| &record.0[4..]).copied().collect();
    let (is_used, mut lines, mut frames) = (|id: u32| used.contains(&id.into()), Vec::new(), BTreeSet::new());
    // A stack comes after its frames.
    for mut entry in entries.iter().rev().cloned() {
        let is_kept = match &mut entry {
            Entry::Name { id, text } => {
                *text = gpuprof_format::text::prefix(text, 100).into();
                is_used(*id)
            }
            Entry::Stack { id, frames: own } if is_used(*id) && frames.len() < 12 => {
                own.truncate(4);
                frames.extend(own.iter().copied());
                true
            }
            Entry::Stack { .. } | Entry::Finished { .. } => false,
            Entry::Frame(frame) => frames.contains(&frame.id),
            Entry::Metric(metric) => is_used(metric.name),
            Entry::StallReason(reason) => is_used(reason.name),
            Entry::Code(code) => {
                lines.push(format!("code {}", code.id));
                true
            }
            _ => true,
        };
        lines.extend(is_kept.then(|| serde_json::to_string(&entry).unwrap()));
    }
    lines.into_iter().rev().chain(records.iter().map(|record| record.line())).collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use gpuprof_format::record::RawRecord;

    use super::*;

    #[test]
    fn the_scene_has_every_kind_of_record_and_reads_without_damage() {
        let text = scene::plans().remove(0);
        let blank = |kind| RawRecord { time: 0, thread: 0, correlation: 0, kind, fields: &[] }.decode().unwrap();
        for kind in (0..=u8::MAX).filter(|&kind| !matches!(blank(kind), None | Some(Record::Switch { .. }))) {
            assert!(text.contains(&format!("record {kind} ")), "add {:?} to the scene", blank(kind));
        }
        let folder = super::super::build::Plan::of(&text).save();
        let report = gpuprof_analysis::report::Report::of(&Recording::open(folder.path()).unwrap(), &mut drop).unwrap();
        assert!(report.losses.iter().all(|loss| loss.key != "damaged_blocks"));
        assert!(report.regions.iter().any(|region| region.name == "step" && region.gpu_ns > 0));
    }
}
