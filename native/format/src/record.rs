//! The records, and how a run of them is encoded.
//!
//! ```text
//! u8      kind
//! u8      length of the rest; or 255, and then the length as a u16
//! signed  time, less the time of the record before it in the same chunk
//! signed  for kinds from 64 up: correlation id, less the one before it in the same chunk
//! ...     the kind's fields, in the order declared below
//! ```
//!
//! Unsigned numbers are LEB128, signed ones zigzag and then LEB128, text its length and then UTF-8.
//! A record belongs to the thread named by the last [`Record::Switch`] in its chunk.

use crate::Malformed;
use crate::inputs::Inputs;
use crate::inspection::{Inspection, Instruction, Reading};
use crate::wire::{Field, Output, coded_enum};

/// An entry in the journal's table of names.
pub type NameId = u32;
/// Stands for a name that the table had no room for.
pub const NO_NAME: NameId = 0;

/// A Java stack in the journal.
pub type StackId = u32;
pub const NO_STACK: StackId = 0;

/// The operating system's id of a thread, or [`FIRST_VIRTUAL_THREAD`] and up for a virtual thread.
pub type ThreadId = u32;
pub const FIRST_VIRTUAL_THREAD: ThreadId = 1 << 30;

/// Stands for no thread, in what the GPU reports.
pub const NO_THREAD: ThreadId = 0;

/// Tells a region apart from the others that are open on its thread.
pub type Slot = u32;

/// The most regions that a thread can have open.
pub const MAX_DEPTH: usize = 1024;
/// The longest text inside a record, in bytes.
pub const MAX_TEXT: usize = 1024;
/// No encoded record is longer.
pub const MAX_RECORD: usize = MAX_TEXT + 96;

const HEADER: usize = 2;
const LONG_RECORD: u8 = 255;

coded_enum! {
    /// Who opened a region.
    Origin {
        Java = 0,
        /// A native library, through NVTX.
        Nvtx = 1,
        /// The program, through PyTorch's `record_function`.
        Torch = 2,
        /// Only in a `Resume`, which then restates an `Operator` without its details.
        Operator = 3,
    }
}

coded_enum! {
    /// What a driver call is for.
    CallKind {
        Other = 0,
        Launch = 1,
        GraphLaunch = 2,
        /// A copy or a memset.
        Transfer = 3,
        /// The thread waits for the GPU.
        Wait = 4,
        /// Launches from here to `EndCapture` may go into a graph, and not to the GPU.
        BeginCapture = 5,
        EndCapture = 6,
        /// A copy that keeps the thread until the work before it, or the copy itself, is done.
        BlockingCopy = 7,
        /// Loads or links a module or a library of kernels.
        LoadModule = 8,
        /// Allocates or frees memory.
        Memory = 9,
    }
}

impl CallKind {
    pub const fn queues_work(self) -> bool {
        matches!(self, Self::Launch | Self::GraphLaunch | Self::Transfer | Self::BlockingCopy)
    }

    pub const fn waits(self) -> bool {
        matches!(self, Self::Wait | Self::BlockingCopy)
    }
}

coded_enum! {
    /// Why the JVM stopped all Java threads.
    PauseKind {
        Safepoint = 0,
        Collection = 1,
    }
}

coded_enum! {
    /// What a sampled thread was doing, as the JVM sees it. Its stack tells I/O from other native code.
    ThreadState {
        Unknown = 0,
        InJava = 1,
        InNative = 2,
        /// Waiting to enter a monitor.
        Blocked = 3,
        /// In `Object.wait`.
        Waiting = 4,
        Parked = 5,
        Sleeping = 6,
    }
}

coded_enum! {
    ValueKind {
        Null = 0,
        Integer = 1,
        /// The number holds the bits of a double.
        Float = 2,
        Boolean = 3,
        Text = 4,
        /// The number is an array's length.
        Length = 5,
    }
}

coded_enum! {
    Direction {
        Unknown = 0,
        HostToDevice = 1,
        DeviceToHost = 2,
        DeviceToDevice = 3,
        HostToHost = 4,
        PeerToPeer = 5,
    }
}

coded_enum! {
    Memory {
        Unknown = 0,
        Pageable = 1,
        Pinned = 2,
        Device = 3,
        Array = 4,
        Managed = 5,
    }
}

