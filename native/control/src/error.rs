use std::io;
use std::time::Duration;

/// Each is one line that names the cause and the fix.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("there is no process {0}; `jps` lists the JVMs")]
    NoProcess(u32),
    #[error("{pid} is a thread of process {process}; give that number")]
    Thread { pid: u32, process: u32 },
    #[error("process {pid} belongs to user {uid}, and only they and root can control it; use sudo -u '#{uid}'")]
    OtherUser { pid: u32, uid: u32 },
    #[error("process {0} is suspended, and can't answer; resume it with kill -CONT {0}")]
    Suspended(u32),
    /// No agent is there, or it has `control=off`.
    #[error(
        "process {0} has no control socket; start the JVM with the agent and without control=off, \
        or load the agent with `gpuprof attach {0}`"
    )]
    NoSocket(u32),
    /// As [`Self::NoSocket`], but only the usual places could be searched.
    #[error(
        "process {0} has no control socket in the usual places, and /proc/{0}/fd is closed to you; \
        set TMPDIR to the JVM's, or run this as root with CAP_SYS_PTRACE"
    )]
    Hidden(u32),
    #[error(
        "process {pid} did not answer in {limit:?}, and may still do what was asked; see `gpuprof ctl {pid} status`"
    )]
    TimedOut { pid: u32, limit: Duration },
    #[error("process {0} closed the connection without an answer; see whether it is still running")]
    Closed(u32),
    #[error("the answer of process {pid} can't be read ({cause}); use the gpuprof command of its agent's version")]
    Garbled { pid: u32, cause: String },
    /// The JVM's own words.
    #[error("{0}")]
    Refused(String),
    #[error("can't talk to process {pid}: {cause}")]
    Io { pid: u32, cause: io::Error },
}
