//! Memory: a curve for each pool, and an instant on its thread for each allocation, free and failure.

use std::collections::BTreeMap;

use gpuprof_format::record::{Allocation, AllocationKind, NameId, StackId};
use serde::Serialize;

use super::canvas::{Canvas, Key, Number, Scope, Style};
use super::pen::{Pen, StackArguments};
use super::styles::Styles;
use crate::correlate::{Change, Level, MemoryEvent, Place, Pool, PoolKind, Site, allocation_label};

/// Kineto's, for tensors.
const TENSOR_CATEGORY: &str = "cpu_instant_event";
const DRIVER_CATEGORY: &str = "cuda_memory";
const FRAMES_SHOWN: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Act {
    Allocate,
    Free,
    Fail,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Kind {
    act: Act,
    pool: Pool,
    allocation: AllocationKind,
    region: Option<NameId>,
    stack: StackId,
}

/// The names with capitals are Kineto's.
#[derive(Serialize)]
struct Arguments<'a> {
    /// PyTorch's numbers: zero for the host, one for CUDA.
    #[serde(rename = "Device Type")]
    device_type: u8,
    #[serde(rename = "Device Id")]
    device: i64,
    #[serde(skip_serializing_if = "Option::is_none")]
    kind: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    region: Option<&'a str>,
    #[serde(flatten)]
    stack: StackArguments,
}

struct Curves {
    /// What they show at present.
    level: Option<Level>,
    live: Style,
    reserved: Option<Style>,
}

#[derive(Default)]
pub struct MemoryRows {
    curves: BTreeMap<Pool, Curves>,
    styles: Styles<Kind>,
}

fn signed(bytes: u64) -> i64 {
    bytes.try_into().unwrap_or(i64::MAX)
}

impl MemoryRows {
    pub fn draw(&mut self, event: MemoryEvent, pen: &mut Pen<'_, impl Canvas>) {
        match event {
            MemoryEvent::Restart { time } => {
                for (&pool, curves) in &mut self.curves {
                    let reserved = curves.reserved.as_ref().map(|_| 0);
                    curves.move_to(pool, Level { reserved, ..Level::default() }, time, pen);
                }
            }
            MemoryEvent::Changed { at, pool, change, level } => {
                self.curves.entry(pool).or_insert_with(|| Curves::new(pool, pen)).move_to(pool, level, at.time, pen);
                let what = match change {
                    Change::Allocated(block) => (Act::Allocate, block.allocation, block.site),
                    Change::Freed(block) => (Act::Free, block.allocation, Site::default()),
                    Change::FreedUnseen(allocation) => (Act::Free, allocation, Site::default()),
                    Change::Held(_) | Change::Replaced(_) | Change::Cached(_) | Change::Restated => return,
                };
                self.instant(at, pool, what, level, pen);
            }
            MemoryEvent::Failed(failure) => {
                self.instant(
                    failure.at,
                    failure.pool,
                    (Act::Fail, failure.allocation, failure.site),
                    failure.level,
                    pen,
                );
            }
            MemoryEvent::Refused(_) | MemoryEvent::Retried(_) => {}
        }
    }

    fn instant(
        &mut self,
        at: Place,
        pool: Pool,
        (act, allocation, site): (Act, Allocation, Site),
        level: Level,
        pen: &mut Pen<'_, impl Canvas>,
    ) {
        let kind = Kind { act, pool, allocation: allocation.kind, region: site.region, stack: site.stack };
        let bytes = signed(allocation.bytes);
        let numbers = [
            (Key::Address, Number::Unsigned(allocation.address)),
            (Key::SignedBytes, Number::Signed(if act == Act::Free { -bytes } else { bytes })),
            (Key::Allocated, Number::Unsigned(level.live)),
            (Key::Reserved, Number::Unsigned(level.reserved.unwrap_or(0))),
        ];
        let style = self.styles.get(kind, || kind.style(pen));
        pen.canvas.instant(pen.row(at.thread), Scope::Row, at.time, style, &numbers);
    }
}

impl Curves {
    fn new(pool: Pool, pen: &mut Pen<'_, impl Canvas>) -> Self {
        let what = if pool.kind == PoolKind::Tensors { ", allocated" } else { "" };
        Self { level: None, live: curve(pool, what, pen), reserved: None }
    }

    fn move_to(&mut self, pool: Pool, level: Level, time: u64, pen: &mut Pen<'_, impl Canvas>) {
        let before = self.level.replace(level);
        if before.is_none_or(|before| before.live != level.live) {
            pen.canvas.point(&self.live, time, signed(level.live));
        }
        if let Some(reserved) = level.reserved.filter(|_| before.is_none_or(|before| before.reserved != level.reserved))
        {
            let curve = self.reserved.get_or_insert_with(|| curve(pool, ", reserved", pen));
            pen.canvas.point(curve, time, signed(reserved));
        }
    }
}

fn curve(pool: Pool, what: &str, pen: &mut Pen<'_, impl Canvas>) -> Style {
    pen.canvas.curve(pen.pid, &format!("{}{what} (bytes)", pool.label()))
}

impl Kind {
    fn style(self, pen: &mut Pen<'_, impl Canvas>) -> Style {
        let of_tensors = self.pool.is_of_tensors();
        let name = match self.act {
            Act::Fail => "[OutOfMemory]",
            _ if of_tensors => "[memory]",
            Act::Allocate => "[allocate]",
            Act::Free => "[free]",
        };
        let arguments = Arguments {
            device_type: self.pool.device.is_some().into(),
            device: self.pool.device.map_or(-1, |device| pen.device_id(device).into()),
            kind: (!of_tensors).then(|| allocation_label(self.allocation)),
            region: self.region.map(|region| pen.names.get(region)),
            stack: StackArguments::new(&pen.journal.stacks, self.stack, FRAMES_SHOWN),
        };
        pen.canvas.style(if of_tensors { TENSOR_CATEGORY } else { DRIVER_CATEGORY }, name, &arguments)
    }
}
