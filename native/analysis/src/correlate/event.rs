//! What the correlator gives to summaries and exporters. Times are on the recording's clock.

use gpuprof_format::inspection::Inspection;
use gpuprof_format::record::{
    CallKind, Direction, Memory, NameId, Origin, PauseKind, StackId, ThreadId, ThreadState, Work,
};

use super::context::Context;
use super::inspection::{InspectedLaunch, PcSamples};
use super::memory::MemoryEvent;
use super::operators::{OpenOperator, OperatorScope};
use super::shapes::ShapeId;
use crate::torch::Shape;

/// Regions with the same key are added up together.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RegionKey {
    pub name: NameId,
    pub origin: Origin,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Interval {
    pub start: u64,
    pub duration: u64,
}

impl Interval {
    pub fn between(start: u64, end: u64) -> Self {
        Self { start, duration: end.saturating_sub(start) }
    }

    pub fn end(self) -> u64 {
        self.start.saturating_add(self.duration)
    }
}

/// Something that took time on a host thread.
#[derive(Debug, Clone, Copy)]
pub struct Slice {
    pub thread: ThreadId,
    pub time: Interval,
    /// False if its start or its end was not recorded. `time` is then the part that was.
    pub whole: bool,
    /// False if it overlaps another slice of its thread with neither inside the other.
    pub nests: bool,
    /// Whether something around it, which ends later, starts at the same moment.
    pub shares_start: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Value {
    Null,
    Integer(i64),
    Float(f64),
    Boolean(bool),
    Text(String),
    Length(i64),
}

impl Value {
    pub fn as_unsigned(&self) -> Option<u64> {
        if let Self::Integer(number) = *self { number.try_into().ok() } else { None }
    }
}

/// A thread at a moment.
#[derive(Debug, Clone, Copy)]
pub struct Place {
    pub thread: ThreadId,
    pub time: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Operation {
    Kernel {
        name: NameId,
        grid: [u32; 3],
        block: [u32; 3],
        registers: u32,
        shared_bytes: u64,
    },
    /// `peers` are the source and destination devices of a peer-to-peer copy.
    Copy {
        bytes: u64,
        direction: Direction,
        source: Memory,
        destination: Memory,
        peers: Option<(u32, u32)>,
    },
    Memset {
        bytes: u64,
        memory: Memory,
    },
}

/// The Java stack of a driver call.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct CallStack {
    /// [`gpuprof_format::record::NO_STACK`] if none was taken.
    pub id: StackId,
    /// How many calls it stands for: more than one when stacks are sampled.
    pub calls: u32,
}

/// What a thread was doing at the end of `time`, the period that the sample stands for.
pub struct Sample {
    pub thread: ThreadId,
    pub thread_name: NameId,
    pub time: Interval,
    pub cpu_ns: u64,
    pub state: ThreadState,
    pub stack: StackId,
    /// The class of the lock that it waits for, and the thread that holds it.
    pub lock: Option<NameId>,
    pub owner: Option<ThreadId>,
    pub regions: Context,
    pub operators: OperatorScope,
}

/// A kernel, copy or memset.
#[derive(Clone)]
pub struct GpuWork {
    pub start: u64,
    pub correlation: u32,
    pub work: Work,
    pub operation: Operation,
    pub launch: Option<Place>,
    pub stack: CallStack,
    /// Set if its launch was looked into. Its time is then not what it takes otherwise.
    pub slowed_by: Option<Inspection>,
    /// The regions that were open at the launch.
    pub regions: Context,
    pub operators: OperatorScope,
}

impl GpuWork {
    pub fn time(&self) -> Interval {
        Interval { start: self.start, duration: self.work.duration }
    }
}

/// A region's time on the host.
#[derive(Debug, Clone, Copy)]
pub struct HostTime {
    /// The part that no other call of the same region covers, so that sums count nothing twice.
    pub total: u64,
    /// While it was the innermost region.
    pub own: u64,
    /// The part of `total` in calls that wait for the GPU.
    pub waiting: u64,
    /// The part of `total` in which an operator was open.
    pub in_operators: u64,
}

pub struct EndedOperator<'a> {
    pub operator: &'a OpenOperator,
    pub slice: Slice,
    /// The innermost.
    pub region: Option<RegionKey>,
    /// For each of the call's keys, the start of another open call that has it. Its time is counted from there.
    pub covered_from: [Option<u64>; 2],
    /// While it was the innermost operator.
    pub own_ns: u64,
    /// Whether it queued any GPU work.
    pub launched: bool,
}

