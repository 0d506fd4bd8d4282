//! CUPTI's SASS metrics behind checked calls: it patches kernels to count at each instruction.

pub mod abi;

use std::collections::BTreeMap;
use std::ffi::{CStr, CString, c_void};
use std::ptr::null;
use std::sync::Arc;

use crate::profiler::{Profiler, ProfilerError};
use c_abi::function_table;

/// Warps, their active threads, and those of them whose predicate is true.
pub const METRICS: [&CStr; 3] =
    [c"smsp__sass_inst_executed", c"smsp__sass_thread_inst_executed", c"smsp__sass_thread_inst_executed_pred_on"];

function_table! {
    Functions {
        cuptiSassMetricsGetProperties(*mut abi::PropertiesParams);
        cuptiSassMetricsSetConfig(*mut abi::SetConfigParams);
        cuptiSassMetricsEnable(*mut abi::EnableParams);
        cuptiSassMetricsDisable(*mut abi::DisableParams);
        cuptiSassMetricsGetDataProperties(*mut abi::ExtentParams);
        cuptiSassMetricsFlushData(*mut abi::FlushParams);
    }
}

macro_rules! call {
    ($api:expr, $function:ident($params:expr)) => {
        $api.profiler.check(stringify!($function), ($api.functions.$function)($params))
    };
}

/// A device that is set up to count [`METRICS`].
pub struct Patcher {
    api: SassMetrics,
    configs: &'static [abi::Config; METRICS.len()],
}

pub struct CountedInstruction<'a> {
    pub crc: u32,
    pub function: &'a CStr,
    pub offset: u32,
    /// In the order of [`METRICS`].
    pub counts: [u64; METRICS.len()],
}

/// Cheap to clone.
#[derive(Clone)]
pub struct SassMetrics {
    profiler: Profiler,
    functions: Arc<Functions>,
}

impl SassMetrics {
    pub fn open(profiler: &Profiler) -> Result<Self, ProfilerError> {
        Ok(Self { profiler: profiler.clone(), functions: Arc::new(profiler.table(Functions::load)?) })
    }

    /// In the order of [`METRICS`].
    pub fn metric_ids(&self, chip: &str) -> Result<[u64; METRICS.len()], ProfilerError> {
        let chip = CString::new(chip).unwrap_or_default();
        let mut ids = [0; METRICS.len()];
        for (id, name) in ids.iter_mut().zip(METRICS) {
            let (size, chip, name) = (abi::PROPERTIES_SIZE, chip.as_ptr(), name.as_ptr());
            let mut params = abi::PropertiesParams { size, private: 0, chip, name, id: 0, texts: [0; 2] };
            // SAFETY: both are C strings.
            unsafe { call!(self, cuptiSassMetricsGetProperties(&mut params)) }?;
            *id = params.id;
        }
        Ok(ids)
    }

    /// Call it once for a device, which must have a context. It is never undone, because CUPTI 13.0 refuses a second
    /// configuration as out of memory, even after the first is unset.
    pub fn configure(self, device: u32) -> Result<Patcher, ProfilerError> {
        let ids = self.metric_ids(&self.profiler.chip_name(device)?)?;
        let list = Box::leak(Box::new(ids.map(|id| abi::Config { id, granularity: abi::WHOLE_GPU })));
        let (count, configs) = (list.len(), list.as_mut_ptr());
        let mut params = abi::SetConfigParams { size: abi::SET_CONFIG_SIZE, private: 0, count, configs, device };
        // SAFETY: the list is never freed.
        unsafe { call!(self, cuptiSassMetricsSetConfig(&mut params)) }?;
        Ok(Patcher { api: self, configs: list })
    }
}

