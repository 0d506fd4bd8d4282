use gpuprof_analysis::correlate::PoolKind;
use gpuprof_format::journal::{Entry, Frame};
use gpuprof_format::record::AllocationKind::*;
use gpuprof_format::record::{Allocation, CacheTotals, CallKind, Record};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::heap::*;

const CACHE: &str = "PyTorch's cache";
const EARLIER: &str = "(allocated before recording)";

#[test]
fn each_pool_is_exact_to_the_byte() {
    let mut heap = Heap::new();
    let kinds = [Plain, Async, Pool, Virtual, Managed, Pinned, HostTensor];
    let all: Vec<_> = (0..).zip(kinds).map(|(power, kind)| heap.allocate(kind, 1 << power, 1)).collect();
    heap.free(all[1]);
    // The same address, but another kind.
    heap.free(Allocation { kind: Virtual, ..all[0] });
    heap.write(Record::Allocate { allocation: Allocation { device: 1, ..all[1] }, stack: 1, cache: heap.cache });

    let pools = json!(heap.report().memory.pools);
    let fields = [
        "kind",
        "device",
        "allocations",
        "allocated_bytes",
        "frees",
        "freed_bytes",
        "live_bytes",
        "live_count",
        "peak_bytes",
    ];
    let figures: Vec<_> =
        pools.as_array().unwrap().iter().map(|pool| json!(fields.map(|field| &pool[field]))).collect();
    assert_eq!(
        json!(figures),
        json!([
            ["device", 0, 4, 15, 1, 2, 13, 3, 15],
            ["device", 1, 1, 2, 0, 0, 2, 1, 2],
            ["managed", null, 1, 16, 0, 0, 16, 1, 16],
            ["pinned", null, 1, 32, 0, 0, 32, 1, 32],
            ["host_tensors", null, 1, 64, 0, 0, 64, 1, 64],
        ])
    );
    assert_eq!(pools[0]["by_kind"]["virtual"], json!({ "allocations": 1, "allocated_bytes": 8 }));
    assert_eq!([&pools[0]["peak_at_ns"], &pools[0]["reserved_bytes"]], [&json!(80), &Value::Null]);
}

#[test]
fn a_site_is_the_innermost_region_the_outermost_operator_and_the_users_own_line() {
    let mut heap = Heap::new();
    heap.script.journal.push(Entry::Stack { id: 20, frames: vec![100, 101] });
    heap.script.journal.push(Entry::Stack { id: 21, frames: vec![3, 4] });
    heap.region("outer", |heap| {
        heap.region("inner", |heap| {
            heap.operator("aten::randn", |heap| heap.operator("aten::empty", |heap| heap.plain(90, 1)))
        })
    });
    for (bytes, stack) in [(5, 3), (6, 21), (2, 20), (1, NO_LINE)] {
        heap.plain(bytes, stack);
    }
    let report = heap.report();
    let live = &pool(&report, PoolKind::Device).live;
    assert_eq!(
        described(live),
        [
            (90, 1, format!("{}, aten::randn in inner", line(1))),
            (11, 2, line(3)),
            (2, 1, "org.bytedeco.pytorch.Module.run(Module.java:55)".into()),
            (1, 1, "(no region, operator or stack)".into()),
        ]
    );
    assert_eq!(live[0].site.stack[0], "app.Native.run(Native Method)");
    assert_eq!(live[1].site.stack, [line(3), line(4)]);
}

#[test]
fn a_method_reference_into_a_library_is_blamed_on_the_line_that_calls_it() {
    let mut heap = Heap::new();
    let lambda = Frame { id: 30, class: "app.Main$$Lambda$14.0x7f".into(), method: "get".into(), ..Frame::default() };
    heap.script.journal.extend([Entry::Frame(lambda), Entry::Stack { id: 20, frames: vec![101, 30, 4] }]);
    heap.plain(1, 20);
    assert_eq!(heap.report().memory.pools[0].live[0].site.line, Some(line(4)));
}

