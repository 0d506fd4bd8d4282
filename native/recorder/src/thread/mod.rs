//! The calling thread's state: where it writes, and which regions it has open.

mod elsewhere;
mod ending;
mod operators;
mod regions;
mod roaming;
mod sampled;
mod steps;
pub mod virtual_threads;

use std::cell::RefCell;
use std::ffi::CStr;
use std::mem::{self, ManuallyDrop};

use gpuprof_format::record::{Record, Slot, StackId, ThreadId};

use crate::clock::{self, QuickClock};
use crate::guard::in_session;
use crate::session::Session;
use crate::sources::jvm::older_threads;
use crate::sources::jvm::threads::Watch;
use crate::sources::markers::Mirror;
use crate::store::Writer;
pub use operators::Caller;
pub use regions::{Region, Token};

thread_local! {
    /// [`ending`] drops it.
    static THREAD: ManuallyDrop<RefCell<Option<Thread>>> = const { ManuallyDrop::new(RefCell::new(None)) };
}

/// Runs `body` on the calling thread's state. `None` without a session, or inside another such call.
#[inline(always)]
pub fn with<R>(body: impl FnOnce(&mut Thread) -> R) -> Option<R> {
    with_carrier(|thread| {
        if thread.mount.is_waiting() {
            thread.give_virtual_thread_a_strand();
        }
        body(thread)
    })
}

#[inline(always)]
pub fn with_carrier<R>(body: impl FnOnce(&mut Thread) -> R) -> Option<R> {
    in_session(|session| {
        THREAD.with(|cell| Some(body(cell.try_borrow_mut().ok()?.get_or_insert_with(|| Thread::new(session)))))
    })?
}

/// One row of the trace: a platform thread, or a virtual thread on whichever carrier it runs.
struct Strand {
    id: ThreadId,
    /// Empty until something needs it.
    name: String,
    /// Whether Java has been asked for the name since the thread's own code began to run, and in this capture.
    name_is_fresh: bool,
    /// Whether it had a name before it became a Java thread.
    attached_late: bool,
    /// The last capture that it recorded in, or zero.
    recorded_in: u32,
    /// The capture in which readers have all of this strand's state, or zero.
    synced_in: u32,
    open: Vec<regions::OpenRegion>,
    first_slot: Slot,
    /// Native ranges that were too deep to open, whose pops must not close others.
    skipped_pushes: u32,
    ends_elsewhere_seen: u64,
    mirror: Mirror,
    watch: Watch,
}

impl Strand {
    fn new(id: ThreadId, name: String) -> Self {
        Self {
            id,
            name,
            name_is_fresh: false,
            attached_late: false,
            recorded_in: 0,
            synced_in: 0,
            open: Vec::new(),
            first_slot: ending::first_slot(id),
            skipped_pushes: 0,
            ends_elsewhere_seen: elsewhere::posted(),
            mirror: Mirror::default(),
            watch: Watch::default(),
        }
    }
}

pub struct Thread {
    pub session: &'static Session,
    pub system_id: ThreadId,
    writer: Writer<'static>,
    last_stamp: u64,
    quick_clock: QuickClock,
    strand: Strand,
    mount: virtual_threads::Mount,
    last_look: u64,
    callers_stack: Option<(Caller, StackId)>,
}

impl Thread {
    #[cold]
    fn new(session: &'static Session) -> Self {
        ending::drop_state_when_thread_ends();
        let id = system_id();
        let strand = Strand::new(id, String::new());
        Self {
            session,
            system_id: id,
            writer: Writer::new(&session.ring),
            last_stamp: 0,
            quick_clock: QuickClock::default(),
            strand,
            mount: Default::default(),
            last_look: 0,
            callers_stack: None,
        }
    }

    /// Strictly rising, so that sorting by time keeps a thread's order even on a coarse clock.
    #[inline(always)]
    fn stamp(&mut self, time: u64) -> u64 {
        self.last_stamp = time.max(self.last_stamp + 1);
        self.last_stamp
    }

    #[inline(always)]
    pub fn record(&mut self, record: Record<'_>) {
        self.record_timed(|_| record);
    }

    /// For records that no other thread's depend on, so that a few nanoseconds of lag can't upset the order.
    #[inline(always)]
    pub fn record_quickly(&mut self, record: Record<'_>) {
        self.write(QuickClock::now, |_| record);
    }

