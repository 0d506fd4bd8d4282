//! Memory: a curve for each pool, and an instant on its thread for each allocation, free and failure.

use std::collections::BTreeMap;
use std::io::Write;

use gpuprof_format::record::Allocation;
use serde::Serialize;

use super::json::{Row, TraceFile};
use crate::correlate::{Change, Level, MemoryEvent, Place, Pool, PoolKind, Site, allocation_label};
use crate::read::Journal;

/// Kineto's, for tensors.
const TENSOR_CATEGORY: &str = "cpu_instant_event";
const DRIVER_CATEGORY: &str = "cuda_memory";
const FRAMES_SHOWN: usize = 16;

/// The names with capitals are Kineto's.
#[derive(Serialize)]
struct Arguments<'a> {
    /// PyTorch's numbers: zero for the host, one for CUDA.
    #[serde(rename = "Device Type")]
    device_type: u8,
    #[serde(rename = "Device Id")]
    device: i64,
    #[serde(rename = "Addr")]
    address: u64,
    /// Negative for a free.
    #[serde(rename = "Bytes")]
    bytes: i64,
    #[serde(rename = "Total Allocated")]
    live: u64,
    #[serde(rename = "Total Reserved")]
    reserved: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    kind: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    region: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    line: Option<String>,
    #[serde(rename = "Call stack", skip_serializing_if = "String::is_empty")]
    stack: String,
}

pub struct MemoryRows<'a> {
    journal: &'a Journal,
    pid: u32,
    /// What the curves show at present.
    levels: BTreeMap<Pool, Level>,
}

fn signed(bytes: u64) -> i64 {
    bytes.try_into().unwrap_or(i64::MAX)
}

impl<'a> MemoryRows<'a> {
    pub fn new(journal: &'a Journal, pid: u32) -> Self {
        Self { journal, pid, levels: BTreeMap::new() }
    }

    pub fn draw(&mut self, event: MemoryEvent, file: &mut TraceFile<impl Write>) {
        match event {
            MemoryEvent::Restart { time } => {
                for (pool, level) in self.levels.clone() {
                    self.move_curves(
                        pool,
                        Level { reserved: level.reserved.and(Some(0)), ..Level::default() },
                        time,
                        file,
                    );
                }
            }
            MemoryEvent::Changed { at, pool, change, level } => {
                self.move_curves(pool, level, at.time, file);
                let (allocation, site, sign, name) = match change {
                    Change::Allocated(block) => (block.allocation, block.site, 1, "[allocate]"),
                    Change::Freed(block) => (block.allocation, Site::default(), -1, "[free]"),
                    Change::FreedUnseen(allocation) => (allocation, Site::default(), -1, "[free]"),
                    Change::Held(_) | Change::Replaced(_) | Change::Cached(_) | Change::Restated => return,
                };
                let arguments = self.arguments(pool, allocation, site, level);
                let name = if pool.is_of_tensors() { "[memory]" } else { name };
                self.instant(at, pool, name, Arguments { bytes: sign * arguments.bytes, ..arguments }, file);
            }
            MemoryEvent::Failed(failure) => {
                let arguments = self.arguments(failure.pool, failure.allocation, failure.site, failure.level);
                self.instant(failure.at, failure.pool, "[OutOfMemory]", arguments, file);
            }
            MemoryEvent::Refused(_) | MemoryEvent::Retried(_) => {}
        }
    }

    fn move_curves(&mut self, pool: Pool, level: Level, time: u64, file: &mut TraceFile<impl Write>) {
        let (before, row) = (self.levels.insert(pool, level), Row { pid: self.pid, tid: self.pid });
        let mut curve =
            |what: &str, bytes| file.counter(row, &format!("{}{what} (bytes)", pool.label()), time, signed(bytes));
        if before.is_none_or(|before| before.live != level.live) {
            curve(if pool.kind == PoolKind::Tensors { ", allocated" } else { "" }, level.live);
        }
        if let Some(reserved) = level.reserved.filter(|_| before.is_none_or(|before| before.reserved != level.reserved))
        {
            curve(", reserved", reserved);
        }
    }

    fn arguments(&self, pool: Pool, allocation: Allocation, site: Site, level: Level) -> Arguments<'a> {
        let Journal { names, stacks, .. } = self.journal;
        let mut frames = stacks.lines(site.stack);
        frames.truncate(FRAMES_SHOWN);
        Arguments {
            device_type: pool.device.is_some().into(),
            device: pool.device.map_or(-1, i64::from),
            address: allocation.address,
            bytes: signed(allocation.bytes),
            live: level.live,
            reserved: level.reserved.unwrap_or(0),
            kind: (!pool.is_of_tensors()).then(|| allocation_label(allocation.kind)),
            region: site.region.map(|region| names.get(region)),
            line: stacks.java_line(site.stack),
            stack: frames.join(";"),
        }
    }

    fn instant(&self, at: Place, pool: Pool, name: &str, arguments: Arguments<'_>, file: &mut TraceFile<impl Write>) {
        let category = if pool.is_of_tensors() { TENSOR_CATEGORY } else { DRIVER_CATEGORY };
        file.instant(Row { pid: self.pid, tid: at.thread }, "t", category, name, at.time, arguments);
    }
}
