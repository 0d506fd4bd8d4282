//! What all modes need of CUPTI and the driver besides tracing, each opened once.

use std::sync::{LazyLock, OnceLock};

use cupti_sys::Contexts;
use cupti_sys::profiler::{Profiler, ProfilerError};
use parking_lot::Mutex;

use super::Env;
use crate::sources::inspect as shared;

/// It touches no device, so it may be asked for inside `cuInit`.
pub fn uninitialized_profiler(env: Env) -> Result<&'static Profiler, ProfilerError> {
    static PROFILER: OnceLock<Result<Profiler, ProfilerError>> = OnceLock::new();
    PROFILER.get_or_init(|| Profiler::open(env.cupti.path())).as_ref().map_err(Clone::clone)
}

/// Ask only once CUDA has started. It is never shut down, which would disturb tracing.
pub fn profiler(env: Env) -> Result<&'static Profiler, ProfilerError> {
    static INITIALIZED: OnceLock<Result<(), ProfilerError>> = OnceLock::new();
    let profiler = uninitialized_profiler(env)?;
    let initialize = || {
        let result = profiler.initialize();
        // That is reported to switch tracing off.
        resume_tracing(env);
        result
    };
    INITIALIZED.get_or_init(initialize).clone().map(|()| profiler)
}

pub fn contexts() -> Result<&'static Contexts, String> {
    static CONTEXTS: LazyLock<Result<Contexts, String>> =
        LazyLock::new(|| Contexts::open().map_err(|error| format!("{error}; reinstall the driver")));
    CONTEXTS.as_ref().map_err(Clone::clone)
}

/// Waits for the work of this thread's context.
pub fn synchronize() -> Result<(), String> {
    let explain = |error| format!("{error}: the program's own GPU work has failed; compute-sanitizer finds where");
    contexts()?.synchronize().map_err(explain)
}

/// While it lives, GPU work gets no records. Tracing adds instructions to a kernel, which would be counted, and gives
/// no usable times beside counters or patches.
pub struct Untraced(Env);

impl Untraced {
    pub fn begin(env: Env) -> Self {
        env.cupti.disable_gpu_work();
        Self(env)
    }
}

impl Drop for Untraced {
    fn drop(&mut self) {
        resume_tracing(self.0);
    }
}

/// Held while tracing is resumed, so that a stop can't slip in after the check. Resource callbacks never take it.
static IS_TRACING: Mutex<bool> = Mutex::new(false);

/// Comes after tracing is switched on, and before it is switched off.
pub fn set_tracing(on: bool) {
    *IS_TRACING.lock() = on;
}

/// Switches the records of GPU work on again, unless tracing has stopped meanwhile.
pub fn resume_tracing(env: Env) {
    let is_tracing = IS_TRACING.lock();
    if *is_tracing && let Err(error) = env.cupti.enable_gpu_work() {
        notice_once(env, format!("GPU work is no longer recorded: {error}; look inside kernels in a run of its own"));
    }
}

pub fn notice_once(env: Env, text: String) {
    shared::notice_once(env.session, text);
}
