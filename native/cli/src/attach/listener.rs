//! HotSpot's attach mechanism. A file and SIGQUIT make the JVM listen on a socket in its `/tmp`, which then stays.

use std::io::{self, Read, Write};
use std::os::unix::fs::FileTypeExt;
use std::os::unix::net::UnixStream;
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use gpuprof_control::peer;
use gpuprof_control::place::short_path;

use super::Error;
use super::checks::{self, Kind, Mapped};
use super::inside::Folder;
use super::target::Target;

const POLL: Duration = Duration::from_millis(10);
/// For a JVM that has only just been started.
const START_LIMIT: Duration = Duration::from_secs(3);
const LISTEN_LIMIT: Duration = Duration::from_secs(10);
/// The agent may have to unpack itself, and with `--leave` it rewrites classes too.
const LOAD_LIMIT: Duration = Duration::from_secs(60);
const LONGEST_REPLY: u64 = 4096;

/// A connection, which serves one request.
pub struct Listener(UnixStream);

impl Listener {
    /// `tmp` is the JVM's `/tmp`.
    pub fn reach(target: &Target, root: &Folder, tmp: &Folder) -> Result<Self, Error> {
        let (pid, began) = (target.pid, Instant::now());
        loop {
            let mapped = Mapped::of(target).map_err(|cause| Error::closed(target, cause))?;
            let kind = mapped.kind();
            match kind {
                _ if target.has_ended() => return Err(Error::Ended(pid)),
                Kind::OpenJ9 => return Err(Error::OpenJ9(pid)),
                Kind::Other if target.name() != "java" || began.elapsed() > START_LIMIT => {
                    return Err(Error::not_a_jvm(target));
                }
                Kind::Other => {}
                Kind::HotSpot if target.is_suspended() => return Err(gpuprof_control::Error::Suspended(pid).into()),
                Kind::HotSpot => {
                    if let Some(listener) = Self::connect(target, tmp) {
                        return Ok(listener);
                    } else if checks::attach_is_disabled(target, &mapped, root) {
                        return Err(Error::AttachDisabled(pid));
                    } else if checks::takes_quit_as_a_request(target) {
                        return Self::wake(target, tmp);
                    } else if began.elapsed() > START_LIMIT {
                        return Err(Error::NoSignals(pid));
                    }
                }
            }
            thread::sleep(POLL);
        }
    }

    /// One signal only: a JVM that has no use for it prints its threads.
    fn wake(target: &Target, tmp: &Folder) -> Result<Self, Error> {
        let (pid, request) = (target.pid, format!(".attach_pid{}", target.inner_pid));
        tmp.remove_file(&request);
        tmp.create(&request).map_err(|cause| Error::Temporary { pid, cause })?;
        let deadline = Instant::now() + LISTEN_LIMIT;
        let woken = target.signal(libc::SIGQUIT).map_err(|cause| Error::closed(target, cause)).and_then(|()| {
            while Instant::now() < deadline && !target.has_ended() {
                thread::sleep(POLL);
                if let Some(listener) = Self::connect(target, tmp) {
                    return Ok(listener);
                }
            }
            Err(if target.has_ended() { Error::Ended(pid) } else { Error::NotListening { pid, limit: LISTEN_LIMIT } })
        });
        tmp.remove_file(&request);
        woken
    }

    /// A socket of that name may be left from an earlier process, or be that of another container with this `/tmp`.
    fn connect(target: &Target, tmp: &Folder) -> Option<Self> {
        let socket = tmp.hold(format!(".java_pid{}", target.inner_pid)).ok()?;
        socket.metadata().ok().filter(|found| found.file_type().is_socket())?;
        let (user, (sender, receiver)) = (target.user, mpsc::channel());
        // A full queue makes `connect` wait without a limit.
        thread::spawn(move || {
            sender.send(user.take_on_this_thread().and_then(|()| UnixStream::connect(short_path(&socket)))).is_ok()
        });
        let stream = receiver.recv_timeout(LISTEN_LIMIT).ok()?.ok()?;
        // Some sandboxes name the caller as every socket's peer.
        let is_its_own = peer::of(&stream).is_ok_and(|peer| [target.pid, std::process::id()].contains(&peer.pid));
        is_its_own.then_some(Self(stream))
    }

    /// Returns once `agentmain` has, with what the JVM said after its status code.
    pub fn load_agent(mut self, jar: &str, argument: &str) -> io::Result<String> {
        const PROTOCOL: &str = "1";
        const IS_A_PATH: &str = "false";
        self.0.set_read_timeout(Some(LOAD_LIMIT))?;
        self.0.write_all(format!("{PROTOCOL}\0load\0instrument\0{IS_A_PATH}\0{jar}={argument}\0").as_bytes())?;
        let mut reply = Vec::new();
        self.0.take(LONGEST_REPLY).read_to_end(&mut reply)?;
        Ok(String::from_utf8_lossy(&reply).lines().skip(1).collect::<Vec<_>>().join(" "))
    }
}