pub enum Event<'a> {
    /// Comes before the thread's other events, and again when the name changes.
    ThreadNamed {
        thread: ThreadId,
        name: &'a str,
    },
    ThreadEnded {
        thread: ThreadId,
    },
    Region {
        key: RegionKey,
        slice: Slice,
        host: HostTime,
        arguments: &'a [(NameId, Value)],
    },
    /// No more GPU work can come for one whole call of a region.
    RegionSettled {
        key: RegionKey,
        gpu_ns: u64,
    },
    /// Time that owns no GPU work: from `GpuProf.span`, or a native range that is tied to no thread.
    Span {
        key: RegionKey,
        slice: Slice,
    },
    /// Comes before the first call that has it. `None` stands for the shapes that there was no room for.
    Shape {
        id: ShapeId,
        operator: NameId,
        shape: Option<&'a Shape>,
    },
    Operator(EndedOperator<'a>),
    Memory(MemoryEvent),
    Step {
        number: u64,
        time: Interval,
        whole: bool,
        /// Only its end was marked, so it holds all that came since the capture began, start-up included.
        opens_capture: bool,
    },
    Mark {
        key: RegionKey,
        at: Place,
    },
    Counter {
        name: NameId,
        value: i64,
        time: u64,
    },
    HandOff {
        at: Place,
    },
    /// A wrapped task ran with the regions of the hand-off made at `from`.
    Task {
        slice: Slice,
        from: Option<Place>,
        innermost: Option<RegionKey>,
    },
    Call {
        function: NameId,
        kind: CallKind,
        correlation: u32,
        result: u32,
        /// The id of the innermost operator.
        operator: Option<u64>,
        stack: CallStack,
        /// Whether the driver loaded a module during it.
        loaded_module: bool,
        slice: Slice,
    },
    /// All Java threads stood still.
    Pause {
        kind: PauseKind,
        name: NameId,
        time: Interval,
    },
    Sample(&'a Sample),
    /// Comes just before the `Call` of its launch, whose time includes the inspection's.
    Inspected {
        launch: &'a InspectedLaunch,
        call: Slice,
    },
    /// From any launches. A filter can't tell which, and lets them all through.
    PcSamples(PcSamples),
    /// A filter has dropped a launch that nothing slowed, which has its share of those samples all the same.
    KernelLeftOut {
        name: NameId,
        duration: u64,
    },
    DeviceCounter {
        device: u32,
        metric: NameId,
        time: Interval,
        value: Option<f64>,
    },
    /// These come in the order of their start.
    Work(&'a GpuWork),
}

pub trait Sink {
    fn event(&mut self, event: Event<'_>);

    /// True ends the replay early.
    fn has_failed(&self) -> bool {
        false
    }
}

/// The option that asks for it.
pub fn inspection_label(how: Inspection) -> &'static str {
    match how {
        Inspection::Other => "inspection",
        Inspection::Counters => "counters",
        Inspection::Replay => "replay",
        Inspection::ExactSamples => "pc=exact",
        Inspection::Instructions => "instructions",
        Inspection::ThreadTrace => "thread_trace",
    }
}

pub fn direction_label(direction: Direction) -> &'static str {
    match direction {
        Direction::Unknown => "Unknown",
        Direction::HostToDevice => "HtoD",
        Direction::DeviceToHost => "DtoH",
        Direction::DeviceToDevice => "DtoD",
        Direction::HostToHost => "HtoH",
        Direction::PeerToPeer => "PtoP",
    }
}

pub fn memory_label(memory: Memory) -> &'static str {
    match memory {
        Memory::Unknown => "Unknown",
        Memory::Pageable => "Pageable",
        Memory::Pinned => "Pinned",
        Memory::Device => "Device",
        Memory::Array => "Array",
        Memory::Managed => "Managed",
    }
}
