//! What is asked and answered. Fields are only ever added.
//!
//! A JVM refuses a field that it doesn't know, since it would otherwise do something else than was asked.
//! So a client leaves out what is at its default, and ignores what it doesn't know in a reply.

use std::collections::BTreeMap;

use gpuprof_format::journal::SourceState;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "command", rename_all = "snake_case", deny_unknown_fields)]
pub enum Request {
    Status {
        /// Also ask the driver for the GPUs' figures.
        #[serde(default, skip_serializing_if = "is_default")]
        gpus: bool,
    },
    /// Takes the options of `gpuprof attach`, and rewrites the loaded classes by them.
    Prepare {
        options: String,
    },
    Start(Start),
    Stop {},
    /// Stops the capture that this connection started, if it still runs.
    Release {},
    Dump(Dump),
    /// Registers the MXBean.
    Jmx {},
}

/// None of this touches a capture that was running already.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Start {
    #[serde(skip_serializing_if = "is_default")]
    pub duration_ms: Option<u64>,
    /// The capture also ends when the connection does, which may be idle meanwhile.
    #[serde(skip_serializing_if = "is_default")]
    pub hold: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Dump {
    #[serde(skip_serializing_if = "is_default")]
    pub last_capture: bool,
    /// Only as far back as is needed to have this much time.
    #[serde(skip_serializing_if = "is_default")]
    pub last_ms: Option<u64>,
    /// Also write the report and the trace, unless the agent has `export=off`.
    pub export: bool,
}

impl Default for Dump {
    fn default() -> Self {
        Self { last_capture: false, last_ms: None, export: true }
    }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// An error is one line, with the cause and the fix.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reply<T> {
    Ok(T),
    Error(String),
}

impl<T> From<Result<T, String>> for Reply<T> {
    fn from(result: Result<T, String>) -> Self {
        result.map_or_else(Self::Error, Self::Ok)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Status {
    /// The agent's.
    pub version: String,
    pub recording: bool,
    /// If the capture was started with a duration.
    pub ends_in_ms: Option<u64>,
    /// As the JVM sees it.
    pub folder: String,
    pub dumps_written: u64,
    /// Triggers that set off no dump.
    pub dumps_skipped: u64,
    pub last_dump: Option<String>,
    pub sources: Vec<SourceState>,
    /// What has been counted while recording, by the keys of the report.
    pub losses: BTreeMap<String, u64>,
    /// Empty until the program has started CUDA.
    pub gpus: Vec<Gpu>,
}

/// A figure is absent if NVML doesn't have it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Gpu {
    pub ordinal: u32,
    pub name: String,
    pub uuid: String,
    pub total_bytes: u64,
    /// By all processes.
    pub used_bytes: Option<u64>,
    pub free_bytes: Option<u64>,
    /// The share of NVML's last period in which a kernel ran.
    pub busy_percent: Option<u32>,
    pub power_watts: Option<f64>,
    pub temperature_celsius: Option<u32>,
    pub clock_mhz: Option<u32>,
    /// From the driver by this process, as far as the recorder has seen.
    pub allocated_bytes: u64,
    pub peak_allocated_bytes: u64,
    /// PyTorch's two figures.
    pub tensor_bytes: u64,
    pub reserved_bytes: u64,
}

/// The answer to a start, a stop or a release.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Changed {
    /// False if there was nothing to do.
    pub changed: bool,
    pub recording: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Dumped {
    /// As the JVM sees it.
    pub folder: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Registered {
    /// The MXBean's object name.
    pub name: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Prepared {
    /// What the user should know, such as a pattern that matches nothing.
    pub notes: Vec<String>,
}
