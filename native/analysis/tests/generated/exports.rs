//! Every format is valid for any program, whole or filtered, and has the report's GPU time.

use std::collections::{BTreeMap, BTreeSet};

use gpuprof_analysis::export::{Error, Exported};
use gpuprof_analysis::filter::{self, Filter};
use gpuprof_analysis::read::Recording;
use gpuprof_analysis::report::Report;
use gpuprof_analysis::tree::{Measure, Options};
use gpuprof_analysis::{chrome, csv as tables, folded, html, perfetto, pprof};
use proptest::prelude::*;
use prost::Message;
use serde_json::Value;
use tempfile::TempDir;

use crate::plan::{NAMES, Plan, plan};
use crate::protobuf::{Profile, SLICE_BEGIN, SLICE_END, Trace};
use crate::world::{START, act_out};

fn filter() -> impl Strategy<Value = Filter> {
    let time = (START / 2..START / 2 + 600, 1..600u64).prop_map(|(start, length)| start..start + length);
    prop_oneof![
        3 => Just(Filter::default()),
        1 => time.prop_map(|time| Filter { time: Some(time), ..Filter::default() }),
        1 => (0..2u64).prop_map(|step| Filter { steps: Some(step..=step), ..Filter::default() }),
        1 => (0..NAMES.len()).prop_map(|name| Filter { regions: vec![NAMES[name].into()], ..Filter::default() }),
    ]
}

/// All of it, if the filter matches nothing.
fn open(plan: &Plan, filter: &Filter) -> (TempDir, Recording, Report) {
    let (folder, _) = act_out(plan);
    let mut recording = Recording::open(folder.path()).unwrap();
    match recording.select(filter, &mut drop) {
        Err(filter::Error::NoMatch(_)) => recording.select(&Filter::default(), &mut drop).unwrap(),
        selected => selected.unwrap(),
    }
    let report = Report::of(&recording, &mut drop).unwrap();
    (folder, recording, report)
}

fn written(export: impl FnOnce(&mut Vec<u8>) -> Result<Exported, Error>) -> Vec<u8> {
    let mut bytes = Vec::new();
    export(&mut bytes).unwrap();
    bytes
}

fn assert_finite(text: &str) {
    let mut words = text.split(|character: char| !character.is_alphabetic());
    assert!(!words.any(|word| ["NaN", "inf"].contains(&word)), "{text}");
}

fn assert_harmless(text: &str) {
    assert_finite(text);
    assert!(!text.contains(|character: char| character != '\n' && character.is_control() || character == '\u{202e}'));
}

fn nanoseconds(event: &Value, key: &str) -> u64 {
    (event[key].as_f64().unwrap_or_default() * 1e3).round() as u64
}

/// Its start, its end and its name.
type Slice = (u64, u64, String);

fn chrome_events(recording: &Recording) -> Vec<Value> {
    let mut trace: Value = serde_json::from_slice(&written(|out| chrome::export(recording, out, &mut drop))).unwrap();
    serde_json::from_value(trace["traceEvents"].take()).unwrap()
}

fn row_of(event: &Value) -> (u64, u64) {
    (event["pid"].as_u64().unwrap(), event["tid"].as_u64().unwrap())
}

fn chrome_rows(events: &[Value]) -> BTreeMap<(u64, u64), Vec<Slice>> {
    let mut rows = BTreeMap::<_, Vec<_>>::new();
    for event in events.iter().filter(|event| event["ph"] == "X") {
        let (start, name) = (nanoseconds(event, "ts"), event["name"].as_str().unwrap().into());
        rows.entry(row_of(event)).or_default().push((start, start + nanoseconds(event, "dur"), name));
    }
    rows
}

