//! A merged recording is a folder with one folder for each member, which is that process's recording unchanged, the
//! [driver's log](crate::job) if there was one, and the file `members`: one [`MergedEntry`] a [line](crate::line).

use serde::{Deserialize, Serialize};

pub const MEMBERS_FILE: &str = "members";

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MergedEntry {
    /// The first line. `unix_ns` is the timeline's zero.
    Header {
        format: u32,
        gpuprof: String,
        unix_ns: u64,
        members: usize,
    },
    Member(Member),
    Missing(Missing),
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Member {
    /// As in `rank 3`. No other member has it.
    pub name: String,
    /// A file name, never a path.
    pub folder: String,
    /// Its own if all members have different ones, and otherwise its place among them.
    pub rank: u32,
    /// Added to one of its times, this gives that on the timeline.
    pub shift_ns: i64,
    pub clock: Alignment,
    /// On the timeline, its devices' ids count from here.
    pub first_device: u32,
    /// Whether its program was running when it was copied.
    pub running: bool,
    /// See [`crate::job::JobEntry::ExecutorReleased`].
    pub released: bool,
}

impl Member {
    pub fn on_timeline(&self, time: u64) -> u64 {
        time.saturating_add_signed(self.shift_ns)
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Alignment {
    pub method: Method,
    /// What was added to its wall clock.
    pub correction_ns: i64,
    /// How far off the timeline it may be, either way. `None` if that was not measured.
    pub uncertainty_ns: Option<u64>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Method {
    /// All members read one clock.
    SameClock,
    /// By round trips to the driver.
    Measured,
    #[default]
    #[serde(other)]
    WallClock,
}

/// What should have been a member.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Missing {
    pub name: String,
    pub cause: String,
}
