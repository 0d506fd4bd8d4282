//! The devices' rows: each stream's work, under every level of the regions that caused it.
//!
//! A projected region covers an unbroken run of its own work. Where threads take turns on a stream
//! it comes in several pieces, so that it never lies over somebody else's kernel.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use gpuprof_format::inspection::Inspection;
use gpuprof_format::record::{NameId, StackId, Work};
use serde::Serialize;

use super::canvas::{Arrow, Canvas, Extent, Key, Label, NoArguments, Number, Row, Style};
use super::lanes::{Lanes, lane_name};
use super::pen::Pen;
use super::styles::Styles;
use crate::correlate::{
    Context, GpuWork, Interval, Operation, Operators, Place, RegionCall, direction_label, inspection_label,
    memory_label,
};

#[derive(Default)]
struct Stream {
    picker: Lanes,
    lanes: Vec<Lane>,
}

struct Lane {
    row: Row,
    /// The regions over the last work.
    regions: Context,
    /// The same, outermost first, and when each piece began.
    projected: Vec<(Rc<RegionCall>, u64)>,
    /// Held back until the regions that end with it are written: of two equal slices, viewers put the first on top.
    last: Option<Held>,
}

/// What a piece of work shares with others.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Kind {
    /// Without its bytes.
    operation: Operation,
    region: Option<NameId>,
    operator: Option<NameId>,
    forward: Option<NameId>,
    stack: StackId,
    device: u32,
    context: u32,
    stream: u32,
    graph: u32,
    slowed_by: Option<Inspection>,
}

struct Held {
    kind: Kind,
    time: Interval,
    correlation: u32,
    operator_id: Option<u64>,
    bytes: Option<u64>,
    launch: Option<Place>,
}

#[derive(Default)]
struct GpuStyles {
    work: Styles<Kind>,
    regions: Styles<NameId>,
}

#[derive(Default)]
pub struct NamedDevices(BTreeSet<u32>);

impl NamedDevices {
    pub fn name(&mut self, device: u32, pen: &mut Pen<'_, impl Canvas>) {
        if self.0.insert(device) {
            let model = pen.journal.devices.get(&device).map(|found| format!(" ({})", found.name));
            let name = format!("GPU {device}{}", model.unwrap_or_default());
            pen.canvas.label(Label::Process, Row { pid: device, tid: 0 }, &name, u64::from(device) + 1);
        }
    }
}

#[derive(Default)]
pub struct GpuRows {
    pub devices: NamedDevices,
    streams: BTreeMap<(u32, u32), Stream>,
    styles: GpuStyles,
}

impl GpuRows {
    pub fn draw(&mut self, work: &GpuWork, pen: &mut Pen<'_, impl Canvas>) {
        let Work { device, stream: stream_id, .. } = work.work;
        let stream = self.streams.entry((device, stream_id)).or_default();
        let lane = stream.picker.place(work.time());
        if lane == stream.lanes.len() {
            self.devices.name(device, pen);
            let (name, mut row) =
                (lane_name(&format!("stream {stream_id}"), lane), Row { pid: device, tid: stream_id });
            match lane {
                0 => pen.canvas.label(Label::Thread, row, &name, stream_id.into()),
                _ => row = pen.add_row(device, &name, stream_id.into()),
            }
            stream.lanes.push(Lane { row, regions: Context::default(), projected: Vec::new(), last: None });
        }
        let lane = &mut stream.lanes[lane];
        lane.advance(&work.regions, work.start, &mut self.styles, pen);
        lane.last = Some(Held::of(work));
    }

    pub fn finish(mut self, pen: &mut Pen<'_, impl Canvas>) {
        for mut lane in self.streams.into_values().flat_map(|stream| stream.lanes) {
            lane.advance(&Context::default(), 0, &mut self.styles, pen);
        }
    }
}

impl Lane {
    /// Draws the last work, and makes way for that which starts at `start` in `regions`.
    fn advance(&mut self, regions: &Context, start: u64, styles: &mut GpuStyles, pen: &mut Pen<'_, impl Canvas>) {
        let (mut entered, mut going_on) = (Vec::new(), self.projected.len());
        if !regions.is_same(&self.regions) {
            self.regions = regions.clone();
            entered.extend(regions.calls());
            let same = |((open, _), next): &(&(Rc<RegionCall>, u64), &&Rc<RegionCall>)| Rc::ptr_eq(open, next);
            going_on = self.projected.iter().zip(entered.iter().rev()).take_while(same).count();
            entered.truncate(entered.len() - going_on);
        }
        if let Some(last) = &self.last {
            let outer_start = going_on.checked_sub(1).map(|outer| self.projected[outer].1);
            let mut ended = self.projected.drain(going_on..).peekable();
            while let Some((call, start)) = ended.next() {
                let inner_start = ended.peek().map_or(last.time.start, |&(_, start)| start);
                let (name, tied) = (call.key.name, outer_start == Some(start) || inner_start == start);
                let style = styles
                    .regions
                    .get(name, || pen.canvas.style("gpu_user_annotation", pen.names.get(name), &NoArguments {}));
                pen.canvas.slice(
                    Extent { row: self.row, time: Interval::between(start, last.time.end()), tied },
                    style,
                    &[],
                );
            }
            last.draw(self.row, outer_start == Some(last.time.start), &mut styles.work, pen);
        }
        self.projected.extend(entered.into_iter().rev().map(|call| (call.clone(), start)));
    }
}

