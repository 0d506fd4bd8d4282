//! Hardware counters by name, for the recorder and for `gpuprof counters`.
//!
//! A chip's [`Catalog`] turns what the user lists into a [`Selection`], whose counters a [`Schedule`] puts into passes.
//! Those two are NVIDIA's, and need no GPU. [`amd`] has the same for AMD.

#![forbid(unsafe_code)]

pub mod amd;
mod catalog;
pub mod device_sets;
mod schedule;
mod selection;
pub mod sets;

pub use catalog::{Catalog, Counter, Counters};
pub use schedule::{Group, Schedule};
pub use selection::{Output, Selection};
