//! The reasons not to detach.

use std::ffi::OsStr;
use std::fmt;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering};

use cupti_sys::{Cupti, libraries_that_link};
use gpuprof_options::Detach;

use crate::attachment;
use crate::session::Session;
use crate::sources::cuda::worker;
use crate::sources::nvtx;

/// CUPTI 12.9, the oldest that the tests detach on a GPU. Before 12.6 it is known to crash.
const OLDEST_INTERFACE: u32 = 27;
/// With these, PyTorch's profiler takes orders from outside the program.
const KINETO_VARIABLES: [&str; 2] = ["KINETO_USE_DAEMON", "KINETO_CONFIG"];
/// CUPTI 13.0 loses 0.6 MB of the GPU's memory and 80 KB of the host's at each.
const MOST_DETACHES: u32 = 32;
const NO_DEVICE: u32 = u32::MAX;

#[derive(Clone, Copy, PartialEq)]
pub enum Hazard {
    SwitchedOff,
    Inspecting,
    DuringRegions,
    Synchronizing,
    OldCupti,
    OtherTool,
    Graphs,
    UnseenGraphs,
    Leaks,
    SeveralDevices,
    UnfinishedWork,
    Refused,
}

impl Hazard {
    /// Whether the user has neither chosen it, nor is told of it otherwise.
    pub fn is_news(self) -> bool {
        !matches!(
            self,
            Self::SwitchedOff | Self::Inspecting | Self::DuringRegions | Self::Synchronizing | Self::UnfinishedWork
        )
    }

    /// Whether a later stop may detach after all.
    pub fn may_pass(self) -> bool {
        matches!(self, Self::UnfinishedWork | Self::UnseenGraphs)
    }
}

impl fmt::Display for Hazard {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::SwitchedOff => "detach=off is set",
            Self::Inspecting => "a mode that looks inside kernels is on",
            Self::DuringRegions => "with during=, a start must be quick",
            Self::Synchronizing => "sync=on must know when a graph is being captured",
            Self::OldCupti => "detaching is untested before CUPTI 12.9",
            Self::OtherTool => "another tool in this process may be using it",
            Self::Graphs => "the program has used a CUDA graph, and detaching could then crash it",
            Self::UnseenGraphs => {
                "the program may have used a CUDA graph before gpuprof came, and detaching could then crash it; \
                 if it uses none, attach with --options detach=on"
            }
            Self::Leaks => "each detach leaks 0.6 MB of GPU memory, and their limit is reached; detach=on lifts it",
            Self::SeveralDevices => "the program uses several GPUs, and detaching could then hang it",
            Self::UnfinishedWork => "GPU work was still running after gpu_wait=, and detaching would wait for it",
            Self::Refused => "cuptiFinalize failed",
        })
    }
}

/// The first that showed itself. It holds for good.
static SEEN: OnceLock<Hazard> = OnceLock::new();

pub fn seen() -> Option<Hazard> {
    SEEN.get().copied()
}

#[inline]
pub fn note(hazard: Hazard) {
    if SEEN.get().is_none() && SEEN.set(hazard).is_ok() {
        worker::tick_early();
    }
}

static DETACHES: AtomicU32 = AtomicU32::new(0);

/// CUPTI comes back after a detach.
pub fn note_return() {
    DETACHES.fetch_add(1, Ordering::Relaxed);
}

/// For each GPU record. Detaching holds launches back while it waits for one device, whose kernel may be waiting
/// for a launch on another, as NCCL's do.
pub fn note_work(device: u32, graph: u32) {
    static FIRST_DEVICE: AtomicU32 = AtomicU32::new(NO_DEVICE);
    if graph != 0 {
        note(Hazard::Graphs);
    }
    if FIRST_DEVICE.load(Ordering::Relaxed) != device {
        let first = FIRST_DEVICE.compare_exchange(NO_DEVICE, device, Ordering::Relaxed, Ordering::Relaxed);
        if first.is_err_and(|first| first != device) {
            note(Hazard::SeveralDevices);
        }
    }
}

/// Those that are known before anything is recorded.
pub fn of_settings(cupti: &Cupti, session: &Session) -> Option<Hazard> {
    let options = &session.options;
    [
        (options.detach == Detach::Off, Hazard::SwitchedOff),
        (options.inspection.is_on(), Hazard::Inspecting),
        (!options.schedule.during.is_empty(), Hazard::DuringRegions),
        (options.sync, Hazard::Synchronizing),
        (cupti.interface() < OLDEST_INTERFACE, Hazard::OldCupti),
    ]
    .into_iter()
    .find_map(|(holds, hazard)| holds.then_some(hazard))
}

pub fn why_stay(cupti: &Cupti, session: &Session) -> Option<Hazard> {
    of_settings(cupti, session)
        .or_else(seen)
        .or_else(|| is_shared(session).then_some(Hazard::OtherTool))
        .or_else(|| attachment::may_have_missed_graphs(session).then_some(Hazard::UnseenGraphs))
        .or_else(|| has_leaked_enough(session).then_some(Hazard::Leaks))
}

/// In a JVM that was attached to, only a capture with `detach=on` gets this far.
fn has_leaked_enough(session: &Session) -> bool {
    let insists = session.options.detach == Detach::On || session.installation.attachment.is_some();
    !insists && DETACHES.load(Ordering::Relaxed) >= MOST_DETACHES
}

/// libtorch always links libcupti, and leaves it alone unless its profiler runs. That shows in the records.
fn is_shared(session: &Session) -> bool {
    let is_torch = |name: &OsStr| name.to_string_lossy().contains("torch");
    nvtx::outside_tool(session).is_some()
        || KINETO_VARIABLES.iter().any(|name| std::env::var_os(name).is_some())
        || libraries_that_link("libcupti.so").iter().any(|library| !library.file_name().is_some_and(is_torch))
}
