//! Hears of each tensor that PyTorch's allocators give out or take back.
//!
//! They report only to the profiler of the calling thread, and the CUDA cache's public tracker has
//! neither block sizes nor totals. So we redirect the calls by which they report. That reads no field,
//! and the mangled names vouch for the parameters, so it is safe with any version.

use std::ffi::c_void;
use std::mem::transmute;

use crate::abi::{self, Device};
use crate::imports::Import;
use crate::library::Part;

pub const HOST_FILE: &str = "libc10.so";
pub const CUDA_FILE: &str = "libc10_cuda.so";

static ALLOCATE: Import = Import::new("_ZN3c109alloc_cpuEm");
static FREE: Import = Import::new("_ZN3c108free_cpuEPv");
static REPORT_USAGE: Import = Import::new("_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE");
static REPORT_FAILURE: Import = Import::new("_ZN3c1027reportOutOfMemoryToProfilerElmmNS_6DeviceE");

/// The cache of one GPU, after an event.
#[derive(Clone, Copy)]
pub struct Cache {
    pub device: u32,
    pub allocated: u64,
    pub reserved: u64,
}

pub enum Event {
    Allocated {
        address: u64,
        bytes: u64,
    },
    /// The host's allocator doesn't know the size, and gives zero.
    Freed {
        address: u64,
        bytes: u64,
    },
    Failed {
        bytes: u64,
    },
}

/// It must not panic, nor use a tensor.
pub trait Listener {
    fn on_host(event: Event);
    /// Allocations and frees come under the device's lock, and so in order.
    fn on_gpu(event: Event, cache: Cache);
}

/// False if this build of [`HOST_FILE`] can't be followed.
pub fn follow_host<L: Listener>(part: &Part) -> bool {
    // Frees first, so that no tensor is seen to come and never to go.
    // SAFETY: the signatures are those of the mangled names.
    unsafe { redirect(part, [(&FREE, free::<L> as _), (&ALLOCATE, allocate::<L> as _)]) }
}

/// False if this build of [`CUDA_FILE`] can't be followed.
pub fn follow_cuda<L: Listener>(part: &Part) -> bool {
    // SAFETY: the signatures are those of the mangled names.
    unsafe { redirect(part, [(&REPORT_USAGE, report_usage::<L> as _), (&REPORT_FAILURE, report_failure::<L> as _)]) }
}

/// # Safety
/// Each replacement has its import's signature.
unsafe fn redirect(part: &Part, calls: [(&Import, *const c_void); 2]) -> bool {
    let [Some(first), Some(second)] = calls.map(|(import, replacement)| import.redirection(part, replacement)) else {
        return false;
    };
    // SAFETY: the caller's promise.
    unsafe { first.apply() && second.apply() }
}

/// Reports a failure when the allocator's exception passes.
struct Attempt<L: Listener>(u64, std::marker::PhantomData<L>);

impl<L: Listener> Drop for Attempt<L> {
    fn drop(&mut self) {
        L::on_host(Event::Failed { bytes: self.0 });
    }
}

extern "C-unwind" fn allocate<L: Listener>(bytes: u64) -> u64 {
    let attempt = Attempt::<L>(bytes, std::marker::PhantomData);
    // SAFETY: the original of this signature is stored before we can be called.
    let address = unsafe { transmute::<*const c_void, extern "C-unwind" fn(u64) -> u64>(ALLOCATE.original()) }(bytes);
    std::mem::forget(attempt);
    if address != 0 {
        L::on_host(Event::Allocated { address, bytes });
    }
    address
}

extern "C-unwind" fn free<L: Listener>(address: u64) {
    // First, since another thread may be given the address at once.
    L::on_host(Event::Freed { address, bytes: 0 });
    // SAFETY: as in `allocate`.
    let original = unsafe { transmute::<*const c_void, extern "C-unwind" fn(u64)>(FREE.original()) };
    original(address);
}

fn tell_of_gpu<L: Listener>(event: Event, allocated: u64, reserved: u64, device: &Device) {
    if let (abi::DEVICE_CUDA, Ok(device)) = (device.kind, device.index.try_into()) {
        L::on_gpu(event, Cache { device, allocated, reserved });
    }
}

extern "C-unwind" fn report_usage<L: Listener>(address: u64, change: i64, allocated: u64, reserved: u64, on: Device) {
    let bytes = change.unsigned_abs();
    let event = if change < 0 { Event::Freed { address, bytes } } else { Event::Allocated { address, bytes } };
    tell_of_gpu::<L>(event, allocated, reserved, &on);
    type Original = extern "C-unwind" fn(u64, i64, u64, u64, Device);
    // SAFETY: as in `allocate`.
    let original = unsafe { transmute::<*const c_void, Original>(REPORT_USAGE.original()) };
    original(address, change, allocated, reserved, on);
}

extern "C-unwind" fn report_failure<L: Listener>(bytes: i64, allocated: u64, reserved: u64, on: Device) {
    tell_of_gpu::<L>(Event::Failed { bytes: bytes as u64 }, allocated, reserved, &on);
    type Original = extern "C-unwind" fn(i64, u64, u64, Device);
    // SAFETY: as in `allocate`.
    let original = unsafe { transmute::<*const c_void, Original>(REPORT_FAILURE.original()) };
    original(bytes, allocated, reserved, on);
}