/// As Perfetto finds them: it sorts by time, keeps the file's order among equals, and an end closes the latest begin.
fn perfetto_slices(recording: &Recording) -> Vec<Slice> {
    let mut packets = Trace::decode(&written(|out| perfetto::export(recording, out, &mut drop))[..]).unwrap().packets;
    let names = packets.iter().flat_map(|packet| &packet.interned).flat_map(|interned| &interned.event_names);
    let names = BTreeMap::from_iter(names.map(|name| (name.id, name.name.clone())));
    let tracks = packets.iter().flat_map(|packet| &packet.track).map(|track| (track.id, Vec::new()));
    let (mut open, mut slices) = (BTreeMap::from_iter(tracks), Vec::new());
    packets.sort_by_key(|packet| packet.timestamp);
    for (time, event) in packets.iter().filter_map(|packet| Some((packet.timestamp, packet.event.as_ref()?))) {
        match (event.kind, open.get_mut(&event.track)) {
            (SLICE_BEGIN, Some(stack)) => stack.push((time, names[&event.name_iid].clone())),
            (SLICE_END, Some(stack)) => slices.push(stack.pop().map(|(start, name)| (start, time, name)).unwrap()),
            (SLICE_BEGIN | SLICE_END, None) => panic!("track {} is not described", event.track),
            _ => {}
        }
    }
    assert!(open.values().all(Vec::is_empty));
    slices
}

