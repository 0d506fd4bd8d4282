//! What `/proc` tells any user about a process.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use crate::{Error, place};

#[derive(Debug, Clone, PartialEq)]
pub struct Process {
    pub pid: u32,
    /// The effective ones.
    pub uid: u32,
    pub gid: u32,
    /// What it calls itself, in its own namespace.
    pub inner_pid: u32,
    /// In clock ticks since the machine's start.
    started: u64,
    pub is_suspended: bool,
}

impl Process {
    pub fn find(pid: u32) -> Result<Self, Error> {
        let read = |file| {
            text_of(format!("/proc/{pid}/{file}")).map_err(|cause| match cause.kind() {
                ErrorKind::NotFound => Error::NoProcess(pid),
                _ => Error::Io { pid, cause },
            })
        };
        Self::parse(pid, &read("status")?, &read("stat")?)
    }

    fn parse(pid: u32, status: &str, stat: &str) -> Result<Self, Error> {
        let words = |key| status.lines().find_map(|line| line.strip_prefix(key)).unwrap_or("").split_whitespace();
        let number = |word: Option<&str>| word.and_then(|word| word.parse().ok());
        if let Some(process) = number(words("Tgid:").next()).filter(|&process| process != pid) {
            return Err(Error::Thread { pid, process });
        }
        let state = words("State:").next();
        Ok(Self {
            pid,
            uid: number(words("Uid:").nth(1)).filter(|_| state != Some("Z")).ok_or(Error::NoProcess(pid))?,
            gid: number(words("Gid:").nth(1)).ok_or(Error::NoProcess(pid))?,
            inner_pid: number(words("NSpid:").next_back()).unwrap_or(pid),
            started: start_in(stat).unwrap_or(0),
            is_suspended: matches!(state, Some("T" | "t")),
        })
    }

    pub fn own_start() -> Option<u64> {
        start_in(&text_of("/proc/self/stat").ok()?)
    }

    pub fn folder_name(&self) -> String {
        place::folder_name(self.inner_pid, self.started)
    }

    pub fn file(&self, name: &str) -> PathBuf {
        format!("/proc/{}/{name}", self.pid).into()
    }

    /// An absolute path of the process, whose mounts may not be ours.
    pub fn through_root(&self, path: &Path) -> PathBuf {
        self.file("root").join(path.strip_prefix("/").unwrap_or(path))
    }
}

/// A process's name may be any bytes.
fn text_of(path: impl AsRef<Path>) -> io::Result<String> {
    Ok(String::from_utf8_lossy(&fs::read(path)?).into())
}

/// The 22nd field. The second is the name, in brackets, which may hold brackets and spaces itself.
fn start_in(stat: &str) -> Option<u64> {
    stat.rsplit_once(')')?.1.split_whitespace().nth(19)?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    const STAT: &str = "40 (a) b (c) S 1 40 40 0 -1 4194304 90 0 0 0 0 0 0 0 20 0 1 0 123456 5844992 220";

    fn status(state: &str, group: u32) -> String {
        format!(
            "Name:\tjava\nState:\t{state}\nTgid:\t{group}\nUid:\t5\t1000\t5\t5\nGid:\t6\t6\t6\t6\nNSpid:\t40\t7\t1\n"
        )
    }

    #[test]
    fn a_process_in_a_container_is_known_by_its_inner_pid_and_its_start() {
        let process = Process::parse(40, &status("S (sleeping)", 40), STAT).unwrap();
        assert_eq!((process.uid, process.folder_name().as_str()), (1000, ".gpuprof-control-1-123456"));
    }

    #[test]
    fn a_thread_and_a_zombie_are_no_processes() {
        assert!(matches!(Process::parse(40, &status("S", 38), STAT), Err(Error::Thread { process: 38, .. })));
        assert!(matches!(Process::parse(40, &status("Z (zombie)", 40), STAT), Err(Error::NoProcess(40))));
    }
}
