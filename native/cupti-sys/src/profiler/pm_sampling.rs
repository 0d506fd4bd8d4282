//! PM sampling: the counters of a whole device at fixed intervals. It needs no context.
//!
//! A sampler is never disabled. XLA's source warns that doing so finalizes all of CUPTI, which would end tracing
//! and can give the program a CUDA error.

use std::ffi::c_void;

use super::params::call;
use super::{Config, Profiler, ProfilerError, abi, pm_abi};
use c_abi::function_table;

function_table! {
    Functions {
        cuptiPmSamplingGetCounterAvailability(*mut pm_abi::Availability);
        cuptiPmSamplingEnable(*mut pm_abi::Enable);
        cuptiPmSamplingSetConfig(*mut pm_abi::SetConfig);
        cuptiPmSamplingStart(*mut pm_abi::Start);
        cuptiPmSamplingStop(*mut pm_abi::Stop);
        cuptiPmSamplingGetCounterDataSize(*mut pm_abi::DataSize);
        cuptiPmSamplingCounterDataImageInitialize(*mut pm_abi::DataInitialize);
        cuptiPmSamplingDecodeData(*mut pm_abi::Decode);
        cuptiPmSamplingGetCounterDataInfo(*mut pm_abi::DataInfo);
        cuptiPmSamplingCounterDataGetSampleInfo(*mut pm_abi::SampleInfo);
    }
}

#[derive(Clone, Copy)]
pub enum Trigger {
    Nanoseconds(u64),
    /// Of the system clock, whose rate varies. Turing and GA100 have nothing else.
    Cycles(u64),
}

#[derive(Clone, Copy)]
pub struct SamplerSettings {
    pub trigger: Trigger,
    pub buffer_bytes: usize,
    /// The most samples that one read gives.
    pub batch: u32,
}

pub struct PmSample {
    /// Either may be garbage.
    pub start: u64,
    pub end: u64,
    /// For each metric of the configuration.
    pub values: Vec<f64>,
}

#[derive(Default)]
pub struct PmBatch {
    pub samples: Vec<PmSample>,
    pub has_more: bool,
    /// The hardware's buffer ran full. Sampling must be stopped and started to go on.
    pub overflowed: bool,
}

/// One device's sampling hardware, before it is taken.
pub struct PmDevice {
    profiler: Profiler,
    functions: Functions,
    device: usize,
}

impl PmDevice {
    pub fn new(profiler: &Profiler, device: u32) -> Result<Self, ProfilerError> {
        Ok(Self { profiler: profiler.clone(), functions: profiler.table(Functions::load)?, device: device as usize })
    }

    /// Says which of the chip's counters can be sampled. It can fail while any are being collected.
    pub fn availability(&self) -> Result<Vec<u8>, ProfilerError> {
        let (profiler, device) = (&self.profiler, self.device);
        // SAFETY: the image has the size that CUPTI asked for.
        unsafe {
            let asked = call!(profiler, self.cuptiPmSamplingGetCounterAvailability(pm_abi::Availability { device }))?;
            let mut bytes = vec![0; asked.image_size];
            let (image, image_size) = (bytes.as_mut_ptr(), bytes.len());
            call!(
                profiler,
                self.cuptiPmSamplingGetCounterAvailability(pm_abi::Availability { device, image_size, image })
            )?;
            Ok(bytes)
        }
    }

