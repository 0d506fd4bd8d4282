//! PyTorch's `RecordFunction` callbacks, and what can be read of an operator.

use std::ffi::{CStr, c_char, c_void};
use std::sync::OnceLock;

use crate::abi::{self, RecordFunction};
use crate::library::Libtorch;
use crate::value::{Insides, Values};
use crate::version::Support;

/// The callbacks have no argument to find it by.
static OPERATORS: OnceLock<Operators> = OnceLock::new();

/// It must not panic, nor run an operator.
pub trait Observer {
    fn begin(operator: Operator<'_>);
    /// Takes [`Operator::id`]. It may be one that `begin` was not told of, or was told of on another thread.
    fn end(id: usize);
}

pub struct Operators {
    add_callback: unsafe extern "C" fn(abi::Callback) -> u64,
    remove_callback: extern "C" fn(u64),
    name: unsafe extern "C" fn(*const RecordFunction) -> *const c_char,
    is_async: unsafe extern "C" fn(*const RecordFunction) -> bool,
    /// `None` for a version whose fields we may not read.
    insides: Option<Insides>,
}

impl Operators {
    /// `None` if this version's callbacks can't be used.
    pub fn of(torch: &Libtorch) -> Option<&'static Self> {
        let part = &torch.part;
        // SAFETY: the signatures are checked for the versions that get past the match.
        let operators = unsafe {
            Self {
                insides: match Support::of(torch.version) {
                    Support::Full(tags) => {
                        let singleton: *const c_void = part.symbol("_ZN3c1019UndefinedTensorImpl10_singletonE")?;
                        Some(Insides { tags, undefined_tensor: singleton as u64 })
                    }
                    Support::Names => None,
                    Support::NoOperators => return None,
                },
                add_callback: part.symbol("_ZN2at17addGlobalCallbackENS_22RecordFunctionCallbackE")?,
                remove_callback: part.symbol("_ZN2at14removeCallbackEm")?,
                name: part.symbol("_ZNK2at14RecordFunction4nameEv")?,
                is_async: part.symbol("_ZNK2at14RecordFunction7isAsyncEv")?,
            }
        };
        Some(OPERATORS.get_or_init(|| operators))
    }

    #[inline]
    pub fn has_details(&self) -> bool {
        self.insides.is_some()
    }

    /// On all threads, until [`Self::stop_observing`] is given the result.
    pub fn observe<O: Observer>(&self, inputs: bool) -> u64 {
        let callback = abi::Callback {
            // SAFETY: libtorch calls it as the function that it is.
            start: unsafe { std::mem::transmute::<*const c_void, extern "C" fn()>(start::<O> as _) },
            end: end::<O>,
            sampling_probability: 1.0,
            scopes: [true; abi::SCOPES],
            needs_inputs: inputs && self.has_details(),
            needs_outputs: false,
            needs_ids: false,
        };
        // SAFETY: the layout is checked for this version, and our functions are never unloaded.
        unsafe { (self.add_callback)(callback) }
    }

    /// Operators that have begun still get their end.
    pub fn stop_observing(&self, handle: u64) {
        (self.remove_callback)(handle);
    }
}

/// Stands for a `std::unique_ptr`, which is returned through a hidden pointer. No Rust type of one word is.
///
/// # Safety
/// Only libtorch may call this.
#[cfg(target_arch = "x86_64")]
unsafe extern "C" fn start<O: Observer>(context: *mut usize, record: *const RecordFunction) -> *mut usize {
    // SAFETY: libtorch passes room for the result, and the running operator.
    unsafe {
        context.write(0);
        begin::<O>(record);
    }
    context
}

/// Here the hidden pointer is in x8, which only assembly can reach.
///
/// # Safety
/// Only libtorch may call this.
#[cfg(target_arch = "aarch64")]
#[unsafe(naked)]
unsafe extern "C" fn start<O: Observer>(record: *const RecordFunction) {
    std::arch::naked_asm!("str xzr, [x8]", "b {}", sym begin::<O>)
}

/// # Safety
/// `record` is running its start callbacks.
unsafe extern "C" fn begin<O: Observer>(record: *const RecordFunction) {
    // An asynchronous one ends whenever its future does, on any thread, and so nests in nothing.
    // SAFETY: the caller's promise.
    let is_async = |operators: &Operators| unsafe {
        if operators.has_details() { (*record).is_async } else { (operators.is_async)(record) }
    };
    if let Some(operators) = OPERATORS.get().filter(|operators| !is_async(operators)) {
        O::begin(Operator { operators, record });
    }
}

extern "C" fn end<O: Observer>(record: *const RecordFunction, _context: *mut c_void) {
    O::end(record as usize);
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    Forward,
    Backward,
    /// A function of a TorchScript model.
    Script,
    /// The program's own `record_function`.
    User,
}

/// An operator that is about to run.
#[derive(Clone, Copy)]
pub struct Operator<'a> {
    operators: &'a Operators,
    record: *const RecordFunction,
}

pub struct Details<'a> {
    pub scope: Scope,
    /// With `forward_thread`, the same for a backward operator and the forward one that it undoes.
    pub sequence: Option<u64>,
    pub forward_thread: u64,
    /// Empty unless some callback asked for them.
    pub inputs: Values<'a>,
}

impl<'a> Operator<'a> {
    /// No other running operator has the same.
    pub fn id(self) -> usize {
        self.record as usize
    }

    #[inline]
    pub fn name(self) -> &'a CStr {
        // SAFETY: the operator is running, and holds its name as a C string.
        unsafe { (self.operators.name)(self.record).as_ref().map_or(c"", |name| CStr::from_ptr(name)) }
    }

    #[inline]
    pub fn details(self) -> Option<Details<'a>> {
        let insides = self.operators.insides?;
        // SAFETY: the layout is checked for this version, and the inputs are valid during the start callbacks.
        let (record, inputs) =
            unsafe { (&*self.record, Values::new(insides, (*self.record).inputs, (*self.record).input_count)) };
        let (scope, forward_thread) = match record.scope {
            abi::SCOPE_BACKWARD => (Scope::Backward, record.forward_thread),
            abi::SCOPE_SCRIPT_FUNCTION => (Scope::Script, record.thread),
            abi::SCOPE_USER => (Scope::User, record.thread),
            _ => (Scope::Forward, record.thread),
        };
        let sequence = record.sequence.try_into().ok();
        Some(Details { scope, sequence, forward_thread, inputs })
    }
}
