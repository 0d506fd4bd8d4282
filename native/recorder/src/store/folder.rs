//! The recording's folder, held open. Its path may come to mean another folder, as when a build
//! cleans up and the next run starts while this one is still going.

use std::ffi::CString;
use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

pub struct Folder {
    handle: File,
    path: PathBuf,
}

impl Folder {
    pub fn open(path: &Path) -> io::Result<Self> {
        Ok(Self { handle: File::open(path)?, path: path.into() })
    }

    /// One that was just made, so a link in its place is refused.
    pub fn open_new(path: &Path) -> io::Result<Self> {
        Ok(Self { handle: gpuprof_control::place::open_folder(path)?, path: path.into() })
    }

    /// For its owner only, since a recording can hold a program's arguments.
    pub fn create(&self, name: &str) -> io::Result<File> {
        self.open_inside(name, libc::O_RDWR | libc::O_CREAT | libc::O_EXCL)
    }

    pub fn read(&self, name: &str) -> io::Result<File> {
        self.open_inside(name, libc::O_RDONLY)
    }

    /// Creates it unless it is there. A link, or another user's folder, is refused.
    pub fn own_folder(&self, name: &str) -> io::Result<Self> {
        // SAFETY: the name is a C string.
        let made = match unsafe { libc::mkdirat(self.handle.as_raw_fd(), CString::new(name)?.as_ptr(), 0o700) } {
            0 => Ok(()),
            _ => Err(io::Error::last_os_error()),
        };
        made.or_else(|error| if error.kind() == io::ErrorKind::AlreadyExists { Ok(()) } else { Err(error) })?;
        let handle = self.open_inside(name, libc::O_RDONLY | libc::O_DIRECTORY)?;
        // SAFETY: no pointers.
        if handle.metadata()?.uid() != unsafe { libc::geteuid() } {
            return Err(io::Error::other("it belongs to another user"));
        }
        Ok(Self { handle, path: self.path.join(name) })
    }

    fn open_inside(&self, name: &str, flags: i32) -> io::Result<File> {
        let (name, flags) = (CString::new(name)?, flags | libc::O_NOFOLLOW | libc::O_CLOEXEC);
        // SAFETY: the name is a C string, and the new descriptor has no other owner.
        unsafe {
            match libc::openat(self.handle.as_raw_fd(), name.as_ptr(), flags, 0o600) {
                -1 => Err(io::Error::last_os_error()),
                descriptor => Ok(File::from_raw_fd(descriptor)),
            }
        }
    }

    pub fn rename(&self, old: &str, new: &str) -> io::Result<()> {
        let (folder, old, new) = (self.handle.as_raw_fd(), CString::new(old)?, CString::new(new)?);
        // SAFETY: the names are C strings.
        match unsafe { libc::renameat(folder, old.as_ptr(), folder, new.as_ptr()) } {
            0 => Ok(()),
            _ => Err(io::Error::last_os_error()),
        }
    }

    pub fn remove(&self, name: &str) {
        // SAFETY: the name is a C string.
        let _ = CString::new(name).map(|name| unsafe { libc::unlinkat(self.handle.as_raw_fd(), name.as_ptr(), 0) });
    }

    pub fn is_still_at_its_path(&self) -> bool {
        let [held, there] = [self.handle.metadata(), self.path.metadata()]
            .map(|found| found.ok().map(|found| (found.dev(), found.ino())));
        held.is_some() && held == there
    }
}
