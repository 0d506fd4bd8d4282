//! What a GPU's driver has given out. These calls are few and slow, so each gets a Java stack, and
//! they are followed between captures too, unless the vendor's tool has detached.
//!
//! Records are written under the table's lock, so that their order is the table's.

use std::collections::BTreeMap;

use gpuprof_format::loss::Loss;
use gpuprof_format::record::{Allocation, CacheTotals, NO_NAME, NO_STACK, NameId, Record, StackId};
use parking_lot::Mutex;

use super::recent::{History, Recent};
use super::{MAX_LIVE, levels};
use crate::clock;
use crate::session::Session;
use crate::thread;

/// Tells an allocation from a later one at its address. Never zero.
pub type Serial = u64;

struct Live {
    allocation: Allocation,
    serial: Serial,
    /// The context that takes it along when it is destroyed, or zero.
    context: usize,
    system_thread: libc::pthread_t,
    stack: StackId,
    region: NameId,
    /// Whether it is part of PyTorch's cache.
    cached: bool,
    /// The driver's own number for it, asked for before a time in which calls go unseen.
    identity: Option<u64>,
}

/// Asks the driver for the number of what is at the allocation's address now.
pub type Identify = fn(Allocation) -> Option<u64>;

struct Table {
    live: BTreeMap<u64, Live>,
    last_serial: Serial,
    history: History,
    /// While calls go unseen.
    unfollowed: Option<Identify>,
    last_serial_followed: Serial,
}

static TABLE: Mutex<Table> = Mutex::new(Table {
    live: BTreeMap::new(),
    last_serial: 0,
    history: History::new(),
    unfollowed: None,
    last_serial_followed: 0,
});

fn record(record: Record<'_>) {
    thread::with(|thread| thread.record(record));
}

fn system_thread() -> libc::pthread_t {
    // SAFETY: no pointers.
    unsafe { libc::pthread_self() }
}

impl Table {
    /// Whether it was made after the time in which calls went unseen, if there is one.
    fn is_seen(&self, live: &Live) -> bool {
        self.unfollowed.is_none() || live.serial > self.last_serial_followed
    }

    /// For a free whose time is unknown. PyTorch's own figures have long had it.
    fn forget(&mut self, address: u64) {
        if let Some(Live { allocation, .. }) = self.live.remove(&address) {
            levels::subtract(allocation);
            record(Record::Free { allocation, cache: CacheTotals::default() });
        }
    }

    fn free(&mut self, address: u64) {
        let Some(Live { allocation, region, cached, .. }) = self.live.remove(&address) else { return };
        levels::subtract(allocation);
        if cached {
            levels::cache_gave_back(allocation);
        }
        record(Record::Free { allocation, cache: CacheTotals::default() });
        self.history.push(Recent { time: clock::now(), freed: true, allocation, region });
    }
}

pub fn allocated(session: &Session, allocation: Allocation, context: usize) {
    let site = thread::with(|thread| {
        let stack = if session.capture.current().is_some() { thread.java_stack() } else { NO_STACK };
        (thread.site().0, stack)
    });
    let (region, stack) = site.unwrap_or((NO_NAME, NO_STACK));
    let mut table = TABLE.lock();
    // Another thread's free of this address may have returned, and not have been reported yet.
    table.free(allocation.address);
    if table.live.len() >= MAX_LIVE {
        return session.count(Loss::AllocationsUntracked);
    }
    table.last_serial += 1;
    let (serial, system_thread) = (table.last_serial, system_thread());
    let live = Live { allocation, serial, context, system_thread, stack, region, cached: false, identity: None };
    table.live.insert(allocation.address, live);
    levels::add(allocation);
    record(Record::Allocate { allocation, stack, cache: CacheTotals::default() });
    table.history.push(Recent { time: clock::now(), freed: false, allocation, region });
}

/// Ask before the call that frees it. Zero if it is unknown.
pub fn serial_at(address: u64) -> Serial {
    TABLE.lock().live.get(&address).map_or(0, |live| live.serial)
}

pub fn freed(address: u64, serial: Serial) {
    let mut table = TABLE.lock();
    if table.live.get(&address).is_some_and(|live| live.serial == serial) {
        table.free(address);
    }
}

