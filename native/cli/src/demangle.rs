//! Demangles with the system's C++ library, as Kineto does, so that a kernel has the same name in both.

use std::ffi::{CStr, CString, c_char, c_int};
use std::ptr::null_mut;
use std::sync::LazyLock;

use libloading::Library;

type Demangle = unsafe extern "C" fn(*const c_char, *mut c_char, *mut usize, *mut c_int) -> *mut c_char;

// SAFETY: loading the C++ library only sets up its own state.
static LIBRARY: LazyLock<Option<Library>> = LazyLock::new(|| unsafe { Library::new("libstdc++.so.6") }.ok());

/// `None` if the machine has no such library, or it refuses the name.
pub fn as_kineto_does(name: &str) -> Option<String> {
    let (library, name) = (LIBRARY.as_ref()?, CString::new(name).ok()?);
    // SAFETY: the signature is that of the Itanium ABI. Given no buffer, it returns null or a C string from `malloc`.
    unsafe {
        let found = library.get::<Demangle>(b"__cxa_demangle").ok()?(name.as_ptr(), null_mut(), null_mut(), &mut 0);
        let text = (!found.is_null()).then(|| CStr::from_ptr(found).to_string_lossy().into_owned());
        libc::free(found.cast());
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn literals_are_spelled_as_in_kinetos_names_and_nonsense_is_refused() {
        assert_eq!(as_kineto_does("_Z1kILm2EEvv").as_deref(), Some("void k<2ul>()"));
        assert_eq!(["_Zbroken", "_Z1k\0"].map(as_kineto_does), [None, None]);
    }
}
