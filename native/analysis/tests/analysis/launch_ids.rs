//! Work finds its launch, in whatever order the correlation ids come.

use gpuprof_format::record::CallKind;

use crate::script::*;

/// Each id is launched in the region `odd` or `even`, and its kernel takes 1 ns or 1000 ns to match.
fn launch_all(script: &mut Script, ids: &[u32], start: u64) {
    for (time, &id) in (start..).step_by(10).zip(ids) {
        let name = if id % 2 == 1 { "odd" } else { "even" };
        script.begin(time, 0, name).call(time + 1, 1, CallKind::Launch, id).end(time + 3, 0);
    }
}

fn run_all(script: &mut Script, ids: &[u32], start: u64) {
    for (time, &id) in (start..).step_by(1000).zip(ids) {
        script.kernel(id.into(), time, if id % 2 == 1 { 1 } else { 1000 });
    }
}

fn assert_all_attributed(script: &mut Script, ids: &[u32]) {
    let report = report_of(script.finish_at(1 << 40).path());
    let odd = ids.iter().filter(|&id| id % 2 == 1).count() as u64;
    assert_eq!([region(&report, "odd").gpu_ns, region(&report, "even").gpu_ns], [odd, 1000 * (ids.len() as u64 - odd)]);
    assert_eq!(losses(&report), []);
}

#[test]
fn ids_may_be_out_of_order_and_may_wrap_while_thousands_wait() {
    let ids: Vec<u32> = (0..6000).map(|count: u32| (count ^ 5).wrapping_sub(5000)).collect();
    let mut script = Script::new();
    launch_all(&mut script, &ids, 0);
    run_all(&mut script, &ids, 1 << 20);
    assert_all_attributed(&mut script, &ids);
}

#[test]
fn a_slow_launch_outlasts_a_flood_of_quick_ones() {
    let (mut script, ids) = (Script::new(), Vec::from_iter(1..20_000));
    launch_all(&mut script, &ids[..1], 0);
    for (start, ids) in (1..).map(|round| round << 24).zip(ids[1..].chunks(3000)) {
        launch_all(&mut script, ids, start);
        run_all(&mut script, ids, start + (1 << 20));
        script.sweep(start + (1 << 23));
    }
    run_all(&mut script, &ids[..1], 1 << 30);
    assert_all_attributed(&mut script, &ids);
}

#[test]
fn work_whose_launch_was_lost_does_not_go_to_the_call_that_had_its_id_a_round_earlier() {
    let mut script = Script::new();
    script.begin(0, 0, "long ago").call(1, 1, CallKind::GraphLaunch, 5).end(10, 0).kernel(5, 20, 1).sweep(100);
    for (time, id) in (200..).step_by(10).zip([1 << 30, 2 << 30, 3 << 30, 4]) {
        script.call(time, 1, CallKind::Launch, id);
    }
    let report = script.kernel(5, 9000, 10).report();
    assert_eq!((region(&report, "long ago").gpu_ns, report.gpu.unattributed_ns), (1, 10));
}
