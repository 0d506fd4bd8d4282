//! The socket's file, in a folder that only the JVM's user can enter.
//!
//! The folder is locked while its process lives, which tells later JVMs what they may clear away.

use std::fs::{self, DirBuilder, File, Permissions};
use std::io::{self, ErrorKind};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::os::unix::net::UnixListener;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Duration;

use gpuprof_control::peer;
use gpuprof_control::place::{self, FOLDER_PREFIX, SOCKET};

/// Of a temporary folder's entries, this many are looked at.
const MOST_NEIGHBOURS: usize = 10_000;
/// A folder that is younger and still empty may be about to be locked.
const SETTLED_AFTER: Duration = Duration::from_secs(60);

/// Each with the device and inode of its file.
static DESCRIPTORS: OnceLock<[(i32, Option<Identity>); 3]> = OnceLock::new();

type Identity = (u64, u64);

pub struct Endpoint {
    path: PathBuf,
    folder: File,
    /// Through `/proc/PID/fd`, clients find the socket by this wherever it is, and even once it has been deleted.
    socket: File,
}

impl Endpoint {
    /// In the first temporary folder that works, or else in the output folder. Call it once.
    pub fn create(output: &Path) -> Result<(Self, UnixListener), String> {
        let (name, mut causes) = (place::own_folder_name(), Vec::new());
        for parent in place::temporary_folders().into_iter().chain([output.into()]) {
            match Self::create_at(parent.join(&name)) {
                Ok((endpoint, listener)) => {
                    close_in_forks([endpoint.folder.as_raw_fd(), endpoint.socket.as_raw_fd(), listener.as_raw_fd()]);
                    return Ok((endpoint, listener));
                }
                Err(cause) => causes.push(format!("{}: {cause}", parent.display())),
            }
        }
        Err(format!("no folder takes its socket ({}); set TMPDIR to one that does, or control=off", causes.join(", ")))
    }

    fn create_at(path: PathBuf) -> io::Result<(Self, UnixListener)> {
        match DirBuilder::new().mode(0o700).create(&path) {
            Err(error) if error.kind() != ErrorKind::AlreadyExists => return Err(error),
            _ => {}
        }
        let folder = open_private(&path)?;
        // A file system without locks serves too, but nothing is cleared away there.
        if lock(&folder).is_err_and(|error| error.kind() == ErrorKind::WouldBlock) {
            return Err(io::Error::other("another process has our folder"));
        }
        let file = socket_in(&folder);
        let _ = fs::remove_file(&file);
        let bind = || {
            let listener = UnixListener::bind(&file)?;
            fs::set_permissions(&file, Permissions::from_mode(0o600))?;
            io::Result::Ok((listener, place::hold(&file, false)?))
        };
        let (listener, socket) = bind().inspect_err(|_| remove(&folder, &path))?;
        Ok((Self { path, folder, socket }, listener))
    }

    pub fn parent(&self) -> PathBuf {
        self.path.parent().unwrap_or(&self.path).into()
    }

    pub fn remove(&self) {
        if DESCRIPTORS.get().is_some_and(|[folder, ..]| is_still_ours(folder)) {
            remove(&self.folder, &self.path);
        }
    }
}

/// Clears away what this user's JVMs left when they were killed.
pub fn remove_abandoned(parent: &Path) {
    let entries = fs::read_dir(parent).into_iter().flatten().take(MOST_NEIGHBOURS).flatten();
    for entry in entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(FOLDER_PREFIX)) {
        if let Ok(folder) = open_private(&entry.path())
            && (socket_in(&folder).exists() || is_settled(&folder))
            && lock(&folder).is_ok()
        {
            remove(&folder, &entry.path());
        }
    }
}

fn is_settled(folder: &File) -> bool {
    let age = folder.metadata().and_then(|found| found.modified()).ok().and_then(|time| time.elapsed().ok());
    age.is_some_and(|age| age > SETTLED_AFTER)
}

/// Anybody may have planted a folder or a link of this name.
fn open_private(path: &Path) -> io::Result<File> {
    let folder = place::open_folder(path)?;
    let found = folder.metadata()?;
    if found.uid() != peer::own_uid() || found.mode() & 0o077 != 0 {
        return Err(io::Error::other("our folder there is another user's, or open to others"));
    }
    Ok(folder)
}

fn lock(folder: &File) -> io::Result<()> {
    Ok(folder.try_lock()?)
}

fn socket_in(folder: &File) -> PathBuf {
    place::short_path(folder).join(SOCKET)
}

fn remove(folder: &File, path: &Path) {
    let _ = fs::remove_file(socket_in(folder));
    let _ = fs::remove_dir(path);
}

/// A child that outlives the JVM would keep the lock, and a socket on which nobody answers.
fn close_in_forks(descriptors: [i32; 3]) {
    extern "C" fn in_child() {
        for (descriptor, _) in DESCRIPTORS.get().into_iter().flatten().filter(|held| is_still_ours(held)) {
            // SAFETY: the child has no session, so nothing uses the descriptor again.
            unsafe { libc::close(*descriptor) };
        }
    }
    DESCRIPTORS.get_or_init(|| descriptors.map(|descriptor| (descriptor, identity(descriptor))));
    // SAFETY: the handler takes no lock and allocates nothing.
    unsafe { libc::pthread_atfork(None, None, Some(in_child)) };
}

/// In a child's child, the number may have been given out again.
fn is_still_ours(&(descriptor, file): &(i32, Option<Identity>)) -> bool {
    file.is_some() && identity(descriptor) == file
}

fn identity(descriptor: i32) -> Option<Identity> {
    // SAFETY: all zeros is a valid stat, and the call writes one.
    unsafe {
        let mut found: libc::stat = std::mem::zeroed();
        (libc::fstat(descriptor, &mut found) == 0).then_some((found.st_dev, found.st_ino))
    }
}
