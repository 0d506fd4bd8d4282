//! What is counted on each GPU, worked out once.

use std::sync::OnceLock;

use gpuprof_counters::amd::{Catalog, Schedule, constants};
use gpuprof_counters::sets::Set;
use rocm_sys::{Counting, Gpu, Sdk, SetupError};

use super::super::gpus;
use crate::session::Session;
use crate::sources::inspect::metrics::Metrics;
use crate::sources::inspect::notice_once;

pub struct Plan {
    pub metrics: Metrics,
    pub schedule: Schedule,
}

pub struct Plans {
    pub counting: Counting,
    /// By ordinal. Each holds `None` if the GPU has no counters for us.
    plans: Vec<OnceLock<Option<Plan>>>,
}

impl Plans {
    pub fn new(sdk: &'static Sdk) -> Result<Self, SetupError> {
        Ok(Self { counting: Counting::new(sdk)?, plans: gpus().iter().map(|_| OnceLock::new()).collect() })
    }

    pub fn made_for(&self, gpu: &Gpu) -> Option<&Plan> {
        self.plans[gpu.ordinal as usize].get()?.as_ref()
    }

    /// At a GPU's first use, since asking for its counters is slow.
    pub fn make(&self, session: &Session, gpu: &Gpu, list: &[String], sets: &[Set]) -> Option<&Plan> {
        let device = gpu.ordinal;
        let make = || {
            let say = |cause: String| notice_once(session, format!("GPU {device} {cause}"));
            let catalog = Catalog::new(&self.counting, gpu)
                .inspect_err(|error| say(format!("has no counters, and tracing goes on: {error}; {}", error.fix())))
                .ok()?;
            let metrics = Metrics::resolve(session, &catalog, constants(gpu), list, sets);
            let schedule = Schedule::new(&self.counting, &catalog, metrics.counters());
            for (place, error) in &schedule.refused {
                let counter = &metrics.counters()[*place];
                say(format!("refuses {counter}, so what uses it has no value: {error}; {}", error.fix()));
            }
            if schedule.passes.is_empty() && schedule.refused.is_empty() && !metrics.is_empty() {
                say("counts nothing, because no metric uses a hardware counter; add one".into());
            }
            (!schedule.passes.is_empty()).then_some(Plan { metrics, schedule })
        };
        self.plans[device as usize].get_or_init(make).as_ref()
    }
}
