//! A made-up step with every kind of record, as a whole run, a crashed one, always-on and a dump.

use gpuprof_format::device;
use gpuprof_format::inputs::Inputs;
use gpuprof_format::inspection::{Inspection, Instruction, Reading, metric};
use gpuprof_format::record::Record::*;
use gpuprof_format::record::{
    Allocation, AllocationKind, CacheTotals, CallKind, Direction, Memory, NameId, Origin, PauseKind, Record, ThreadId,
    ThreadState, ValueKind, Work,
};

use super::build::CODE;
use super::seeding::Numbers;

const PLAIN_NAMES: [&str; 6] = ["step", "forward", "aten::mm", "cuLaunchKernel", "_Z4gemmIfEvPT_", "stall"];
const KERNEL_METRICS: [&str; 9] = [
    metric::DURATION_NS,
    metric::INSTRUCTIONS,
    metric::ACTIVE_THREADS,
    metric::OCCUPANCY_PCT,
    metric::DRAM_BYTES,
    metric::DRAM_PCT,
    metric::PEAK_DRAM,
    metric::FLOPS[1].0,
    metric::FLOPS[1].1,
];
const DEVICE_METRICS: [&str; 3] = [device::SM_CLOCK, device::CLOCK_LOST, device::THROTTLED_BY_HEAT];
const BETWEEN_RECORDS: usize = 100_000;

const FACTS: &str = r#"{"start":{"time":1000}}
{"device":{"name":"GPU","memory_bytes":80000000000,"multiprocessors":132,"warp_size":32,"max_threads_per_block":1024,"max_threads_per_multiprocessor":2048,"registers_per_multiprocessor":65536,"shared_bytes_per_multiprocessor":233472}}
{"source":{"name":"cuda","gpu":true,"on":true}}
{"frame":{"id":1,"class":"com.acme.Model","method":"forward","file":"Model.java","line":7}}
{"frame":{"id":2,"method":"_ZN2at2mmEv","library":"libtorch.so"}}
{"stack":{"id":1,"frames":[2,1]}}
{"stall_reason":{"name":6,"class":"memory"}}
code 1"#;
const CUT: &str = r#"cut 1
{"cut":{"time":500000,"restates":true,"correlation":1,"hand_off":1,"graph_captures":0,"losses":{"ring_full":1}}}"#;
const DUMP: &str = r#"{"dump":{"time":90000000,"unix_ns":5,"reason":{"slow":{"name":1,"thread":1,"start":10600000,"limit":1000,"end":15000000}}}}"#;
const FINISHED: &str = r#"{"stop":{"time":100000000}}
{"finished":{"losses":{"ring_full":2},"segment_bytes":0}}"#;

fn names() -> impl Iterator<Item = (NameId, &'static str)> {
    (1..).zip(PLAIN_NAMES.into_iter().chain(KERNEL_METRICS).chain(DEVICE_METRICS))
}

fn metrics(wanted: &[&str]) -> impl Iterator<Item = NameId> {
    names().filter(|(_, name)| wanted.contains(name)).map(|(id, _)| id)
}

