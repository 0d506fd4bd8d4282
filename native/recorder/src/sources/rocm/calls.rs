//! The host side: the SDK's callback on HIP's launch, copy, wait, module and memory calls.

use std::cell::Cell;
use std::sync::OnceLock;
use std::sync::atomic::AtomicU32;

use gpuprof_format::record::{Allocation, AllocationKind, CacheTotals, CallKind, NO_NAME, Record};
use rocm_sys::abi::{self, ContextId, HipCall};
use rocm_sys::{Sdk, SdkError, payload};

use super::inspect;
use crate::guard::in_session;
use crate::sources::gpu_call;
use crate::{memory, thread};

const SET_DEVICE: &str = "hipSetDevice";

struct Call {
    name: String,
    /// Filled when it is first seen.
    name_id: AtomicU32,
    kind: CallKind,
    /// If its second argument is a number of bytes to allocate.
    allocates: Option<AllocationKind>,
}

/// By the SDK's number for it, which differs between releases.
static CALLS: OnceLock<Vec<Option<Call>>> = OnceLock::new();

/// What the HIP call that is running on a thread tells about the work that it queues.
#[derive(Clone, Copy)]
pub struct Running {
    pub kind: Option<CallKind>,
    /// A call that takes no stream uses the first.
    pub stream: u32,
    /// Stands for the graph that is being replayed, or is zero.
    pub graph: u32,
    device: u32,
}

thread_local! {
    static RUNNING: Cell<Running> = const { Cell::new(Running { kind: None, stream: 0, graph: 0, device: 0 }) };
}

pub fn running() -> Running {
    RUNNING.get()
}

fn kind_of(name: &str) -> Option<CallKind> {
    let name = name.strip_prefix("hip")?;
    let name = name.strip_suffix("_spt").unwrap_or(name);
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
    Some(match name {
        "GraphLaunch" => CallKind::GraphLaunch,
        // Like a replay, these queue several kernels.
        _ if name.contains("Launch") && name.ends_with("MultiDevice") => CallKind::GraphLaunch,
        "LaunchByPtr" => CallKind::Launch,
        _ if starts(&["Launch", "ExtLaunch", "DrvLaunch", "ModuleLaunch", "ExtModuleLaunch", "HccModuleLaunch"]) => {
            name.contains("Kernel").then_some(CallKind::Launch)?
        }
        _ if starts(&["Memcpy", "DrvMemcpy"]) && !name.contains("Async") => CallKind::BlockingCopy,
        _ if starts(&["Memcpy", "DrvMemcpy", "Memset"]) => CallKind::Transfer,
        "DeviceSynchronize" | "CtxSynchronize" | "StreamSynchronize" | "EventSynchronize" => CallKind::Wait,
        "StreamWaitEvent" => CallKind::Other,
        "StreamBeginCapture" | "StreamBeginCaptureToGraph" => CallKind::BeginCapture,
        "StreamEndCapture" => CallKind::EndCapture,
        _ if starts(&["ModuleLoad", "LibraryLoad"]) => CallKind::LoadModule,
        _ if starts(&["Malloc", "ExtMalloc", "MemAlloc", "Free"]) => CallKind::Memory,
        "HostMalloc" | "HostAlloc" | "HostFree" | "HostRegister" | "HostUnregister" => CallKind::Memory,
        "MemCreate" | "MemRelease" | "MemMap" | "MemUnmap" => CallKind::Memory,
        _ => return None,
    })
}

fn allocation_of(name: &str) -> Option<AllocationKind> {
    Some(match name {
        "hipMalloc" | "hipExtMallocWithFlags" => AllocationKind::Plain,
        "hipMallocAsync" => AllocationKind::Async,
        "hipMallocFromPoolAsync" => AllocationKind::Pool,
        "hipMemCreate" => AllocationKind::Virtual,
        "hipMallocManaged" => AllocationKind::Managed,
        "hipHostMalloc" => AllocationKind::Pinned,
        _ => return None,
    })
}

