//! Whose GPUs a command asks about, and through which library.

use std::path::PathBuf;

use clap::{Args, ValueEnum, ValueHint};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Gpu {
    Cuda,
    Rocm,
}

#[derive(Args)]
pub struct Vendor {
    /// Whose GPUs to ask about. Without this, AMD's if the machine has only those, and otherwise NVIDIA's
    #[arg(long, value_name = "KIND", ignore_case = true)]
    gpu: Option<Gpu>,
    /// Use this libcupti, as the agent's cupti= would
    #[arg(long, value_name = "PATH", env = "GPUPROF_CUPTI", value_hint = ValueHint::AnyPath)]
    pub cupti: Option<PathBuf>,
    /// Use this rocprofiler-sdk, as the agent's rocprofiler= would
    #[arg(long, value_name = "PATH", env = "GPUPROF_ROCPROFILER", value_hint = ValueHint::AnyPath)]
    pub rocprofiler: Option<PathBuf>,
}

impl Vendor {
    pub fn is_rocm(&self) -> bool {
        let by_default = || self.cupti.is_none() && (self.rocprofiler.is_some() || rocm_sys::machine::is_amd());
        self.gpu.map_or_else(by_default, |gpu| gpu == Gpu::Rocm)
    }
}
