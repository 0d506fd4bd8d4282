//! A file with no name that holds the loaded modules, so that they take no memory and vanish with the process.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

use crate::store::Folder;

const FLEETING_NAME: &str = "spool.partial";

pub struct Spool {
    file: File,
    pub bytes: u64,
}

#[derive(Clone, Copy)]
pub struct Place {
    offset: u64,
    pub length: usize,
}

impl Spool {
    pub fn create(folder: &Folder) -> io::Result<Self> {
        let file = folder.create(FLEETING_NAME)?;
        folder.remove(FLEETING_NAME);
        Ok(Self { file, bytes: 0 })
    }

    pub fn append(&mut self, code: &[u8]) -> io::Result<Place> {
        let offset = self.bytes;
        self.file.write_all_at(code, offset).inspect_err(|_| drop(self.file.set_len(offset)))?;
        self.bytes += code.len() as u64;
        Ok(Place { offset, length: code.len() })
    }

    pub fn read(&self, place: Place) -> io::Result<Vec<u8>> {
        let mut code = vec![0; place.length];
        self.file.read_exact_at(&mut code, place.offset).map(|()| code)
    }
}
