//! Many processes: their clocks, their tasks, their communication, and the copies that executors make.

use std::fs;
use std::path::Path;

use gpuprof_analysis::filter::Filter;
use gpuprof_analysis::merged::report::{Activity, MergedReport, Recorded};
use gpuprof_analysis::merged::{Candidate, Job, Merged, Plan};
use gpuprof_analysis::read::{Recording, State};
use gpuprof_format::job::{JobEntry, Outcome, Task};
use gpuprof_format::journal::{Entry, Header, SourceState};
use gpuprof_format::merged::Method;
use gpuprof_format::process::{Checkpoint, ClockReading, Process};
use gpuprof_format::record::*;
use tempfile::TempDir;

use crate::script::{END, Script, report_of};

const MS: u64 = 1_000_000;
const NOON: u64 = 1_800_000_000_000_000_000;

fn merge(members: &[TempDir], log: &[JobEntry]) -> (TempDir, Merged) {
    let out = tempfile::tempdir().unwrap();
    if !log.is_empty() {
        fs::create_dir(out.path().join("driver")).unwrap();
        let text: String = log.iter().map(gpuprof_format::line::encode).collect();
        fs::write(out.path().join("driver/log-000001"), text).unwrap();
    }
    let candidates = members.iter().map(|folder| Candidate::of(&Recording::open(folder.path()).unwrap()));
    let plan = Plan::of(candidates.collect(), Vec::new(), &Job::read(&out.path().join("driver")));
    for (source, member) in &plan.members {
        std::os::unix::fs::symlink(source, out.path().join(&member.folder)).unwrap();
    }
    fs::write(out.path().join("members"), plan.to_text()).unwrap();
    let merged = Merged::open(out.path()).unwrap();
    (out, merged)
}

fn report(members: &[TempDir], log: &[JobEntry]) -> MergedReport {
    MergedReport::of(&merge(members, log).1, &mut drop)
}

/// Its monotonic clock reads zero when its wall clock reads `unix_ns`.
fn executor(id: u32, host: &str, unix_ns: u64) -> Script {
    let mut script = Script::new();
    script.journal[0] = Entry::Header(Header { format: 1, pid: 1, unix_ns, ..Header::default() });
    let (executor, application) = (Some(id.to_string()), Some("app".into()));
    script.journal.push(Entry::Process(Process {
        host: host.into(),
        clock: 9,
        executor,
        application,
        ..Process::default()
    }));
    script
}

/// A region at 1 ms on its own clock, and round trips of `(before, after, the driver's time since noon)`.
fn with_clock(mut script: Script, readings: &[(u64, u64, u64)]) -> TempDir {
    let reading = |&(before, after, at): &(u64, u64, u64)| ClockReading { before, after, reference_ns: NOON + at };
    script.journal.extend(readings.iter().map(reading).map(Entry::Clock));
    script.begin(MS, 0, "work").end(2 * MS, 0).finish_at(3 * MS)
}

fn region_starts_us(merged: &Merged) -> Vec<f64> {
    let mut json = Vec::new();
    gpuprof_analysis::chrome::export_merged(merged, &mut json, &mut drop).unwrap();
    let trace: serde_json::Value = serde_json::from_slice(&json).unwrap();
    let events = trace["traceEvents"].as_array().unwrap().iter();
    events.filter(|event| event["name"] == "work").map(|event| event["ts"].as_f64().unwrap()).collect()
}

#[test]
fn a_measured_offset_overrules_the_wall_clock_and_its_uncertainty_is_stated() {
    // The second truly started 5 ms after the first, but its wall clock is 2 s ahead.
    let members = [
        with_clock(executor(0, "a", NOON), &[(100_000, 900_000, 700_000), (MS, MS + 100_000, MS + 50_000)]),
        with_clock(executor(1, "b", NOON + 2005 * MS), &[(MS, MS + 400_000, 6 * MS + 200_000)]),
    ];
    let (_folder, merged) = merge(&members, &[]);
    assert_eq!(region_starts_us(&merged), [1000.0, 6000.0]);
    let clocks = merged.members.iter().map(|it| (it.clock.method, it.clock.correction_ns, it.clock.uncertainty_ns));
    let expected = [(Method::Measured, 0, Some(50_000)), (Method::Measured, -2_000_000_000, Some(200_000))];
    assert_eq!(Vec::from_iter(clocks), expected);
    assert!(report(&members, &[]).verdict.contains("corrected to the driver's, each within 200 µs"));
}