proptest! {
    #[test]
    fn a_chrome_trace_has_all_work_in_slices_that_nest_and_arrows_that_go_forward(plan in plan(), filter in filter()) {
        let (_folder, recording, report) = open(&plan, &filter);
        let events = chrome_events(&recording);
        let rows = chrome_rows(&events);
        let named = BTreeSet::from_iter(events.iter().filter(|event| event["name"] == "thread_name").map(row_of));
        for (id, row) in &rows {
            let crossing = row.iter().find_map(|a| Some((a, row.iter().find(|b| a.0 < b.0 && b.0 < a.1 && a.1 < b.1)?)));
            prop_assert_eq!(crossing, None);
            prop_assert!(named.contains(id));
        }
        let ends = Vec::from_iter(events.iter().filter(|event| event["ph"] == "s" || event["ph"] == "f"));
        for arrow in ends.chunks(2) {
            prop_assert!(arrow[0]["id"] == arrow[1]["id"] && arrow[0]["ph"] == "s" && arrow[1]["ph"] == "f");
            prop_assert!(nanoseconds(arrow[0], "ts") < nanoseconds(arrow[1], "ts"), "{:?}", arrow);
        }
        for end in ends.into_iter().filter(|_| recording.selection.is_everything()) {
            let (row, time) = (rows.get(&row_of(end)).into_iter().flatten(), nanoseconds(end, "ts"));
            prop_assert!(row.clone().any(|slice| (slice.0..=slice.1).contains(&time)), "{} is in no slice", end);
        }
        let work = Vec::from_iter(events.iter().filter(|event| event["ph"] == "X" && event["args"]["stream"].is_u64()));
        prop_assert_eq!(work.len() as u64, report.gpu.kernels + report.gpu.copies + report.gpu.memsets);
        prop_assert_eq!(work.iter().map(|event| nanoseconds(event, "dur")).sum::<u64>(), report.gpu.gpu_ns);
        let mut arguments = events.iter().filter_map(|event| event["args"].as_object()).flatten();
        prop_assert_eq!(arguments.find(|(_, value)| value.is_null()), None);
    }

    #[test]
    fn a_perfetto_trace_has_the_slices_of_the_chrome_trace(plan in plan(), filter in filter()) {
        let (_folder, recording, _) = open(&plan, &filter);
        let mut found = perfetto_slices(&recording);
        let mut expected = Vec::from_iter(chrome_rows(&chrome_events(&recording)).into_values().flatten());
        [&mut found, &mut expected].into_iter().for_each(|slices| slices.sort_by_key(|it| (it.0, it.2.clone(), it.1)));
        // A call that is cut at its start is widened to 1 ns, which Perfetto gives to the region that is cut with it.
        let differing = found.iter().zip(&expected).find(|(a, b)| (a.0, &a.2) != (b.0, &b.2) || a.1.abs_diff(b.1) > 1);
        prop_assert_eq!((differing, found.len()), (None, expected.len()));
    }

    #[test]
    fn pprof_and_folded_stacks_are_well_formed_and_add_up(plan in plan(), filter in filter()) {
        let (_folder, recording, report) = open(&plan, &filter);
        let choice = (Options::default(), Some(Measure::GpuTime));
        let profile = Profile::decode(&written(|out| pprof::export(&recording, choice, out, &mut drop))[..]).unwrap();
        let text = |index: u64| &profile.strings[index as usize];
        let functions = BTreeMap::from_iter(profile.functions.iter().map(|function| (function.key, text(function.value))));
        let names = BTreeMap::from_iter(profile.locations.iter().map(|it| (it.id, functions[&it.lines[0].key])));
        let column = profile.sample_types.iter().position(|kind| text(kind.key) == "gpu_time").unwrap();
        for sample in &profile.samples {
            prop_assert!(sample.values.len() == profile.sample_types.len() && sample.values.iter().all(|&it| it >= 0));
            sample.locations.iter().for_each(|location| assert_harmless(names[location]));
        }
        prop_assert!(text(0).is_empty() && !names.contains_key(&0));
        prop_assert_eq!(profile.samples.iter().map(|sample| sample.values[column] as u64).sum::<u64>(), report.gpu.gpu_ns);

        let stacks = String::from_utf8(written(|out| folded::export(&recording, choice, out, &mut drop))).unwrap();
        let lines = Vec::from_iter(stacks.lines().map(|line| line.rsplit_once(' ').unwrap()));
        assert_harmless(&stacks);
        prop_assert!(lines.iter().flat_map(|(stack, _)| stack.split(';')).all(|frame| !frame.is_empty()));
        prop_assert!(lines.iter().all(|(stack, _)| stack.rsplit(' ').next().unwrap().parse::<u64>().is_err()));
        prop_assert_eq!(lines.iter().map(|(_, value)| value.parse::<u64>().unwrap()).sum::<u64>(), report.gpu.gpu_ns);
    }

    #[test]
    fn every_table_is_rectangular_and_has_no_formula(plan in plan(), filter in filter()) {
        let (_folder, recording, report) = open(&plan, &filter);
        for table in tables::Table::ALL {
            let bytes = written(|out| tables::export(&recording, table, out, &mut drop));
            assert_harmless(str::from_utf8(&bytes).unwrap());
            let rows = Vec::from_iter(csv::Reader::from_reader(&bytes[..]).into_records().map(Result::unwrap));
            prop_assert!(!rows.iter().flatten().any(|cell| cell.starts_with(['=', '+', '-', '@'])));
            if table == tables::Table::Work {
                prop_assert_eq!(rows.iter().map(|row| row[3].parse::<u64>().unwrap()).sum::<u64>(), report.gpu.gpu_ns);
            }
        }
    }

    #[test]
    fn reports_have_only_finite_figures_and_the_page_keeps_its_data_in_one_element(plan in plan(), filter in filter()) {
        let (_folder, recording, report) = open(&plan, &filter);
        // In JSON, a NaN would pass for a null.
        assert_finite(&format!("{report:?}"));
        assert_harmless(&report.to_text(usize::MAX));
        prop_assert!(serde_json::to_value(&report).unwrap().is_object());
        prop_assert!(report.gpu.busy_share <= 1.0 && report.gpu.unattributed_share <= 1.0);

        let page = String::from_utf8(written(|out| html::export(&recording, out, &mut drop))).unwrap();
        let (data, rest) = page.split_once(r#"id="data">"#).unwrap().1.split_once('<').unwrap();
        assert_harmless(data);
        prop_assert!(rest.starts_with("/script>") && serde_json::from_str::<Value>(data).unwrap().is_object());
    }
}
