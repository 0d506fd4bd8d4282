//! A round is one pass from each of several like launches. These are the rounds that wait for more launches.

use std::sync::Once;

use foldhash::{HashMap, HashSet};
use gpuprof_format::loss::Loss;
use gpuprof_format::record::NameId;

use super::picks::readable_name;
use crate::session::Session;

const MAX_ROUNDS: usize = 4096;
const MAX_DATA_BYTES: usize = 256 << 20;

/// Launches with the same key are taken to do the same work.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Key {
    pub device: u32,
    pub kernel: NameId,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub region: NameId,
}

/// What a vendor's library carries from one pass to the next.
pub trait Carried: Default {
    fn bytes(&self) -> usize {
        0
    }
}

impl Carried for () {}

#[derive(Default)]
pub struct Round<D> {
    /// For each of the schedule's groups, whether it has been collected.
    pub has_group: Vec<bool>,
    /// How many passes are in `data`. Only a schedule's sole group has several.
    pub passes_in_group: usize,
    pub data: D,
    /// For each counter, or NaN until its group is done.
    pub counted: Vec<f64>,
}

impl<D: Carried> Round<D> {
    pub fn new(counters: usize, groups: usize) -> Self {
        Self { has_group: vec![false; groups], counted: vec![f64::NAN; counters], ..Self::default() }
    }

    /// The first that is missing, from `cheapest` on. So kernels that take turns share each change of configuration.
    pub fn next_group(&self, cheapest: usize) -> Option<usize> {
        (cheapest..self.has_group.len()).chain(0..cheapest).find(|&group| !self.has_group[group])
    }

    pub fn groups_done(&self) -> usize {
        self.has_group.iter().filter(|&&has| has).count()
    }

    pub fn has_begun(&self) -> bool {
        self.groups_done() + self.passes_in_group > 0
    }
}

#[derive(Default)]
pub struct Rounds<D> {
    /// With when each was put here.
    waiting: HashMap<Key, (u64, Round<D>)>,
    clock: u64,
    data_bytes: usize,
    /// Both are bounded by the table of names.
    begun: HashSet<NameId>,
    finished: HashSet<NameId>,
}

pub struct Unfinished {
    rounds: usize,
    /// Those that have no counters at all, in the order of their first launch.
    kernels: Vec<NameId>,
}

impl Unfinished {
    /// Counts them, and names the kernels once. `other_fix` follows the advice to pick more launches.
    pub fn tell(&self, session: &Session, passes: Option<usize>, other_fix: &str) {
        static SAID: Once = Once::new();
        session.ring.count(Loss::CounterRoundsUnfinished, self.rounds as u64);
        let (Some((&first, others)), Some(passes)) = (self.kernels.split_first(), passes) else { return };
        let first = readable_name(&session.names.text(first).unwrap_or_default());
        let which = match others.len() {
            0 => format!("{first} has"),
            1 => format!("{first} and one other kernel have"),
            count => format!("{first} and {count} other kernels have"),
        };
        SAID.call_once(|| {
            session.notice(format!(
                "{which} no counters: they take {passes} passes, each from a picked launch with the same grid, block and \
                 region; pick more launches, or {other_fix}"
            ));
        });
    }
}

impl<D: Carried> Rounds<D> {
    pub fn take(&mut self, key: &Key) -> Option<Round<D>> {
        let (_, round) = self.waiting.remove(key)?;
        self.data_bytes -= round.data.bytes();
        Some(round)
    }

    /// Returns how many of those that have waited longest were given up to make room.
    pub fn put(&mut self, key: Key, round: Round<D>) -> usize {
        self.clock += 1;
        self.data_bytes += round.data.bytes();
        self.begun.insert(key.kernel);
        self.waiting.insert(key, (self.clock, round));
        let before = self.waiting.len();
        while self.waiting.len() > MAX_ROUNDS || self.data_bytes > MAX_DATA_BYTES {
            let Some((&oldest, _)) = self.waiting.iter().min_by_key(|(_, (since, _))| *since) else { break };
            self.take(&oldest);
        }
        before - self.waiting.len()
    }

    pub fn finish(&mut self, key: &Key) {
        self.finished.insert(key.kernel);
    }

    pub fn give_up(&mut self) -> Unfinished {
        let mut kernels: Vec<NameId> = self.begun.drain().filter(|kernel| !self.finished.contains(kernel)).collect();
        kernels.sort_unstable();
        self.data_bytes = 0;
        Unfinished { rounds: self.waiting.drain().count(), kernels }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn key(kernel: NameId, width: usize) -> Key {
        Key { kernel, grid: [width as u32, 1, 1], ..Key::default() }
    }

    #[test]
    fn a_full_table_gives_up_the_round_that_has_waited_longest() {
        let mut rounds = Rounds::<()>::default();
        assert!((0..MAX_ROUNDS).all(|width| rounds.put(key(1, width), Round::default()) == 0));
        let continued = rounds.take(&key(1, 0)).unwrap();
        assert_eq!(rounds.put(key(1, 0), continued), 0);
        assert_eq!(rounds.put(key(2, 0), Round::default()), 1);
        assert!(rounds.take(&key(1, 1)).is_none() && rounds.take(&key(1, 0)).is_some());
    }

    #[test]
    fn only_kernels_that_never_finished_a_round_are_named() {
        let mut rounds = Rounds::<()>::default();
        rounds.finish(&key(1, 1));
        for key in [key(1, 2), key(3, 1), key(3, 2), key(2, 1)] {
            rounds.put(key, Round::default());
        }
        let unfinished = rounds.give_up();
        assert_eq!((unfinished.rounds, unfinished.kernels), (4, vec![2, 3]));
        assert_eq!(rounds.give_up().rounds, 0);
    }
}
