//! Hardware counters for each picked launch.
//!
//! Counting starts at a launch's entry and stops at its exit, so other launches run as they would.

mod idle_sessions;
mod plan;

use std::sync::LazyLock;

use cupti_sys::profiler::{CounterData, Passes, RangeSession};
use gpuprof_counters::Schedule;
use gpuprof_format::inspection::Inspection;
use gpuprof_format::loss::Loss;
use gpuprof_format::record::{NO_NAME, Record};
use parking_lot::Mutex;

use super::vendor::{Untraced, notice_once, synchronize};
use super::{Context, Ending, Env, Launch, Mode};
use crate::sources::inspect::rounds::{self, Carried, Key};
use idle_sessions::IdleSession;
use plan::Plan;

type Round = rounds::Round<CounterData>;
type Rounds = rounds::Rounds<CounterData>;

impl Carried for CounterData {
    fn bytes(&self) -> usize {
        Self::bytes(self)
    }
}

type Failure = Box<dyn std::error::Error>;

/// No lock is held across a call of CUPTI.
static ROUNDS: LazyLock<Mutex<Rounds>> = LazyLock::new(Mutex::default);
static RUNNING: Mutex<Option<Running>> = Mutex::new(None);

pub struct Counters;

/// The pass of the launch that is picked now.
struct Running {
    plan: &'static Plan,
    schedule: &'static Schedule,
    round: Round,
    group: usize,
    session: RangeSession,
    untraced: Untraced,
}

impl Mode for Counters {
    fn is_asked_for(&self, options: &gpuprof_options::Inspection) -> bool {
        !options.counters.is_empty()
    }

    fn takes_picks(&self, _: &gpuprof_options::Inspection) -> bool {
        true
    }

    /// So that a wrong name is pointed out long before a late pick.
    fn context_used(&self, env: Env, context: Context) {
        Plan::of(env, context.device);
    }

    /// Kernels with no name can't be told apart.
    fn wants(&self, _: Env, launch: &Launch) -> bool {
        launch.kernel != NO_NAME && !Plan::has_failed(launch.context.device)
    }

    fn before_pick(&self, env: Env, launch: &Launch) -> bool {
        let Some(plan) = Plan::of(env, launch.context.device) else { return false };
        let running = begin(env, plan, launch).inspect_err(|cause| plan.switch_off(env, cause)).ok().flatten();
        running.map(|running| *RUNNING.lock() = Some(running)).is_some()
    }

    fn after_pick(&self, env: Env, launch: &Launch, ending: &Ending<'_>) {
        let Some(running) = RUNNING.lock().take() else { return };
        let plan = running.plan;
        if let Err(cause) = end(env, running, launch, ending) {
            plan.switch_off(env, &cause);
        }
    }

    fn context_destroying(&self, _: Env, context: Context) {
        idle_sessions::close_of(context);
    }

    fn stop(&self, env: Env) {
        idle_sessions::close_all();
        let unfinished = ROUNDS.lock().give_up();
        unfinished.tell(env.session, plan::most_passes(), "add replay=on");
    }
}

fn key(launch: &Launch) -> Key {
    let Launch { context, kernel, grid, block, region, .. } = *launch;
    Key { device: context.device, kernel, grid, block, region }
}

/// `None` if there is nothing to count, as with a metric that is made of constants.
fn begin(env: Env, plan: &'static Plan, launch: &Launch) -> Result<Option<Running>, Failure> {
    let how = if env.options().replay { Inspection::Replay } else { Inspection::Counters };
    let schedule = plan.schedule(env, launch.context).inspect_err(|_| launch.mark(how, 1, 1)).map_err(Clone::clone)?;
    let fresh = || Round::new(plan.metrics.counters().len(), schedule.groups.len());
    let mut round = ROUNDS.lock().take(&key(launch)).unwrap_or_else(fresh);
    let (context, idle) = (launch.context, IdleSession::take(launch.context.device));
    let Some(group) = round.next_group(idle.as_ref().map_or(0, |idle| idle.group)) else {
        launch.mark(how, 1, 1);
        record(plan, &round, launch);
        return Ok(None);
    };

    let (pass, passes) = match how {
        Inspection::Replay => (schedule.passes(), Passes::AllByReplay),
        _ => (round.groups_done() + round.passes_in_group + 1, Passes::One(round.passes_in_group)),
    };
    launch.mark(how, pass as u32, schedule.passes() as u32);
    // Earlier work of other streams would be counted with this kernel.
    let is_idle = synchronize();
    let untraced = Untraced::begin(env);
    let usable = idle.and_then(|idle| {
        if (idle.context, idle.group) == (context, group) {
            return Some(idle.session);
        }
        idle.close();
        None
    });
    is_idle?;
    let (config, data) = (&schedule.groups[group].config, std::mem::take(&mut round.data));
    // SAFETY: the schedule is never freed. The context is this thread's until the call's exit, and an idle session
    // is closed in its context before that is destroyed.
    let mut session = usable.map_or_else(|| unsafe { plan.profiler.open(context.handle(), config, data) }, Ok)?;
    session.start(passes)?;
    Ok(Some(Running { plan, schedule, round, group, session, untraced }))
}

fn end(env: Env, running: Running, launch: &Launch, ending: &Ending<'_>) -> Result<(), Failure> {
    // In this order, so that tracing resumes last.
    let Running { untraced: _untraced, plan, schedule, mut round, group, mut session } = running;
    let passes = if env.options().replay { 1 } else { schedule.groups[group].passes() };
    // The next launch starts the group again, unless this one turns out well.
    let passes_before = std::mem::take(&mut round.passes_in_group);

    if ending.launched() {
        synchronize()?;
        let counted = session.finish()?;
        if ending.was_disturbed() || counted.kernels > 1 {
            env.session.count(Loss::CounterPassesSpoiled);
        } else if passes_before + 1 < passes {
            (round.data, round.passes_in_group) = (session.close()?, passes_before + 1);
        } else if passes > 1 && !counted.has_all_passes {
            return Err("CUPTI did not join the passes of several launches; add replay=on".into());
        } else if counted.kernels == 0 {
            env.session.count(Loss::CounterPassesSpoiled);
            let cause = "it can't under MPS or in a green context, nor in a stream of another context";
            notice_once(env, format!("CUPTI counted nothing for a picked launch; {cause}"));
        } else {
            for (&place, value) in schedule.groups[group].places.iter().zip(session.evaluate()?) {
                round.counted[place] = value;
            }
            round.has_group[group] = true;
            if passes == 1 {
                IdleSession { context: launch.context, group, session }.keep();
            }
        }
    }

    if round.next_group(0).is_none() {
        record(plan, &round, launch);
        ROUNDS.lock().finish(&key(launch));
    } else if round.has_begun() {
        let given_up = ROUNDS.lock().put(key(launch), round);
        env.session.ring.count(Loss::CounterRoundsUnfinished, given_up as u64);
    }
    Ok(())
}

fn record(plan: &Plan, round: &Round, launch: &Launch) {
    for (metric, reading) in plan.metrics.readings(&round.counted) {
        launch.record(Record::KernelCounter { metric, reading });
    }
}
