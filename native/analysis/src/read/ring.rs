//! The records that had not reached a segment.

use std::fs::TryLockError;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;

use foldhash::HashMap;
use gpuprof_format::block::Run;
use gpuprof_format::loss::{Loss, Losses};
use gpuprof_format::record::Cursor;
use gpuprof_format::ring::{CHUNK_BYTES, ChunkState, HEADER_BYTES, Layout};

use super::files::open_plain_file;

struct Chunk {
    index: u32,
    generation: u32,
    records: Vec<u8>,
}

#[derive(Default)]
pub struct RingSnapshot {
    /// Whether the recording process is alive.
    pub in_use: bool,
    pub losses: Losses,
    chunks: Vec<Chunk>,
    /// The first offset at which the file is cut short, or has what is no record.
    pub damaged_from: Option<usize>,
}

/// How far the segments reach into each chunk of the ring.
#[derive(Default)]
pub struct Drained(HashMap<u32, (u32, usize)>);

impl Drained {
    pub fn note(&mut self, run: &Run<'_>) {
        self.0.insert(run.chunk, (run.generation, run.offset as usize + run.records.len()));
    }
}

impl RingSnapshot {
    /// A chunk that is reused while we copy it was first written to a segment, so `undrained` leaves it out.
    pub fn take(path: &Path) -> io::Result<Self> {
        let file = open_plain_file(path)?;
        let in_use = matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock));
        let file_bytes = file.metadata()?.len() as usize;
        let read = |offset: usize, len: usize| {
            let mut bytes = vec![0; len.min(file_bytes.saturating_sub(offset))];
            file.read_exact_at(&mut bytes, offset as u64).map(|()| bytes)
        };
        let mut header = [0; HEADER_BYTES];
        file.read_exact_at(&mut header, 0)?;
        let layout = Layout::from_header(&header).map_err(io::Error::other)?;
        let table = read(0, layout.chunk_offset(0))?;
        let word =
            |offset: usize| table.get(offset..).and_then(<[u8]>::first_chunk).copied().map_or(0, u64::from_le_bytes);

        let mut snapshot =
            Self { in_use, damaged_from: (file_bytes < layout.file_bytes()).then_some(file_bytes), ..Self::default() };
        for &loss in Loss::ALL {
            snapshot.losses.add(loss, word(Layout::loss_offset(loss as usize)));
        }
        for index in 0..layout.chunks() {
            let state = ChunkState(word(Layout::state_offset(index)));
            if state.published() > 0 {
                let records = read(layout.chunk_offset(index), state.published().min(CHUNK_BYTES))?;
                // A live program may have reused the chunk under us.
                if !in_use && Cursor::default().skip(&records).is_err() {
                    let start = layout.chunk_offset(index);
                    snapshot.damaged_from = Some(snapshot.damaged_from.map_or(start, |known| known.min(start)));
                }
                snapshot.chunks.push(Chunk { index: index as u32, generation: state.generation(), records });
            }
        }
        Ok(snapshot)
    }

    /// What the segments lack, as a block's payload. What came before `cut` was in segments that are gone.
    pub fn undrained(&self, drained: &Drained, cut: u64) -> Vec<u8> {
        let mut payload = Vec::new();
        for chunk in &self.chunks {
            let offset = match drained.0.get(&chunk.index) {
                Some(&(generation, end)) if generation == chunk.generation => end,
                Some(&(generation, _)) if generation.wrapping_sub(chunk.generation).cast_signed() > 0 => continue,
                _ => 0,
            };
            let mut cursor = Cursor::default();
            if let Some((done, mut records)) = chunk.records.split_at_checked(offset)
                && cursor.skip(done).is_ok()
            {
                let (mut ahead, mut rest) = (cursor, records);
                while offset == 0 && ahead.next(&mut rest).is_ok_and(|raw| raw.is_some_and(|raw| raw.time < cut)) {
                    (cursor, records) = (ahead, rest);
                }
                let offset = chunk.records.len() - records.len();
                Run { chunk: chunk.index, generation: chunk.generation, offset: offset as u32, cursor, records }
                    .append_to(&mut payload);
            }
        }
        payload
    }
}
