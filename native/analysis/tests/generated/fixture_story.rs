//! The made-up runs that the fixtures hold. Times are in microseconds, and round, so that figures can be checked by eye.

use std::fs;
use std::path::Path;

use gpuprof_format::block::Times;
use gpuprof_format::flight::{Cut, Dump, Reason, SlowCall, cut_file};
use gpuprof_format::inputs::{ElementType, InputsBuilder};
use gpuprof_format::inspection::*;
use gpuprof_format::journal::{Device, Entry, Frame, Header, SourceState};
use gpuprof_format::loss::Loss;
use gpuprof_format::record::*;

use crate::store::Store;

pub const US: u64 = 1000;
const MAIN: ThreadId = 4711;
const WORKER: ThreadId = FIRST_VIRTUAL_THREAD;
#[rustfmt::skip]
const NAMES: [&str; 20] = [
    "epoch", "step", "batch", "aten::mm", "cuLaunchKernel", "cuGraphLaunch", "cuMemcpyHtoDAsync", "cuMemsetD8Async",
    "cuStreamSynchronize", "_ZN4demo4tileIfLi256EEEvPT_i", "spin", "native", "checkpoint", "queue", "前処理 🙂", "range",
    "G1CollectForAllocation", "main", "power", "long_scoreboard",
];

fn id(name: &str) -> NameId {
    NAMES.iter().position(|&known| known == name).unwrap() as NameId + 1
}

struct Story(Store);

#[rustfmt::skip]
impl Story {
    fn new(settings: &[(&str, &str)]) -> Self {
        let mut store = Store::default();
        store.journal.push(Entry::Header(Header {
            format: gpuprof_format::VERSION, gpuprof: "0.1.0".into(), java: "17.0.1".into(), pid: MAIN,
            monotonic_ns: 500 * US, unix_ns: 1_700_000_000_000_000_000,
            settings: settings.iter().map(|&(key, value)| (key.into(), value.into())).collect(),
        }));
        store.journal.extend(NAMES.map(|text| Entry::Name { id: id(text), text: text.into() }));
        store.journal.extend([
            Entry::Source(SourceState { name: "cupti".into(), gpu: true, on: true, detail: "made up".into() }),
            Entry::Device(Device {
                id: 0, name: "Made-up GPU".into(), compute_major: 9, compute_minor: 1, memory_bytes: 1 << 30,
                multiprocessors: 4, warp_size: 32, max_threads_per_block: 1024, max_threads_per_multiprocessor: 2048,
                registers_per_block: 65_536, registers_per_multiprocessor: 131_072, shared_bytes_per_block: 49_152,
                shared_bytes_per_multiprocessor: 98_304, fingerprint: 0, lacks: Vec::new(),
            }),
            Entry::Frame(Frame {
                id: 1, class: "demo.Model".into(), method: "forward".into(), file: "Model.java".into(), line: 42,
                ..Frame::default()
            }),
            Entry::Frame(Frame { id: 2, method: "launch".into(), native: true, library: "libdemo.so".into(), ..Frame::default() }),
            Entry::Stack { id: 1, frames: vec![2, 1] },
        ]);
        Self(store)
    }

    fn at(&mut self, thread: ThreadId, time: u64, record: Record<'_>) {
        self.0.write(thread, time * US, record);
    }

    fn call(&mut self, thread: ThreadId, (start, end): (u64, u64), (function, kind): (&str, CallKind), correlation: u32) {
        self.at(thread, start, Record::CallBegin { correlation, function: id(function), kind });
        self.at(thread, end, Record::CallEnd { result: 0 });
    }

    fn kernel(&mut self, name: &str, correlation: u32, start: u64, work: Work) {
        self.at(NO_THREAD, start, Record::Kernel {
            correlation, work, name: id(name), grid: [5, 3, 2], block: [32, 4, 1], registers: 16,
            static_shared_bytes: 1024, dynamic_shared_bytes: 2048,
        });
    }

    fn resume_epoch(&mut self, time: u64) {
        let (name, age) = (id("epoch"), (time - 700) * US);
        self.at(MAIN, time, Record::Sync { name: "main" });
        self.at(MAIN, time, Record::Resume { slot: 0, name, origin: Origin::Java, step: false, hand_off: 0, age });
    }