#[test]
fn a_torchscript_function_is_the_site_only_if_no_operator_is_open_inside_it() {
    let mut heap = Heap::new();
    heap.operator("forward", |heap| {
        heap.operator("aten::conv2d", |heap| heap.operator("aten::empty", |heap| heap.tensor(2, NO_LINE)));
        heap.tensor(1, NO_LINE)
    });
    assert_eq!(
        described(&heap.report().memory.pools[0].live),
        [(2, 1, "aten::conv2d".into()), (1, 1, "forward".into())]
    );
}

#[test]
fn the_verdict_goes_by_pytorchs_figures_if_its_cache_is_older_than_the_recording() {
    let mut heap = Heap::new();
    heap.cache = CacheTotals { allocated: 1_024, reserved: 4_096 };
    heap.plain(10, 1);
    heap.tensor(2_048, 2);
    let verdict = heap.report().verdict;
    assert!(verdict.contains("Peak of GPU 0 tensors: 3.00 KiB; PyTorch reserved up to 4.00 KiB."), "{verdict}");
}

#[test]
fn a_gradient_belongs_to_the_region_that_called_backward() {
    let mut heap = Heap::new();
    heap.script.begin(1, 0, "backward").on(2).wrapper(2, 0, "MmBackward0", 1);
    heap.tensor(512, NO_LINE);
    assert_eq!(heap.report().memory.pools[0].live[0].describe(), "MmBackward0 in backward");
}

#[test]
fn the_cache_is_not_blamed_on_the_line_that_made_it_grow() {
    let mut heap = Heap::new();
    heap.plain(10, 2);
    let allocation = heap.plain(2_048, 1);
    let other = heap.plain(1, 3);
    heap.free(other);
    heap.write(Record::Cached { allocation });
    heap.cache.reserved = 2_048;
    heap.tensor(512, 4);

    let report = heap.report();
    let device = pool(&report, PoolKind::Device);
    assert_eq!(described(&device.at_peak), [(2_048, 1, CACHE.into()), (10, 1, line(2)), (1, 1, line(3))]);
    assert_eq!(described(&device.live), described(&device.at_peak[..2]));
    let peak = "Peak of GPU 0 memory: 2.01 KiB; PyTorch allocated up to 512 B and reserved 2.00 KiB.";
    assert!(report.verdict.contains(&format!("{peak} The largest holder (100%): {}.", line(4))), "{}", report.verdict);
}

#[test]
fn reserved_falls_when_the_cache_is_emptied() {
    let mut heap = Heap::new();
    let segments = [heap.grow_cache(1_000, 1), heap.grow_cache(4_000, 1)];
    let (_kept, freed, own) = (heap.tensor(100, NO_LINE), heap.tensor(3_000, NO_LINE), heap.plain(7, 2));
    [freed, segments[1], own].into_iter().for_each(|allocation| heap.free(allocation));

    let report = heap.report();
    let tensors = &pool(&report, PoolKind::Tensors).figures;
    assert_eq!((tensors.live_bytes, tensors.peak_bytes), (100, 3_100));
    assert_eq!((tensors.reserved_bytes, tensors.peak_reserved_bytes), (Some(1_000), Some(5_000)));
}

#[test]
fn what_was_allocated_before_the_capture_is_shown_as_such() {
    let mut heap = Heap::new();
    let (model, block) =
        (heap.script.name("model"), |address, bytes| Allocation { kind: Plain, device: 0, address, bytes });
    heap.write(Record::Held { allocation: block(1, 9_000), stack: 1, region: model, cached: true });
    heap.write(Record::Held { allocation: block(2, 50), stack: 2, region: model, cached: false });
    heap.cache = CacheTotals { allocated: 8_000, reserved: 9_000 };
    heap.free(Allocation { kind: Tensor, ..block(3, 3_000) });
    heap.tensor(100, 3);

    let report = heap.report();
    let (device, tensors) = (pool(&report, PoolKind::Device), pool(&report, PoolKind::Tensors));
    assert_eq!((device.figures.total.allocations, device.figures.live_bytes), (0, 9_050));
    assert_eq!(described(&device.live)[1], (50, 1, format!("{}, region model {EARLIER}", line(2))));
    assert_eq!(described(&tensors.at_peak), [(8_000, 0, EARLIER.into())]);
    assert_eq!(described(&tensors.live), [(5_000, 0, EARLIER.into()), (100, 1, line(3))]);
}

