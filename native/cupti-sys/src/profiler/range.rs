//! The range profiler, used for one kernel at a time.

use std::ffi::c_void;
use std::sync::Arc;

use super::params::call;
use super::{Config, Profiler, ProfilerError, abi};
use c_abi::function_table;

/// Room for a second kernel shows whether one slipped in.
const RANGES: usize = 2;

function_table! {
    Functions {
        cuptiRangeProfilerEnable(*mut abi::Enable);
        cuptiRangeProfilerDisable(*mut abi::Disable);
        cuptiRangeProfilerGetCounterDataSize(*mut abi::DataSize);
        cuptiRangeProfilerCounterDataImageInitialize(*mut abi::InitializeData);
        cuptiRangeProfilerSetConfig(*mut abi::SetConfig);
        cuptiRangeProfilerStart(*mut abi::Start);
        cuptiRangeProfilerStop(*mut abi::Stop);
        cuptiRangeProfilerDecodeData(*mut abi::Decode);
        cuptiRangeProfilerGetCounterDataInfo(*mut abi::DataInfo);
    }
}

/// Which of a configuration's passes a launch serves.
#[derive(Clone, Copy)]
pub enum Passes {
    /// CUPTI runs the kernel once for each, and restores its memory in between.
    AllByReplay,
    /// Counted from zero. The kernel runs once.
    One(usize),
}

/// What the passes so far have counted.
#[derive(Default)]
pub struct CounterData(Vec<u8>);

impl CounterData {
    pub fn bytes(&self) -> usize {
        self.0.len()
    }
}

#[derive(Clone)]
pub struct RangeProfiler {
    profiler: Profiler,
    functions: Arc<Functions>,
}

impl RangeProfiler {
    pub fn new(profiler: &Profiler) -> Result<Self, ProfilerError> {
        Ok(Self { profiler: profiler.clone(), functions: Arc::new(profiler.table(Functions::load)?) })
    }

    /// Takes the device's counters. `data` is that of the configuration's earlier passes, or empty.
    ///
    /// # Safety
    /// `context` is current whenever the session is used or dropped. It and `config` outlive the session.
    pub unsafe fn open(
        &self,
        context: *mut c_void,
        config: &Config,
        data: CounterData,
    ) -> Result<RangeSession, ProfilerError> {
        let profiler = &self.profiler;
        // SAFETY: the caller's promise.
        let object = unsafe { call!(profiler, self.cuptiRangeProfilerEnable(abi::Enable { context })) }?.object;
        let mut session = RangeSession { api: self.clone(), object: Some(object), is_running: false, config, data };
        if session.data.0.is_empty() {
            let ((names, count), ranges, tree_nodes) = (config.raw_names(), RANGES, RANGES as u32);
            // SAFETY: the object is enabled, and the names are the configuration's.
            let asked = unsafe {
                call!(
                    profiler,
                    self.cuptiRangeProfilerGetCounterDataSize(abi::DataSize {
                        object,
                        names,
                        count,
                        ranges,
                        tree_nodes
                    })
                )
            }?;
            session.data.0.resize(asked.data_size, 0);
        }
        Ok(session)
    }
}

/// Holds the device's counters, and lets go of them when it is dropped.
///
/// Its first start takes about 150 ms on an H100, and later ones 2 ms. But it keeps collecting its first
/// configuration, and goes through that one's passes in its own order, whatever it is told later.
pub struct RangeSession {
    api: RangeProfiler,
    object: Option<*mut c_void>,
    is_running: bool,
    config: *const Config,
    data: CounterData,
}

// SAFETY: CUPTI's object belongs to a context, and not to a thread. The configuration is only read.
unsafe impl Send for RangeSession {}

pub struct Counted {
    /// How many kernels were seen. CUPTI may list none until the last pass.
    pub kernels: usize,
    pub has_all_passes: bool,
}

impl RangeSession {
    fn config(&self) -> &Config {
        // SAFETY: the promise of `open`.
        unsafe { &*self.config }
    }

    /// Counts the context's next kernel. A pass other than the first must be the session's first use.
    pub fn start(&mut self, passes: Passes) -> Result<(), ProfilerError> {
        let (replay, pass) = match passes {
            Passes::AllByReplay => (abi::REPLAY_KERNEL, 0),
            Passes::One(_) if self.config().passes() <= 1 => (abi::REPLAY_USER, 0),
            // Only in this mode does CUPTI take up an image that another session has begun.
            Passes::One(pass) => (abi::REPLAY_APPLICATION, pass),
        };
        let (data, data_size) = (self.data.0.as_mut_ptr(), self.data.0.len());
        let (api, object, config) = (&self.api, self.object.unwrap_or_default(), self.config().image());
        let profiler = &api.profiler;
        // SAFETY: the object is enabled. The image has the size that CUPTI asked for, and lives as long as the object.
        unsafe {
            if pass == 0 {
                call!(
                    profiler,
                    api.cuptiRangeProfilerCounterDataImageInitialize(abi::InitializeData { object, data_size, data })
                )?;
            }
            call!(
                profiler,
                api.cuptiRangeProfilerSetConfig(abi::SetConfig {
                    object,
                    config_size: config.len(),
                    config: config.as_ptr(),
                    data_size,
                    data,
                    range: abi::RANGE_PER_KERNEL,
                    replay,
                    ranges: RANGES,
                    levels: 1,
                    first_level: 1,
                    pass,
                    level: 1,
                })
            )?;
            call!(profiler, api.cuptiRangeProfilerStart(abi::Start { object }))?;
        }
        self.is_running = true;
        Ok(())
    }

    /// The kernel must have ended.
    pub fn finish(&mut self) -> Result<Counted, ProfilerError> {
        self.is_running = false;
        let (api, object) = (&self.api, self.object.unwrap_or_default());
        let (profiler, data, data_size) = (&api.profiler, self.data.0.as_ptr(), self.data.0.len());
        // SAFETY: the object is enabled, and its image is alive.
        unsafe {
            let stopped = call!(profiler, api.cuptiRangeProfilerStop(abi::Stop { object }))?;
            let dropped = call!(profiler, api.cuptiRangeProfilerDecodeData(abi::Decode { object }))?.dropped;
            let ranges =
                call!(profiler, api.cuptiRangeProfilerGetCounterDataInfo(abi::DataInfo { data, data_size }))?.ranges;
            Ok(Counted { kernels: ranges + dropped, has_all_passes: stopped.all_submitted != 0 })
        }
    }

    /// The value of each of the configuration's metrics, once its last pass has finished.
    pub fn evaluate(&self) -> Result<Vec<f64>, ProfilerError> {
        // SAFETY: the image has CUPTI's size, and CUPTI refuses one that is not initialized.
        unsafe { self.config().evaluate(&self.data.0, 0) }
    }

    /// Gives the counters back, and leaves what has been counted for the session of the next pass.
    pub fn close(mut self) -> Result<CounterData, ProfilerError> {
        self.disable().map(|()| std::mem::take(&mut self.data))
    }

    fn disable(&mut self) -> Result<(), ProfilerError> {
        let (api, Some(object)) = (&self.api, self.object.take()) else { return Ok(()) };
        // SAFETY: the object is enabled, and is not used again.
        unsafe {
            if self.is_running {
                let _ = call!(api.profiler, api.cuptiRangeProfilerStop(abi::Stop { object }));
            }
            call!(api.profiler, api.cuptiRangeProfilerDisable(abi::Disable { object })).map(drop)
        }
    }
}

impl Drop for RangeSession {
    fn drop(&mut self) {
        let _ = self.disable();
    }
}
