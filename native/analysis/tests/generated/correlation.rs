//! The correlator and the report agree with the reference, for any program.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use gpuprof_analysis::correlate::Event;
use gpuprof_analysis::read::Recording;
use gpuprof_analysis::report::{RegionRow, Report};
use proptest::prelude::*;

use crate::plan::{DEVICES, Plan, Queues, plan};
use crate::reference::{Row, TrueWork, Truth, union_ns};
use crate::world::act_out;

/// A piece of GPU work, as exporters get it.
struct Drawn {
    /// Its place in the truth.
    index: usize,
    time: Range<u64>,
    launched: Option<u64>,
    /// Innermost first.
    regions: Vec<String>,
}

fn read(plan: &Plan) -> (Truth, Vec<Drawn>, Report) {
    let (folder, truth) = act_out(plan);
    let (recording, mut drawn) = (Recording::open(folder.path()).unwrap(), Vec::new());
    let watch = |event: &Event<'_>| {
        if let Event::Work(work) = event {
            drawn.push(Drawn {
                index: work.work.context as usize,
                time: work.start..work.time().end(),
                launched: work.launch.map(|launch| launch.time),
                regions: work.regions.calls().map(|call| recording.journal.names.get(call.key.name).into()).collect(),
            });
        }
    };
    let report = Report::of_with(&recording, watch, &mut drop).unwrap();
    (truth, drawn, report)
}

fn counted(report: &Report, key: &str) -> usize {
    report.losses.iter().find(|loss| loss.key == key).map_or(0, |loss| loss.count as usize)
}

fn row_of(row: &RegionRow) -> (&str, Row) {
    let RegionRow { calls, unfinished, host_ns, host_self_ns, wait_ns, gpu_ns, gpu_self_ns, .. } = *row;
    let operations = row.kernels + row.copies + row.memsets;
    (&row.name, Row { calls, unfinished, host_ns, host_self_ns, wait_ns, gpu_ns, gpu_self_ns, operations })
}

proptest! {
    #[test]
    fn each_piece_of_work_has_its_launch_and_its_regions_or_is_counted(plan in plan()) {
        let (truth, mut drawn, report) = read(&plan);
        drawn.sort_by_key(|work| work.index);
        let shown = (0..truth.work.len()).filter(|&index| truth.is_shown(&truth.work[index]));
        prop_assert_eq!(Vec::from_iter(drawn.iter().map(|work| work.index)), Vec::from_iter(shown));
        for work in &drawn {
            let (real, found) = (&truth.work[work.index], Vec::from_iter(work.regions.iter().map(String::as_str)));
            prop_assert_eq!(work.launched, real.launch.as_ref().map(|launch| launch.time));
            prop_assert_eq!(found.first().copied(), truth.regions_of(real).pop());
            prop_assert_eq!(BTreeSet::from_iter(found), BTreeSet::from_iter(truth.regions_of(real)));
        }
        let launches = truth.unanswered.iter().filter(|it| matches!(it, Queues::Kernel | Queues::Graph)).count();
        for (key, expected) in [
            ("work_without_launch", drawn.iter().filter(|work| work.launched.is_none()).count()),
            ("work_outside_capture", truth.work.len() - drawn.len()),
            ("launches_without_kernel", launches),
            ("transfers_without_record", truth.unanswered.len() - launches),
        ] {
            prop_assert_eq!(counted(&report, key), expected, "{}", key);
        }
    }

    #[test]
    fn each_regions_total_and_self_times_are_those_of_the_reference(plan in plan()) {
        let (mut truth, drawn, report) = read(&plan);
        // A killed run is known to have lasted as long as its GPU work.
        let in_last_capture = drawn.iter().filter(|work| truth.captures.last().unwrap().0 <= work.time.start);
        truth.last_record = in_last_capture.map(|work| work.time.end).fold(truth.last_record, u64::max);
        let rows = BTreeMap::from_iter(report.regions.iter().filter(|row| row.origin == "java").map(row_of));
        prop_assert_eq!(&rows, &truth.rows());
        let own: u64 = rows.values().map(|row| row.gpu_self_ns).sum();
        prop_assert_eq!(own + report.gpu.unattributed_ns, report.gpu.gpu_ns);
    }

    #[test]
    fn whatever_a_devices_clock_does_work_keeps_its_length_and_order_and_follows_its_launch(plan in plan()) {
        let (truth, drawn, report) = read(&plan);
        let real = |work: &Drawn| &truth.work[work.index];
        let is_early = |work: &TrueWork| work.launch.as_ref().is_some_and(|launch| work.stamp <= launch.time);
        for work in &drawn {
            let TrueWork { device, stamp, duration, .. } = *real(work);
            prop_assert!(work.launched < Some(work.time.start) && stamp <= work.time.start);
            prop_assert_eq!(work.time.end - work.time.start, duration);
            prop_assert!(stamp == work.time.start || truth.work.iter().any(|it| it.device == device && is_early(it)));
            for earlier in drawn.iter().filter(|other| real(other).device == device && real(other).stamp < stamp) {
                let overlapped = real(earlier).stamp + real(earlier).duration > stamp;
                let not_before = if overlapped { earlier.time.start } else { earlier.time.end };
 prop_assert!(not_before <= work.time.start);
            }
        }
        let moves = Vec::from_iter(drawn.iter().map(|work| work.time.start - real(work).stamp).filter(|&ns| ns > 0));
        let told = report.notices.iter().find_map(|notice| notice.split_once("moved later by up to "));
        let largest = moves.iter().max().map(|&ns| format!("{:.3} µs", ns as f64 / 1e3));
        prop_assert_eq!((counted(&report, "clock_corrected"), told.map(|(_, by)| by)), (moves.len(), largest.as_deref()));
    }

    #[test]
    fn busy_time_is_the_union_of_the_work_as_it_is_drawn(plan in plan()) {
        let (truth, drawn, report) = read(&plan);
        prop_assert_eq!(report.gpu.busy_ns, union_ns(drawn.iter().map(|work| work.time.clone())));
        prop_assert!(report.gpu.busy_ns <= report.recording.duration_ns);
        for device in 0..DEVICES as u32 {
            let own = drawn.iter().filter(|work| truth.work[work.index].device == device);
            let reported = report.devices.iter().find(|row| row.id == device).map_or(0, |row| row.busy_ns);
            prop_assert_eq!(reported, union_ns(own.map(|work| work.time.clone())));
        }
    }
}
