use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use gpuprof_format::journal::{Entry, Header};
use gpuprof_format::record::{Allocation, AllocationKind, CacheTotals, NO_NAME};
use gpuprof_format::ring::Layout;

use super::allocations::Allocations;
use super::threads::Site;
use super::*;
use crate::store::drain::Drain;
use crate::store::{Backing, Mapping, Writer, excerpt};

struct Counters(Arc<Mutex<Vec<i64>>>);

impl Watcher for Counters {
    fn record(&mut self, _: u64, _: ThreadId, record: Record<'_>) {
        if let Record::Counter { value, .. } = record {
            self.0.lock().push(value);
        }
    }

    fn caught_up(&mut self, _: u64) {}

    fn stopped(&mut self, _: u64) {}
}

fn journal_in(folder: &Folder) -> Journal {
    Journal::create(folder, Backing::File, Header::default()).unwrap()
}

fn ring_in(folder: &Folder) -> Ring {
    Ring::new(Mapping::create(folder.create("ring").unwrap(), Layout::with_capacity(4 << 20), Backing::File).unwrap())
}

#[test]
fn records_that_depend_on_other_threads_are_followed_once_and_in_order() {
    const COUNT: i64 = 40_000;
    let path = tempfile::tempdir().unwrap();
    let folder = &Folder::open(path.path()).unwrap();
    let ring = &ring_in(folder);
    let (journal, captures, seen) = (&journal_in(folder), &Captures::new(true), Arc::default());
    captures.note(&Entry::Start { time: clock::now() }, ring);
    let limits = Limits { nanoseconds: None, bytes: 16 * 1024 };
    let flight = Flight::new(Parts { ring, folder, journal, captures }, limits, Box::new(Counters(Arc::clone(&seen))));
    let mut drain = Drain::new(ring, Segments::rolling(folder)).unwrap().with_flight(Some(flight));

    let (next, last_time) = (Mutex::new(0), AtomicU64::new(0));
    let count = |thread| {
        let mut writer = Writer::new(ring);
        while let value @ ..COUNT = &mut *next.lock() {
            let time =
                std::iter::repeat_with(|| clock::now()).find(|&now| now > last_time.load(Ordering::Relaxed)).unwrap();
            last_time.store(time, Ordering::Relaxed);
            assert!(writer.write(thread, time, Record::Counter { name: 1, value: *value }));
            *value += 1;
        }
    };
    std::thread::scope(|scope| {
        let threads: Vec<_> = (1..=4).map(|thread| scope.spawn(move || count(thread))).collect();
        while !threads.iter().all(|thread| thread.is_finished()) {
            drain.sweep().unwrap();
        }
    });
    captures.note(&Entry::Stop { time: clock::now() + 1 }, ring);
    drain.sweep().unwrap();
    assert!(seen.lock().iter().copied().eq(0..COUNT));
    assert!(ring.in_use().is_empty());
}

#[test]
fn what_is_recorded_between_the_start_of_a_sweep_and_a_stop_is_left_for_after_the_cut() {
    let path = tempfile::tempdir().unwrap();
    let folder = &Folder::open(path.path()).unwrap();
    let (ring, journal, captures, seen) = (&ring_in(folder), &journal_in(folder), &Captures::new(true), Arc::default());
    let limits = Limits { nanoseconds: None, bytes: 16 * 1024 };
    let mut flight =
        Flight::new(Parts { ring, folder, journal, captures }, limits, Box::new(Counters(Arc::clone(&seen))));
    let (mut writer, mut segments) = (Writer::new(ring), Segments::rolling(folder));
    let mut capture = |start, stop, counter_times: &[u64]| {
        captures.note(&Entry::Start { time: start }, ring);
        for &time in counter_times {
            assert!(writer.write(1, time, Record::Counter { name: 1, value: time.cast_signed() }));
        }
        captures.note(&Entry::Stop { time: stop }, ring);
    };
    capture(10, 50, &[20, 40]);
    capture(60, 80, &[70]);

    flight.follow(&ring.in_use(), 30, true, &mut segments).unwrap();
    assert_eq!(*seen.lock(), [20]);
    flight.follow(&ring.in_use(), 90, true, &mut segments).unwrap();
    assert_eq!(*seen.lock(), [20, 40, 70]);
}

#[test]
fn restated_tensors_bring_pytorchs_figures_up_to_what_they_were() {
    let tensor = |address| Allocation { kind: AllocationKind::Tensor, device: 1, address, bytes: 10 };
    let cache = |allocated| CacheTotals { allocated, reserved: 500 };
    let mut allocations = Allocations::default();
    for address in 1..=3 {
        let record = Record::Allocate { allocation: tensor(address), stack: 7, cache: cache(100 + 10 * address) };
        allocations.record(record, || Site { region: NO_NAME, operator: 9 });
    }
    allocations.record(Record::Free { allocation: tensor(2), cache: cache(120) }, Site::default);
    let (mut addresses, mut figures) = (Vec::new(), Vec::new());
    let keep = |_, record: Record<'_>| {
        let Record::Kept { allocation, stack: 7, operator: 9, cache, .. } = record else { panic!("{record:?}") };
        addresses.push(allocation.address);
        figures.push(cache);
        Ok(())
    };
    allocations.restate(keep).unwrap();
    addresses.sort();
    assert_eq!((addresses, figures), (vec![1, 3], vec![cache(110), cache(120)]));
}

#[test]
fn an_excerpt_of_the_journal_has_every_name_and_the_captures_that_reach_into_its_window() {
    let path = tempfile::tempdir().unwrap();
    let journal = journal_in(&Folder::open(path.path()).unwrap());
    let name = Entry::Name { id: 1, text: "kept".into() };
    journal.append(&name).unwrap();
    for time in [10, 30, 50, 70] {
        journal.append(&Entry::Start { time }).and_then(|()| journal.append(&Entry::Stop { time: time + 10 })).unwrap();
    }
    journal.flush().unwrap();
    let entries = |window| {
        let mut text = Vec::new();
        let is_open = excerpt::copy(&journal.snapshot(), window, &mut text).unwrap().is_open;
        let lines = text.split_inclusive(|&byte| byte == b'\n').skip(1);
        (lines.map(|line| Entry::from_line(line).unwrap().unwrap()).collect::<Vec<_>>(), is_open)
    };
    let [start, stop] = [|time| Entry::Start { time }, |time| Entry::Stop { time }];
    assert_eq!(entries(35..=55), (vec![name.clone(), start(30), stop(40), start(50)], true));
    assert_eq!(entries(45..=65), (vec![name, start(50), stop(60)], false));
}
