use std::path::Path;

use gpuprof_analysis::correlate::PoolKind;
use gpuprof_analysis::filter::Filter;
use gpuprof_analysis::read::Recording;
use gpuprof_analysis::report::Report;
use gpuprof_format::record::{CallKind, Record};
use serde_json::Value;
use tempfile::TempDir;

use crate::feeder::{Feeder, MS, kinds};
use crate::heap::*;
use crate::script::*;

fn selected(folder: &Path, filter: &Filter) -> Result<Recording, String> {
    let mut recording = Recording::open(folder).unwrap();
    recording.select(filter, &mut drop).map(|()| recording).map_err(|error| error.to_string())
}

fn report(folder: &TempDir, filter: Filter) -> Report {
    Report::of(&selected(folder.path(), &filter).unwrap(), &mut drop).unwrap()
}

/// The names of a category's slices, or the phases of its arrows.
fn drawn(folder: &TempDir, filter: Filter, category: &str) -> Vec<String> {
    let mut json = Vec::new();
    gpuprof_analysis::chrome::export(&selected(folder.path(), &filter).unwrap(), &mut json, &mut drop).unwrap();
    let trace: Value = serde_json::from_slice(&json).unwrap();
    let events = trace["traceEvents"].as_array().unwrap().iter().filter(|event| event["cat"] == category);
    events.map(|event| event[if event["ph"] == "X" { "name" } else { "ph" }].as_str().unwrap().into()).collect()
}

fn steps(steps: std::ops::RangeInclusive<u64>) -> Filter {
    Filter { steps: Some(steps), ..Filter::default() }
}

fn time(time: std::ops::Range<u64>) -> Filter {
    Filter { time: Some(time), ..Filter::default() }
}

fn regions(names: &[&str]) -> Filter {
    Filter { regions: names.iter().map(|&name| name.into()).collect(), ..Filter::default() }
}

/// Three steps of 100 ns inside `train`. Each step's kernels run during the next.
fn three_steps() -> TempDir {
    let mut script = Script::new();
    script.begin(0, 0, "train");
    for (step, at) in [0, 100, 200].into_iter().enumerate() {
        script.begin(at + 10, 1, "forward").begin(at + 12, 2, "layer").launch(at + 15).end(at + 20, 2).end(at + 30, 1);
        script.begin(at + 40, 1, "update").launch(at + 45).end(at + 50, 1).at(at + 100, Record::Step {});
        script.named_kernel(&format!("f{step}"), at + 15, at + 120, 10);
        script.named_kernel(&format!("u{step}"), at + 45, at + 150, 5);
    }
    script.end(310, 0).finish()
}

#[test]
fn work_belongs_to_the_step_of_its_launch() {
    let folder = three_steps();
    assert_eq!(drawn(&folder, steps(1..=1), "kernel"), ["f1", "u1"]);
    assert_eq!(
        drawn(&folder, steps(1..=1), "user_annotation"),
        ["layer", "forward", "update", "ProfilerStep#1", "train"]
    );
    assert_eq!(drawn(&folder, steps(1..=u64::MAX), "ac2g").len(), 8);
    let report = report(&folder, steps(1..=1));
    assert_eq!((report.steps.count, report.gpu.gpu_ns, report.recording.duration_ns), (1, 15, 155));
}

#[test]
fn a_time_range_has_the_work_that_starts_in_it_and_no_arrow_from_outside() {
    let folder = three_steps();
    assert_eq!(drawn(&folder, time(140..230), "kernel"), ["u0", "f1"]);
    assert!(drawn(&folder, time(140..230), "ac2g").is_empty());
    assert_eq!(drawn(&folder, time(100..230), "ac2g"), ["s", "f"]);
}

