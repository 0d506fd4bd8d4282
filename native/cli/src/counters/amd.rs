//! The counters of one of AMD's GPUs.

use std::path::Path;

use gpuprof_counters::Counters;
use gpuprof_counters::amd::{self, Catalog, DEVICE_SETS, KERNEL_SETS, Schedule};
use gpuprof_counters::sets::Set;
use gpuprof_metrics::Constant;
use rocm_sys::{Counting, Gpu, SetupError, locate};

use super::hardware::Hardware;
use crate::Failure;

pub struct Agent {
    gpu: Gpu,
    counting: Counting,
    catalog: Catalog,
}

impl Agent {
    pub fn of_device(device: u32, configured: Option<&Path>) -> Result<Self, Failure> {
        let unusable = |error: SetupError| Failure::NoDevices(error.to_string());
        let sdk = &*Box::leak(Box::new(locate::sdk(configured).map_err(unusable)?));
        let gpus = sdk.gpus().map_err(|error| unusable(error.into()))?;
        let gpu = gpus.get(device as usize).cloned().ok_or_else(|| match gpus.len() {
            0 => unusable(SetupError::NoGpu),
            count => Failure::WrongCall(format!("there is no device {device}; use a number below {count}")),
        })?;
        let counting = Counting::new(sdk).map_err(unusable)?;
        let catalog =
            Catalog::new(&counting, &gpu).map_err(|error| Failure::NoCounters(format!("{error}; {}", error.fix())))?;
        Ok(Self { gpu, counting, catalog })
    }
}

impl Hardware for Agent {
    const HAS_POWER: bool = false;

    fn catalog(&self) -> &impl Counters {
        &self.catalog
    }

    fn sets(&self, is_device_wide: bool) -> &'static [Set] {
        if is_device_wide { DEVICE_SETS } else { KERNEL_SETS }
    }

    fn constants(&self) -> Vec<Constant> {
        amd::constants(&self.gpu).into_iter().map(|(constant, _)| constant).collect()
    }

    fn names(&self) -> Vec<&str> {
        self.catalog.bases().collect()
    }

    fn forms_of(&self, name: &str) -> Vec<String> {
        self.catalog.variants(name)
    }

    fn passes(&self, counters: &[String]) -> Result<(usize, Vec<usize>), Failure> {
        let schedule = Schedule::new(&self.counting, &self.catalog, counters);
        Ok((schedule.passes.len(), schedule.refused.iter().map(|&(place, _)| place).collect()))
    }

    fn misfit(&self, _list: &[String]) -> String {
        "the passes take turns, and a metric whose counters are in several has no value".into()
    }
}
