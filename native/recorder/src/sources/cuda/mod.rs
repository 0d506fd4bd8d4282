//! NVIDIA GPUs, through CUPTI. This file decides when to attach.
//!
//! Polling for CUDA's start would lose the first kernels, so `cuInit` itself calls
//! [`InitializeInjection`]. We attach once CUDA has started, recording is on and a libcupti is at hand.
//! After a stop, [`detach`] may take CUPTI out again.

mod activity;
mod allocations;
mod buffers;
mod calls;
mod detach;
mod device_wait;
mod devices;
mod inspect;
mod late;
mod tracer;
mod virtual_memory;
mod worker;

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::{Duration, Instant};

use c_abi::{libraries_loaded_so_far, loaded_libraries};
use cupti_sys::{Driver, NO_DRIVER, SetupError, locate};
use gpuprof_format::journal::{Entry, SourceState};
use gpuprof_format::loss::Loss;
use parking_lot::Mutex;
use rocm_sys::machine;

use super::{Source, inject, markers, other_injection, searching};
use crate::console::say;
use crate::exit;
use crate::guard::in_session;
use crate::memory;
use crate::session::Session;
pub use late::{LateStart, choose_cupti};

const INJECTION_VARIABLE: &str = "CUDA_INJECTION64_PATH";
/// Nsight Compute gets into a process without the variable above, but sets this one.
const NSIGHT_COMPUTE_VARIABLE: &str = "NV_COMPUTE_PROFILER_PERFWORKS_DIR";
const ONLY_WHILE_STOPPED: &str = "CUDA started only while recording was stopped";
/// DJL starts CUDA before it unpacks libcupti, so a miss is not worth a warning at once.
/// A program that ends sooner gets the cause at exit.
const WARN_AFTER: Duration = Duration::from_secs(10);
/// On top of `gpu_wait`, for CUPTI's own flushing.
const STOP_ALLOWANCE: Duration = Duration::from_secs(5);

pub static SOURCE: Cuda = Cuda {
    wanted: AtomicBool::new(false),
    searching_since: AtomicU64::new(NOT_SEARCHING),
    state: Mutex::new(State {
        recording: false,
        tracing: false,
        stopping: false,
        held_up: false,
        described: false,
        missed_allocations: false,
        warning: None,
    }),
};

const NOT_SEARCHING: u64 = u64::MAX;

pub struct Cuda {
    /// False with `gpu=off`, and under another GPU tool.
    wanted: AtomicBool,
    /// While no libcupti works, how many libraries had been loaded at the last search.
    searching_since: AtomicU64,
    /// CUPTI's callbacks never take this lock.
    state: Mutex<State>,
}

struct State {
    recording: bool,
    tracing: bool,
    /// While the worker switches tracing off, which a stop that timed out leaves it doing.
    stopping: bool,
    /// While a start waits for a detach that takes too long. The worker tries again.
    held_up: bool,
    /// Whether the devices are in the journal.
    described: bool,
    /// From a start of CUDA that was not traced, until that has been counted.
    missed_allocations: bool,
    warning: Option<Warning>,
}

enum Warning {
    Due(Instant, String),
    Given,
}

impl State {
    /// Whether CUPTI has left, or `None` if it is still leaving.
    fn call_off_detaching(&mut self, session: &Session) -> Option<bool> {
        let outcome = detach::withdraw(if self.held_up { Duration::ZERO } else { STOP_ALLOWANCE });
        if !std::mem::replace(&mut self.held_up, outcome.is_err()) && self.held_up {
            session
                .notice("CUPTI is slow to detach, so GPU work is missing until it has; detach=off avoids this".into());
        }
        outcome.ok()
    }
}

fn report(session: &Session, on: bool, detail: String) {
    session.note(Entry::Source(SourceState { name: "cuda".into(), gpu: true, on, detail }));
}

fn warn(cause: &str) {
    say(format_args!("GPU work is not recorded: {cause}"));
}

/// The driver's entry point into an injection library.
#[unsafe(no_mangle)]
pub extern "C" fn InitializeInjection() -> i32 {
    in_session(|session| SOURCE.cuda_started(session));
    1
}