#[test]
fn drift_that_round_trips_show_widens_the_uncertainty() {
    let drifting = [(0, 100_000, 50_000), (1000 * MS, 1000 * MS + 200_000, 1003 * MS + 100_000)];
    let members = [with_clock(executor(0, "a", NOON), &drifting), with_clock(executor(1, "b", NOON), &[])];
    let report = report(&members, &[]);
    let stated = Vec::from_iter(report.processes.iter().map(|process| process.clock.uncertainty_ns));
    assert_eq!(stated, [Some(3 * MS - 100_000 + 50_000), None]);
    assert!(report.verdict.contains("but executor 1 only by the wall clock"), "{}", report.verdict);
}

#[test]
fn processes_that_read_one_clock_line_up_exactly_though_the_wall_clock_stepped() {
    let members = [with_clock(executor(0, "a", NOON), &[]), with_clock(executor(1, "a", NOON + 60_000 * MS), &[])];
    let (_folder, merged) = merge(&members, &[]);
    assert_eq!(region_starts_us(&merged), [1000.0, 1000.0]);
    assert_eq!((merged.members[1].clock.method, merged.members[1].clock.uncertainty_ns), (Method::SameClock, Some(0)));
}

#[test]
fn only_kernels_on_the_same_device_hide_communication() {
    let mut script = executor(0, "a", NOON);
    script.launch(10).named_kernel("_Z29ncclDevKernel_AllGather_RING_vv", 10, 100, 100);
    script.launch(20).named_kernel("ncclKernel_AllReduce", 20, 150, 150);
    script.launch(30).kernel(30, 50, 70).launch(40).kernel(40, 110, 30);
    let (work, name) = (Work { duration: 500, device: 1, ..Work::default() }, script.name("k"));
    let (grid, block, correlation) = ([1; 3], [1; 3], 50);
    let (registers, static_shared_bytes, dynamic_shared_bytes) = (0, 0, 0);
    let elsewhere =
        Record::Kernel { correlation, work, name, grid, block, registers, static_shared_bytes, dynamic_shared_bytes };
    script.launch(50).at(60, elsewhere);
    let all = report(&[script.finish()], &[]).communication.unwrap();
    assert_eq!((all.kernels, all.gpu_ns, all.busy_ns, all.overlapped_ns), (2, 250, 200, 40));
}

/// Task `id` of stage 1 begins, and launches a kernel of 1 ms. Times are in milliseconds.
fn begin_task(script: &mut Script, id: u64, start: u64) {
    script.begin(start * MS, 0, "Spark task: count at Job.java:7");
    let numbers = [("job", 0), ("stage", 1), ("stage attempt", 0), ("partition", id), ("attempt", 0), ("task", id)];
    for (key, number) in numbers {
        let key = script.name(key);
        script.at(start * MS, Record::Argument { key, kind: ValueKind::Integer, number: number as i64, text: "" });
    }
    let launch = start * MS + 10;
    script.launch(launch).kernel(launch, launch + 10, MS);
}

/// Each is an id, a start, and the time that it then spends in `decode`.
fn run_tasks(script: &mut Script, tasks: &[(u64, u64, u64)]) {
    for &(id, start, decoding) in tasks {
        begin_task(script, id, start);
        let end = (start + 2 + decoding) * MS;
        script.begin((start + 2) * MS, 1, "decode").end(end, 1).end(end, 0);
    }
}

fn logged(id: u64, executor: u32, outcome: Outcome, run_ms: u64, records_read: u64) -> JobEntry {
    let (executor, partition, run_ns) = (executor.to_string(), id as u32, run_ms * MS);
    JobEntry::Task(Task { id, stage: 1, partition, executor, outcome, run_ns, records_read, ..Task::default() })
}

