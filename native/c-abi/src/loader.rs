//! What the dynamic loader knows about this process.

use std::ffi::{CStr, OsStr, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

/// Declares a table of C functions, and `load`, which looks them up by their field names.
#[macro_export]
macro_rules! function_table {
    ($name:ident { $($function:ident($($parameter:ty),*);)* }) => {
        #[allow(non_snake_case)]
        struct $name {
            $($function: unsafe extern "C" fn($($parameter),*) -> u32,)*
        }

        impl $name {
            /// The library then stays loaded for good, since it may call us back at any time.
            fn load(library: libloading::os::unix::Library) -> Result<Self, libloading::Error> {
                Ok(Self {
                    // SAFETY: the signatures are those of the vendor's headers, and the library is never closed.
                    $($function: *unsafe { library.get(stringify!($function).as_bytes()) }?,)*
                })
                .inspect(|_| std::mem::forget(library))
            }
        }
    };
}

/// Calls `visit` for each loaded object, until it returns true.
pub fn visit_objects(mut visit: &mut dyn FnMut(&libc::dl_phdr_info) -> bool) {
    /// # Safety
    /// Only the call below may use this.
    unsafe extern "C" fn each(info: *mut libc::dl_phdr_info, _size: usize, visit: *mut c_void) -> c_int {
        // SAFETY: `visit` is the reference passed below, and the loader gives a valid `info`.
        unsafe { (*visit.cast::<&mut dyn FnMut(&libc::dl_phdr_info) -> bool>())(&*info).into() }
    }
    // SAFETY: `visit` outlives the call.
    unsafe { libc::dl_iterate_phdr(Some(each), (&raw mut visit).cast()) };
}

/// Rises whenever the process loads a library.
pub fn libraries_loaded_so_far() -> u64 {
    let mut count = 0;
    visit_objects(&mut |info| {
        count = info.dlpi_adds;
        true
    });
    count
}

/// # Safety
/// `text` is null or a C string.
pub unsafe fn path_of(text: *const libc::c_char) -> Option<PathBuf> {
    // SAFETY: the caller's promise.
    (!text.is_null()).then(|| OsStr::from_bytes(unsafe { CStr::from_ptr(text) }.to_bytes()).into())
}

pub fn loaded_libraries() -> Vec<PathBuf> {
    let mut paths = Vec::new();
    visit_objects(&mut |info| {
        // SAFETY: the loader's names are C strings.
        paths.extend(unsafe { path_of(info.dlpi_name) });
        false
    });
    paths
}

#[expect(clippy::not_unsafe_ptr_arg_deref, reason = "the loader only compares the address")]
pub fn library_holding(address: *const c_void) -> Option<PathBuf> {
    // SAFETY: all zeros is a valid Dl_info, and dladdr leaves null or a C string in it.
    unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        libc::dladdr(address, &mut info);
        path_of(info.dli_fname)
    }
}
