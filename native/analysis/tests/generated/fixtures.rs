//! A recording opens in every later gpuprof. `tests/formats/N` keeps some of format N, which must never change.

use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::{env, fs};

use gpuprof_analysis::code::CodeObjects;
use gpuprof_analysis::merged::Merged;
use gpuprof_analysis::merged::report::MergedReport;
use gpuprof_analysis::read::{Item, Recording, State};
use gpuprof_analysis::report::Report;
use gpuprof_format::job::{DRIVER_FOLDER, JobEntry};
use gpuprof_format::journal::Entry;
use gpuprof_format::loss::{Loss, Severity};
use gpuprof_format::merged::{MEMBERS_FILE, MergedEntry};
use gpuprof_format::record::Record;
use gpuprof_format::{VERSION, line};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::any_record::{kind_of, known_kinds, known_tags, tag_of};
use crate::fixture_story::{US, write_dump, write_killed};
use crate::round_trip::replayed;

fn folder_of(format: u32) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/formats/{format}"))
}

fn inside(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    folder.read_dir().into_iter().flatten().map(|entry| entry.unwrap().path())
}

fn recordings_of(format: u32) -> Vec<Recording> {
    let open = |path: PathBuf| match Merged::open(&path) {
        Ok(merged) => merged.members.iter().map(|member| merged.open_member(member).unwrap()).collect(),
        Err(_) => vec![Recording::open(&path).unwrap()],
    };
    inside(&folder_of(format)).filter(|path| path.is_dir()).flat_map(open).collect()
}

/// Of the lines that each file begins with.
fn tags_in<E: DeserializeOwned + Serialize>(files: impl Iterator<Item = PathBuf>) -> BTreeSet<String> {
    let mut tags = BTreeSet::new();
    for bytes in files.map(|file| fs::read(file).unwrap()) {
        let entries = bytes.split(|&byte| byte == b'\n').map_while(|text| line::decode::<E>(text).ok());
        tags.extend(entries.map(|entry| tag_of(&entry.unwrap())));
    }
    tags
}

/// Each path leads into the report's JSON.
fn assert_figures(recording: &Recording, expected: Value) {
    assert_in(&json!(Report::of(recording, &mut drop).unwrap()), expected);
}

fn assert_in(report: &Value, expected: Value) {
    for (path, figure) in expected.as_object().unwrap() {
        let found = match path.split_once("/*") {
            Some((list, field)) => {
                let rows = report.pointer(list).and_then(Value::as_array).into_iter().flatten();
                rows.map(|row| row.pointer(field).cloned()).collect()
            }
            None => json!(report.pointer(path)),
        };
        assert_eq!(&found, figure, "{path}");
    }
}

#[test]
fn every_format_so_far_has_recordings_that_open_whole() {
    for format in 1..=VERSION {
        let recordings = recordings_of(format);
        assert!(!recordings.is_empty(), "format {format} has no fixture; docs/format.md says how to add one");
        for recording in recordings {
            let report = Report::of(&recording, &mut drop).unwrap();
            assert_eq!((report.recording.format, &recording.damage[..]), (format, &[][..]));
            assert!(report.losses.iter().all(|loss| loss.severity == Severity::Note), "{:?}", report.losses);
        }
    }
}

#[test]
fn those_of_the_present_format_have_every_kind_of_record_and_entry() {
    let (mut kinds, mut tags) = (BTreeSet::from([kind_of(Record::Switch { thread: 0 })]), BTreeSet::new());
    for recording in recordings_of(VERSION) {
        let note = |item: Item<'_>| {
            if let Item::Record { record, .. } = item {
                kinds.insert(kind_of(record));
            }
        };
        recording.replay(&mut |_| ControlFlow::Continue(()), note).unwrap();
        tags.extend(tags_in::<Entry>(inside(&recording.folder)));
    }
    assert_eq!((Vec::from_iter(kinds), tags), (known_kinds(), BTreeSet::from_iter(known_tags::<Entry>())));
}

#[test]
fn the_merged_ones_have_every_kind_of_line_of_a_driver_and_of_a_list_of_members() {
    let merged = || inside(&folder_of(VERSION)).filter(|folder| folder.join(MEMBERS_FILE).exists());
    let logs = merged().flat_map(|folder| inside(&folder.join(DRIVER_FOLDER)));
    let lists = merged().map(|folder| folder.join(MEMBERS_FILE));
    assert_eq!(tags_in::<JobEntry>(logs), BTreeSet::from_iter(known_tags::<JobEntry>()));
    assert_eq!(tags_in::<MergedEntry>(lists), BTreeSet::from_iter(known_tags::<MergedEntry>()));
}

/// With `WRITE_FIXTURES=DIR`, this is also what writes the fixtures of a new format.
#[test]
fn format_1_has_the_records_and_the_journal_that_were_put_in() {
    let scratch = tempfile::tempdir().unwrap();
    let (fresh, stored) = (env::var_os("WRITE_FIXTURES").map_or(scratch.path().into(), PathBuf::from), folder_of(1));
    write_killed(&fresh.join("killed"), &fs::read(stored.join("killed/code-000001")).unwrap());
    write_dump(&fresh.join("dump"));
    for name in ["killed", "dump"] {
        let [fresh, stored] = [&fresh, &stored].map(|folder| Recording::open(&folder.join(name)).unwrap());
        assert_eq!(replayed(&stored), replayed(&fresh));
        // The header has the version, and the last entry the size after compression.
        let [fresh, stored] = [fresh, stored].map(|recording| {
            let text = fs::read_to_string(recording.folder.join("journal")).unwrap();
            let entries = text.lines().map(|line| Entry::from_line(line.as_bytes()).unwrap());
            Vec::from_iter(entries.filter(|entry| !matches!(entry, Some(Entry::Header(_) | Entry::Finished { .. }))))
        });
        assert_eq!(stored, fresh);
    }
}

