//! Where a JVM's socket is: `TEMPORARY/.gpuprof-control-PID-START/socket`.

use std::env;
use std::fs::{File, OpenOptions};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use crate::process::Process;

pub const FOLDER_PREFIX: &str = ".gpuprof-control-";
pub const SOCKET: &str = "socket";

/// In the order in which a JVM tries them.
pub fn temporary_folders() -> Vec<PathBuf> {
    let chosen = env::var_os("TMPDIR").map(PathBuf::from).filter(|folder| folder.is_absolute());
    let mut folders: Vec<_> = chosen.into_iter().chain(["/tmp".into(), "/dev/shm".into()]).collect();
    folders.dedup();
    folders
}

/// The time of its start tells a process from an earlier one of that pid, and from one in another container.
pub(crate) fn folder_name(inner_pid: u32, started: u64) -> String {
    format!("{FOLDER_PREFIX}{inner_pid}-{started}")
}

pub fn own_folder_name() -> String {
    folder_name(std::process::id(), Process::own_start().unwrap_or(0))
}

/// Follows no link in the last step.
pub fn open_folder(path: &Path) -> io::Result<File> {
    OpenOptions::new().read(true).custom_flags(libc::O_DIRECTORY | libc::O_NOFOLLOW).open(path)
}

/// Holds a socket's file, which can then be connected to even when it has no name left.
pub fn hold(path: &Path, follow_link: bool) -> io::Result<File> {
    let flags = if follow_link { libc::O_PATH } else { libc::O_PATH | libc::O_NOFOLLOW };
    OpenOptions::new().read(true).custom_flags(flags).open(path)
}

/// Means this very file whatever happens to its name, and fits the 108 bytes of a socket's address.
pub fn short_path(file: &File) -> PathBuf {
    format!("/proc/self/fd/{}", file.as_raw_fd()).into()
}
