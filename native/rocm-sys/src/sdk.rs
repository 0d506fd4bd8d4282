//! The SDK's functions behind checked calls. No profiling logic lives here.

use std::ffi::{CStr, c_char, c_void};
use std::path::{Path, PathBuf};

use c_abi::{function_table, library_holding};
use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_LAZY};

use crate::abi::{self, BufferId, ContextId};
use crate::agent::{Gpu, collect_gpus};

const MAJOR_VERSION: u32 = 1;

type EachOperation = unsafe extern "C" fn(kind: u32, operation: i32, found: *mut Vec<i32>) -> i32;
type EachAgent = unsafe extern "C" fn(u32, *const *const abi::Agent, usize, found: *mut Vec<Gpu>) -> u32;

function_table! {
    Version {
        rocprofiler_get_version(*mut u32, *mut u32, *mut u32);
    }
}

function_table! {
    Functions {
        rocprofiler_get_timestamp(*mut u64);
        rocprofiler_is_initialized(*mut i32);
        rocprofiler_force_configure(abi::Configure);
        rocprofiler_query_available_agents(u32, EachAgent, usize, *mut Vec<Gpu>);
        rocprofiler_create_context(*mut ContextId);
        rocprofiler_start_context(ContextId);
        rocprofiler_stop_context(ContextId);
        rocprofiler_create_buffer(ContextId, usize, usize, u32, abi::OnBuffer, usize, *mut BufferId);
        rocprofiler_flush_buffer(BufferId);
        rocprofiler_configure_callback_tracing_service(ContextId, u32, *const i32, usize, abi::OnEvent, usize);
        rocprofiler_iterate_callback_tracing_kind_operations(u32, EachOperation, *mut Vec<i32>);
        rocprofiler_query_callback_tracing_kind_operation_name(u32, i32, *mut *const c_char, *mut u64);
    }
}

#[derive(Debug, Clone, thiserror::Error)]
#[error("{call} failed with \"{meaning}\" ({code})")]
pub struct SdkError {
    call: &'static str,
    meaning: String,
    pub code: u32,
}

impl SdkError {
    /// What the user can do about a refusal of counters or samples.
    pub fn fix(&self) -> &'static str {
        match self.code {
            abi::PERMISSION_DENIED => "run with CAP_PERFMON, or as root",
            abi::INCOMPATIBLE_KERNEL => "update the amdgpu driver",
            abi::NOT_AVAILABLE => "end other profilers and debuggers of this GPU",
            _ => "see whether rocprofv3 works on this machine",
        }
    }
}

/// Why GPU work can't be recorded. Each message has the cause and the fix.
#[derive(Debug, thiserror::Error)]
pub enum SetupError {
    #[error("librocprofiler-sdk was not found; install rocprofiler-sdk from ROCm 7, or name it with rocprofiler=PATH")]
    NotFound,
    #[error(
        "there is no librocprofiler-sdk at {0:?}; correct rocprofiler=, or leave it out to search the usual places"
    )]
    NotAtGivenPath(PathBuf),
    #[error("{path:?} can't be used as rocprofiler-sdk ({cause}); name that of ROCm 7 with rocprofiler=PATH")]
    Unusable { path: PathBuf, cause: String },
    #[error("another profiler in this process is using rocprofiler-sdk; run without it to record GPU work")]
    Taken,
    #[error(
        "HIP had started before the agent came, and gpuprof can't join it from then on; start the JVM with \
         -javaagent:gpuprof-agent.jar=gpu=rocm before any other agent, and add start=manual to record later"
    )]
    TooLate,
    #[error("no AMD GPU is visible; check HIP_VISIBLE_DEVICES, and give a container /dev/kfd and /dev/dri")]
    NoGpu,
    #[error("rocprofiler-sdk refuses to trace: {0}; name that of the program's ROCm release with rocprofiler=PATH")]
    Refused(#[from] SdkError),
}

pub struct Sdk {
    functions: Functions,
    meaning_of: unsafe extern "C" fn(u32) -> *const c_char,
    path: PathBuf,
    pub version: [u32; 3],
}

/// Calls a function of a table, and turns its status into a result.
macro_rules! call {
    ($sdk:expr, $table:ident.$field:ident.$function:ident($($argument:expr),*)) => {
        $sdk.check(stringify!($function), ($table.$field.$function)($($argument),*))
    };
}
pub(crate) use call;

