//! Segment files: a sequence of blocks, each a part of one sweep over the ring.
//!
//! ```text
//! "GPRB"
//! u32  CRC-32 of all that follows in the block
//! u32  length of the payload
//! u64  watermark
//! u64  sealed
//! ...  the payload: one zstd frame, which holds runs
//! ```
//!
//! A run is a stretch of one chunk: its chunk, generation, offset, cursor (time, thread,
//! correlation) and length as LEB128, and then its records. A block can be decoded with no other block at hand.

use std::io;

use crate::Malformed;
use crate::record::Cursor;
use crate::ring::CHUNK_BYTES;
use crate::wire::{Field, Output};

pub const MAGIC: &[u8; 4] = b"GPRB";
pub const HEADER_BYTES: usize = 28;
/// No payload is longer, compressed or not.
pub const MAX_PAYLOAD: usize = 2 << 20;
/// Far enough below [`MAX_PAYLOAD`] for one more run and for data that doesn't compress.
const FULL_PAYLOAD: usize = 1 << 20;
const CHECKED_FROM: usize = 8;
/// The levels below it save little time on our records.
const ZSTD_LEVEL: i32 = 1;

/// What lets a reader put records in order without holding them all.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Times {
    /// Every record that was published before this is in this block or an earlier one.
    pub watermark: u64,
    /// Every record in this block was published before this.
    pub sealed: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Run<'a> {
    pub chunk: u32,
    pub generation: u32,
    /// Where `records` begins in the chunk.
    pub offset: u32,
    pub cursor: Cursor,
    pub records: &'a [u8],
}

impl<'a> Run<'a> {
    /// Takes the next run off the front of a payload.
    pub fn take(payload: &mut &'a [u8]) -> Result<Option<Self>, Malformed> {
        if payload.is_empty() {
            return Ok(None);
        }
        let [chunk, generation, offset] = Field::take(payload)?;
        let cursor =
            Cursor { time: Field::take(payload)?, thread: Field::take(payload)?, correlation: Field::take(payload)? };
        let len = u32::take(payload)? as usize;
        if offset as usize + len > CHUNK_BYTES {
            return Err(Malformed);
        }
        let records = payload.split_off(..len).ok_or(Malformed)?;
        Ok(Some(Self { chunk, generation, offset, cursor, records }))
    }

    pub fn append_to(self, payload: &mut Vec<u8>) {
        let mut header = Output { bytes: &mut [0; 48], len: 0 };
        [self.chunk, self.generation, self.offset].put(&mut header);
        self.cursor.time.put(&mut header);
        self.cursor.thread.put(&mut header);
        self.cursor.correlation.put(&mut header);
        (self.records.len() as u32).put(&mut header);
        payload.extend_from_slice(&header.bytes[..header.len]);
        payload.extend_from_slice(self.records);
    }
}

/// Gathers runs into blocks.
pub struct BlockBuilder {
    payload: Vec<u8>,
    block: Vec<u8>,
    compressor: zstd::bulk::Compressor<'static>,
}

impl BlockBuilder {
    pub fn new() -> io::Result<Self> {
        let block = vec![0; HEADER_BYTES + MAX_PAYLOAD];
        Ok(Self { payload: Vec::new(), block, compressor: zstd::bulk::Compressor::new(ZSTD_LEVEL)? })
    }

    pub fn push(&mut self, run: Run<'_>) {
        run.append_to(&mut self.payload);
    }

    pub fn is_empty(&self) -> bool {
        self.payload.is_empty()
    }

    pub fn is_full(&self) -> bool {
        self.payload.len() >= FULL_PAYLOAD
    }

    /// Encodes the runs so far as a block, and starts the next.
    pub fn seal(&mut self, times: Times) -> io::Result<&[u8]> {
        let len = self.compressor.compress_to_buffer(&self.payload, &mut self.block[HEADER_BYTES..]);
        self.payload.clear();
        let len = len?;
        let block = &mut self.block[..HEADER_BYTES + len];
        let checked = [&(len as u32).to_le_bytes()[..], &times.watermark.to_le_bytes(), &times.sealed.to_le_bytes()];
        block[CHECKED_FROM..HEADER_BYTES].copy_from_slice(&checked.concat());
        let checksum = crc32fast::hash(&block[CHECKED_FROM..]);
        block[..CHECKED_FROM].copy_from_slice([*MAGIC, checksum.to_le_bytes()].as_flattened());
        Ok(block)
    }
}

fn fixed<const N: usize>(block: &[u8], offset: usize) -> Result<[u8; N], Malformed> {
    block.get(offset..).and_then(|rest| rest.first_chunk()).copied().ok_or(Malformed)
}

/// The length of the whole block that starts with `header`.
pub fn block_len(header: &[u8; HEADER_BYTES]) -> Result<usize, Malformed> {
    let payload = u32::from_le_bytes(fixed(header, CHECKED_FROM)?) as usize;
    (header.starts_with(MAGIC) && payload <= MAX_PAYLOAD).then_some(HEADER_BYTES + payload).ok_or(Malformed)
}

/// Those of the block that starts with `header`, unchecked.
pub fn times(header: &[u8]) -> Result<Times, Malformed> {
    Ok(Times { watermark: u64::from_le_bytes(fixed(header, 12)?), sealed: u64::from_le_bytes(fixed(header, 20)?) })
}

/// Checks a whole block and returns its payload.
pub fn decode(block: &[u8]) -> Result<(Times, Vec<u8>), Malformed> {
    let times = times(block)?;
    if crc32fast::hash(&block[CHECKED_FROM..]) != u32::from_le_bytes(fixed(block, MAGIC.len())?) {
        return Err(Malformed);
    }
    let mut payload = zstd::bulk::decompress(&block[HEADER_BYTES..], MAX_PAYLOAD).map_err(|_| Malformed)?;
    payload.shrink_to_fit();
    Ok((times, payload))
}
