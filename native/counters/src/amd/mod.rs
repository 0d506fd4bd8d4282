//! AMD's counters: what an agent has, and the passes that a selection takes on it.

mod sets;

use std::collections::BTreeMap;

use gpuprof_metrics::Constant;
use rocm_sys::abi::{AgentId, ConfigId, CounterId, CounterRecord};
use rocm_sys::{CounterInfo, Counting, Gpu, SdkError};

use crate::catalog::nearest;
use crate::{Counter, Counters};
pub use sets::{DEVICE_SETS, KERNEL_SETS};

/// Counted by the recorder, and not by the hardware.
const ELAPSED: &str = "ELAPSED_NS";
const ELAPSED_MEANING: &str = "The time of the dispatch or the sample, in nanoseconds";

/// How the readings of a counter's hardware units become one.
#[derive(Debug, Clone, Copy, PartialEq)]
enum RollUp {
    Sum,
    Average,
    Least,
    Most,
}

const ROLL_UPS: [(&str, RollUp); 4] =
    [("sum", RollUp::Sum), ("avg", RollUp::Average), ("min", RollUp::Least), ("max", RollUp::Most)];

impl RollUp {
    /// NaN if there are none.
    fn of(self, values: impl Iterator<Item = f64>) -> f64 {
        let mut count = 0.0;
        let values = values.inspect(|_| count += 1.0);
        let all = match self {
            Self::Sum | Self::Average => values.reduce(|sum, value| sum + value),
            Self::Least => values.reduce(f64::min),
            Self::Most => values.reduce(f64::max),
        };
        all.map_or(f64::NAN, |all| if self == Self::Average { all / count } else { all })
    }
}

/// The SDK does not tell the number of registers.
pub fn constants(gpu: &Gpu) -> Vec<(Constant, f64)> {
    vec![
        (Constant::Multiprocessors, gpu.compute_units.into()),
        (Constant::WarpSize, gpu.wave_size.into()),
        (Constant::ThreadsPerMultiprocessor, f64::from(gpu.threads_per_unit())),
        (Constant::SharedBytesPerMultiprocessor, gpu.shared_bytes.into()),
        (Constant::MemoryBytes, gpu.memory_bytes as f64),
    ]
}

pub struct Catalog {
    agent: AgentId,
    target: String,
    counters: BTreeMap<String, CounterInfo>,
}

impl Catalog {
    pub fn new(counting: &Counting, gpu: &Gpu) -> Result<Self, SdkError> {
        let elapsed = CounterInfo { id: 0, name: ELAPSED.into(), description: ELAPSED_MEANING.into() };
        let all = counting.counters(gpu.agent)?.into_iter().chain([elapsed]);
        Ok(Self {
            agent: gpu.agent,
            target: gpu.target.clone(),
            counters: all.map(|it| (it.name.clone(), it)).collect(),
        })
    }

    /// Every name without a suffix, sorted.
    pub fn bases(&self) -> impl Iterator<Item = &str> {
        self.counters.keys().map(String::as_str)
    }

    pub fn variants(&self, name: &str) -> Vec<String> {
        let base = self.split(name).map(|(counter, _)| &counter.name);
        base.into_iter().flat_map(|base| ROLL_UPS.map(|(suffix, _)| format!("{base}.{suffix}"))).collect()
    }

    fn split(&self, name: &str) -> Option<(&CounterInfo, RollUp)> {
        let (base, suffix) = name.split_once('.').unwrap_or((name, ROLL_UPS[0].0));
        Some((self.counters.get(base)?, ROLL_UPS.iter().find(|(known, _)| *known == suffix)?.1))
    }
}

impl Counters for Catalog {
    fn chip_name(&self) -> &str {
        &self.target
    }

    fn find(&self, name: &str) -> Option<Counter> {
        let (counter, _) = self.split(name)?;
        Some(Counter { name: name.into(), unit: String::new(), description: counter.description.clone() })
    }

    fn nearest(&self, name: &str) -> Option<String> {
        nearest(name.split('.').next()?, self.bases()).map(String::from)
    }
}

/// Counters that the hardware can count at once.
pub struct Pass {
    pub config: ConfigId,
    counters: Vec<CounterId>,
}

/// The SDK's configurations for one list on one agent. Every dispatch shares them.
pub struct Schedule {
    pub passes: Vec<Pass>,
    /// The places of counters that the agent knows but can't collect, and why.
    pub refused: Vec<(usize, SdkError)>,
    /// For each of the list, its counter unless that is the time.
    wanted: Vec<(Option<CounterId>, RollUp)>,
}

impl Schedule {
    /// One pass if all fit, and otherwise each goes into the first that has room. The names are the catalogue's.
    pub fn new(counting: &Counting, catalog: &Catalog, list: &[String]) -> Self {
        let found = list.iter().filter_map(|name| catalog.split(name));
        let wanted: Vec<_> = found.map(|(it, roll_up)| ((it.name != ELAPSED).then_some(it.id), roll_up)).collect();
        let mut distinct: Vec<(usize, CounterId)> = Vec::new();
        for (place, id) in wanted.iter().enumerate().filter_map(|(place, (id, _))| Some((place, (*id)?))) {
            distinct.extend(distinct.iter().all(|&(_, known)| known != id).then_some((place, id)));
        }
        let pass =
            |counters: Vec<_>| counting.create_config(catalog.agent, &counters).map(|config| Pass { config, counters });
        let (mut passes, mut refused) = (Vec::<Pass>::new(), Vec::new());
        if !distinct.is_empty()
            && let Ok(whole) = pass(distinct.iter().map(|&(_, id)| id).collect())
        {
            return Self { passes: vec![whole], refused, wanted };
        }
        for (place, id) in distinct {
            let with_room =
                passes.iter_mut().find_map(|old| Some((pass([&old.counters[..], &[id]].concat()).ok()?, old)));
            match with_room {
                Some((larger, old)) => counting.destroy_config(std::mem::replace(old, larger).config),
                None => match pass(vec![id]) {
                    Ok(alone) => passes.push(alone),
                    Err(error) => refused.push((place, error)),
                },
            }
        }
        Self { passes, refused, wanted }
    }

    /// Fills in, for each of the list that this pass has, its value. The time is that of the last pass.
    pub fn read(
        &self,
        counting: &Counting,
        pass: usize,
        records: &[CounterRecord],
        elapsed_ns: f64,
        values: &mut [f64],
    ) {
        let readings: Vec<_> = records.iter().map(|record| (counting.counter_of(record), record.value)).collect();
        for (&(counter, roll_up), value) in self.wanted.iter().zip(values) {
            match counter {
                None => *value = elapsed_ns,
                Some(id) if self.passes[pass].counters.contains(&id) => {
                    *value = roll_up.of(readings.iter().filter(|(of, _)| *of == counter).map(|&(_, value)| value));
                }
                Some(_) => {}
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn units_are_rolled_up_as_asked_and_none_gives_no_value() {
        let all = ROLL_UPS.map(|(_, roll_up)| roll_up.of([1.0, 7.0, 4.0].into_iter()));
        assert_eq!(all, [12.0, 4.0, 1.0, 7.0]);
        assert!(ROLL_UPS.iter().all(|(_, roll_up)| roll_up.of(std::iter::empty()).is_nan()));
    }
}
