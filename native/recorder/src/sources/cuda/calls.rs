//! The host side: CUPTI's callback on the driver's launch, copy and wait calls.
//!
//! A callback on these few calls costs much less than CUPTI's API activity records.

use std::ffi::c_void;
use std::sync::atomic::{AtomicU32, Ordering};

use cupti_sys::calls::{self, Calls};
use cupti_sys::{Cupti, abi};
use gpuprof_format::record::{CallKind, NO_NAME, Record};

use crate::store::Owner;
use crate::thread;

const TRACED: [(Calls, CallKind); 8] = [
    (calls::LAUNCHES, CallKind::Launch),
    (calls::GRAPH_LAUNCHES, CallKind::GraphLaunch),
    (calls::BLOCKING_COPIES, CallKind::BlockingCopy),
    (calls::TRANSFERS, CallKind::Transfer),
    (calls::WAITS, CallKind::Wait),
    (calls::STREAM_WAITS, CallKind::Other),
    (calls::CAPTURE_BEGINS, CallKind::BeginCapture),
    (calls::CAPTURE_ENDS, CallKind::EndCapture),
];

static BY_ID: [Option<(&str, CallKind)>; calls::ID_LIMIT] = {
    let mut by_id = [None; calls::ID_LIMIT];
    let mut group = 0;
    while group < TRACED.len() {
        let (mut calls, kind) = TRACED[group];
        while let [(name, id), rest @ ..] = calls {
            by_id[*id as usize] = Some((*name, kind));
            calls = rest;
        }
        group += 1;
    }
    by_id
};

/// Filled as each call is first seen.
static NAME_IDS: [AtomicU32; calls::ID_LIMIT] = [const { AtomicU32::new(NO_NAME) }; calls::ID_LIMIT];

pub fn set_enabled(cupti: &Cupti, on: bool) {
    for &(_, id) in TRACED.iter().flat_map(|(calls, _)| *calls) {
        // An older CUPTI refuses the newer ids. Work from such a call is reported as having no launch.
        let _ = cupti.set_driver_callback(id, on);
    }
}

/// # Safety
/// Only CUPTI may call this.
pub unsafe extern "C" fn on_call(_user: *mut c_void, domain: u32, id: u32, data: *const abi::CallbackData) {
    let (abi::DOMAIN_DRIVER_API, Some(&Some((name, kind)))) = (domain, BY_ID.get(id as usize)) else { return };
    // SAFETY: in the driver's domain, this is the type of `data`.
    let Some(data) = (unsafe { data.as_ref() }) else { return };
    thread::with(|thread| {
        if data.site == abi::SITE_ENTER {
            let mut function = NAME_IDS[id as usize].load(Ordering::Relaxed);
            if function == NO_NAME {
                function = thread.session.intern(name, Owner::Gpu);
                NAME_IDS[id as usize].store(function, Ordering::Relaxed);
            }
            thread.record_quickly(Record::CallBegin { function, kind, correlation: data.correlation });
        } else {
            // SAFETY: on the way out, this is null or points at the call's CUresult.
            let result = unsafe { data.return_value.as_ref() }.copied().unwrap_or(0);
            thread.record_quickly(Record::CallEnd { result });
        }
    });
}