impl Cuda {
    fn cuda_started(&'static self, session: &'static Session) {
        let mut state = self.state.lock();
        if !self.wanted.load(Ordering::Relaxed) || worker::is_running() {
            return;
        }
        if let Err(error) = worker::spawn(move || self.tick(session)) {
            return report(session, false, format!("a thread could not start: {error}; raise the limit"));
        }
        report(session, false, ONLY_WHILE_STOPPED.into());
        self.trace_if_ready(&mut state, session);
        state.missed_allocations = !state.tracing && memory::is_on(session);
    }

    fn trace_if_ready(&self, state: &mut State, session: &Session) {
        // `sync=on` must see each context and each graph capture begin.
        let must_listen = session.options.sync && tracer::cupti().is_none();
        if !worker::is_running() || !(state.recording || must_listen) || state.tracing || state.stopping {
            return;
        }
        worker::wake();
        let Some(has_left) = state.call_off_detaching(session) else { return };
        let loaded_before = loaded_libraries();
        let result = match (tracer::cupti(), Driver::open()) {
            (Some(cupti), _) if has_left => tracer::attach_again(cupti, session),
            (Some(cupti), _) => tracer::enable(cupti),
            (None, Ok(driver)) => {
                let attach = |cupti| tracer::attach(cupti, session, state.recording);
                locate::first_working(late::cupti_path(session).as_deref(), &driver, attach)
                    .inspect(|()| exit::finish_at_exit())
            }
            (None, Err(_)) => return report(session, false, NO_DRIVER.into()),
        };
        state.tracing = result.is_ok() && state.recording;
        let search_on = !matches!(result, Ok(()) | Err(SetupError::Taken | SetupError::Denied(_)));
        let since = match libraries_loaded_so_far() {
            _ if !search_on => NOT_SEARCHING,
            // A library that came during the search may have been missed, so the next look searches again.
            _ if loaded_libraries() != loaded_before => 0,
            count => count,
        };
        if (self.searching_since.swap(since, Ordering::Relaxed) != NOT_SEARCHING) != search_on {
            searching(search_on);
        }
        match (result, tracer::cupti()) {
            (Ok(()), _) if !state.tracing => {
                state.warning = None;
                detach::listens(session);
                report(session, false, ONLY_WHILE_STOPPED.into());
            }
            (Ok(()), Some(cupti)) => {
                if std::mem::take(&mut state.missed_allocations) {
                    session.count(Loss::EarlierAllocations);
                }
                if state.warning.take().is_some() {
                    let text = "CUPTI became available after CUDA had started; any GPU work before that is missing";
                    session.note(Entry::Notice(text.into()));
                }
                detach::started(session);
                report(session, true, cupti.describe());
            }
            (Ok(()), None) => {}
            (Err(error), _) => {
                state.warning.get_or_insert_with(|| Warning::Due(Instant::now() + WARN_AFTER, error.to_string()));
                report(session, false, error.to_string());
            }
        }
    }

    /// True if there will be more to do.
    fn tick(&self, session: &'static Session) -> bool {
        // For a program with no regions that loads libraries through JNA or the foreign function API.
        super::look_for_libraries();
        self.describe_devices(session);
        let mut state = self.state.lock();
        if let Some(Warning::Due(time, cause)) = &state.warning
            && *time <= Instant::now()
        {
            warn(cause);
            state.warning = Some(Warning::Given);
        }
        if state.held_up {
            self.trace_if_ready(&mut state, session);
        }
        if let Some(cupti) = tracer::cupti().filter(|_| !state.tracing && !state.stopping) {
            detach::tick(cupti, session);
        }
        let is_waiting = matches!(state.warning, Some(Warning::Due(..))) || !state.described;
        let (tracing, goes_on) = (state.tracing, state.recording || is_waiting || markers::operators_go_out());
        drop(state);
        if let Some(cupti) = tracer::cupti().filter(|_| tracing) {
            tracer::keep_up(cupti, session);
            inspect::tick();
        }
        goes_on
    }

