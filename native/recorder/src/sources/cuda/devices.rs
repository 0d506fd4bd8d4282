//! Describes the devices in the journal.

use cupti_sys::{Driver, DriverError, abi};
use gpuprof_format::journal::{Device, Entry};

use crate::session::Session;

/// Fails until the program has started CUDA.
pub fn describe(driver: &Driver, session: &Session) -> Result<(), DriverError> {
    for device in driver.devices()? {
        let (compute_major, compute_minor) = device.compute_capability();
        session.note(Entry::Device(Device {
            id: device.ordinal,
            name: device.name.clone(),
            compute_major,
            compute_minor,
            memory_bytes: device.memory_bytes,
            multiprocessors: device.attribute(abi::DEVICE_MULTIPROCESSORS),
            warp_size: device.attribute(abi::DEVICE_WARP_SIZE),
            max_threads_per_block: device.attribute(abi::DEVICE_MAX_THREADS_PER_BLOCK),
            max_threads_per_multiprocessor: device.attribute(abi::DEVICE_MAX_THREADS_PER_MULTIPROCESSOR),
            registers_per_block: device.attribute(abi::DEVICE_REGISTERS_PER_BLOCK),
            registers_per_multiprocessor: device.attribute(abi::DEVICE_REGISTERS_PER_MULTIPROCESSOR),
            shared_bytes_per_block: device.attribute(abi::DEVICE_SHARED_BYTES_PER_BLOCK),
            shared_bytes_per_multiprocessor: device.attribute(abi::DEVICE_SHARED_BYTES_PER_MULTIPROCESSOR),
            fingerprint: device.uuid().map_or(0, |uuid| Device::fingerprint_of(&uuid)),
            lacks: Vec::new(),
        }));
    }
    Ok(())
}
