//! Keeps records as the recorder does: in a ring's chunks, which sweeps copy into blocks and segments.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use gpuprof_format::block::{BlockBuilder, Run, Times};
use gpuprof_format::journal::Entry;
use gpuprof_format::loss::Loss;
use gpuprof_format::record::{Cursor, MAX_RECORD, Record, ThreadId};
use gpuprof_format::ring::{CHUNK_BYTES, ChunkState, Layout};
use gpuprof_format::{JOURNAL_FILE, RING_FILE, segment_file};

#[derive(Default)]
struct Chunk {
    generation: u32,
    bytes: Vec<u8>,
    cursor: Cursor,
    /// How many of the bytes are in a segment, and the cursor there.
    drained: (usize, Cursor),
}

#[derive(Default)]
pub struct Store {
    pub journal: Vec<Entry>,
    /// The last one takes the next block.
    pub segments: BTreeMap<u32, Vec<u8>>,
    /// That of the last claim.
    pub generation: u32,
    chunks: Vec<Option<Chunk>>,
    /// A chunk that has records and no owner is retired.
    owned: BTreeMap<ThreadId, usize>,
}

impl Store {
    pub fn write(&mut self, thread: ThreadId, time: u64, record: Record<'_>) {
        let has_room = |chunk: &Chunk| chunk.bytes.len() + MAX_RECORD <= CHUNK_BYTES;
        if !self.owned.get(&thread).and_then(|&index| self.chunks[index].as_ref()).is_some_and(has_room) {
            self.claim(thread);
            self.write(thread, time, Record::Switch { thread });
        }
        let (chunk, mut room) = (self.chunks[self.owned[&thread]].as_mut().unwrap(), [0; MAX_RECORD]);
        let len = chunk.cursor.encode(time, record, &mut room);
        chunk.bytes.extend_from_slice(&room[..len]);
    }

    fn claim(&mut self, thread: ThreadId) {
        let index = self.chunks.iter().position(Option::is_none).unwrap_or(self.chunks.len());
        self.chunks.resize_with(self.chunks.len().max(index + 1), || None);
        self.generation = self.generation.wrapping_add(1);
        self.chunks[index] = Some(Chunk { generation: self.generation, ..Chunk::default() });
        self.owned.insert(thread, index);
    }

    pub fn retire(&mut self, thread: ThreadId) {
        self.owned.remove(&thread);
    }

    /// Takes what no block has yet, and frees the retired chunks.
    pub fn block(&mut self, times: Times) -> Vec<u8> {
        let mut builder = BlockBuilder::new().unwrap();
        for (index, place) in self.chunks.iter_mut().enumerate() {
            let Some(chunk) = place else { continue };
            let (offset, cursor) = std::mem::replace(&mut chunk.drained, (chunk.bytes.len(), chunk.cursor));
            let (generation, records) = (chunk.generation, &chunk.bytes[offset..]);
            if !records.is_empty() {
                builder.push(Run { chunk: index as u32, generation, offset: offset as u32, cursor, records });
            }
            if !self.owned.values().any(|&owned| owned == index) {
                *place = None;
            }
        }
        builder.seal(times).unwrap().to_vec()
    }

    pub fn sweep(&mut self, times: Times) {
        let (block, number) = (self.block(times), self.segments.keys().last().copied().unwrap_or(1));
        self.segments.entry(number).or_default().extend(block);
    }

    pub fn next_segment(&mut self) {
        self.segments.insert(self.segments.keys().last().map_or(1, |last| last + 1), Vec::new());
    }

    /// As after a clean exit.
    pub fn save_finished(mut self, folder: &Path, time: u64, losses: &[(Loss, u64)]) {
        self.sweep(Times { watermark: time, sealed: time });
        let segment_bytes = Some(self.segments.values().map(|bytes| bytes.len() as u64).sum());
        let losses = losses.iter().map(|&(loss, count)| (loss.key().into(), count)).collect();
        self.journal.push(Entry::Finished { losses, segment_bytes });
        self.save_files(folder);
    }

    /// As after a SIGKILL: the ring has the rest.
    pub fn save_killed(self, folder: &Path, losses: &[(Loss, u64)]) {
        let layout = Layout::with_capacity((self.chunks.len() * CHUNK_BYTES) as u64);
        let mut ring = vec![0; layout.file_bytes()];
        let mut put = |offset: usize, bytes: &[u8]| ring[offset..][..bytes.len()].copy_from_slice(bytes);
        put(0, &layout.header());
        losses.iter().for_each(|&(loss, count)| put(Layout::loss_offset(loss as usize), &count.to_le_bytes()));
        for (index, chunk) in self.chunks.iter().enumerate() {
            let Some(chunk) = chunk else { continue };
            let state = ChunkState::claimed(chunk.generation).extended(chunk.bytes.len());
            let state = if self.owned.values().any(|&owned| owned == index) { state } else { state.retired() };
            put(Layout::state_offset(index), &state.0.to_le_bytes());
            put(layout.chunk_offset(index), &chunk.bytes);
        }
        self.save_files(folder);
        fs::write(folder.join(RING_FILE), ring).unwrap();
    }

    fn save_files(&self, folder: &Path) {
        fs::create_dir_all(folder).unwrap();
        fs::write(folder.join(JOURNAL_FILE), self.journal.iter().map(Entry::to_line).collect::<String>()).unwrap();
        self.segments.iter().for_each(|(&number, bytes)| fs::write(folder.join(segment_file(number)), bytes).unwrap());
    }
}
