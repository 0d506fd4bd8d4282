//! Loads the agent. The JVM gets its own copy of the jar, since it may not see ours and reads it for as long as it runs.

use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, ErrorKind, Read, Write};
use std::path::Path;

use gpuprof_format::RECORDING_FOLDER;

use super::Error;
use super::inside::Folder;
use super::listener::Listener;
use super::target::{Target, User};

/// Where HotSpot keeps its socket, whatever `java.io.tmpdir` says.
const TEMPORARY: &str = "/tmp";
pub const FOLDER_PREFIX: &str = "gpuprof-attach-";
const JAR: &str = "gpuprof-agent.jar";
const LONGEST_ANSWER: u64 = 64 << 10;

pub fn load(target: &Target, root: &Folder, jar: &Path, options: &str, leave: bool) -> Result<(), Error> {
    let (pid, own) = (target.pid, User::own());
    if own.uid != 0 && own.gid != target.user.gid {
        return Err(Error::OtherGroup { pid, gid: target.user.gid });
    }
    let jar = File::open(jar).map_err(|cause| Error::Jar { path: jar.into(), cause })?;
    let tmp = root.resolve(TEMPORARY.as_ref()).map_err(|cause| Error::Temporary { pid, cause })?;
    let listener = Listener::reach(target, root, &tmp)?;
    remove_abandoned(&tmp);

    let name = format!("{FOLDER_PREFIX}{}-{:08x}", target.inner_pid, RandomState::new().hash_one(pid) as u32);
    let folder = tmp.make_folder(&name).map_err(|cause| Error::Temporary { pid, cause })?;
    furnish(&folder, jar, options, leave)
        .map_err(|cause| Error::Temporary { pid, cause })
        .inspect_err(|_| tmp.remove_folder(&name))?;
    let path = format!("{TEMPORARY}/{name}");
    let said = listener.load_agent(&format!("{path}/{JAR}"), &format!("attach:{path}"));

    let mut answer = String::new();
    let answered = folder.open("answer").and_then(|file| file.take(LONGEST_ANSWER).read_to_string(&mut answer));
    match (answered, said) {
        (Ok(0), _) => Ok(()),
        // The jar is on the class path now, and a program that lists its resources must still find it.
        (Ok(_), _) => Err(Error::AgentRefused { pid, cause: answer }),
        (Err(_), Err(cause)) if cause.kind() == ErrorKind::WouldBlock => Err(Error::LoadTooSlow(pid)),
        (Err(_), said) => {
            let error = refusal(target, said.unwrap_or_else(|cause| cause.to_string()));
            if !matches!(error, Error::JvmRefused { .. }) {
                tmp.remove_folder(&name);
            }
            Err(error)
        }
    }
}

/// Those of JVMs that were killed. An agent locks its folder before it answers, and a command locks the recording.
fn remove_abandoned(tmp: &Folder) {
    let is_abandoned = |folder: Folder| {
        let was_loaded = folder.open("answer").and_then(|file| file.metadata()).is_ok_and(|answer| answer.len() == 0);
        was_loaded && folder.lock().is_ok() && !folder.folder(RECORDING_FOLDER).is_ok_and(|it| it.lock().is_err())
    };
    for name in tmp.names().unwrap_or_default() {
        if name.to_string_lossy().starts_with(FOLDER_PREFIX) && tmp.folder(&name).is_ok_and(is_abandoned) {
            tmp.remove_folder(name);
        }
    }
}

/// The files that `LateAgent` reads.
fn furnish(folder: &Folder, mut jar: File, options: &str, leave: bool) -> io::Result<()> {
    io::copy(&mut jar, &mut folder.create(JAR)?)?;
    folder.create("options")?.write_all(options.as_bytes())?;
    leave.then(|| folder.create("leave")).transpose().map(drop)
}

fn refusal(target: &Target, said: String) -> Error {
    let pid = target.pid;
    if target.has_ended() {
        Error::Ended(pid)
    } else if said.contains("EnableDynamicAgentLoading") {
        Error::DynamicAgentsOff(pid)
    } else if said.contains("instrument was not loaded") || said.contains("java.instrument") {
        Error::NoInstrument(pid)
    } else {
        Error::JvmRefused { pid, said: if said.is_empty() { "nothing".into() } else { said } }
    }
}
