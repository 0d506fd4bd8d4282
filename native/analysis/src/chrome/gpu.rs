//! The devices' rows: each stream's work, under every level of the regions that caused it.
//!
//! A projected region covers an unbroken run of its own work. Where threads take turns on a stream
//! it comes in several pieces, so that it never lies over somebody else's kernel.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::rc::Rc;

use gpuprof_format::record::Work;
use serde::Serialize;

use super::json::{Row, TraceFile};
use super::lanes::{Lanes, RowIds, lane_name};
use crate::correlate::{GpuWork, Interval, Operation, Operators, RegionCall, direction_label, memory_label};
use crate::read::{Journal, Names};

#[derive(Default)]
struct Stream {
    picker: Lanes,
    lanes: Vec<Lane>,
}

struct Lane {
    row: Row,
    /// The regions over the last work, outermost first, and when each piece began.
    projected: Vec<(Rc<RegionCall>, u64)>,
    /// Held back until the regions that end with it are written: of two equal slices, viewers put the first on top.
    last: Option<GpuWork>,
}

pub struct GpuRows<'a> {
    journal: &'a Journal,
    host_pid: u32,
    devices: BTreeSet<u32>,
    streams: BTreeMap<(u32, u32), Stream>,
}

impl<'a> GpuRows<'a> {
    pub fn new(journal: &'a Journal, host_pid: u32) -> Self {
        Self { journal, host_pid, devices: BTreeSet::new(), streams: BTreeMap::new() }
    }

    pub fn draw(&mut self, work: &GpuWork, file: &mut TraceFile<impl Write>, ids: &mut RowIds) {
        let Work { device, stream: stream_id, .. } = work.work;
        if self.devices.insert(device) {
            let model = self.journal.devices.get(&device).map(|found| format!(" ({})", found.name)).unwrap_or_default();
            file.label("process", Row { pid: device, tid: 0 }, &format!("GPU {device}{model}"), u64::from(device) + 1);
        }
        let stream = self.streams.entry((device, stream_id)).or_default();
        let lane = stream.picker.place(work.time());
        if lane == stream.lanes.len() {
            let row = Row { pid: device, tid: if lane == 0 { stream_id } else { ids.next() } };
            file.label("thread", row, &lane_name(&format!("stream {stream_id}"), lane), stream_id.into());
            stream.lanes.push(Lane { row, projected: Vec::new(), last: None });
        }
        stream.lanes[lane].advance(Some(work), file, &self.journal.names, self.host_pid);
    }

    pub fn finish(self, file: &mut TraceFile<impl Write>) {
        for mut lane in self.streams.into_values().flat_map(|stream| stream.lanes) {
            lane.advance(None, file, &self.journal.names, self.host_pid);
        }
    }
}

#[derive(Serialize)]
struct NoArguments {}

impl Lane {
    fn advance(&mut self, next: Option<&GpuWork>, file: &mut TraceFile<impl Write>, names: &Names, host_pid: u32) {
        let mut regions: Vec<_> = next.iter().flat_map(|work| work.regions.calls()).collect();
        regions.reverse();
        let going_on =
            self.projected.iter().zip(&regions).take_while(|((open, _), next)| Rc::ptr_eq(open, next)).count();
        if let Some(last) = self.last.take() {
            for (call, start) in self.projected.drain(going_on..) {
                let time = Interval::between(start, last.time().end());
                file.slice(self.row, "gpu_user_annotation", names.get(call.key.name), time, NoArguments {});
            }
            draw_work(&last, self.row, file, names);
            if let Some(launch) = last.launch {
                file.arrow("ac2g", (Row { pid: host_pid, tid: launch.thread }, launch.time), (self.row, last.start));
            }
        }
        if let Some(next) = next {
            self.projected.extend(regions[going_on..].iter().map(|&call| (call.clone(), next.start)));
            self.last = Some(next.clone());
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
    #[serde(rename = "External id", skip_serializing_if = "Option::is_none")]
    operator_id: Option<u64>,
    device: u32,
    context: u32,
    stream: u32,
    correlation: u32,
    #[serde(rename = "graph id", skip_serializing_if = "Option::is_none")]
    graph: Option<u32>,
    #[serde(flatten)]
    details: Details,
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
    Transfer {
        bytes: u64,
        #[serde(rename = "memory bandwidth (GB/s)", skip_serializing_if = "Option::is_none")]
        bandwidth: Option<f64>,
        #[serde(rename = "fromDevice", skip_serializing_if = "Option::is_none")]
        from_device: Option<u32>,
        #[serde(rename = "toDevice", skip_serializing_if = "Option::is_none")]
        to_device: Option<u32>,
    },
}

fn draw_work(work: &GpuWork, row: Row, file: &mut TraceFile<impl Write>, names: &Names) {
    let (correlation, Work { duration, device, context, stream, graph }) = (work.correlation, work.work);
    let transfer = |bytes: u64, peers: Option<(u32, u32)>| {
        let (from_device, to_device) = peers.unzip();
        Details::Transfer {
            bytes,
            bandwidth: (duration > 0).then(|| bytes as f64 / duration as f64),
            from_device,
            to_device,
        }
    };
    let (category, name, details): (_, std::borrow::Cow<'_, str>, _) = match work.operation {
        Operation::Kernel { name, grid, block, registers, shared_bytes } => {
            ("kernel", names.demangled(name).into(), Details::Kernel { grid, block, registers, shared_bytes })
        }
        Operation::Copy { bytes, direction, source, destination, peers } => {
            let (direction, source, destination) =
                (direction_label(direction), memory_label(source), memory_label(destination));
            ("gpu_memcpy", format!("Memcpy {direction} ({source} -> {destination})").into(), transfer(bytes, peers))
        }
        Operation::Memset { bytes, memory } => {
            ("gpu_memset", format!("Memset ({})", memory_label(memory)).into(), transfer(bytes, None))
        }
    };
    let region = work.regions.innermost().map(|key| names.get(key.name));
    let (operator, operator_id) = work.operators.open.innermost().map(|call| (names.get(call.name), call.id)).unzip();
    let forward = work.operators.forward().and_then(Operators::innermost).map(|call| names.get(call.name));
    let graph = (graph != 0).then_some(graph);
    file.slice(
        row,
        category,
        &name,
        work.time(),
        WorkArguments { region, operator, forward, operator_id, device, context, stream, correlation, graph, details },
    );
}