#[test]
fn a_capture_starts_with_nothing_live_and_the_peak_is_of_all_captures() {
    let mut heap = Heap::new();
    let (allocation, _freed_in_the_pause) = (heap.plain(10, 1), heap.plain(500, 2));
    heap.restart();
    heap.write(Record::Held { allocation, stack: 1, region: 0, cached: false });
    let report = heap.report();
    let device = pool(&report, PoolKind::Device);
    assert_eq!((device.figures.live_bytes, device.figures.total.allocations), (10, 2));
    assert_eq!(described(&device.at_peak), [(500, 1, line(2)), (10, 1, line(1))]);
}

#[test]
fn an_address_that_is_given_out_again_is_not_live_twice() {
    let mut heap = Heap::new();
    let allocation = Allocation { bytes: 30, ..heap.plain(100, 1) };
    heap.write(Record::Allocate { allocation, stack: 2, cache: heap.cache });
    assert_eq!(described(&heap.report().memory.pools[0].live), [(30, 1, line(2))]);
}

#[test]
fn a_failure_has_the_holders_of_its_moment_and_alike_ones_are_counted() {
    let mut heap = Heap::new();
    let (large, _small) = (heap.plain(900, 1), heap.plain(50, 2));
    heap.fail(Plain, 200, 3);
    heap.free(large);
    (0..20).for_each(|_| heap.fail(Plain, 2_000, 3));
    heap.fail(Async, 5_000, 4);

    let report = heap.report();
    let [first, second] = &report.memory.failures[..] else { panic!("{:?}", report.memory.failures) };
    assert_eq!((first.bytes, first.count, first.live_bytes, first.at_ns), (200, 21, 950, 50));
    assert_eq!(described(&first.holders), [(900, 1, line(1)), (50, 1, line(2))]);
    assert_eq!((second.site.line.clone(), described(&second.holders)), (Some(line(4)), vec![(50, 1, line(2))]));
    let verdict = report.verdict.lines().nth(1).unwrap();
    assert!(
        verdict.starts_with("Out of memory for 200 B") && [3, 1].iter().all(|&number| verdict.contains(&line(number)))
    );
}

#[test]
fn a_refusal_that_the_cache_retries_is_no_failure() {
    let mut heap = Heap::new();
    let idle = heap.grow_cache(600, 1);
    heap.fail(Plain, 800, 2);
    heap.script.call(heap.time + 1, 1, CallKind::Wait, 1);
    heap.free(idle);
    heap.grow_cache(800, 2);
    heap.cache.reserved = 800;
    heap.tensor(700, 2);
    let report = heap.report();
    assert_eq!((report.memory.failures.len(), pool(&report, PoolKind::Device).figures.cache_retries), (0, 1));
}

#[test]
fn a_tensor_that_does_not_fit_is_one_failure_with_the_tensors_that_did() {
    let mut heap = Heap::new();
    heap.plain(24, 5);
    heap.grow_cache(800, 1);
    heap.tensor(700, 2);
    [Plain, Plain, Tensor].into_iter().for_each(|kind| heap.fail(kind, 512, 3));

    let report = heap.report();
    let [failure] = &report.memory.failures[..] else { panic!("{:?}", report.memory.failures) };
    assert_eq!((failure.pool.kind, failure.count, failure.site.line.clone()), (PoolKind::Tensors, 1, Some(line(3))));
    assert_eq!(described(&failure.holders), [(700, 1, line(2))]);
    assert!(report.verdict.contains("700 B was live and 800 B reserved, and 24 B more was outside PyTorch's cache."));
}

#[test]
fn a_drivers_refusal_stands_if_the_next_tensor_comes_later_or_on_another_thread() {
    let mut heap = Heap::new();
    heap.fail(Plain, 1, 1);
    heap.operator("aten::empty", |heap| heap.tensor(512, NO_LINE));
    heap.fail(Plain, 2, 2);
    heap.script.on(2);
    heap.tensor(512, NO_LINE);
    assert_eq!(heap.report().memory.failures.iter().map(|failure| failure.bytes).collect::<Vec<_>>(), [1, 2]);
}

