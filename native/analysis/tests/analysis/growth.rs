use gpuprof_analysis::correlate::PoolKind;
use gpuprof_analysis::report::{Clock, Report};
use gpuprof_format::journal::Entry;
use gpuprof_format::record::Allocation;
use proptest::prelude::*;

use crate::heap::*;
use crate::script::*;

/// The line and the bytes a step of each warning.
fn warnings(report: &Report) -> Vec<(Option<String>, u64)> {
    report.memory.growth.iter().map(|growth| (growth.site.line.clone(), growth.bytes_per_step)).collect()
}

fn at(number: u32, bytes_per_step: u64) -> (Option<String>, u64) {
    (Some(line(number)), bytes_per_step)
}

/// As the recorder does, it takes no stacks at first.
fn randn(heap: &mut Heap, step: u64, bytes: u64, line: u32) -> Allocation {
    let stack = if step < 8 { NO_LINE } else { line };
    heap.region("train", |heap| heap.operator("aten::randn", |heap| heap.tensor(bytes, stack)))
}

#[test]
fn a_leak_is_named_in_a_short_run_or_a_long_one_even_if_it_is_freed_on_the_way_out() {
    for steps in [6, 20, 64, 65, 1_000] {
        let (mut heap, mut leaked) = (Heap::new(), Vec::new());
        heap.steps(steps, |heap, _| leaked.push(heap.plain(100, 1))).free_all(&mut leaked);
        let report = heap.report();
        assert_eq!(warnings(&report), [at(1, 100)]);
        assert_eq!((report.memory.growth[0].steps, report.memory.growth[0].live_bytes), (steps, 100 * steps));
    }
}

#[test]
fn of_two_lines_with_the_same_region_and_operator_the_leaking_one_is_blamed() {
    let mut heap = Heap::new();
    let mut previous = None;
    heap.steps(20, |heap, step| {
        // The innocent line holds far more, and always has one tensor live.
        previous.replace(randn(heap, step, 50_000, 1)).into_iter().for_each(|old| heap.free(old));
        randn(heap, step, 512, 2);
    });
    let report = heap.report();
    assert_eq!(warnings(&report), [at(2, 512)]);
    let warning = "Possible leak: GPU 0 tensors grew by 512 B with every step, to 10.0 KiB after 20 steps";
    assert_eq!(report.verdict.lines().nth(1).unwrap(), format!("{warning}: {}, aten::randn in train.", line(2)));
    let row =
        format!("10.0 KiB     20  GPU 0 tensors  {}, aten::randn in train (a guess for the 8 with no stack)", line(2));
    assert!(report.to_text(10).contains(&row), "{}", report.to_text(10));
    assert_eq!(
        described(&pool(&report, PoolKind::Tensors).live)[1..],
        [
            (12 * 512, 12, format!("{}, aten::randn in train", line(2))),
            (8 * 512, 8, format!("probably {}, aten::randn in train", line(2))),
        ]
    );
}

#[test]
fn weights_without_a_stack_are_not_put_down_to_a_leak_beside_them() {
    let mut heap = Heap::new();
    randn(&mut heap, 0, 1 << 30, 1);
    let report = heap.steps(20, |heap, step| _ = randn(heap, step, 512, 2)).report();
    assert_eq!((warnings(&report), report.memory.growth[0].live_bytes), (vec![at(2, 512)], 20 * 512));
    assert_eq!(report.memory.pools[0].live[0].describe(), "aten::randn in train");
}

#[test]
fn two_leaking_lines_of_one_site_each_get_their_own_rate() {
    let report =
        Heap::new().steps(30, |heap, step| _ = [randn(heap, step, 512, 1), randn(heap, step, 1_024, 2)]).report();
    assert_eq!(warnings(&report), [at(2, 1_024), at(1, 512)]);
    assert!(report.memory.pools[0].live.iter().all(|holder| holder.likely_line.is_none()));
}

#[test]
fn one_line_that_leaks_for_two_callers_is_one_warning() {
    let mut heap = Heap::new();
    heap.script.journal.push(Entry::Stack { id: 20, frames: vec![1, 2] });
    assert_eq!(warnings(&heap.steps(10, |heap, _| _ = [heap.plain(3, 1), heap.plain(4, 20)]).report()), [at(1, 7)]);
}