    /// On the worker, because the driver answers only after `cuInit` has returned.
    fn describe_devices(&self, session: &Session) {
        let due = |state: &State| !state.described && self.wanted.load(Ordering::Relaxed);
        if due(&self.state.lock()) && Driver::open().is_ok_and(|driver| devices::describe(&driver, session).is_ok()) {
            self.state.lock().described = true;
        }
    }
}

impl Source for Cuda {
    fn prepare(&self, session: &'static Session) {
        if session.options.rocm {
            return;
        }
        let nsight_compute = std::env::var_os(NSIGHT_COMPUTE_VARIABLE).map(|_| "Nsight Compute".into());
        let detail = match other_injection(INJECTION_VARIABLE, session).or(nsight_compute) {
            _ if !session.options.gpu => "gpu=off is set".into(),
            Some(tool) => format!("another GPU tool is attached ({tool}); run without it to record GPU work"),
            None => {
                self.wanted.store(true, Ordering::Relaxed);
                detach::prepare(session);
                inject(INJECTION_VARIABLE, session);
                "the program did not start CUDA, or found no GPU; `gpuprof doctor` checks this machine".into()
            }
        };
        report(session, false, detail);
    }

    fn start(&self, session: &'static Session) {
        let mut state = self.state.lock();
        state.recording = true;
        self.trace_if_ready(&mut state, session);
    }

    fn await_device(&self, session: &'static Session) {
        device_wait::wait(session);
    }

    fn flush(&self, session: &'static Session) {
        let Some(cupti) = tracer::cupti().filter(|_| self.state.lock().tracing) else { return };
        let deadline = Instant::now() + session.options.gpu_wait;
        // One flush a job, so that a stop never queues behind this wait.
        let flush = move || {
            SOURCE.describe_devices(session);
            detach::unless_leaving(|| tracer::flush(cupti));
        };
        buffers::flush_until_back(deadline, || worker::run(STOP_ALLOWANCE, flush));
        if session.options.inspection.is_on() {
            worker::run(STOP_ALLOWANCE, inspect::tick);
        }
    }

    fn stop(&self, session: &'static Session) {
        let mut state = self.state.lock();
        state.recording = false;
        let traced = tracer::cupti().filter(|_| std::mem::take(&mut state.tracing));
        if !worker::is_running() {
            return;
        }
        state.stopping = true;
        drop(state);
        let wait = session.options.gpu_wait;
        let finish = move || {
            SOURCE.describe_devices(session);
            traced.inspect(|cupti| detach::stopped(cupti, tracer::disable(cupti, wait), session));
            let mut state = SOURCE.state.lock();
            state.stopping = false;
            SOURCE.trace_if_ready(&mut state, session);
        };
        if !worker::run(wait + STOP_ALLOWANCE, finish) {
            session.notice("CUPTI did not answer in time when recording stopped; the last GPU work is missing".into());
        }
    }

    fn close(&self, session: &'static Session) {
        // Looked for only now: loading the driver in premain would cost start-up time, and could
        // take the place of a copy that the program ships.
        let wanted = self.wanted.swap(false, Ordering::Relaxed);
        // The libraries' teardown must not meet a detach.
        let _ = detach::withdraw(STOP_ALLOWANCE);
        inspect::close();
        let mut state = self.state.lock();
        if wanted && !worker::is_running() && Driver::open().is_err() {
            // On an AMD machine, that has been said at the start.
            let is_amd = machine::is_amd();
            report(session, false, if is_amd { machine::ASK_FOR_ROCM } else { NO_DRIVER }.into());
            state.warning = (!is_amd).then(|| Warning::Due(Instant::now(), NO_DRIVER.into()));
        }
        let summary_tells = session.options.export && session.options.summary;
        if let Some(Warning::Due(_, cause)) = state.warning.take().filter(|_| !summary_tells) {
            warn(&cause);
        }
    }

    fn libraries_changed(&self, session: &'static Session) {
        let since = self.searching_since.load(Ordering::Relaxed);
        if since != NOT_SEARCHING && since != libraries_loaded_so_far() {
            self.trace_if_ready(&mut self.state.lock(), session);
        }
    }
}