impl Patcher {
    /// Until [`Patches::remove`], each kernel is patched when the context first launches it.
    ///
    /// # Safety
    /// `context` is on this device, and stays alive for as long as the result is used.
    pub unsafe fn patch(&self, context: *mut c_void) -> Result<Patches, ProfilerError> {
        let mut params = abi::EnableParams { size: abi::ENABLE_SIZE, private: 0, context, lazy: 1 };
        // SAFETY: the caller's promise.
        unsafe { call!(self.api, cuptiSassMetricsEnable(&mut params)) }?;
        Ok(Patches { api: self.api.clone(), context, configs: self.configs })
    }
}

/// One context whose kernels are being patched. Dropping it leaves them so.
pub struct Patches {
    api: SassMetrics,
    context: *mut c_void,
    configs: &'static [abi::Config; METRICS.len()],
}

// SAFETY: CUPTI's functions may be called from any thread.
unsafe impl Send for Patches {}

impl Patches {
    /// The kernels must have ended.
    pub fn take_counts(&mut self, visit: &mut dyn FnMut(CountedInstruction<'_>)) -> Result<(), ProfilerError> {
        let context = self.context;
        let mut extent = abi::ExtentParams { size: abi::EXTENT_SIZE, private: 0, context, rows: 0, instances: 0 };
        // SAFETY: the context is alive, by the promise of `patch`.
        unsafe { call!(self.api, cuptiSassMetricsGetDataProperties(&mut extent)) }?;
        let abi::ExtentParams { rows: count, instances, .. } = extent;
        if count == 0 || instances == 0 {
            return Ok(());
        }
        let mut values = vec![abi::Value { id: 0, value: 0 }; count * instances];
        let row = |values: &mut [abi::Value]| abi::Row {
            size: size_of::<abi::Row>(),
            private: 0,
            crc: 0,
            function_index: 0,
            function: null(),
            offset: 0,
            values: values.as_mut_ptr(),
        };
        let mut rows: Vec<abi::Row> = values.chunks_mut(instances).map(row).collect();
        let data = rows.as_mut_ptr();
        let mut flush = abi::FlushParams { size: abi::FLUSH_SIZE, private: 0, context, rows: count, instances, data };
        // SAFETY: the context is alive, and there is room for all that CUPTI announced.
        unsafe { call!(self.api, cuptiSassMetricsFlushData(&mut flush)) }?;
        // An instruction has a row for each metric.
        let mut instructions = BTreeMap::<_, [u64; METRICS.len()]>::new();
        for (row, values) in rows.iter().zip(values.chunks(instances)).filter(|(row, _)| !row.function.is_null()) {
            // SAFETY: CUPTI gives a C string.
            let function = unsafe { CStr::from_ptr(row.function) };
            let counts = instructions.entry((row.crc, function, row.offset)).or_default();
            for (count, config) in counts.iter_mut().zip(self.configs) {
                *count += values.iter().filter(|slot| slot.id == config.id).map(|slot| slot.value).sum::<u64>();
            }
        }
        for ((crc, function, offset), counts) in instructions {
            visit(CountedInstruction { crc, function, offset, counts });
        }
        free_names(&rows);
        Ok(())
    }

    /// Restores the kernels.
    pub fn remove(self) -> Result<(), ProfilerError> {
        let mut params = abi::DisableParams { size: abi::DISABLE_SIZE, private: 0, context: self.context, dropped: 0 };
        // SAFETY: the context is alive, by the promise of `patch`.
        unsafe { call!(self.api, cuptiSassMetricsDisable(&mut params)) }
    }
}

/// The header doesn't say who owns the names. CUPTI 13.0 makes a copy for each row, which can only be meant for us.
fn free_names(rows: &[abi::Row]) {
    let mut names: Vec<_> = rows.iter().map(|row| row.function).collect();
    names.sort_unstable();
    names.dedup();
    if rows.len() > 1 && names.len() == rows.len() {
        // SAFETY: CUPTI allocates names with malloc, and each is freed once.
        names.into_iter().for_each(|name| unsafe { libc::free(name.cast_mut().cast()) });
    }
}
