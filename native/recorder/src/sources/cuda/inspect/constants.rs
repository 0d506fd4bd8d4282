//! The properties of a device that a derived metric can name.

use cupti_sys::{Driver, abi};
use gpuprof_metrics::Constant;

/// Empty if the driver does not answer.
pub fn of(device: u32) -> Vec<(Constant, f64)> {
    ask(device).unwrap_or_default()
}

fn ask(device: u32) -> Option<Vec<(Constant, f64)>> {
    let driver = Driver::if_loaded()?;
    let device = driver.devices().ok()?.into_iter().find(|it| it.ordinal == device)?;
    let attribute = |attribute| f64::from(device.attribute(attribute));
    let value = |constant| match constant {
        Constant::Multiprocessors => attribute(abi::DEVICE_MULTIPROCESSORS),
        Constant::WarpSize => attribute(abi::DEVICE_WARP_SIZE),
        Constant::ThreadsPerMultiprocessor => attribute(abi::DEVICE_MAX_THREADS_PER_MULTIPROCESSOR),
        Constant::RegistersPerMultiprocessor => attribute(abi::DEVICE_REGISTERS_PER_MULTIPROCESSOR),
        Constant::SharedBytesPerMultiprocessor => attribute(abi::DEVICE_SHARED_BYTES_PER_MULTIPROCESSOR),
        Constant::MemoryBytes => device.memory_bytes as f64,
    };
    Some(Constant::ALL.iter().map(|&constant| (constant, value(constant))).collect())
}
