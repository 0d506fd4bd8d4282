//! The host side: CUPTI's callback on the driver's launch, copy, wait, module and memory calls.
//!
//! A callback on these few calls costs much less than CUPTI's API activity records.

use std::ffi::c_void;
use std::sync::atomic::AtomicU32;

use cupti_sys::calls::{self, Calls};
use cupti_sys::{Cupti, abi};
use gpuprof_format::record::{CallKind, NO_NAME, Record};

use super::allocations::{self, Effect, FOLLOWED};
use super::detach::{self, hazards, hazards::Hazard};
use crate::guard::in_session;
use crate::sources::gpu_call;
use crate::{memory, thread};

const TRACED: [(Calls, CallKind); 9] = [
    (calls::LAUNCHES, CallKind::Launch),
    (calls::GRAPH_LAUNCHES, CallKind::GraphLaunch),
    (calls::BLOCKING_COPIES, CallKind::BlockingCopy),
    (calls::TRANSFERS, CallKind::Transfer),
    (calls::WAITS, CallKind::Wait),
    (calls::STREAM_WAITS, CallKind::Other),
    (calls::CAPTURE_BEGINS, CallKind::BeginCapture),
    (calls::CAPTURE_ENDS, CallKind::EndCapture),
    (calls::MODULE_LOADS, CallKind::LoadModule),
];

/// A captured launch makes a node, so these also show a capture that began before we came.
const GRAPH_EVENTS: [u32; 3] = [abi::GRAPH_CREATED, abi::GRAPH_NODE_CREATED, abi::GRAPH_INSTANTIATED];

#[derive(Clone, Copy)]
struct Call {
    name: &'static str,
    kind: CallKind,
    effect: Option<Effect>,
}

static BY_ID: [Option<Call>; calls::ID_LIMIT] = {
    let mut by_id = [None; calls::ID_LIMIT];
    let mut group = 0;
    while group < TRACED.len() + FOLLOWED.len() {
        let (mut calls, kind, effect) = match group.checked_sub(TRACED.len()) {
            None => (TRACED[group].0, TRACED[group].1, None),
            Some(group) => (FOLLOWED[group].0, CallKind::Memory, Some(FOLLOWED[group].1)),
        };
        while let [(name, id), rest @ ..] = calls {
            by_id[*id as usize] = Some(Call { name, kind, effect });
            calls = rest;
        }
        group += 1;
    }
    by_id
};

/// Filled as each call is first seen.
static NAME_IDS: [AtomicU32; calls::ID_LIMIT] = [const { AtomicU32::new(NO_NAME) }; calls::ID_LIMIT];

pub fn kind_of(id: u32) -> Option<CallKind> {
    BY_ID.get(id as usize)?.map(|call| call.kind)
}

/// They are never switched off. Doing so beside threads that replay graphs makes CUPTI 13.0 give later replays the
/// correlation ids of others, and in the end no records at all.
pub fn enable(cupti: &Cupti) {
    for &(_, id) in TRACED.iter().flat_map(|(calls, _)| *calls) {
        // An older CUPTI refuses the newer ids. Work from such a call is reported as having no launch.
        let _ = cupti.set_callback(abi::DOMAIN_DRIVER_API, id, true);
    }
    let _ = cupti.set_callback(abi::DOMAIN_RESOURCE, abi::MODULE_LOADED, true);
}

/// Only while it may still decide whether to detach.
pub fn follow_graphs(cupti: &Cupti, on: bool) {
    for id in GRAPH_EVENTS {
        let _ = cupti.set_callback(abi::DOMAIN_RESOURCE, id, on);
    }
}

/// These stay on for as long as CUPTI is attached: a free that went unseen would look like a leak for ever.
pub fn follow_memory(cupti: &Cupti) {
    if in_session(memory::is_on) == Some(true) {
        for &(_, id) in FOLLOWED.iter().flat_map(|(calls, _)| *calls) {
            let _ = cupti.set_callback(abi::DOMAIN_DRIVER_API, id, true);
        }
        let _ = cupti.set_callback(abi::DOMAIN_RESOURCE, abi::CONTEXT_DESTROY_STARTING, true);
    }
}

/// # Safety
/// Only CUPTI may call this.
pub unsafe extern "C" fn on_call(_user: *mut c_void, domain: u32, id: u32, data: *const abi::CallbackData) {
    // SAFETY: each domain has its type of `data`.
    unsafe {
        match (domain, BY_ID.get(id as usize)) {
            _ if data.is_null() => {}
            (abi::DOMAIN_DRIVER_API, Some(Some(call))) => on_driver_call(call, id, &*data),
            (abi::DOMAIN_RESOURCE, _) if id == abi::CONTEXT_DESTROY_STARTING => {
                let context = (*data.cast::<abi::ResourceData>()).context as usize;
                in_session(|_| memory::driver::context_destroyed(context));
            }
            (abi::DOMAIN_RESOURCE, _) if id == abi::MODULE_LOADED => {
                thread::with(|thread| thread.record_quickly(Record::ModuleLoaded {}));
            }
            (abi::DOMAIN_RESOURCE, _) if GRAPH_EVENTS.contains(&id) => hazards::note(Hazard::Graphs),
            _ => {}
        }
    }
}

/// # Safety
/// `data` is that of a running callback for `call`.
#[inline(always)]
unsafe fn on_driver_call(call: &Call, id: u32, data: &abi::CallbackData) {
    if data.site == abi::SITE_ENTER {
        if matches!(call.kind, CallKind::GraphLaunch | CallKind::BeginCapture | CallKind::EndCapture) {
            hazards::note(Hazard::Graphs);
        }
        if let Some(effect) = call.effect {
            // SAFETY: the caller's promise.
            in_session(|_| unsafe { allocations::before(effect, data) });
        }
        gpu_call::begin(call.name, &NAME_IDS[id as usize], call.kind, detach::correlation(data.correlation));
    } else {
        // SAFETY: on the way out, this is null or points at the call's CUresult.
        let result = unsafe { data.return_value.as_ref() }.copied().unwrap_or(0);
        thread::with(|thread| thread.record_quickly(Record::CallEnd { result }));
        if let Some(effect) = call.effect {
            // SAFETY: the caller's promise.
            in_session(|session| unsafe { allocations::after(effect, data, result, session) });
        }
        if detach::is_asked_for() {
            let (has_waited, id) = (call.kind.waits() && result == 0, data.correlation);
            // SAFETY: nothing follows.
            in_session(|_| unsafe { detach::at_exit_of_call(has_waited, id) });
        }
    }
}
