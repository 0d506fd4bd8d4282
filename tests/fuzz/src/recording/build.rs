//! Turns a plan into files.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::mem;
use std::sync::LazyLock;

use gpuprof_analysis::filter::Filter;
use gpuprof_format::block::{BlockBuilder, Run, Times};
use gpuprof_format::flight::cut_file;
use gpuprof_format::inspection::code_file;
use gpuprof_format::journal::Entry;
use gpuprof_format::record::Cursor;
use gpuprof_format::ring::{CHUNK_BYTES, ChunkState, Layout};
use gpuprof_format::{JOURNAL_FILE, RING_FILE, segment_file, segment_number};
use prost::encoding::encode_varint;
use tempfile::TempDir;

/// Past the deepest nesting, and still quick.
const MOST_RECORDS: usize = 2500;
const MOST_FIELDS: usize = 1500;
const RING_CHUNKS: u64 = 2;
const FIRST_CORRELATED_KIND: u8 = 64;

pub static CODE: LazyLock<Vec<u8>> = LazyLock::new(|| {
    std::fs::read(super::examples().join("kernels-instructions-and-samples/recording").join(code_file(1))).unwrap()
});

thread_local! {
    static BUILDER: RefCell<BlockBuilder> = RefCell::new(BlockBuilder::new().unwrap());
}

/// Its name is in digits, as random letters can spell NaN in an output.
pub fn empty_folder() -> TempDir {
    tempfile::Builder::new().prefix(&fastrand::u64(..).to_string()).rand_bytes(0).tempdir().unwrap()
}

#[derive(Clone)]
struct Pending {
    kind: u8,
    at: Cursor,
    fields: Vec<u8>,
}

impl Pending {
    fn append_to(&self, records: &mut Vec<u8>, cursor: &mut Cursor) {
        let zigzag = |number: i64| ((number << 1) ^ (number >> 63)) as u64;
        let mut body = Vec::new();
        encode_varint(zigzag(self.at.time.wrapping_sub(cursor.time) as i64), &mut body);
        cursor.time = self.at.time;
        if self.kind >= FIRST_CORRELATED_KIND {
            encode_varint(zigzag(i64::from(self.at.correlation.wrapping_sub(cursor.correlation) as i32)), &mut body);
            cursor.correlation = self.at.correlation;
        }
        body.extend(&self.fields);
        records.extend([self.kind, u8::MAX]);
        records.extend((body.len() as u16).to_le_bytes());
        records.extend(body);
    }
}

#[derive(Default)]
pub struct Plan {
    files: BTreeMap<String, Vec<u8>>,
    pub filter: Filter,
    pub reader: u64,
    pub variant: u64,
    pending: Vec<Pending>,
    records: usize,
    /// With the thread of each.
    runs: Vec<(u32, Vec<u8>)>,
    target: String,
}

impl Plan {
    pub fn of(text: &str) -> Self {
        let mut plan = Self { target: segment_file(1), ..Self::default() };
        text.lines().for_each(|line| plan.add(line));
        plan.seal_the_rest();
        plan
    }

    pub fn save(&self) -> TempDir {
        let folder = empty_folder();
        self.files.iter().for_each(|(name, bytes)| std::fs::write(folder.path().join(name), bytes).unwrap());
        folder
    }

    fn add(&mut self, line: &str) {
        let (word, rest) = line.split_once(' ').unwrap_or((line, ""));
        let numbers: Vec<u64> = rest.split(' ').map(|number| number.parse().unwrap_or(0)).collect();
        let [first, second, third, fourth] = [0, 1, 2, 3].map(|place| numbers.get(place).copied().unwrap_or(0));
        match word {
            _ if word.starts_with('{') => self.add_entry(line),
            "record" => {
                let mut fields = Vec::new();
                numbers.iter().skip(4).take(MOST_FIELDS).for_each(|&number| encode_varint(number, &mut fields));
                let at = Cursor { time: third, thread: second as u32, correlation: fourth as u32 };
                self.push(Pending { kind: first as u8, at, fields });
            }
            "again" => self.repeat(first, second),
            "bytes" => self.runs.push((1, numbers.iter().map(|&byte| byte as u8).collect())),
            "block" => self.seal(Times { watermark: first, sealed: second }),
            "ring" => self.leave_in_ring((first % RING_CHUNKS) as usize, second as u32),
            "segment" => self.target = segment_file(first as u32),
            "cut" => self.target = cut_file(first as u32),
            "code" => drop(self.files.insert(code_file(first as u32 % 4), CODE.clone())),
            "poke" | "truncate" | "remove" => self.damage(word, first, second, third),
            "time" => self.filter.time = Some(first..second).filter(|time| !time.is_empty()),
            "steps" => self.filter.steps = Some(first..=second).filter(|steps| !steps.is_empty()),
            "region" => self.filter.regions.push(rest.into()),
            "read" => (self.reader, self.variant) = (first, second),
            _ => {}
        }
    }

