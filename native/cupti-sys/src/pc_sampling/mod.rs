//! CUPTI's PC sampling behind checked calls.

pub mod abi;
mod buffer;

use std::ffi::{CStr, c_void};
use std::mem::ManuallyDrop;
use std::sync::Arc;

use buffer::Buffer;
pub use buffer::SampledInstruction;

use crate::profiler::{Profiler, ProfilerError};
use c_abi::function_table;

/// The instructions that one read takes.
const READ_ROWS: usize = 4096;
/// The instructions that can be left when sampling is disabled. CUPTI discards the rest.
const LAST_ROWS: usize = 65_536;

function_table! {
    Functions {
        cuptiGetCubinCrc(*mut abi::CrcParams);
        cuptiPCSamplingEnable(*mut abi::ContextParams);
        cuptiPCSamplingDisable(*mut abi::ContextParams);
        cuptiPCSamplingStart(*mut abi::ContextParams);
        cuptiPCSamplingStop(*mut abi::ContextParams);
        cuptiPCSamplingGetNumStallReasons(*mut abi::ReasonCountParams);
        cuptiPCSamplingGetStallReasons(*mut abi::ReasonsParams);
        cuptiPCSamplingSetConfigurationAttribute(*mut abi::ConfigureParams);
        cuptiPCSamplingGetData(*mut abi::DataParams);
    }
}

macro_rules! call {
    ($api:expr, $function:ident($params:expr)) => {
        $api.profiler.check(stringify!($function), ($api.functions.$function)($params))
    };
}

#[derive(Clone, Copy)]
pub struct Settings {
    /// Whether kernels run one at a time, and their samples carry the launch's correlation id.
    pub serialized: bool,
    /// Whether it samples only between [`Sampler::start`] and [`Sampler::stop`].
    pub on_demand: bool,
    /// A power of two.
    pub period_cycles: u32,
    /// `None` leaves CUPTI's 512 MB.
    pub hardware_bytes: Option<u64>,
    pub scratch_bytes: u64,
}

/// What came with one read, besides the instructions.
#[derive(Clone, Copy, Default)]
pub struct Batch {
    pub instructions: usize,
    /// Instructions that did not fit.
    pub remaining: usize,
    pub range: u64,
    pub dropped_samples: u64,
    /// Samples of the driver's own kernels and of tracing's additions, for which there are no instructions.
    pub hidden_samples: u64,
    pub overflowed: bool,
}

impl Batch {
    /// Whether CUPTI had no more at the time.
    pub fn is_last(&self) -> bool {
        self.remaining == 0 && self.instructions < READ_ROWS
    }
}

impl From<abi::Data> for Batch {
    fn from(data: abi::Data) -> Self {
        Self {
            instructions: data.length,
            remaining: data.remaining,
            range: data.range,
            dropped_samples: data.dropped_samples,
            hidden_samples: data.hidden_samples,
            overflowed: data.hardware_buffer_full != 0,
        }
    }
}

/// Cheap to clone.
#[derive(Clone)]
pub struct PcSampling {
    profiler: Profiler,
    functions: Arc<Functions>,
}

impl PcSampling {
    pub fn open(profiler: &Profiler) -> Result<Self, ProfilerError> {
        Ok(Self { profiler: profiler.clone(), functions: Arc::new(profiler.table(Functions::load)?) })
    }

    /// The checksum by which samples and instruction counts name a module. It needs no GPU.
    pub fn crc(&self, cubin: &[u8]) -> Result<u64, ProfilerError> {
        let size = size_of::<abi::CrcParams>();
        let mut params = abi::CrcParams { size, length: cubin.len(), cubin: cubin.as_ptr(), crc: 0 };
        // SAFETY: CUPTI reads that many bytes.
        unsafe { call!(self, cuptiGetCubinCrc(&mut params)) }.map(|()| params.crc)
    }

    /// A device can be sampled for one context at a time.
    ///
    /// # Safety
    /// `context` stays alive for as long as the sampler is used.
    pub unsafe fn enable(&self, context: *mut c_void, settings: &Settings) -> Result<Sampler, ProfilerError> {
        // SAFETY: the caller's promise.
        unsafe {
            call!(self, cuptiPCSamplingEnable(&mut head::<abi::ContextParams>(context)))?;
            self.configure(context, settings).inspect_err(|_| {
                (self.functions.cuptiPCSamplingDisable)(&mut head::<abi::ContextParams>(context));
            })
        }
    }

    /// # Safety
    /// Sampling is enabled for `context`.
    unsafe fn reasons(&self, context: *mut c_void) -> Result<(Vec<u32>, Vec<String>), ProfilerError> {
        let mut count = 0;
        let mut params = abi::ReasonCountParams { head: head::<abi::ReasonCountParams>(context), count: &mut count };
        // SAFETY: the caller's promise; CUPTI writes one size_t.
        unsafe { call!(self, cuptiPCSamplingGetNumStallReasons(&mut params)) }?;
        if count == 0 {
            return Err(ProfilerError::Unsupported(
                "cuptiPCSamplingGetNumStallReasons gave none, as it does without the right to read counters, or if \
                 CUPTI is older than the driver; run as root, and name the driver's libcupti with cupti=PATH",
            ));
        }
        let (mut indices, mut texts) = (vec![0; count], vec![[0u8; abi::REASON_NAME_BYTES]; count]);
        let mut names: Vec<*mut u8> = texts.iter_mut().map(|text| text.as_mut_ptr()).collect();
        let head = head::<abi::ReasonsParams>(context);
        let mut params = abi::ReasonsParams { head, count, indices: indices.as_mut_ptr(), names: names.as_mut_ptr() };
        // SAFETY: the caller's promise; each array has the length that CUPTI asked for.
        unsafe { call!(self, cuptiPCSamplingGetStallReasons(&mut params)) }?;
        let name = |text: &[u8]| CStr::from_bytes_until_nul(text).unwrap_or_default().to_string_lossy().into();
        Ok((indices, texts.iter().map(|text| name(text)).collect()))
    }

