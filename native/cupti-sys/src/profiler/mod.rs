//! CUPTI's hardware counters, which came with CUDA 12.6. They are looked up apart from [`crate::Cupti`], so that an
//! older library still traces.

pub mod abi;
mod error;
mod host;
pub(crate) mod params;
pub mod pm_abi;
mod pm_sampling;
mod range;

use std::ffi::{CStr, c_char, c_void};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use error::{PERMISSION_FIX, ProfilerError, advice};
pub use host::{Chip, Config, Host, MetricKind, MetricProperties};
use libloading::os::unix::{Library, RTLD_LAZY};
use params::call;
pub use pm_sampling::{PmBatch, PmDevice, PmSample, PmSampler, SamplerSettings, Trigger};
pub use range::{Counted, CounterData, Passes, RangeProfiler, RangeSession};

use c_abi::{function_table, library_holding};

/// CUPTI asks the loader for these by name, but has no run path that leads to them.
const PERFWORKS: [&str; 2] = ["libnvperf_host.so", "libnvperf_target.so"];

function_table! {
    Functions {
        cuptiGetResultString(u32, *mut *const c_char);
        cuptiProfilerInitialize(*mut abi::Initialize);
        cuptiDeviceGetChipName(*mut abi::ChipName);
        cuptiProfilerDeviceSupported(*mut abi::DeviceSupported);
        cuptiProfilerGetCounterAvailability(*mut abi::Availability);
        cuptiProfilerHostGetSupportedChips(*mut abi::Chips);
        cuptiProfilerHostInitialize(*mut abi::HostInitialize);
        cuptiProfilerHostDeinitialize(*mut abi::HostDeinitialize);
        cuptiProfilerHostGetBaseMetrics(*mut abi::BaseMetrics);
        cuptiProfilerHostGetSubMetrics(*mut abi::SubMetrics);
        cuptiProfilerHostGetMetricProperties(*mut abi::Properties);
        cuptiProfilerHostConfigAddMetrics(*mut abi::AddMetrics);
        cuptiProfilerHostGetConfigImageSize(*mut abi::ConfigSize);
        cuptiProfilerHostGetConfigImage(*mut abi::Config);
        cuptiProfilerHostGetNumOfPasses(*mut abi::Passes);
        cuptiProfilerHostEvaluateToGpuValues(*mut abi::Evaluate);
    }
}

/// How counters are collected. Each way has its own metrics.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Collector {
    /// For one kernel, in as many passes as it takes.
    Range,
    /// For the whole device over time, in one pass.
    PmSampling,
}

/// What a device may or may not be able to do.
#[derive(Clone, Copy)]
#[repr(u32)]
pub enum Feature {
    Range = abi::API_RANGE,
    PcSampling = abi::API_PC_SAMPLING,
    SassMetrics = abi::API_SASS_METRICS,
    PmSampling = abi::API_PM_SAMPLING,
}

/// Loads the libraries that CUPTI's counters, PC sampling and SASS metrics need, from beside it if they are there.
pub fn load_perfworks(cupti: &Path) -> Result<(), ProfilerError> {
    let folders = [cupti.canonicalize().ok(), Some(cupti.into())].map(|path| Some(path?.parent()?.to_owned()));
    for library in PERFWORKS {
        let beside = folders.iter().flatten().filter(|folder| folder.is_absolute()).map(|folder| folder.join(library));
        // SAFETY: it is NVIDIA's library from beside the chosen CUPTI, or the one that CUPTI would load itself.
        let opened =
            beside.chain([library.into()]).find_map(|path| unsafe { Library::open(Some(path), RTLD_LAZY) }.ok());
        std::mem::forget(opened.ok_or_else(|| ProfilerError::NoPerfworks { library, cupti: cupti.into() })?);
    }
    Ok(())
}

/// Cheap to clone.
#[derive(Clone)]
pub struct Profiler {
    functions: Arc<Functions>,
    path: Arc<PathBuf>,
}

