//! Physical memory from `cuMemCreate`, which lives until its last handle is released and its last range unmapped.

use std::collections::BTreeMap;

use gpuprof_format::record::Allocation;
use parking_lot::Mutex;

use crate::memory::driver;
use crate::session::Session;

/// Stands for the address of physical memory, which has none. Its handle may be reused while it lives.
type Id = u64;

/// Above every real address.
const FIRST_ID: Id = 1 << 62;

struct Physical {
    references: u32,
    handle: u64,
}

struct Table {
    physical: BTreeMap<Id, Physical>,
    handles: BTreeMap<u64, Id>,
    /// By start: the end, and what is behind the range.
    ranges: BTreeMap<u64, (u64, Id)>,
    next: Id,
}

static TABLE: Mutex<Table> =
    Mutex::new(Table { physical: BTreeMap::new(), handles: BTreeMap::new(), ranges: BTreeMap::new(), next: FIRST_ID });

impl Table {
    fn refer_to(&mut self, id: Id) {
        self.physical.entry(id).and_modify(|physical| physical.references += 1);
    }

    fn let_go(&mut self, id: Id) {
        let Some(physical) = self.physical.get_mut(&id) else { return };
        physical.references -= 1;
        if physical.references == 0 {
            if self.handles.get(&physical.handle) == Some(&id) {
                self.handles.remove(&physical.handle);
            }
            self.physical.remove(&id);
            driver::freed(id, driver::serial_at(id));
        }
    }
}

pub fn created(handle: u64, request: Allocation, session: &Session) {
    let mut table = TABLE.lock();
    let id = table.next;
    table.next += 1;
    table.physical.insert(id, Physical { references: 1, handle });
    table.handles.insert(handle, id);
    drop(table);
    driver::allocated(session, Allocation { address: id, ..request }, 0);
}

/// Zero if it is unknown, as one from another process is.
pub fn behind_handle(handle: u64) -> Id {
    TABLE.lock().handles.get(&handle).copied().unwrap_or(0)
}

pub fn retained(handle: u64, address: u64) {
    let mut table = TABLE.lock();
    if let Some((_, &(_, id))) = table.ranges.range(..=address).next_back().filter(|(_, (end, _))| address < *end) {
        table.handles.insert(handle, id);
        table.refer_to(id);
    }
}

pub fn released(id: Id) {
    TABLE.lock().let_go(id);
}

pub fn mapped(address: u64, bytes: u64, handle: u64) {
    let mut table = TABLE.lock();
    if let Some(&id) = table.handles.get(&handle) {
        table.ranges.insert(address, (address.saturating_add(bytes), id));
        table.refer_to(id);
    }
}

/// For when calls have gone unseen.
pub fn forget_all() {
    let mut table = TABLE.lock();
    *table = Table { physical: BTreeMap::new(), handles: BTreeMap::new(), ranges: BTreeMap::new(), next: table.next };
}

/// One call may cover many ranges.
pub fn unmapped(address: u64, bytes: u64) {
    let mut table = TABLE.lock();
    while let Some((&start, &(_, id))) = table.ranges.range(address..address.saturating_add(bytes)).next() {
        table.ranges.remove(&start);
        table.let_go(id);
    }
}