#[test]
fn the_straggler_is_the_slow_task_that_warm_up_does_not_explain() {
    let (mut first, mut second) = (executor(0, "a", NOON), executor(1, "a", NOON));
    run_tasks(&mut first, &[(0, 0, 898), (2, 1000, 48), (4, 1100, 48), (6, 1200, 48)]);
    run_tasks(&mut second, &[(1, 0, 798), (3, 900, 398), (5, 1600, 48)]);
    let log = [0, 1, 2, 3, 4, 5, 6]
        .map(|id| logged(id, id as u32 % 2, Outcome::Succeeded, 0, if id == 3 { 9000 } else { 10 }));
    let report = report(&[first.finish_at(2000 * MS), second.finish_at(2000 * MS)], &log);

    let [straggler] = &report.stragglers[..] else { panic!("{:?}", report.stragglers) };
    assert_eq!((straggler.task, &*straggler.process), (Some(3), "executor 1"));
    assert_eq!((straggler.time_ns, straggler.usual_ns), (400 * MS, 50 * MS));
    let differences = straggler.differences.iter().map(|it| (it.kind, &*it.name, it.ns, it.usual_ns));
    assert_eq!(Vec::from_iter(differences), [(Activity::Region, "decode", 398 * MS, 48 * MS)]);
    assert!(straggler.notes[0].starts_with("It read 9,000 records, against the usual 10"));
    let [stage] = &report.stages[..] else { panic!("{:?}", report.stages) };
    assert_eq!(
        (stage.job, &*stage.name, stage.gpu_ns, stage.skew),
        (Some(0), "count at Job.java:7", 7 * MS, Some(18.0))
    );
    assert_eq!(Vec::from_iter(stage.processes.iter().map(|it| (it.tasks, it.gpu_ns))), [(4, 4 * MS), (3, 3 * MS)]);
}

#[test]
fn a_first_task_is_a_straggler_only_beside_the_other_first_ones() {
    let stragglers = |slow_ms| {
        let (mut first, mut second) = (executor(0, "a", NOON), executor(1, "a", NOON));
        run_tasks(&mut first, &[(0, 0, 498), (2, 600, 8), (4, 700, 8)]);
        run_tasks(&mut second, &[(1, 0, slow_ms), (3, 1600, 8), (5, 1700, 8)]);
        report(&[first.finish_at(2000 * MS), second.finish_at(2000 * MS)], &[]).stragglers
    };
    assert!(stragglers(598).is_empty());
    let [slow] = &stragglers(1498)[..] else { panic!("one was planted") };
    assert_eq!((slow.task, slow.usual_ns), (Some(1), 500 * MS));
    assert!(slow.notes[0].contains("may be that of warming up"));
}

#[test]
fn tasks_that_differ_by_little_have_no_straggler() {
    let mut script = executor(0, "a", NOON);
    run_tasks(&mut script, &[(0, 0, 8), (1, 100, 8), (2, 200, 90)]);
    let report = report(&[script.finish_at(1000 * MS)], &[]);
    assert!(report.stragglers.is_empty() && report.verdict.contains("No straggler was found."));
}

/// As an executor leaves it: no ring, and the journal in two parts.
fn copy_at_checkpoint(script: &mut Script, time: u64, last: bool) -> TempDir {
    script.sweep(time);
    let segment_bytes = script.blocks.concat().len() as u64;
    let losses = [("gpu_records_dropped".into(), 2)].into();
    script.journal.push(Entry::Checkpoint(Checkpoint { segments: 1, segment_bytes, losses, last }));
    let folder = script.save();
    let journal = fs::read(folder.path().join("journal")).unwrap();
    let (start, rest) = journal.split_at(journal.len() / 2);
    fs::write(folder.path().join("journal"), start).unwrap();
    fs::write(folder.path().join("journal-000002"), rest).unwrap();
    folder
}

