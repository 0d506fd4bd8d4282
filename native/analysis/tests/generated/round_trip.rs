//! What is written comes back: through chunks, blocks and segments, and out of the ring of a killed run.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use gpuprof_analysis::read::{Item, Recording, State};
use gpuprof_format::block::Times;
use gpuprof_format::journal::{Entry, Header};
use gpuprof_format::loss::Loss;
use gpuprof_format::record::{FIRST_VIRTUAL_THREAD, NO_THREAD, Record, ThreadId};
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::any_record::*;
use crate::store::Store;

#[derive(Debug, Clone)]
enum Step {
    /// So many kinds in a row, from the one picked.
    Write {
        thread: ThreadId,
        after: u64,
        first: Index,
        count: usize,
        values: Box<Values>,
    },
    Retire(ThreadId),
    Sweep,
    NextSegment,
}

fn step() -> impl Strategy<Value = Step> {
    let thread = || select(&[1, 70_000, FIRST_VIRTUAL_THREAD, u32::MAX][..]);
    let after = (0..50u32).prop_map(|bits| 1 << bits);
    let write = (thread(), after, any::<Index>(), 1..60usize, values());
    prop_oneof![
        6 => write.prop_map(|(thread, after, first, count, values)| {
            Step::Write { thread, after, first, count, values: values.into() }
        }),
        2 => thread().prop_map(Step::Retire),
        2 => Just(Step::Sweep),
        1 => Just(Step::NextSegment),
    ]
}

/// Each record as text, since it borrows from the reader's buffer.
pub fn replayed(recording: &Recording) -> Vec<String> {
    let mut records = Vec::new();
    let findings = recording.replay(&mut |_| ControlFlow::Continue(()), |item| match item {
        Item::Record { time, thread, record } => records.push(spelled(thread, time, record)),
        _ => panic!("the reader found a break"),
    });
    assert_eq!(findings.unwrap().losses, Default::default());
    records
}

pub fn spelled(thread: ThreadId, time: u64, record: Record<'_>) -> String {
    format!("{thread} {time} {record:?}")
}

proptest! {
    #[test]
    fn every_record_comes_back_once_and_the_hosts_in_order(
        steps in prop::collection::vec(step(), 0..16),
        generation in select(&[0, u32::MAX - 3][..]),
        counts in prop::collection::vec(any::<u64>(), Loss::ALL.len()),
        killed: bool,
    ) {
        let (mut store, mut now, mut host, mut gpu) = (Store::default(), 1, Vec::new(), Vec::new());
        store.generation = generation;
        store.journal.push(Entry::Header(Header { format: gpuprof_format::VERSION, ..Header::default() }));
        for step in &steps {
            match *step {
                Step::Write { thread, after, first, count, ref values } => {
                    let records = values.records();
                    now += after;
                    for &record in records.iter().cycle().skip(first.index(records.len())).take(count) {
                        // GPU work is written long after its time, and in no order.
                        let (list, thread, time) = match kind_of(record) {
                            128.. => (&mut gpu, NO_THREAD, after.wrapping_mul(now)),
                            _ => (&mut host, thread, now),
                        };
                        store.write(thread, time, record);
                        list.push(spelled(thread, time, record));
                        now += 1;
                    }
                }
                Step::Retire(thread) => store.retire(thread),
                Step::Sweep => store.sweep(Times { watermark: now, sealed: now }),
                Step::NextSegment => store.next_segment(),
            }
        }
        let (folder, losses) = (tempfile::tempdir().unwrap(), Vec::from_iter(Loss::ALL.iter().copied().zip(counts)));
        if killed { store.save_killed(folder.path(), &losses) } else { store.save_finished(folder.path(), now, &losses) }

        let recording = Recording::open(folder.path()).unwrap();
        let (mut gpu_read, host_read): (Vec<_>, Vec<_>) = replayed(&recording).into_iter().partition(|it| it.starts_with("0 "));
        [&mut gpu, &mut gpu_read].into_iter().for_each(|list| list.sort());
        prop_assert_eq!((host_read, gpu_read), (host, gpu));
        prop_assert_eq!(Vec::from_iter(recording.losses.non_zero()), losses);
        prop_assert_eq!(recording.state, if killed { State::Crashed } else { State::Finished });
    }

    #[test]
    fn every_journal_entry_comes_back_from_one_line(values in values()) {
        for entry in values.entries() {
            let line = entry.to_line();
            prop_assert_eq!(line.find('\n'), Some(line.len() - 1));
            prop_assert_eq!(Entry::from_line(line.as_bytes()), Ok(Some(entry)));
        }
    }
}

#[test]
fn the_round_trips_leave_out_no_kind() {
    let values = values().new_tree(&mut Default::default()).unwrap();
    let values = proptest::strategy::ValueTree::current(&values);
    let records = [Record::Switch { thread: 1 }].into_iter().chain(values.records());
    assert_eq!(Vec::from_iter(records.map(kind_of)), known_kinds());
    assert_eq!(BTreeSet::from_iter(values.entries().iter().map(tag_of)), BTreeSet::from_iter(known_tags::<Entry>()));
}
