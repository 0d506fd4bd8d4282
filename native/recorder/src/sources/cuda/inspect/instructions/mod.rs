//! Counts how often each instruction of a picked launch runs, by having CUPTI patch its kernel for that launch alone.
//!
//! Tracing and PC sampling are off meanwhile. Beside tracing every count is zero, and samples would be of the patches.

use std::collections::hash_map::Entry::Vacant;

use cupti_sys::profiler::{Feature, ProfilerError};
use cupti_sys::sass_metrics::{Patcher, Patches, SassMetrics};
use foldhash::HashMap;
use gpuprof_format::inspection::Inspection::Instructions;
use gpuprof_format::journal::{Entry, SourceState};
use gpuprof_format::loss::Loss;
use gpuprof_format::record::{NameId, Record};
use gpuprof_options::Inspection;
use parking_lot::Mutex;

use super::code::Locator;
use super::pc::library::{self, Library};
use super::pc::{self, Pause};
use super::vendor::{Untraced, synchronize};
use super::{Ending, Env, Launch, Mode};

/// Only the thread that has the pick holds this across a call of CUPTI.
static STATE: Mutex<Option<State>> = Mutex::new(None);

/// Beside PC sampling a kernel is patched once: counts hardly vary between launches, and samples get better with each.
#[derive(Clone, Copy)]
enum Turn {
    /// At the pick after the one with this correlation id. CUPTI can't place the samples of a kernel that was patched
    /// before it was ever sampled.
    After(u32),
    Had,
}

#[derive(Default)]
struct State {
    /// `None` for one that has failed.
    devices: HashMap<u32, Option<Patcher>>,
    /// By device. The table of names bounds it.
    kernels: HashMap<(u32, NameId), Turn>,
    running: Option<(Patches, Option<Pause>, Untraced)>,
}

impl State {
    fn wants(&mut self, env: Env, launch: &Launch) -> bool {
        let device = launch.context.device;
        let has_turn = !pc::is_on(env, launch.context) || {
            let turn = self.kernels.entry((device, launch.kernel)).or_insert(Turn::After(launch.correlation));
            matches!(*turn, Turn::After(first) if first != launch.correlation)
        };
        has_turn && !matches!(self.devices.get(&device), Some(None))
    }

    fn patch(&mut self, env: Env, library: &Library, launch: &Launch) -> Result<(), String> {
        let (context, device) = (launch.context, launch.context.device);
        synchronize()?;
        let pause = pc::pause(env, context);
        if let Vacant(untried) = self.devices.entry(device) {
            untried.insert(Some(prepare(env, library, device).map_err(explain)?));
            report(env, device, true, "SASS metrics".into());
        }
        let Some(patcher) = &self.devices[&device] else { return Ok(()) };
        let untraced = Untraced::begin(env);
        // SAFETY: the context is alive until the launch call returns, and `collect` comes before that.
        let patches = unsafe { patcher.patch(context.handle()) }.map_err(explain)?;
        self.running = Some((patches, pause, untraced));
        Ok(())
    }

    fn collect(&mut self, env: Env, launch: &Launch, ending: &Ending<'_>) -> Result<(), String> {
        let Some((mut patches, _pause, _untraced)) = self.running.take() else { return Ok(()) };
        let counted = synchronize().and_then(|()| {
            if !ending.launched() {
                return Ok(());
            }
            self.kernels.insert((launch.context.device, launch.kernel), Turn::Had);
            if ending.was_disturbed() {
                env.session.count(Loss::PicksSkipped);
                return Ok(());
            }
            record(env, &mut patches, launch).map_err(explain)
        });
        counted.and(patches.remove().map_err(explain))
    }

    fn fail(&mut self, env: Env, device: u32, cause: String) {
        self.devices.insert(device, None);
        env.session.notice(format!("instructions are not counted on GPU {device}: {cause}"));
        report(env, device, false, cause);
    }
}

fn prepare(env: Env, library: &Library, device: u32) -> Result<Patcher, ProfilerError> {
    let api = SassMetrics::open(library.profiler)?;
    library::prepare(env, device, Feature::SassMetrics)?;
    api.configure(device)
}

fn record(env: Env, patches: &mut Patches, launch: &Launch) -> Result<(), ProfilerError> {
    let (mut locator, mut any_ran) = (Locator::new(env), false);
    patches.take_counts(&mut |instruction| {
        let [warps, threads, predicated_on] = instruction.counts;
        if warps > 0 {
            let at = locator.locate(instruction.crc.into(), instruction.function, instruction.offset.into());
            launch.record(Record::InstructionCount { at, warps, threads, predicated_on });
            any_ran = true;
        }
    })?;
    if !any_ran {
        env.session.count(Loss::LaunchesNotCounted);
    }
    Ok(())
}

fn explain(error: ProfilerError) -> String {
    library::explain(&error, "CUPTI has no room for the counts; leave some of the GPU's memory free, and use one GPU")
}

fn report(env: Env, device: u32, on: bool, detail: String) {
    env.session.note(Entry::Source(SourceState { name: format!("instructions {device}"), gpu: false, on, detail }));
}

pub struct InstructionCounts;

impl Mode for InstructionCounts {
    fn is_asked_for(&self, options: &Inspection) -> bool {
        options.instructions
    }

    fn takes_picks(&self, _options: &Inspection) -> bool {
        true
    }

    fn wants(&self, env: Env, launch: &Launch) -> bool {
        // A stuck pick may hold the lock for good. Asking for the next pick then settles it.
        pc::library(env).is_some()
            && STATE.try_lock().is_none_or(|mut it| it.get_or_insert_default().wants(env, launch))
    }

    fn before_pick(&self, env: Env, launch: &Launch) -> bool {
        let Some(library) = pc::library(env) else { return false };
        let (device, mut state) = (launch.context.device, STATE.lock());
        let state = state.get_or_insert_default();
        if !state.wants(env, launch) {
            return false;
        }
        launch.mark(Instructions, 1, 1);
        if let Err(cause) = state.patch(env, library, launch) {
            state.fail(env, device, cause);
        }
        state.running.is_some()
    }

    fn after_pick(&self, env: Env, launch: &Launch, ending: &Ending<'_>) {
        if let Some(state) = STATE.lock().as_mut()
            && let Err(cause) = state.collect(env, launch, ending)
        {
            state.fail(env, launch.context.device, cause);
        }
    }
}
