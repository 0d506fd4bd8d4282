//! CUPTI's functions behind checked calls. No profiling logic lives here.

use std::ffi::{CStr, c_char, c_void};
use std::path::{Path, PathBuf};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicUsize, Ordering};

use libloading::os::unix::{Library, RTLD_LAZY};

use crate::abi;
use crate::driver::Driver;
use c_abi::{function_table, library_holding};

/// CUPTI numbered its interface 18 to 28 during CUDA 12, and as 130001 and up since.
const FIRST_CUDA_12_VERSION: u32 = 18;
const FIRST_DOTTED_VERSION: u32 = 130_000;

/// Zero would mean that CUPTI decides.
const RARE_FLUSH_MILLIS: u32 = 1_000_000;

const GPU_WORK: [u32; 4] = [abi::KIND_CONCURRENT_KERNEL, abi::KIND_MEMCPY, abi::KIND_PEER_MEMCPY, abi::KIND_MEMSET];

function_table! {
    Functions {
        cuptiGetVersion(*mut u32);
        cuptiGetResultString(u32, *mut *const c_char);
        cuptiSubscribe(*mut usize, abi::Callback, *mut c_void);
        cuptiUnsubscribe(usize);
        cuptiFinalize();
        cuptiEnableCallback(u32, usize, u32, u32);
        cuptiGetDeviceId(*mut c_void, *mut u32);
        cuptiActivityRegisterTimestampCallback(abi::Clock);
        cuptiActivitySetAttribute(u32, *mut usize, *mut u8);
        cuptiActivityRegisterCallbacks(abi::BufferRequest, abi::BufferReturn);
        cuptiActivityEnable(u32);
        cuptiActivityDisable(u32);
        cuptiActivityFlushAll(u32);
        cuptiActivityFlushPeriod(u32);
        cuptiActivityGetNextRecord(*mut u8, usize, *mut *mut u32);
        cuptiActivityGetNumDroppedRecords(*mut c_void, u32, *mut usize);
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{call} failed with {name} ({code})")]
pub struct CuptiError {
    call: &'static str,
    name: String,
    pub code: u32,
}

/// Why GPU work can't be recorded. Each message has the cause and the fix.
#[derive(Debug, thiserror::Error)]
pub enum SetupError {
    #[error("libcupti was not found; run `pip install {}`, or name it with cupti=PATH", wheel(*driver_major))]
    NotFound { driver_major: u32 },
    #[error("there is no libcupti at {0:?}; correct cupti=, or leave it out to search the usual places")]
    NotAtGivenPath(PathBuf),
    #[error("{path:?} can't be used as CUPTI ({cause}); name the libcupti of CUDA 12 or 13 with cupti=PATH")]
    Unusable { path: PathBuf, cause: String },
    #[error(
        "{path:?} is for CUDA {major}, but the driver supports only CUDA {driver_major}; update the driver, \
         or run `pip install {}` and name it with cupti=PATH", wheel(*driver_major)
    )]
    TooNew { path: PathBuf, major: u32, driver_major: u32 },
    #[error("the NVIDIA driver supports only CUDA {0}; update it to 525 or later, for CUDA 12")]
    DriverTooOld(u32),
    #[error("another profiler in this process is using CUPTI; run without it to record GPU work")]
    Taken,
    #[error(
        "CUPTI lacks permission: {0}; run as root, or load the nvidia module with \
         NVreg_RestrictProfilingToAdminUsers=0 (on a virtual GPU, enable profiling on the host)"
    )]
    Denied(CuptiError),
    #[error(
        "{path:?} does not work with this driver or GPU: {cause}; name the libcupti of the driver's CUDA version with cupti=PATH"
    )]
    Refused { path: PathBuf, cause: CuptiError },
}

fn wheel(driver_major: u32) -> &'static str {
    if driver_major == 12 { "nvidia-cuda-cupti-cu12" } else { "nvidia-cuda-cupti" }
}

