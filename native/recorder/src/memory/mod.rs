//! Allocations and frees, from any source. Each is recorded, and moves the running totals that the API reads.

pub mod driver;
mod growth;
mod levels;
mod recent;
pub mod tensors;

use gpuprof_format::journal::{Entry, SourceState};
use gpuprof_options::MemoryDetail;

use crate::session::Session;
pub use levels::{DeviceLevels, Level, reset_peaks};
pub use recent::Recent;

/// Past this many live allocations, of the driver's, of one GPU's tensors or of the host's, new ones are counted and left out.
const MAX_LIVE: usize = 4 << 20;

pub struct Snapshot {
    pub devices: Vec<DeviceLevels>,
    /// The driver's allocations, summed.
    pub all_devices: Level,
    pub managed: Level,
    pub pinned: Level,
    pub host_tensors: Level,
    /// Oldest first.
    pub recent: Vec<Recent>,
}

pub fn snapshot() -> Snapshot {
    driver::drop_those_freed_unseen();
    let [all_devices, managed, pinned, host_tensors] = levels::overall();
    Snapshot { devices: levels::by_device(), all_devices, managed, pinned, host_tensors, recent: recent::latest() }
}

pub fn is_on(session: &Session) -> bool {
    session.options.memory != MemoryDetail::Off
}

pub fn describe(session: &Session) {
    let detail = match session.options.memory {
        MemoryDetail::Off => "memory=off is set",
        MemoryDetail::On => "allocations with their Java stacks, and tensors with theirs once a site keeps growing",
        MemoryDetail::Stacks => "allocations and tensors, all with their Java stacks",
    };
    session.note(Entry::Source(SourceState {
        name: "memory".into(),
        gpu: false,
        on: is_on(session),
        detail: detail.into(),
    }));
}
