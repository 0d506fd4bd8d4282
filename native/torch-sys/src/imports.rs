//! Redirects one library's calls of an exported function, by changing its entry in that library's own table.

use std::ffi::c_void;
use std::sync::atomic::{AtomicUsize, Ordering};

use plt_rs::DynamicLibrary;

use crate::library::Part;

pub struct Import {
    pub symbol: &'static str,
    /// The function itself, which the replacement must call.
    original: AtomicUsize,
}

/// An entry of the table, and what it is to hold.
pub struct Redirection {
    entry: usize,
    replacement: usize,
    /// The loader has made its page read-only.
    sealed: bool,
}

impl Import {
    pub const fn new(symbol: &'static str) -> Self {
        Self { symbol, original: AtomicUsize::new(0) }
    }

    #[inline]
    pub fn original(&self) -> *const c_void {
        self.original.load(Ordering::Acquire) as _
    }

    /// `None` if the library calls the function directly, or not at all.
    pub fn redirection(&self, part: &Part, replacement: *const c_void) -> Option<Redirection> {
        let image = plt_rs::collect_modules().into_iter().find(|image| image.addr() == part.base)?;
        let page_start = |address: usize| (part.base + address) / page_size() * page_size();
        let sealed_pages =
            image.program_headers().find(|header| header.header_type() == libc::PT_GNU_RELRO).map_or(0..0, |relro| {
                page_start(relro.virtual_addr())..page_start(relro.virtual_addr() + relro.memory_size())
            });
        let image = DynamicLibrary::initialize(image).ok()?;
        let (symbols, names) = (image.symbols()?, image.string_table());
        let is_it = |index| symbols.resolve_name(index, names).is_some_and(|name| name == self.symbol);
        let offset = image.plt_rela()?.entries().iter().find(|entry| is_it(entry.symbol_index() as usize))?.r_offset;
        let entry = part.base + offset as usize;
        // The entry itself may still point at the lazy binder, which would write over ours.
        // SAFETY: it is only kept as an address.
        self.original.store(unsafe { part.symbol::<*const c_void>(self.symbol) }? as usize, Ordering::Release);
        Some(Redirection { entry, replacement: replacement as usize, sealed: sealed_pages.contains(&entry) })
    }
}

fn page_size() -> usize {
    // SAFETY: no pointers.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

impl Redirection {
    /// `plt_rs::patch` leaves any page read-only, which crashes a library that binds lazily.
    ///
    /// # Safety
    /// The replacement has the function's signature.
    pub unsafe fn apply(self) -> bool {
        let page = (self.entry / page_size() * page_size()) as *mut c_void;
        // SAFETY: the page holds only the library's relocated data, and stays readable throughout.
        let protect = |access| !self.sealed || unsafe { libc::mprotect(page, page_size(), access) } == 0;
        if !protect(libc::PROT_READ | libc::PROT_WRITE) {
            return false;
        }
        // SAFETY: the entry is an aligned word, and a thread that reads it meanwhile gets either function.
        unsafe { AtomicUsize::from_ptr(self.entry as *mut usize) }.store(self.replacement, Ordering::Release);
        protect(libc::PROT_READ);
        true
    }
}
