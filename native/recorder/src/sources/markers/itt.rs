//! Tasks for Intel's collectors, in the domain `gpuprof`.

use std::cell::RefCell;
use std::sync::OnceLock;

use ittapi::{Domain, Task};

/// VTune names its collector here.
const COLLECTOR_VARIABLE: &str = "INTEL_LIBITTNOTIFY64";

unsafe extern "C" {
    /// In the C library that `ittapi-sys` links, but not in its bindings.
    fn __itt_get_collection_state() -> i32;
}

struct Collector(Domain);

// SAFETY: a domain is a handle that any thread may use.
unsafe impl Send for Collector {}

static COLLECTOR: OnceLock<Collector> = OnceLock::new();

thread_local! {
    static OPEN: RefCell<Vec<Task<'static>>> = const { RefCell::new(Vec::new()) };
}

/// Returns the collector's library, if one has loaded.
pub fn connect() -> Option<String> {
    let library = std::env::var_os(COLLECTOR_VARIABLE).filter(|library| !library.is_empty())?;
    // SAFETY: this runs in premain. The first call loads the collector and sets the pointers for good.
    unsafe {
        __itt_get_collection_state();
        // `ittapi` panics on a function that is lacking, and all are if the collector failed to load.
        ittapi_sys::__itt_domain_create_ptr__3_0
            .and(ittapi_sys::__itt_string_handle_create_ptr__3_0)
            .and(ittapi_sys::__itt_task_begin_ptr__3_0)?;
    }
    COLLECTOR.get_or_init(|| Collector(Domain::new("gpuprof")));
    Some(library.to_string_lossy().into())
}

pub fn begin(label: impl FnOnce() -> String) {
    if let Some(Collector(domain)) = COLLECTOR.get() {
        let _ = OPEN.try_with(|open| open.borrow_mut().push(Task::begin(domain, label().as_str())));
    }
}

pub fn end() {
    if COLLECTOR.get().is_some() {
        let _ = OPEN.try_with(|open| open.borrow_mut().pop());
    }
}
