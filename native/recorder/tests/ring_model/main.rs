//! Model-checks the recorder's own `ring.rs`. A record is one byte here, and the drain is reduced to its use of the ring.

mod mapping;
#[path = "../../src/store/ring.rs"]
#[expect(dead_code, reason = "the model has one loss counter, so it can't read the table")]
mod ring;

use std::sync::Arc;

use gpuprof_format::loss::Loss;
use mapping::{Mapping, check, check_within, thread};
use ring::Ring;

#[derive(Clone)]
struct Model {
    ring: Arc<Ring>,
    mapping: Mapping,
}

impl Model {
    fn of(chunks: usize) -> Self {
        let mapping = Mapping::of(chunks);
        Self { ring: Arc::new(Ring::new(mapping.clone())), mapping }
    }

    /// Takes a chunk for each list of records. Returns those that the ring accepted, and counts the others.
    fn write(&self, chunks: &[&[u8]]) -> Vec<u8> {
        let mut accepted = Vec::new();
        for &records in chunks {
            let Some(mut chunk) = self.ring.claim() else {
                self.ring.count(Loss::RingFull, records.len() as u64);
                continue;
            };
            for &record in records {
                self.mapping.write(&mut chunk.unpublished()[0], record);
                chunk.publish(1);
            }
            accepted.extend(records);
        }
        accepted
    }

    fn spawn_writer(&self, chunks: &'static [&[u8]]) -> thread::JoinHandle<Vec<u8>> {
        let model = self.clone();
        thread::spawn(move || model.write(chunks))
    }

    fn drain(&self) -> Drain {
        Drain { model: self.clone(), taken: vec![0; self.ring.chunks()], records: Vec::new() }
    }
}

struct Drain {
    model: Model,
    taken: Vec<usize>,
    records: Vec<u8>,
}

impl Drain {
    fn sweep(&mut self) {
        for view in self.model.ring.in_use() {
            let taken = &mut self.taken[view.index];
            self.records.extend(view.published()[*taken..].iter().map(|byte| self.model.mapping.read(byte)));
            *taken = view.published().len();
            if view.state.is_retired() {
                *taken = 0;
                view.free();
            }
        }
    }

    /// On the newest thread, which loom runs last at first. The other way round, it misses that a load could come later.
    fn sweep_beside_writers(mut self, sweeps: usize) -> Self {
        let sweep = move || {
            (0..sweeps).for_each(|_| self.sweep());
            self
        };
        thread::spawn(sweep).join().unwrap()
    }

    /// Checks that each record was drained once or counted, and that no chunk is lost. Returns the count.
    fn finish<const N: usize>(mut self, writers: [thread::JoinHandle<Vec<u8>>; N], made: u64) -> u64 {
        let mut accepted: Vec<_> = writers.into_iter().flat_map(|writer| writer.join().unwrap()).collect();
        self.sweep();
        accepted.sort();
        self.records.sort();
        assert_eq!(self.records, accepted);

        let ring = &self.model.ring;
        let dropped = ring.count(Loss::RingFull, 0);
        assert_eq!(accepted.len() as u64 + dropped, made);
        let free: Vec<_> = std::iter::from_fn(|| ring.claim()).collect();
        assert_eq!(free.len(), ring.chunks());
        dropped
    }
}

/// What a reader finds after a kill is what a sweep at that moment would have found.
#[test]
fn at_any_moment_the_published_records_are_whole_and_none_is_missing_between_them() {
    check(|| {
        let model = Model::of(1);
        let writer = model.spawn_writer(&[&[1, 2, 3]]);
        let drain = model.drain().sweep_beside_writers(2);
        assert!([1, 2, 3].starts_with(&drain.records));
        assert_eq!(drain.finish([writer], 3), 0);
    });
}

#[test]
fn a_chunk_is_written_again_only_after_the_drain_has_read_it() {
    check(|| {
        let model = Model::of(1);
        let writer = model.spawn_writer(&[&[1, 2], &[3], &[4]]);
        model.drain().sweep_beside_writers(2).finish([writer], 4);
    });
}

#[test]
fn threads_that_race_for_chunks_each_get_their_own_while_there_are_enough() {
    check(|| {
        let model = Model::of(2);
        let writers = [model.spawn_writer(&[&[1]]), model.spawn_writer(&[&[2]])];
        assert_eq!(model.drain().finish(writers, 2), 0);
    });
}

#[test]
fn threads_that_race_for_the_last_chunk_are_written_or_counted() {
    check(|| {
        let model = Model::of(1);
        let writers = [model.spawn_writer(&[&[1]]), model.spawn_writer(&[&[2]])];
        assert!(model.drain().sweep_beside_writers(1).finish(writers, 2) <= 1);
    });
}

#[test]
fn a_reserved_chunk_is_found_though_another_is_freed_behind_the_search() {
    // Without a bound this takes many minutes.
    check_within(Some(3), || {
        let model = Model::of(2);
        model.write(&[&[1]]);
        let retired = model.ring.in_use().pop().unwrap();
        let writers = [model.spawn_writer(&[&[2]]), model.spawn_writer(&[&[3]])];
        assert_eq!(model.mapping.read(&retired.published()[0]), 1);
        retired.free();
        assert!(model.drain().finish(writers, 2) <= 1);
    });
}

#[test]
fn a_sweep_gives_a_threads_chunks_oldest_first() {
    check(|| {
        let model = Model::of(2);
        // The thread's first chunk is the ring's second, since the first is freed only after it is claimed.
        let holder = model.ring.claim();
        model.write(&[&[1]]);
        drop(holder);
        model.ring.in_use().remove(0).free();
        let writer = model.spawn_writer(&[&[2]]);
        assert!([1, 2].starts_with(&model.drain().sweep_beside_writers(1).records));
        writer.join().unwrap();
    });
}
