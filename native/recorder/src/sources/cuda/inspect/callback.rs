//! CUPTI's callback when a mode is on: that of plain tracing, with the modes' hooks inside the call.

use std::cell::{Cell, RefCell};
use std::ffi::c_void;
use std::time::Duration;

use cupti_sys::abi;
use gpuprof_format::loss::Loss;
use gpuprof_format::record::CallKind;

use super::gate::{self, Pass, Pick};
use super::launch::Shape;
use super::{Context, Ending, Env, Launch, Mode, Module, picks, vendor};
use crate::guard::in_session;
use crate::sources::cuda::calls as tracing;

thread_local! {
    static IN_HOOK: Cell<bool> = const { Cell::new(false) };
    /// The outermost call that has entered, by its callback id and its correlation id.
    static OPEN: RefCell<Option<((u32, u32), Held)>> = const { RefCell::new(None) };
}

enum Held {
    Pass(#[expect(dead_code, reason = "held for its drop")] Pass),
    Pick(Pick, Launch, &'static dyn Mode),
}

/// Runs `hook` unless one is running on this thread.
pub fn as_hook(hook: impl FnOnce(Env)) {
    if !IN_HOOK.replace(true) {
        in_session(|session| Env::of(session).map(hook));
        IN_HOOK.set(false);
    }
}

/// # Safety
/// Only CUPTI may call this.
pub unsafe extern "C" fn on_call(user: *mut c_void, domain: u32, id: u32, data: *const abi::CallbackData) {
    if data.is_null() {
        return;
    }
    // SAFETY: each domain has its type of `data`.
    unsafe {
        match domain {
            abi::DOMAIN_DRIVER_API if IN_HOOK.get() => {}
            abi::DOMAIN_DRIVER_API if (*data).site == abi::SITE_ENTER => {
                tracing::on_call(user, domain, id, data);
                as_hook(|env| enter(env, id, &*data));
            }
            abi::DOMAIN_DRIVER_API => {
                as_hook(|env| leave(env, id, &*data));
                tracing::on_call(user, domain, id, data);
            }
            abi::DOMAIN_RESOURCE => {
                // A mode's own calls may load the kernel's module, so these come inside a hook too.
                let was_in_hook = IN_HOOK.replace(false);
                as_hook(|env| on_resource(env, id, &*data.cast()));
                IN_HOOK.set(was_in_hook);
                tracing::on_call(user, domain, id, data);
            }
            _ => {}
        }
    }
}

/// # Safety
/// `handle` is null or alive.
unsafe fn context_of(env: Env, handle: *mut c_void) -> Option<Context> {
    if handle.is_null() {
        return None;
    }
    // SAFETY: the caller's promise.
    let device = unsafe { env.cupti.device_of(handle) }?;
    Some(Context { address: handle as usize, device })
}

/// # Safety
/// `data` is that of a running callback for `id`.
unsafe fn on_resource(env: Env, id: u32, data: &abi::ResourceData) {
    // SAFETY: the caller's promise.
    let context = unsafe { context_of(env, data.context) };
    if let (abi::CONTEXT_DESTROY_STARTING, Some(context)) = (id, context) {
        env.modes().for_each(|mode| mode.context_destroying(env, context));
    } else if matches!(id, abi::MODULE_LOADED | abi::MODULE_PROFILED | abi::MODULE_UNLOAD_STARTING) {
        // SAFETY: for these the descriptor is null or a module's, whose code is null or lives during the callback.
        let module = unsafe {
            let Some(it) = data.descriptor.cast::<abi::ModuleData>().as_ref().filter(|it| !it.code.is_null()) else {
                return;
            };
            Module { context, id: it.id, code: std::slice::from_raw_parts(it.code, it.bytes) }
        };
        for mode in env.modes() {
            if id != abi::MODULE_UNLOAD_STARTING {
                mode.module_loaded(env, &module)
            } else {
                mode.module_unloading(env, &module)
            }
        }
    }
}

/// # Safety
/// `data` is that of a running callback for `id`.
unsafe fn enter(env: Env, id: u32, data: &abi::CallbackData) {
    let Some(kind) = tracing::kind_of(id).filter(|&kind| kind.queues_work() || kind == CallKind::BeginCapture) else {
        return;
    };
    // A call inside another would wait for its own thread.
    if OPEN.try_with(|open| open.borrow().is_some()).unwrap_or(true) {
        return;
    }
    if kind == CallKind::BeginCapture {
        gate::begin_capture();
    }
    let mut held = Held::Pass(gate::pass());
    if kind.queues_work()
        && env.session.capture.current().is_some()
        // SAFETY: the caller's promise.
        && let Some(context) = unsafe { context_of(env, data.context) }
    {
        // SAFETY: the caller's promise.
        let shape = unsafe { Shape::read(id, data) };
        let is_launch = matches!(kind, CallKind::Launch | CallKind::GraphLaunch);
        if let Some(_no_captures) = gate::hold_off_captures(Duration::ZERO) {
            // SAFETY: the stream is the one that the program is passing to the driver.
            if shape.is_some_and(|shape| vendor::contexts().is_ok_and(|it| unsafe { it.is_capturing(shape.stream) })) {
                gate::adopt_capture();
            } else {
                env.modes().for_each(|mode| mode.device_used(env, context.device));
                env.modes().filter(|_| is_launch).for_each(|mode| mode.context_used(env, context));
            }
        }
        if let Some(shape) = shape.filter(|_| env.modes().any(|mode| mode.takes_picks(env.options())))
            // SAFETY: the caller's promise.
            && let Some(launch) = unsafe { Launch::read(env, data, shape, context) }
            && picks::takes(env.session, launch.kernel)
            && env.modes().any(|mode| mode.wants(env, &launch))
        {
            drop(held);
            held = pick(env, launch);
        }
    }
    let _ = OPEN.try_with(|open| open.replace(Some(((id, data.correlation), held))));
}

fn pick(env: Env, launch: Launch) -> Held {
    match gate::pick() {
        // A stop that came during the wait has not waited for this pick.
        Some(_) if env.session.capture.current().is_none() => {}
        Some(pick) => {
            if let Some(mode) = env.modes().find(|mode| mode.wants(env, &launch) && mode.before_pick(env, &launch)) {
                return Held::Pick(pick, launch, mode);
            }
        }
        None => env.session.count(Loss::PicksSkipped),
    }
    Held::Pass(gate::pass())
}

/// # Safety
/// `data` is that of a running callback for `id`.
unsafe fn leave(env: Env, id: u32, data: &abi::CallbackData) {
    // SAFETY: on the way out, this is null or points at the call's CUresult.
    let result = unsafe { data.return_value.as_ref() }.copied().unwrap_or(0);
    match tracing::kind_of(id) {
        Some(CallKind::BeginCapture) if result != 0 => gate::end_capture(),
        Some(CallKind::EndCapture) if !abi::CAPTURE_NOT_ENDED.contains(&result) => gate::end_capture(),
        _ => {}
    }
    let held = OPEN.try_with(|open| open.borrow_mut().take_if(|(call, _)| *call == (id, data.correlation)));
    if let Ok(Some((_, Held::Pick(pick, launch, mode)))) = held {
        mode.after_pick(env, &launch, &Ending { result, pick: &pick });
    }
}
