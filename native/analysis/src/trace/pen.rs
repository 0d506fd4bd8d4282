//! What all rows are drawn with.

use gpuprof_format::record::{FIRST_VIRTUAL_THREAD, StackId, ThreadId};
use serde::Serialize;

use super::canvas::{Arrow, Canvas, DEVICE_PIDS, Label, Row};
use crate::correlate::Place;
use crate::read::{Journal, Names, Recording, Stacks};

/// For a JVM in a container, whose id may be that of a device.
const CONTAINER_PID_OFFSET: u32 = 10_000_000;

pub struct Pen<'a, C> {
    pub canvas: &'a mut C,
    pub journal: &'a Journal,
    pub names: &'a Names,
    pub pid: u32,
    /// Not zero in a merged trace.
    first_device: u32,
    /// A filter leaves out what came before.
    shown_from: u64,
    /// Rows that are no thread get ids above the system's, and below those of virtual threads.
    last_row: u32,
}

impl<'a, C: Canvas> Pen<'a, C> {
    pub fn new(recording: &'a Recording, canvas: &'a mut C, first_device: u32) -> Self {
        let journal = &recording.journal;
        let pid = journal.header.pid;
        Self {
            canvas,
            journal,
            names: &journal.names,
            pid: if pid < DEVICE_PIDS { pid + CONTAINER_PID_OFFSET } else { pid },
            first_device,
            shown_from: recording.selection.window.start,
            last_row: FIRST_VIRTUAL_THREAD / 2,
        }
    }

    pub fn row(&self, tid: ThreadId) -> Row {
        Row { pid: self.pid, tid }
    }

    /// For an event's arguments. The canvas moves the rows.
    pub fn device_id(&self, device: u32) -> u32 {
        device.saturating_add(self.first_device)
    }

    pub fn add_row(&mut self, pid: u32, name: &str, order: u64) -> Row {
        self.last_row += 1;
        let row = Row { pid, tid: self.last_row };
        self.canvas.label(Label::Thread, row, name, order);
        row
    }

    #[inline]
    pub fn arrow(&mut self, kind: Arrow, from: Place, to: (Row, u64)) {
        if from.time >= self.shown_from {
            self.canvas.arrow(kind, (self.row(from.thread), from.time), to);
        }
    }
}

/// A stack, as an event's arguments.
#[derive(Serialize)]
pub struct StackArguments {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<String>,
    /// Kineto's name.
    #[serde(rename = "Call stack", skip_serializing_if = "String::is_empty")]
    frames: String,
}

impl StackArguments {
    /// With the `depth` innermost frames.
    pub fn new(stacks: &Stacks, id: StackId, depth: usize) -> Self {
        let frames: Vec<_> = stacks.frames(id).take(depth).map(Stacks::spelled).collect();
        Self { line: stacks.java_line(id), frames: frames.join(";") }
    }
}
