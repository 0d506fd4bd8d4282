//! Regions for outside tools: NVTX ranges for Nsight, ROCTx ranges for rocprofv3, and ITT tasks for VTune.
//! Each goes out only if its tool listens.

mod itt;
mod mirror;
mod roctx;

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use gpuprof_format::journal::{Entry, SourceState};
use gpuprof_format::record::NameId;

use super::Source;
use crate::session::Session;
use crate::store::Names;
pub use mirror::Mirror;

static NVTX: AtomicBool = AtomicBool::new(false);
static ANY: AtomicBool = AtomicBool::new(false);
static OPERATORS: AtomicBool = AtomicBool::new(false);

#[inline]
pub fn outside_tool_listens() -> bool {
    ANY.load(Relaxed)
}

#[inline]
pub fn operators_go_out() -> bool {
    OPERATORS.load(Relaxed)
}

fn label(name: NameId, names: &Names) -> String {
    // All of them take C strings.
    names.text(name).map_or_else(|| "(name not recorded)".into(), |text| text.replace('\0', "\u{fffd}"))
}

fn push(name: NameId, names: &Names) {
    if NVTX.load(Relaxed) {
        nvtx::range_push!("{}", label(name, names));
    }
    roctx::push(|| label(name, names));
    itt::begin(|| label(name, names));
}

fn pop() {
    if NVTX.load(Relaxed) {
        nvtx::range_pop!();
    }
    roctx::pop();
    itt::end();
}

/// For ITT it is a task of no length.
pub fn mark(name: NameId, names: &Names) {
    if NVTX.load(Relaxed) {
        nvtx::mark!("{}", label(name, names));
    }
    roctx::mark(|| label(name, names));
    itt::begin(|| label(name, names));
    itt::end();
}

pub struct Markers;

impl Source for Markers {
    fn prepare(&self, session: &'static Session) {
        let wanted = session.options.markers;
        let nvtx = super::nvtx::outside_tool(session).filter(|_| wanted.nvtx);
        let itt = wanted.itt.then(itt::connect).flatten();
        if wanted.itt && itt.is_none() {
            session.notice("no ITT tasks are sent, because no collector listens; start the program from VTune".into());
        }
        let roctx = (wanted.nvtx && session.options.rocm).then(|| roctx::connect(session)).flatten();
        NVTX.store(nvtx.is_some(), Relaxed);
        let tools: Vec<_> = nvtx.into_iter().chain(roctx).chain(itt).collect();
        let on = !tools.is_empty();
        ANY.store(on, Relaxed);
        OPERATORS.store(on && wanted.operators, Relaxed);
        let detail = match on {
            true if wanted.operators => format!("regions and operators go to {}", tools.join(" and ")),
            true => format!("regions go to {}", tools.join(" and ")),
            false if wanted.nvtx || wanted.itt => "no outside tool listens".into(),
            false => "markers=off is set".into(),
        };
        session.note(Entry::Source(SourceState { name: "markers".into(), gpu: false, on, detail }));
    }
}
