//! What a listing needs to know of a vendor's counters, and NVIDIA's answers.

use cupti_sys::profiler::Collector;
use gpuprof_counters::device_sets::{self, DEVICE_SETS};
use gpuprof_counters::sets::{KERNEL_SETS, Set};
use gpuprof_counters::{Catalog, Counters, Schedule};
use gpuprof_metrics::Constant;

use super::chip::failure;
use crate::Failure;

pub trait Hardware {
    /// Whether `device_counters=power` works.
    const HAS_POWER: bool;

    fn catalog(&self) -> &impl Counters;
    fn sets(&self, is_device_wide: bool) -> &'static [Set];
    fn constants(&self) -> Vec<Constant>;
    /// Every name without its suffix, sorted.
    fn names(&self) -> Vec<&str>;
    fn forms_of(&self, name: &str) -> Vec<String>;
    /// How many passes these take, and the places of those that are refused.
    fn passes(&self, counters: &[String]) -> Result<(usize, Vec<usize>), Failure>;
    /// What becomes of a list for the whole device that takes several passes.
    fn misfit(&self, list: &[String]) -> String;
}

impl Hardware for Catalog {
    const HAS_POWER: bool = true;

    fn catalog(&self) -> &impl Counters {
        self
    }

    fn sets(&self, is_device_wide: bool) -> &'static [Set] {
        if is_device_wide { DEVICE_SETS } else { KERNEL_SETS }
    }

    fn constants(&self) -> Vec<Constant> {
        Constant::ALL.into()
    }

    fn names(&self) -> Vec<&str> {
        self.bases().collect()
    }

    fn forms_of(&self, name: &str) -> Vec<String> {
        self.variants(name)
    }

    fn passes(&self, counters: &[String]) -> Result<(usize, Vec<usize>), Failure> {
        let schedule =
            Schedule::new(self.chip(), counters, self.chip().collector == Collector::Range).map_err(failure)?;
        Ok((schedule.passes(), schedule.refused.iter().map(|&(place, _)| place).collect()))
    }

    fn misfit(&self, list: &[String]) -> String {
        device_sets::misfit(self, list, &[])
    }
}