/// A thread may choose its device before a capture, so that call is followed in the `lasting` context.
pub fn follow(sdk: &Sdk, lasting: ContextId, context: ContextId) -> Result<(), SdkError> {
    let (mut calls, mut traced) = (Vec::new(), Vec::new());
    for (operation, name) in sdk.operations(abi::HIP_CALLS)? {
        if name == SET_DEVICE {
            sdk.follow(lasting, abi::HIP_CALLS, &[operation], on_set_device)?;
        }
        let (Some(kind), Ok(place)) = (kind_of(&name), u16::try_from(operation).map(usize::from)) else { continue };
        calls.resize_with(calls.len().max(place + 1), || None);
        calls[place] = Some(Call { allocates: allocation_of(&name), name, name_id: NO_NAME.into(), kind });
        traced.push(operation);
    }
    CALLS.get_or_init(|| calls);
    sdk.follow(context, abi::HIP_CALLS, &traced, on_call)
}

/// # Safety
/// Only the SDK may call this.
unsafe extern "C" fn on_set_device(event: abi::Event, _: *mut u64, _: usize) {
    // SAFETY: the event is a HIP call's, and has a result at its end.
    unsafe {
        if event.phase == abi::PHASE_EXIT
            && HipCall::result(event.payload) == Some(0)
            && let Some(call) = payload::<HipCall>(event.payload)
        {
            RUNNING.set(Running { device: call.first as u32, ..running() });
        }
    }
}

/// # Safety
/// Only the SDK may call this.
pub unsafe extern "C" fn on_stream(event: abi::Event, _: *mut u64, _: usize) {
    if event.operation == abi::STREAM_SET {
        // SAFETY: the event is a stream's.
        let set = unsafe { payload::<abi::Stream>(event.payload) }.filter(|_| event.phase == abi::PHASE_ENTER);
        RUNNING.set(Running { stream: set.map_or(0, |stream| stream.id as u32), ..running() });
    }
}

/// # Safety
/// Only the SDK may call this.
unsafe extern "C" fn on_call(event: abi::Event, _: *mut u64, _: usize) {
    let Some(Some(call)) = CALLS.get().and_then(|calls| calls.get(event.operation as usize)) else { return };
    // SAFETY: the event is a HIP call's.
    let arguments = unsafe { payload::<HipCall>(event.payload) };
    if event.phase == abi::PHASE_ENTER {
        // The graph's handle is an address, which is as good as a number for it.
        let graph = arguments.filter(|_| call.name.starts_with("hipGraph")).map_or(0, |it| (it.first >> 4) as u32 | 1);
        RUNNING.set(Running { kind: Some(call.kind), graph, ..running() });
        return gpu_call::begin(&call.name, &call.name_id, call.kind, event.correlation as u32);
    }
    // SAFETY: this is the call's end.
    let result = unsafe { HipCall::result(event.payload) }.unwrap_or(0);
    if call.kind == CallKind::Launch {
        in_session(inspect::launch_ends);
    }
    RUNNING.set(Running { kind: None, graph: 0, ..running() });
    thread::with(|thread| thread.record_quickly(Record::CallEnd { result }));
    // The runtime asks HSA for memory again after a refusal, so only HIP's answer is one for the program.
    if let (abi::HIP_OUT_OF_MEMORY, Some(kind), Some(arguments)) = (result, call.allocates, arguments) {
        let device = if kind.is_device_memory() { running().device } else { 0 };
        let request = Allocation { kind, device, address: 0, bytes: arguments.second };
        in_session(|session| memory::is_on(session).then(|| memory::driver::failed(request, CacheTotals::default())));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn calls_are_told_apart_by_their_names() {
        use CallKind::*;
        let known = [
            ("hipLaunchKernel_spt", Launch),
            ("hipExtModuleLaunchKernel", Launch),
            ("hipDrvLaunchKernelEx", Launch),
            ("hipGraphLaunch", GraphLaunch),
            ("hipMemcpyWithStream", BlockingCopy),
            ("hipMemcpy2DAsync_spt", Transfer),
            ("hipMemsetD32", Transfer),
            ("hipEventSynchronize", Wait),
            ("hipFreeAsync", Memory),
        ];
        assert_eq!(known.map(|(name, _)| (name, kind_of(name).unwrap())), known);
        let others = ["hipLaunchHostFunc", "hipGraphAddMemcpyNode", "hipEventQuery", "hipMemGetInfo", ""];
        assert_eq!(others.map(kind_of), [None; 5]);
    }
}
