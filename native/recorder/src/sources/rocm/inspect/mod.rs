//! The opt-in ways of looking inside kernels and at the whole device. The options allow one at a time, and it has a
//! context of its own.

mod counters;
mod device;
mod pc;
mod plan;
mod results;
mod thread_trace;

use std::cell::Cell;
use std::sync::OnceLock;

use gpuprof_format::inspection::Inspection;
use gpuprof_format::record::{CallKind, Record};
use gpuprof_options::{POWER_SET, PcMode};
use rocm_sys::abi::{self, ContextId};
use rocm_sys::{Gpu, Sdk, SdkError, SetupError, Storage, text};

use super::code_objects::{self, Kernel};
use super::{calls, gpu_of, tracer};
use crate::session::Session;
use crate::sources::inspect::{notice_once, picks};
use crate::thread;

/// A larger code object is left unread.
const MOST_CODE_BYTES: u64 = 2 << 30;

trait Mode: Send + Sync {
    fn start(&self, session: &'static Session);
    /// On a thread that may be given up on, as is `stop`.
    fn flush(&self, _session: &'static Session) {}
    /// Once the queued GPU work has been waited for.
    fn stop(&self, session: &'static Session);
    /// Before each dispatch, on its thread.
    fn device_used(&self, _session: &'static Session, _gpu: &'static Gpu) {}
    /// On a launch's thread, before the call's end is recorded.
    fn launch_ends(&self, _session: &'static Session) {}
    /// On the loading thread. These come while recording is stopped as well.
    fn code_loaded(&self, _session: &'static Session, _code: &LoadedCode<'_>) {}
    fn code_forgotten(&self, _id: u64) {}
}

static MODE: OnceLock<Box<dyn Mode>> = OnceLock::new();

thread_local! {
    /// The dispatch that this thread is queueing, if it is picked.
    static PICK: Cell<Option<Pick>> = const { Cell::new(None) };
}

#[derive(Clone, Copy)]
struct Pick {
    gpu: &'static Gpu,
    kernel: Kernel,
    dispatch: abi::Dispatch,
}

impl Pick {
    /// For the SDK's question about a dispatch, which follows its enqueue callback on the same thread.
    fn take(dispatch: u64) -> Option<Self> {
        PICK.take().filter(|pick| pick.dispatch.id == dispatch)
    }

    /// Comes before the records of what was found. `pass` counts from one.
    fn mark(&self, how: Inspection, pass: usize, passes: usize) {
        let (kernel, device, grid, block) =
            (self.kernel.name, self.gpu.ordinal, self.dispatch.grid(), self.dispatch.workgroup);
        let record = Record::Inspected { how, kernel, device, grid, block, pass: pass as u32, passes: passes as u32 };
        thread::with(|thread| thread.record_quickly(record));
    }
}

struct LoadedCode<'a> {
    object: &'a abi::CodeObject,
    uri: String,
    storage: Option<Storage<'a>>,
}

impl LoadedCode<'_> {
    fn bytes(&self) -> std::io::Result<std::borrow::Cow<'_, [u8]>> {
        self.storage.as_ref().ok_or(std::io::ErrorKind::NotFound)?.read(MOST_CODE_BYTES)
    }
}

/// Inside the tool's `initialize`. If a mode is refused, tracing goes on.
pub fn configure(sdk: &'static Sdk, session: &'static Session) {
    let options = &session.options.inspection;
    if options.device_counters.iter().any(|name| name == POWER_SET) {
        session.notice("device_counters=power is read from NVIDIA's NVML, so it is left out".into());
    }
    fn boxed(mode: Result<impl Mode + 'static, SetupError>) -> Result<Box<dyn Mode>, SetupError> {
        mode.map(|mode| Box::new(mode) as _)
    }
    let (key, mode) = match () {
        () if options.pc != PcMode::Off => ("pc", boxed(pc::PcSampling::configure(sdk, session))),
        () if options.thread_trace.is_on => ("thread_trace", boxed(thread_trace::ThreadTrace::configure(sdk, session))),
        () if !options.counters.is_empty() => ("counters", boxed(counters::Counters::configure(sdk))),
        () if options.samples_device_counters() => ("device_counters", boxed(device::DeviceCounters::configure(sdk))),
        () => return,
    };
    match mode {
        Ok(mode) => _ = MODE.set(mode),
        Err(SetupError::Refused(error)) => say_off(session, key, &error),
        Err(error) => session.notice(format!("{key}= is off, and tracing goes on: {error}")),
    }
}

fn say_off(session: &Session, key: &str, error: &SdkError) {
    notice_once(session, format!("{key}= is off, and tracing goes on: {error}; {}", error.fix()));
}

fn start_context(session: &Session, key: &str, context: ContextId) {
    if let Some(Err(error)) = tracer().map(|tracer| tracer.sdk.start(context)) {
        say_off(session, key, &error);
    }
}

fn stop_context(context: ContextId) {
    let _ = tracer().map(|tracer| tracer.sdk.stop(context));
}

pub fn start(session: &'static Session) {
    MODE.get().inspect(|mode| mode.start(session));
}

pub fn flush(session: &'static Session) {
    MODE.get().inspect(|mode| mode.flush(session));
}

pub fn stop(session: &'static Session) {
    MODE.get().inspect(|mode| mode.stop(session));
}

pub fn close(session: &Session) {
    MODE.get().inspect(|_| picks::tell_of_miss(session));
}

/// Only a launch call's kernel can be picked. A graph's have no call of their own, and the runtime's serve a copy.
pub fn dispatch_begins(session: &'static Session, dispatch: &abi::Dispatch) {
    let (Some(mode), Some(gpu)) = (MODE.get(), gpu_of(dispatch.agent)) else { return };
    mode.device_used(session, gpu);
    let may_pick = session.options.inspection.picks_launches();
    if !may_pick || calls::running().kind != Some(CallKind::Launch) || session.capture.current().is_none() {
        return;
    }
    let kernel = code_objects::kernel(session, dispatch.kernel);
    PICK.set(picks::takes(session, kernel.name).then_some(Pick { gpu, kernel, dispatch: *dispatch }));
}

pub fn launch_ends(session: &'static Session) {
    MODE.get().inspect(|mode| mode.launch_ends(session));
}

/// # Safety
/// `object` is that of a running callback for its load.
pub unsafe fn code_loaded(session: &'static Session, object: &abi::CodeObject) {
    let Some(mode) = MODE.get() else { return };
    // SAFETY: the caller's promise.
    let code = unsafe {
        let uri = text(object.uri);
        LoadedCode { object, storage: Storage::of(object, &uri), uri }
    };
    mode.code_loaded(session, &code);
}

pub fn code_forgotten(id: u64) {
    MODE.get().inspect(|mode| mode.code_forgotten(id));
}