#[test]
fn format_1_gives_the_figures_of_a_killed_flight_recorder() {
    let recording = Recording::open(&folder_of(1).join("killed")).unwrap();
    assert_eq!(recording.state, State::Crashed);
    assert!(CodeObjects::new(&recording).get(1).unwrap().function("spin").is_some());
    let figures = json!({
        "/recording/duration_ns": 500 * US,
        "/recording/started_unix_ns": 1_700_000_000_000_000_000 + 500 * US,
        "/devices/*/name": ["Made-up GPU"],
        "/gpu/gpu_ns": 200 * US,
        "/gpu/busy_ns": 190 * US,
        "/regions/*/name": ["epoch", "step", "native", "前処理 🙂", "range"],
        "/regions/*/host_ns": ([500, 220, 40, 7, 5].map(|time| time * US)),
        "/regions/*/host_self_ns": ([240, 220, 40, 7, 5].map(|time| time * US)),
        "/regions/*/wait_ns": [120 * US, 120 * US, 0, 0, 0],
        "/regions/*/gpu_ns": [200 * US, 160 * US, 10 * US, 0, 0],
        "/regions/*/gpu_self_ns": [30 * US, 160 * US, 10 * US, 0, 0],
        "/kernels/*/name": ["void demo::tile<float, 256>(float*, int)", "spin"],
        "/kernels/*/count": [1, 4],
        "/copies/*/bytes": [1000],
        "/memsets/bytes": 300,
        "/operators/*/flops": [2 * 2 * 3 * 4],
        "/java_lines/lines/*/gpu_ns": [100 * US],
        "/inspected_kernels/*/name": ["spin"],
        "/memory/pools/*/peak_bytes": [4096 + 2048, 512],
        "/marks/*/name": ["checkpoint"],
        "/counters/*/last": [-3],
        "/losses/*/key": ["gpu_records_unknown", "regions_unfinished", "sync_skipped"],
        "/losses/*/count": [3, 1, 2],
        "/notices": ["this recording is made up"],
    });
    assert_figures(&recording, figures);
}

#[test]
fn format_1_gives_the_figures_of_a_dump() {
    let recording = Recording::open(&folder_of(1).join("dump")).unwrap();
    let figures = json!({
        "/recording/state": "finished",
        "/recording/captures": 2,
        "/recording/duration_ns": 200 * US,
        "/dump/reason": "slow",
        "/steps/per_step/max_ns": 80 * US,
        "/regions/*/host_ns": [60 * US],
        "/regions/*/gpu_ns": [25 * US],
        "/memory/pools/*/peak_bytes": [4096],
        "/losses/*/key": ["dumps_skipped"],
        "/losses/*/count": [5],
    });
    assert_figures(&recording, figures);
}

#[test]
fn format_1_gives_the_figures_of_a_merged_spark_application() {
    let report = MergedReport::of(&Merged::open(&folder_of(1).join("merged")).unwrap(), &mut drop);
    let figures = json!({
        "/application/name": "made up",
        "/processes/*/name": ["executor 0", "executor 1"],
        "/processes/*/host": ["a", "b"],
        "/processes/*/state": ["finished", "crashed"],
        "/processes/*/lost": [null, "code 137"],
        "/processes/*/start_ns": [0, 5000 * US],
        "/processes/*/clock/uncertainty_ns": [50 * US, 200 * US],
        "/missing/*/name": ["executor 2"],
        "/stages/*/name": ["count at Job.java:7"],
        "/stages/*/job": [4],
        "/tasks/*/outcome": ["succeeded", "lost", "lost"],
        "/tasks/*/recorded": ["whole", "part", "no"],
        "/tasks/*/gpu_ns": [300 * US, 300 * US, 0],
        "/tasks/*/records_read": [10, 0, 0],
    });
    assert_in(&json!(report), figures);
}

#[test]
fn format_1_takes_the_copy_of_a_released_executor_as_finished() {
    let report = MergedReport::of(&Merged::open(&folder_of(1).join("released")).unwrap(), &mut drop);
    let figures = json!({
        "/processes/*/state": ["finished"],
        "/missing/*/name": [],
        "/tasks/*/recorded": ["whole"],
        "/tasks/*/gpu_ns": [300 * US],
    });
    assert_in(&json!(report), figures);
}

/// A ring has its counters by number, so a new one in the middle would misname those of a killed run.
#[test]
fn the_loss_counters_of_format_1_keep_their_numbers() {
    let listed = fs::read_to_string(folder_of(1).join("losses.txt")).unwrap();
    let known = Loss::ALL.iter().map(|loss| loss.key()).take(listed.lines().count());
    assert_eq!(Vec::from_iter(known), Vec::from_iter(listed.lines()));
}
