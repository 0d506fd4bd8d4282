//! What to do about a disk that refuses or does not answer.

use std::io::{self, ErrorKind};
use std::sync::mpsc;
use std::thread::Builder;
use std::time::Duration;

/// How long the start, the exit and a request wait for it.
pub const WAIT: Duration = Duration::from_secs(10);

/// Does `work` on a thread that is left behind if it takes too long.
pub fn in_time<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> io::Result<T> {
    let (reply, answer) = mpsc::channel();
    Builder::new().name("gpuprof-disk".into()).spawn(move || drop(reply.send(work())))?;
    answer.recv_timeout(WAIT).map_err(|_| io::Error::new(ErrorKind::TimedOut, no_answer()))
}

pub fn no_answer() -> String {
    format!("the disk has not answered in {} s", WAIT.as_secs())
}

pub fn is_out_of_descriptors(error: &io::Error) -> bool {
    matches!(error.raw_os_error(), Some(libc::EMFILE | libc::ENFILE))
}

/// The fix for an error in the output folder.
pub fn advice(error: &io::Error) -> &'static str {
    match error.kind() {
        ErrorKind::FileTooLarge => "raise `ulimit -f`, or lower buffer=",
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded => "make room, or choose another folder with out=DIR",
        _ if is_out_of_descriptors(error) => "raise `ulimit -n`",
        _ => "choose another folder with out=DIR",
    }
}

/// By `ulimit -f`, which may change at any time.
pub fn largest_file() -> u64 {
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
    // SAFETY: it fills the struct.
    unsafe { libc::getrlimit(libc::RLIMIT_FSIZE, &mut limit) };
    limit.rlim_cur
}