    /// The same, but later than `time`. Returns its own time, or zero.
    #[inline(always)]
    pub fn record_quickly_after(&mut self, time: u64, record: Record<'_>) -> u64 {
        self.write(|clock| clock.now().max(time + 1), |_| record)
    }

    /// Writes the record that `make` builds for its time, if recording is on. Returns that time, or zero.
    #[inline(always)]
    pub fn record_timed<'a>(&mut self, make: impl FnOnce(u64) -> Record<'a>) -> u64 {
        self.write(|_| clock::now(), make)
    }

    #[inline(always)]
    fn write<'a>(&mut self, now: impl FnOnce(&mut QuickClock) -> u64, make: impl FnOnce(u64) -> Record<'a>) -> u64 {
        let Some(capture) = self.session.capture.current() else { return 0 };
        let synced = self.strand.synced_in == capture || self.sync(capture);
        let time = now(&mut self.quick_clock);
        let time = self.stamp(time);
        if !(synced && self.writer.write(self.strand.id, time, make(time))) {
            self.strand.synced_in = 0;
            self.writer.count_drop();
        }
        time
    }

    /// Restates the strand, for a reader that has missed some of its records.
    #[cold]
    fn sync(&mut self, capture: u32) -> bool {
        self.forget_regions_ended_elsewhere();
        let earlier = mem::replace(&mut self.strand.recorded_in, capture);
        self.strand.name_is_fresh &= earlier == 0 || earlier == capture;
        if self.strand.name.is_empty() {
            self.strand.name = older_threads::name(self.system_id).unwrap_or_else(system_thread_name);
        }
        let time = self.stamp(clock::now());
        let synced = self.writer.write(self.strand.id, time, Record::Sync { name: &self.strand.name })
            && (0..self.strand.open.len()).all(|index| {
                let time = self.stamp(clock::now());
                self.writer.write(self.strand.id, time, self.strand.open[index].resume(time))
            });
        self.strand.synced_in = if synced { capture } else { 0 };
        synced
    }

    /// Takes Java's name as the thread starts. A system thread that attaches again keeps the name
    /// that it recorded under: `main` comes back as `DestroyJavaVM`.
    pub fn started_as(&mut self, name: Option<String>) {
        self.strand.attached_late = !self.strand.name.is_empty();
        if !self.strand.attached_late {
            self.strand.name = name.unwrap_or_default();
        }
    }

    /// The last chance for a thread that has launched, but has run no hook: a driver call can't ask Java.
    pub fn ends_as(&mut self, name: impl FnOnce() -> Option<String>) {
        if !self.strand.name_is_fresh && !self.strand.attached_late {
            self.rename(name());
        }
    }

    /// Takes Java's name again at the thread's first hook, since pools often rename a thread as it starts.
    #[cold]
    pub fn rename(&mut self, name: Option<String>) {
        if let Some(name) = name.filter(|name| !name.is_empty() && *name != self.strand.name) {
            if self.strand.synced_in != 0 {
                self.record(Record::ThreadName { name: &name });
            }
            self.strand.name = name;
        }
        self.strand.name_is_fresh = true;
    }

    #[inline]
    pub fn name_is_fresh(&self) -> bool {
        self.strand.name_is_fresh
    }

    /// True if enough time has passed since it last was for this thread to have loaded libtorch.
    #[inline]
    pub fn is_due_to_look_for_libraries(&mut self) -> bool {
        const SHORTEST_LOAD_NS: u64 = 5_000_000;
        let due = self.last_stamp - self.last_look > SHORTEST_LOAD_NS;
        if due {
            self.last_look = self.last_stamp;
        }
        due
    }

    fn end_strand(&mut self) {
        if Some(self.strand.synced_in) == self.session.capture.current() {
            self.record(Record::ThreadEnd {});
        }
    }
}

impl Drop for Thread {
    fn drop(&mut self) {
        if in_session(|_| self.end_strand()).is_none() {
            // A forked child is exiting, and the chunk is still its parent's.
            mem::forget(mem::replace(&mut self.writer, Writer::new(&self.session.ring)));
        }
    }
}

pub fn system_id() -> ThreadId {
    // SAFETY: no pointers. glibc has a wrapper for this only since 2.30.
    unsafe { libc::syscall(libc::SYS_gettid) as ThreadId }
}

fn system_thread_name() -> String {
    let mut name = [0u8; 16];
    // SAFETY: the kernel writes at most 16 bytes.
    unsafe { libc::prctl(libc::PR_GET_NAME, name.as_mut_ptr()) };
    CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into()
}