impl Sdk {
    /// Its symbols become global, since that is where HIP looks for it first.
    pub fn open(path: &Path) -> Result<Self, SetupError> {
        let unusable = |cause: String| SetupError::Unusable { path: path.into(), cause };
        // SAFETY: the path is the user's choice, or the SDK in a place of theirs or the system's.
        let open = || unsafe { Library::open(Some(path), RTLD_LAZY | RTLD_GLOBAL) };
        let ask = open().and_then(Version::load).map_err(|error| unusable(error.to_string()))?.rocprofiler_get_version;
        let [mut major, mut minor, mut patch] = [0; 3];
        // SAFETY: it writes three numbers.
        unsafe { ask(&mut major, &mut minor, &mut patch) };
        if major != MAJOR_VERSION {
            return Err(unusable(format!("its version is {major}.{minor}.{patch}, and not {MAJOR_VERSION}.x")));
        }
        let load = |library: Library| {
            // SAFETY: the signature is that of AMD's header, and the library is never closed.
            let meaning_of = *unsafe { library.get(b"rocprofiler_get_status_string") }?;
            Ok((meaning_of, Functions::load(library)?))
        };
        let (meaning_of, functions) = open().and_then(load).map_err(|error| unusable(error.to_string()))?;
        let path = library_holding(ask as *const c_void).unwrap_or_else(|| path.into());
        Ok(Self { functions, meaning_of, path, version: [major, minor, patch] })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn describe(&self) -> String {
        let [major, minor, patch] = self.version;
        format!("rocprofiler-sdk {major}.{minor}.{patch} at {}", self.path.display())
    }

    /// For a further `function_table!`.
    pub(crate) fn reopen<T>(&self, load: fn(Library) -> Result<T, libloading::Error>) -> Result<T, SetupError> {
        // SAFETY: it is loaded already.
        let table = unsafe { Library::open(Some(&self.path), RTLD_LAZY) }.and_then(load);
        table.map_err(|error| SetupError::Unusable { path: self.path.clone(), cause: error.to_string() })
    }

    pub(crate) fn check(&self, call: &'static str, code: u32) -> Result<(), SdkError> {
        // SAFETY: the SDK gives null or a static C string.
        let error = || SdkError { call, meaning: unsafe { text((self.meaning_of)(code)) }, code };
        if code == 0 { Ok(()) } else { Err(error()) }
    }

    /// Whether it has been configured, for good, by this or another tool.
    pub fn is_taken(&self) -> bool {
        let mut status = 0;
        // SAFETY: it writes one int.
        unsafe { (self.functions.rocprofiler_is_initialized)(&mut status) };
        status != 0
    }

    /// Calls `configure`, and then the tool's `initialize`, which alone may create contexts and give them services.
    pub fn configure(&self, configure: abi::Configure) -> Result<(), SetupError> {
        // SAFETY: a function pointer lives for ever.
        match unsafe { call!(self, self.functions.rocprofiler_force_configure(configure)) } {
            Err(error) if error.code == abi::CONFIGURATION_LOCKED => Err(SetupError::Taken),
            result => Ok(result?),
        }
    }

    /// In nanoseconds of the clock that its records use.
    pub fn now(&self) -> u64 {
        let mut time = 0;
        // SAFETY: it writes one number.
        unsafe { (self.functions.rocprofiler_get_timestamp)(&mut time) };
        time
    }

    /// Those that HIP will show, in its order. This reads the kernel's topology and starts no runtime.
    pub fn gpus(&self) -> Result<Vec<Gpu>, SdkError> {
        let (mut found, size) = (Vec::new(), size_of::<abi::Agent>());
        // SAFETY: the list outlives the call, and is what the callback expects.
        unsafe {
            call!(
                self,
                self.functions.rocprofiler_query_available_agents(abi::AGENT_VERSION, collect_gpus, size, &mut found)
            )?;
        }
        Ok(crate::agent::in_order_of_hip(found, |name| std::env::var(name).ok()))
    }

    pub fn create_context(&self) -> Result<ContextId, SdkError> {
        let mut context = 0;
        // SAFETY: it writes one id, which must be zero before.
        unsafe { call!(self, self.functions.rocprofiler_create_context(&mut context)) }.map(|()| context)
    }

    pub fn start(&self, context: ContextId) -> Result<(), SdkError> {
        // SAFETY: the SDK checks the id.
        unsafe { call!(self, self.functions.rocprofiler_start_context(context)) }
    }

    pub fn stop(&self, context: ContextId) -> Result<(), SdkError> {
        // SAFETY: the SDK checks the id.
        unsafe { call!(self, self.functions.rocprofiler_stop_context(context)) }
    }

    /// `data` goes to each call of `deliver`. When it is full, the SDK's own thread waits. One that discards instead has
    /// only one of its two halves, and loses every other period uncounted.
    pub fn create_buffer(
        &self,
        context: ContextId,
        bytes: usize,
        deliver: abi::OnBuffer,
        data: usize,
    ) -> Result<BufferId, SdkError> {
        let (mut id, policy) = (0, abi::FLUSH_WHEN_FULL);
        // SAFETY: it writes one id, and a function pointer lives for ever.
        unsafe {
            call!(
                self,
                self.functions.rocprofiler_create_buffer(context, bytes, bytes / 2, policy, deliver, data, &mut id)
            )
        }
        .map(|()| id)
    }

    /// Returns once the buffer's callback has, so that callback must not call this.
    pub fn flush(&self, buffer: BufferId) -> Result<(), SdkError> {
        // SAFETY: the SDK checks the id.
        unsafe { call!(self, self.functions.rocprofiler_flush_buffer(buffer)) }
    }

    /// No operations means all of the kind.
    pub fn follow(&self, context: ContextId, kind: u32, operations: &[i32], on: abi::OnEvent) -> Result<(), SdkError> {
        let (first, count) = (operations.first().map_or(std::ptr::null(), |_| operations.as_ptr()), operations.len());
        // SAFETY: the SDK copies the list, and a function pointer lives for ever.
        unsafe {
            call!(
                self,
                self.functions.rocprofiler_configure_callback_tracing_service(context, kind, first, count, on, 0)
            )
        }
    }

    /// Their numbers and names.
    pub fn operations(&self, kind: u32) -> Result<Vec<(i32, String)>, SdkError> {
        /// # Safety
        /// Only the call below may use this.
        unsafe extern "C" fn note(_kind: u32, operation: i32, found: *mut Vec<i32>) -> i32 {
            // SAFETY: it is the list passed below.
            unsafe { (*found).push(operation) };
            0
        }
        let mut found = Vec::new();
        // SAFETY: the list outlives the call.
        unsafe {
            call!(self, self.functions.rocprofiler_iterate_callback_tracing_kind_operations(kind, note, &mut found))?;
        }
        let name_of = |operation| {
            let (mut name, ask) =
                (std::ptr::null(), self.functions.rocprofiler_query_callback_tracing_kind_operation_name);
            // SAFETY: the SDK leaves null or a static C string, and writes one length.
            unsafe {
                ask(kind, operation, &mut name, &mut 0);
                text(name)
            }
        };
        Ok(found.into_iter().map(|operation| (operation, name_of(operation))).collect())
    }
}

/// `None` if it is shorter than `T`, as that of an older SDK may be.
///
/// # Safety
/// `record` is null, or a record of the kind `T` that starts with its size and lives for `'a`.
pub unsafe fn payload<'a, T>(record: *const c_void) -> Option<&'a T> {
    // SAFETY: the caller's promise.
    unsafe { (*record.cast::<u64>().as_ref()? >= size_of::<T>() as u64).then(|| &*record.cast()) }
}

/// # Safety
/// `text` is null or a C string.
pub unsafe fn text(text: *const c_char) -> String {
    // SAFETY: the caller's promise.
    if text.is_null() { String::new() } else { unsafe { CStr::from_ptr(text) }.to_string_lossy().into() }
}

impl abi::HipCall {
    /// The union of arguments before the result grows from release to release.
    ///
    /// # Safety
    /// `record` is that of a running callback at the end of a HIP call.
    pub unsafe fn result(record: *const c_void) -> Option<u32> {
        // SAFETY: the caller's promise, and the record is at least as long as `Self`, which is no shorter than a result.
        unsafe {
            Some(
                record
                    .byte_add(payload::<Self>(record)?.size as usize - abi::HIP_RESULT_BYTES)
                    .cast::<u32>()
                    .read_unaligned(),
            )
        }
    }
}

impl abi::Dispatch {
    /// In workgroups, as CUDA and HIP count it. The last along each axis may be partial.
    pub fn grid(&self) -> [u32; 3] {
        [0, 1, 2].map(|axis| self.work_items[axis].div_ceil(self.workgroup[axis].max(1)))
    }
}