#[test]
fn every_task_is_there_once_though_executors_died() {
    let (mut survivor, mut killed) = (executor(0, "a", NOON), executor(1, "a", NOON));
    run_tasks(&mut survivor, &[(0, 0, 8)]);
    run_tasks(&mut killed, &[(1, 0, 8), (2, 2000, 8)]);
    begin_task(&mut killed, 3, 2100);
    let members = [survivor.finish_at(3000 * MS), copy_at_checkpoint(&mut killed, 2200 * MS, false)];
    let picked = |id: u32| JobEntry::Executor { id: id.to_string(), host: "a".into(), picked: id < 3 };
    let lost = |id: u32| JobEntry::ExecutorLost { id: id.to_string(), reason: "code 137".into() };
    let mut log = vec![JobEntry::Application(Default::default()), lost(1), lost(2)];
    log.extend((0..4).map(picked));
    log.extend([(0, 0), (1, 1), (2, 1), (4, 2), (5, 3)].map(|(id, on)| logged(id, on, Outcome::Succeeded, 9, 1)));
    log.push(logged(3, 1, Outcome::Lost, 500, 0));
    let report = report(&members, &log);

    use Recorded::*;
    let tasks = report.tasks.iter().map(|task| (task.id, &task.process[9..], task.recorded, task.host_ns / MS));
    let expected = [
        (0, "0", Whole, 10),
        (1, "1", Whole, 10),
        (2, "1", Part, 10),
        (3, "1", Part, 500),
        (4, "2", No, 9),
        (5, "3", No, 9),
    ];
    assert_eq!(Vec::from_iter(tasks), expected);
    assert_eq!((report.tasks[3].outcome, report.stages[0].failed, report.stages[0].unrecorded), (Outcome::Lost, 1, 4));
    assert_eq!(report.processes[1].lost.as_deref(), Some("code 137"));
    assert_eq!(Vec::from_iter(report.missing.iter().map(|missing| &*missing.name)), ["executor 2"]);
    assert!(report.notices[0].contains("the driver died or is still running"));
    assert_eq!(self::report(&members, &[]).missing[0].name, "the driver's log");
}

#[test]
fn a_copy_is_whole_without_its_end_only_if_the_driver_says_so() {
    let members = [0, 1].map(|id| {
        let mut script = executor(id, "a", NOON);
        run_tasks(&mut script, &[(id.into(), 0, 8)]);
        copy_at_checkpoint(&mut script, 2200 * MS, false)
    });
    let report = report(&members, &[JobEntry::ExecutorReleased { id: "0".into() }]);

    assert_eq!(Vec::from_iter(report.tasks.iter().map(|task| task.recorded)), [Recorded::Whole, Recorded::Part]);
    assert!(report.verdict.contains("Copied only in part: executor 1."), "{}", report.verdict);
}

#[test]
fn a_copy_from_before_cuda_started_does_not_say_that_it_never_did() {
    let mut script = executor(0, "a", NOON);
    let detail = "the program did not start CUDA".into();
    script.journal.push(Entry::Source(SourceState { name: "cuda".into(), gpu: true, on: false, detail }));
    let notices = report(&[copy_at_checkpoint(&mut script, MS, false)], &[]).notices.concat();

    assert!(notices.contains("until this copy was made, the program did not start CUDA"), "{notices}");
}

#[test]
fn the_tasks_of_an_earlier_application_in_the_same_jvm_are_left_out() {
    let mut script = executor(0, "a", NOON);
    run_tasks(&mut script, &[(0, 0, 8), (1, 20, 8), (0, 200, 28)]);
    script.journal.push(Entry::Process(Process { joined: 100 * MS, ..Process::default() }));
    let report = report(&[script.finish_at(1000 * MS)], &[]);
    assert_eq!(Vec::from_iter(report.tasks.iter().map(|task| (task.id, task.host_ns))), [(0, 30 * MS)]);
    assert_eq!((report.gpu_ns, report.duration_ns), (MS, 900 * MS));
}

#[test]
fn tasks_that_were_killed_do_not_set_the_usual_time() {
    let of = |(id, outcome, run_ms)| logged(id, 0, outcome, run_ms, 1);
    let cancelled = (0..7).map(|id| if id < 3 { (id, Outcome::Succeeded, 5000) } else { (id, Outcome::Killed, 200) });
    assert!(report(&[executor(0, "a", NOON).finish()], &Vec::from_iter(cancelled.map(of))).stragglers.is_empty());
}

#[test]
fn a_time_filter_keeps_the_gpu_work_of_the_tasks_that_it_cuts() {
    let mut script = executor(0, "a", NOON);
    begin_task(&mut script, 0, 10);
    script.launch(60 * MS).kernel(60 * MS, 61 * MS, 2 * MS).end(90 * MS, 0);
    let members = [script.finish_at(100 * MS)];
    let (_folder, mut merged) = merge(&members, &[]);
    merged.select(Filter { time: Some(50 * MS..80 * MS), ..Filter::default() }).unwrap();
    let report = MergedReport::of(&merged, &mut drop);
    assert_eq!((report.duration_ns, report.gpu_ns, report.stages[0].gpu_ns), (30 * MS, 2 * MS, 2 * MS));
}

