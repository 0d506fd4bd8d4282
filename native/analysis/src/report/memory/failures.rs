//! Failed allocations, each with those who held the memory at that moment.

use std::cmp::Reverse;

use foldhash::HashMap;

use super::describe::Describer;
use super::holdings::Held;
use super::rows::{CallSite, FailureRow};
use crate::correlate::{Failure, Pool, Site};
use crate::read::Journal;
use crate::report::sorted;

const MAX_SITES: usize = 100;
/// More than are shown, because stacks that share a line become one holder.
const STACKS_KEPT: usize = 1_000;
const HOLDERS_SHOWN: usize = 10;

pub struct Moment {
    pub held: Vec<Held>,
    pub device_bytes: Option<u64>,
}

struct Listed {
    first: Failure,
    moment: Moment,
    count: u64,
}

#[derive(Default)]
pub struct Failures {
    /// By id, until it is known whether they were failures.
    refusals: HashMap<u64, Moment>,
    listed: HashMap<(Pool, Site), Listed>,
    pub unlisted: u64,
}

impl Failures {
    pub fn refused(&mut self, failure: Failure, moment: impl FnOnce() -> Moment) {
        if self.listed.len() < MAX_SITES && !self.listed.contains_key(&(failure.pool, failure.site)) {
            let mut moment = moment();
            moment.held.sort_unstable_by_key(|&(site, amount)| (Reverse(amount.bytes), site));
            moment.held.truncate(STACKS_KEPT);
            moment.held.shrink_to_fit();
            self.refusals.insert(failure.id, moment);
        }
    }

    pub fn retried(&mut self, failure: Failure) {
        self.refusals.remove(&failure.id);
    }

    pub fn failed(&mut self, failure: Failure) {
        let moment = self.refusals.remove(&failure.id).filter(|_| self.listed.len() < MAX_SITES);
        let key = (failure.pool, failure.site);
        match (self.listed.get_mut(&key), moment) {
            (Some(alike), _) => alike.count += 1,
            (None, Some(moment)) => drop(self.listed.insert(key, Listed { first: failure, moment, count: 1 })),
            (None, None) => self.unlisted += 1,
        }
    }

    pub fn into_rows(self, journal: &Journal, describer: &Describer<'_>) -> Vec<FailureRow> {
        let row = |Listed { first, moment, count }| FailureRow {
            pool: first.pool,
            bytes: first.allocation.bytes,
            at_ns: first.at.time.saturating_sub(journal.header.monotonic_ns),
            count,
            site: CallSite::of(first.site, journal),
            live_bytes: first.level.live,
            reserved_bytes: first.level.reserved,
            device_bytes: moment.device_bytes,
            holders: describer.holders(first.pool, moment.held).into_iter().take(HOLDERS_SHOWN).collect(),
        };
        sorted(self.listed.into_values(), |listed| listed.first.id).into_iter().map(row).collect()
    }
}
