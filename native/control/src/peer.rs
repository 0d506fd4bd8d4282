//! Who is at the other end of a socket, by the kernel's word.

use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;

/// Both are as this process's namespaces see them.
pub struct Peer {
    pub pid: u32,
    pub uid: u32,
}

pub fn of(stream: &UnixStream) -> io::Result<Peer> {
    let mut peer = libc::ucred { pid: 0, uid: u32::MAX, gid: u32::MAX };
    let mut length = size_of_val(&peer) as libc::socklen_t;
    // SAFETY: the kernel writes at most `length` bytes.
    let status = unsafe {
        libc::getsockopt(stream.as_raw_fd(), libc::SOL_SOCKET, libc::SO_PEERCRED, (&raw mut peer).cast(), &mut length)
    };
    if status == 0 { Ok(Peer { pid: peer.pid as u32, uid: peer.uid }) } else { Err(io::Error::last_os_error()) }
}

pub fn own_uid() -> u32 {
    // SAFETY: no arguments, and it can't fail.
    unsafe { libc::geteuid() }
}