impl Profiler {
    /// `cupti` is [`crate::Cupti::path`], or any libcupti. This touches no GPU.
    pub fn open(cupti: &Path) -> Result<Self, ProfilerError> {
        let functions = Self::table_of(cupti, Functions::load)?;
        let path = library_holding(functions.cuptiGetResultString as *const c_void).unwrap_or_else(|| cupti.into());
        load_perfworks(&path)?;
        Ok(Self { functions: Arc::new(functions), path: Arc::new(path) })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// From CUDA 13.2 on, every call fails or crashes without a driver. So its age is told by a function of that release.
    pub fn needs_driver(&self) -> bool {
        // SAFETY: the symbol is not used.
        self.table(|library| unsafe { library.get::<*const c_void>(b"cuptiProfilerHostGetSinglePassSets") }.map(drop))
            .is_ok()
    }

    /// Looks up a further `function_table!` in the same library.
    pub(crate) fn table<T>(&self, load: fn(Library) -> Result<T, libloading::Error>) -> Result<T, ProfilerError> {
        Self::table_of(&self.path, load)
    }

    fn table_of<T>(path: &Path, load: fn(Library) -> Result<T, libloading::Error>) -> Result<T, ProfilerError> {
        // SAFETY: the path is the user's choice, or a libcupti in a place of theirs or the system's.
        unsafe { Library::open(Some(path), RTLD_LAZY) }.and_then(load).map_err(|error| {
            let (path, cause) = (path.into(), error.to_string());
            match cause.split_once("undefined symbol: ") {
                Some((_, symbol)) => ProfilerError::TooOld { path, missing: symbol.into() },
                None => ProfilerError::Unusable { path, cause },
            }
        })
    }

    pub(crate) fn check(&self, call: &'static str, code: u32) -> Result<(), ProfilerError> {
        if code == 0 {
            return Ok(());
        }
        let mut name = std::ptr::null();
        // SAFETY: CUPTI leaves null or a static C string.
        let name = unsafe {
            (self.functions.cuptiGetResultString)(code, &mut name);
            if name.is_null() { "an unknown error".into() } else { text(name) }
        };
        Err(ProfilerError::Call { call, name, code })
    }

    /// The chips whose metrics this CUPTI knows. It needs no GPU.
    pub fn chips(&self) -> Result<Vec<String>, ProfilerError> {
        // SAFETY: CUPTI gives an array of C strings, and its length.
        unsafe {
            let chips = call!(self, self.cuptiProfilerHostGetSupportedChips(abi::Chips {}))?;
            Ok(texts(chips.names, chips.count))
        }
    }

    /// Must come after CUDA's start, and before anything that touches a device. It may be repeated.
    pub fn initialize(&self) -> Result<(), ProfilerError> {
        // SAFETY: no pointers.
        unsafe { call!(self, self.cuptiProfilerInitialize(abi::Initialize {})) }.map(drop)
    }

    /// Fails with the reason if CUPTI is sure that the device can't do this. Otherwise trying it will tell.
    pub fn check_support(&self, device: u32, feature: Feature) -> Result<(), ProfilerError> {
        let api = feature as u32;
        // SAFETY: no pointers.
        let Ok(support) =
            (unsafe { call!(self, self.cuptiProfilerDeviceSupported(abi::DeviceSupported { device, api })) })
        else {
            return Ok(());
        };
        let refuses = |level| level == abi::UNSUPPORTED || level == abi::DISABLED;
        let reasons = [
            (support.architecture, error::OLD_GPU),
            (support.virtual_gpu, error::VIRTUAL_GPU),
            (support.confidential, error::CONFIDENTIAL),
            (support.mining, error::MINING),
            (support.sli, error::SLI),
            (support.wsl, error::WSL),
        ];
        match reasons.into_iter().find(|&(level, _)| refuses(support.overall) && refuses(level)) {
            Some((_, reason)) => Err(ProfilerError::Unsupported(reason)),
            None => Ok(()),
        }
    }

    /// Such as `GH100`.
    pub fn chip_name(&self, device: u32) -> Result<String, ProfilerError> {
        // SAFETY: CUPTI checks the index, and gives a C string.
        unsafe { Ok(text(call!(self, self.cuptiDeviceGetChipName(abi::ChipName { device: device as usize }))?.chip)) }
    }

    /// Says which of the chip's counters this context may use. It can fail while any are being collected.
    ///
    /// # Safety
    /// `context` is alive.
    pub unsafe fn availability(&self, context: *mut c_void) -> Result<Vec<u8>, ProfilerError> {
        // SAFETY: the caller's promise; the image has the size that CUPTI asked for.
        unsafe {
            let image_size =
                call!(self, self.cuptiProfilerGetCounterAvailability(abi::Availability { context }))?.image_size;
            let mut bytes = vec![0; image_size];
            let image = bytes.as_mut_ptr();
            call!(self, self.cuptiProfilerGetCounterAvailability(abi::Availability { context, image_size, image }))?;
            Ok(bytes)
        }
    }
}

/// # Safety
/// `pointer` is null or a C string.
unsafe fn text(pointer: *const c_char) -> String {
    // SAFETY: the caller's promise.
    if pointer.is_null() { String::new() } else { unsafe { CStr::from_ptr(pointer) }.to_string_lossy().into() }
}

/// # Safety
/// `pointers` has `count` C strings.
unsafe fn texts(pointers: *const *const c_char, count: usize) -> Vec<String> {
    // SAFETY: the caller's promise.
    (0..count).map(|index| unsafe { text(*pointers.add(index)) }).collect()
}
