//! The start of a call into a GPU's driver or runtime, whoever made it.

use std::sync::atomic::{AtomicU32, Ordering};

use gpuprof_format::record::{CallKind, NO_NAME, Record};
use gpuprof_options::StackDetail;

use super::jvm::call_stacks;
use crate::store::Owner;
use crate::thread;

/// `name_id` remembers the name from the first call on.
#[inline(always)]
pub fn begin(name: &str, name_id: &AtomicU32, kind: CallKind, correlation: u32) {
    thread::with(|thread| {
        let mut function = name_id.load(Ordering::Relaxed);
        if function == NO_NAME {
            function = thread.session.intern(name, Owner::Gpu);
            name_id.store(function, Ordering::Relaxed);
        }
        if kind.queues_work() || kind.waits() {
            thread.tell_sampler_of_gpu_call();
            if thread.session.options.stacks != StackDetail::Off {
                call_stacks::record(thread);
            }
        }
        thread.record_quickly(Record::CallBegin { function, kind, correlation });
    });
}
