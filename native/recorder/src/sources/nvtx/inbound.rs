//! Native libraries' NVTX calls, as records. Each library that uses NVTX loads us and calls
//! [`InitializeInjectionNvtx2`] once. Being the injection library needs neither CUPTI nor a GPU.

use std::borrow::Cow;
use std::ffi::c_void;
use std::sync::atomic::{AtomicU64, Ordering};

use gpuprof_format::record::{MAX_TEXT, NO_NAME, NameId, Origin, Record};

use super::abi::{self, Attributes};
use crate::guard::in_session;
use crate::store::Owner;
use crate::thread;

/// A domain or a registered string: its name's id plus one, so that null is the default domain.
type Handle = usize;
/// A C string, a wide string or an [`Attributes`], as the const parameter beside it says.
type Message = *const c_void;

const ASCII: u32 = abi::MESSAGE_ASCII;
const WIDE: u32 = abi::MESSAGE_WIDE;
const ATTRIBUTES: u32 = u32::MAX;
const NOTHING_TO_POP: i32 = -1;

/// # Safety
/// `message` is null, or what `form` says.
unsafe fn text<'a>(form: u32, message: Message) -> Option<Cow<'a, str>> {
    // A little past the limit, so that interning notices the cut.
    const LIMIT: usize = MAX_TEXT + 4;
    // SAFETY: the caller's promise. Each read stops at the terminator or the stated size.
    unsafe {
        match form {
            _ if message.is_null() => None,
            ASCII => Some(String::from_utf8_lossy(std::slice::from_raw_parts(
                message.cast(),
                libc::strnlen(message.cast(), LIMIT),
            ))),
            WIDE => {
                let units = (0..LIMIT).map(|index| *message.cast::<u32>().add(index)).take_while(|&unit| unit != 0);
                Some(units.map(|unit| char::from_u32(unit).unwrap_or(char::REPLACEMENT_CHARACTER)).collect())
            }
            _ => None,
        }
    }
}

/// The name of a range, as `domain:message`.
///
/// # Safety
/// As for [`text`].
unsafe fn name(domain: Handle, mut form: u32, mut message: Message) -> NameId {
    if form == ATTRIBUTES && !message.is_null() {
        let attributes = message.cast::<Attributes>();
        // SAFETY: every version of the struct starts with its size, and we read no further than that.
        unsafe {
            if usize::from((*attributes).size) >= size_of::<Attributes>() {
                (form, message) = ((*attributes).message_type, (*attributes).message);
            }
        }
    }
    let id_of = |handle: Handle| handle.checked_sub(1).map(|id| id as NameId);
    if form == abi::MESSAGE_REGISTERED {
        return id_of(message as Handle).unwrap_or(NO_NAME);
    }
    let intern = in_session(|session| {
        // SAFETY: the caller's promise.
        let text = unsafe { text(form, message) }.unwrap_or("(unnamed)".into());
        match id_of(domain).and_then(|id| session.names.text(id)) {
            Some(domain) => session.intern(&format!("{domain}:{text}"), Owner::Nvtx),
            None => session.intern(&text, Owner::Nvtx),
        }
    });
    intern.unwrap_or(NO_NAME)
}

/// # Safety
/// As for [`text`], which NVTX promises.
unsafe extern "C" fn register<const FORM: u32>(domain: Handle, message: Message) -> Handle {
    // SAFETY: the caller's promise.
    unsafe { name(domain, FORM, message) as Handle + 1 }
}

/// # Safety
/// As for [`text`], which NVTX promises.
unsafe extern "C" fn domain_mark<const FORM: u32>(domain: Handle, message: Message) {
    // SAFETY: the caller's promise.
    let name = unsafe { name(domain, FORM, message) };
    thread::with(|thread| thread.record(Record::Mark { name, origin: Origin::Nvtx }));
}

/// # Safety
/// As for [`text`], which NVTX promises.
unsafe extern "C" fn domain_start<const FORM: u32>(domain: Handle, message: Message) -> u64 {
    static LAST_ID: AtomicU64 = AtomicU64::new(0);
    // SAFETY: the caller's promise.
    let name = unsafe { name(domain, FORM, message) };
    let id = LAST_ID.fetch_add(1, Ordering::Relaxed) + 1;
    thread::with(|thread| thread.record(Record::RangeStart { id, name }));
    id
}

