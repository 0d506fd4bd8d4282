use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::time::Duration;

use super::checks;
use super::target::{Target, User};

const AT_START: &str = "or with -javaagent:gpuprof-agent.jar=start=manual, which attach can use too";

/// Each is one line that names the cause and the fix.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Control(#[from] gpuprof_control::Error),
    #[error("process {pid} ({name}) is not a JVM, and was left alone; {advice}")]
    NotAJvm { pid: u32, name: String, advice: String },
    #[error("process {0} is an OpenJ9 JVM, which gpuprof can't attach to; use one that is built on HotSpot")]
    OpenJ9(u32),
    #[error("process {pid} runs with group {gid}, and a JVM lets only its own user and group attach; use sudo")]
    OtherGroup { pid: u32, gid: u32 },
    #[error(
        "process {pid} is closed to this user ({cause}), as it is if it has another group, or if java has \
        capabilities; run this as root, with CAP_SYS_PTRACE in a container"
    )]
    Closed { pid: u32, cause: io::Error },
    #[error("process {0} has ended")]
    Ended(u32),
    #[error("process {0} was started with -XX:+DisableAttachMechanism; restart it without that, {AT_START}")]
    AttachDisabled(u32),
    #[error("process {0} refuses dynamic agents; restart it with -XX:+EnableDynamicAgentLoading, {AT_START}")]
    DynamicAgentsOff(u32),
    #[error(
        "process {0} has no attach socket, and SIGQUIT, which asks for one, could end it: it has -Xrs and its socket \
        in /tmp was deleted, or it is still starting; try again, or restart it without -Xrs"
    )]
    NoSignals(u32),
    #[error(
        "process {pid} opened no attach socket in {limit:?}; if it printed its threads instead, it has \
        -XX:+DisableAttachMechanism, and otherwise it is stalled, so try again"
    )]
    NotListening { pid: u32, limit: Duration },
    #[error("the Java runtime of process {0} has no java.instrument module; add that to jlink's --add-modules")]
    NoInstrument(u32),
    #[error(
        "can't write to the /tmp of process {pid}: {cause}; attaching needs room there, so make some or mount a tmpfs"
    )]
    Temporary { pid: u32, cause: io::Error },
    #[error("can't read {path:?}: {cause}; give --agent a jar that this user can read")]
    Jar { path: PathBuf, cause: io::Error },
    #[error("process {pid} did not load the agent, and said {said:?}; its standard error may say more")]
    JvmRefused { pid: u32, said: String },
    #[error("process {0} has not loaded the agent after a minute; it may be stalled, so try again later")]
    LoadTooSlow(u32),
    #[error("the agent can't record in process {pid}: {cause}")]
    AgentRefused { pid: u32, cause: String },
    #[error("the agent is in process {0} already, so --leave has nothing to load; steer it with `gpuprof ctl {0}`")]
    AlreadyLoaded(u32),
    #[error("another `gpuprof attach` is recording process {0}; wait for it to end")]
    Busy(u32),
    #[error("can't open the agent's folder {folder} in process {pid}: {cause}; if it was deleted, restart the JVM")]
    NoStore { pid: u32, folder: String, cause: io::Error },
    #[error("process {pid} ended during the capture; its agent's own recording is in {folder}")]
    EndedWithRecording { pid: u32, folder: String },
    #[error("can't copy the capture to {out:?}: {cause}; it is still in the JVM's {folder}")]
    Copy { out: PathBuf, folder: String, cause: io::Error },
    #[error("can't write to {out:?}: {cause}; choose another folder with --out")]
    Out { out: PathBuf, cause: io::Error },
    #[error("interrupted before recording began")]
    Interrupted,
}

impl Error {
    pub(super) fn closed(target: &Target, cause: io::Error) -> Self {
        let (pid, own) = (target.pid, User::own());
        match cause.kind() {
            _ if target.has_ended() => Self::Ended(pid),
            ErrorKind::PermissionDenied if own.uid != 0 && own.gid != target.user.gid => {
                Self::OtherGroup { pid, gid: target.user.gid }
            }
            _ => Self::Closed { pid, cause },
        }
    }

    pub(super) fn not_a_jvm(target: &Target) -> Self {
        let advice = checks::child_jvm(target)
            .map_or("`jps` or `pgrep java` lists the JVMs".into(), |child| format!("its child {child} is one"));
        Self::NotAJvm { pid: target.pid, name: target.name(), advice }
    }
}
