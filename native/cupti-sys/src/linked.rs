//! Which loaded libraries link another.

use std::ffi::{CStr, c_char};
use std::path::PathBuf;

use c_abi::{path_of, visit_objects};

const END: i64 = 0;
const NEEDED: i64 = 1;
const STRING_TABLE: i64 = 5;

/// ELF's `Elf64_Dyn`.
#[repr(C)]
#[derive(Clone, Copy)]
struct Entry {
    tag: i64,
    value: u64,
}

/// Those that need a library whose name starts with `prefix`. The program itself has an empty path.
pub fn libraries_that_link(prefix: &str) -> Vec<PathBuf> {
    let mut found = Vec::new();
    visit_objects(&mut |info| {
        // SAFETY: the loader keeps the object mapped during the visit, and its names are C strings.
        unsafe {
            if links(info, prefix) {
                found.extend(path_of(info.dlpi_name));
            }
        }
        false
    });
    found
}

/// # Safety
/// `info` is that of a running visit.
unsafe fn links(info: &libc::dl_phdr_info, prefix: &str) -> bool {
    // SAFETY: the caller's promise. The loader has itself read the dynamic section up to its end mark,
    // and the needed names in the string table.
    unsafe {
        let headers = std::slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into());
        let Some(dynamic) = headers.iter().find(|header| header.p_type == libc::PT_DYNAMIC) else { return false };
        let first = info.dlpi_addr.wrapping_add(dynamic.p_vaddr) as *const Entry;
        let entries = || (0..).map(|index| *first.add(index)).take_while(|entry| entry.tag != END);
        let Some(Entry { value, .. }) = entries().find(|entry| entry.tag == STRING_TABLE) else { return false };
        // glibc has made it an address where the section is writable. Elsewhere it is still an offset.
        let strings = if value < info.dlpi_addr { info.dlpi_addr + value } else { value };
        let name = |entry: Entry| CStr::from_ptr((strings + entry.value) as *const c_char).to_bytes();
        entries().any(|entry| entry.tag == NEEDED && name(entry).starts_with(prefix.as_bytes()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn this_program_links_libc_and_nothing_links_libcupti() {
        assert!(libraries_that_link("libc.so").contains(&PathBuf::new()));
        assert_eq!(libraries_that_link("libcupti.so"), [] as [PathBuf; 0]);
    }
}
