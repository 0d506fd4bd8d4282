//! Perfetto's protobuf: the content of the Chrome trace as track events, with each text in the file once.

mod interner;
mod messages;
mod packets;

use std::io::Write;

use foldhash::HashMap;
use prost::Message;
use serde::Serialize;
use serde_json::Value;

use crate::export::{Error, Exported};
use crate::merged::Merged;
use crate::read::Recording;
use crate::trace::canvas::{
    Arrow, Canvas, DEVICE_PIDS, Extent, Key, Label, NoArguments, Number, Numbers, Row, Scope, Style, device_properties,
};
use crate::trace::{draw, facts, members, start};
use interner::Interner;
use messages::*;
use packets::{Moment, Packets};

pub fn export(recording: &Recording, mut out: impl Write, progress: &mut dyn FnMut(u64)) -> Result<Exported, Error> {
    let journal = &recording.journal;
    let mut tracks = Tracks::new(&mut out, journal.header.monotonic_ns);
    let outcome = draw(recording, &mut tracks, progress)?;

    let mut facts = facts(recording, &outcome);
    facts["baseTimeNanoseconds"] = journal.header.unix_ns.into();
    facts["deviceProperties"] = journal.devices.values().map(device_properties).collect();
    let style = tracks.style("metadata", "gpuprof", &facts);
    tracks.instant(Row { pid: 0, tid: 0 }, Scope::Trace, start(recording), &style, &[]);
    tracks.packets.finish()?;
    Ok(Exported::new(tracks.events, "events", &outcome.losses))
}

pub fn export_merged(merged: &Merged, mut out: impl Write, progress: &mut dyn FnMut(u64)) -> Result<Exported, Error> {
    let mut tracks = Tracks { has_many_jvms: true, ..Tracks::new(&mut out, 0) };
    let drawn = members::draw_all(merged, &mut tracks, progress);
    let mut facts = drawn.facts.clone();
    (facts["baseTimeNanoseconds"], facts["deviceProperties"]) = (merged.unix_ns.into(), drawn.devices.clone().into());
    let style = tracks.style("metadata", "gpuprof", &facts);
    tracks.instant(Row { pid: 0, tid: 0 }, Scope::Trace, 0, &style, &[]);
    tracks.packets.finish()?;
    Ok(drawn.exported(tracks.events))
}

/// The two lowest bits of a track's id.
#[derive(Clone, Copy)]
enum TrackKind {
    Process,
    Thread,
    Row,
    Curve,
}

fn track(kind: TrackKind, number: u64) -> u64 {
    (number.wrapping_add(1) << 2) | kind as u64
}

fn process_track(pid: u32) -> u64 {
    track(TrackKind::Process, pid.into())
}

/// Perfetto takes process 0 for Linux's idle task. Arrows need threads, so a GPU has to be a process.
const DEVICE_PID_OFFSET: u32 = 20_000_000;
/// Perfetto's own track, for what concerns the whole trace.
const GLOBAL_TRACK: u64 = 0;

struct Tracks<'a> {
    packets: Packets<'a>,
    interner: Interner,
    base: u64,
    has_many_jvms: bool,
    /// Counted as in the Chrome trace.
    events: u64,
    flows: u64,
    curves: HashMap<(u32, String), u64>,
    /// The number of each [`Key`], and the style of each [`Arrow`].
    keys: Vec<Option<u64>>,
    arrows: Vec<Style>,
    /// The last slice, if it has no length. Its end waits, since an arrow finds only a slice that is open.
    unended: Option<Moment>,
    /// Kept for its allocation.
    event: TrackEvent,
}

impl<'a> Tracks<'a> {
    fn new(out: &'a mut dyn Write, base: u64) -> Self {
        let (mut packets, mut interner) = (Packets::new(out), Interner::default());
        packets.write(TracePacket { sequence_flags: STATE_CLEARED, ..TracePacket::default() });
        let keys = Key::NAMES.iter().map(|name| interner.keys.intern(name).0).collect();
        let (curves, arrows, unended, event) = Default::default();
        let mut tracks = Self {
            packets,
            interner,
            base,
            has_many_jvms: false,
            events: 0,
            flows: 0,
            curves,
            keys,
            arrows,
            unended,
            event,
        };
        tracks.arrows = Arrow::NAMES.iter().map(|name| tracks.style(name, name, &NoArguments {})).collect();
        tracks
    }

    /// A shorter id makes every event smaller.
    fn row_track(&self, Row { pid, tid }: Row) -> u64 {
        if pid < DEVICE_PIDS || self.has_many_jvms {
            track(TrackKind::Row, (u64::from(pid) << 32) | u64::from(tid))
        } else {
            track(TrackKind::Thread, tid.into())
        }
    }

    fn describe(&mut self, descriptor: TrackDescriptor) {
        self.packets.write(TracePacket { track_descriptor: Some(descriptor.into()), ..TracePacket::default() });
    }

    fn add_point(&mut self, curve: &Style, time: u64, event: &TrackEvent) {
        self.events += 1;
        self.packets.event(time.saturating_sub(self.base), event, [&curve.title, &[]]);
        self.packets.send_if_full();
    }

    fn end_slice(&mut self, (track_uuid, time): Moment) -> usize {
        self.packets.event(time, &TrackEvent { kind: SLICE_END, track_uuid, ..TrackEvent::default() }, [&[]; 2])
    }

