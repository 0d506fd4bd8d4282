//! What can be compared: one process, or the many of a merged recording.

use std::path::Path;

use gpuprof_format::merged::Missing;

use crate::merged::Merged;
use crate::read::{Error, Recording};

/// Takes a process's number, its recording, and a listener for the bytes read.
pub type Visit<'a> = &'a mut dyn FnMut(usize, &Recording, &mut dyn FnMut(u64)) -> Result<(), Error>;

pub trait Program {
    /// That of the recording's own files.
    fn folder(&self) -> &Path;

    /// What the progress of one pass adds up to.
    fn work(&self) -> u64;

    /// Returns the processes that are missing.
    fn each_process(&self, progress: &mut dyn FnMut(u64), visit: Visit<'_>) -> Result<Vec<Missing>, Error>;
}

impl Program for Recording {
    fn folder(&self) -> &Path {
        &self.folder
    }

    fn work(&self) -> u64 {
        self.bytes()
    }

    fn each_process(&self, progress: &mut dyn FnMut(u64), visit: Visit<'_>) -> Result<Vec<Missing>, Error> {
        visit(0, self, progress).map(|()| Vec::new())
    }
}

impl Program for Merged {
    fn folder(&self) -> &Path {
        &self.folder
    }

    fn work(&self) -> u64 {
        Merged::work(self)
    }

    fn each_process(&self, progress: &mut dyn FnMut(u64), visit: Visit<'_>) -> Result<Vec<Missing>, Error> {
        Ok(self.each(progress, visit))
    }
}
