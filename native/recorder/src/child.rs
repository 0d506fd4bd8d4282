//! Runs the bundled command, under a time limit.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::os::fd::FromRawFd;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use crate::console;
use crate::session::Session;

const POLL: Duration = Duration::from_millis(5);
/// For a child that was killed, so that it leaves no zombie. One that is stuck in the driver never ends.
const REAP_LIMIT: Duration = Duration::from_secs(1);

pub enum Failure {
    TimedOut,
    /// The command's own words, with the cause and the fix.
    Refused(String),
    /// It did not start, or was ended.
    Broke(String),
}

pub fn bundled_command(session: &Session) -> Command {
    let mut command = Command::new(&session.installation.command);
    command.stdin(Stdio::null());
    if !console::has_room() {
        command.stderr(Stdio::null());
    }
    command
}

/// `None` if the time ran out.
pub fn run(command: &mut Command, limit: Duration) -> io::Result<Option<ExitStatus>> {
    let mut child = command.spawn()?;
    let status = wait(&mut child, limit)?;
    if status.is_none() {
        child.kill()?;
        wait(&mut child, REAP_LIMIT)?;
    }
    Ok(status)
}

fn wait(child: &mut Child, limit: Duration) -> io::Result<Option<ExitStatus>> {
    let deadline = Instant::now() + limit;
    while Instant::now() < deadline {
        if let Some(status) = child.try_wait()? {
            return Ok(Some(status));
        }
        std::thread::sleep(POLL);
    }
    Ok(None)
}

/// What the command prints.
pub fn output(command: &mut Command, limit: Duration) -> Result<String, Failure> {
    let mut attempt = || -> io::Result<_> {
        let (stdout, stderr) = (memory_file()?, memory_file()?);
        let status = run(command.stdout(stdout.try_clone()?).stderr(stderr.try_clone()?), limit)?;
        Ok((status, contents(stdout)?, contents(stderr)?))
    };
    let (status, stdout, stderr) =
        attempt().map_err(|error| Failure::Broke(format!("the gpuprof command could not run: {error}")))?;
    let status = status.ok_or(Failure::TimedOut)?;
    match stderr.lines().find_map(|line| line.strip_prefix("gpuprof: ")) {
        _ if status.success() => Ok(stdout),
        Some(cause) => Err(Failure::Refused(cause.into())),
        None => Err(Failure::Broke(format!("the gpuprof command was ended ({status})"))),
    }
}

/// Unlike a pipe, it never fills up, and reading it never waits.
fn memory_file() -> io::Result<File> {
    // SAFETY: the name is a C string. glibc has a wrapper for this only since 2.27.
    match unsafe { libc::syscall(libc::SYS_memfd_create, c"gpuprof".as_ptr(), libc::MFD_CLOEXEC) } {
        -1 => Err(io::Error::last_os_error()),
        // SAFETY: the descriptor is new, so nothing else owns it.
        descriptor => Ok(unsafe { File::from_raw_fd(descriptor as i32) }),
    }
}

fn contents(mut file: File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into())
}
