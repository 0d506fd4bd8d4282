//! ROCTx, through which `rocprofv3` hears of ranges and marks.

use std::ffi::{CStr, c_char};
use std::path::Path;

use c_abi::function_table;
use libloading::os::unix::{Library, RTLD_LAZY};

use crate::locate::candidates;

const FILE: &str = "librocprofiler-sdk-roctx.so";

function_table! {
    Ranges {
        roctxRangePushA(*const c_char);
        roctxRangePop();
    }
}

pub struct Roctx {
    ranges: Ranges,
    mark: unsafe extern "C" fn(*const c_char),
}

impl Roctx {
    /// Looks beside the `tool` that listens, whose folder is in the SDK's, and then where the SDK is looked for.
    pub fn open(tool: Option<&Path>, configured: Option<&Path>) -> Option<Self> {
        let configured = configured.map(|path| path.parent().filter(|_| path.is_file()).unwrap_or(path));
        let folders = tool.into_iter().flat_map(|tool| tool.ancestors().skip(1).take(2));
        let beside = folders.flat_map(|folder| candidates(FILE, Some(folder)));
        beside.chain(candidates(FILE, configured)).find_map(|path| {
            // SAFETY: it is ROCTx in a place of the user's or the system's, the signature is that of AMD's header, and
            // the library is never closed.
            unsafe {
                let library = Library::open(Some(path), RTLD_LAZY).ok()?;
                Some(Self { mark: *library.get(b"roctxMarkA").ok()?, ranges: Ranges::load(library).ok()? })
            }
        })
    }

    pub fn push(&self, name: &CStr) {
        // SAFETY: it copies the text.
        unsafe { (self.ranges.roctxRangePushA)(name.as_ptr()) };
    }

    pub fn pop(&self) {
        // SAFETY: no pointers.
        unsafe { (self.ranges.roctxRangePop)() };
    }

    pub fn mark(&self, name: &CStr) {
        // SAFETY: it copies the text.
        unsafe { (self.mark)(name.as_ptr()) };
    }
}
