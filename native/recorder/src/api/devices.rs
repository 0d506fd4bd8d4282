//! `GpuProf.devices()`, which must not start CUDA or make a context in the program.
//!
//! Only CUDA knows its ordinals, so until the program has started it, a child process is asked.
//! Free and used memory come from NVML, because the driver tells those only to a context.

use std::sync::OnceLock;
use std::time::Duration;

use cupti_sys::{DeviceSummary, Driver};
use gpuprof_format::journal::SourceState;
use nvml_wrapper::struct_wrappers::device::MemoryInfo;
use parking_lot::Mutex;

use super::row::{optional, row};
use crate::child::{self, Failure};
use crate::nvml;
use crate::session::Session;
use crate::sources::rocm;

/// Starting CUDA takes seconds on a machine with many GPUs.
const CHILD_LIMIT: Duration = Duration::from_secs(30);

/// What the last call found to work.
static STATES: Mutex<Vec<SourceState>> = Mutex::new(Vec::new());

pub fn states() -> Vec<SourceState> {
    STATES.lock().clone()
}

pub fn rows(session: &Session) -> Vec<String> {
    if session.options.rocm {
        return rocm::gpus().iter().map(amd_row).collect();
    }
    let devices = match list(session) {
        Ok(devices) => devices,
        Err(cause) => {
            *STATES.lock() = vec![state("devices", Err(cause))];
            return Vec::new();
        }
    };
    let memories: Vec<_> = devices.iter().map(memory_of).collect();
    let nvml = match memories.iter().find_map(|memory| memory.as_ref().err()) {
        Some(cause) => Err(format!("free and used memory are unknown: {cause}")),
        None => Ok("free and used memory".into()),
    };
    *STATES.lock() = vec![state("devices", Ok(format!("{} visible to CUDA", devices.len()))), state("nvml", nvml)];
    devices.iter().zip(memories).map(|(device, memory)| device_row(device, memory.ok().as_ref())).collect()
}

fn state(name: &str, outcome: Result<String, String>) -> SourceState {
    SourceState { name: name.into(), gpu: false, on: outcome.is_ok(), detail: outcome.unwrap_or_else(|cause| cause) }
}

fn device_row(device: &DeviceSummary, memory: Option<&MemoryInfo>) -> String {
    let (major, minor) = device.compute_capability;
    let (free, used) = (optional(memory.map(|memory| memory.free)), optional(memory.map(|memory| memory.used)));
    row!("device", device.ordinal, device.name, device.uuid, major, minor, device.memory_bytes, free, used)
}

fn amd_row(gpu: &rocm_sys::Gpu) -> String {
    let ((major, minor), (used, free)) = (gpu.generation, gpu.used_and_free_bytes().unzip());
    let (free, used) = (optional(free), optional(used));
    row!("device", gpu.ordinal, gpu.name, gpu.uuid_text(), major, minor, gpu.memory_bytes, free, used)
}

fn list(session: &Session) -> Result<Vec<DeviceSummary>, String> {
    static FROM_CHILD: OnceLock<Result<Vec<DeviceSummary>, String>> = OnceLock::new();
    match Driver::if_loaded().and_then(|driver| driver.summaries().ok()) {
        Some(devices) => Ok(devices),
        None => FROM_CHILD.get_or_init(|| ask_child(session)).clone(),
    }
}

fn ask_child(session: &Session) -> Result<Vec<DeviceSummary>, String> {
    let mut command = child::bundled_command(session);
    // Another tool's library would otherwise profile the child.
    let json = child::output(command.arg("list-devices").env_remove("CUDA_INJECTION64_PATH"), CHILD_LIMIT);
    let json = json.map_err(|failure| match failure {
        Failure::TimedOut => format!("the driver did not answer in {CHILD_LIMIT:?}; see whether nvidia-smi does"),
        Failure::Refused(cause) => cause,
        Failure::Broke(cause) => format!("{cause}; ask again once the program has started CUDA"),
    })?;
    serde_json::from_str(&json).map_err(|error| format!("the list of devices can't be read: {error}"))
}

fn memory_of(device: &DeviceSummary) -> Result<MemoryInfo, String> {
    nvml::device(device)?.memory_info().map_err(|error| nvml::no_figures(device.ordinal, error))
}
