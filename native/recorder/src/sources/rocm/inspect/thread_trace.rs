//! The thread trace of each picked launch: the raw data of its shader engines, for AMD's decoder.

use std::sync::{Once, OnceLock};

use gpuprof_format::inspection::Inspection;
use gpuprof_format::loss::Loss;
use parking_lot::{Condvar, Mutex};
use rocm_sys::abi::{self, AgentId, ContextId, Correlation};
use rocm_sys::{Sdk, SetupError, ShaderData, trace_threads, word_for};

use super::super::gpus;
use super::results::Results;
use super::{LoadedCode, Mode, Pick, start_context};
use crate::guard::in_session;
use crate::session::Session;

static RESULTS: OnceLock<Mutex<Results>> = OnceLock::new();
/// Told of each engine's data.
static DELIVERED: Condvar = Condvar::new();

pub struct ThreadTrace {
    context: ContextId,
    started: Once,
}

impl ThreadTrace {
    pub fn configure(sdk: &'static Sdk, session: &'static Session) -> Result<Self, SetupError> {
        let context = sdk.create_context()?;
        let options = &session.options.inspection.thread_trace;
        let parameters = [
            (abi::TRACE_UNIT, options.compute_unit.into()),
            (abi::TRACE_ENGINES, options.engines.into()),
            (abi::TRACE_BUFFER, options.buffer_bytes),
        ];
        gpus().iter().try_for_each(|gpu| trace_threads(sdk, (context, gpu.agent), &parameters, choose, receive))?;
        RESULTS.get_or_init(|| Mutex::new(Results::new(session)));
        Ok(Self { context, started: Once::new() })
    }
}

impl Mode for ThreadTrace {
    /// The context is never stopped, which would discard a trace that is on its way. Outside a capture nothing is picked.
    fn start(&self, session: &'static Session) {
        self.started.call_once(|| start_context(session, "thread_trace", self.context));
    }

    /// A kernel's data comes just after the news of its end.
    fn stop(&self, session: &'static Session) {
        let Some(mut results) = RESULTS.get().map(Mutex::lock) else { return };
        let wait = session.options.gpu_wait.min(super::super::STOP_ALLOWANCE / 2);
        DELIVERED.wait_while_for(&mut results, |results| results.is_awaiting_data(), wait);
        results.give_up_waiting();
    }

    fn code_loaded(&self, _: &'static Session, code: &LoadedCode<'_>) {
        RESULTS.get().inspect(|results| results.lock().set_aside(code));
    }

    fn code_forgotten(&self, id: u64) {
        RESULTS.get().inspect(|results| results.lock().forget(id));
    }
}

/// # Safety
/// Only the SDK may call this.
unsafe extern "C" fn choose(
    _: AgentId,
    _: u64,
    _: Correlation,
    _: u64,
    dispatch: u64,
    _: usize,
    word: *mut u64,
) -> u32 {
    let take = |session: &'static Session| {
        let pick = Pick::take(dispatch)?;
        if !RESULTS.get()?.lock().expect(&pick) {
            session.count(Loss::ThreadTracesRefused);
            return None;
        }
        pick.mark(Inspection::ThreadTrace, 1, 1);
        // SAFETY: the SDK passes a word to keep for the data's callback.
        unsafe { *word = word_for(dispatch) };
        Some(abi::TRACE_TAKE)
    };
    in_session(take).flatten().unwrap_or(abi::TRACE_SKIP)
}

fn receive(data: ShaderData<'_>) {
    in_session(|_| RESULTS.get().inspect(|results| results.lock().add_trace(&data)));
    DELIVERED.notify_all();
}
