//! Picks the output folder, for the agent and for `gpuprof attach`. A recording is never overwritten.

use std::ffi::CStr;
use std::fs::{self, DirBuilder};
use std::io::{self, ErrorKind};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use gpuprof_format::{RECORDING_FOLDER, REPORT_FILE, TRACE_FILE};

use crate::planted;

/// A folder that the recording can't go into.
#[derive(Debug)]
pub struct Unwritable {
    pub folder: PathBuf,
    pub cause: io::Error,
}

/// Creates the recording's folder in the first of `DIR`, `DIR-2`, `DIR-3` … that holds no output of ours.
pub fn claim(pattern: &str, pid: u32, rank: Option<&str>) -> Result<PathBuf, Unwritable> {
    let given = PathBuf::from(expand(pattern, pid, rank));
    let first: PathBuf =
        std::path::absolute(&given).map_err(|cause| Unwritable { folder: given, cause })?.components().collect();
    let mut folder = first.clone();
    for number in 2u64.. {
        match try_claim(&folder) {
            Ok(true) => break,
            Ok(false) => folder = first.clone(),
            Err(cause) => return Err(Unwritable { folder, cause }),
        }
        folder.as_mut_os_string().push(format!("-{number}"));
    }
    Ok(folder)
}

fn try_claim(folder: &Path) -> io::Result<bool> {
    if let Some(parent) = folder.parent() {
        planted::refuse(parent)?;
        // Whoever can write to a folder above could swap ours, so no umask allows it.
        DirBuilder::new().recursive(true).mode(0o755).create(parent)?;
    }
    let made = DirBuilder::new().recursive(true).mode(0o700).create(folder);
    if folder.is_symlink() && planted::refuse(folder).is_err() {
        return Ok(false);
    }
    made?;
    if [TRACE_FILE, REPORT_FILE].iter().any(|file| folder.join(file).symlink_metadata().is_ok()) {
        return Ok(false);
    }
    // Of several JVMs that race for a folder, one succeeds here.
    match DirBuilder::new().mode(0o700).create(folder.join(RECORDING_FOLDER)) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(false),
        created => created.map(|()| true),
    }
}

/// Undoes [`claim`]. The output folder itself goes only if it is empty.
pub fn abandon(folder: &Path) {
    let _ = fs::remove_dir_all(folder.join(RECORDING_FOLDER)).and_then(|()| fs::remove_dir(folder));
}

fn expand(pattern: &str, pid: u32, rank: Option<&str>) -> String {
    let (pid, host, time) = (pid.to_string(), host_name(), utc_time());
    let rank = rank.unwrap_or(&pid).replace('/', "_");
    let expand_part =
        |part: &str| part.replace("%p", &pid).replace("%h", &host).replace("%t", &time).replace("%r", &rank);
    pattern.split("%%").map(expand_part).collect::<Vec<_>>().join("%")
}

fn text_in(buffer: &[u8]) -> String {
    CStr::from_bytes_until_nul(buffer).unwrap_or_default().to_string_lossy().into()
}

pub fn host_name() -> String {
    let mut name = [0u8; 256];
    // SAFETY: writes at most the given length.
    unsafe { libc::gethostname(name.as_mut_ptr().cast(), name.len()) };
    text_in(&name)
}

pub fn utc_time() -> String {
    let mut text = [0u8; 32];
    // SAFETY: all zeros is a valid tm, and strftime writes at most the given length.
    unsafe {
        let mut parts: libc::tm = std::mem::zeroed();
        libc::gmtime_r(&libc::time(std::ptr::null_mut()), &mut parts);
        libc::strftime(text.as_mut_ptr().cast(), text.len(), c"%Y-%m-%d_%H-%M-%S".as_ptr(), &parts);
    }
    text_in(&text)
}