#[test]
fn a_leak_without_stacks_says_how_to_get_its_line() {
    let report = Heap::new().steps(7, |heap, step| _ = randn(heap, step, 512, 1)).report();
    assert_eq!(warnings(&report), [(None, 512)]);
    assert!(report.verdict.contains("aten::randn in train. Record with memory=stacks"), "{}", report.verdict);
}

#[test]
fn a_tensor_that_is_replaced_by_a_larger_one_in_every_step_grows() {
    let (mut heap, mut history) = (Heap::new(), None);
    heap.steps(20, |heap, step| {
        history.replace(heap.tensor(512 * (step + 1), 1)).into_iter().for_each(|old| heap.free(old))
    });
    assert_eq!(warnings(&heap.report()), [at(1, 512)]);
}

#[test]
fn a_leak_that_starts_late_is_named() {
    for (steps, from) in [(100, 80), (1_000, 800), (1_030, 850)] {
        let report = Heap::new().steps(steps, |heap, step| _ = (step >= from).then(|| heap.tensor(512, 1))).report();
        assert_eq!(warnings(&report), [at(1, 512)], "from {from} of {steps}");
    }
}

#[test]
fn after_the_last_step_a_site_is_measured_against_the_calls_of_its_region() {
    let run = |leaks: bool| {
        let mut heap = Heap::new();
        let predict = |heap: &mut Heap, leaks: bool| {
            let result = heap.region("predict", |heap| heap.tensor(512, 1));
            (!leaks).then(|| heap.free(result));
        };
        heap.steps(20, |heap, _| predict(heap, false));
        (0..30).for_each(|_| predict(&mut heap, leaks));
        heap.report()
    };
    assert_eq!(warnings(&run(false)), []);
    let report = run(true);
    assert_eq!((warnings(&report), report.memory.growth[0].per), (vec![at(1, 512)], Clock::Call));
}

#[test]
fn what_levels_off_is_no_leak() {
    // An optimizer's state, a warm-up, and caches that fill early and late.
    for (steps, growing) in [(6, 1), (20, 2), (10, 5), (100, 30), (100, 80), (1_000, 800)] {
        let report = Heap::new().steps(steps, |heap, step| _ = (step < growing).then(|| heap.tensor(512, 1))).report();
        assert_eq!(warnings(&report), [], "{growing} of {steps}");
    }
}

#[test]
fn a_queue_of_fixed_length_is_no_leak_although_the_part_with_stacks_grows() {
    let mut heap = Heap::new();
    let mut queue: Vec<_> = (0..50).map(|_| randn(&mut heap, 0, 512, 1)).collect();
    heap.steps(40, |heap, step| {
        queue.push(randn(heap, step, 512, 1));
        heap.free(queue.remove(0));
    });
    assert_eq!(warnings(&heap.report()), []);
}

#[test]
fn a_growing_cache_is_blamed_on_the_tensors_in_it_or_on_nobody() {
    let run = |leak: bool| {
        let mut heap = Heap::new();
        heap.steps(20, |heap, _| {
            heap.grow_cache(2_048, 1);
            let temporary = heap.tensor(1_024, 1);
            heap.free(temporary);
            leak.then(|| heap.tensor(512, 2));
        });
        warnings(&heap.report())
    };
    assert_eq!([run(false), run(true)], [vec![], vec![at(2, 512)]]);
}

/// Line 1 makes garbage in every step, which is collected after the given steps. `leak` is a line and its bytes.
fn sawtooth(steps: u64, collections: &[u64], stacks_from: u64, leak: Option<(u32, u64)>) -> Vec<(Option<String>, u64)> {
    let (mut heap, mut garbage) = (Heap::new(), Vec::new());
    heap.steps(steps, |heap, step| {
        let stack = |line| if step < stacks_from { NO_LINE } else { line };
        garbage.push(heap.tensor(10_000, stack(1)));
        if collections.contains(&step) {
            heap.free_all(&mut garbage);
        }
        garbage.push(heap.tensor(10_000, stack(1)));
        leak.map(|(line, bytes)| heap.tensor(bytes, stack(line)));
    });
    warnings(&heap.report())
}

