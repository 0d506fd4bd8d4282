use std::collections::BTreeMap;
use std::path::Path;

use gpuprof_format::block::{self, Run};
use gpuprof_format::journal::{Entry, Header};
use gpuprof_format::record::{Record, ThreadId};
use gpuprof_format::ring::{CHUNK_BYTES, Layout};
use gpuprof_format::{BACKLOG_FILE, JOURNAL_FILE};

use super::drain::Drain;
use super::*;

fn ring(folder: &Path, chunks: usize) -> Ring {
    let file = Folder::open(folder).unwrap().create("ring").unwrap();
    Ring::new(Mapping::create(file, Layout::with_capacity((chunks * CHUNK_BYTES) as u64), Backing::File).unwrap())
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
        assert_eq!(output_folder::claim(&pattern, std::process::id(), None).unwrap(), root.path().join(expected));
    }
}

fn journal_in(folder: &Folder) -> Journal {
    Journal::create(folder, Backing::File, Header::default()).unwrap()
}

/// The entries after the header, as a reader would find them if the process died now.
fn surviving(folder: &Path) -> Vec<Entry> {
    let [backlog, mut lines] = [BACKLOG_FILE, JOURNAL_FILE].map(|file| std::fs::read(folder.join(file)).unwrap());
    lines.extend(gpuprof_format::backlog::rest(&backlog, lines.len() as u64).unwrap().bytes);
    lines.split_inclusive(|&byte| byte == b'\n').skip(1).map(|line| Entry::from_line(line).unwrap().unwrap()).collect()
}

#[test]
fn waiting_lines_survive_each_wrap_of_the_backlog_and_a_new_journal() {
    let path = tempfile::tempdir().unwrap();
    let folder = Folder::open(path.path()).unwrap();
    let journal = journal_in(&folder);
    let mut names = Vec::new();
    for id in 1..8 {
        for time in 0..1500 {
            [Entry::Start { time }, Entry::Stop { time }].iter().for_each(|entry| journal.append(entry).unwrap());
        }
        journal.flush().unwrap();
        names.push(Entry::Name { id, text: "x".repeat(400_000) });
        journal.append(names.last().unwrap()).unwrap();
        journal.forget_before(u64::MAX, &folder).unwrap();
        let mut found = surviving(path.path());
        assert!(id > 1 || found.len() == 1, "the first journal must be written anew");
        found.retain(|entry| matches!(entry, Entry::Name { .. }));
        assert!(found == names);
    }
}

#[test]
fn a_disk_that_takes_nothing_is_refused_names_first_and_never_the_end() {
    let path = tempfile::tempdir().unwrap();
    let journal = journal_in(&Folder::open(path.path()).unwrap());
    let fitting = |entry: Entry| (0..10_000).take_while(|_| journal.append(&entry).is_ok()).count();
    let text = "x".repeat((512 << 10) - 100);
    assert_eq!(fitting(Entry::Name { id: 1, text: text.clone() }), 64);
    assert_eq!(fitting(Entry::Notice(text.clone())), 2);
    journal.append(&Entry::Finished { losses: [(text, 1)].into(), segment_bytes: None }).unwrap();
    journal.flush().unwrap();
    assert_eq!(surviving(path.path()).len(), 67);
}

#[test]
fn each_owner_of_names_has_its_own_cap_and_one_warning() {
    let path = tempfile::tempdir().unwrap();
    let (journal, names) = (journal_in(&Folder::open(path.path()).unwrap()), Names::default());
    for owner in [Owner::Java, Owner::Nvtx, Owner::Gpu, Owner::Torch, Owner::Jvm] {
        let intern = |number| names.intern(&format!("{}-{number}", owner as usize), owner, &journal);
        assert!((0..65_536).all(|number| intern(number).is_ok()));
        assert!(matches!((intern(-1), intern(-2)), (Err(Refusal::JustFilled(_)), Err(Refusal::Again))));
        assert!(intern(0).is_ok());
    }
}
