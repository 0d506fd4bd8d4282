use gpuprof_format::inputs::Input;
use gpuprof_format::journal::Entry;
use gpuprof_format::record::{CallKind, Origin, Record, ValueKind};
use serde_json::json;

use crate::script::*;
use crate::torch::*;

fn square(size: u64) -> [Input; 2] {
    [tensor(&[size, size]), tensor(&[size, size])]
}

#[test]
fn nested_operators_have_self_and_total_time_and_leave_the_regions_figures_alone() {
    let mut script = Script::new();
    script.begin(0, 0, "layer").operator(10, 1, "aten::linear", &[]).launch(12).operator(20, 2, "aten::addmm", &[]);
    script.launch(21).end(50, 2).end(60, 1).launch(70).end(100, 0);
    let report = script.kernel(12, 200, 1).kernel(21, 300, 10).kernel(70, 400, 100).report();

    let facts = |name| {
        let row = operator(&report, name);
        [row.host_ns, row.host_self_ns, row.gpu_ns, row.gpu_self_ns, row.kernels, row.self_kernels]
    };
    assert_eq!(facts("aten::linear"), [50, 20, 11, 1, 2, 1]);
    assert_eq!(facts("aten::addmm"), [30, 30, 10, 10, 1, 1]);
    assert_eq!(json!(operator(&report, "aten::addmm").regions), json!([{ "name": "layer", "calls": 1 }]));
    let [layer] = &report.regions[..] else { panic!("{:?}", report.regions) };
    assert_eq!((layer.host_self_ns, layer.gpu_self_ns, layer.operator_ns), (100, 111, 50));
    let causes: Vec<_> = report.kernels[0].operators.iter().map(|row| (row.name.as_deref(), row.gpu_ns)).collect();
    assert_eq!(causes, [(None, 100), (Some("aten::addmm"), 10), (Some("aten::linear"), 1)]);
}

#[test]
fn an_operator_inside_itself_counts_nothing_twice_by_name_or_by_shape() {
    let mut script = Script::new();
    script.operator(0, 0, "aten::matmul", &square(4)).operator(10, 1, "aten::matmul", &square(2));
    script.operator(20, 2, "aten::matmul", &square(4)).launch(21).end(30, 2).end(50, 1).end(100, 0);
    let report = script.kernel(21, 200, 8).report();

    let facts = |row: &gpuprof_analysis::report::OperatorRow| {
        (row.calls, row.host_ns, row.host_self_ns, row.gpu_ns, row.gpu_self_ns, row.flops)
    };
    assert_eq!(facts(&report.operators[0]), (3, 100, 100, 8, 8, Some(128)));
    assert_eq!(facts(&report.operator_shapes[0].operator), (2, 100, 70, 8, 8, Some(128)));
    assert_eq!(facts(&report.operator_shapes[1].operator), (1, 40, 30, 8, 0, Some(16)));
}

#[test]
fn calls_are_grouped_by_tensors_and_lists_but_not_by_scalars() {
    let mut script = Script::new();
    for (time, size, scalar) in [(0, 8, 1), (100, 8, 2), (200, 9, 2)] {
        let inputs = [tensor(&[size, 2]), Input::Integer(scalar), Input::None, integers(&[3, -1])];
        script.operator(time, 0, "aten::f", &inputs).end(time + 10, 0);
    }
    let list = Input::List(vec![tensor(&[1]), Input::Tensor { element: FLOAT32, sizes: None }]);
    let report = script.operator(300, 0, "aten::cat", &[list]).end(301, 0).operator(400, 0, "bare", &[]).report();

    let rows: Vec<_> = report.operator_shapes.iter().map(|row| (row.operator.calls, row.inputs.as_str())).collect();
    assert_eq!(rows, [(2, "float32[8, 2], [3, -1]"), (1, "float32[9, 2], [3, -1]"), (1, "[float32[1], float32[?]]")]);
    let first = json!(report.operator_shapes[0]);
    assert_eq!(first["input_dims"], json!([[8, 2], [], [], []]));
    assert_eq!(first["input_types"], json!(["float32", "Scalar", "", "ScalarList"]));
}

#[test]
fn shapes_past_the_limit_share_a_row_and_the_report_says_so() {
    let mut script = Script::new();
    for size in 0..50_003 {
        script.operator(4 * size, 0, "aten::dot", &[tensor(&[size]), tensor(&[size])]).end(4 * size + 2, 0);
        if size % 1_000 == 0 {
            script.sweep(4 * size);
        }
    }
    let report = script.report();
    let others = &report.operator_shapes[0];
    assert_eq!((others.inputs.as_str(), others.operator.calls), ("(other shapes)", 3));
    assert_eq!(report.operators[0].flops, Some(50_002 * 50_003));
    assert_eq!(losses(&report), [("shapes_merged", 3)]);
}

#[test]
fn the_rate_is_by_gpu_time_and_leaves_out_calls_whose_work_or_shape_is_unknown() {
    let mut script = Script::new();
    script.operator(0, 0, "aten::mm", &square(10)).launch(1).launch(3).end(10, 0).kernel(1, 500, 30).kernel(3, 600, 20);
    script.operator(20, 0, "aten::mm", &square(100)).launch(21).end(30, 0);
    script.operator(40, 0, "aten::mm", &[]).launch(41).end(50, 0).kernel(41, 700, 999);
    let report = script.operator(60, 0, "aten::mm", &square(20)).end(160, 0).report();

    assert_eq!(report.operators[0].flops, Some(2_018_000));
    assert_eq!(report.operators[0].flops_per_second, Some(40e9));
    let rate = |size: u64| {
        let inputs = format!("float32[{size}, {size}], float32[{size}, {size}]");
        report.operator_shapes.iter().find(|row| row.inputs == inputs).unwrap().operator.flops_per_second
    };
    assert_eq!([rate(10), rate(100), rate(20)], [Some(40e9), None, Some(160e9)]);
}

