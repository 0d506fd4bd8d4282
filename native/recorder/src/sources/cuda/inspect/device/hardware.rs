//! The counters of the GPU's own units, from CUPTI's PM sampling.

use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use cupti_sys::Driver;
use cupti_sys::profiler::{Chip, Collector, Feature, PmBatch, PmDevice, PmSampler, SamplerSettings, Trigger};
use gpuprof_counters::Catalog;
use gpuprof_counters::device_sets::{DEVICE_SETS, misfit};
use gpuprof_format::loss::Loss;
use gpuprof_options::Inspection;
use parking_lot::Mutex;

use super::super::Env;
use super::super::constants;
use super::super::vendor::{notice_once, profiler};
use super::power;
use super::sampler::{Failure, Probe};
use super::times::{Clock, Now, SampleTimes};
use crate::clock;
use crate::sources::inspect::metrics::Metrics;
use crate::sources::inspect::write_device_counter;

const BATCH: u32 = 512;
const LONGEST_PAUSE: Duration = Duration::from_millis(100);
/// The hardware's buffer should last this long, at a generous guess of a sample's size.
const BUFFER_TIME: Duration = Duration::from_secs(2);
const SAMPLE_BYTES: u128 = 32 << 10;
const BUFFER_BYTES: (u128, u128) = (64 << 20, 512 << 20);
/// After a stop: the time for the last samples to reach the buffer, and the most for reading it.
const SETTLING: Duration = Duration::from_millis(5);
const LAST_READS: Duration = Duration::from_secs(1);
/// Of each, with no sample between them. A read just after a start is reported to fail at times.
const MAX_OVERFLOWS: u32 = 3;
const MAX_FAILED_READS: u32 = 3;
/// The first whose samples can be timed in nanoseconds.
const GA10X: (u32, u32) = (8, 6);

pub struct Hardware {
    env: Env,
    device: u32,
    sampler: PmSampler,
    metrics: Metrics,
    times: SampleTimes,
    is_on: bool,
    has_more: bool,
    overflows: u32,
    failed_reads: u32,
    started: Instant,
    has_written: bool,
}

fn settings(device: u32, period: Duration) -> Result<SamplerSettings, Failure> {
    let driver = Driver::open()?;
    let has_timer = driver.devices()?.iter().any(|it| it.ordinal == device && it.compute_capability() >= GA10X);
    let nanoseconds = period.as_nanos() as u64;
    // The system clock runs at about 1 GHz, and each sample comes with its true times.
    let trigger = if has_timer { Trigger::Nanoseconds(nanoseconds) } else { Trigger::Cycles(nanoseconds) };
    let bytes = (BUFFER_TIME.as_nanos() / period.as_nanos() * SAMPLE_BYTES).next_power_of_two();
    Ok(SamplerSettings { trigger, buffer_bytes: bytes.clamp(BUFFER_BYTES.0, BUFFER_BYTES.1) as usize, batch: BATCH })
}

impl Probe for Hardware {
    const WHAT: &str = "hardware counters";
    const THREAD: &str = "gpuprof-device";

    fn is_asked_for(options: &Inspection) -> bool {
        options.device_counters.iter().any(|item| !power::serves(item, options))
    }

    fn open(env: Env, device: u32) -> Result<Option<Self>, Failure> {
        // CUPTI does not promise that devices can be set up at the same time.
        static SETTING_UP: Mutex<()> = Mutex::new(());
        let _alone = SETTING_UP.lock();

        let (profiler, options) = (profiler(env)?, env.options());
        profiler.check_support(device, Feature::PmSampling)?;
        let (name, hardware) = (profiler.chip_name(device)?, PmDevice::new(profiler, device)?);
        // Without it every counter is tried, and enabling names any lasting cause.
        let availability = hardware.availability().ok().map(Into::into);
        let catalog =
            Catalog::new(Chip { profiler: profiler.clone(), name, collector: Collector::PmSampling, availability })?;

        let list: Vec<_> =
            options.device_counters.iter().filter(|item| !power::serves(item, options)).cloned().collect();
        let metrics = Metrics::resolve(env.session, &catalog, constants::of(device), &list, DEVICE_SETS);
        if metrics.is_empty() {
            return Ok(None);
        }
        if metrics.counters().is_empty() {
            return Err("the list has only constants; add a counter to device_counters=".into());
        }
        let config = catalog.chip().configure(metrics.counters()).ok().filter(|config| config.passes() <= 1);
        let config = config.ok_or_else(|| misfit(&catalog, &list, &options.derived))?;
        Ok(Some(Self {
            env,
            device,
            sampler: hardware.enable(config, settings(device, options.device_period)?)?,
            metrics,
            times: SampleTimes::new(clock::now(), options.device_period.as_nanos() as u64),
            is_on: false,
            has_more: false,
            overflows: 0,
            failed_reads: 0,
            started: Instant::now(),
            has_written: false,
        }))
    }