    /// A step of 220 µs, of which it waits 120. Its work takes 160, and two pieces overlap for 10.
    fn step(&mut self) {
        let mut buffer = [0; MAX_TEXT];
        let mut inputs = InputsBuilder::new(&mut buffer);
        [[2, 3], [3, 4]].iter().for_each(|sizes| inputs.tensor(ElementType(6), Some(sizes)));
        self.at(MAIN, 1010, Record::Begin { slot: 1, name: id("step"), origin: Origin::Java, step: true });
        self.at(MAIN, 1011, Record::Argument { key: id("batch"), kind: ValueKind::Integer, number: -32, text: "" });
        self.at(MAIN, 1020, Record::Operator {
            slot: 2, name: id("aten::mm"), backward: false, sequence: 8, forward_thread: 1, caller: 0, inputs: inputs.finish(),
        });
        self.at(MAIN, 1025, Record::CallStack { stack: 1, calls: 1 });
        self.at(MAIN, 1026, Record::CallBegin { correlation: 10, function: id(LAUNCH.0), kind: LAUNCH.1 });
        self.at(MAIN, 1027, Record::ModuleLoaded {});
        self.at(MAIN, 1030, Record::CallEnd { result: 0 });
        self.at(MAIN, 1040, Record::End { slot: 2 });
        self.call(MAIN, (1060, 1062), ("cuMemcpyHtoDAsync", CallKind::Transfer), 11);
        self.call(MAIN, (1070, 1072), ("cuMemsetD8Async", CallKind::Transfer), 12);
        self.at(MAIN, 1080, Record::HandOff { id: 1 });
        self.at(WORKER, 1081, Record::Sync { name: "pool" });
        self.at(WORKER, 1082, Record::ThreadName { name: "worker" });
        self.at(WORKER, 1090, Record::Adopt { slot: 0, hand_off: 1 });
        self.call(WORKER, (1091, 1093), ("cuGraphLaunch", CallKind::GraphLaunch), 13);
        self.at(WORKER, 1095, Record::End { slot: 0 });
        self.call(MAIN, (1100, 1220), ("cuStreamSynchronize", CallKind::Wait), 14);
        self.at(MAIN, 1230, Record::End { slot: 1 });

        self.kernel("_ZN4demo4tileIfLi256EEEvPT_i", 10, 1050, work(100));
        self.at(NO_THREAD, 1150, Record::Copy {
            correlation: 11, work: work(20), bytes: 1000, direction: Direction::HostToDevice, source: Memory::Pinned,
            destination: Memory::Device, source_device: 0, destination_device: 0,
        });
        let beside = Work { stream: 8, ..work(20) };
        self.at(NO_THREAD, 1160, Record::Memset { correlation: 12, work: beside, bytes: 300, memory: Memory::Device });
        [1200, 1210].into_iter().for_each(|start| self.kernel("spin", 13, start, Work { graph: 2, ..work(10) }));
    }

    /// A native range of 40 µs that another thread ends, around a kernel of 10 that is looked into.
    fn inspect(&mut self, code: &[u8]) {
        let (kernel, metric, reason) = (id("spin"), id("power"), id("long_scoreboard"));
        let at = Instruction { code: 1, function: kernel, offset: 16 };
        self.0.journal.extend([
            Entry::Code(Code { id: 1, bytes: code.len() as u64, checksum: "c0de".into(), kernels: vec!["spin".into()] }),
            Entry::Metric(Metric { name: metric, unit: "W".into(), description: "Power".into(), expression: "a/b".into() }),
            Entry::StallReason(StallReason { name: reason, class: StallClass::Memory, meaning: "waits".into() }),
        ]);
        self.at(MAIN, 1240, Record::Begin { slot: 1, name: id("native"), origin: Origin::Nvtx, step: false });
        self.at(MAIN, 1241, Record::CallBegin { correlation: 15, function: id(LAUNCH.0), kind: LAUNCH.1 });
        self.at(MAIN, 1242, Record::Inspected {
            how: Inspection::ExactSamples, kernel, device: 0, grid: [5, 3, 2], block: [32, 4, 1], pass: 1, passes: 1,
        });
        self.at(MAIN, 1261, Record::KernelCounter { metric, reading: Reading::new(Some(2.5)) });
        self.at(MAIN, 1262, Record::PcSamples { device: 0, at, reason, samples: 70, not_issued: 7 });
        self.at(MAIN, 1263, Record::InstructionCount { at, warps: 120, threads: 3840, predicated_on: 1920 });
        self.at(MAIN, 1270, Record::CallEnd { result: 0 });
        self.kernel("spin", 15, 1250, work(10));
        self.at(WORKER, 1280, Record::EndElsewhere { thread: MAIN, slot: 1 });
        self.at(WORKER, 1281, Record::ThreadEnd {});
        let (age, reading) = (200 * US, Reading::new(Some(300.0)));
        self.at(NO_THREAD, 1290, Record::DeviceCounter { device: 0, metric, age, duration: age, reading });
    }

    fn notes(&mut self) {
        self.at(MAIN, 1300, Record::Mark { name: id("checkpoint"), origin: Origin::Java });
        self.at(MAIN, 1301, Record::Counter { name: id("queue"), value: -3 });
        self.at(MAIN, 1302, Record::Span { name: id("前処理 🙂"), age: 12 * US as i64, duration: 7 * US });
        self.at(MAIN, 1303, Record::RangeStart { id: 1, name: id("range") });
        self.at(MAIN, 1308, Record::RangeEnd { id: 1 });
        let name = id("G1CollectForAllocation");
        self.at(MAIN, 1330, Record::Pause { kind: PauseKind::Collection, name, age: 20 * US, duration: 15 * US });
        self.at(MAIN, 1340, Record::Sample {
            thread: MAIN, thread_name: id("main"), age: US, period: 9 * US, cpu: 8 * US, state: ThreadState::InJava,
            stack: 1, lock: NO_NAME, owner: 0,
        });
    }

