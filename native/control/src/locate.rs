//! Finds a process's socket, and makes sure that it is that process which listens.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use crate::place::{self, FOLDER_PREFIX, SOCKET};
use crate::process::Process;
use crate::{Error, peer};

pub fn connect(process: &Process, limit: Duration) -> Result<UnixStream, Error> {
    let (pid, uid) = (process.pid, process.uid);
    if ![0, uid].contains(&peer::own_uid()) {
        return Err(Error::OtherUser { pid, uid });
    }
    let (descriptors, otherwise) = match fs::read_dir(process.file("fd")) {
        // The list may be readable where its links are not.
        Ok(entries) if fs::read_link(process.file("root")).is_ok() => (Some(entries), Error::NoSocket(pid)),
        _ => (None, Error::Hidden(pid)),
    };
    let held = descriptors.into_iter().flatten().flatten().flat_map(|entry| held_by(process, &entry.path()));
    for socket in by_name(process).chain(held) {
        if !socket.metadata().is_ok_and(|found| found.file_type().is_socket() && found.uid() == uid) {
            continue;
        }
        if process.is_suspended {
            return Err(Error::Suspended(pid));
        }
        match connect_as(uid, socket, limit) {
            Ok(stream) if is_served_by(&stream, pid) => return Ok(stream),
            Err(cause) if cause.kind() == ErrorKind::TimedOut => return Err(Error::TimedOut { pid, limit }),
            // Left by a process that was killed, or another one's.
            _ => {}
        }
    }
    Err(otherwise)
}

/// In the usual places. Our own view of them serves where the process's root is closed to us.
fn by_name(process: &Process) -> impl Iterator<Item = File> {
    let places = place::temporary_folders().into_iter().flat_map(|folder| [process.through_root(&folder), folder]);
    places.filter_map(|folder| in_folder(&folder.join(process.folder_name())))
}

fn in_folder(path: &Path) -> Option<File> {
    let folder = place::open_folder(path).ok()?;
    place::hold(&place::short_path(&folder).join(SOCKET), false).ok()
}

/// The JVM keeps a descriptor of its socket's file, which leads there from any namespace, and after a clean-up of `/tmp`.
fn held_by(process: &Process, descriptor: &Path) -> Vec<File> {
    let Some(folder) = fs::read_link(descriptor).ok().and_then(|target| socket_folder(&target)) else {
        return Vec::new();
    };
    in_folder(&process.through_root(&folder)).into_iter().chain(place::hold(descriptor, true).ok()).collect()
}

fn socket_folder(target: &Path) -> Option<PathBuf> {
    let starts = |name: Option<&OsStr>, start| name.and_then(OsStr::to_str).is_some_and(|name| name.starts_with(start));
    let folder = target.parent()?;
    // The kernel adds " (deleted)" to the name.
    (starts(target.file_name(), SOCKET) && starts(folder.file_name(), FOLDER_PREFIX)).then(|| folder.into())
}

fn is_served_by(stream: &UnixStream, pid: u32) -> bool {
    // Some sandboxes name the caller as every socket's peer.
    peer::of(stream).is_ok_and(|peer| peer.pid == pid || peer.pid == std::process::id())
}

/// On a thread of its own, because a full queue makes `connect` wait without a limit, and because root takes the
/// JVM's user for it: a JVM in a user namespace can't tell our root from a stranger.
fn connect_as(uid: u32, socket: File, limit: Duration) -> io::Result<UnixStream> {
    let (sender, receiver) = mpsc::channel();
    thread::Builder::new().spawn(move || {
        if uid != peer::own_uid() {
            // SAFETY: no pointers. Unlike libc's function, the system call changes this thread alone. If it fails, we stay root.
            unsafe { libc::syscall(libc::SYS_setresuid, u32::MAX, uid, u32::MAX) };
        }
        sender.send(UnixStream::connect(place::short_path(&socket))).is_ok()
    })?;
    receiver.recv_timeout(limit).unwrap_or(Err(ErrorKind::TimedOut.into()))
}
