//! Finds a CUPTI that has counters, and the chip to ask it about.

use std::path::Path;

use cupti_sys::profiler::{Chip, Collector, CounterData, Feature, Passes, Profiler, ProfilerError, RangeProfiler};
use cupti_sys::{Contexts, Driver, NO_DRIVER, locate};

use crate::Failure;
use crate::devices::explain;

const WITHOUT_GPU: &str = "to list a chip's counters with no GPU, name it, as in --chip GH100";
const WITHOUT_DRIVER: &str = "run `pip install 'nvidia-cuda-cupti<13.2'`, and name its libcupti with --cupti PATH";

pub fn failure(error: ProfilerError) -> Failure {
    Failure::NoCounters(error.to_string().replace("cupti=PATH", "--cupti PATH"))
}

/// The first that `accept` takes, or why the best one was refused.
fn profiler(
    configured: Option<&Path>,
    driver: Option<&Driver>,
    accept: impl Fn(&Profiler) -> Result<(), Failure>,
) -> Result<Profiler, Failure> {
    let mut first_error = None;
    for path in locate::candidates(configured, driver) {
        let error = match Profiler::open(&path) {
            Ok(profiler) => match accept(&profiler) {
                Ok(()) => return Ok(profiler),
                Err(error) => error,
            },
            // A bare name was only a question to the loader.
            Err(ProfilerError::Unusable { .. }) if !path.is_absolute() => continue,
            Err(error) => failure(error),
        };
        first_error = first_error.or(Some(error));
    }
    Err(first_error.unwrap_or_else(|| {
        Failure::NoCounters(match (configured, driver) {
            (Some(path), _) => format!("there is no libcupti at {path:?}; correct --cupti, or leave it out"),
            (None, None) => format!("libcupti was not found; {WITHOUT_DRIVER}"),
            (None, Some(_)) => "libcupti was not found; `gpuprof doctor` names the one to install".into(),
        })
    }))
}

pub fn named(name: &str, collector: Collector, configured: Option<&Path>) -> Result<Chip, Failure> {
    let driver = Driver::open().ok();
    let profiler = profiler(configured, driver.as_ref(), |profiler| {
        if driver.is_none() && profiler.needs_driver() {
            return Err(Failure::NoCounters(format!(
                "{:?} works only with a driver; {WITHOUT_DRIVER}",
                profiler.path()
            )));
        }
        profiler.chips().map(drop).map_err(failure)
    })?;
    let chips = profiler.chips().map_err(failure)?;
    let Some(name) = chips.iter().find(|chip| chip.eq_ignore_ascii_case(name)).cloned() else {
        let examples = "an H100 or H200 is GH100, an A100 GA100, an L4 AD104, a T4 TU104 and a B200 GB100";
        return Err(Failure::WrongCall(format!("{name:?} is no chip ({examples}); use one of {}", chips.join(", "))));
    };
    Ok(Chip { profiler, name, collector, availability: None })
}

pub fn of_device(device: u32, collector: Collector, configured: Option<&Path>) -> Result<Chip, Failure> {
    let no_gpu = |cause: &str| Failure::NoDevices(format!("{cause}; {WITHOUT_GPU}"));
    let driver = Driver::open().map_err(|_| no_gpu(NO_DRIVER))?;
    let count = driver.initialize().and_then(|()| driver.devices()).map_err(|error| no_gpu(&explain(&error)))?.len();
    if device as usize >= count {
        return Err(Failure::WrongCall(format!("there is no device {device}; use a number below {count}")));
    }
    let profiler = profiler(configured, Some(&driver), |profiler| profiler.initialize().map_err(failure))?;
    Ok(Chip { name: profiler.chip_name(device).map_err(failure)?, profiler, collector, availability: None })
}

/// Takes a device's counters as the recorder would, and gives them back. It returns the chip's name.
pub fn try_counting(cupti: &Path, device: u32) -> Result<String, Box<dyn std::error::Error>> {
    let profiler = Profiler::open(cupti)?;
    let range = RangeProfiler::new(&profiler)?;
    profiler.initialize()?;
    profiler.check_support(device, Feature::Range)?;
    let contexts = Contexts::open()?;
    let context = contexts.retain_primary(device)?;
    let count = || {
        // SAFETY: the context is never released.
        let availability = Some(unsafe { profiler.availability(context) }?.into());
        let name = profiler.chip_name(device)?;
        let chip = Chip { profiler: profiler.clone(), name, collector: Collector::Range, availability };
        let config = chip.configure(&["smsp__inst_executed.sum"])?;
        // SAFETY: the context is current, and the session is dropped at once.
        unsafe { range.open(context, &config, CounterData::default()) }?.start(Passes::One(0))?;
        Ok(chip.name)
    };
    // SAFETY: the context is never released.
    unsafe { contexts.with_current(context, count) }
}