    /// Takes the hardware for the rest of the process.
    pub fn enable(self, metrics: Config, settings: SamplerSettings) -> Result<PmSampler, ProfilerError> {
        let Self { ref profiler, device, .. } = self;
        let SamplerSettings { trigger, buffer_bytes, batch: samples } = settings;
        let (trigger, interval) = match trigger {
            Trigger::Nanoseconds(interval) => (pm_abi::TRIGGER_TIME, interval),
            Trigger::Cycles(interval) => (pm_abi::TRIGGER_CYCLES, interval),
        };
        // CUPTI's object lives on and may point into it.
        let metrics = &*Box::leak(Box::new(metrics));
        let ((names, count), config, config_size) =
            (metrics.raw_names(), metrics.image().as_ptr(), metrics.image().len());
        let when_full = pm_abi::KEEP_OLDEST;
        // SAFETY: the object is CUPTI's own, and the configuration and its names are never freed.
        let (object, size) = unsafe {
            let object = call!(profiler, self.cuptiPmSamplingEnable(pm_abi::Enable { device }))?.object;
            call!(
                profiler,
                self.cuptiPmSamplingSetConfig(pm_abi::SetConfig {
                    object,
                    config_size,
                    config,
                    buffer_bytes,
                    interval,
                    trigger,
                    when_full
                })
            )?;
            (
                object,
                call!(
                    profiler,
                    self.cuptiPmSamplingGetCounterDataSize(pm_abi::DataSize { object, names, count, samples })
                )?,
            )
        };
        let (profiler, functions) = (self.profiler, self.functions);
        let mut sampler = PmSampler { profiler, functions, object, metrics, data: vec![0; size.data_size] };
        sampler.clear().map(|()| sampler)
    }
}

pub struct PmSampler {
    profiler: Profiler,
    functions: Functions,
    object: *mut c_void,
    metrics: &'static Config,
    /// Initialized, and empty between reads.
    data: Vec<u8>,
}

impl PmSampler {
    pub fn start(&mut self) -> Result<(), ProfilerError> {
        // SAFETY: the object is never destroyed.
        unsafe { call!(self.profiler, self.cuptiPmSamplingStart(pm_abi::Start { object: self.object })) }.map(drop)
    }

    pub fn stop(&mut self) -> Result<(), ProfilerError> {
        // SAFETY: the object is never destroyed.
        unsafe { call!(self.profiler, self.cuptiPmSamplingStop(pm_abi::Stop { object: self.object })) }.map(drop)
    }

    /// Takes finished samples out of the hardware's buffer, the oldest first. It works after a stop too.
    pub fn read(&mut self) -> Result<PmBatch, ProfilerError> {
        let (object, data, data_size) = (self.object, self.data.as_mut_ptr(), self.data.len());
        // SAFETY: the object is never destroyed, and the image is initialized and of this size.
        let decoded =
            unsafe { call!(self.profiler, self.cuptiPmSamplingDecodeData(pm_abi::Decode { object, data, data_size })) };
        let batch = match decoded {
            Ok(it) => PmBatch {
                samples: self.samples()?,
                has_more: it.stop_reason == pm_abi::IMAGE_FULL,
                overflowed: it.overflow != 0,
            },
            Err(error) if error.code() == Some(abi::ERROR_OUT_OF_MEMORY) => {
                PmBatch { overflowed: true, ..PmBatch::default() }
            }
            Err(error) => return Err(error),
        };
        // A sample that has only begun stays, so that the next read can finish it.
        if !batch.samples.is_empty() || batch.overflowed {
            self.clear()?;
        }
        Ok(batch)
    }

    fn samples(&self) -> Result<Vec<PmSample>, ProfilerError> {
        let (profiler, object, data, data_size) = (&self.profiler, self.object, self.data.as_ptr(), self.data.len());
        // SAFETY: the image is initialized and of this size, and each index is of a sample that CUPTI has completed.
        unsafe {
            let info = call!(profiler, self.cuptiPmSamplingGetCounterDataInfo(pm_abi::DataInfo { data, data_size }))?;
            let sample = |index| {
                let it = call!(
                    profiler,
                    self.cuptiPmSamplingCounterDataGetSampleInfo(pm_abi::SampleInfo { object, data, data_size, index })
                )?;
                Ok(PmSample { start: it.start, end: it.end, values: self.metrics.evaluate(&self.data, index)? })
            };
            (0..info.completed).map(sample).collect()
        }
    }

    fn clear(&mut self) -> Result<(), ProfilerError> {
        let (object, data, data_size) = (self.object, self.data.as_mut_ptr(), self.data.len());
        // SAFETY: the object is never destroyed, and the image has the size that CUPTI asked for.
        unsafe {
            call!(
                self.profiler,
                self.cuptiPmSamplingCounterDataImageInitialize(pm_abi::DataInitialize { object, data_size, data })
            )
        }
        .map(drop)
    }
}