    /// Beside what the cut has kept, PyTorch's cache takes 2,048 bytes, and a tensor 512 of those for a while.
    fn allocate(&mut self) {
        let (segment, none) = (memory(AllocationKind::Plain, 0x2000, 2048), CacheTotals::default());
        let (tensor, cache) = (memory(AllocationKind::Tensor, 0x2000, 512), CacheTotals { allocated: 512, reserved: 2048 });
        self.at(MAIN, 1350, Record::Allocate { allocation: segment, stack: 1, cache: none });
        self.at(MAIN, 1351, Record::Cached { allocation: segment });
        self.at(MAIN, 1352, Record::Allocate { allocation: tensor, stack: 1, cache });
        self.at(MAIN, 1353, Record::Free { allocation: tensor, cache: CacheTotals { allocated: 0, ..cache } });
        let allocation = memory(AllocationKind::Plain, 0, 1 << 31);
        self.at(MAIN, 1354, Record::AllocationFailed { allocation, stack: 1, cache: none });
    }
}

const LAUNCH: (&str, CallKind) = ("cuLaunchKernel", CallKind::Launch);

fn work(duration: u64) -> Work {
    Work { duration: duration * US, device: 0, context: 1, stream: 7, graph: 0 }
}

fn memory(kind: AllocationKind, address: u64, bytes: u64) -> Allocation {
    Allocation { kind, device: 0, address, bytes }
}

fn times(time: u64) -> Times {
    Times { watermark: time * US, sealed: time * US }
}

/// A flight recorder that had deleted its first segment when it was killed.
pub fn write_killed(folder: &Path, code: &[u8]) {
    let mut story = Story::new(&[("keep", "1s")]);
    story.0.journal.extend([Entry::Start { time: 600 * US }, Entry::Notice("this recording is made up".into())]);
    let losses = [(Loss::GpuRecordsUnknown.key().into(), 1)].into();
    let cut = Cut { time: 1000 * US, restates: true, correlation: Some(9), losses, ..Cut::default() };
    story.resume_epoch(1000);
    let (allocation, cache) = (memory(AllocationKind::Plain, 0x1000, 4096), CacheTotals::default());
    story.at(MAIN, 1000, Record::Kept { allocation, stack: 1, region: id("epoch"), operator: 0, cached: false, cache });
    story.0.retire(MAIN);
    let cut = [Entry::Cut(cut).to_line().into_bytes(), story.0.block(times(1000))].concat();

    story.0.segments.insert(2, Vec::new());
    story.step();
    story.0.sweep(times(1235));
    story.0.next_segment();
    story.inspect(code);
    story.0.retire(WORKER);
    story.0.sweep(times(1295));
    story.notes();
    story.allocate();
    story.0.sweep(times(1360));

    story.at(MAIN, 1400, Record::Gap {});
    story.resume_epoch(1410);
    story.call(MAIN, (1420, 1422), LAUNCH, 16);
    story.kernel("spin", 16, 1430, work(30));
    story.at(MAIN, 1500, Record::End { slot: 0 });
    story.0.save_killed(folder, &[(Loss::GpuRecordsUnknown, 4), (Loss::SyncSkipped, 2)]);
    fs::write(folder.join(cut_file(2)), cut).unwrap();
    fs::write(folder.join(code_file(1)), code).unwrap();
}

/// A dump of two slices of always-on, 100 µs each. The second has a step of 60, with a kernel of 25.
pub fn write_dump(folder: &Path) {
    let mut story = Story::new(&[("always_on", "10%")]);
    let slow = SlowCall { name: id("step"), thread: MAIN, start: 2910 * US, limit: 50 * US, end: Some(2970 * US) };
    story.0.journal.extend([
        Entry::Slice { time: 1900 * US, skipped_ns: 900 * US },
        Entry::Start { time: 1900 * US },
        Entry::Stop { time: 2000 * US },
        Entry::Slice { time: 2900 * US, skipped_ns: 900 * US },
        Entry::Start { time: 2900 * US },
        Entry::Dump(Dump { time: 3000 * US, unix_ns: 1_700_000_000_002_500_000, reason: Reason::Slow(slow) }),
        Entry::Stop { time: 3000 * US },
    ]);
    let allocation = memory(AllocationKind::Plain, 0x1000, 4096);
    for start in [1900, 2900] {
        story.at(MAIN, start + 1, Record::Sync { name: "main" });
        story.at(MAIN, start + 2, Record::Held { allocation, stack: 1, region: id("epoch"), cached: false });
    }
    story.at(MAIN, 2910, Record::Begin { slot: 0, name: id("step"), origin: Origin::Java, step: false });
    story.call(MAIN, (2920, 2922), LAUNCH, 1);
    story.kernel("spin", 1, 2930, work(25));
    story.at(MAIN, 2970, Record::End { slot: 0 });
    story.at(MAIN, 2980, Record::Step {});
    story.0.save_finished(folder, 3001 * US, &[(Loss::DumpsSkipped, 5)]);
}
