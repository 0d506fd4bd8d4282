//! Native libraries' NVTX ranges. We are the tool that gets them, unless an outside tool is.
//! Only then do regions go out as ranges, so nothing is recorded twice.

mod abi;
mod inbound;

use gpuprof_format::journal::{Entry, SourceState};

use super::{Source, inject, other_injection};
use crate::session::Session;

const INJECTION_VARIABLE: &str = "NVTX_INJECTION64_PATH";

/// The library of the tool that listens to NVTX in our place.
pub fn outside_tool(session: &Session) -> Option<String> {
    other_injection(INJECTION_VARIABLE, session)
}

pub struct Nvtx;

impl Source for Nvtx {
    fn prepare(&self, session: &'static Session) {
        let (on, detail) = match outside_tool(session) {
            Some(library) => (false, format!("native ranges go to {library}")),
            None if session.options.nvtx && session.installation.attachment.is_some() => {
                (false, "NVTX takes no listener in a running program; use -javaagent for native ranges".into())
            }
            None if session.options.nvtx => {
                inject(INJECTION_VARIABLE, session);
                (true, "native libraries' ranges are recorded".into())
            }
            None => (false, "nvtx=off is set".into()),
        };
        session.note(Entry::Source(SourceState { name: "nvtx".into(), gpu: false, on, detail }));
    }
}
