//! What `GpuProf` does besides writing records.

pub mod steps;
