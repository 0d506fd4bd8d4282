//! `gpuprof doctor`: tries what the recorder will do, and says how to fix what fails.

mod cuda;
mod rocm;

use std::fs::OpenOptions;
use std::io::ErrorKind;

use gpuprof_format::text::printable;

use crate::vendor::Vendor;
use crate::{Failure, print};
pub use cuda::try_counters;

enum Finding {
    Works(String),
    /// Doesn't stop tracing.
    Note(String),
    Broken(String),
}

use Finding::{Broken, Note, Works};

pub fn doctor(vendor: &Vendor) -> Result<(), Failure> {
    if vendor.is_rocm() { rocm::doctor(vendor.rocprofiler.as_deref()) } else { cuda::doctor(vendor.cupti.as_deref()) }
}

fn show(what: &str, finding: &Finding) -> Result<(), Failure> {
    let (mark, text) = match finding {
        Works(text) => ("ok", text),
        Note(text) => ("note", text),
        Broken(text) => ("FIX", text),
    };
    print(&format!("{mark:<5}{what:<13}{}\n", printable(text)))
}

fn conclude(findings: &[(&str, Finding)], if_healthy: &str) -> Result<(), Failure> {
    if findings.iter().any(|(_, finding)| matches!(finding, Broken(_))) {
        return Err(Failure::Unhealthy);
    }
    print(&format!("{if_healthy}\n"))
}

fn unopenable(files: &[&str], usual_group: &str) -> Option<Finding> {
    let is_denied = |file| {
        OpenOptions::new().read(true).write(true).open(file).is_err_and(|it| it.kind() == ErrorKind::PermissionDenied)
    };
    let file = files.iter().copied().find(|&file| is_denied(file))?;
    Some(Broken(format!(
        "this user can't open {file}; join the group that owns it (usually {usual_group}), and log in again"
    )))
}
