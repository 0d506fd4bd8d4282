//! What a command reads: one process's recording, or a merged one.

use std::path::{Path, PathBuf};

use gpuprof_analysis::diff::{Program, Visit};
use gpuprof_analysis::merged::Merged;
use gpuprof_analysis::read::{Error, Recording};
use gpuprof_format::RECORDING_FOLDER;
use gpuprof_format::merged::Missing;

use crate::{Failure, demangle};

pub enum Subject {
    One(Box<Recording>),
    Merged(Merged),
}

pub fn open_one(folder: &Path) -> Result<Recording, Failure> {
    let mut recording = Recording::open(folder)?;
    recording.journal.names.prefer_demangler(demangle::as_kineto_does);
    Ok(recording)
}

impl Subject {
    pub fn open(folder: &Path) -> Result<Self, Failure> {
        Ok(match Merged::folder_in(folder) {
            Some(_) => {
                let merged = Merged { demangler: Some(demangle::as_kineto_does), ..Merged::open(folder)? };
                merged.check().map(|()| Self::Merged(merged))?
            }
            None => Self::One(open_one(folder)?.into()),
        })
    }

    fn program(&self) -> &dyn Program {
        match self {
            Self::One(recording) => &**recording,
            Self::Merged(merged) => merged,
        }
    }

    /// A file in the output folder.
    pub fn beside(&self, file: &str) -> PathBuf {
        let folder = self.folder();
        if folder.ends_with(RECORDING_FOLDER) { folder.with_file_name(file) } else { folder.join(file) }
    }
}

impl Program for Subject {
    fn folder(&self) -> &Path {
        self.program().folder()
    }

    fn work(&self) -> u64 {
        self.program().work()
    }

    fn each_process(&self, progress: &mut dyn FnMut(u64), visit: Visit<'_>) -> Result<Vec<Missing>, Error> {
        self.program().each_process(progress, visit)
    }
}