/// Its first five steps take 50 ms, and the others 5.
fn rank(rank: u32, steps: u64, start_ms: u64) -> Script {
    let (mut script, mut time) = (Script::new(), start_ms * MS);
    script.journal[0] =
        Entry::Header(Header { format: 1, monotonic_ns: time, unix_ns: NOON + time, ..Header::default() });
    script.journal[1] = Entry::Start { time };
    script.journal.push(Entry::Process(Process { rank: Some(rank), ..Process::default() }));
    let name = script.name("step");
    for step in 0..steps {
        script.at(time + 1, Record::Begin { slot: 0, name, origin: Origin::Java, step: true });
        time += if step < 5 { 50 * MS } else { 5 * MS };
        script.end(time, 0);
    }
    script
}

#[test]
fn a_rank_that_ended_in_its_warm_up_is_no_straggler() {
    for early in [rank(1, 6, 0).sweep(300 * MS).save(), rank(1, 6, 0).finish_at(300 * MS)] {
        let report = report(&[rank(0, 100, 0).finish_at(1000 * MS), early], &[]);
        assert!(report.stragglers.is_empty(), "{}", report.verdict);
    }
}

#[test]
fn ranks_that_did_not_run_together_are_pointed_out() {
    let verdict =
        |start_ms| report(&[rank(0, 6, 0).finish_at(300 * MS), rank(1, 6, start_ms).finish_at(1000 * MS)], &[]).verdict;
    assert!(verdict(400).contains("These may be several runs: rank 0 ended before rank 1 began."));
    assert!(!verdict(200).contains("several runs"));
}

fn damage_of(folder: &Path) -> Vec<String> {
    Recording::open(folder).unwrap().damage
}

#[test]
fn a_copy_is_read_up_to_its_last_checkpoint() {
    for (last, state) in [(false, State::Crashed), (true, State::Finished)] {
        let mut script = Script::new();
        let folder = copy_at_checkpoint(script.begin(1, 0, "early").end(5, 0), END, last);
        script.blocks.clear();
        script.begin(END + 1, 0, "not committed").end(END + 5, 0).sweep(2 * END);
        fs::write(folder.path().join("segment-000002"), script.blocks.concat()).unwrap();

        let report = report_of(folder.path());
        assert_eq!((report.recording.state, damage_of(folder.path())), (state, vec![]));
        assert_eq!(Vec::from_iter(report.regions.iter().map(|region| &*region.name)), ["early"]);
        assert_eq!(crate::script::losses(&report), [("gpu_records_dropped", 2)]);
        assert_eq!(report.notices.iter().any(|notice| notice.contains("lacks what came later")), !last);
    }
}

#[test]
fn a_copy_that_lacks_a_file_says_so() {
    let mut script = Script::new();
    let folder =
        copy_at_checkpoint(script.begin(1, 0, "a name that makes the journal long enough").end(5, 0), END, true);
    fs::rename(folder.path().join("journal-000002"), folder.path().join("journal-000003")).unwrap();
    fs::remove_file(folder.path().join("segment-000001")).unwrap();
    let damage = damage_of(folder.path()).join("\n");
    assert!(damage.contains("journal-000002 is missing") && damage.contains("the segments hold 0 of"), "{damage}");
}

#[test]
fn a_list_of_members_can_name_nothing_outside_its_folder() {
    let (folder, merged) = merge(&[Script::new().finish()], &[]);
    let mut member = merged.members[0].clone();
    member.folder = folder.path().join(&member.folder).display().to_string();
    let list = fs::read_to_string(folder.path().join("members")).unwrap();
    let planted = gpuprof_format::line::encode(&gpuprof_format::merged::MergedEntry::Member(member));
    fs::write(folder.path().join("members"), format!("{}\n{planted}", list.lines().next().unwrap())).unwrap();
    let report = MergedReport::of(&Merged::open(folder.path()).unwrap(), &mut drop);
    assert_eq!((report.processes.len(), &*report.missing[0].name), (0, "1 of the 1 processes"));
    assert!(report.to_text(10).contains("the list of members is damaged"));
}
