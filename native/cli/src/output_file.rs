//! Writes a file so that its name never stands for half of it, and for its owner only, since it shows what the
//! recording holds.

use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind};
use std::os::fd::AsFd;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use gpuprof_control::{peer, planted};

#[derive(Clone, Copy)]
pub enum Named {
    /// Whatever has the name is replaced, and never written through.
    ByUs,
    /// A link stays and its target is replaced. A device or a pipe is written to.
    ByUser,
}

/// Written as `NAME.part`. One that a killed export left behind is taken over by the next.
pub struct OutputFile {
    pub file: File,
    /// The temporary name and the final one, unless this is a device, a pipe or a descriptor.
    names: Option<(PathBuf, PathBuf)>,
}

impl OutputFile {
    pub fn create(path: &Path, named: Named) -> io::Result<Self> {
        // Past `ulimit -f`, a write then fails with a cause, and does not end the process.
        // SAFETY: no handler is installed.
        unsafe { libc::signal(libc::SIGXFSZ, libc::SIG_IGN) };
        if path == Path::new("-") {
            return Ok(Self { file: io::stdout().as_fd().try_clone_to_owned()?.into(), names: None });
        }
        let is_descriptor =
            ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"].iter().any(|root| path.starts_with(root));
        let path = match named {
            Named::ByUs => path.into(),
            Named::ByUser => {
                planted::refuse(path)?;
                if is_descriptor || path.metadata().is_ok_and(|existing| !existing.is_file()) {
                    return Ok(Self { file: OpenOptions::new().append(true).open(path)?, names: None });
                }
                path.canonicalize().unwrap_or_else(|_| path.into())
            }
        };
        let mut part = path.clone();
        part.as_mut_os_string().push(".part");
        let file = open_part(&part)?;
        if matches!(file.try_lock(), Err(fs::TryLockError::WouldBlock)) {
            return Err(io::Error::new(ErrorKind::ResourceBusy, "another gpuprof is writing it"));
        }
        // Truncating, even to the same size, makes ext4 write the file out as soon as it is closed.
        if file.metadata()?.len() > 0 {
            file.set_len(0)?;
        }
        Ok(Self { file, names: Some((part, path)) })
    }

    pub fn commit(mut self) -> io::Result<()> {
        if let Some((part, path)) = &self.names {
            fs::rename(part, path)?;
        }
        self.names = None;
        Ok(())
    }
}

/// Anything in its place but a private file of this user's could pass the content on, and is removed.
fn open_part(part: &Path) -> io::Result<File> {
    let mut options = OpenOptions::new();
    options.write(true).mode(0o600).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK);
    let is_private = |found: fs::Metadata| {
        found.is_file() && found.uid() == peer::own_uid() && found.nlink() == 1 && found.mode() & 0o077 == 0
    };
    if let Some(left) = options.open(part).ok().filter(|left| left.metadata().is_ok_and(is_private)) {
        return Ok(left);
    }
    match fs::remove_file(part) {
        Err(error) if error.kind() != ErrorKind::NotFound && part.symlink_metadata().is_ok() => {
            Err(io::Error::new(error.kind(), format!("{part:?} is in the way ({error})")))
        }
        _ => options.create_new(true).open(part),
    }
}

impl Drop for OutputFile {
    fn drop(&mut self) {
        if let Some((part, _)) = &self.names {
            let _ = fs::remove_file(part);
        }
    }
}