#[test]
fn backward_kernels_count_towards_the_callers_regions() {
    let report = training_step().on(2).launch(400).kernel(400, 50_000, 3).report();
    let gpu = |name| (region(&report, name).gpu_ns, region(&report, name).gpu_self_ns);
    assert_eq!([gpu("step"), gpu("forward"), gpu("backward")], [(11_111, 0), (1, 1), (11_110, 11_110)]);
    assert_eq!((report.gpu.unattributed_ns, region(&report, "backward").host_self_ns), (3, 240));
    assert_eq!(region(&report, "backward").gpu_per_call.unwrap().max_ns, 11_110);
    assert_eq!(operator(&report, "aten::add_").regions[0].name.as_deref(), Some("backward"));
}

#[test]
fn all_work_in_a_nodes_wrapper_belongs_to_the_last_forward_operator_of_its_thread_and_number() {
    let report = training_step().on(3).forward(70, 0, "aten::relu", (2, 7)).end(80, 0).report();
    let backward = |name| (operator(&report, name).backward_gpu_ns, operator(&report, name).backward_gpu_self_ns);
    assert_eq!(["aten::addmm", "aten::linear", "aten::relu"].map(backward), [(1_110, 1_110), (1_110, 0), (0, 0)]);
}

#[test]
fn a_backward_node_is_not_linked_to_an_operator_of_an_earlier_capture() {
    let mut script = Script::new();
    script.journal.extend([Entry::Stop { time: 100 }, Entry::Start { time: 200 }]);
    script.forward(10, 0, "aten::t", (1, 7)).end(20, 0).node(210, 0, "MmBackward0", Some((1, 7))).launch(211);
    let report = script.end(220, 0).kernel(211, 300, 5).report();
    assert_eq!((operator(&report, "aten::t").backward_gpu_ns, operator(&report, "MmBackward0").gpu_ns), (0, 5));
}

#[test]
fn after_dropped_records_work_goes_to_the_operators_that_are_really_open() {
    let mut script = Script::new();
    script.operator(0, 0, "aten::matmul", &square(2)).operator(10, 1, "aten::mm", &square(2)).at(20, Record::Gap {});
    script.at(100, Record::Sync { name: "main" });
    for (time, slot, name, start) in [(101, 0, "aten::matmul", 0), (102, 1, "aten::copy_", 60)] {
        let name = script.name(name);
        let (origin, age) = (Origin::Operator, time - start);
        script.at(time, Record::Resume { slot, name, origin, step: false, hand_off: 0, age });
    }
    let report = script.call(110, 1, CallKind::Launch, 110).end(120, 1).end(200, 0).kernel(110, 300, 4).report();

    let facts = |name| {
        let row = operator(&report, name);
        (row.unfinished, row.host_ns, row.gpu_ns, row.flops_per_second)
    };
    assert_eq!(facts("aten::matmul"), (0, 200, 4, Some(4e9)));
    assert_eq!(facts("aten::mm"), (1, 0, 0, None));
    assert_eq!(facts("aten::copy_"), (0, 60, 4, None));
    assert!(report.regions.is_empty());
}

#[test]
fn a_record_function_scope_is_a_region_that_outlives_the_operator_that_opens_it() {
    let mut script = Script::new();
    let (name, key) = (script.name("block"), script.name("n"));
    script.operator(0, 0, "profiler::_record_function_enter", &[]);
    script.at(5, Record::Begin { slot: 1, name, origin: Origin::Torch, step: false }).end(10, 0);
    script
        .operator(20, 0, "aten::mm", &[])
        .at(21, Record::Argument { key, kind: ValueKind::Integer, number: 3, text: "" });
    let folder = script.launch(22).end(30, 0).end(40, 1).kernel(22, 100, 5).finish();

    let report = report_of(folder.path());
    assert_eq!((region(&report, "block").origin, region(&report, "block").gpu_ns), ("torch", 5));
    assert_eq!(operator(&report, "profiler::_record_function_enter").gpu_ns, 0);
    let trace = trace_of(folder.path());
    let block = trace.iter().find(|event| event["cat"] == "user_annotation").unwrap();
    assert_eq!(block["args"], json!({ "n": 3, "origin": "torch" }));
}

#[test]
fn the_text_has_the_backward_column_and_no_row_that_only_repeats_another() {
    let text = training_step().report().to_text(30);
    let line = |end: &str| text.lines().find(|line| line.ends_with(end)).map(|line| line.split("  ").map(str::trim));
    let cells = |end| line(end).map(|cells| cells.filter(|cell| !cell.is_empty()).collect::<Vec<_>>());
    assert_eq!(
        cells("aten::addmm").unwrap(),
        ["1", "10 ns", "10 ns", "1 ns", "1 ns", "1", "1.11 µs", "-", "aten::addmm"]
    );
    assert_eq!(cells("aten::linear"), None);
    assert!(text.contains("480 M  aten::mm  float32[2, 3], float32[3, 4]\n"), "{text}");
    assert!(text.contains("k  <  aten::add_ (90%) and 4 more  <  backward"), "{text}");
}

#[test]
fn the_text_counts_a_run_of_equal_inputs() {
    let inputs = [&square(2)[..], &vec![tensor(&[4, 1]); 3]].concat();
    let text = Script::new().operator(0, 0, "aten::f", &inputs).report().to_text(10);
    assert!(text.contains("aten::f  float32[2, 2], float32[2, 2], float32[4, 1] ×3\n"), "{text}");
}