fn journal(settings: &str) -> String {
    let header = format!(r#"{{"header":{{"format":1,"monotonic_ns":10,"unix_ns":20,"settings":{{{settings}}}}}}}"#);
    let names = names().map(|(id, text)| format!(r#"{{"name":{{"id":{id},"text":"{text}"}}}}"#));
    let units = ["ns", "bytes", "%", "bytes/s"].into_iter().cycle();
    let metrics = metrics(&KERNEL_METRICS).chain(metrics(&DEVICE_METRICS)).zip(units);
    let metrics = metrics.map(|(name, unit)| format!(r#"{{"metric":{{"name":{name},"unit":"{unit}"}}}}"#));
    let code = format!(r#"{{"code":{{"id":1,"bytes":{},"kernels":["{}"]}}}}"#, CODE.len(), PLAIN_NAMES[4]);
    [header].into_iter().chain(names).chain(metrics).chain([FACTS.into(), code]).collect::<Vec<_>>().join("\n")
}

fn step() -> Vec<(ThreadId, Record<'static>)> {
    let (origin, stack, cache) = (Origin::Java, 1, CacheTotals { allocated: 1 << 22, reserved: 1 << 24 });
    let block = |kind, address| Allocation { kind, device: 0, address, bytes: 1 << 21 };
    let (plain, tensor) = (|address| block(AllocationKind::Plain, address), block(AllocationKind::Tensor, 4096));
    let call = |correlation, kind| [CallBegin { correlation, function: 4, kind }, CallEnd { result: 0 }];
    let (work, grid) = (Work { duration: 50_000, stream: 7, ..Work::default() }, [64, 1, 1]);
    let (at, reading) = (Instruction { code: 1, function: 5, offset: 16 }, Reading::new(Some(70.0)));
    let (matrices, how) = (Inputs(&[2, 6, 2, 8, 16, 2, 6, 2, 16, 4]), Inspection::Counters);
    let operator = |backward, caller| Operator {
        slot: 2,
        name: 3,
        backward,
        sequence: 1,
        forward_thread: 1,
        caller,
        inputs: matrices,
    };
    let kernel = |correlation| Kernel {
        correlation,
        work,
        name: 5,
        grid,
        block: grid,
        registers: 32,
        static_shared_bytes: 64,
        dynamic_shared_bytes: 0,
    };
    let (source, destination, direction) = (Memory::Pageable, Memory::Device, Direction::HostToDevice);
    let (age, state) = (200_000, ThreadState::Blocked);
    let parts: [(ThreadId, &[Record<'static>]); 17] = [
        (1, &[Sync { name: "main" }, Resume { slot: 9, name: 2, origin, step: false, hand_off: 0, age }]),
        (1, &[Held { allocation: plain(1), stack, region: 2, cached: false }, Cached { allocation: plain(1) }]),
        (1, &[Kept { allocation: plain(2), stack, region: 2, operator: 3, cached: false, cache }, End { slot: 9 }]),
        (1, &[Begin { slot: 0, name: 1, origin, step: true }, HandOff { id: 2 }, operator(false, 0)]),
        (1, &[Allocate { allocation: tensor, stack, cache }, CallStack { stack, calls: 2 }]),
        (1, &call(1, CallKind::Launch)),
        (0, &[kernel(1), PcSamples { device: 0, at, reason: 6, samples: 500, not_issued: 100 }]),
        (1, &[End { slot: 2 }, Argument { key: 2, kind: ValueKind::Text, number: 1, text: "x" }]),
        (2, &[ThreadName { name: "pool" }, Adopt { slot: 0, hand_off: 2 }, operator(true, 1)]),
        (2, &[call(2, CallKind::BlockingCopy), call(3, CallKind::Transfer), call(4, CallKind::Wait)].concat()),
        (
            0,
            &[Copy {
                correlation: 2,
                work,
                bytes: 1 << 20,
                direction,
                source,
                destination,
                source_device: 0,
                destination_device: 0,
            }],
        ),
        (
            0,
            &[
                Memset { correlation: 3, work, bytes: 64, memory: destination },
                Pause { kind: PauseKind::Collection, name: 2, age, duration: age },
            ],
        ),
        (0, &[Sample { thread: 1, thread_name: 2, age, period: 1_000_000, cpu: age, state, stack, lock: 2, owner: 2 }]),
        (2, &[Mark { name: 2, origin }, Counter { name: 2, value: 5 }, Span { name: 2, age: 9, duration: 5 }]),
        (
            2,
            &[
                RangeStart { id: 1, name: 2 },
                RangeEnd { id: 1 },
                Step {},
                EndElsewhere { thread: 2, slot: 2 },
                Gap {},
                ThreadEnd {},
            ],
        ),
        (1, &[AllocationFailed { allocation: plain(0), stack, cache }, Free { allocation: tensor, cache }]),
        (
            1,
            &[
                call(5, CallKind::Launch)[0],
                ModuleLoaded {},
                Inspected { how, kernel: 5, device: 0, grid, block: grid, pass: 1, passes: 1 },
            ],
        ),
    ];
    let counters = metrics(&KERNEL_METRICS).map(|metric| KernelCounter { metric, reading });
    let count = InstructionCount { at, warps: 8, threads: 200, predicated_on: 100 };
    let of_device = |metric| (0, DeviceCounter { device: 0, metric, age: 6_000_000, duration: 6_000_000, reading });
    (parts.iter().flat_map(|&(thread, records)| records.iter().map(move |&record| (thread, record))))
        .chain(counters.chain([count, CallEnd { result: 0 }, End { slot: 0 }]).map(|record| (1, record)))
        .chain(metrics(&DEVICE_METRICS).map(of_device))
        .chain([(0, kernel(5))])
        .collect()
}

pub fn plans() -> Vec<String> {
    let timed = step().into_iter().zip((1_000_000..).step_by(BETWEEN_RECORDS));
    let lines: Vec<_> = timed.map(|((thread, record), time)| Numbers::of(thread, time, record).line()).collect();
    let (step, restated) = (lines.join("\n"), lines[..6].join("\n"));
    let (plain, steps) = (journal(""), format!("{step}\nagain 8 10000000"));
    let slices = r#"{"slice":{"time":1000,"skipped_ns":900000}}
{"start":{"time":20000000}}
{"slice":{"time":20000000,"skipped_ns":700000}}"#;
    let flight = journal(r#""keep":"30s","dump_slow":"step:1ms""#);
    vec![
        format!("{plain}\n{step}\n{FINISHED}"),
        format!("{plain}\n{steps}\nblock 9000000 99000000\n{FINISHED}"),
        format!("{plain}\n{step}\nagain 2 10000000\n{FINISHED}\ntime 2000000 25000000\nsteps 0 4\nregion step"),
        format!("{plain}\n{restated}\nblock 5 2000000\nsegment 2\nbytes 10 1 2\nblock 9 2000009\n{step}\nring 0 7"),
        format!("{}\n{slices}\n{step}\nagain 3 10000000\n{FINISHED}", journal(r#""always_on":"1%""#)),
        format!("{flight}\n{CUT}\n{restated}\nblock 5 9\nsegment 1\n{step}\nagain 2 10000000\n{DUMP}\n{FINISHED}"),
    ]
}
