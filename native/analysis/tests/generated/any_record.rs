//! Records and journal entries of every kind, with any values.

use std::cell::Cell;
use std::fmt::Debug;

use gpuprof_format::flight::{Cut, Dump, Reason, SlowCall};
use gpuprof_format::inputs::Inputs;
use gpuprof_format::inspection::{Code, Inspection, Instruction, Metric, Reading, StallClass, StallReason};
use gpuprof_format::journal::{Device, Entry, Frame, Header, SourceState};
use gpuprof_format::process::{Checkpoint, ClockReading, Process};
use gpuprof_format::record::*;
use proptest::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

/// What fields are filled from. Records borrow their text, so a strategy can't give them ready-made.
#[derive(Debug, Clone)]
pub struct Values {
    numbers: [u64; 16],
    text: String,
    used: Cell<usize>,
}

pub fn values() -> impl Strategy<Value = Values> {
    let of_any_length = (any::<u64>(), 0..64u32).prop_map(|(number, shift)| number >> shift);
    let numbers = prop::array::uniform16(prop_oneof![1 => Just(0), 1 => Just(u64::MAX), 6 => of_any_length]);
    // Up to MAX_TEXT bytes, so on both sides of the length at which a record's header grows.
    let text = prop::collection::vec(any::<char>(), 0..=MAX_TEXT / 4).prop_map(String::from_iter);
    (numbers, text).prop_map(|(numbers, text)| Values { numbers, text, used: Cell::new(0) })
}

/// The kinds that this build decodes.
pub fn known_kinds() -> Vec<u8> {
    let is_known =
        |&kind: &u8| RawRecord { time: 0, thread: 0, correlation: 0, kind, fields: &[] }.decode() != Ok(None);
    (0..=u8::MAX).filter(is_known).collect()
}

pub fn kind_of(record: Record<'_>) -> u8 {
    let mut room = [0; MAX_RECORD];
    Cursor::default().encode(0, record, &mut room);
    room[0]
}

impl Values {
    fn long(&self) -> u64 {
        self.numbers[self.used.replace(self.used.get() + 1) % self.numbers.len()]
    }

    fn one_of<T: Copy>(&self, all: &[T]) -> T {
        all[self.long() as usize % all.len()]
    }