impl Held {
    fn of(work: &GpuWork) -> Self {
        let (Work { device, context, stream, graph, .. }, mut operation) = (work.work, work.operation);
        let bytes = match &mut operation {
            Operation::Kernel { .. } => None,
            Operation::Copy { bytes, .. } | Operation::Memset { bytes, .. } => Some(std::mem::take(bytes)),
        };
        let (operator, operator_id) = work.operators.open.innermost().map(|call| (call.name, call.id)).unzip();
        let forward = work.operators.forward().and_then(Operators::innermost).map(|call| call.name);
        let region = work.regions.innermost().map(|key| key.name);
        let (stack, slowed_by) = (work.stack.id, work.slowed_by);
        let kind = Kind { operation, region, operator, forward, stack, device, context, stream, graph, slowed_by };
        Self { kind, time: work.time(), correlation: work.correlation, operator_id, bytes, launch: work.launch }
    }

    fn draw(&self, row: Row, tied: bool, styles: &mut Styles<Kind>, pen: &mut Pen<'_, impl Canvas>) {
        let time = self.time;
        let bandwidth = self.bytes.filter(|_| time.duration > 0).map(|bytes| bytes as f64 / time.duration as f64);
        let numbers = [
            (Key::OperatorId, self.operator_id.into()),
            (Key::Correlation, Number::Unsigned(self.correlation.into())),
            (Key::Bytes, self.bytes.into()),
            (Key::Bandwidth, bandwidth.map_or(Number::None, Number::Float)),
        ];
        let style = styles.get(self.kind, || self.kind.style(pen));
        pen.canvas.slice(Extent { row, time, tied }, style, &numbers);
        if let Some(launch) = self.launch {
            pen.arrow(Arrow::Launch, launch, (row, time.start));
        }
    }
}

#[derive(Serialize)]
struct WorkArguments<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    region: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    operator: Option<&'a str>,
    #[serde(rename = "forward operator", skip_serializing_if = "Option::is_none")]
    forward: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    line: Option<String>,
    device: u32,
    context: u32,
    stream: u32,
    #[serde(rename = "graph id", skip_serializing_if = "Option::is_none")]
    graph: Option<u32>,
    #[serde(rename = "slowed by", skip_serializing_if = "Option::is_none")]
    slowed_by: Option<&'static str>,
    #[serde(flatten)]
    details: Option<Details>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Details {
    Kernel {
        grid: [u32; 3],
        block: [u32; 3],
        #[serde(rename = "registers per thread")]
        registers: u32,
        #[serde(rename = "shared memory")]
        shared_bytes: u64,
    },
    Peers {
        #[serde(rename = "fromDevice")]
        from: u32,
        #[serde(rename = "toDevice")]
        to: u32,
    },
}

impl Kind {
    fn style(&self, pen: &mut Pen<'_, impl Canvas>) -> Style {
        let Self { operation, region, operator, forward, stack, device, context, stream, graph, slowed_by } = *self;
        let (category, name, details): (_, Cow<'_, str>, _) = match operation {
            Operation::Kernel { name, grid, block, registers, shared_bytes } => (
                "kernel",
                pen.names.demangled(name).into(),
                Some(Details::Kernel { grid, block, registers, shared_bytes }),
            ),
            Operation::Copy { direction, source, destination, peers, .. } => {
                let (direction, source, destination) =
                    (direction_label(direction), memory_label(source), memory_label(destination));
                let name = format!("Memcpy {direction} ({source} -> {destination})");
                (
                    "gpu_memcpy",
                    name.into(),
                    peers.map(|(from, to)| Details::Peers { from: pen.device_id(from), to: pen.device_id(to) }),
                )
            }
            Operation::Memset { memory, .. } => {
                ("gpu_memset", format!("Memset ({})", memory_label(memory)).into(), None)
            }
        };
        let [region, operator, forward] = [region, operator, forward].map(|name| name.map(|name| pen.names.get(name)));
        let (line, graph) = (pen.journal.stacks.java_line(stack), (graph != 0).then_some(graph));
        let (slowed_by, device) = (slowed_by.map(inspection_label), pen.device_id(device));
        let arguments =
            WorkArguments { region, operator, forward, line, device, context, stream, graph, slowed_by, details };
        pen.canvas.style(category, &name, &arguments)
    }
}