    fn start(&mut self) -> Result<(), Failure> {
        self.times.start(clock::now());
        self.sampler.start()?;
        (self.is_on, self.started) = (true, Instant::now());
        Ok(())
    }

    fn pause(&self) -> Duration {
        if self.has_more { Duration::ZERO } else { LONGEST_PAUSE.min(self.env.options().device_period * (BATCH / 4)) }
    }

    fn read(&mut self) -> Result<(), Failure> {
        let overflowed = self.read_batch().or_else(|cause| {
            self.failed_reads += 1;
            if self.failed_reads < MAX_FAILED_READS { Ok(false) } else { Err(cause) }
        })?;
        if !overflowed {
            return Ok(());
        }
        self.overflows += 1;
        if self.overflows == MAX_OVERFLOWS {
            return Err("the hardware's buffer keeps running full; raise device_period=".into());
        }
        self.stop_and_drain()?;
        self.times.start_after_overflow();
        self.sampler.start()?;
        self.is_on = true;
        Ok(())
    }

    fn stop(&mut self) -> Result<(), Failure> {
        let (now, ran) = (clock::now(), self.started.elapsed());
        if !self.stop_and_drain()? {
            self.env.session.ring.count(Loss::DeviceSamplesDropped, self.times.missing_before(now));
        }
        if !self.has_written {
            let cause = match ran > self.env.options().device_period * 4 + LONGEST_PAUSE {
                true => "CUPTI gave no usable one; end other profilers (for DCGM, `dcgmi profile --pause`)",
                false => "recording stopped as sampling began; record for longer, or lower device_period=",
            };
            notice_once(self.env, format!("there was no sample of GPU {}'s hardware counters: {cause}", self.device));
        }
        Ok(())
    }
}

impl Hardware {
    /// True if the hardware's buffer has run full.
    fn read_batch(&mut self) -> Result<bool, Failure> {
        let PmBatch { samples, has_more, overflowed } = self.sampler.read()?;
        self.has_more = has_more && !samples.is_empty();
        let wall = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos() as u64;
        let stamps: Vec<_> = samples.iter().map(|sample| sample.start..sample.end).collect();
        let placed = self.times.place(&stamps, Now { own: clock::now(), wall });

        for (sample, time) in samples.iter().zip(&placed.times) {
            let Some(time) = time else { continue };
            (self.has_written, self.overflows, self.failed_reads) = (true, 0, 0);
            for (metric, reading) in self.metrics.readings(&sample.values) {
                write_device_counter(self.env.session, self.device, time, metric, reading);
            }
        }
        self.env.session.ring.count(Loss::DeviceSamplesInvalid, placed.invalid);
        self.env.session.ring.count(Loss::DeviceSamplesDropped, placed.dropped);
        if matches!(self.times.clock(), Clock::Guessed(_)) {
            let text = "counters come on an unknown clock, so their times are a guess from when they arrive";
            notice_once(self.env, format!("GPU {}'s {text}; trust no mean of a short region", self.device));
        }
        Ok(overflowed)
    }

    /// False if samples are left behind.
    fn stop_and_drain(&mut self) -> Result<bool, Failure> {
        self.is_on = false;
        self.sampler.stop()?;
        std::thread::sleep(SETTLING);
        let (deadline, mut overflowed) = (Instant::now() + LAST_READS, false);
        loop {
            overflowed |= self.read_batch()?;
            if !self.has_more || Instant::now() > deadline {
                return Ok(!self.has_more && !overflowed);
            }
        }
    }
}

impl Drop for Hardware {
    fn drop(&mut self) {
        if self.is_on {
            let _ = self.sampler.stop();
        }
    }
}
