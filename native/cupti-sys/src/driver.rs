//! The few driver calls that need no context.

use std::ffi::{CStr, c_char, c_void};

use libloading::os::unix::{Library, RTLD_LAZY};
use serde::{Deserialize, Serialize};

use crate::abi;
use c_abi::function_table;

pub(crate) const SONAME: &str = "libcuda.so.1";

/// The cause and the fix when [`Driver::open`] fails.
pub const NO_DRIVER: &str =
    "there is no NVIDIA driver (libcuda.so.1); install it, or start the container with --gpus all";

function_table! {
    Functions {
        cuInit(u32);
        cuDriverGetVersion(*mut u32);
        cuDeviceGetCount(*mut u32);
        cuDeviceGet(*mut i32, u32);
        cuDeviceGetName(*mut u8, i32, i32);
        cuDeviceGetUuid_v2(*mut [u8; 16], i32);
        cuDeviceGetAttribute(*mut u32, u32, i32);
        cuDeviceTotalMem_v2(*mut usize, i32);
        cuPointerGetAttribute(*mut c_void, u32, u64);
        cuGetErrorName(u32, *mut *const c_char);
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{call} failed with {name} ({code})")]
pub struct DriverError {
    call: &'static str,
    name: String,
    pub code: u32,
}

pub struct DeviceProperties<'a> {
    driver: &'a Driver,
    handle: i32,
    pub ordinal: u32,
    pub name: String,
    pub memory_bytes: u64,
}

impl DeviceProperties<'_> {
    /// One of the `DEVICE_` attributes in [`abi`], or zero if the driver doesn't know it.
    pub fn attribute(&self, attribute: u32) -> u32 {
        let mut value = 0;
        // SAFETY: the driver writes one int.
        unsafe { (self.driver.0.cuDeviceGetAttribute)(&mut value, attribute, self.handle) };
        value
    }

    pub fn compute_capability(&self) -> (u32, u32) {
        (self.attribute(abi::DEVICE_COMPUTE_MAJOR), self.attribute(abi::DEVICE_COMPUTE_MINOR))
    }

    pub fn uuid(&self) -> Result<[u8; 16], DriverError> {
        let mut uuid = [0; 16];
        // SAFETY: the driver writes 16 bytes.
        self.driver.check("cuDeviceGetUuid", unsafe { (self.driver.0.cuDeviceGetUuid_v2)(&mut uuid, self.handle) })?;
        Ok(uuid)
    }

    fn summary(&self) -> Result<DeviceSummary, DriverError> {
        let digits = format!("{:032x}", u128::from_be_bytes(self.uuid()?));
        Ok(DeviceSummary {
            ordinal: self.ordinal,
            name: self.name.clone(),
            uuid: [0..8, 8..12, 12..16, 16..20, 20..32].map(|group| &digits[group]).join("-"),
            compute_capability: self.compute_capability(),
            memory_bytes: self.memory_bytes,
        })
    }
}

/// What one process can tell another about a device.
#[derive(Clone, Serialize, Deserialize)]
pub struct DeviceSummary {
    pub ordinal: u32,
    pub name: String,
    /// As `nvidia-smi -L` prints it, without its prefix.
    pub uuid: String,
    pub compute_capability: (u32, u32),
    pub memory_bytes: u64,
}

pub struct Driver(Functions);

impl Driver {
    /// Loads the driver's library, which does not start CUDA.
    pub fn open() -> Result<Self, libloading::Error> {
        // SAFETY: the driver's initialisers are safe to run in any process.
        Functions::load(unsafe { Library::open(Some(SONAME), RTLD_LAZY) }?).map(Self)
    }

    /// The library only if the process has it already, since ours could take the place of a copy that it ships.
    pub fn if_loaded() -> Option<Self> {
        // SAFETY: no initialiser runs.
        Functions::load(unsafe { Library::open(Some(SONAME), RTLD_LAZY | libc::RTLD_NOLOAD) }.ok()?).map(Self).ok()
    }

    pub(crate) fn check(&self, call: &'static str, code: u32) -> Result<(), DriverError> {
        if code == 0 {
            return Ok(());
        }
        let mut name = std::ptr::null();
        // SAFETY: the driver leaves null or a static C string.
        let name = unsafe {
            (self.0.cuGetErrorName)(code, &mut name);
            if name.is_null() { c"an unknown error" } else { CStr::from_ptr(name) }
        };
        Err(DriverError { call, name: name.to_string_lossy().into(), code })
    }

    /// Starts CUDA. The recorder must leave that to the program.
    pub fn initialize(&self) -> Result<(), DriverError> {
        // SAFETY: no pointers.
        self.check("cuInit", unsafe { (self.0.cuInit)(0) })
    }

    /// The newest CUDA that the driver supports, as major and minor.
    pub fn cuda_version(&self) -> Result<(u32, u32), DriverError> {
        let mut version = 0;
        // SAFETY: the driver writes one int.
        self.check("cuDriverGetVersion", unsafe { (self.0.cuDriverGetVersion)(&mut version) })?;
        Ok((version / 1000, version % 1000 / 10))
    }

    pub fn device_holding(&self, address: u64) -> Option<u32> {
        let mut ordinal = u32::MAX;
        // SAFETY: the driver checks the address, and writes one int.
        unsafe { (self.0.cuPointerGetAttribute)((&raw mut ordinal).cast(), abi::POINTER_DEVICE, address) };
        // It is negative for the host's memory.
        i32::try_from(ordinal).is_ok().then_some(ordinal)
    }

    /// A number that no other allocation of this process has or will have. `None` if there is none at `address`.
    pub fn allocation_id(&self, address: u64) -> Option<u64> {
        let mut id = 0u64;
        // SAFETY: the driver checks the address, and writes one unsigned long long.
        let code = unsafe { (self.0.cuPointerGetAttribute)((&raw mut id).cast(), abi::POINTER_BUFFER_ID, address) };
        (code == 0).then_some(id)
    }

    /// Fails until somebody has started CUDA.
    pub fn devices(&self) -> Result<Vec<DeviceProperties<'_>>, DriverError> {
        let mut count = 0;
        // SAFETY: the driver writes one int.
        self.check("cuDeviceGetCount", unsafe { (self.0.cuDeviceGetCount)(&mut count) })?;
        (0..count).map(|ordinal| self.device(ordinal)).collect()
    }

    /// Fails until somebody has started CUDA.
    pub fn summaries(&self) -> Result<Vec<DeviceSummary>, DriverError> {
        self.devices()?.iter().map(DeviceProperties::summary).collect()
    }

    fn device(&self, ordinal: u32) -> Result<DeviceProperties<'_>, DriverError> {
        let (mut handle, mut name, mut memory) = (0, [0u8; 256], 0);
        // SAFETY: each pointer is to a local of the type and length that the driver writes.
        unsafe {
            self.check("cuDeviceGet", (self.0.cuDeviceGet)(&mut handle, ordinal))?;
            self.check("cuDeviceGetName", (self.0.cuDeviceGetName)(name.as_mut_ptr(), name.len() as i32, handle))?;
            self.check("cuDeviceTotalMem", (self.0.cuDeviceTotalMem_v2)(&mut memory, handle))?;
        }
        let name = CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into();
        Ok(DeviceProperties { driver: self, handle, ordinal, name, memory_bytes: memory as u64 })
    }
}
