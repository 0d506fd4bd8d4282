//! Power, clocks, temperature and throttling, from NVML.

use std::time::Duration;

use cupti_sys::Driver;
use gpuprof_format::device::{CLOCK_LOST, SM_CLOCK, THROTTLED_BY_HEAT, THROTTLED_BY_OTHER, THROTTLED_BY_POWER};
use gpuprof_format::inspection::{Metric, Reading};
use gpuprof_format::journal::Entry;
use gpuprof_format::record::NameId;
use gpuprof_options::{Inspection, POWER_SET};
use nvml_wrapper::Device;
use nvml_wrapper::bitmasks::device::ThrottleReasons as Reasons;
use nvml_wrapper::enum_wrappers::device::{Clock, TemperatureSensor};
use nvml_wrapper::enums::device::SampleValue;
use nvml_wrapper::error::NvmlError;
use nvml_wrapper::structs::device::FieldId;
use nvml_wrapper::sys_exports::field_id::NVML_FI_DEV_POWER_INSTANT;

use super::super::Env;
use super::sampler::{Failure, Probe};
use crate::sources::inspect::write_device_counter;
use crate::store::Owner;
use crate::{clock, nvml};

/// Each reading is several calls into the driver, whose power sensor is no quicker than this on many GPUs.
const SHORTEST_PERIOD: Duration = Duration::from_millis(100);

const POWER: Reasons = Reasons::SW_POWER_CAP.union(Reasons::HW_POWER_BRAKE_SLOWDOWN);
const HEAT: Reasons = Reasons::SW_THERMAL_SLOWDOWN.union(Reasons::HW_THERMAL_SLOWDOWN);
const SETTINGS: Reasons =
    Reasons::APPLICATIONS_CLOCKS_SETTING.union(Reasons::SYNC_BOOST).union(Reasons::DISPLAY_CLOCK_SETTING);

struct Gauge {
    name: &'static str,
    unit: &'static str,
    description: &'static str,
    value: fn(&Answers) -> Answer<f64>,
}

const GAUGES: [Gauge; 8] = [
    Gauge {
        name: "power_draw",
        unit: "W",
        description: "Of the whole board",
        value: |it| Ok(it.milliwatts.clone()? / 1e3),
    },
    Gauge { name: SM_CLOCK, unit: "MHz", description: "The multiprocessors' clock", value: |it| it.sm_clock.clone() },
    Gauge { name: "memory_clock", unit: "MHz", description: "The memory's clock", value: |it| it.memory_clock.clone() },
    Gauge { name: "temperature", unit: "°C", description: "Of the chip", value: |it| it.temperature.clone() },
    Gauge {
        name: THROTTLED_BY_POWER,
        unit: "%",
        description: "Time in which the power limit or the power supply held the clock down",
        value: |it| it.throttled(|reasons| reasons.intersects(POWER)),
    },
    Gauge {
        name: THROTTLED_BY_HEAT,
        unit: "%",
        description: "Time in which heat held the clock down",
        value: |it| it.throttled(|reasons| reasons.intersects(HEAT)),
    },
    Gauge {
        name: THROTTLED_BY_OTHER,
        unit: "%",
        description: "Time in which a clock setting, another GPU or the hardware held the clock down",
        value: |it| it.throttled(has_other_reason),
    },
    Gauge {
        name: CLOCK_LOST,
        unit: "%",
        description: "How far throttling kept the multiprocessors' clock under its highest",
        value: |it| {
            let under = 1.0 - it.sm_clock.clone()? / it.highest_sm_clock.clone()?;
            Ok(under.max(0.0)
                * it.throttled(|reasons| reasons.intersects(POWER | HEAT) || has_other_reason(reasons))?)
        },
    },
];

/// The hardware's general flag is also up when it names power or heat as the reason.
fn has_other_reason(reasons: Reasons) -> bool {
    let named = Reasons::HW_POWER_BRAKE_SLOWDOWN | Reasons::HW_THERMAL_SLOWDOWN;
    reasons.intersects(SETTINGS) || (reasons.contains(Reasons::HW_SLOWDOWN) && !reasons.intersects(named))
}

pub fn names() -> impl Iterator<Item = &'static str> {
    GAUGES.iter().map(|gauge| gauge.name)
}

/// Whether this item of `device_counters=` is read here. The user's own metrics go first.
pub fn serves(item: &str, options: &Inspection) -> bool {
    item == POWER_SET || (names().any(|name| name == item) && options.derived.iter().all(|it| it.name != item))
}

/// An error names the call.
type Answer<T> = Result<T, String>;

struct Answers {
    milliwatts: Answer<f64>,
    sm_clock: Answer<f64>,
    highest_sm_clock: Answer<f64>,
    memory_clock: Answer<f64>,
    temperature: Answer<f64>,
    reasons: Answer<Reasons>,
}

fn answer<T: Into<U>, U>(call: &str, result: Result<T, NvmlError>) -> Answer<U> {
    result.map(T::into).map_err(|error| format!("{call}: {error}"))
}

