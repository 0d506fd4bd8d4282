use std::collections::BTreeMap;

use gpuprof_format::inputs::{ElementType, Input};
use gpuprof_format::journal::{Entry, Header};
use gpuprof_format::record::Record;
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::script::*;
use crate::torch::*;

fn extent(event: &Value) -> (u64, u64) {
    let nanoseconds = |key| (event[key].as_f64().unwrap() * 1e3).round() as u64;
    (nanoseconds("ts"), nanoseconds("ts") + nanoseconds("dur"))
}

fn slices<'a>(trace: &'a [Value], category: &str) -> Vec<(&'a str, (u64, u64))> {
    let of_category = trace.iter().filter(|event| event["cat"] == category);
    let mut slices: Vec<_> = of_category.map(|event| (event["name"].as_str().unwrap(), extent(event))).collect();
    slices.sort();
    slices
}

#[test]
fn every_level_is_projected_over_its_own_work_only() {
    let mut script = Script::new();
    script.begin(0, 0, "outer").launch(1).begin(5, 1, "inner").launch(6).end(10, 1).launch(11).end(20, 0);
    script.on(2).begin(0, 0, "other").launch(3).end(20, 0);
    let trace = script.kernel(1, 100, 10).kernel(6, 120, 10).kernel(3, 140, 10).kernel(11, 160, 10).trace();
    assert_eq!(
        slices(&trace, "gpu_user_annotation"),
        [("inner", (120, 130)), ("other", (140, 150)), ("outer", (100, 130)), ("outer", (160, 170))]
    );
}

#[test]
fn work_is_moved_after_its_launch_and_keeps_its_length_and_order() {
    let folder = Script::new()
        .launch(100)
        .launch(102)
        .launch(500)
        .kernel(100, 50, 20)
        .kernel(102, 75, 40)
        .kernel(500, 600, 5)
        .finish();
    assert_eq!(slices(&trace_of(folder.path()), "kernel"), [("k", (101, 121)), ("k", (121, 161)), ("k", (600, 605))]);
    let report = report_of(folder.path());
    assert_eq!(losses(&report), [("clock_corrected", 2)]);
    assert!(report.notices[0].contains("0.051 µs"));
}

#[test]
fn a_jvm_that_is_process_one_shares_no_row_with_a_device() {
    let mut script = Script::new();
    script.journal[0] = Entry::Header(Header { format: 1, pid: 1, ..Header::default() });
    let trace = script.launch(1).trace();
    assert!(trace.iter().all(|event| event["pid"].as_u64().unwrap() > 256));
    assert!(trace.iter().any(|event| event["args"]["name"] == "java (pid 1)"));
}

#[test]
fn lost_data_is_shown_in_the_trace() {
    let trace = Script::new().launch(1).trace();
    let warning = trace.iter().find(|event| event["cat"] == "gpuprof").unwrap();
    assert!(warning["args"]["launches_without_kernel"].as_str().unwrap().ends_with("not in the recording: 1"));
}

#[test]
fn an_operator_has_its_inputs_as_kineto_spells_them() {
    let indices = Input::Tensor { element: ElementType(4), sizes: Some(vec![5]) };
    let scalars = [Input::Integer(-2), Input::Float(1.0), Input::Float(0.25), Input::Boolean(true)];
    let inputs =
        [&[indices, Input::List(vec![tensor(&[2, 3])]), Input::None, integers(&[1, 2])][..], &scalars].concat();
    let trace = Script::new().operator(1, 0, "aten::f", &inputs).end(9, 0).trace();
    assert_eq!(
        trace.iter().find(|event| event["cat"] == "cpu_op").unwrap()["args"],
        json!({
            "External id": 1,
            "Input Dims": [[5], [[2, 3]], [], [], [], [], [], []],
            "Input type": ["long int", "TensorList", "", "ScalarList", "Scalar", "Scalar", "Scalar", "Scalar"],
            "Concrete Inputs": ["", "", "", "[1, 2]", "-2", "1.", "0.25", "True"],
        })
    );
}

#[test]
fn a_backward_kernel_leads_to_its_launch_its_operator_and_the_forward_operator() {
    let trace = training_step().trace();
    let named = |name: &str| &trace.iter().find(|event| event["name"] == name).unwrap()["args"];
    let launched =
        |category| &trace.iter().find(|e| e["cat"] == category && e["args"]["correlation"] == 121).unwrap()["args"];
    let (kernel, id) = (launched("kernel"), &named("aten::mm")["External id"]);
    assert_eq!([&kernel["External id"], &launched("cuda_driver")["External id"]], [id, id]);
    assert_eq!(
        ["region", "operator", "forward operator"].map(|key| &kernel[key]),
        ["backward", "aten::mm", "aten::addmm"]
    );

    let sequence = |name| json!([named(name)["Sequence number"], named(name)["Fwd thread id"]]);
    let wrapper = format!("{WRAPPER}AddmmBackward0");
    assert_eq!(json!(["aten::addmm", "AddmmBackward0", &wrapper].map(sequence)), json!([[7, 0], [7, 1], [7, 1]]));
    let arrow: Vec<_> =
        trace.iter().filter(|e| e["cat"] == "fwdbwd").map(|e| json!([e["ph"], e["tid"], e["ts"]])).collect();
    assert_eq!(arrow, [json!(["s", 1, 0.02]), json!(["f", 2, 0.11])]);
    assert!(slices(&trace, "gpu_user_annotation").iter().all(|(name, _)| !name.contains("::")));
}

proptest! {
    #[test]
    fn slices_nest_on_every_row(actions in prop::collection::vec((0..6, 1u32..3, 0usize..300), 0..80)) {
        let (mut script, mut open, mut drawn) = (Script::new(), Vec::new(), 0);
        for (index, (action, thread, number)) in actions.into_iter().enumerate() {
            let (time, slot) = (1_000 + 10 * index as u64, index as u32);
            script.on(thread);
            match action {
                0 | 1 => {
                    match number % 3 {
                        2 => script.operator(time, slot, "aten::f", &[]),
                        which => script.begin(time, slot, ["a", "b"][which]),
                    };
                    open.push((thread, slot));
                }
                2 | 3 if open.is_empty() => {}
                2 | 3 => {
                    let (owner, slot) = open.remove(number % open.len());
                    script.at(time, if owner == thread { Record::End { slot } } else { Record::EndElsewhere { thread: owner, slot } });
                }
                4 => _ = script.launch(time).kernel(time, time + number as u64 - 50, 1 + number as u64 % 70),
                _ => _ = script.at(time, Record::Span { name: 1, age: number as i64, duration: number as u64 / 2 }),
            }
            drawn += usize::from(!matches!(action, 2 | 3));
        }
        let trace = script.trace();
        let mut rows = BTreeMap::<_, Vec<_>>::new();
        for event in trace.iter().filter(|event| event["ph"] == "X") {
            rows.entry((event["pid"].as_u64(), event["tid"].as_u64())).or_default().push(extent(event));
        }
        for row in rows.values() {
            prop_assert!(!row.iter().any(|a| row.iter().any(|b| a.0 < b.0 && b.0 < a.1 && a.1 < b.1)), "{row:?}");
        }
        let found = ["user_annotation", "cpu_op", "kernel"].map(|category| slices(&trace, category).len());
        prop_assert_eq!(found.iter().sum::<usize>(), drawn);
    }
}
