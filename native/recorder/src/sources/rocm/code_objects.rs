//! The loaded code objects and their kernels, which dispatches name only by number.

use std::collections::VecDeque;
use std::sync::LazyLock;

use foldhash::HashMap;
use gpuprof_format::record::{NameId, Record};
use parking_lot::Mutex;
use rocm_sys::{abi, payload, text};

use super::inspect;
use crate::guard::in_session;
use crate::session::Session;
use crate::store::Owner;
use crate::thread;

/// A dispatch may be reported just after its code is unloaded, so that many such objects stay known.
const UNLOADED_KEPT: usize = 256;

#[derive(Clone, Copy, Default)]
pub struct Kernel {
    pub name: NameId,
    pub registers: u32,
    pub shared_bytes: u32,
    pub code_object: u64,
}

struct Symbol {
    kernel: Kernel,
    /// Until its first dispatch. Libraries load more kernels than the table of names holds.
    unused_name: Option<Box<str>>,
}

#[derive(Default)]
struct Table {
    symbols: HashMap<u64, Symbol>,
    kernels_of: HashMap<u64, Vec<u64>>,
    unloaded: VecDeque<u64>,
}

static TABLE: LazyLock<Mutex<Table>> = LazyLock::new(Mutex::default);

pub fn kernel(session: &Session, id: u64) -> Kernel {
    let mut table = TABLE.lock();
    let Some(symbol) = table.symbols.get_mut(&id) else {
        return Kernel { name: session.intern("(unnamed kernel)", Owner::Gpu), ..Kernel::default() };
    };
    if let Some(name) = symbol.unused_name.take() {
        symbol.kernel.name = session.intern(&name, Owner::Gpu);
    }
    symbol.kernel
}

/// # Safety
/// Only the SDK may call this.
pub unsafe extern "C" fn on_event(event: abi::Event, _: *mut u64, _: usize) {
    // SAFETY: the operation says what the payload is. It and its texts live during the callback.
    in_session(|session| unsafe {
        match (event.operation, event.phase) {
            (abi::KERNEL_SYMBOL, abi::PHASE_ENTER) => {
                payload::<abi::KernelSymbol>(event.payload).map(|symbol| add(symbol, &text(symbol.name)))
            }
            (abi::CODE_OBJECT_LOAD, abi::PHASE_ENTER) => payload(event.payload).map(|object| {
                thread::with(|thread| thread.record_quickly(Record::ModuleLoaded {}));
                inspect::code_loaded(session, object);
            }),
            (abi::CODE_OBJECT_LOAD, abi::PHASE_EXIT) => {
                payload::<abi::CodeObject>(event.payload).map(|object| retire(object.id))
            }
            _ => None,
        }
    });
}

fn add(symbol: &abi::KernelSymbol, name: &str) {
    // The symbol is the kernel's descriptor.
    let name = Some(name.strip_suffix(".kd").unwrap_or(name)).filter(|name| !name.is_empty());
    let Some(name) = name else { return };
    let registers = symbol.vector_registers.saturating_add(symbol.accumulator_registers);
    let kernel = Kernel { registers, shared_bytes: symbol.shared_bytes, code_object: symbol.code_object, name: 0 };
    let mut table = TABLE.lock();
    table.symbols.insert(symbol.id, Symbol { kernel, unused_name: Some(name.into()) });
    table.kernels_of.entry(symbol.code_object).or_default().push(symbol.id);
}

fn retire(code_object: u64) {
    let mut table = TABLE.lock();
    table.unloaded.push_back(code_object);
    if table.unloaded.len() > UNLOADED_KEPT
        && let Some(oldest) = table.unloaded.pop_front()
    {
        for kernel in table.kernels_of.remove(&oldest).unwrap_or_default() {
            table.symbols.remove(&kernel);
        }
        drop(table);
        inspect::code_forgotten(oldest);
    }
}
