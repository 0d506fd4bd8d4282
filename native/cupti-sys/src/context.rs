//! The driver's calls on the program's own contexts, which only the modes that look inside kernels make.

use std::ffi::c_void;
use std::ptr::null_mut;

use libloading::os::unix::{Library, RTLD_LAZY};

use crate::abi;
use crate::driver::{Driver, DriverError, SONAME};
use c_abi::function_table;

function_table! {
    Functions {
        cuCtxGetCurrent(*mut *mut c_void);
        cuCtxSetCurrent(*mut c_void);
        cuCtxSynchronize();
        cuStreamIsCapturing(*mut c_void, *mut u32);
        cuDevicePrimaryCtxRetain(*mut *mut c_void, u32);
    }
}

pub struct Contexts {
    driver: Driver,
    functions: Functions,
}

impl Contexts {
    pub fn open() -> Result<Self, libloading::Error> {
        // SAFETY: the driver's initialisers are safe to run in any process.
        let functions = Functions::load(unsafe { Library::open(Some(SONAME), RTLD_LAZY) }?)?;
        Ok(Self { driver: Driver::open()?, functions })
    }

    /// Creates the device's primary context if need be. The recorder must leave that to the program.
    pub fn retain_primary(&self, device: u32) -> Result<*mut c_void, DriverError> {
        let mut context = null_mut();
        // SAFETY: the driver checks the device, and writes one handle.
        let code = unsafe { (self.functions.cuDevicePrimaryCtxRetain)(&mut context, device) };
        self.driver.check("cuDevicePrimaryCtxRetain", code).map(|()| context)
    }

    /// Waits for all work of this thread's context. It spoils any graph capture in that context.
    pub fn synchronize(&self) -> Result<(), DriverError> {
        // SAFETY: no pointers.
        self.driver.check("cuCtxSynchronize", unsafe { (self.functions.cuCtxSynchronize)() })
    }

    /// Whether the stream's work goes into a graph. Asking spoils no capture.
    ///
    /// # Safety
    /// `stream` is alive, or one of the default streams.
    pub unsafe fn is_capturing(&self, stream: *mut c_void) -> bool {
        let mut status = abi::NOT_CAPTURING;
        // SAFETY: the caller's promise; the driver writes one enum.
        unsafe { (self.functions.cuStreamIsCapturing)(stream, &mut status) == 0 && status != abi::NOT_CAPTURING }
    }

    /// Runs `work` with `context` as this thread's, and then gives the thread its own back.
    ///
    /// # Safety
    /// `context` is alive.
    pub unsafe fn with_current<T>(&self, context: *mut c_void, work: impl FnOnce() -> T) -> T {
        let mut own = null_mut();
        // SAFETY: the caller's promise; the driver writes one handle.
        let switched = unsafe {
            (self.functions.cuCtxGetCurrent)(&mut own) == 0
                && own != context
                && (self.functions.cuCtxSetCurrent)(context) == 0
        };
        let result = work();
        if switched {
            // SAFETY: it is null, or was this thread's context.
            unsafe { (self.functions.cuCtxSetCurrent)(own) };
        }
        result
    }
}