pub fn context_destroyed(context: usize) {
    let mut table = TABLE.lock();
    let owned = table.live.values().filter(|live| live.context == context && context != 0);
    let addresses: Vec<_> = owned.map(|live| live.allocation.address).collect();
    addresses.into_iter().for_each(|address| table.free(address));
}

pub fn failed(allocation: Allocation, cache: CacheTotals) {
    thread::with(|thread| {
        if thread.session.capture.current().is_some() {
            let stack = thread.java_stack();
            thread.record(Record::AllocationFailed { allocation, stack, cache });
        }
    });
}

/// PyTorch's cache has grown by `growth` to hold `tensor`, and so has this thread's last allocations
/// if they add up to that. The one that the tensor lies in is the cache's in any case.
#[cold]
pub(super) fn give_to_cache(tensor: Allocation, growth: u64) {
    let mut table = TABLE.lock();
    if table.unfollowed.is_some() {
        return;
    }
    let could_be = |live: &&mut Live| {
        !live.cached && live.allocation.kind.is_device_memory() && live.allocation.device == tensor.device
    };
    let mut candidates: Vec<_> = table.live.values_mut().filter(could_be).collect();
    candidates.sort_by_key(|live| std::cmp::Reverse(live.serial));
    let (this_thread, mut sum, mut oldest) = (system_thread(), 0, Serial::MAX);
    for live in candidates.iter().filter(|live| live.system_thread == this_thread) {
        sum += live.allocation.bytes;
        if sum >= growth {
            oldest = if sum == growth { live.serial } else { oldest };
            break;
        }
    }
    for live in candidates {
        let Allocation { address, bytes, .. } = live.allocation;
        let holds_tensor = tensor.address != 0 && (address..address + bytes).contains(&tensor.address);
        if holds_tensor || live.system_thread == this_thread && live.serial >= oldest {
            live.cached = true;
            record(Record::Cached { allocation: live.allocation });
        }
    }
}

/// Calls `answered` for each allocation that is still the same afterwards. The driver is asked without the lock.
fn ask_about(wanted: fn(&Live) -> bool, identify: Identify, answered: impl Fn(&mut Table, u64, Option<u64>)) {
    let listed = |live: &Live| wanted(live).then_some((live.allocation, live.serial));
    let questions: Vec<_> = TABLE.lock().live.values().filter_map(listed).collect();
    for (allocation, serial) in questions {
        let identity = identify(allocation);
        let mut table = TABLE.lock();
        if table.live.get(&allocation.address).is_some_and(|live| live.serial == serial) {
            answered(&mut table, allocation.address, identity);
        }
    }
}

/// While calls are still seen.
pub fn identify_all(identify: Identify) {
    let note = |table: &mut Table, address, identity| {
        _ = table.live.entry(address).and_modify(|live| live.identity = identity)
    };
    ask_about(|live| live.identity.is_none(), identify, note);
}

pub fn stop_following(identify: Identify) {
    let mut table = TABLE.lock();
    (table.unfollowed, table.last_serial_followed) = (Some(identify), table.last_serial);
}

/// Keeps only what the driver vouches for: a free that went unseen would look like a leak for ever.
pub(super) fn drop_those_freed_unseen() {
    let Some(identify) = TABLE.lock().unfollowed else { return };
    let judge = |table: &mut Table, address, identity: Option<u64>| {
        let is_doubtful = |live: &Live| !table.is_seen(live) && (identity.is_none() || live.identity != identity);
        if table.live.get(&address).is_some_and(is_doubtful) {
            table.forget(address);
        }
    };
    ask_about(|_| true, identify, judge);
}

/// Call it once calls are seen again. True if they were not.
pub fn follow_again() -> bool {
    drop_those_freed_unseen();
    TABLE.lock().unfollowed.take().is_some()
}

/// Runs `start`, which begins a capture, and tells that capture what is live.
pub fn restate_after(start: impl FnOnce()) {
    let table = TABLE.lock();
    start();
    for &Live { allocation, stack, region, cached, .. } in table.live.values() {
        record(Record::Held { allocation, stack, region, cached });
    }
}

pub(super) fn copy_history(all: &mut Vec<Recent>) {
    TABLE.lock().history.copy_to(all);
}