impl Answers {
    fn of(gpu: &Device<'_>, highest_sm_clock: Answer<f64>) -> Self {
        // From Ampere on, the plain call gives the mean of the last second.
        let milliwatts = present_milliwatts(gpu).map_or_else(|| gpu.power_usage(), Ok);
        Self {
            milliwatts: answer("nvmlDeviceGetPowerUsage", milliwatts),
            sm_clock: answer("nvmlDeviceGetClockInfo", gpu.clock_info(Clock::SM)),
            highest_sm_clock,
            memory_clock: answer("nvmlDeviceGetClockInfo", gpu.clock_info(Clock::Memory)),
            temperature: answer("nvmlDeviceGetTemperature", gpu.temperature(TemperatureSensor::Gpu)),
            reasons: answer("nvmlDeviceGetCurrentClocksThrottleReasons", gpu.current_throttle_reasons()),
        }
    }

    fn throttled(&self, holds: impl Fn(Reasons) -> bool) -> Answer<f64> {
        Ok(if holds(self.reasons.clone()?) { 100.0 } else { 0.0 })
    }
}

fn present_milliwatts(gpu: &Device<'_>) -> Option<u32> {
    match gpu.field_values_for(&[FieldId(NVML_FI_DEV_POWER_INSTANT)]).ok()?.pop()?.ok()?.value.ok()? {
        SampleValue::U32(milliwatts) => Some(milliwatts),
        _ => None,
    }
}

pub struct Power {
    env: Env,
    device: u32,
    gpu: Device<'static>,
    highest_sm_clock: Answer<f64>,
    gauges: Vec<(&'static Gauge, NameId)>,
    /// A reading stands for the time since the last.
    last_read: u64,
}

impl Probe for Power {
    const WHAT: &str = "power and clocks";
    const THREAD: &str = "gpuprof-power";

    fn is_asked_for(options: &Inspection) -> bool {
        options.device_counters.iter().any(|item| serves(item, options))
    }

    fn open(env: Env, device: u32) -> Result<Option<Self>, Failure> {
        let (session, options) = (env.session, env.options());
        let summary = Driver::open()?.summaries()?.into_iter().find(|it| it.ordinal == device);
        let gpu = nvml::device(&summary.ok_or("the driver does not list it; see whether nvidia-smi does")?)?;
        // A MIG instance shares these with the rest of its GPU.
        let gpu = gpu.mig_parent_device().unwrap_or(gpu);
        let highest_sm_clock = answer("nvmlDeviceGetMaxClockInfo", gpu.max_clock_info(Clock::SM));

        let answers = Answers::of(&gpu, highest_sm_clock.clone());
        let is_listed = |name| options.device_counters.iter().any(|item| item == POWER_SET || item == name);
        let (mut gauges, mut missing, mut first_cause) = (Vec::new(), Vec::new(), None);
        for gauge in GAUGES.iter().filter(|gauge| is_listed(gauge.name) && serves(gauge.name, options)) {
            if let Err(cause) = (gauge.value)(&answers) {
                missing.push(gauge.name);
                first_cause.get_or_insert(cause);
                continue;
            }
            let (name, unit) = (session.intern(gauge.name, Owner::Gpu), gauge.unit.into());
            session.note(Entry::Metric(Metric {
                name,
                unit,
                description: gauge.description.into(),
                ..Metric::default()
            }));
            gauges.push((gauge, name));
        }
        match first_cause {
            Some(cause) if gauges.is_empty() => return Err(nvml::no_figures(device, cause).into()),
            Some(cause) => {
                let missing = missing.join(", ");
                session.notice(format!("NVML has no {missing} for GPU {device} ({cause}); see whether nvidia-smi has"));
            }
            None => {}
        }
        Ok(Some(Self { env, device, gpu, highest_sm_clock, gauges, last_read: 0 }))
    }

    fn start(&mut self) -> Result<(), Failure> {
        self.last_read = clock::now();
        Ok(())
    }

    fn pause(&self) -> Duration {
        self.env.options().device_period.max(SHORTEST_PERIOD)
    }

    fn read(&mut self) -> Result<(), Failure> {
        let answers = Answers::of(&self.gpu, self.highest_sm_clock.clone());
        let time = self.last_read..clock::now();
        self.last_read = time.end;
        let values: Vec<_> = self.gauges.iter().map(|(gauge, _)| (gauge.value)(&answers)).collect();
        if let Some(Err(cause)) = values.first().filter(|_| values.iter().all(Result::is_err)) {
            return Err(nvml::no_figures(self.device, cause).into());
        }
        for (&(_, name), value) in self.gauges.iter().zip(values) {
            write_device_counter(self.env.session, self.device, &time, name, Reading::new(value.ok()));
        }
        Ok(())
    }

    fn stop(&mut self) -> Result<(), Failure> {
        self.read()
    }
}
