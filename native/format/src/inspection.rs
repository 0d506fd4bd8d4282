//! What is recorded from inside kernels, and of a whole device: the types that records and journal entries share.

use serde::{Deserialize, Serialize};

use crate::Malformed;
use crate::record::NameId;
use crate::wire::{Field, Output, coded_enum};

/// A [`Code`] in the journal.
pub type CodeId = u32;
/// The code object is not known, or was not kept.
pub const NO_CODE: CodeId = 0;

/// The file in the recording's folder that holds a code object, as the driver loaded it.
pub fn code_file(id: CodeId) -> String {
    format!("code-{id:06}")
}

coded_enum! {
    /// How a launch was looked into. Each way makes it run alone, and most make it slower.
    Inspection {
        Other = 0,
        /// One pass of hardware counters.
        Counters = 1,
        /// All passes, by running the kernel again with its memory restored.
        Replay = 2,
        ExactSamples = 3,
        /// Patched to count instructions.
        Instructions = 4,
        /// Its waves' instructions were traced into files for the vendor's decoder.
        ThreadTrace = 5,
    }
}

/// A place in a kernel, or in a function that one calls.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Instruction {
    pub code: CodeId,
    /// As linked.
    pub function: NameId,
    /// In bytes, from the function's start.
    pub offset: u64,
}

impl Field<'_> for Instruction {
    fn put(self, output: &mut Output<'_>) {
        self.code.put(output);
        self.function.put(output);
        self.offset.put(output);
    }

    fn take(input: &mut &[u8]) -> Result<Self, Malformed> {
        Ok(Self { code: Field::take(input)?, function: Field::take(input)?, offset: Field::take(input)? })
    }
}

/// A metric's value, stored as the bits of a double.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Reading(u64);

impl Reading {
    pub fn new(value: Option<f64>) -> Self {
        Self(value.unwrap_or(f64::NAN).to_bits())
    }

    /// `None` after a division by zero, or if the hardware gave nothing.
    pub fn value(self) -> Option<f64> {
        Some(f64::from_bits(self.0)).filter(|value| value.is_finite())
    }
}

impl Field<'_> for Reading {
    /// Swapped, so that a round number is short.
    fn put(self, output: &mut Output<'_>) {
        self.0.swap_bytes().put(output);
    }

    fn take(input: &mut &[u8]) -> Result<Self, Malformed> {
        Ok(Self(u64::take(input)?.swap_bytes()))
    }
}

/// A module of GPU code that something refers to. Its bytes are in [`code_file`].
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Code {
    pub id: CodeId,
    pub bytes: u64,
    /// The vendor's checksum of the content, in hex.
    pub checksum: String,
    /// As linked. A further entry with the same id lists more.
    pub kernels: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Metric {
    pub name: NameId,
    /// As in `bytes`, `bytes/s`, `%` or `W`. Empty for a plain number.
    pub unit: String,
    pub description: String,
    /// Empty unless it is derived.
    pub expression: String,
}

/// Why a sampled warp did not issue its instruction, in terms that fit any vendor.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StallClass {
    /// It did issue.
    Issued,
    /// It was ready, and another warp was taken.
    Ready,
    /// It waits for a pipe, or for the result of arithmetic.
    Compute,
    /// It waits for the device's memory, or for a queue on the way there.
    Memory,
    /// It waits for shared or constant memory, or for a queue that they share with special functions.
    OnChip,
    /// It waits for other warps.
    Barrier,
    /// It waits for a branch, or for instructions to be fetched.
    Control,
    /// The sample tells a place and no reason.
    Untold,
    #[default]
    #[serde(other)]
    Other,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct StallReason {
    pub name: NameId,
    pub class: StallClass,
    pub meaning: String,
}

/// What only some vendors' libraries offer.
pub mod feature {
    pub const REPLAY: &str = "replay=on";
    pub const INSTRUCTIONS: &str = "instructions=on";
    /// Counters that give the memory's and the caches' use as a share of their peak.
    pub const PEAKS: &str = "peaks";
}

/// The metrics that readers know by name. A source gives those that its hardware can.
pub mod metric {
    pub const DURATION_NS: &str = "duration_ns";
    /// Each counts once for its warp.
    pub const INSTRUCTIONS: &str = "instructions";
    /// The mean over those instructions, of the threads that were active and not predicated off.
    pub const ACTIVE_THREADS: &str = "active_threads_per_warp";
    pub const OCCUPANCY_PCT: &str = "occupancy_pct";
    /// Of the cycles in which a scheduler could issue.
    pub const ISSUE_PCT: &str = "issue_pct";
    /// The busiest arithmetic unit, against its peak.
    pub const COMPUTE_PCT: &str = "compute_pct";

    /// Read and written.
    pub const DRAM_BYTES: &str = "dram_bytes";
    pub const DRAM_PCT: &str = "dram_pct";
    pub const L2_PCT: &str = "l2_pct";
    pub const L1_PCT: &str = "l1_pct";
    pub const L2_HIT_PCT: &str = "l2_hit_pct";
    pub const L1_HIT_PCT: &str = "l1_hit_pct";
    pub const PEAK_DRAM: &str = "peak_dram_bytes_per_s";

    /// For each kind of arithmetic, the launch's operations and the device's peak.
    pub const FLOPS: [(&str, &str); 4] = [
        ("fp64_flops", "peak_fp64_flops_per_s"),
        ("fp32_flops", "peak_fp32_flops_per_s"),
        ("fp16_flops", "peak_fp16_flops_per_s"),
        ("tensor_flops", "peak_tensor_flops_per_s"),
    ];
}
