//! Writes a file so that its name never stands for half of it.

use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

/// Written as `NAME.part`. One that a killed export left behind is taken over by the next.
pub struct OutputFile {
    pub file: File,
    /// The temporary name and the final one, unless this is a device or a pipe.
    names: Option<(PathBuf, PathBuf)>,
}

impl OutputFile {
    pub fn create(path: &Path) -> io::Result<Self> {
        let path = if path == Path::new("-") { Path::new("/dev/stdout") } else { path };
        if path.starts_with("/dev/stdout") || path.metadata().is_ok_and(|existing| !existing.is_file()) {
            return Ok(Self { file: OpenOptions::new().append(true).open(path)?, names: None });
        }
        let mut part = PathBuf::from(path);
        part.as_mut_os_string().push(".part");
        let file =
            OpenOptions::new().write(true).create(true).truncate(false).custom_flags(libc::O_NOFOLLOW).open(&part)?;
        if matches!(file.try_lock(), Err(fs::TryLockError::WouldBlock)) {
            return Err(io::Error::new(ErrorKind::ResourceBusy, "another gpuprof is writing it"));
        }
        file.set_len(0)?;
        Ok(Self { file, names: Some((part, path.into())) })
    }

    pub fn commit(mut self) -> io::Result<()> {
        if let Some((part, path)) = &self.names {
            fs::rename(part, path)?;
        }
        self.names = None;
        Ok(())
    }
}

impl Drop for OutputFile {
    fn drop(&mut self) {
        if let Some((part, _)) = &self.names {
            let _ = fs::remove_file(part);
        }
    }
}
