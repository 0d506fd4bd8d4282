//! Sets a variable beside running threads.
//!
//! `setenv` may free the array that another thread's `getenv` is walking. So this puts a new array in its place with
//! one store, and leaves the old one alone. libc never frees an array that it did not allocate.

use std::ffi::{CStr, CString, c_char};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::atomic::{AtomicPtr, Ordering};

unsafe extern "C" {
    static mut environ: *mut *mut c_char;
}

pub fn set(name: &str, value: &Path) {
    let prefix = [name.as_bytes(), b"="].concat();
    let Ok(entry) = CString::new([&prefix, value.as_os_str().as_bytes()].concat()) else { return };
    // SAFETY: the variable is an aligned pointer that lives as long as the process.
    let array = unsafe { AtomicPtr::from_ptr(&raw mut environ) };
    let (old, mut entries) = (array.load(Ordering::Acquire), Vec::new());
    // SAFETY: it is null, or C strings up to a null. This reads them as `getenv` does.
    unsafe {
        let all = (0..).map_while(|index| (!old.is_null()).then(|| *old.add(index)).filter(|entry| !entry.is_null()));
        entries.extend(all.filter(|&entry| !CStr::from_ptr(entry).to_bytes().starts_with(&prefix)));
    }
    entries.extend([entry.into_raw(), std::ptr::null_mut()]);
    // If the program has just put in an array of its own, that one stays.
    let _ = array.compare_exchange(old, entries.leak().as_mut_ptr(), Ordering::Release, Ordering::Relaxed);
}
