//! The parts of CUPTI and the CUDA driver that gpuprof uses, opened at run time.
//!
//! From CUDA 12.0 on, the records that we read only grow at the end, so one set of layouts serves
//! CUDA 12 and 13. `examples/layout_asserts.rs` turns them into C assertions for NVIDIA's headers.

pub mod abi;
pub mod calls;
mod context;
mod cupti;
mod driver;
mod linked;
pub mod locate;
pub mod pc_sampling;
pub mod profiler;
pub mod sass_metrics;

pub use context::Contexts;
pub use cupti::{Activity, Cupti, CuptiError, SetupError};
pub use driver::{DeviceProperties, DeviceSummary, Driver, DriverError, NO_DRIVER};
pub use linked::libraries_that_link;
