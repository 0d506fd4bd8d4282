//! Hardware counters for each picked launch.
//!
//! The SDK delivers them later, on a thread of its own. What is found must be written inside the launch call, so that
//! call's end waits for them.

use std::cell::RefCell;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::sync::{LazyLock, OnceLock};

use foldhash::HashMap;
use gpuprof_counters::amd::KERNEL_SETS;
use gpuprof_format::inspection::Inspection;
use gpuprof_format::loss::Loss;
use gpuprof_format::record::{NO_NAME, Record};
use parking_lot::Mutex;
use rocm_sys::abi::{ConfigId, ContextId, CountedDispatch, CounterRecord};
use rocm_sys::{Sdk, SetupError};

use super::super::gpus;
use super::plan::{Plan, Plans};
use super::{Mode, Pick, start_context, stop_context};
use crate::guard::in_session;
use crate::session::Session;
use crate::sources::inspect::notice_once;
use crate::sources::inspect::rounds::{Key, Round, Rounds};
use crate::thread;

const SERIALIZED: &str = "while counters= is on, rocprofiler-sdk runs every kernel alone, picked or not; \
                          take idle time and overlap from a run without it";
const TOO_SLOW: &str = "a picked kernel's counters did not come within gpu_wait=; raise that, or pick another";

/// With the kernel's time, which is NaN if the SDK has none.
type Delivery = (Vec<CounterRecord>, f64);

static PLANS: OnceLock<Plans> = OnceLock::new();
static ROUNDS: LazyLock<Mutex<Rounds<()>>> = LazyLock::new(Mutex::default);
/// By dispatch.
static AWAITED: LazyLock<Mutex<HashMap<u64, SyncSender<Delivery>>>> = LazyLock::new(Mutex::default);

struct Running {
    pick: Pick,
    plan: &'static Plan,
    key: Key,
    round: Round<()>,
    pass: usize,
    delivery: Receiver<Delivery>,
}

thread_local! {
    static RUNNING: RefCell<Option<Running>> = const { RefCell::new(None) };
}

pub struct Counters(ContextId);

impl Counters {
    pub fn configure(sdk: &'static Sdk) -> Result<Self, SetupError> {
        let (plans, context) = (Plans::new(sdk)?, sdk.create_context()?);
        PLANS.get_or_init(|| plans).counting.count_dispatches(context, choose, deliver)?;
        Ok(Self(context))
    }
}

impl Mode for Counters {
    fn start(&self, session: &'static Session) {
        notice_once(session, SERIALIZED.into());
        start_context(session, "counters", self.0);
    }

    fn stop(&self, session: &'static Session) {
        stop_context(self.0);
        let passes = gpus().iter().filter_map(|gpu| Some(PLANS.get()?.made_for(gpu)?.schedule.passes.len())).max();
        let unfinished = ROUNDS.lock().give_up();
        unfinished.tell(session, passes, "ask for fewer counters");
    }

    fn launch_ends(&self, session: &'static Session) {
        if let Some(running) = RUNNING.try_with(RefCell::take).ok().flatten() {
            finish(session, running);
        }
    }
}

/// # Safety
/// Only the SDK may call this.
unsafe extern "C" fn choose(asked: CountedDispatch, config: *mut ConfigId, _: *mut u64, _: usize) {
    if let Some(Some(chosen)) = in_session(|session| begin(session, Pick::take(asked.dispatch.id)?)) {
        // SAFETY: the SDK passes a place for it, and counts nothing if that stays zero.
        unsafe { *config = chosen };
    }
}

fn begin(session: &'static Session, pick: Pick) -> Option<ConfigId> {
    // What is found would have no call of its own to go into.
    if !RUNNING.try_with(|running| running.borrow().is_none()).ok()? {
        return None;
    }
    let plan = PLANS.get()?.make(session, pick.gpu, &session.options.inspection.counters, KERNEL_SETS)?;
    let region = thread::with(|thread| thread.site().0).unwrap_or(NO_NAME);
    let (grid, block) = (pick.dispatch.grid(), pick.dispatch.workgroup);
    let key = Key { device: pick.gpu.ordinal, kernel: pick.kernel.name, grid, block, region };
    let passes = &plan.schedule.passes;
    let round = ROUNDS.lock().take(&key).unwrap_or_else(|| Round::new(plan.metrics.counters().len(), passes.len()));
    let pass = round.next_group(0)?;
    let (sender, delivery) = mpsc::sync_channel(1);
    AWAITED.lock().insert(pick.dispatch.id, sender);
    RUNNING.set(Some(Running { pick, plan, key, round, pass, delivery }));
    Some(passes[pass].config)
}

/// # Safety
/// Only the SDK may call this.
unsafe extern "C" fn deliver(counted: CountedDispatch, records: *const CounterRecord, count: usize, _: u64, _: usize) {
    in_session(|_| {
        let sender = AWAITED.lock().remove(&counted.dispatch.id)?;
        // SAFETY: the SDK passes that many, which live during the callback.
        let records = (0..count).map(|index| unsafe { *records.add(index) }).collect();
        let elapsed = counted.end.checked_sub(counted.start).filter(|_| counted.start > 0);
        sender.try_send((records, elapsed.map_or(f64::NAN, |elapsed| elapsed as f64))).ok()
    });
}

fn finish(session: &'static Session, Running { pick, plan, key, mut round, pass, delivery }: Running) {
    let passes = plan.schedule.passes.len();
    pick.mark(Inspection::Counters, round.groups_done() + 1, passes);
    match (delivery.recv_timeout(session.options.gpu_wait), PLANS.get()) {
        (Ok((records, elapsed_ns)), Some(plans)) => {
            plan.schedule.read(&plans.counting, pass, &records, elapsed_ns, &mut round.counted);
            round.has_group[pass] = true;
        }
        _ => {
            AWAITED.lock().remove(&pick.dispatch.id);
            session.count(Loss::CounterPassesSpoiled);
            notice_once(session, TOO_SLOW.into());
        }
    }
    if round.groups_done() == passes {
        ROUNDS.lock().finish(&key);
        for (metric, reading) in plan.metrics.readings(&round.counted) {
            thread::with(|thread| thread.record_quickly(Record::KernelCounter { metric, reading }));
        }
    } else if round.has_begun() {
        let given_up = ROUNDS.lock().put(key, round);
        session.ring.count(Loss::CounterRoundsUnfinished, given_up as u64);
    }
}
