use gpuprof_format::journal::Entry;
use gpuprof_format::record::Record;

use crate::script::*;

const SYNC: Record = Record::Sync { name: "main" };

#[test]
fn after_dropped_records_work_goes_to_the_regions_that_are_really_open() {
    let mut script = Script::new();
    script.begin(0, 0, "whole").begin(10, 1, "ended unseen").launch(18).at(20, Record::Gap {});
    script.at(100, SYNC).resume(101, 0, "whole", 0).resume(102, 1, "began unseen", 60).launch(110);
    let report = script.end(160, 1).end(200, 0).kernel(18, 300, 1).kernel(110, 400, 10).kernel(70, 500, 100).report();

    let facts = |name| {
        let row = region(&report, name);
        (row.calls, row.unfinished, row.host_ns, row.gpu_ns)
    };
    assert_eq!(facts("whole"), (1, 0, 200, 11));
    assert_eq!(facts("ended unseen"), (1, 1, 9, 1));
    assert_eq!(facts("began unseen"), (1, 0, 100, 10));
    assert_eq!(losses(&report), [("work_without_launch", 1), ("regions_unfinished", 1)]);
}

#[test]
fn a_region_whose_thread_never_recovers_ends_at_the_gap() {
    let report = Script::new().begin(10, 0, "a").at(15, Record::Step {}).at(20, Record::Gap {}).report();
    let a = region(&report, "a");
    assert_eq!((a.host_ns, a.unfinished, a.host_per_call), (5, 1, None));
}

#[test]
fn a_region_open_across_a_pause_has_only_the_recorded_time() {
    let mut script = Script::new();
    script.journal.extend([Entry::Stop { time: 100 }, Entry::Start { time: 1_000 }]);
    script.begin(10, 0, "a").begin(101, 1, "raced with the stop").kernel(1, 500, 5);
    let report =
        script.at(1_050, SYNC).resume(1_051, 0, "a", 10).launch(1_060).end(1_100, 0).kernel(1_060, 1_070, 7).report();

    let a = region(&report, "a");
    assert_eq!((a.host_ns, a.host_self_ns, a.unfinished, a.gpu_ns), (190, 190, 2, 7));
    assert_eq!((report.regions.len(), report.recording.duration_ns), (1, END - 900));
    assert_eq!(losses(&report), [("work_outside_capture", 1), ("regions_unfinished", 2)]);
}

#[test]
fn work_that_outlasts_the_stop_never_makes_the_gpu_more_than_fully_busy() {
    let report = Script::new().launch(1).kernel(1, 10, 3 * END).report();
    assert_eq!((report.gpu.busy_ns, report.recording.duration_ns), (3 * END, 3 * END + 10));
}
