//! The thread trace of dispatches.
//!
//! The callback that delivers its data has had three signatures within 1.x:
//!
//! ```text
//! (agent, engine, bytes, length, word)
//! (agent, engine, bytes, length, flags, word)
//! (bundle, word)
//! ```
//!
//! No version number is documented for either change. So the word carries a mark, and its place tells them apart.

use std::ptr::NonNull;
use std::sync::OnceLock;

use c_abi::function_table;

use crate::abi::{self, AgentId, ContextId, TraceParameter};
use crate::sdk::{Sdk, SetupError, call};

/// In the high bits, where neither an id, an engine nor flags have any.
const MARK: u64 = 0xa77d << DISPATCH_BITS;
const DISPATCH_BITS: u32 = 48;

static RECEIVER: OnceLock<fn(ShaderData<'_>)> = OnceLock::new();

function_table! {
    Functions {
        rocprofiler_configure_dispatch_thread_trace_service(
            ContextId, AgentId, *const TraceParameter, usize, abi::ChooseTrace, *const (), usize
        );
    }
}

/// `rocprofiler_thread_trace_shader_data_t`
#[repr(C)]
struct Bundle {
    size: u64,
    bytes: u64,
    length: u64,
    engine: u64,
    chunk: u64,
    read_offset: u64,
    agent: AgentId,
    flags: u32,
}

/// What one shader engine recorded of one dispatch.
#[derive(Debug, PartialEq)]
pub struct ShaderData<'a> {
    pub agent: AgentId,
    pub engine: u64,
    pub dispatch: u64,
    pub bytes: &'a [u8],
}

/// What the callback that chooses a dispatch must leave in its word.
pub fn word_for(dispatch: u64) -> u64 {
    MARK | dispatch
}

/// `choose` runs on the launching thread, and `receive` on the runtime's. All agents share the first `receive`.
pub fn trace_threads(
    sdk: &Sdk,
    (context, agent): (ContextId, AgentId),
    parameters: &[(u32, u64)],
    choose: abi::ChooseTrace,
    receive: fn(ShaderData<'_>),
) -> Result<(), SetupError> {
    struct Service {
        functions: Functions,
    }
    let service = Service { functions: sdk.reopen(Functions::load)? };
    RECEIVER.get_or_init(|| receive);
    let list: Vec<_> = parameters.iter().map(|&(kind, value)| TraceParameter { kind, value, simd_mask: 0 }).collect();
    let (first, count, deliver) = (list.as_ptr(), list.len(), deliver as *const ());
    // SAFETY: the SDK copies the list, and function pointers live for ever.
    Ok(unsafe {
        call!(
            sdk,
            service
                .functions
                .rocprofiler_configure_dispatch_thread_trace_service(context, agent, first, count, choose, deliver, 0)
        )
    }?)
}

/// Here a bundle is passed on the stack, and its word in the first register.
///
/// # Safety
/// Only the SDK may call this.
#[cfg(target_arch = "x86_64")]
unsafe extern "C" fn deliver(a: u64, b: u64, c: u64, d: u64, e: u64, f: u64, bundle: std::mem::MaybeUninit<Bundle>) {
    // SAFETY: the caller's promise.
    unsafe { receive([a, b, c, d, e, f], bundle.as_ptr(), a) };
}

/// Here a bundle is passed by its address.
///
/// # Safety
/// Only the SDK may call this.
#[cfg(not(target_arch = "x86_64"))]
unsafe extern "C" fn deliver(a: u64, b: u64, c: u64, d: u64, e: u64, f: u64) {
    // SAFETY: the caller's promise.
    unsafe { receive([a, b, c, d, e, f], a as *const Bundle, b) };
}

/// # Safety
/// These are the arguments of a running callback, and `bundle` is its first if the word beside that is marked.
unsafe fn receive(registers: [u64; 6], bundle: *const Bundle, beside_bundle: u64) -> Option<()> {
    let dispatch_in = |word: u64| Some(word ^ MARK).filter(|dispatch| dispatch >> DISPATCH_BITS == 0);
    let [agent, engine, bytes, length, fifth, sixth] = registers;
    let (agent, engine, bytes, length, dispatch) = match dispatch_in(beside_bundle) {
        Some(dispatch) => {
            // SAFETY: the caller's promise.
            let it = unsafe { &*bundle };
            (it.agent, it.engine, it.bytes + it.read_offset, it.length.checked_sub(it.read_offset)?, dispatch)
        }
        None => (agent, engine, bytes, length, dispatch_in(fifth).or(dispatch_in(sixth))?),
    };
    let first = NonNull::new(bytes as *mut u8).filter(|_| length > 0);
    // SAFETY: the SDK passes that many bytes, which live during the callback.
    let bytes = first.map_or(&[][..], |first| unsafe { std::slice::from_raw_parts(first.as_ptr(), length as usize) });
    RECEIVER.get().map(|receive| receive(ShaderData { agent, engine, dispatch, bytes }))
}

#[cfg(test)]
mod tests {
    use std::sync::Mutex;

    use super::*;

    #[test]
    fn data_arrives_alike_through_each_of_the_three_signatures() {
        static SEEN: Mutex<Vec<u64>> = Mutex::new(Vec::new());
        RECEIVER.get_or_init(|| {
            |data| {
                assert_eq!((data.agent, data.engine, data.bytes), (77, 3, &b"waves"[..]));
                SEEN.lock().unwrap().push(data.dispatch);
            }
        });
        let (bytes, deliver) = (b"waves".as_ptr() as u64, std::hint::black_box(deliver as *const ()));
        let bundle = Bundle { size: 64, bytes, length: 5, engine: 3, chunk: 0, read_offset: 0, agent: 77, flags: 1 };
        // SAFETY: these are the calls that the SDK makes.
        unsafe {
            use std::mem::transmute;
            transmute::<*const (), extern "C" fn(u64, i64, u64, usize, u64)>(deliver)(77, 3, bytes, 5, word_for(1));
            transmute::<*const (), extern "C" fn(u64, i64, u64, usize, u32, u64)>(deliver)(
                77,
                3,
                bytes,
                5,
                1,
                word_for(2),
            );
            transmute::<*const (), extern "C" fn(Bundle, u64)>(deliver)(bundle, word_for(3));
        }
        assert_eq!(*SEEN.lock().unwrap(), [1, 2, 3]);
    }
}
