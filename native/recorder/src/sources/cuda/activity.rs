//! The GPU side: CUPTI's activity records, as ours.

use std::ffi::{CStr, c_char, c_void};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use cupti_sys::{Activity, Cupti, abi};
use foldhash::HashMap;
use gpuprof_format::loss::Loss;
use gpuprof_format::record::{Direction, Memory, NO_THREAD, NameId, Record, Work};
use parking_lot::Mutex;

use super::buffers;
use super::detach::{self, hazards, hazards::Hazard};
use crate::clock;
use crate::guard::in_session;
use crate::session::Session;
use crate::sources::Totals;
use crate::store::{Owner, Writer};

/// Work that has ended can't have ended later than this from now, whatever the drift of the GPU's clock.
const MAX_DRIFT_NS: u64 = 3_600_000_000_000;
/// Work can't begin more than this before CUPTI was attached, nor outlast the time since then by more.
const SLACK_NS: u64 = 10_000_000_000;

static FIRST_ATTACHED: OnceLock<u64> = OnceLock::new();

/// A callback takes one out, so that it holds no lock while it calls CUPTI.
static IDLE_WRITERS: Mutex<Vec<Writer<'static>>> = Mutex::new(Vec::new());

static ONLY_STRAGGLERS: AtomicBool = AtomicBool::new(false);

pub fn note_attachment() {
    FIRST_ATTACHED.get_or_init(|| clock::now());
}

/// A reader moves other work along with any that begins before its launch, so one wild time would spoil them all.
fn is_possible(start: u64, end: u64, now: u64) -> bool {
    let attached = FIRST_ATTACHED.get().copied().unwrap_or(0);
    let longest = now.saturating_sub(attached) + SLACK_NS;
    (attached.saturating_sub(SLACK_NS)..=end).contains(&start) && end - start <= longest && end <= now + MAX_DRIFT_NS
}

/// Gets all buffers back once a capture's own work is in. What is unfinished was launched after it, and is no loss.
pub fn flush_stragglers(cupti: &Cupti) {
    ONLY_STRAGGLERS.store(true, Ordering::SeqCst);
    let _ = cupti.flush(true);
    ONLY_STRAGGLERS.store(false, Ordering::SeqCst);
}

/// # Safety
/// Only CUPTI may call this.
pub unsafe extern "C" fn on_buffer(context: *mut c_void, stream: u32, buffer: *mut u8, _size: usize, valid: usize) {
    in_session(|session| {
        let Some(cupti) = super::tracer::cupti() else { return };
        let writer = IDLE_WRITERS.lock().pop().unwrap_or_else(|| Writer::new(&session.ring));
        let mut batch =
            Batch { session, writer, now: clock::now(), names: HashMap::default(), totals: Totals::default() };
        // SAFETY: these are the arguments of the running callback, and records' names are valid during it.
        unsafe {
            if valid > 0 && cupti.for_each_record(buffer, valid, |activity| batch.add(activity)).is_err() {
                session.count(Loss::GpuRecordsInvalid);
            }
            session.ring.count(Loss::GpuRecordsDropped, cupti.take_dropped(context, stream));
        }
        batch.totals.publish();
        IDLE_WRITERS.lock().push(batch.writer);
    });
    // SAFETY: CUPTI is done with it, and so are we.
    unsafe { buffers::take_back(buffer, valid) };
}

/// Translates one buffer.
struct Batch {
    session: &'static Session,
    writer: Writer<'static>,
    now: u64,
    /// By address, which holds only within a buffer: CUPTI may reuse it once a module is unloaded.
    names: HashMap<*const c_char, NameId>,
    totals: Totals,
}

/// The times, the correlation id and the [`Work`] of any of the activity structs.
macro_rules! work_of {
    ($activity:ident) => {{
        let (device, context, stream, graph) = ($activity.device, $activity.context, $activity.stream, $activity.graph);
        let duration = $activity.end.wrapping_sub($activity.start);
        ($activity.start, $activity.end, $activity.correlation, Work { duration, device, context, stream, graph })
    }};
}

