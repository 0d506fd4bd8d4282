//! `gpuprof list-devices`: starts CUDA in place of a profiled program that has not, and says what it sees.

use cupti_sys::{Driver, DriverError, NO_DRIVER, abi};

use crate::{Failure, print};

pub const NONE_VISIBLE: &str = "no GPU is visible; check CUDA_VISIBLE_DEVICES, and start a container with --gpus all";

pub fn explain(error: &DriverError) -> String {
    if error.code == abi::DRIVER_ERROR_NO_DEVICE {
        return NONE_VISIBLE.into();
    }
    format!("{error}; if nvidia-smi fails too, restart the machine or reinstall the driver")
}

pub fn list() -> Result<(), Failure> {
    let driver = Driver::open().map_err(|_| Failure::NoDevices(NO_DRIVER.into()))?;
    let devices = driver.initialize().and_then(|()| driver.summaries());
    let devices = devices.map_err(|error| Failure::NoDevices(explain(&error)))?;
    print(&serde_json::to_string(&devices).expect("a summary holds only strings and integers"))
}
