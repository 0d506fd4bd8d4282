//! Live figures of the GPUs, which need neither a capture nor a context.

use std::sync::OnceLock;

use cupti_sys::{DeviceSummary, Driver};
use gpuprof_control::message::Gpu;
use nvml_wrapper::enum_wrappers::device::{Clock, TemperatureSensor};

use crate::memory::{self, DeviceLevels};
use crate::nvml;
use crate::sources::rocm;

/// NVIDIA's are missing until the program has started CUDA, which alone knows the devices that it may use.
pub fn figures() -> Vec<Gpu> {
    let levels = memory::snapshot().devices;
    let with_levels = |gpu: Gpu| {
        let level = |pick: fn(&DeviceLevels) -> u64| levels.iter().find(|it| it.id == gpu.ordinal).map_or(0, pick);
        Gpu {
            allocated_bytes: level(|levels| levels.driver.current),
            peak_allocated_bytes: level(|levels| levels.driver.peak),
            tensor_bytes: level(|levels| levels.allocated.current),
            reserved_bytes: level(|levels| levels.reserved.current),
            ..gpu
        }
    };
    let all = devices().unwrap_or_default().iter().map(of_nvidia).chain(rocm::gpus().iter().map(of_amd));
    all.map(with_levels).collect()
}

fn of_amd(gpu: &rocm_sys::Gpu) -> Gpu {
    let (used_bytes, free_bytes) = gpu.used_and_free_bytes().unzip();
    Gpu {
        ordinal: gpu.ordinal,
        name: gpu.name.clone(),
        uuid: gpu.uuid_text(),
        total_bytes: gpu.memory_bytes,
        used_bytes,
        free_bytes,
        ..Gpu::default()
    }
}

fn devices() -> Option<&'static [DeviceSummary]> {
    static DEVICES: OnceLock<Vec<DeviceSummary>> = OnceLock::new();
    if let Some(known) = DEVICES.get() {
        return Some(known);
    }
    let found = Driver::if_loaded()?.summaries().ok()?;
    Some(DEVICES.get_or_init(|| found))
}

fn of_nvidia(device: &DeviceSummary) -> Gpu {
    let own = Gpu {
        ordinal: device.ordinal,
        name: device.name.clone(),
        uuid: device.uuid.clone(),
        total_bytes: device.memory_bytes,
        ..Gpu::default()
    };
    let Ok(gpu) = nvml::device(device) else { return own };
    let (memory, utilization) = (gpu.memory_info().ok(), gpu.utilization_rates().ok());
    // A MIG instance shares the rest with its whole GPU.
    let gpu = gpu.mig_parent_device().unwrap_or(gpu);
    Gpu {
        used_bytes: memory.as_ref().map(|memory| memory.used),
        free_bytes: memory.as_ref().map(|memory| memory.free),
        busy_percent: utilization.map(|utilization| utilization.gpu),
        power_watts: gpu.power_usage().ok().map(|milliwatts| f64::from(milliwatts) / 1e3),
        temperature_celsius: gpu.temperature(TemperatureSensor::Gpu).ok(),
        clock_mhz: gpu.clock_info(Clock::SM).ok(),
        ..own
    }
}
