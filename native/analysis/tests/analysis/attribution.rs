use gpuprof_format::record::{CallKind, Record};

use crate::script::*;

#[test]
fn a_kernel_belongs_to_the_regions_open_at_its_launch_however_late_it_arrives() {
    let mut script = Script::new();
    script.begin(10, 0, "outer").launch(11).begin(20, 1, "inner").launch(21).end(30, 1).end(40, 0).launch(50);
    script.sweep(100).begin(110, 0, "later").sweep(200).kernel(11, 120, 1).kernel(21, 130, 10).kernel(50, 150, 100);
    let report = script.end(300, 0).report();

    let gpu = |name| (region(&report, name).gpu_ns, region(&report, name).gpu_self_ns);
    assert_eq!([gpu("outer"), gpu("inner"), gpu("later")], [(11, 1), (10, 10), (0, 0)]);
    assert_eq!((report.gpu.gpu_ns, report.gpu.unattributed_ns), (111, 100));
    assert_eq!(region(&report, "outer").gpu_per_call.unwrap().p50_ns, 11);
    assert_eq!(losses(&report), []);
}

#[test]
fn a_kernel_that_is_drained_before_its_launch_still_finds_it() {
    let mut script = Script::new();
    let report = script.kernel(110, 120, 5).sweep(100).begin(105, 0, "a").launch(110).end(115, 0).report();
    assert_eq!(region(&report, "a").gpu_ns, 5);
}

#[test]
fn recursion_counts_nothing_twice() {
    let mut script = Script::new();
    script.begin(0, 0, "f").begin(10, 1, "g").begin(20, 2, "f").launch(21).call(30, 7, CallKind::Wait, 1);
    let report = script.end(50, 2).end(60, 1).end(100, 0).kernel(21, 25, 9).report();

    let (f, g) = (region(&report, "f"), region(&report, "g"));
    assert_eq!((f.calls, f.host_ns, f.host_self_ns, f.wait_ns), (2, 100, 80, 7));
    assert_eq!((f.gpu_ns, f.gpu_self_ns, f.kernels), (9, 9, 1));
    assert_eq!((g.host_ns, g.host_self_ns, g.gpu_ns, g.gpu_self_ns), (50, 20, 9, 0));
}

#[test]
fn regions_that_end_out_of_order_or_elsewhere_own_only_what_was_launched_while_open() {
    let mut script = Script::new();
    script.begin(0, 0, "a").begin(10, 1, "b").launch(11).end(20, 0).launch(21);
    script.on(2).at(30, Record::EndElsewhere { thread: 1, slot: 1 }).on(1).launch(31);
    let report = script.kernel(11, 100, 1).kernel(21, 200, 10).kernel(31, 300, 100).report();

    assert_eq!((region(&report, "a").gpu_ns, region(&report, "b").gpu_ns), (1, 11));
    assert_eq!((region(&report, "a").host_self_ns, region(&report, "b").host_ns), (10, 20));
    assert_eq!(report.gpu.unattributed_ns, 100);
}

#[test]
fn a_task_adds_the_carried_regions_to_those_of_its_thread_once() {
    let mut script = Script::new();
    script.begin(0, 0, "request").at(1, Record::HandOff { id: 9 });
    script.at(2, Record::Adopt { slot: 1, hand_off: 9 }).launch(3).end(5, 1).end(10, 0);
    script.on(2).begin(4, 0, "worker").at(20, Record::Adopt { slot: 1, hand_off: 9 }).launch(21).end(30, 1).launch(31);
    let report = script.end(40, 0).kernel(3, 100, 1).kernel(21, 200, 10).kernel(31, 300, 100).report();

    let request = region(&report, "request");
    assert_eq!((request.gpu_ns, request.gpu_self_ns, request.host_ns), (11, 11, 10));
    assert_eq!(request.gpu_per_call.unwrap().max_ns, 11);
    assert_eq!((region(&report, "worker").gpu_ns, region(&report, "worker").gpu_self_ns), (110, 100));
}

#[test]
fn a_task_that_resubmits_itself_does_not_carry_all_its_predecessors() {
    let mut script = Script::new();
    script.begin(0, 0, "poll").at(1, Record::HandOff { id: 1 }).end(2, 0);
    for id in 1..=50 {
        let time = 10 * id;
        script.at(time, Record::Adopt { slot: 0, hand_off: id }).begin(time + 1, 1, "poll");
        script.at(time + 2, Record::HandOff { id: id + 1 }).end(time + 3, 1).end(time + 4, 0);
    }
    let trace =
        script.at(900, Record::Adopt { slot: 0, hand_off: 51 }).launch(901).end(910, 0).kernel(901, 950, 1).trace();
    assert_eq!(trace.iter().filter(|event| event["cat"] == "gpu_user_annotation").count(), 1);
}

#[test]
fn all_nodes_of_a_graph_belong_to_its_replay_and_captured_launches_are_no_loss() {
    let mut script = Script::new();
    script.call(1, 1, CallKind::BeginCapture, 1).launch(5).launch(7).call(9, 1, CallKind::EndCapture, 2);
    script.begin(10, 0, "replay").call(11, 1, CallKind::GraphLaunch, 11).end(20, 0).launch(30);
    let report = script.kernel(11, 40, 1).sweep(100).kernel(11, 150, 2).report();

    assert_eq!((region(&report, "replay").kernels, region(&report, "replay").gpu_ns), (2, 3));
    assert_eq!(losses(&report), [("launches_without_kernel", 1), ("launches_captured", 2)]);
}

#[test]
fn a_correlation_id_that_comes_round_again_belongs_to_the_newer_launch() {
    let mut script = Script::new();
    script.begin(0, 0, "first").call(1, 1, CallKind::GraphLaunch, 5).end(10, 0).kernel(5, 20, 1).sweep(100);
    let report =
        script.begin(200, 0, "second").call(201, 1, CallKind::Launch, 5).end(210, 0).kernel(5, 220, 10).report();
    assert_eq!((region(&report, "first").gpu_ns, region(&report, "second").gpu_ns), (1, 10));
}

#[test]
fn busy_time_is_the_union_in_whatever_order_work_arrives() {
    let mut script = Script::new();
    script.launch(1).launch(3).launch(5).kernel(5, 500, 100).sweep(700).kernel(3, 150, 100).kernel(1, 100, 100);
    let gpu = script.report().gpu;
    assert_eq!((gpu.gpu_ns, gpu.busy_ns, gpu.span_ns), (300, 250, 500));
    assert_eq!(gpu.busy_share, 250.0 / END as f64);
}

#[test]
fn percentiles_are_of_nearest_rank_and_within_half_a_percent() {
    let mut script = Script::new();
    for call in 1..=100 {
        script.begin(call * 9_000, 0, "a").end(call * 9_000 + call * 50, 0);
    }
    let report = script.begin(950_000, 0, "two").end(950_010, 0).begin(960_000, 0, "two").end(961_000, 0).report();
    let found = region(&report, "a").host_per_call.unwrap();
    assert_eq!((found.min_ns, found.max_ns), (50, 5_000));
    for (found, exact) in [(found.p50_ns, 2_500), (found.p90_ns, 4_500), (found.p99_ns, 4_950)] {
        assert!(found.abs_diff(exact) <= exact / 200 + 1, "{found} for {exact}");
    }
    assert_eq!(region(&report, "two").host_per_call.unwrap().p99_ns, 1_000);
}