    /// # Safety
    /// Sampling is enabled for `context`, which outlives the sampler's use.
    unsafe fn configure(&self, context: *mut c_void, settings: &Settings) -> Result<Sampler, ProfilerError> {
        // SAFETY: the caller's promise.
        let (indices, names) = unsafe { self.reasons(context) }?;
        let mut held = ManuallyDrop::new(Held { last: Buffer::new(LAST_ROWS, indices.len()), indices });
        let attribute = |kind, first: usize, second| abi::Attribute { kind, status: 0, value: [first, second, 0] };
        let mut attributes = vec![
            attribute(abi::COLLECTION, if settings.serialized { abi::SERIALIZED } else { abi::CONTINUOUS }, 0),
            attribute(abi::PERIOD, settings.period_cycles.trailing_zeros() as usize, 0),
            attribute(abi::REASONS, held.indices.len(), held.indices.as_mut_ptr() as usize),
            attribute(abi::SCRATCH_BYTES, settings.scratch_bytes as usize, 0),
            attribute(abi::DATA_BUFFER, held.last.data as usize, 0),
        ];
        attributes.extend(settings.hardware_bytes.map(|bytes| attribute(abi::HARDWARE_BYTES, bytes as usize, 0)));
        attributes.extend(settings.on_demand.then(|| attribute(abi::START_AND_STOP, 1, 0)));
        let head = head::<abi::ConfigureParams>(context);
        let mut params = abi::ConfigureParams { head, count: attributes.len(), attributes: attributes.as_mut_ptr() };
        // SAFETY: the caller's promise; what the attributes point at is freed only once sampling is disabled.
        let result = unsafe { call!(self, cuptiPCSamplingSetConfigurationAttribute(&mut params)) };
        attributes.iter().try_for_each(|set| self.profiler.check(setting_call(set.kind), set.status)).and(result)?;
        let reasons = held.indices.iter().copied().zip(names).collect();
        Ok(Sampler { api: self.clone(), context, reasons, reading: Buffer::new(READ_ROWS, held.indices.len()), held })
    }
}

/// The start of the parameters `T`.
fn head<T>(context: *mut c_void) -> abi::ContextParams {
    abi::ContextParams { size: size_of::<T>(), private: 0, context }
}

fn setting_call(attribute: u32) -> &'static str {
    match attribute {
        abi::COLLECTION => "cuptiPCSamplingSetConfigurationAttribute for the mode (pc=)",
        abi::PERIOD => "cuptiPCSamplingSetConfigurationAttribute for the period (pc_period=)",
        abi::SCRATCH_BYTES => "cuptiPCSamplingSetConfigurationAttribute for the scratch buffer (pc_scratch=)",
        abi::HARDWARE_BYTES => "cuptiPCSamplingSetConfigurationAttribute for the hardware buffer (pc_buffer=)",
        _ => "cuptiPCSamplingSetConfigurationAttribute",
    }
}

/// What CUPTI may point at until sampling is disabled.
struct Held {
    last: Buffer,
    indices: Vec<u32>,
}

/// One context with sampling enabled. Dropping it leaves sampling on.
pub struct Sampler {
    api: PcSampling,
    context: *mut c_void,
    reasons: Vec<(u32, String)>,
    /// Apart from the configured buffer, which CUPTI fills when it likes.
    reading: Buffer,
    held: ManuallyDrop<Held>,
}

// SAFETY: CUPTI's functions may be called from any thread, and the buffers are ours.
unsafe impl Send for Sampler {}

impl Sampler {
    /// Each reason's index and name.
    pub fn reasons(&self) -> &[(u32, String)] {
        &self.reasons
    }

    pub fn start(&mut self) -> Result<(), ProfilerError> {
        // SAFETY: the context is alive, by the promise of `enable`.
        unsafe { call!(self.api, cuptiPCSamplingStart(&mut head::<abi::ContextParams>(self.context))) }
    }

    pub fn stop(&mut self) -> Result<(), ProfilerError> {
        // SAFETY: the context is alive, by the promise of `enable`.
        unsafe { call!(self.api, cuptiPCSamplingStop(&mut head::<abi::ContextParams>(self.context))) }
    }

    /// Takes some of what CUPTI has decoded so far. It never waits for the device.
    pub fn read(&mut self, visit: &mut dyn FnMut(SampledInstruction<'_>)) -> Result<Batch, ProfilerError> {
        let mut params = abi::DataParams { head: head::<abi::DataParams>(self.context), data: self.reading.data };
        // SAFETY: the context is alive, and CUPTI writes to this buffer only during the call.
        unsafe {
            match call!(self.api, cuptiPCSamplingGetData(&mut params)) {
                Ok(()) => Ok(self.reading.take(visit).into()),
                Err(error) if error.code() == Some(abi::ERROR_BUFFER_FULL) => {
                    Ok(Batch { overflowed: true, ..self.reading.take(visit).into() })
                }
                Err(error) => Err(error),
            }
        }
    }

    /// Visits what was left. The batch's remaining instructions are lost.
    pub fn disable(self, visit: &mut dyn FnMut(SampledInstruction<'_>)) -> Result<Batch, ProfilerError> {
        // SAFETY: the context is alive, and disabling joins the threads that write to the configured buffer.
        unsafe {
            call!(self.api, cuptiPCSamplingDisable(&mut head::<abi::ContextParams>(self.context)))?;
            Ok(ManuallyDrop::into_inner(self.held).last.take(visit).into())
        }
    }
}
