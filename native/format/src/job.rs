//! What a Spark driver knows of its application: one [`JobEntry`] a [line](crate::line), in the files `log-000001`,
//! `log-000002` … of the folder `driver`, beside its executors' output folders.
//!
//! An executor marks a task as a region whose name starts with [`TASK_REGION`], and that has the arguments `job`,
//! `stage`, `stage attempt`, `partition`, `attempt`, `task` and, if it failed, `failed`.

use serde::{Deserialize, Serialize};

pub const DRIVER_FOLDER: &str = "driver";
pub const TASK_REGION: &str = "Spark task";
const LOG_PREFIX: &str = "log-";

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum JobEntry {
    /// The first line.
    Application(Application),
    /// Only one that is `picked` has a recording.
    Executor {
        id: String,
        host: String,
        picked: bool,
    },
    ExecutorLost {
        id: String,
        reason: String,
    },
    /// Spark no longer needed it, and its copy held all its tasks. That stands for a last copy, which YARN cuts short.
    ExecutorReleased {
        id: String,
    },
    Stage {
        id: u64,
        attempt: u32,
        job: Option<u64>,
        name: String,
    },
    /// An attempt has ended.
    Task(Task),
    /// The last line. `dropped` lines found no room.
    End {
        dropped: u64,
    },
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Application {
    /// [`crate::VERSION`] of the writer.
    pub format: u32,
    pub id: String,
    pub name: String,
    pub spark: String,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Task {
    /// No other attempt of the application has it.
    pub id: u64,
    pub stage: u64,
    pub stage_attempt: u32,
    pub partition: u32,
    pub attempt: u32,
    pub executor: String,
    pub outcome: Outcome,
    pub run_ns: u64,
    /// From its input and from shuffles.
    pub records_read: u64,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Succeeded,
    Failed,
    Killed,
    /// With its executor.
    Lost,
    #[default]
    #[serde(other)]
    Unknown,
}

pub fn log_file(number: u32) -> String {
    format!("{LOG_PREFIX}{number:06}")
}

pub fn log_number(file_name: &str) -> Option<u32> {
    file_name.strip_prefix(LOG_PREFIX)?.parse().ok()
}
