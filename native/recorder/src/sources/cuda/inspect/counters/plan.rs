//! What is counted on one device, worked out once.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use cupti_sys::profiler::{Chip, Collector, Feature, ProfilerError, RangeProfiler};
use gpuprof_counters::sets::KERNEL_SETS;
use gpuprof_counters::{Catalog, Schedule};
use parking_lot::Mutex;

use super::super::constants;
use super::super::vendor::{notice_once, profiler};
use super::super::{Context, Env};
use crate::sources::inspect::metrics::Metrics;

/// Holds `None` if the device has no counters for us.
type Slot = OnceLock<Option<Plan>>;

static PLANS: Mutex<Vec<(u32, &Slot)>> = Mutex::new(Vec::new());

pub struct Plan {
    pub profiler: RangeProfiler,
    pub metrics: Metrics,
    device: u32,
    chip: Chip,
    schedule: OnceLock<Result<Schedule, ProfilerError>>,
    is_off: AtomicBool,
}

impl Plan {
    /// `None` once counters have failed on the device. This touches no context, so it needs no pick.
    pub fn of(env: Env, device: u32) -> Option<&'static Self> {
        let mut plans = PLANS.lock();
        let known = plans.iter().find(|(planned, _)| *planned == device).map(|&(_, plan)| plan);
        let plan = known.unwrap_or_else(|| {
            let plan = &*Box::leak(Box::default());
            plans.push((device, plan));
            plan
        });
        drop(plans);
        let make = || Self::new(env, device).inspect_err(|error| say_off(env, device, error)).ok();
        plan.get_or_init(make).as_ref().filter(|plan| plan.is_on())
    }

    /// Unlike [`Self::of`], it never calls CUPTI.
    pub fn has_failed(device: u32) -> bool {
        let plans = PLANS.lock();
        let made = plans.iter().find(|(planned, _)| *planned == device).and_then(|(_, slot)| slot.get());
        made.is_some_and(|plan| !plan.as_ref().is_some_and(Self::is_on))
    }

    fn is_on(&self) -> bool {
        !self.is_off.load(Ordering::Relaxed)
    }

    fn new(env: Env, device: u32) -> Result<Self, ProfilerError> {
        let profiler = profiler(env)?;
        let range = RangeProfiler::new(profiler)?;
        profiler.check_support(device, Feature::Range)?;
        let name = profiler.chip_name(device)?;
        let chip = Chip { profiler: profiler.clone(), name, collector: Collector::Range, availability: None };
        let metrics = Metrics::resolve(
            env.session,
            &Catalog::new(chip.clone())?,
            constants::of(device),
            &env.options().counters,
            KERNEL_SETS,
        );
        let is_off = metrics.is_empty().into();
        Ok(Self { profiler: range, metrics, device, chip, schedule: OnceLock::new(), is_off })
    }

    /// The first call asks the device which counters it lets us use, so it must come during a pick.
    pub fn schedule(&self, env: Env, context: Context) -> Result<&Schedule, &ProfilerError> {
        let make = || {
            let (counters, spread) = (self.metrics.counters(), !env.options().replay);
            // SAFETY: the context is alive during the hook.
            let availability = Some(unsafe { self.chip.profiler.availability(context.handle()) }?.into());
            let mut schedule = Schedule::new(&Chip { availability, ..self.chip.clone() }, counters, spread)?;
            // Counters of PCIe and NVLink belong to the device, and are missing from every context's list.
            if schedule.groups.is_empty() {
                schedule = Schedule::new(&self.chip, counters, spread)?;
            }
            for &(place, _) in &schedule.refused {
                let (device, counter) = (self.device, &counters[place]);
                let fix = "a MIG instance lacks some counters, and those of PCIe and NVLink need a run of their own";
                notice_once(env, format!("GPU {device} refuses {counter}, so what uses it has no value; {fix}"));
            }
            Ok(schedule)
        };
        self.schedule.get_or_init(make).as_ref()
    }

    pub fn switch_off(&self, env: Env, cause: &dyn std::fmt::Display) {
        if !self.is_off.swap(true, Ordering::Relaxed) {
            say_off(env, self.device, cause);
        }
    }
}

/// Of the devices on which counters work.
pub fn most_passes() -> Option<usize> {
    let plans = PLANS.lock();
    let working = plans.iter().filter_map(|(_, slot)| slot.get()?.as_ref()).filter(|plan| plan.is_on());
    working.filter_map(|plan| plan.schedule.get()?.as_ref().ok()).map(Schedule::passes).max()
}

fn say_off(env: Env, device: u32, cause: &dyn std::fmt::Display) {
    env.session.notice(format!("counters are off on GPU {device}, and tracing goes on: {cause}"));
}
