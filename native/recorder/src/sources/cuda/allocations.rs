//! The driver's memory calls, as allocations and frees.

use std::sync::LazyLock;

use cupti_sys::calls::{self, Calls};
use cupti_sys::{Driver, abi};
use gpuprof_format::record::{Allocation, AllocationKind, CacheTotals};

use super::{detach, tracer, virtual_memory};
use crate::memory::driver;
use crate::session::Session;

static DRIVER: LazyLock<Option<Driver>> = LazyLock::new(|| Driver::open().ok());

#[derive(Clone, Copy)]
pub enum Effect {
    Allocate(AllocationKind),
    AllocatePitched,
    Register,
    Free,
    Create,
    Retain,
    Release,
    Map,
    Unmap,
}

pub const FOLLOWED: [(Calls, Effect); 13] = [
    (calls::PLAIN_ALLOCATIONS, Effect::Allocate(AllocationKind::Plain)),
    (calls::ASYNC_ALLOCATIONS, Effect::Allocate(AllocationKind::Async)),
    (calls::POOL_ALLOCATIONS, Effect::Allocate(AllocationKind::Pool)),
    (calls::MANAGED_ALLOCATIONS, Effect::Allocate(AllocationKind::Managed)),
    (calls::PINNED_ALLOCATIONS, Effect::Allocate(AllocationKind::Pinned)),
    (calls::PITCHED_ALLOCATIONS, Effect::AllocatePitched),
    (calls::REGISTRATIONS, Effect::Register),
    (calls::FREES, Effect::Free),
    (calls::CREATIONS, Effect::Create),
    (calls::RETENTIONS, Effect::Retain),
    (calls::RELEASES, Effect::Release),
    (calls::MAPPINGS, Effect::Map),
    (calls::UNMAPPINGS, Effect::Unmap),
];

/// # Safety
/// `data` is that of a running callback, for a call whose parameters start as `T` does.
unsafe fn parameters<T>(data: &abi::CallbackData) -> Option<&T> {
    // SAFETY: the caller's promise.
    unsafe { data.parameters.cast::<T>().as_ref() }
}

/// Notes what a call is about to free: once it has, another thread may be given the same address or handle.
///
/// # Safety
/// `data` is that of a running callback, for a call with this effect.
pub unsafe fn before(effect: Effect, data: &abi::CallbackData) -> Option<()> {
    // SAFETY: the caller's promise. CUPTI keeps the word for the callback at the call's end.
    unsafe {
        *data.correlation_data.as_mut()? = match effect {
            Effect::Free => driver::serial_at(parameters::<abi::Free>(data)?.address),
            Effect::Release => virtual_memory::behind_handle(parameters::<abi::Release>(data)?.handle),
            _ => 0,
        };
    }
    Some(())
}

/// # Safety
/// As for [`before`].
pub unsafe fn after(effect: Effect, data: &abi::CallbackData, result: u32, session: &Session) -> Option<()> {
    // SAFETY: the caller's promise; and a call that succeeded has written through its pointers.
    unsafe {
        match result {
            0 => succeeded(effect, data, session),
            abi::DRIVER_ERROR_OUT_OF_MEMORY => {
                driver::failed(request(effect, data)?, CacheTotals::default());
                Some(())
            }
            _ => None,
        }
    }
}

/// What the call asks for, with no address.
///
/// # Safety
/// As for [`before`].
unsafe fn request(effect: Effect, data: &abi::CallbackData) -> Option<Allocation> {
    // SAFETY: the caller's promise.
    let (kind, bytes) = unsafe {
        match effect {
            Effect::Allocate(kind) => (kind, parameters::<abi::Allocate>(data)?.bytes),
            Effect::AllocatePitched => {
                let call = parameters::<abi::AllocatePitched>(data)?;
                (AllocationKind::Plain, call.width.saturating_mul(call.height))
            }
            Effect::Register => (AllocationKind::Pinned, parameters::<abi::Register>(data)?.bytes),
            Effect::Create => {
                let call = parameters::<abi::Create>(data)?;
                let properties = call.properties.as_ref()?;
                let (kind, device) = match properties.location_kind {
                    abi::LOCATION_DEVICE => (AllocationKind::Virtual, properties.location),
                    _ => (AllocationKind::Pinned, 0),
                };
                return Some(Allocation { kind, device, address: 0, bytes: call.bytes });
            }
            _ => return None,
        }
    };
    // SAFETY: the context is that of the running callback.
    let ask = || unsafe { tracer::cupti()?.device_of(data.context) };
    let device = kind.is_device_memory().then(|| detach::unless_leaving(ask)?);
    Some(Allocation { kind, device: device.flatten().unwrap_or(0), address: 0, bytes })
}

/// # Safety
/// As for [`before`], and the call has succeeded.
unsafe fn succeeded(effect: Effect, data: &abi::CallbackData, session: &Session) -> Option<()> {
    // SAFETY: the caller's promise.
    unsafe {
        let noted = || data.correlation_data.as_ref().copied();
        match effect {
            Effect::Allocate(_) => {
                let address = *parameters::<abi::Allocate>(data)?.address;
                allocated(Allocation { address, ..request(effect, data)? }, data, session);
            }
            Effect::AllocatePitched => {
                let call = parameters::<abi::AllocatePitched>(data)?;
                let (address, bytes) = (*call.address, *call.pitch * call.height);
                allocated(Allocation { address, bytes, ..request(effect, data)? }, data, session);
            }
            Effect::Register => {
                let address = parameters::<abi::Register>(data)?.address;
                allocated(Allocation { address, ..request(effect, data)? }, data, session);
            }
            Effect::Free => driver::freed(parameters::<abi::Free>(data)?.address, noted()?),
            Effect::Create => {
                virtual_memory::created(*parameters::<abi::Create>(data)?.handle, request(effect, data)?, session);
            }
            Effect::Retain => {
                let call = parameters::<abi::Retain>(data)?;
                virtual_memory::retained(*call.handle, call.address);
            }
            Effect::Release => virtual_memory::released(noted()?),
            Effect::Map => {
                let call = parameters::<abi::Map>(data)?;
                virtual_memory::mapped(call.address, call.bytes, call.handle);
            }
            Effect::Unmap => {
                let call = parameters::<abi::Unmap>(data)?;
                virtual_memory::unmapped(call.address, call.bytes);
            }
        }
    }
    Some(())
}

/// Tells an allocation from a later one at its address. A pool's share theirs, and physical memory has no address.
pub fn identity(allocation: Allocation) -> Option<u64> {
    let has_one = matches!(allocation.kind, AllocationKind::Plain | AllocationKind::Managed | AllocationKind::Pinned);
    DRIVER.as_ref().filter(|_| has_one)?.allocation_id(allocation.address)
}

fn allocated(mut allocation: Allocation, data: &abi::CallbackData, session: &Session) {
    // A request for no bytes can succeed.
    if allocation.address == 0 {
        return;
    }
    // Memory in stream order belongs to its pool, which outlives the context and may be another device's.
    let in_pool = matches!(allocation.kind, AllocationKind::Async | AllocationKind::Pool);
    if in_pool && let Some(device) = DRIVER.as_ref().and_then(|driver| driver.device_holding(allocation.address)) {
        allocation.device = device;
    }
    driver::allocated(session, allocation, if in_pool { 0 } else { data.context as usize });
}
