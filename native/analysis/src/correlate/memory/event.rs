//! What the ledger tells of memory.

use gpuprof_format::record::{Allocation, AllocationKind, NameId, StackId};
use serde::Serialize;

use crate::correlate::Place;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum PoolKind {
    /// All that the driver has given out on one GPU, PyTorch's cache included.
    Device,
    /// What PyTorch has handed out from its cache on one GPU.
    Tensors,
    Managed,
    Pinned,
    HostTensors,
}

/// Memory that is added up together.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
pub struct Pool {
    pub kind: PoolKind,
    pub device: Option<u32>,
}

impl Pool {
    pub(super) fn of(allocation: Allocation) -> Option<Self> {
        let (kind, device) = match allocation.kind {
            AllocationKind::Tensor => (PoolKind::Tensors, Some(allocation.device)),
            AllocationKind::Managed => (PoolKind::Managed, None),
            AllocationKind::Pinned => (PoolKind::Pinned, None),
            AllocationKind::HostTensor => (PoolKind::HostTensors, None),
            kind if kind.is_device_memory() => (PoolKind::Device, Some(allocation.device)),
            _ => return None,
        };
        Some(Self { kind, device })
    }

    pub fn is_of_tensors(self) -> bool {
        matches!(self.kind, PoolKind::Tensors | PoolKind::HostTensors)
    }

    pub fn label(self) -> String {
        let device = self.device.unwrap_or(0);
        match self.kind {
            PoolKind::Device => format!("GPU {device} memory"),
            PoolKind::Tensors => format!("GPU {device} tensors"),
            PoolKind::Managed => "managed memory".into(),
            PoolKind::Pinned => "pinned host memory".into(),
            PoolKind::HostTensors => "host tensors".into(),
        }
    }
}

pub fn allocation_label(kind: AllocationKind) -> &'static str {
    match kind {
        AllocationKind::Other => "other",
        AllocationKind::Plain => "plain",
        AllocationKind::Async => "async",
        AllocationKind::Pool => "pool",
        AllocationKind::Virtual => "virtual",
        AllocationKind::Managed => "managed",
        AllocationKind::Pinned => "pinned",
        AllocationKind::Tensor | AllocationKind::HostTensor => "tensor",
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Owner {
    #[default]
    Program,
    /// The program, before the capture.
    Earlier,
    /// PyTorch's cache. The line that made it grow is not to blame.
    Cache,
}

/// Where memory was allocated.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Site {
    /// The innermost.
    pub region: Option<NameId>,
    /// The outermost, which is the one that the program called.
    pub operator: Option<NameId>,
    pub stack: StackId,
    pub owner: Owner,
}

impl Site {
    pub const CACHE: Self = Self::only(Owner::Cache);
    pub const UNSEEN: Self = Self::only(Owner::Earlier);

    const fn only(owner: Owner) -> Self {
        Self { region: None, operator: None, stack: 0, owner }
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Block {
    pub allocation: Allocation,
    pub site: Site,
    pub since: u64,
}

/// For a GPU's tensors these are PyTorch's own figures.
#[derive(Debug, Clone, Copy, Default)]
pub struct Level {
    pub live: u64,
    /// The part of `live` whose allocation is not in the recording.
    pub unseen: u64,
    pub reserved: Option<u64>,
}

#[derive(Debug, Clone, Copy)]
pub struct Failure {
    pub id: u64,
    pub at: Place,
    pub pool: Pool,
    pub allocation: Allocation,
    pub site: Site,
    pub level: Level,
}

#[derive(Debug, Clone, Copy)]
pub enum Change {
    Allocated(Block),
    /// It was live when the capture began.
    Held(Block),
    Freed(Block),
    FreedUnseen(Allocation),
    /// Its address was given out again, so its free was lost.
    Replaced(Block),
    /// It passes from its site to [`Site::CACHE`].
    Cached(Block),
    /// Only the level is new.
    Restated,
}

pub enum MemoryEvent {
    /// A capture begins, with nothing live.
    Restart {
        time: u64,
    },
    /// `level` is that after the change.
    Changed {
        at: Place,
        pool: Pool,
        change: Change,
        level: Level,
    },
    /// An allocation fails at this moment. Either `Failed` or `Retried` follows.
    Refused(Failure),
    Failed(Failure),
    /// It was PyTorch's cache that was refused, and it tried again.
    Retried(Failure),
}