    fn file(&mut self, name: &str) -> &mut Vec<u8> {
        self.files.entry(name.into()).or_default()
    }

    fn add_entry(&mut self, json: &str) {
        let Ok(mut entry) = serde_json::from_str::<Entry>(json) else { return };
        if let Entry::Finished { segment_bytes: Some(bytes @ 0), .. } = &mut entry {
            self.seal_the_rest();
            let segments = self.files.iter().filter(|(name, _)| segment_number(name).is_some());
            *bytes = segments.map(|(_, segment)| segment.len() as u64).sum();
        }
        let name = if matches!(entry, Entry::Cut(_)) { self.target.clone() } else { JOURNAL_FILE.into() };
        self.file(&name).extend(entry.to_line().bytes());
    }

    fn push(&mut self, record: Pending) {
        self.records += 1;
        self.pending.extend((self.records <= MOST_RECORDS).then_some(record));
    }

    fn repeat(&mut self, times: u64, period: u64) {
        let once = self.pending.clone();
        let all = (1..=times.min(MOST_RECORDS as u64)).flat_map(|round| once.iter().map(move |record| (round, record)));
        for (round, record) in all.take(MOST_RECORDS.saturating_sub(self.records)) {
            let time = record.at.time.wrapping_add(round.wrapping_mul(period));
            let correlation = record.at.correlation.wrapping_add((round * once.len() as u64) as u32);
            self.push(Pending { at: Cursor { time, correlation, ..record.at }, ..record.clone() });
        }
    }

    fn seal(&mut self, times: Times) {
        let mut cursor = Cursor::default();
        for record in mem::take(&mut self.pending) {
            let has_room = |records: &[u8]| records.len() + record.fields.len() + 32 < CHUNK_BYTES;
            if cursor.thread != record.at.thread || !self.runs.last().is_some_and(|(_, records)| has_room(records)) {
                cursor = Cursor { thread: record.at.thread, ..Cursor::default() };
                self.runs.push((cursor.thread, Vec::new()));
            }
            record.append_to(&mut self.runs.last_mut().unwrap().1, &mut cursor);
        }
        let block = BUILDER.with_borrow_mut(|builder| {
            for (generation, (thread, records)) in (0..).zip(self.runs.drain(..)) {
                let cursor = Cursor { thread, ..Cursor::default() };
                builder.push(Run { chunk: 0, generation, offset: 0, cursor, records: &records });
            }
            builder.seal(times).map(Vec::from).unwrap_or_default()
        });
        self.file(&self.target.clone()).extend(block);
    }

    fn seal_the_rest(&mut self) {
        if !self.pending.is_empty() || !self.runs.is_empty() {
            self.seal(Times { watermark: 0, sealed: u64::MAX - 1 });
        }
    }

    fn leave_in_ring(&mut self, chunk: usize, generation: u32) {
        let (mut records, mut cursor) = (Vec::new(), Cursor::default());
        for record in mem::take(&mut self.pending) {
            let mut switch = Pending { kind: 1, at: record.at, fields: Vec::new() };
            encode_varint(record.at.thread.into(), &mut switch.fields);
            [switch, record].iter().for_each(|record| record.append_to(&mut records, &mut cursor));
        }
        records.truncate(CHUNK_BYTES);
        let layout = Layout::with_capacity(RING_CHUNKS * CHUNK_BYTES as u64);
        let state = ChunkState::claimed(generation).extended(records.len()).0.to_le_bytes();
        let ring = self.file(RING_FILE);
        ring.resize(layout.file_bytes(), 0);
        let parts =
            [(0, layout.header()), (Layout::state_offset(chunk), state.into()), (layout.chunk_offset(chunk), records)];
        parts.iter().for_each(|(offset, bytes)| ring[*offset..][..bytes.len()].copy_from_slice(bytes));
    }

    fn damage(&mut self, how: &str, file: u64, offset: u64, value: u64) {
        self.seal_the_rest();
        let Some(name) = self.files.keys().nth(file as usize % self.files.len().max(1)).cloned() else { return };
        let bytes = self.file(&name);
        let offset = offset as usize % bytes.len().max(1);
        match how {
            "truncate" => bytes.truncate(offset),
            "remove" => drop(self.files.remove(&name)),
            _ => {
                let new = value.to_le_bytes().into_iter().take((value | 1).ilog2() as usize / 8 + 1);
                bytes[offset..].iter_mut().zip(new).for_each(|(old, new)| *old = new);
            }
        }
    }
}
