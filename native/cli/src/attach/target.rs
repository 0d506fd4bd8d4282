//! The process to attach to: what `/proc` says of it, and acting as its user.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::fd::AsRawFd;
use std::path::PathBuf;

use gpuprof_control::place::short_path;

#[derive(Clone, Copy, PartialEq)]
pub struct User {
    pub uid: u32,
    pub gid: u32,
}

impl User {
    pub fn own() -> Self {
        // SAFETY: no arguments, and they can't fail.
        unsafe { Self { uid: libc::geteuid(), gid: libc::getegid() } }
    }

    /// Root gives up its rights on the calling thread, so that a JVM gets nothing done that it couldn't do itself.
    /// A JVM in a user namespace would also take our root for a stranger.
    pub fn take_on_this_thread(self) -> io::Result<()> {
        const UNCHANGED: u32 = u32::MAX;
        let own = Self::own();
        if own == self || own.uid != 0 {
            return Ok(());
        }
        // SAFETY: the only pointer is to a list of no groups. Unlike libc's functions, these change one thread.
        let failed = unsafe {
            libc::syscall(libc::SYS_setgroups, 0, std::ptr::null::<libc::gid_t>());
            libc::syscall(libc::SYS_setresgid, UNCHANGED, self.gid, UNCHANGED) != 0
                || libc::syscall(libc::SYS_setresuid, UNCHANGED, self.uid, UNCHANGED) != 0
        };
        if failed { Err(io::Error::last_os_error()) } else { Ok(()) }
    }

    pub fn run<R: Send>(self, body: impl FnOnce() -> io::Result<R> + Send) -> io::Result<R> {
        std::thread::scope(|scope| {
            let thread = scope.spawn(|| self.take_on_this_thread().and_then(|()| body()));
            thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }
}

pub struct Target {
    pub pid: u32,
    /// What it calls itself, in its own namespace.
    pub inner_pid: u32,
    pub user: User,
    /// Its folder in `/proc`, which means no other process even if its number is used again.
    folder: File,
}

impl Target {
    pub fn open(pid: u32) -> io::Result<Self> {
        let mut target = Self { pid, inner_pid: pid, user: User::own(), folder: File::open(format!("/proc/{pid}"))? };
        let numbers = |key| -> Vec<u32> { target.status(key).split_whitespace().flat_map(str::parse).collect() };
        let effective = |key| numbers(key).get(1).copied().ok_or(ErrorKind::NotFound);
        let (user, inner_pid) = (User { uid: effective("Uid:")?, gid: effective("Gid:")? }, numbers("NSpid:").pop());
        (target.user, target.inner_pid) = (user, inner_pid.unwrap_or(pid));
        Ok(target)
    }

    fn path(&self, file: &str) -> PathBuf {
        short_path(&self.folder).join(file)
    }

    /// Root without CAP_SYS_PTRACE, as in most containers, is let in only as the process's user.
    pub fn file(&self, name: &str) -> io::Result<File> {
        let open = || File::open(self.path(name));
        open().or_else(|error| self.user.run(open).map_err(|_| error))
    }

    pub fn text(&self, name: &str) -> io::Result<String> {
        let mut bytes = Vec::new();
        io::Read::read_to_end(&mut self.file(name)?, &mut bytes)?;
        Ok(String::from_utf8_lossy(&bytes).into())
    }

    /// Empty once the process has gone.
    fn status(&self, key: &str) -> String {
        let status = self.text("status").unwrap_or_default();
        status.lines().find_map(|line| line.strip_prefix(key)).unwrap_or("").trim().into()
    }

    pub fn name(&self) -> String {
        self.status("Name:")
    }

    pub fn has_ended(&self) -> bool {
        matches!(self.status("State:").chars().next(), None | Some('Z' | 'X'))
    }

    pub fn is_suspended(&self) -> bool {
        self.status("State:").starts_with(['T', 't'])
    }

    /// `None` in a sandbox that doesn't tell, such as gVisor.
    pub fn catches(&self, signal: i32) -> Option<bool> {
        u64::from_str_radix(&self.status("SigCgt:"), 16).ok().map(|mask| mask >> (signal - 1) & 1 == 1)
    }

    /// One of the files that each of its threads has.
    pub fn of_threads(&self, name: &str) -> impl Iterator<Item = String> {
        let threads = fs::read_dir(self.path("task")).into_iter().flatten().flatten();
        threads.filter_map(move |thread| fs::read_to_string(thread.path().join(name)).ok())
    }

    pub fn signal(&self, signal: i32) -> io::Result<()> {
        let no_details = std::ptr::null::<libc::siginfo_t>();
        // SAFETY: the only pointer may be null. Before Linux 5.1, and in some sandboxes, there is only `kill`.
        let sent = unsafe {
            libc::syscall(libc::SYS_pidfd_send_signal, self.folder.as_raw_fd(), signal, no_details, 0) == 0
                || !self.has_ended() && libc::kill(self.pid as i32, signal) == 0
        };
        if sent { Ok(()) } else { Err(io::Error::last_os_error()) }
    }
}
