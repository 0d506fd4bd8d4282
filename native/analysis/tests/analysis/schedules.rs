//! Recordings that a schedule made: the work of a warm-up, and the estimates of always-on.

use gpuprof_analysis::report::Estimated;
use gpuprof_format::journal::Entry;

use crate::html::page_of;
use crate::script::{END, Script, losses, report_of};

fn scheduled(key: &str, value: &str) -> Script {
    let mut script = Script::new();
    script.journal.truncate(1);
    let Entry::Header(header) = &mut script.journal[0] else { unreachable!() };
    header.settings.insert(key.into(), value.into());
    script
}

/// A capture of 1,000 ns, with this many calls of a region that launches a kernel of 10 ns.
fn capture(script: &mut Script, start: u64, skipped_ns: Option<u64>, calls: u64) {
    script.journal.extend(skipped_ns.map(|skipped_ns| Entry::Slice { time: start, skipped_ns }));
    script.journal.extend([Entry::Start { time: start }, Entry::Stop { time: start + 1000 }]);
    for time in (0..calls).map(|call| start + 10 + call * 100) {
        script.begin(time, 0, "request").launch(time + 1).kernel(time + 1, time + 5, 10).end(time + 20, 0);
    }
}

/// A tenth of 40,000 ns.
fn slices(calls: [u64; 4]) -> Script {
    let mut script = scheduled("always_on", "10%");
    for (index, calls) in (0..).zip(calls) {
        capture(&mut script, 9000 + index * 10_000, Some(9000), calls);
    }
    script
}

fn exactly(value: u64) -> Estimated {
    Estimated { value, margin: Some(0) }
}

#[test]
fn work_from_a_warm_up_that_runs_in_the_capture_is_left_out_and_no_loss() {
    let mut script = scheduled("warmup_steps", "1");
    script.journal.push(Entry::Start { time: 5000 });
    script.kernel(4000, 5001, 100).launch(5050).kernel(4001, 5101, 100).kernel(5050, 5201, 7);
    // This one was queued later, by a call that is unknown.
    script.kernel(9000, 9001, 1);
    let report = script.report();
    assert_eq!((report.gpu.kernels, report.gpu.gpu_ns), (2, 8));
    assert_eq!(losses(&report), [("work_without_launch", 1), ("work_before_capture", 2)]);
}

#[test]
fn slices_are_scaled_up_and_the_other_figures_stay_as_recorded() {
    let report = slices([3; 4]).report();
    let estimate = report.estimate.as_ref().unwrap();
    assert_eq!((estimate.slices, estimate.sliced_ns, estimate.covered_ns), (4, 4000, 40_000));
    assert_eq!((estimate.kernel_launches, estimate.gpu_ns), (exactly(120), exactly(1200)));
    let region = &estimate.regions[0];
    assert_eq!((region.calls, region.host_ns, region.gpu_ns), (exactly(120), exactly(2400), exactly(1200)));
    assert_eq!((report.gpu.kernels, report.regions[0].calls), (12, 12));
}

#[test]
fn the_margin_is_students_and_counts_the_slices_that_hold_nothing() {
    // The variance is 20/3, t is 3.182 for 3 degrees of freedom, and 9 tenths are unseen: 3.182 × 10 × √(4 × 20/3 × 0.9).
    let report = slices([0, 2, 4, 6]).report();
    assert_eq!(report.estimate.as_ref().unwrap().kernels[0].count, Estimated { value: 120, margin: Some(156) });
    let text = report.to_text(10);
    assert!(text.contains("Always-on took 4 slices at random, 10% of 40.0 µs."), "{text}");
    assert!(text.contains("Estimated totals: GPU time ~1.20 µs ±130%, kernels ~120 ±130%."), "{text}");
    assert!(text.contains("\nKernels, estimated for 40.0 µs with 95% margins\n"), "{text}");
}

#[test]
fn a_capture_by_hand_counts_once_and_one_that_has_not_stopped_not_at_all() {
    let mut script = slices([1; 4]);
    capture(&mut script, 50_000, None, 9);
    capture(&mut script, 60_000, Some(9000), 9);
    script.finish();
    script.journal.retain(|entry| !matches!(entry, Entry::Stop { time: 61_000.. }));
    let estimate = report_of(script.save().path()).estimate.unwrap();
    assert_eq!((estimate.covered_ns, estimate.kernel_launches), (41_000, exactly(49)));
}

#[test]
fn a_call_counts_in_the_slice_that_it_ends_in_and_its_work_in_the_one_that_launched_it() {
    let mut script = scheduled("always_on", "10%");
    capture(&mut script, 9000, Some(9000), 0);
    script.resume(9100, 0, "long", 5).end(9200, 0).begin(9900, 0, "long").launch(9950).kernel(9950, 15_000, 10);
    let estimate = script.report().estimate.unwrap();
    let region = &estimate.regions[0];
    assert_eq!([region.calls.value, region.host_ns.value, region.gpu_ns.value], [10, 3000, 100]);
    assert_eq!(region.calls.margin, None);
}

#[test]
fn absurd_slices_overflow_nothing() {
    let mut script = scheduled("always_on", "10%");
    (1..3).for_each(|index| capture(&mut script, index * 10_000, Some(u64::MAX), index));
    assert!(script.report().to_text(10).contains("Estimated totals"));
}

#[test]
fn the_page_warns_and_has_the_estimates_and_other_recordings_have_none() {
    let (_, page) = page_of(&mut slices([1, 2, 3, 4]), END);
    assert!(page["overview"]["warnings"][0].as_str().unwrap().contains("Only the estimates"));
    assert_eq!(page["tables"][0]["title"], "Regions (estimated)");
    let plain = Script::new().launch(1).kernel(1, 5, 1).report();
    assert!(serde_json::to_value(plain).unwrap().get("estimate").is_none());
}
