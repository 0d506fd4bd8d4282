//! AMD GPUs, through rocprofiler-sdk. This file sets the source up, and starts and stops it.
//!
//! The SDK takes a tool's services only once, and only before HIP starts. So all of them are configured in `premain`,
//! and a start or a stop switches their contexts.

mod allocations;
mod calls;
mod code_objects;
mod inspect;
mod pending;
mod teardown;
mod tool;
mod work;

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use gpuprof_format::inspection::feature;
use gpuprof_format::journal::{Device, Entry, SourceState};
use gpuprof_format::loss::Loss;
use rocm_sys::abi::{AgentId, ContextId};
use rocm_sys::{Gpu, Sdk, SetupError, UNTRIED, locate, machine};

use super::Source;
use crate::console::say;
use crate::session::Session;
use crate::{environment, exit};

/// For the SDK's own stopping, on top of `gpu_wait`.
const STOP_ALLOWANCE: Duration = Duration::from_secs(5);

/// What every callback needs. It is there before the first of them can come.
static TRACER: OnceLock<Tracer> = OnceLock::new();
static GPUS: OnceLock<Vec<Gpu>> = OnceLock::new();
static HIP_STARTED: AtomicBool = AtomicBool::new(false);
static TAKEN: AtomicBool = AtomicBool::new(false);

struct Tracer {
    sdk: &'static Sdk,
    /// Runs during captures. The other one, for code, streams and memory, always does.
    context: ContextId,
}

pub struct Rocm;

/// Empty without `gpu=rocm`.
pub fn gpus() -> &'static [Gpu] {
    GPUS.get().map_or(&[], Vec::as_slice)
}

/// Whether another tool had the SDK first.
pub fn is_taken() -> bool {
    TAKEN.load(Ordering::Relaxed)
}

fn gpu_of(agent: AgentId) -> Option<&'static Gpu> {
    gpus().iter().find(|gpu| gpu.agent == agent)
}

/// `None` also once the SDK has shut down, after which it must not be called.
fn tracer() -> Option<&'static Tracer> {
    TRACER.get().filter(|_| !tool::has_ended())
}

fn report(session: &Session, on: bool, detail: String) {
    session.note(Entry::Source(SourceState { name: "rocm".into(), gpu: true, on, detail }));
}

fn set_up(session: &'static Session) -> Result<&'static Sdk, SetupError> {
    if machine::other_tool().is_some() {
        return Err(SetupError::Taken);
    }
    let sdk = &*Box::leak(Box::new(locate::sdk(session.options.rocprofiler.as_deref())?));
    let found = sdk.gpus()?;
    GPUS.get_or_init(|| found);
    match () {
        () if sdk.is_taken() => return Err(SetupError::Taken),
        () if machine::hip_has_started() => return Err(SetupError::TooLate),
        () if gpus().is_empty() => return Err(SetupError::NoGpu),
        () => {}
    }
    // The SDK sets the first with `setenv`, which is safe beside running threads only if it is there already. A child
    // that inherits it aborts unless it finds the SDK, hence the second.
    environment::set("ROCPROFILER_REGISTER_FORCE_LOAD", "1".as_ref());
    environment::set("ROCPROFILER_REGISTER_LIBRARY", sdk.path());
    let tracer = tool::register(sdk)?;
    teardown::watch();
    TRACER.get_or_init(|| tracer);
    Ok(sdk)
}

/// On the thread that starts it.
fn hip_starts(session: &'static Session) {
    let Some(tracer) = tracer().filter(|_| !HIP_STARTED.swap(true, Ordering::Relaxed)) else { return };
    exit::finish_at_exit();
    gpus().iter().for_each(|gpu| session.note(Entry::Device(describe(gpu))));
    report(session, true, format!("{}; {UNTRIED}", tracer.sdk.describe()));
}

fn describe(gpu: &Gpu) -> Device {
    Device {
        id: gpu.ordinal,
        name: gpu.name.clone(),
        compute_major: gpu.generation.0,
        compute_minor: gpu.generation.1,
        memory_bytes: gpu.memory_bytes,
        multiprocessors: gpu.compute_units,
        warp_size: gpu.wave_size,
        max_threads_per_block: gpu.largest_workgroup,
        max_threads_per_multiprocessor: gpu.threads_per_unit(),
        shared_bytes_per_block: gpu.shared_bytes,
        shared_bytes_per_multiprocessor: gpu.shared_bytes,
        fingerprint: if gpu.uuid == [0; 16] { 0 } else { Device::fingerprint_of(&gpu.uuid) },
        lacks: [feature::REPLAY, feature::INSTRUCTIONS, feature::PEAKS].map(String::from).into(),
        ..Device::default()
    }
}

/// The SDK's own waits for the GPU have no limit, so they happen on a thread that can be given up on.
fn within(limit: Duration, session: &'static Session, job: fn(&'static Session)) {
    let (running, ended) = std::sync::mpsc::channel::<()>();
    let spawned = crate::guard::spawn("gpuprof-rocm", move |session| {
        job(session);
        drop(running);
    });
    if spawned.is_err() {
        job(session);
    } else if ended.recv_timeout(limit) == Err(std::sync::mpsc::RecvTimeoutError::Timeout) {
        session.notice(
            "rocprofiler-sdk or the disk did not answer in time; the last samples or thread traces may be missing"
                .into(),
        );
    }
}

impl Source for Rocm {
    fn prepare(&self, session: &'static Session) {
        if !session.options.rocm {
            if session.options.gpu && machine::is_amd() {
                say(machine::ASK_FOR_ROCM);
                let detail = machine::ASK_FOR_ROCM.into();
                session.note(Entry::Source(SourceState { name: "rocm".into(), gpu: false, on: false, detail }));
            }
            return;
        }
        match set_up(session) {
            Ok(sdk) => {
                // Newest first: ours must come before the SDK's teardown.
                exit::finish_at_exit();
                report(
                    session,
                    false,
                    format!(
                        "the program did not start HIP, or has a copy that can't reach {}; {UNTRIED}",
                        sdk.describe()
                    ),
                );
            }
            Err(error) => {
                TAKEN.store(matches!(error, SetupError::Taken), Ordering::Relaxed);
                say(format_args!("GPU work is not recorded: {error}"));
                report(session, false, format!("{error}; {UNTRIED}"));
            }
        }
    }

    fn start(&self, session: &'static Session) {
        let Some(tracer) = tracer().filter(|_| pending::open()) else { return };
        work::compare_clocks(tracer.sdk);
        if let Err(error) = tracer.sdk.start(tracer.context) {
            session.notice(format!("GPU work is not recorded: {error}; stop and start recording"));
        }
        inspect::start(session);
    }

    fn flush(&self, session: &'static Session) {
        if tracer().is_some() {
            pending::await_earlier(Instant::now() + session.options.gpu_wait);
            if session.options.inspection.is_on() {
                within(STOP_ALLOWANCE, session, inspect::flush);
            }
        }
    }

    fn stop(&self, session: &'static Session) {
        let Some(tracer) = tracer() else { return };
        let unfinished = pending::close(Instant::now() + session.options.gpu_wait);
        session.ring.count(Loss::GpuRecordsUnfinished, unfinished);
        // Work that is queued while its context stops may never be reported. By now, none of it is waited for.
        let _ = tracer.sdk.stop(tracer.context);
        if session.options.inspection.is_on() {
            within(STOP_ALLOWANCE, session, inspect::stop);
        }
    }

    fn close(&self, session: &'static Session) {
        if HIP_STARTED.load(Ordering::Relaxed) {
            inspect::close(session);
        }
    }
}
