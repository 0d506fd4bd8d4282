//! Which process this is, and which clock it reads.

use std::fs;
use std::os::unix::fs::MetadataExt;

use gpuprof_control::output_folder::host_name;
use gpuprof_format::journal::Entry;
use gpuprof_format::process::Process;
use gpuprof_options::{Identity, Options};

use crate::clock;
use crate::session::Session;

pub fn of(options: &Options) -> Process {
    let Identity { rank, world_size, executor, host } = options.identity_with(|name| std::env::var(name).ok());
    Process {
        host: host.unwrap_or_else(host_name),
        clock: clock_id(),
        rank,
        world_size,
        executor,
        ..Process::default()
    }
}

/// The monotonic clock starts anew at each boot, and a time namespace may shift it.
fn clock_id() -> u32 {
    let boot = fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default();
    let Some(boot) = boot.get(..8).and_then(|digits| u32::from_str_radix(digits, 16).ok()) else { return 0 };
    boot ^ fs::metadata("/proc/self/ns/time").map_or(0, |namespace| namespace.ino() as u32)
}

pub fn join(session: &Session, executor: &str, application: &str) {
    let (executor, application) = (Some(executor.into()), Some(application.into()));
    session.note(Entry::Process(Process { executor, application, joined: clock::now(), ..session.process.clone() }));
}
