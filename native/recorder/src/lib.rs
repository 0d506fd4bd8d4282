//! The library inside the JVM. It only appends facts; all joining happens later, in another process.
//!
//! Events come in through [`jvm`] and [`sources`], pass through the calling [`thread`]'s state, and
//! go into the [`store`]. No panic leaves an entry point, and no event waits for the disk.

mod api;
mod attachment;
mod capture;
mod child;
mod clock;
mod console;
mod control;
mod dump;
mod environment;
mod exit;
mod guard;
mod identity;
mod jvm;
mod memory;
mod nvml;
mod prefetch;
mod random;
mod schedule;
mod session;
mod sources;
mod store;
mod thread;
