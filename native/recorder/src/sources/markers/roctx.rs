//! Regions as ROCTx ranges, for `rocprofv3 --marker-trace`.

use std::ffi::CString;
use std::sync::OnceLock;

use rocm_sys::{Roctx, machine};

use crate::session::Session;
use crate::sources::rocm;

static ROCTX: OnceLock<Roctx> = OnceLock::new();

/// The tool that listens, if one does.
pub fn connect(session: &Session) -> Option<String> {
    let tool = rocm::is_taken().then(machine::other_tool)?;
    let Some(roctx) = Roctx::open(tool.as_deref(), session.options.rocprofiler.as_deref()) else {
        session.notice("no ROCTx ranges are sent, because librocprofiler-sdk-roctx was not found; name its folder with rocprofiler=PATH".into());
        return None;
    };
    ROCTX.get_or_init(|| roctx);
    Some(tool.map_or("the tool that has rocprofiler-sdk".into(), |tool| tool.to_string_lossy().into()))
}

pub fn push(label: impl FnOnce() -> String) {
    ROCTX.get().inspect(|roctx| roctx.push(&CString::new(label()).unwrap_or_default()));
}

pub fn pop() {
    ROCTX.get().inspect(|roctx| roctx.pop());
}

pub fn mark(label: impl FnOnce() -> String) {
    ROCTX.get().inspect(|roctx| roctx.mark(&CString::new(label()).unwrap_or_default()));
}
