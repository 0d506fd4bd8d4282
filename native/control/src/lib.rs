//! The control channel between a JVM and the `gpuprof` command: a Unix socket, and a line of JSON each way.
//!
//! [`message`] and [`wire`] touch neither a socket nor a file, so they can be fuzzed as they are.

mod client;
mod error;
mod locate;
pub mod message;
pub mod output_folder;
pub mod peer;
pub mod place;
pub mod planted;
mod process;
pub mod wire;

pub use client::Client;
pub use error::Error;
pub use process::Process;