#[test]
fn the_times_of_adjacent_ranges_add_up_to_the_whole() {
    let mut script = Script::new();
    script.begin(10, 0, "outer").begin(20, 1, "inner").launch(22).call(30, 40, CallKind::Wait, 1);
    let folder = script.end(80, 1).end(100, 0).kernel(22, 50, 10).finish();
    let figures = |filter| {
        let report = report(&folder, filter);
        let sum = |figure: fn(&_) -> u64| report.regions.iter().map(figure).sum::<u64>();
        [sum(|row| row.host_ns), sum(|row| row.host_self_ns), sum(|row| row.wait_ns), report.gpu.gpu_ns]
    };
    for edge in [15, 20, 22, 30, 50, 55, 70, 80, 99] {
        let (before, after) = (figures(time(0..edge)), figures(time(edge..u64::MAX)));
        assert_eq!([0, 1, 2, 3].map(|at| before[at] + after[at]), figures(Filter::default()), "at {edge}");
    }
}

#[test]
fn a_region_has_what_is_inside_it_however_late_its_work_runs() {
    let folder = three_steps();
    assert_eq!(drawn(&folder, regions(&["forward"]), "kernel"), ["f0", "f1", "f2"]);
    assert_eq!(drawn(&folder, regions(&["forward"]), "cuda_driver").len(), 3);
    let in_one_step = Filter { steps: Some(2..=2), ..regions(&["layer", "update"]) };
    assert_eq!(drawn(&folder, in_one_step.clone(), "user_annotation"), ["layer", "update", "ProfilerStep#2"]);
    assert!(report(&folder, in_one_step).notices[0].contains(r#"only region "layer" or "update" in step 2"#));
}

#[test]
fn memory_from_before_the_window_is_still_live_in_it() {
    let mut heap = Heap::new();
    heap.plain(1000, 1);
    heap.steps(3, |heap, _| _ = heap.plain(10, 2));
    let report = report(&heap.script.finish(), steps(1..=1));
    assert_eq!(serde_json::to_value(pool(&report, PoolKind::Device)).unwrap()["peak_bytes"], 1020);
}

#[test]
fn a_peak_at_the_start_of_the_window_has_all_its_holders() {
    let mut heap = Heap::new();
    (1..=3).for_each(|site| _ = heap.plain(1000, site));
    heap.steps(3, |_, _| {});
    let report = report(&heap.script.finish(), steps(1..=1));
    let at_peak = &pool(&report, PoolKind::Device).at_peak;
    assert_eq!(at_peak.iter().map(|holder| holder.bytes).sum::<u64>(), 3000);
}

#[test]
fn a_filter_that_matches_nothing_says_what_there_is() {
    let folder = three_steps();
    let refusal = |filter| selected(folder.path(), &filter).err().unwrap();
    assert_eq!(refusal(steps(3..=5)), "there is no step 3; the recording has steps 0 to 2");
    assert!(refusal(regions(&["Up"])).ends_with(r#"it has "update", "forward", "layer", "train""#));
    assert!(refusal(time(2 * END..3 * END)).ends_with("the recording has events from 0 to 355 ns"));
    assert!(refusal(Filter { time: Some(0..50), ..steps(2..=2) }).contains("from 200 ns to 300 ns"));
    assert!(refusal(Filter { time: Some(0..35), ..regions(&["update"]) }).contains("in the time from 0 to 35 ns"));
    let without_steps = selected(Script::new().launch(1).finish().path(), &steps(0..=0)).err().unwrap();
    assert!(without_steps.contains("GpuProf.step()"));
}

#[test]
fn a_short_range_late_in_a_run_is_spelled_with_enough_digits() {
    assert_eq!(time(61_159_200_000..61_160_400_000).to_string(), "the time from 61.1592 s to 61.1604 s");
}

#[test]
fn a_slow_step_early_in_a_later_stretch_is_not_warm_up() {
    let mut feeder = Feeder::new();
    feeder.steps(100, |feeder, step| {
        feeder.java(if [1, 52].contains(&step) { 200 * MS } else { 0 }, "app.Loader.decode:88").kernel(MS).wait();
    });
    let folder = feeder.script.finish_at(feeder.now);
    let is_blamed = |filter| kinds(&report(&folder, filter)).contains(&"java");
    assert_eq!([steps(50..=99), time(220 * MS..u64::MAX), steps(0..=49)].map(is_blamed), [true, true, false]);
}
