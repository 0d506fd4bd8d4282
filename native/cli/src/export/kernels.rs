//! Adds to the HTML report's kernels what only this machine has: their source text and their disassembly.

use std::env;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use clap::{Args, ValueHint};
use gpuprof_analysis::code::{CodeObjects, Sources};
use gpuprof_analysis::kernel::Profile;
use gpuprof_analysis::read::Recording;

use crate::Failure;
use crate::kernel::{add_disassembly, check_source_folders};

/// Each takes a run of nvdisasm, which is slow on a library's code.
const MAX_DISASSEMBLED: usize = 16;
const DISASSEMBLY_TIME: Duration = Duration::from_secs(30);

#[derive(Args, Clone, Default)]
pub struct KernelCode {
    /// Look here for the source files of the HTML report's kernels. Without this, they must lie in the current folder
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    source: Vec<PathBuf>,
    /// Disassemble those kernels with this program, or with none if it is off. Without this, it is looked for
    #[arg(long, value_name = "PATH|off", value_hint = ValueHint::ExecutablePath)]
    nvdisasm: Option<PathBuf>,
}

impl KernelCode {
    pub fn is_given(&self) -> bool {
        !self.source.is_empty() || self.nvdisasm.is_some()
    }

    pub fn check(&self, is_for_html: bool) -> Result<(), Failure> {
        if !is_for_html && self.is_given() {
            return Err(Failure::WrongCall("--source and --nvdisasm are only for the HTML report".into()));
        }
        check_source_folders(&self.source)
    }

    pub fn annotate(&self, kernels: &mut [Profile], recording: &Recording) {
        let mut sources = Sources::for_sharing(&self.source, project().as_deref());
        kernels.iter_mut().for_each(|kernel| kernel.read_source(&mut sources));
        if self.nvdisasm.as_deref() == Some(Path::new("off")) {
            return;
        }
        let (code, start) = (CodeObjects::new(recording), Instant::now());
        for (place, kernel) in kernels.iter_mut().filter(|kernel| !kernel.instructions.is_empty()).enumerate() {
            match place < MAX_DISASSEMBLED && start.elapsed() < DISASSEMBLY_TIME {
                true => add_disassembly(kernel, &code, self.nvdisasm.as_deref()),
                false => {
                    kernel.notes.push("Only the top kernels are disassembled here; gpuprof kernel does any.".into())
                }
            }
        }
    }
}

/// The current folder, unless it is one that holds all of the user's files.
fn project() -> Option<PathBuf> {
    let home = env::home_dir().and_then(|home| home.canonicalize().ok());
    env::current_dir()
        .ok()
        .filter(|folder| folder.parent().is_some() && !home.is_some_and(|home| home.starts_with(folder)))
}