    /// One of each kind but `Switch`, which readers follow and don't show. The same at every call.
    #[rustfmt::skip]
    pub fn records(&self) -> Vec<Record<'_>> {
        use {AllocationKind as A, CallKind as C, Direction as D, Inspection as I, Memory as M, ThreadState as T, ValueKind as V};
        self.used.set(0);
        let (text, long, int, signed) = (&self.text[..], || self.long(), || self.long() as u32, || self.long() as i64);
        let (flag, sides) = (|| self.one_of(&[false, true]), || [int(), int(), int()]);
        let origin = || self.one_of(&[Origin::Java, Origin::Nvtx, Origin::Torch, Origin::Operator]);
        let memory = || self.one_of(&[M::Unknown, M::Pageable, M::Pinned, M::Device, M::Array, M::Managed]);
        let kinds = [A::Other, A::Plain, A::Async, A::Pool, A::Virtual, A::Managed, A::Pinned, A::Tensor, A::HostTensor];
        let allocation = || Allocation { kind: self.one_of(&kinds), device: int(), address: long(), bytes: long() };
        let cache = || CacheTotals { allocated: long(), reserved: long() };
        let work = || Work { duration: long(), device: int(), context: int(), stream: int(), graph: int() };
        let at = || Instruction { code: int(), function: int(), offset: long() };
        let reading = || Reading::new(Some(f64::from_bits(long())));
        let value = self.one_of(&[V::Null, V::Integer, V::Float, V::Boolean, V::Text, V::Length]);
        let state = self.one_of(&[T::Unknown, T::InJava, T::InNative, T::Blocked, T::Waiting, T::Parked, T::Sleeping]);
        let how = self.one_of(&[I::Other, I::Counters, I::Replay, I::ExactSamples, I::Instructions]);
        let pause = self.one_of(&[PauseKind::Safepoint, PauseKind::Collection]);
        let call = self.one_of(&[
            C::Other, C::Launch, C::GraphLaunch, C::Transfer, C::Wait, C::BeginCapture, C::EndCapture, C::BlockingCopy,
            C::LoadModule, C::Memory,
        ]);
        let direction = self.one_of(&[
            D::Unknown, D::HostToDevice, D::DeviceToHost, D::DeviceToDevice, D::HostToHost, D::PeerToPeer,
        ]);
        vec![
            Record::Sync { name: text },
            Record::Resume { slot: int(), name: int(), origin: origin(), step: flag(), hand_off: long(), age: long() },
            Record::ThreadName { name: text },
            Record::ThreadEnd {},
            Record::Gap {},
            Record::Begin { slot: int(), name: int(), origin: origin(), step: flag() },
            Record::End { slot: int() },
            Record::EndElsewhere { thread: int(), slot: int() },
            Record::Argument { key: int(), kind: value, number: signed(), text },
            Record::HandOff { id: long() },
            Record::Adopt { slot: int(), hand_off: long() },
            Record::Operator {
                slot: int(), name: int(), backward: flag(), sequence: long(), forward_thread: long(), caller: int(),
                inputs: Inputs(text.as_bytes()),
            },
            Record::Mark { name: int(), origin: origin() },
            Record::Counter { name: int(), value: signed() },
            Record::Step {},
            Record::Span { name: int(), age: signed(), duration: long() },
            Record::RangeStart { id: long(), name: int() },
            Record::RangeEnd { id: long() },
            Record::CallEnd { result: int() },
            Record::CallStack { stack: int(), calls: int() },
            Record::ModuleLoaded {},
            Record::Allocate { allocation: allocation(), stack: int(), cache: cache() },
            Record::Free { allocation: allocation(), cache: cache() },
            Record::AllocationFailed { allocation: allocation(), stack: int(), cache: cache() },
            Record::Cached { allocation: allocation() },
            Record::Held { allocation: allocation(), stack: int(), region: int(), cached: flag() },
            Record::Kept {
                allocation: allocation(), stack: int(), region: int(), operator: int(), cached: flag(), cache: cache(),
            },
            Record::Pause { kind: pause, name: int(), age: long(), duration: long() },
            Record::Sample {
                thread: int(), thread_name: int(), age: long(), period: long(), cpu: long(), state, stack: int(),
                lock: int(), owner: int(),
            },
            Record::Inspected {
                how, kernel: int(), device: int(), grid: sides(), block: sides(), pass: int(), passes: int(),
            },
            Record::KernelCounter { metric: int(), reading: reading() },
            Record::PcSamples { device: int(), at: at(), reason: int(), samples: long(), not_issued: long() },
            Record::InstructionCount { at: at(), warps: long(), threads: long(), predicated_on: long() },
            Record::DeviceCounter { device: int(), metric: int(), age: long(), duration: long(), reading: reading() },
            Record::CallBegin { correlation: int(), function: int(), kind: call },
            Record::Kernel {
                correlation: int(), work: work(), name: int(), grid: sides(), block: sides(), registers: int(),
                static_shared_bytes: int(), dynamic_shared_bytes: int(),
            },
            Record::Copy {
                correlation: int(), work: work(), bytes: long(), direction, source: memory(), destination: memory(),
                source_device: int(), destination_device: int(),
            },
            Record::Memset { correlation: int(), work: work(), bytes: long(), memory: memory() },
        ]
    }

    #[rustfmt::skip]
    pub fn entries(&self) -> Vec<Entry> {
        use StallClass::*;
        let (text, long, int) = (|| self.text.clone(), || self.long(), || self.long() as u32);
        let (flag, maybe) = (|| self.one_of(&[false, true]), || self.one_of(&[None, Some(long())]));
        let dump = |reason| Entry::Dump(Dump { time: long(), unix_ns: long(), reason });
        let class = self.one_of(&[Issued, Ready, Compute, Memory, OnChip, Barrier, Control, Other]);
        vec![
            Entry::Header(Header {
                format: int(), gpuprof: text(), java: text(), pid: int(), monotonic_ns: long(), unix_ns: long(),
                settings: [(text(), text())].into(),
            }),
            Entry::Name { id: int(), text: text() },
            Entry::Frame(Frame {
                id: int(), class: text(), method: text(), file: text(), line: int(), native: flag(), library: text(),
            }),
            Entry::Stack { id: int(), frames: vec![int(); int() as usize % 4] },
            Entry::Start { time: long() },
            Entry::Stop { time: long() },
            Entry::Slice { time: long(), skipped_ns: long() },
            Entry::Device(Device {
                id: int(), name: text(), compute_major: int(), compute_minor: int(), memory_bytes: long(),
                multiprocessors: int(), warp_size: int(), max_threads_per_block: int(),
                max_threads_per_multiprocessor: int(), registers_per_block: int(), registers_per_multiprocessor: int(),
                shared_bytes_per_block: int(), shared_bytes_per_multiprocessor: int(), fingerprint: int(),
                lacks: vec![text()],
            }),
            Entry::Code(Code { id: int(), bytes: long(), checksum: text(), kernels: vec![text()] }),
            Entry::Metric(Metric { name: int(), unit: text(), description: text(), expression: text() }),
            Entry::StallReason(StallReason { name: int(), class, meaning: text() }),
            Entry::Source(SourceState { name: text(), gpu: flag(), on: flag(), detail: text() }),
            Entry::Notice(text()),
            Entry::Cut(Cut {
                time: long(), restates: flag(), correlation: maybe().map(|id| id as u32), hand_off: long(),
                graph_captures: int(), after_drops: flag(), losses: [(text(), long())].into(),
            }),
            dump(Reason::Requested { by: text() }),
            dump(Reason::OutOfMemory { bytes: long() }),
            dump(Reason::Slow(SlowCall { name: int(), thread: int(), start: long(), limit: long(), end: maybe() })),
            Entry::Process(Process {
                host: text(), clock: int(), rank: maybe().map(|rank| rank as u32), world_size: Some(int()),
                executor: Some(text()), application: Some(text()), joined: long(),
            }),
            Entry::Clock(ClockReading { before: long(), after: long(), reference_ns: long() }),
            Entry::Checkpoint(Checkpoint {
                segments: int(), segment_bytes: long(), losses: [(text(), long())].into(), last: flag(),
            }),
            Entry::Finished { losses: [(text(), long())].into(), segment_bytes: maybe() },
        ]
    }
}

/// What its line calls the entry.
pub fn tag_of(entry: &impl Serialize) -> String {
    serde_json::to_value(entry).unwrap().as_object().unwrap().keys().next().unwrap().clone()
}

/// Those of all entries that this build reads, which serde lists when it meets another.
pub fn known_tags<E: DeserializeOwned + Debug>() -> Vec<String> {
    let complaint = serde_json::from_str::<E>(r#"{"?": 0}"#).unwrap_err().to_string();
    complaint.split('`').skip(3).step_by(2).map(String::from).collect()
}
