//! gpuprof as one of the SDK's tools: the only place that may create contexts and give them services.

use std::ffi::{c_char, c_void};
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;
use rocm_sys::{Sdk, SdkError, SetupError, abi};

use super::{Tracer, allocations, calls, code_objects, inspect, work};
use crate::guard::in_session;
use crate::memory;
use crate::session::Session;

static TOOL: abi::Tool = abi::Tool { size: size_of::<abi::Tool>(), initialize, finalize, data: 0 };
static ENDED: AtomicBool = AtomicBool::new(false);

/// How [`register`] and [`initialize`], which the SDK calls inside it, hand things over.
static GIVEN: Mutex<Option<&'static Sdk>> = Mutex::new(None);
static MADE: Mutex<Option<Result<Tracer, SdkError>>> = Mutex::new(None);

pub fn register(sdk: &'static Sdk) -> Result<Tracer, SetupError> {
    *GIVEN.lock() = Some(sdk);
    sdk.configure(configure)?;
    Ok(MADE.lock().take().ok_or(SetupError::Taken)??)
}

/// In 1.0, following streams throws into a program that uses `hipStreamPerThread`.
pub fn follows_streams(sdk: &Sdk) -> bool {
    sdk.version >= [1, 1, 0]
}

pub fn has_ended() -> bool {
    ENDED.load(Ordering::Relaxed)
}

/// # Safety
/// Only the SDK may call this.
unsafe extern "C" fn configure(
    _: u32,
    _: *const c_char,
    _priority: u32,
    client: *mut abi::ClientId,
) -> *const abi::Tool {
    // SAFETY: the SDK passes a place for the name.
    unsafe { (*client).name = c"gpuprof".as_ptr() };
    &TOOL
}

extern "C" fn initialize(_finalize: *const c_void, _data: usize) -> i32 {
    let sdk = GIVEN.lock().take();
    let made = sdk.and_then(|sdk| in_session(|session| create(sdk, session)));
    let status = if matches!(made, Some(Ok(_))) { 0 } else { -1 };
    *MADE.lock() = made;
    status
}

extern "C" fn finalize(_data: usize) {
    ENDED.store(true, Ordering::Relaxed);
}

extern "C" fn on_runtime(_: abi::Event, _: *mut u64, _: usize) {
    in_session(super::hip_starts);
}

fn create(sdk: &'static Sdk, session: &'static Session) -> Result<Tracer, SdkError> {
    let (lasting, context) = (sdk.create_context()?, sdk.create_context()?);
    sdk.follow(lasting, abi::RUNTIME_STARTS, &[abi::HSA_STARTS], on_runtime)?;
    sdk.follow(lasting, abi::CODE_OBJECTS, &[abi::CODE_OBJECT_LOAD, abi::KERNEL_SYMBOL], code_objects::on_event)?;
    if follows_streams(sdk) {
        sdk.follow(lasting, abi::STREAMS, &[], calls::on_stream)?;
    }
    if memory::is_on(session) {
        sdk.follow(lasting, abi::ALLOCATIONS, &[], allocations::on_event)?;
    }
    calls::follow(sdk, lasting, context)?;
    sdk.follow(context, abi::DISPATCHES, &[], work::on_dispatch)?;
    sdk.follow(context, abi::COPIES, &[], work::on_copy)?;
    inspect::configure(sdk, session);
    sdk.start(lasting)?;
    Ok(Tracer { sdk, context })
}