coded_enum! {
    /// How memory was allocated. An allocation is known by its kind and its address together.
    AllocationKind {
        Other = 0,
        Plain = 1,
        /// In stream order, from the device's current pool.
        Async = 2,
        /// In stream order, from a pool that the program named.
        Pool = 3,
        /// Physical memory for a virtual range. It has no address, and is given a number in place of one.
        Virtual = 4,
        Managed = 5,
        /// Page-locked host memory, allocated so or registered.
        Pinned = 6,
        /// A block of PyTorch's cache on a GPU, which lies inside an allocation of another kind.
        Tensor = 7,
        /// A PyTorch tensor in the host's ordinary memory.
        HostTensor = 8,
    }
}

impl AllocationKind {
    /// Whether the driver took this memory from one device.
    pub fn is_device_memory(self) -> bool {
        matches!(self, Self::Plain | Self::Async | Self::Pool | Self::Virtual)
    }
}

/// A piece of memory. `device` is zero for the host's.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Allocation {
    pub kind: AllocationKind,
    pub device: u32,
    pub address: u64,
    pub bytes: u64,
}

impl Field<'_> for Allocation {
    #[inline(always)]
    fn put(self, output: &mut Output<'_>) {
        self.kind.put(output);
        self.device.put(output);
        self.address.put(output);
        self.bytes.put(output);
    }

    #[inline(always)]
    fn take(input: &mut &[u8]) -> Result<Self, Malformed> {
        Ok(Self {
            kind: Field::take(input)?,
            device: Field::take(input)?,
            address: Field::take(input)?,
            bytes: Field::take(input)?,
        })
    }
}

/// PyTorch's own figures for a device, after the event. Zero unless the allocation is a `Tensor`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct CacheTotals {
    pub allocated: u64,
    pub reserved: u64,
}

impl Field<'_> for CacheTotals {
    #[inline(always)]
    fn put(self, output: &mut Output<'_>) {
        self.allocated.put(output);
        self.reserved.put(output);
    }

    #[inline(always)]
    fn take(input: &mut &[u8]) -> Result<Self, Malformed> {
        Ok(Self { allocated: Field::take(input)?, reserved: Field::take(input)? })
    }
}

/// What every piece of GPU work has. The record's time is when the work began on the GPU, and its
/// correlation id is that of the [`Record::CallBegin`] that queued it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Work {
    pub duration: u64,
    pub device: u32,
    pub context: u32,
    pub stream: u32,
    /// Zero unless a graph replayed it.
    pub graph: u32,
}

impl Field<'_> for Work {
    #[inline(always)]
    fn put(self, output: &mut Output<'_>) {
        self.duration.put(output);
        for field in [self.device, self.context, self.stream, self.graph] {
            field.put(output);
        }
    }

    #[inline(always)]
    fn take(input: &mut &[u8]) -> Result<Self, Malformed> {
        Ok(Self {
            duration: Field::take(input)?,
            device: Field::take(input)?,
            context: Field::take(input)?,
            stream: Field::take(input)?,
            graph: Field::take(input)?,
        })
    }
}

