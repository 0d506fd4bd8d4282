//! `sync=on` at a start. The work that is queued then was not traced, so only `cuCtxSynchronize` can wait for it.
//!
//! That call spoils any graph capture in its context, and nothing tells whether there is one. So it is made only in
//! contexts that have been watched since their creation, while no graph is captured, and new captures wait for it.

use std::ffi::c_void;
use std::time::{Duration, Instant};

use cupti_sys::{Contexts, Cupti, abi, calls as driver_calls};
use gpuprof_format::loss::Loss;
use gpuprof_format::record::CallKind;
use parking_lot::{Condvar, Mutex, MutexGuard};

use super::{calls, inspect, worker};
use crate::guard::{in_session, spawn};
use crate::session::Session;

/// The most that a graph capture or the end of a context is held up.
const LONGEST_HOLD: Duration = Duration::from_secs(10);

static STATE: Mutex<State> = Mutex::new(State { contexts: Vec::new(), graph_captures: 0, waiter: Waiter::None });
static CHANGED: Condvar = Condvar::new();

struct State {
    /// The addresses of the live ones.
    contexts: Vec<usize>,
    graph_captures: u32,
    waiter: Waiter,
}

/// There is one at most, however many starts give up on it.
#[derive(PartialEq)]
enum Waiter {
    None,
    Running,
    InDriver,
}

/// The calls that must be heard of for as long as the process lives.
fn follows(id: u32) -> bool {
    matches!(calls::kind_of(id), Some(CallKind::BeginCapture | CallKind::EndCapture))
}

pub fn watch(cupti: &Cupti, session: &Session) {
    if !session.options.sync {
        return;
    }
    for &(_, id) in driver_calls::CAPTURE_BEGINS.iter().chain(driver_calls::CAPTURE_ENDS) {
        // An older CUPTI refuses the ids of calls that its driver doesn't have.
        let _ = cupti.set_callback(abi::DOMAIN_DRIVER_API, id, true);
    }
    if cupti.set_callback(abi::DOMAIN_RESOURCE, abi::CONTEXT_DESTROY_STARTING, true).is_ok() {
        let _ = cupti.set_callback(abi::DOMAIN_RESOURCE, abi::CONTEXT_CREATED, true);
    }
}

/// Wraps the usual callback, so that it costs nothing without `sync=on`.
///
/// # Safety
/// Only CUPTI may call this.
pub unsafe extern "C" fn on_call(user: *mut c_void, domain: u32, id: u32, data: *const abi::CallbackData) {
    let inspects = in_session(|session| {
        // SAFETY: each domain has its type of `data`.
        unsafe {
            match domain {
                _ if data.is_null() => {}
                abi::DOMAIN_DRIVER_API if follows(id) => on_capture_call(id, &*data),
                abi::DOMAIN_RESOURCE => on_resource(id, (*data.cast::<abi::ResourceData>()).context as usize),
                _ => {}
            }
        }
        session.options.inspection.is_on()
    });
    let usual = if inspects == Some(true) { inspect::on_call } else { calls::on_call };
    // SAFETY: these are CUPTI's own arguments.
    unsafe { usual(user, domain, id, data) };
}

fn state_once_out_of_driver() -> MutexGuard<'static, State> {
    let mut state = STATE.lock();
    CHANGED.wait_while_for(&mut state, |state| state.waiter == Waiter::InDriver, LONGEST_HOLD);
    state
}

fn on_resource(id: u32, context: usize) {
    match id {
        abi::CONTEXT_CREATED => STATE.lock().contexts.push(context),
        abi::CONTEXT_DESTROY_STARTING => state_once_out_of_driver().contexts.retain(|&live| live != context),
        _ => {}
    }
}

/// # Safety
/// `data` is that of a running callback.
unsafe fn on_capture_call(id: u32, data: &abi::CallbackData) {
    let begins = calls::kind_of(id) == Some(CallKind::BeginCapture);
    if data.site == abi::SITE_ENTER {
        if begins {
            state_once_out_of_driver().graph_captures += 1;
        }
        return;
    }
    // SAFETY: on the way out, this is null or points at the call's CUresult.
    let result = unsafe { data.return_value.as_ref() }.copied().unwrap_or(0);
    let is_over = if begins { result != 0 } else { !abi::CAPTURE_NOT_ENDED.contains(&result) };
    if is_over {
        let mut state = STATE.lock();
        state.graph_captures = state.graph_captures.saturating_sub(1);
    }
}

/// Returns once the devices have done what is queued, or `gpu_wait` has passed.
pub fn wait(session: &'static Session) {
    let deadline = Instant::now() + session.options.gpu_wait;
    let is_done = |state: &mut MutexGuard<'_, State>| {
        !CHANGED.wait_while_until(state, |state| state.waiter != Waiter::None, deadline).timed_out()
    };
    let mut state = STATE.lock();
    if state.contexts.is_empty() {
        // After an attach, the program's contexts are older than the watch.
        if session.installation.attachment.is_some() && worker::is_running() {
            session.count(Loss::SyncSkipped);
        }
        return;
    }
    // The call may never return, and the thread of a start may have a context or a capture of its own.
    if is_done(&mut state) && spawn("gpuprof-sync", synchronize_all).is_ok() {
        state.waiter = Waiter::Running;
        if is_done(&mut state) {
            return;
        }
    }
    session.count(Loss::SyncSkipped);
}

fn synchronize_all(session: &Session) {
    let driver = Contexts::open().ok();
    let mut state = STATE.lock();
    for context in state.contexts.clone() {
        let Some(driver) = driver.as_ref().filter(|_| state.graph_captures == 0) else {
            session.count(Loss::SyncSkipped);
            break;
        };
        if state.contexts.contains(&context) {
            state.waiter = Waiter::InDriver;
            // SAFETY: its destruction waits for this. An error is the program's own, and stays for it to see.
            let synchronize = || unsafe { driver.with_current(context as _, || driver.synchronize()) };
            let _ = MutexGuard::unlocked(&mut state, synchronize);
        }
    }
    state.waiter = Waiter::None;
    CHANGED.notify_all();
}
