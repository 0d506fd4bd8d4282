use std::collections::BTreeMap;
use std::path::Path;

use gpuprof_format::block::{self, Run};
use gpuprof_format::record::{Record, ThreadId};
use gpuprof_format::ring::{CHUNK_BYTES, Layout};

use super::drain::Drain;
use super::*;

fn ring(folder: &Path, chunks: usize) -> Ring {
    let file = Folder::open(folder).unwrap().create("ring").unwrap();
    Ring::new(Mapping::create(file, Layout::with_capacity((chunks * CHUNK_BYTES) as u64)).unwrap())
}

fn write(writer: &mut Writer, thread: ThreadId, value: i64) -> bool {
    writer.write(thread, value as u64, Record::Counter { name: 1, value })
}

/// The counter values of each thread in the segments, and the number of gaps.
fn read_back(folder: &Path) -> (BTreeMap<ThreadId, Vec<i64>>, usize) {
    let bytes = std::fs::read(folder.join(gpuprof_format::segment_file(1))).unwrap();
    let (mut rest, mut values, mut gaps) = (&bytes[..], BTreeMap::<_, Vec<_>>::new(), 0);
    while let Some(header) = rest.first_chunk() {
        let (_, payload) = block::decode(rest.split_off(..block::block_len(header).unwrap()).unwrap()).unwrap();
        let mut payload = &payload[..];
        while let Some(mut run) = Run::take(&mut payload).unwrap() {
            while let Some(raw) = run.cursor.next(&mut run.records).unwrap() {
                match raw.decode().unwrap().unwrap() {
                    Record::Counter { value, .. } => {
                        assert_eq!(raw.time, value as u64);
                        values.entry(raw.thread).or_default().push(value);
                    }
                    Record::Gap {} => gaps += 1,
                    other => panic!("{other:?}"),
                }
            }
        }
    }
    values.values_mut().for_each(|values| values.sort());
    (values, gaps)
}

#[test]
fn every_accepted_record_of_racing_threads_is_drained_once() {
    let folder = tempfile::tempdir().unwrap();
    let ring = ring(folder.path(), 8);
    let held = Folder::open(folder.path()).unwrap();
    let mut drain = Drain::new(&ring, Segments::new(&held, u64::MAX)).unwrap();
    let accepted: BTreeMap<_, _> = std::thread::scope(|scope| {
        let write_many = |thread| {
            let mut writer = Writer::new(&ring);
            (thread, (0..).filter(|&value| write(&mut writer, thread, value)).take(50_000).collect::<Vec<_>>())
        };
        let threads: Vec<_> = (1..=4).map(|thread| scope.spawn(move || write_many(thread))).collect();
        while !threads.iter().all(|thread| thread.is_finished()) {
            drain.sweep().unwrap();
        }
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    drain.sweep().unwrap();
    assert!(read_back(folder.path()).0 == accepted);
    assert!(ring.in_use().is_empty());
}

#[test]
fn a_full_ring_refuses_marks_the_gap_and_recovers() {
    let folder = tempfile::tempdir().unwrap();
    let ring = ring(folder.path(), 2);
    let held = Folder::open(folder.path()).unwrap();
    let mut drain = Drain::new(&ring, Segments::new(&held, u64::MAX)).unwrap();
    let mut writer = Writer::new(&ring);
    let mut accepted: Vec<_> = (0..).take_while(|&value| write(&mut writer, 1, value)).collect();
    assert!(!write(&mut writer, 1, 1_000_000));
    drain.sweep().unwrap();
    assert!(write(&mut writer, 1, 1_000_001));
    drain.sweep().unwrap();
    accepted.push(1_000_001);
    assert_eq!(read_back(folder.path()), (BTreeMap::from([(1, accepted)]), 1));
}

#[test]
fn records_stay_in_the_ring_until_the_disk_takes_them() {
    let folder = tempfile::tempdir().unwrap();
    let (ring, held) = (ring(folder.path(), 2), Folder::open(folder.path()).unwrap());
    let mut drain = Drain::new(&ring, Segments::new(&held, u64::MAX)).unwrap();
    let in_the_way = gpuprof_format::segment_file(1);
    held.create(&in_the_way).unwrap();
    assert!(write(&mut Writer::new(&ring), 1, 5));
    assert!(drain.sweep().is_err());
    held.remove(&in_the_way);
    drain.sweep().unwrap();
    assert_eq!(read_back(folder.path()).0[&1], [5]);
}

#[test]
fn an_output_folder_is_never_used_twice() {
    let root = tempfile::tempdir().unwrap();
    let pattern = format!("{}/100%%-%p/", root.path().display());
    let name = format!("100%-{}", std::process::id());
    for expected in [name.clone(), format!("{name}-2"), format!("{name}-3")] {
        assert_eq!(output_folder::claim(&pattern).unwrap(), root.path().join(expected));
    }
}