#[test]
fn sites_and_failures_past_their_limits_are_still_counted() {
    let mut heap = Heap::new();
    (0..103).for_each(|stack| heap.fail(Pinned, 1, stack));
    for stack in 0..50_002 {
        heap.plain(1, 1_000 + stack);
    }
    let memory = heap.report().memory;
    assert_eq!((memory.failures.len(), memory.failures_unlisted), (100, 3));
    assert_eq!(described(&memory.pools[0].live)[1], (2, 2, "(other sites)".into()));
}

#[test]
fn without_a_gpu_the_verdict_names_the_top_operators_and_the_host_tensors() {
    let mut heap = Heap::new();
    heap.region("load", |heap| heap.operator("aten::randn", |heap| heap.allocate(HostTensor, 4_096, NO_LINE)));
    heap.operator("aten::relu", |_| ());
    let verdict = heap.report().verdict;
    assert_eq!(
        verdict.lines().skip(1).collect::<Vec<_>>(),
        [
            "Peak of host tensors: 4.00 KiB. The largest holder (100%): aten::randn in load.",
            "Operators took 40 ns on the host: aten::randn 75%, aten::relu 25%.",
        ]
    );
}

#[test]
fn the_trace_has_the_curves_and_an_instant_for_each_event() {
    let mut heap = Heap::new();
    let (segment, tensor) = heap.region("make", |heap| {
        heap.fail(Plain, 2_048, 1);
        (heap.grow_cache(2_048, 1), heap.tensor(512, NO_LINE))
    });
    [tensor, segment].into_iter().for_each(|allocation| heap.free(allocation));
    heap.fail(Plain, 99, 2);

    let trace = heap.script.trace();
    let values = |name: &str, key| {
        json!(trace.iter().filter(|e| e["name"] == name).map(|e| &e["args"][key]).collect::<Vec<_>>())
    };
    assert_eq!(values("GPU 0 memory (bytes)", "value"), json!([0, 2_048, 0]));
    assert_eq!(values("GPU 0 tensors, allocated (bytes)", "value"), json!([512, 0]));
    assert_eq!(values("GPU 0 tensors, reserved (bytes)", "value"), json!([2_048, 0]));
    assert_eq!([values("[memory]", "Bytes"), values("[free]", "Bytes")], [json!([512, -512]), json!([-2_048])]);
    assert_eq!([values("[allocate]", "line"), values("[OutOfMemory]", "line")], [json!([line(1)]), json!([line(2)])]);
    assert_eq!(
        trace.iter().find(|event| event["name"] == "[memory]").unwrap()["args"],
        json!({
            "Device Type": 1, "Device Id": 0, "Addr": tensor.address, "Bytes": 512,
            "Total Allocated": 512, "Total Reserved": 2_048, "region": "make",
        })
    );
}

proptest! {
    #[test]
    fn the_holders_of_the_peak_are_those_of_its_first_moment(actions in prop::collection::vec((0..3, 1u32..5, 1usize..50), 1..80)) {
        let (mut heap, mut live, mut peak) = (Heap::new(), Vec::new(), Vec::new());
        let bytes = |blocks: &[(Allocation, u32)], only: Option<u32>| -> u64 {
            blocks.iter().filter(|block| only.is_none_or(|stack| stack == block.1)).map(|block| block.0.bytes).sum()
        };
        for (action, stack, number) in actions {
            if action == 0 && !live.is_empty() {
                let (allocation, _) = live.remove(number % live.len());
                heap.free(allocation);
            } else {
                live.push((heap.plain(number as u64, stack), stack));
            }
            if bytes(&live, None) > bytes(&peak, None) {
                peak = live.clone();
            }
        }
        let report = heap.report();
        for (holders, blocks) in [(&report.memory.pools[0].at_peak, peak), (&report.memory.pools[0].live, live)] {
            for stack in 1..5 {
                let found = holders.iter().find(|holder| holder.site.line == Some(line(stack)));
                prop_assert_eq!(found.map_or(0, |holder| holder.bytes), bytes(&blocks, Some(stack)));
            }
        }
    }
}
