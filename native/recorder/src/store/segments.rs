//! Segment files, under the disk cap.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::os::unix::fs::FileExt;

use gpuprof_format::segment_file;

use super::Folder;

const SEGMENT_BYTES: u64 = 64 << 20;

pub struct Segments<'f> {
    folder: &'f Folder,
    cap: u64,
    written: u64,
    created: u32,
    current: Option<(File, u64)>,
}

impl<'f> Segments<'f> {
    pub fn new(folder: &'f Folder, cap: u64) -> Self {
        Self { folder, cap, written: 0, created: 0, current: None }
    }

    pub fn written(&self) -> u64 {
        self.written
    }

    /// Writes all of the block or none of it. At the cap the error is `FileTooLarge`.
    pub fn append(&mut self, block: &[u8]) -> io::Result<()> {
        let bytes = block.len() as u64;
        if self.written + bytes > self.cap {
            return Err(ErrorKind::FileTooLarge.into());
        }
        let (file, len) = match &mut self.current {
            Some(open) if open.1 < SEGMENT_BYTES => open,
            current => {
                let file = self.folder.create(&segment_file(self.created + 1))?;
                self.created += 1;
                current.insert((file, 0))
            }
        };
        file.write_all_at(block, *len).inspect_err(|_| drop(file.set_len(*len)))?;
        *len += bytes;
        self.written += bytes;
        Ok(())
    }
}