pub enum Activity<'a> {
    Kernel(&'a abi::Kernel),
    Memcpy(&'a abi::Memcpy),
    PeerMemcpy(&'a abi::PeerMemcpy),
    Memset(&'a abi::Memset),
    Other,
}

pub struct Cupti {
    functions: Functions,
    path: PathBuf,
    version: u32,
    subscriber: AtomicUsize,
}

/// Calls a function of the table, and turns its status into a result.
macro_rules! call {
    ($cupti:ident.$function:ident($($argument:expr),*)) => {
        $cupti.check(stringify!($function), ($cupti.functions.$function)($($argument),*))
    };
}

impl Cupti {
    /// Takes the driver because CUPTI 13.2 crashes if it is loaded without one.
    pub fn open(path: &Path, driver: &Driver) -> Result<Self, SetupError> {
        let unusable = |cause: String| SetupError::Unusable { path: path.into(), cause };
        // SAFETY: the path is the user's choice, or a libcupti in a place of theirs or the system's.
        let functions = unsafe { Library::open(Some(path), RTLD_LAZY) }
            .and_then(Functions::load)
            .map_err(|error| unusable(error.to_string()))?;
        let mut version = 0;
        // SAFETY: CUPTI writes one u32.
        unsafe { (functions.cuptiGetVersion)(&mut version) };
        let path = library_holding(functions.cuptiGetVersion as *const c_void).unwrap_or_else(|| path.into());
        let cupti = Self { functions, path, version, subscriber: AtomicUsize::new(0) };
        match driver.cuda_version() {
            _ if version < FIRST_CUDA_12_VERSION => Err(unusable("it is older than CUDA 12".into())),
            Ok((driver_major, _)) if cupti.cuda_major() > driver_major => {
                Err(SetupError::TooNew { major: cupti.cuda_major(), path: cupti.path, driver_major })
            }
            _ => Ok(cupti),
        }
    }

    fn cuda_major(&self) -> u32 {
        if self.version < FIRST_DOTTED_VERSION { 12 } else { self.version / 10_000 }
    }

    pub fn interface(&self) -> u32 {
        self.version
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn describe(&self) -> String {
        format!("CUPTI {} (interface {}) at {}", self.cuda_major(), self.version, self.path.display())
    }

    fn check(&self, call: &'static str, code: u32) -> Result<(), CuptiError> {
        if code == 0 {
            return Ok(());
        }
        let mut name = std::ptr::null();
        // SAFETY: CUPTI leaves null or a static C string.
        let name = unsafe {
            (self.functions.cuptiGetResultString)(code, &mut name);
            if name.is_null() { c"an unknown error" } else { CStr::from_ptr(name) }
        };
        Err(CuptiError { call, name: name.to_string_lossy().into(), code })
    }

    /// Turns a refusal into its cause and fix.
    pub fn explain(&self, cause: CuptiError) -> SetupError {
        match cause.code {
            abi::ERROR_MULTIPLE_SUBSCRIBERS => SetupError::Taken,
            abi::ERROR_PRIVILEGES | abi::ERROR_VIRTUAL_GPU_PRIVILEGES => SetupError::Denied(cause),
            _ => SetupError::Refused { path: self.path.clone(), cause },
        }
    }

    /// Becomes the process's one subscriber. Do this first: the calls below would disturb another.
    pub fn subscribe(&self, callback: abi::Callback) -> Result<(), CuptiError> {
        let mut subscriber = 0;
        // SAFETY: CUPTI writes one handle.
        unsafe { call!(self.cuptiSubscribe(&mut subscriber, callback, null_mut())) }?;
        self.subscriber.store(subscriber, Ordering::Relaxed);
        Ok(())
    }

    pub fn unsubscribe(&self) {
        // SAFETY: CUPTI checks the handle.
        unsafe { (self.functions.cuptiUnsubscribe)(self.subscriber.load(Ordering::Relaxed)) };
    }

    /// Detaches CUPTI from the process. It forgets the subscriber and every setting.
    ///
    /// # Safety
    /// This thread is in the callback at the end of a driver call, and no other CUPTI function is running.
    pub unsafe fn finalize(&self) -> Result<(), CuptiError> {
        // SAFETY: the caller's promise.
        unsafe { call!(self.cuptiFinalize()) }
    }

    pub fn set_callback(&self, domain: u32, id: u32, on: bool) -> Result<(), CuptiError> {
        // SAFETY: CUPTI checks the handle and the id.
        unsafe { call!(self.cuptiEnableCallback(on.into(), self.subscriber.load(Ordering::Relaxed), domain, id)) }
    }

    /// # Safety
    /// `context` is null, or is alive.
    pub unsafe fn device_of(&self, context: *mut c_void) -> Option<u32> {
        let mut device = 0;
        // SAFETY: the caller's promise; CUPTI writes one u32.
        (unsafe { (self.functions.cuptiGetDeviceId)(context, &mut device) } == 0).then_some(device)
    }

    /// Must come before any activity is enabled.
    pub fn set_clock(&self, clock: abi::Clock) -> Result<(), CuptiError> {
        // SAFETY: a function pointer lives for ever.
        unsafe { call!(self.cuptiActivityRegisterTimestampCallback(clock)) }
    }

    /// `request` must give buffers that are all zeros, which saves CUPTI clearing them on a launching thread.
    ///
    /// All threads share a buffer, as they did by default before CUDA 13. A thread reserves room in one of its own
    /// without a lock, so a flush can take that away meanwhile, and the launch then crashes.
    pub fn set_buffers(&self, request: abi::BufferRequest, complete: abi::BufferReturn) -> Result<(), CuptiError> {
        // SAFETY: each attribute is one byte, and function pointers live for ever.
        unsafe {
            // Before 12.3 there is no such choice, and this fails.
            (self.functions.cuptiActivitySetAttribute)(abi::ATTRIBUTE_PER_THREAD_BUFFERS, &mut 1, &mut 0);
            (self.functions.cuptiActivitySetAttribute)(abi::ATTRIBUTE_ZEROED_BUFFERS, &mut 1, &mut 1);
            call!(self.cuptiActivityRegisterCallbacks(request, complete))
        }
    }

    /// CUPTI's own thread otherwise wakes for every full buffer, which costs a program that shares its core.
    pub fn leave_flushing_to_us(&self) {
        // SAFETY: no pointers.
        unsafe { (self.functions.cuptiActivityFlushPeriod)(RARE_FLUSH_MILLIS) };
    }

    /// Turns on the records of kernels, copies and memsets: all of them, or none.
    pub fn enable_gpu_work(&self) -> Result<(), CuptiError> {
        // SAFETY: no pointers.
        let enabled = GPU_WORK.into_iter().try_for_each(|kind| unsafe { call!(self.cuptiActivityEnable(kind)) });
        enabled.inspect_err(|_| self.disable_gpu_work())
    }

    pub fn disable_gpu_work(&self) {
        for kind in GPU_WORK {
            // SAFETY: no pointers.
            unsafe { (self.functions.cuptiActivityDisable)(kind) };
        }
    }

    /// A plain flush holds back every buffer with an unfinished record. A forced one returns those too.
    pub fn flush(&self, forced: bool) -> Result<(), CuptiError> {
        // SAFETY: no pointers.
        unsafe { call!(self.cuptiActivityFlushAll(if forced { abi::FLUSH_FORCED } else { 0 })) }
    }

    /// The count starts again from zero.
    ///
    /// # Safety
    /// The arguments are those of a running [`abi::BufferReturn`].
    pub unsafe fn take_dropped(&self, context: *mut c_void, stream: u32) -> u64 {
        let mut dropped = 0;
        // SAFETY: the caller's promise; CUPTI writes one size_t.
        unsafe { (self.functions.cuptiActivityGetNumDroppedRecords)(context, stream, &mut dropped) };
        dropped as u64
    }

    /// An error means that the rest of the buffer could not be read.
    ///
    /// # Safety
    /// The arguments are those of a running [`abi::BufferReturn`].
    pub unsafe fn for_each_record(
        &self,
        buffer: *mut u8,
        valid_size: usize,
        mut visit: impl FnMut(Activity<'_>),
    ) -> Result<(), CuptiError> {
        let mut record = null_mut();
        loop {
            // SAFETY: the caller's promise.
            match unsafe { (self.functions.cuptiActivityGetNextRecord)(buffer, valid_size, &mut record) } {
                abi::ERROR_NO_MORE_RECORDS => return Ok(()),
                code => self.check("cuptiActivityGetNextRecord", code)?,
            }
            // SAFETY: records are aligned to 8 and start with their kind, and ours are prefixes of CUPTI's.
            visit(unsafe {
                match *record {
                    abi::KIND_CONCURRENT_KERNEL => Activity::Kernel(&*record.cast()),
                    abi::KIND_MEMCPY => Activity::Memcpy(&*record.cast()),
                    abi::KIND_PEER_MEMCPY => Activity::PeerMemcpy(&*record.cast()),
                    abi::KIND_MEMSET => Activity::Memset(&*record.cast()),
                    _ => Activity::Other,
                }
            });
        }
    }
}