macro_rules! records {
    ($($(#[$meta:meta])* $kind:literal => $name:ident $([$correlation:ident])? { $($field:ident: $type:ty),* $(,)? })*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum Record<'a> {
            $($(#[$meta])* $name { $($correlation: u32,)? $($field: $type),* },)*
        }

        impl Record<'_> {
            #[inline(always)]
            fn put_fields(self, last_correlation: &mut u32, output: &mut Output<'_>) -> u8 {
                match self {
                    $(Self::$name { $($correlation,)? $($field),* } => {
                        $(
                            const { assert!($kind >= FIRST_CORRELATED_KIND) };
                            i64::from($correlation.wrapping_sub(*last_correlation) as i32).put(output);
                            *last_correlation = $correlation;
                        )?
                        $($field.put(output);)*
                        $kind
                    })*
                }
            }
        }

        impl<'a> RawRecord<'a> {
            /// `None` for a kind from a later version.
            #[inline(always)]
            pub fn decode(mut self) -> Result<Option<Record<'a>>, Malformed> {
                Ok(match self.kind {
                    $($kind => Some(Record::$name {
                        $($correlation: self.correlation,)?
                        $($field: Field::take(&mut self.fields)?),*
                    }),)*
                    _ => None,
                })
            }
        }
    };
}

const SWITCH: u8 = 1;
const FIRST_CORRELATED_KIND: u8 = 64;
/// Kinds from here up are GPU work, which is written long after its time.
const FIRST_GPU_KIND: u8 = 128;

records! {
    /// The records that follow are this thread's.
    1 => Switch { thread: ThreadId }
    /// A thread's first record in a capture, and its first after a drop. What the reader holds as
    /// open on the thread is in doubt, until a `Resume` right after this confirms it.
    2 => Sync { name: &'a str }
    /// Restates a region that has been open for `age`, or with a `hand_off` an `Adopt`.
    3 => Resume { slot: Slot, name: NameId, origin: Origin, step: bool, hand_off: u64, age: u64 }
    4 => ThreadName { name: &'a str }
    5 => ThreadEnd {}
    /// The ring is full: the thread's records are dropped from here to its next `Sync`.
    6 => Gap {}

    10 => Begin { slot: Slot, name: NameId, origin: Origin, step: bool }
    /// Ends a `Begin`, an `Adopt` or an `Operator`, usually the innermost.
    11 => End { slot: Slot }
    /// Ends a region that another thread began.
    12 => EndElsewhere { thread: ThreadId, slot: Slot }
    /// Belongs to the innermost region.
    13 => Argument { key: NameId, kind: ValueKind, number: i64, text: &'a str }
    /// Gives an id to the regions that are open here, so that a task can take them along.
    14 => HandOff { id: u64 }
    /// The regions of a `HandOff` count as open on this thread, until the `End` of the slot.
    15 => Adopt { slot: Slot, hand_off: u64 }
    /// A PyTorch operator begins. A `backward` one undoes the last forward operator that began with
    /// the same `sequence` (PyTorch's number plus one, or zero) and `forward_thread` (PyTorch's own id).
    /// Unless `caller` is zero, the regions open on that thread, which waits in `backward()`, count as open here.
    16 => Operator {
        slot: Slot,
        name: NameId,
        backward: bool,
        sequence: u64,
        forward_thread: u64,
        caller: ThreadId,
        inputs: Inputs<'a>,
    }

    20 => Mark { name: NameId, origin: Origin }
    21 => Counter { name: NameId, value: i64 }
    /// Ends a step, which began at the last one or with the capture.
    22 => Step {}
    /// Work that was timed elsewhere, and began `age` before this record.
    23 => Span { name: NameId, age: i64, duration: u64 }
    /// A native range that is tied to no thread.
    24 => RangeStart { id: u64, name: NameId }
    25 => RangeEnd { id: u64 }

    /// Ends the innermost call. Zero is success.
    30 => CallEnd { result: u32 }
    /// The Java stack of the thread's next `CallBegin`. It stands for `calls` calls: more than one when they are sampled.
    31 => CallStack { stack: StackId, calls: u32 }
    /// The driver has loaded a module inside the innermost call, as it does at a kernel's first launch.
    32 => ModuleLoaded {}

    40 => Allocate { allocation: Allocation, stack: StackId, cache: CacheTotals }
    /// A `Tensor` may have been allocated before the capture.
    41 => Free { allocation: Allocation, cache: CacheTotals }
    /// Out of memory. The address is zero.
    42 => AllocationFailed { allocation: Allocation, stack: StackId, cache: CacheTotals }
    /// This live allocation is part of PyTorch's cache. When it is freed, the reserved figure falls by its size.
    43 => Cached { allocation: Allocation }
    /// A capture starts with nothing live, and then these restate what the driver has given out before.
    44 => Held { allocation: Allocation, stack: StackId, region: NameId, cached: bool }
    /// Restates an allocation that was live at a [`crate::flight::Cut`].
    45 => Kept {
        allocation: Allocation,
        stack: StackId,
        region: NameId,
        operator: NameId,
        cached: bool,
        cache: CacheTotals,
    }

    /// All Java threads stood still, from `age` before this record. Pauses don't overlap.
    50 => Pause { kind: PauseKind, name: NameId, age: u64, duration: u64 }
    /// Another thread, `age` before this record. The sample stands for the `period` up to then, of which
    /// the thread ran for `cpu`. If it waits for a lock, `lock` is its class and `owner` its holder, or zero.
    51 => Sample {
        thread: ThreadId,
        thread_name: NameId,
        age: u64,
        period: u64,
        cpu: u64,
        state: ThreadState,
        stack: StackId,
        lock: NameId,
        owner: ThreadId,
    }

    /// The innermost call's launch is looked into. Counters that need several `passes` take one from each of as many
    /// launches, and `pass` counts from one. What is found comes next, before the call's end.
    55 => Inspected {
        how: Inspection,
        kernel: NameId,
        device: u32,
        grid: [u32; 3],
        block: [u32; 3],
        pass: u32,
        passes: u32,
    }
    /// With the last pass.
    56 => KernelCounter { metric: NameId, reading: Reading }
    /// Warps that were seen at an instruction for one reason. `not_issued` of them were seen in a cycle in which their
    /// scheduler issued nothing. With [`NO_THREAD`], they are from any launches before this record.
    57 => PcSamples { device: u32, at: Instruction, reason: NameId, samples: u64, not_issued: u64 }
    /// How many `warps` ran an instruction, their active `threads`, and those of them whose predicate was true.
    58 => InstructionCount { at: Instruction, warps: u64, threads: u64, predicated_on: u64 }
    /// With [`NO_THREAD`]. The reading is for the `duration` that began `age` before this record.
    59 => DeviceCounter { device: u32, metric: NameId, age: u64, duration: u64, reading: Reading }

    64 => CallBegin [correlation] { function: NameId, kind: CallKind }

    128 => Kernel [correlation] {
        work: Work,
        name: NameId,
        grid: [u32; 3],
        block: [u32; 3],
        registers: u32,
        static_shared_bytes: u32,
        dynamic_shared_bytes: u32,
    }
    /// The two devices are set for a peer-to-peer copy only.
    129 => Copy [correlation] {
        work: Work,
        bytes: u64,
        direction: Direction,
        source: Memory,
        destination: Memory,
        source_device: u32,
        destination_device: u32,
    }
    130 => Memset [correlation] { work: Work, bytes: u64, memory: Memory }
}

/// What the records so far in a chunk leave behind for the next. A chunk starts from the default.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Cursor {
    pub time: u64,
    pub thread: ThreadId,
    pub correlation: u32,
}

/// A record whose fields have not been decoded.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct RawRecord<'a> {
    pub time: u64,
    pub thread: ThreadId,
    pub correlation: u32,
    pub kind: u8,
    pub fields: &'a [u8],
}

impl RawRecord<'_> {
    pub fn is_gpu_work(&self) -> bool {
        self.kind >= FIRST_GPU_KIND
    }
}

impl Cursor {
    /// Encodes `record` at the start of `bytes`, which must have room for [`MAX_RECORD`], and returns its length.
    #[inline(always)]
    pub fn encode(&mut self, time: u64, record: Record<'_>, bytes: &mut [u8]) -> usize {
        let mut output = Output { bytes, len: HEADER };
        (time.wrapping_sub(self.time) as i64).put(&mut output);
        let kind = record.put_fields(&mut self.correlation, &mut output);
        let len = output.len - HEADER;
        output.bytes[..HEADER].copy_from_slice(&[kind, len.min(LONG_RECORD.into()) as u8]);
        if len >= LONG_RECORD.into() {
            output.bytes.copy_within(HEADER..output.len, HEADER + 2);
            output.bytes[HEADER..][..2].copy_from_slice(&(len as u16).to_le_bytes());
            output.len += 2;
        }
        self.time = time;
        if let Record::Switch { thread } = record {
            self.thread = thread;
        }
        output.len
    }

    /// Takes the next record off the front of `input`, following switches on the way.
    #[inline]
    pub fn next<'a>(&mut self, input: &mut &'a [u8]) -> Result<Option<RawRecord<'a>>, Malformed> {
        while !input.is_empty() {
            let (kind, len, rest) = match **input {
                [kind, LONG_RECORD, low, high, ref rest @ ..] => (kind, u16::from_le_bytes([low, high]), rest),
                [kind, len, ref rest @ ..] => (kind, len.into(), rest),
                _ => return Err(Malformed),
            };
            let (mut fields, rest) = rest.split_at_checked(len.into()).ok_or(Malformed)?;
            *input = rest;
            self.time = self.time.wrapping_add(i64::take(&mut fields)? as u64);
            if kind >= FIRST_CORRELATED_KIND {
                self.correlation = self.correlation.wrapping_add(i64::take(&mut fields)? as u32);
            }
            if kind != SWITCH {
                let Self { time, thread, correlation } = *self;
                return Ok(Some(RawRecord { time, thread, correlation, kind, fields }));
            }
            self.thread = Field::take(&mut fields)?;
        }
        Ok(None)
    }

    /// Moves past every record in `input`.
    pub fn skip(&mut self, mut input: &[u8]) -> Result<(), Malformed> {
        while self.next(&mut input)?.is_some() {}
        Ok(())
    }
}
