//! The parts of AMD's rocprofiler-sdk 1.x that gpuprof uses, opened at run time.
//!
//! Its records carry their size and only grow at the end, so one set of layouts serves every 1.x.
//! `examples/layout_asserts.rs` turns them into C assertions for AMD's headers.

pub mod abi;
mod agent;
mod code_object;
mod counting;
pub mod locate;
pub mod machine;
mod roctx;
mod sampling;
mod sdk;
mod thread_trace;

pub use agent::Gpu;
pub use code_object::Storage;
pub use counting::{CounterInfo, Counting};
pub use roctx::Roctx;
pub use sampling::{Sample, Sampling};
pub use sdk::{Sdk, SdkError, SetupError, payload, text};
pub use thread_trace::{ShaderData, trace_threads, word_for};

/// Goes wherever the user is told that ROCm is in use.
pub const UNTRIED: &str = "gpuprof's ROCm support has never run on AMD hardware";
