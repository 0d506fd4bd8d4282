//! A launch as its callback shows it.

use std::ffi::{CStr, c_void};
use std::ptr::NonNull;

use cupti_sys::{abi, calls};
use gpuprof_format::inspection::Inspection;
use gpuprof_format::record::{NameId, Record};

use super::{Context, Env};
use crate::store::Owner;
use crate::thread;

pub struct Launch {
    pub context: Context,
    pub correlation: u32,
    /// As linked.
    pub kernel: NameId,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    /// The innermost on the launching thread, or [`gpuprof_format::record::NO_NAME`].
    pub region: NameId,
}

impl Launch {
    /// # Safety
    /// `data` is that of a running callback for a launch call.
    pub unsafe fn read(env: Env, data: &abi::CallbackData, shape: Shape, context: Context) -> Option<Self> {
        let Shape { grid, block, .. } = shape;
        // SAFETY: the caller's promise. The name is null or a C string.
        let kernel = unsafe { CStr::from_ptr(NonNull::new(data.symbol_name.cast_mut())?.as_ptr()) }.to_string_lossy();
        let region = thread::with(|thread| thread.site().0)?;
        Some(Self {
            context,
            correlation: data.correlation,
            kernel: env.session.intern(&kernel, Owner::Gpu),
            grid,
            block,
            region,
        })
    }

    /// Comes before the records of what was found. `pass` counts from one.
    pub fn mark(&self, how: Inspection, pass: u32, passes: u32) {
        let Self { kernel, grid, block, .. } = *self;
        self.record(Record::Inspected { how, kernel, device: self.context.device, grid, block, pass, passes });
    }

    pub fn record(&self, record: Record<'_>) {
        thread::with(|thread| thread.record_quickly(record));
    }
}

/// What a launch call's parameters say.
#[derive(Clone, Copy)]
pub struct Shape {
    grid: [u32; 3],
    block: [u32; 3],
    pub stream: *mut c_void,
}

impl Shape {
    /// `None` also for the calls from before CUDA 4 and for that on many devices, which don't give one kernel and grid.
    ///
    /// # Safety
    /// `data` is that of a running callback for the call `id`.
    pub unsafe fn read(id: u32, data: &abi::CallbackData) -> Option<Self> {
        let (name, _) = calls::LAUNCHES.iter().find(|(_, known)| *known == id)?;
        let per_thread = name.strip_suffix("_ptsz");
        // SAFETY: the caller's promise, and the program's configuration is null or lives during its call.
        let (grid, block, stream) = unsafe {
            match per_thread.unwrap_or(name) {
                "cuLaunchKernel" | "cuLaunchCooperativeKernel" => {
                    let it = data.parameters.cast::<abi::LaunchKernel>().as_ref()?;
                    ([it.grid_x, it.grid_y, it.grid_z], [it.block_x, it.block_y, it.block_z], it.stream)
                }
                "cuLaunchKernelEx" => {
                    let it = data.parameters.cast::<abi::LaunchKernelEx>().as_ref()?.config.as_ref()?;
                    ([it.grid_x, it.grid_y, it.grid_z], [it.block_x, it.block_y, it.block_z], it.stream)
                }
                _ => return None,
            }
        };
        let stream =
            if stream.is_null() && per_thread.is_some() { abi::STREAM_PER_THREAD as *mut c_void } else { stream };
        Some(Self { grid, block, stream })
    }
}
