//! What the HSA runtime gives out, as allocations and frees. HIP's own pools and buffers lie inside these.

use gpuprof_format::record::{Allocation, AllocationKind};
use rocm_sys::{abi, payload};

use super::gpu_of;
use crate::guard::in_session;
use crate::memory::driver;

/// A handle of physical memory is no address, and is kept apart from those by this bit.
const HANDLE: u64 = 1 << 63;

/// # Safety
/// Only the SDK may call this.
pub unsafe extern "C" fn on_event(event: abi::Event, word: *mut u64, _: usize) {
    // SAFETY: the event is an allocation's, and the word is ours during the callback.
    let (Some(call), word) = (unsafe { (payload::<abi::Allocation>(event.payload), &mut *word) }) else { return };
    let is_virtual = matches!(event.operation, abi::ALLOCATE_VIRTUAL | abi::FREE_VIRTUAL);
    let address = if is_virtual { call.address | HANDLE } else { call.address };
    in_session(|session| match (event.operation, event.phase) {
        // Once it is free, another thread may be given the same address.
        (abi::FREE | abi::FREE_VIRTUAL, abi::PHASE_ENTER) => *word = driver::serial_at(address),
        (abi::FREE | abi::FREE_VIRTUAL, abi::PHASE_EXIT) => driver::freed(address, *word),
        // The SDK does not pass the result on. A refusal leaves the address null.
        (abi::ALLOCATE | abi::ALLOCATE_VIRTUAL, abi::PHASE_EXIT) if call.address != 0 => {
            let (kind, device) = match gpu_of(call.agent) {
                Some(gpu) if is_virtual => (AllocationKind::Virtual, gpu.ordinal),
                Some(gpu) => (AllocationKind::Plain, gpu.ordinal),
                None => (AllocationKind::Pinned, 0),
            };
            driver::allocated(session, Allocation { kind, device, address, bytes: call.bytes }, 0);
        }
        _ => {}
    });
}
