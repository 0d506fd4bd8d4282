//! Counters of a whole device, sampled over time.
//!
//! The SDK counts from a context's start, and works its own metrics out from those totals. So each sample is a start, a
//! reading and a stop, and the moments between two samples are not counted.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::JoinHandle;

use gpuprof_counters::amd::DEVICE_SETS;
use gpuprof_format::inspection::Reading;
use gpuprof_options::POWER_SET;
use parking_lot::Mutex;
use rocm_sys::abi::{AgentId, ContextId, SetConfig};
use rocm_sys::{Gpu, Sdk, SdkError, SetupError};

use super::super::{gpu_of, gpus, tracer};
use super::plan::{Plan, Plans};
use super::{Mode, say_off};
use crate::clock;
use crate::guard::{in_session, spawn};
use crate::session::Session;
use crate::sources::inspect::{notice_once, write_device_counter};

/// The sets that `device_counters=on` asks for, and that the SDK has nothing for.
const NOT_ON_AMD: [&str; 2] = ["pcie", POWER_SET];

static PLANS: OnceLock<Plans> = OnceLock::new();
/// The SDK aborts the process if two threads start such contexts at once.
static SWITCHING: Mutex<()> = Mutex::new(());

thread_local! {
    /// The pass that this sampler's next start is for.
    static PASS: Cell<usize> = const { Cell::new(0) };
}

/// Dropping the sender ends the thread.
type Sampler = (Sender<()>, JoinHandle<()>);

struct Device {
    context: ContextId,
    /// A GPU that the program leaves alone may be somebody else's, so its counters are too.
    is_used: AtomicBool,
}

pub struct DeviceCounters {
    /// By ordinal.
    devices: Vec<Device>,
    /// By ordinal, from a start to its stop.
    samplers: Mutex<Option<BTreeMap<u32, Sampler>>>,
}

impl DeviceCounters {
    pub fn configure(sdk: &'static Sdk) -> Result<Self, SetupError> {
        let plans = Plans::new(sdk)?;
        let counting = &PLANS.get_or_init(|| plans).counting;
        let device_of = |gpu: &Gpu| {
            let context = sdk.create_context()?;
            counting.count_device(context, gpu.agent, choose).map(|()| Device { context, is_used: false.into() })
        };
        Ok(Self { devices: gpus().iter().map(device_of).collect::<Result<_, _>>()?, samplers: Mutex::default() })
    }

    fn sample_those_in_use(&self, session: &'static Session) {
        let Some(samplers) = &mut *self.samplers.lock() else { return };
        for (gpu, &Device { context, ref is_used }) in gpus().iter().zip(&self.devices) {
            if !is_used.load(Ordering::Relaxed) || samplers.contains_key(&gpu.ordinal) {
                continue;
            }
            let (running, stopped) = mpsc::channel();
            match spawn("gpuprof-device", move |session| sample(session, gpu, context, &stopped)) {
                Ok(thread) => _ = samplers.insert(gpu.ordinal, (running, thread)),
                Err(cause) => notice_once(session, format!("GPU {} is not sampled: {cause}", gpu.ordinal)),
            }
        }
    }
}

impl Mode for DeviceCounters {
    fn start(&self, session: &'static Session) {
        self.samplers.lock().get_or_insert_default();
        self.sample_those_in_use(session);
    }

    fn device_used(&self, session: &'static Session, gpu: &'static Gpu) {
        let is_used = &self.devices[gpu.ordinal as usize].is_used;
        if !is_used.load(Ordering::Relaxed) && !is_used.swap(true, Ordering::Relaxed) {
            self.sample_those_in_use(session);
        }
    }

    fn stop(&self, _: &'static Session) {
        let samplers = self.samplers.lock().take().unwrap_or_default();
        let threads: Vec<_> = samplers.into_values().map(|(_, thread)| thread).collect();
        threads.into_iter().for_each(|thread| _ = thread.join());
    }
}

/// # Safety
/// Only the SDK may call this.
unsafe extern "C" fn choose(context: ContextId, agent: AgentId, set: SetConfig, _: usize) {
    let chosen = |_| Some(PLANS.get()?.made_for(gpu_of(agent)?)?.schedule.passes[PASS.get()].config);
    if let Some(Some(config)) = in_session(chosen) {
        // SAFETY: this is the moment for which the SDK lends the function.
        unsafe { set(context, config) };
    }
}

fn plan_for(session: &Session, plans: &'static Plans, gpu: &Gpu) -> Option<&'static Plan> {
    let asked_for = &session.options.inspection.device_counters;
    if asked_for.iter().any(|name| name == NOT_ON_AMD[0]) {
        notice_once(session, format!("rocprofiler-sdk has no counters for {}, so it is left out", NOT_ON_AMD[0]));
    }
    let list: Vec<_> = asked_for.iter().filter(|name| !NOT_ON_AMD.contains(&name.as_str())).cloned().collect();
    plans.make(session, gpu, &list, DEVICE_SETS)
}

fn sample(session: &'static Session, gpu: &'static Gpu, context: ContextId, stopped: &Receiver<()>) {
    let Some(plan) = PLANS.get().and_then(|plans| plan_for(session, plans, gpu)) else { return };
    if let Err(error) = sample_until_stopped(session, gpu, plan, context, stopped) {
        say_off(session, "device_counters", &error);
    }
}

/// Counters that don't fit together take turns.
fn sample_until_stopped(
    session: &'static Session,
    gpu: &Gpu,
    plan: &Plan,
    context: ContextId,
    stopped: &Receiver<()>,
) -> Result<(), SdkError> {
    let mut records = Vec::new();
    for pass in (0..plan.schedule.passes.len()).cycle() {
        let (Some(tracer), Some(plans)) = (tracer(), PLANS.get()) else { break };
        PASS.set(pass);
        let switch = |call: fn(&Sdk, ContextId) -> Result<(), SdkError>| {
            let _alone = SWITCHING.lock();
            call(tracer.sdk, context)
        };
        switch(Sdk::start).inspect_err(|_| _ = switch(Sdk::stop))?;
        let began = clock::now();
        let is_last = stopped.recv_timeout(session.options.inspection.device_period) != Err(RecvTimeoutError::Timeout);
        // The hardware is read at once. The rest of the call is the SDK's decoding.
        let time = began..clock::now();
        plans.counting.sample(context, &mut records).and(switch(Sdk::stop))?;
        let mut counted = vec![f64::NAN; plan.metrics.counters().len()];
        plan.schedule.read(&plans.counting, pass, &records, (time.end - time.start) as f64, &mut counted);
        let has_turn = |(_, reading): &(_, Reading)| plan.schedule.passes.len() == 1 || reading.value().is_some();
        for (metric, reading) in plan.metrics.readings(&counted).filter(has_turn) {
            write_device_counter(session, gpu.ordinal, &time, metric, reading);
        }
        if is_last {
            break;
        }
    }
    Ok(())
}