extern "C" fn domain_end(_domain: Handle, id: u64) {
    thread::with(|thread| thread.record(Record::RangeEnd { id }));
}

/// # Safety
/// As for [`text`], which NVTX promises.
unsafe extern "C" fn domain_push<const FORM: u32>(domain: Handle, message: Message) -> i32 {
    // SAFETY: the caller's promise.
    let name = unsafe { name(domain, FORM, message) };
    thread::with(|thread| thread.push_native(name, domain) as i32).unwrap_or(0)
}

extern "C" fn domain_pop(domain: Handle) -> i32 {
    thread::with(|thread| thread.pop_native(domain)).flatten().map_or(NOTHING_TO_POP, |level| level as i32)
}

/// Declares the twins of functions above that have no domain argument.
macro_rules! in_default_domain {
    ($($name:ident => $twin:ident -> $result:ty;)*) => {$(
        /// # Safety
        /// As for its twin.
        unsafe extern "C" fn $name<const FORM: u32>(message: Message) -> $result {
            // SAFETY: the twin has the same contract.
            unsafe { $twin::<FORM>(0, message) }
        }
    )*};
}

in_default_domain! {
    create_domain => register -> Handle;
    mark => domain_mark -> ();
    start => domain_start -> u64;
    push => domain_push -> i32;
}

extern "C" fn end(id: u64) {
    domain_end(0, id);
}

extern "C" fn pop() -> i32 {
    domain_pop(0)
}

/// # Safety
/// `get_table` is NVTX's, and each function has the signature of its id.
unsafe fn install(get_table: abi::GetFunctionTable, module: u32, functions: &[(u32, *const ())]) {
    let (mut table, mut size) = (std::ptr::null(), 0);
    // SAFETY: the caller's promise. The table has `size` entries, each null or the address of a pointer.
    unsafe {
        if get_table(module, &mut table, &mut size) == 0 || table.is_null() {
            return;
        }
        for &(id, function) in functions.iter().filter(|&&(id, _)| id < size) {
            if let Some(pointer) = (*table.add(id as usize)).as_mut() {
                *pointer = function;
            }
        }
    }
}

/// Returns zero, which leaves NVTX inert, in a process without the agent.
///
/// # Safety
/// Only NVTX may call this.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn InitializeInjectionNvtx2(get_export_table: abi::GetExportTable) -> i32 {
    if in_session(|session| session.options.nvtx) != Some(true) {
        return 0;
    }
    let core = [
        (abi::MARK_EX, mark::<ATTRIBUTES> as *const ()),
        (abi::MARK_A, mark::<ASCII> as _),
        (abi::MARK_W, mark::<WIDE> as _),
        (abi::START_EX, start::<ATTRIBUTES> as _),
        (abi::START_A, start::<ASCII> as _),
        (abi::START_W, start::<WIDE> as _),
        (abi::END, end as _),
        (abi::PUSH_EX, push::<ATTRIBUTES> as _),
        (abi::PUSH_A, push::<ASCII> as _),
        (abi::PUSH_W, push::<WIDE> as _),
        (abi::POP, pop as _),
    ];
    let domains = [
        (abi::DOMAIN_MARK, domain_mark::<ATTRIBUTES> as *const ()),
        (abi::DOMAIN_START, domain_start::<ATTRIBUTES> as _),
        (abi::DOMAIN_END, domain_end as _),
        (abi::DOMAIN_PUSH, domain_push::<ATTRIBUTES> as _),
        (abi::DOMAIN_POP, domain_pop as _),
        (abi::REGISTER_A, register::<ASCII> as _),
        (abi::REGISTER_W, register::<WIDE> as _),
        (abi::CREATE_DOMAIN_A, create_domain::<ASCII> as _),
        (abi::CREATE_DOMAIN_W, create_domain::<WIDE> as _),
    ];
    // SAFETY: NVTX returns null or its table, and the functions above follow its header.
    unsafe {
        let Some(get_table) =
            get_export_table(abi::CALLBACKS_TABLE).as_ref().and_then(|table| table.get_function_table)
        else {
            return 0;
        };
        install(get_table, abi::MODULE_CORE, &core);
        install(get_table, abi::MODULE_DOMAINS, &domains);
    }
    1
}
