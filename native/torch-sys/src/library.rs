//! The libraries that the program has loaded. We load none, and keep those that we use from being unloaded.

use std::ffi::c_void;
use std::mem::ManuallyDrop;
use std::path::Path;

use libloading::os::unix::{Library, RTLD_LAZY};

use crate::version::Version;

/// One of libtorch's shared libraries.
pub struct Part {
    library: ManuallyDrop<Library>,
    /// Where the loader has put it.
    pub(crate) base: usize,
}

impl Part {
    /// Waits if another thread is still loading it.
    pub fn open(path: &Path) -> Option<Self> {
        // SAFETY: with this flag no initialiser runs.
        let handle = unsafe { Library::open(Some(path), RTLD_LAZY | libc::RTLD_NOLOAD) }.ok()?.into_raw();
        let mut link_map: *const usize = std::ptr::null();
        // SAFETY: the handle is open, the loader writes one pointer, and a `link_map` starts with the base.
        unsafe {
            libc::dlinfo(handle, libc::RTLD_DI_LINKMAP, (&raw mut link_map).cast::<c_void>());
            Some(Self { base: *link_map.as_ref()?, library: ManuallyDrop::new(Library::from_raw(handle)) })
        }
    }

    /// Looks in this library and those that it needs.
    ///
    /// # Safety
    /// `T` is a pointer to what the symbol names.
    pub(crate) unsafe fn symbol<T: Copy>(&self, name: &str) -> Option<T> {
        // SAFETY: the caller's promise, and the library is never closed.
        unsafe { self.library.get::<T>(name.as_bytes()) }.ok().map(|symbol| *symbol)
    }
}

pub struct Libtorch {
    pub(crate) part: Part,
    pub version: Option<Version>,
}

impl Libtorch {
    /// Every build has it, those for a GPU too.
    pub const FILE: &str = "libtorch_cpu.so";

    pub fn open(path: &Path) -> Option<Self> {
        let part = Part::open(path)?;
        Some(Self { version: Version::of(&part, path), part })
    }
}
