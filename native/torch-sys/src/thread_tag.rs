//! A number on a thread, which PyTorch carries to the threads that run its backward pass.
//!
//! It is the pointer of a `ThreadLocalDebugInfo` of a kind that nobody reads, and it owns nothing.

use crate::abi::SPARE_DEBUG_INFO;
use crate::library::Libtorch;
use crate::version::Support;

/// libstdc++'s `std::shared_ptr`.
#[repr(C)]
struct SharedPointer {
    pointer: u64,
    owner: usize,
}

pub struct ThreadTags {
    get: extern "C" fn(u8) -> u64,
    push: unsafe extern "C" fn(u8, *mut SharedPointer),
    graph_task: extern "C" fn() -> i32,
}

impl ThreadTags {
    pub fn new(torch: &Libtorch) -> Option<Self> {
        let Support::Full(_) = Support::of(torch.version) else { return None };
        let part = &torch.part;
        // SAFETY: the signatures are checked for this version. A shared pointer is passed by its address.
        unsafe {
            Some(Self {
                get: part.symbol("_ZN3c1020ThreadLocalDebugInfo3getENS_13DebugInfoKindE")?,
                push: part.symbol(
                    "_ZN3c1020ThreadLocalDebugInfo5_pushENS_13DebugInfoKindESt10shared_ptrINS_13DebugInfoBaseEE",
                )?,
                graph_task: part.symbol("_ZN5torch8autograd25get_current_graph_task_idEv")?,
            })
        }
    }

    /// This thread's tag, or that of the thread that it works for. Zero if there is none.
    #[inline]
    pub fn current(&self) -> u64 {
        (self.get)(SPARE_DEBUG_INFO)
    }

    /// Does nothing above another entry: its owner, such as PyTorch's profiler, expects to find it on top.
    pub fn set(&self, tag: impl FnOnce() -> u64) {
        if (0..=SPARE_DEBUG_INFO).all(|kind| (self.get)(kind) == 0) {
            // SAFETY: a shared pointer with no owner is never followed or freed.
            unsafe { (self.push)(SPARE_DEBUG_INFO, &mut SharedPointer { pointer: tag(), owner: 0 }) };
        }
    }

    /// Tells one call of `backward()` from the next.
    pub fn backward_pass(&self) -> i32 {
        (self.graph_task)()
    }
}
