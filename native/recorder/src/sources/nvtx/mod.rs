//! NVTX, both ways. When an outside tool listens, regions go out to it. Otherwise we are the tool,
//! and native libraries' ranges come in. Never both, so nothing is recorded twice.

mod abi;
mod inbound;
mod outbound;

use std::sync::atomic::{AtomicBool, Ordering};

use gpuprof_format::journal::{Entry, SourceState};

use super::{Source, inject, other_injection};
use crate::session::Session;
pub use outbound::{Mirror, mark};

const INJECTION_VARIABLE: &str = "NVTX_INJECTION64_PATH";

static OUTSIDE_TOOL: AtomicBool = AtomicBool::new(false);

#[inline]
pub fn outside_tool_listens() -> bool {
    OUTSIDE_TOOL.load(Ordering::Relaxed)
}

pub struct Nvtx;

impl Source for Nvtx {
    fn prepare(&self, session: &'static Session) {
        let (on, detail) = match other_injection(INJECTION_VARIABLE, session) {
            Some(library) => {
                OUTSIDE_TOOL.store(true, Ordering::Relaxed);
                (false, format!("regions and native ranges go to {library}"))
            }
            None if session.options.nvtx => {
                inject(INJECTION_VARIABLE, session);
                (true, "native libraries' ranges are recorded".into())
            }
            None => (false, "nvtx=off".into()),
        };
        session.note(Entry::Source(SourceState { name: "nvtx".into(), gpu: false, on, detail }));
    }
}
