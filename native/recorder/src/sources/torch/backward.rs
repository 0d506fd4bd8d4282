//! Finds the thread that called `backward()`. For a GPU, PyTorch runs the pass on threads of its own.

use std::sync::OnceLock;

use gpuprof_format::record::ThreadId;
use torch_sys::{Libtorch, ThreadTags};

use crate::jvm::stacks;
use crate::thread::{self, Caller, virtual_threads};

/// The operator around each step of a backward pass.
const ENGINE_PREFIX: &[u8] = b"autograd::engine::evaluate_function";

static TAGS: OnceLock<ThreadTags> = OnceLock::new();

pub fn prepare(torch: &Libtorch) {
    if let Some(tags) = ThreadTags::new(torch) {
        TAGS.get_or_init(|| tags);
    }
}

/// A tag is Java's id of the thread, above the system's.
fn tag(tags: &ThreadTags) {
    tags.set(|| stacks::this_java_thread().unwrap_or(0) << ThreadId::BITS | u64::from(thread::system_id()));
}

pub fn tag_this_thread() {
    if let Some(tags) = TAGS.get().filter(|tags| tags.current() == 0) {
        tag(tags);
    }
}

/// For an outermost operator: the row and the Java thread that it works for, if that is another thread.
#[inline]
pub fn caller_of(operator_name: &[u8], this_thread: ThreadId) -> Option<(ThreadId, Caller)> {
    let tags = TAGS.get()?;
    let (current, in_backward) = (tags.current(), operator_name.starts_with(ENGINE_PREFIX));
    if current == 0 && !in_backward {
        tag(tags);
    }
    (current != 0 && in_backward && current as ThreadId != this_thread).then(|| {
        let caller = Caller { java_thread: current >> ThreadId::BITS, pass: tags.backward_pass() };
        (virtual_threads::running_on(current as ThreadId), caller)
    })
}