impl Batch {
    /// # Safety
    /// A kernel's name is null or a C string.
    unsafe fn add(&mut self, activity: Activity<'_>) {
        let (start, end, correlation, work) = match activity {
            Activity::Kernel(kernel) => work_of!(kernel),
            Activity::Memcpy(copy) => work_of!(copy),
            Activity::PeerMemcpy(copy) => work_of!(copy),
            Activity::Memset(memset) => work_of!(memset),
            Activity::Other => {
                hazards::note(Hazard::OtherTool);
                return self.session.count(Loss::GpuRecordsUnknown);
            }
        };
        hazards::note_work(work.device, work.graph);
        let correlation = detach::correlation(correlation);
        if start == 0 || end == 0 {
            if !ONLY_STRAGGLERS.load(Ordering::SeqCst) {
                self.session.count(Loss::GpuRecordsUnfinished);
            }
            return;
        }
        if !is_possible(start, end, self.now) {
            return self.session.count(Loss::GpuRecordsInvalid);
        }
        let record = match activity {
            Activity::Kernel(kernel) => Record::Kernel {
                correlation,
                work,
                // SAFETY: the caller's promise.
                name: unsafe { self.name(kernel.name) },
                grid: [kernel.grid_x, kernel.grid_y, kernel.grid_z],
                block: [kernel.block_x, kernel.block_y, kernel.block_z],
                registers: kernel.registers_per_thread.into(),
                static_shared_bytes: kernel.static_shared_bytes,
                dynamic_shared_bytes: kernel.dynamic_shared_bytes,
            },
            Activity::Memcpy(copy) => Record::Copy {
                correlation,
                work,
                bytes: copy.bytes,
                direction: direction(copy.copy_kind),
                source: memory(copy.source_kind.into()),
                destination: memory(copy.destination_kind.into()),
                source_device: 0,
                destination_device: 0,
            },
            Activity::PeerMemcpy(copy) => Record::Copy {
                correlation,
                work,
                bytes: copy.bytes,
                direction: Direction::PeerToPeer,
                source: memory(copy.source_kind.into()),
                destination: memory(copy.destination_kind.into()),
                source_device: copy.source_device,
                destination_device: copy.destination_device,
            },
            Activity::Memset(memset) => {
                Record::Memset { correlation, work, bytes: memset.bytes, memory: memory(memset.memory_kind) }
            }
            Activity::Other => return,
        };
        self.totals.add(work.duration, &record);
        if !self.writer.write(NO_THREAD, start, record) {
            self.writer.count_drop();
        }
    }

    /// # Safety
    /// `name` is null or a C string.
    unsafe fn name(&mut self, name: *const c_char) -> NameId {
        *self.names.entry(name).or_insert_with(|| {
            // SAFETY: the caller's promise.
            let text = if name.is_null() { c"(unnamed kernel)" } else { unsafe { CStr::from_ptr(name) } };
            self.session.intern(&text.to_string_lossy(), Owner::Gpu)
        })
    }
}

fn direction(copy_kind: u8) -> Direction {
    match copy_kind {
        abi::COPY_HOST_TO_DEVICE | abi::COPY_HOST_TO_ARRAY => Direction::HostToDevice,
        abi::COPY_DEVICE_TO_HOST | abi::COPY_ARRAY_TO_HOST => Direction::DeviceToHost,
        abi::COPY_DEVICE_TO_DEVICE
        | abi::COPY_ARRAY_TO_ARRAY
        | abi::COPY_ARRAY_TO_DEVICE
        | abi::COPY_DEVICE_TO_ARRAY => Direction::DeviceToDevice,
        abi::COPY_HOST_TO_HOST => Direction::HostToHost,
        abi::COPY_PEER_TO_PEER => Direction::PeerToPeer,
        _ => Direction::Unknown,
    }
}

fn memory(kind: u16) -> Memory {
    match kind {
        abi::MEMORY_PAGEABLE => Memory::Pageable,
        abi::MEMORY_PINNED => Memory::Pinned,
        abi::MEMORY_DEVICE | abi::MEMORY_DEVICE_STATIC => Memory::Device,
        abi::MEMORY_ARRAY => Memory::Array,
        abi::MEMORY_MANAGED | abi::MEMORY_MANAGED_STATIC => Memory::Managed,
        _ => Memory::Unknown,
    }
}
