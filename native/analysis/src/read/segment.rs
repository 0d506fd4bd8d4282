//! The blocks of one segment file.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

use gpuprof_format::block::{self, HEADER_BYTES, MAGIC, Times};

use super::Segment;

const SCAN_BYTES: u64 = 64 * 1024;

pub enum Piece {
    Block(Times, Vec<u8>),
    /// The file ends in the middle of a block.
    CutShort,
    /// Bytes that are no block, up to the next block or the end.
    Damaged,
}

pub struct SegmentReader {
    file: File,
    offset: u64,
    len: u64,
}

impl SegmentReader {
    pub fn open(segment: &Segment) -> io::Result<Self> {
        let file = segment.open()?;
        // A running program takes back a block that the disk had no room for.
        let len = segment.len.min(file.metadata()?.len());
        Ok(Self { file, offset: segment.start, len })
    }

    pub fn offset(&self) -> u64 {
        self.offset
    }

    pub fn at_end(&self) -> bool {
        self.offset >= self.len
    }

    pub fn next(&mut self) -> io::Result<Piece> {
        if let Some((len, block)) = self.block_here()? {
            self.offset += len;
            return Ok(block);
        }
        let header = self.peek(HEADER_BYTES as u64)?;
        let past_end = |len: usize| len as u64 > self.len - self.offset;
        let cut_short = header.first_chunk().is_none_or(|header| block::block_len(header).is_ok_and(past_end));
        while !self.at_end() {
            self.skip_to_next_magic()?;
            if self.block_here()?.is_some() {
                break;
            }
        }
        Ok(if cut_short && self.at_end() { Piece::CutShort } else { Piece::Damaged })
    }

    /// When the block at the start was sealed, if it is whole.
    pub fn first_time(&self) -> Option<u64> {
        let Ok(Some((_, Piece::Block(times, _)))) = self.block_here() else { return None };
        Some(times.sealed)
    }

    /// Up to `len` bytes from the current offset.
    fn peek(&self, len: u64) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; len.min(self.len - self.offset) as usize];
        self.file.read_exact_at(&mut bytes, self.offset).map(|()| bytes)
    }

    fn block_here(&self) -> io::Result<Option<(u64, Piece)>> {
        let header = self.peek(HEADER_BYTES as u64)?;
        let Some(len) = header.first_chunk().and_then(|header| block::block_len(header).ok()) else { return Ok(None) };
        let decoded = block::decode(&self.peek(len as u64)?).ok().filter(|_| len as u64 <= self.len - self.offset);
        Ok(decoded.map(|(times, payload)| (len as u64, Piece::Block(times, payload))))
    }

    fn skip_to_next_magic(&mut self) -> io::Result<()> {
        self.offset += 1;
        let bytes = self.peek(SCAN_BYTES)?;
        let found = bytes.windows(MAGIC.len()).position(|window| window == MAGIC);
        self.offset += found.unwrap_or(bytes.len().saturating_sub(MAGIC.len())) as u64;
        Ok(())
    }
}