#[test]
fn a_sawtooth_is_no_leak_wherever_the_recording_ends_and_the_stacks_begin() {
    for collections in [&[20, 40, 60, 80][..], &[10, 25, 50], &[30], &[45], &[90], &[5, 35]] {
        for stacks_from in [0, 8, 44, 70] {
            assert_eq!(sawtooth(100, collections, stacks_from, None), [], "{collections:?}, {stacks_from}");
        }
    }
}

#[test]
fn a_sawtooth_whose_floor_rises_is_a_leak_on_the_line_that_raises_it() {
    assert_eq!(sawtooth(60, &[14, 29, 44], 8, Some((1, 5_000))), [at(1, 5_000)]);
    assert_eq!(sawtooth(60, &[14, 29, 44], 8, Some((2, 5_000))), [at(2, 5_000)]);
    assert_eq!(sawtooth(60, &[14, 29, 44], 8, Some((2, 4))), [at(2, 4)]);
    assert_eq!(sawtooth(60, &[30], 8, Some((2, 4))), [at(2, 4)]);
}

#[test]
fn garbage_that_is_never_collected_is_growth() {
    assert_eq!(sawtooth(60, &[], 8, None), [at(1, 20_000)]);
    assert_eq!(sawtooth(60, &[3], 8, None), [at(1, 20_000)]);
}

#[test]
fn without_steps_a_site_is_measured_against_the_calls_of_its_region() {
    let mut heap = Heap::new();
    (0..12).for_each(|_| _ = heap.region("makeLayer", |heap| heap.plain(1_000, 1)));
    (0..30).for_each(|_| _ = heap.region("predict", |heap| heap.plain(10, 2)));
    let report = heap.report();
    assert_eq!((warnings(&report), report.memory.growth[0].per), (vec![at(2, 10)], Clock::Call));
    assert!(report.verdict.contains("10 B with every call of predict, to 300 B after 30 calls"), "{}", report.verdict);
}

#[test]
fn without_regions_either_it_is_measured_against_time_unless_that_is_short() {
    let run = |pause| {
        let (mut heap, mut leaked) = (Heap::new(), Vec::new());
        for _ in 0..500 {
            leaked.push(heap.plain(1_000, 1));
            heap.time += pause;
        }
        heap.time += 500 * pause;
        heap.free_all(&mut leaked);
        heap.report().memory.growth
    };
    let growth = &run(10_000_000)[0];
    assert!(growth.per == Clock::Second && growth.bytes_per_step.abs_diff(100_000) < 1_000, "{growth:?}");
    assert!(growth.message.contains("KiB a second"));
    assert!(run(1_000).is_empty());
}

#[test]
fn a_leak_in_an_earlier_capture_is_kept() {
    let mut heap = Heap::new();
    heap.steps(10, |heap, _| _ = heap.plain(5, 1)).restart();
    assert_eq!(warnings(&heap.steps(2, |heap, _| _ = heap.plain(5, 1)).report()), [at(1, 5)]);
}

#[test]
fn after_lost_records_a_warning_says_that_frees_may_be_missing() {
    let mut heap = Heap::new();
    heap.script.blocks.push(b"damage".to_vec());
    let folder = heap.steps(10, |heap, _| _ = heap.plain(5, 1)).script.finish();
    assert!(report_of(folder.path()).memory.growth[0].message.ends_with("a missing free can look like a leak."));
}

#[test]
fn after_lost_records_the_peak_is_said_to_be_in_doubt() {
    let doubted = |damaged: bool| {
        let mut heap = Heap::new();
        heap.script.blocks.extend(damaged.then(|| b"damage".to_vec()));
        heap.plain(5, 1);
        report_of(heap.script.finish().path()).verdict.contains("memory that was freed may count as held")
    };
    assert_eq!([doubted(false), doubted(true)], [false, true]);
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(64))]

    #[test]
    fn regular_collections_never_raise_a_warning(steps in 30u64..400, period in 2u64..30, stacks_from in 0u64..100) {
        let collections: Vec<_> = (1..steps).filter(|step| step % period == 0).collect();
        prop_assert_eq!(sawtooth(steps, &collections, stacks_from, None), []);
    }
}