    /// Returns where its packet begins.
    fn styled(&mut self, kind: u32, (track, time): Moment, style: &Style, numbers: Numbers<'_>) -> usize {
        if let Some(moment) = self.unended.take() {
            let end = self.end_slice(moment);
            self.packets.keep_last(end, moment);
        }
        let annotations = numbers.iter().filter_map(|&(key, number)| {
            let value = match number {
                Number::None => return None,
                Number::Unsigned(number) => AnnotationValue::Unsigned(number),
                Number::Signed(number) => AnnotationValue::Signed(number),
                Number::Float(number) => AnnotationValue::Float(number),
            };
            Some(DebugAnnotation { name_iid: self.keys[key as usize], name: None, value: Some(value) })
        });
        self.event.debug_annotations.clear();
        self.event.debug_annotations.extend(annotations);
        (self.event.kind, self.event.track_uuid) = (kind, track);
        self.events += 1;
        self.packets.event(time, &self.event, [&style.title, &style.arguments])
    }
}

impl Canvas for Tracks<'_> {
    fn style(&mut self, category: &str, name: &str, arguments: &impl Serialize) -> Style {
        let ((category_iid, category), (name_iid, name)) =
            (self.interner.categories.intern(category), self.interner.names.intern(name));
        let title = TrackEvent { category_iid, category, name_iid, name, ..TrackEvent::default() };
        let arguments = serde_json::to_value(arguments).expect("arguments have only text keys");
        let annotate = |(key, value): (&String, &Value)| self.interner.annotation(key, value);
        let debug_annotations = arguments.as_object().into_iter().flatten().map(annotate).collect();
        if let Some(interned) = self.interner.take_unwritten() {
            let interned_data = Some(interned.into());
            self.packets.write(TracePacket { interned_data, sequence_flags: NEEDS_STATE, ..TracePacket::default() });
        }
        let arguments = TrackEvent { debug_annotations, ..TrackEvent::default() };
        Style::new(title.encode_to_vec(), arguments.encode_to_vec())
    }

    fn curve(&mut self, pid: u32, name: &str) -> Style {
        let unused = track(TrackKind::Curve, self.curves.len() as u64);
        let uuid = *self.curves.entry((pid, name.into())).or_insert(unused);
        if uuid == unused {
            let (name, parent_uuid, counter) = (Some(name.into()), process_track(pid), Some(CounterDescriptor {}));
            self.describe(TrackDescriptor { uuid, name, parent_uuid, counter, ..TrackDescriptor::default() });
        }
        let title = TrackEvent { kind: COUNTER, track_uuid: uuid, ..TrackEvent::default() };
        Style::new(title.encode_to_vec(), Vec::new())
    }

    fn slice(&mut self, Extent { row, time, tied }: Extent, style: &Style, numbers: Numbers<'_>) {
        let moment @ (track_uuid, start) = (self.row_track(row), time.start.saturating_sub(self.base));
        let begin = self.styled(SLICE_BEGIN, moment, style, numbers);
        self.packets.order(begin, moment, time.duration, tied);
        if time.duration == 0 {
            self.unended = Some(moment);
        } else {
            self.end_slice((track_uuid, start.saturating_add(time.duration)));
        }
        self.packets.send_if_full();
    }

    fn instant(&mut self, row: Row, scope: Scope, time: u64, style: &Style, numbers: Numbers<'_>) {
        let track = match scope {
            Scope::Row => self.row_track(row),
            Scope::Trace => GLOBAL_TRACK,
        };
        self.styled(INSTANT, (track, time.saturating_sub(self.base)), style, numbers);
        self.packets.send_if_full();
    }

    fn point(&mut self, curve: &Style, time: u64, value: i64) {
        self.add_point(curve, time, &TrackEvent { counter_value: Some(value), ..TrackEvent::default() });
    }

    fn real_point(&mut self, curve: &Style, time: u64, value: f64) {
        self.add_point(curve, time, &TrackEvent { double_counter_value: Some(value), ..TrackEvent::default() });
    }

    /// A slice's own `flow_ids` would have to be known when it is drawn, and a graph's launch is drawn long before
    /// its kernels are counted. Chrome's flow events can be added afterwards.
    fn arrow(&mut self, kind: Arrow, from: (Row, u64), to: (Row, u64)) {
        self.flows += 1;
        self.events += 2;
        for (phase, (row, time)) in [(b's', from), (b'f', to)] {
            let moment @ (track_uuid, time) = (self.row_track(row), time.saturating_sub(self.base));
            let flow = LegacyEvent { phase: phase.into(), unscoped_id: self.flows, bind_to_enclosing: phase == b'f' };
            let event = TrackEvent { track_uuid, legacy_event: Some(flow), ..TrackEvent::default() };
            let start = self.packets.event(time, &event, [&self.arrows[kind as usize].title, &[]]);
            self.packets.keep_last(start, moment);
        }
    }

    fn label(&mut self, what: Label, row: Row, name: &str, order: u64) {
        let pid = if row.pid < DEVICE_PIDS { row.pid + DEVICE_PID_OFFSET } else { row.pid };
        let mut track = TrackDescriptor::default();
        match what {
            Label::Process => {
                track.uuid = process_track(row.pid);
                track.process = Some(ProcessDescriptor { pid, process_name: name.into() });
            }
            Label::Thread => {
                let legacy_sort_index = order.try_into().unwrap_or(i32::MAX);
                track.uuid = self.row_track(row);
                track.thread =
                    Some(ThreadDescriptor { pid, tid: row.tid, legacy_sort_index, thread_name: name.into() });
            }
        }
        self.events += 2;
        self.describe(track);
        self.packets.send_if_full();
    }

    fn has_failed(&self) -> bool {
        self.packets.has_failed()
    }
}
