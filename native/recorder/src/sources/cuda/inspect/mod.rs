//! The opt-in ways of looking inside kernels and at the whole device.
//!
//! They have a callback of their own, so that plain tracing pays nothing for them.

mod callback;
mod code;
mod constants;
mod counters;
mod device;
mod gate;
mod instructions;
mod launch;
mod pc;
mod vendor;

use std::ffi::c_void;
use std::sync::OnceLock;
use std::time::Instant;

use cupti_sys::{Cupti, abi};
use gpuprof_options::Inspection;

use crate::session::Session;
use crate::sources::inspect::picks;
pub use callback::on_call;
pub use gate::between_picks;
pub use launch::Launch;

/// Hooks of the program's threads run inside a CUPTI callback. Driver calls that they make are not recorded.
pub trait Mode: Sync {
    fn is_asked_for(&self, options: &Inspection) -> bool;
    /// Whether it looks into single launches.
    fn takes_picks(&self, _options: &Inspection) -> bool {
        false
    }
    /// Tracing has started. This may be inside `cuInit`, where the driver answers nothing yet.
    fn start(&self, _env: Env) {}
    /// Before each launch, copy or memset, on its thread, unless a graph is being captured.
    fn device_used(&self, _env: Env, _device: u32) {}
    /// Before each launch of a kernel or a graph, on its thread, unless a graph is being captured. None begins meanwhile.
    fn context_used(&self, _env: Env, _context: Context) {}
    /// Whether it has a use for this picked launch. A pick holds up other threads, so it is taken only then.
    /// A graph may be being captured.
    fn wants(&self, _env: Env, _launch: &Launch) -> bool {
        false
    }
    /// No other thread queues GPU work from here to `after_pick`, which comes only if this returns true.
    /// The first mode that takes a launch has it alone.
    fn before_pick(&self, _env: Env, _launch: &Launch) -> bool {
        false
    }
    fn after_pick(&self, _env: Env, _launch: &Launch, _ending: &Ending<'_>) {}
    /// A module may be told of more than once. These come while recording is stopped as well.
    fn module_loaded(&self, _env: Env, _module: &Module<'_>) {}
    fn module_unloading(&self, _env: Env, _module: &Module<'_>) {}
    fn context_destroying(&self, _env: Env, _context: Context) {}
    /// On the recorder's thread, about four times a second while tracing, and before a report.
    fn tick(&self, _env: Env) {}
    /// On the recorder's thread, once the queued GPU work has been waited for. No pick is running, unless one is stuck.
    fn stop(&self, _env: Env) {}
}

static MODES: [&dyn Mode; 5] =
    [&code::CodeObjects, &instructions::InstructionCounts, &pc::PcSampling, &counters::Counters, &device::MODE];

#[derive(Clone, Copy)]
pub struct Env {
    pub session: &'static Session,
    pub cupti: &'static Cupti,
}

/// A context that is alive during the hook.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Context {
    address: usize,
    pub device: u32,
}

pub struct Module<'a> {
    pub context: Option<Context>,
    pub id: u32,
    pub code: &'a [u8],
}

pub struct Ending<'a> {
    result: u32,
    pick: &'a gate::Pick,
}

impl Ending<'_> {
    /// False if the driver refused the launch.
    pub fn launched(&self) -> bool {
        self.result == 0
    }

    /// Whether another thread has tired of waiting and queued work, so that what was measured is not this kernel's
    /// alone. Ask once the kernel has ended.
    pub fn was_disturbed(&self) -> bool {
        self.pick.was_disturbed()
    }
}

impl Context {
    pub fn handle(self) -> *mut c_void {
        self.address as *mut c_void
    }
}

impl Env {
    pub fn options(self) -> &'static Inspection {
        &self.session.options.inspection
    }

    fn modes(self) -> impl Iterator<Item = &'static dyn Mode> {
        static ASKED_FOR: OnceLock<Vec<&dyn Mode>> = OnceLock::new();
        let asked_for = || MODES.into_iter().filter(|mode| mode.is_asked_for(self.options())).collect();
        ASKED_FOR.get_or_init(asked_for).iter().copied()
    }

    fn of(session: &'static Session) -> Option<Self> {
        Some(Self { session, cupti: super::tracer::cupti().filter(|_| session.options.inspection.is_on())? })
    }
}

pub fn start() {
    callback::as_hook(|env| {
        vendor::set_tracing(true);
        env.modes().for_each(|mode| mode.start(env));
        for id in [abi::MODULE_LOADED, abi::MODULE_PROFILED, abi::MODULE_UNLOAD_STARTING, abi::CONTEXT_DESTROY_STARTING]
        {
            let _ = env.cupti.set_callback(abi::DOMAIN_RESOURCE, id, true);
        }
    });
}

pub fn tick() {
    callback::as_hook(|env| env.modes().for_each(|mode| mode.tick(env)));
}

/// Lets a running pick end. No other begins, since recording has stopped.
pub fn stop(deadline: Instant) {
    callback::as_hook(|env| {
        gate::wait_for_pick(deadline);
        env.modes().for_each(|mode| mode.stop(env));
        vendor::set_tracing(false);
    });
}

pub fn close() {
    callback::as_hook(|env| picks::tell_of_miss(env.session));
}
