//! Draws the members of a merged recording, each moved to its place in time and given ids that no other has.

use gpuprof_format::journal::Device;
use gpuprof_format::merged::Member;
use serde::Serialize;
use serde_json::{Value, json};

use super::canvas::{
    Arrow, Canvas, DEVICE_PIDS, Extent, Key, Label, Number, Numbers, Row, Scope, Style, device_properties,
};
use super::{draw_with, facts};
use crate::correlate::{Interval, LossRow, Outcome};
use crate::export::Exported;
use crate::merged::Merged;
use crate::read::{Error, Recording};

/// Above those of the devices of any number of members.
const FIRST_PID: u32 = 10_000_000;
/// Above any correlation or operator id, and a power of ten, so that the member's own can still be read.
const IDS_EACH: u64 = 100_000_000_000;

struct Seated<'a, C> {
    canvas: &'a mut C,
    member: &'a Member,
    /// `None` if it is alone in the file, and keeps its ids.
    index: Option<u32>,
    /// Kept for its allocation.
    numbers: Vec<(Key, Number)>,
}

impl<C> Seated<'_, C> {
    fn row(&self, Row { pid, tid }: Row) -> Row {
        let seated =
            |index| if pid < DEVICE_PIDS { pid.saturating_add(self.member.first_device) } else { FIRST_PID + index };
        Row { pid: self.index.map_or(pid, seated), tid }
    }

    fn place(&self, (row, time): (Row, u64)) -> (Row, u64) {
        (self.row(row), self.member.on_timeline(time))
    }

    fn renumber(&mut self, numbers: Numbers<'_>) {
        let first_id = self.index.map_or(0, |index| u64::from(index) * IDS_EACH);
        self.numbers.clear();
        self.numbers.extend(numbers.iter().map(|&number| match number {
            (key @ (Key::Correlation | Key::OperatorId), Number::Unsigned(id)) => {
                (key, Number::Unsigned(id.saturating_add(first_id)))
            }
            other => other,
        }));
    }
}

impl<C: Canvas> Canvas for Seated<'_, C> {
    fn style(&mut self, category: &str, name: &str, arguments: &impl Serialize) -> Style {
        self.canvas.style(category, name, arguments)
    }

    fn curve(&mut self, pid: u32, name: &str) -> Style {
        self.canvas.curve(self.row(Row { pid, tid: 0 }).pid, name)
    }

    fn slice(&mut self, extent: Extent, style: &Style, numbers: Numbers<'_>) {
        let (row, start) = self.place((extent.row, extent.time.start));
        self.renumber(numbers);
        self.canvas.slice(Extent { row, time: Interval { start, ..extent.time }, ..extent }, style, &self.numbers);
    }

    fn instant(&mut self, row: Row, scope: Scope, time: u64, style: &Style, numbers: Numbers<'_>) {
        let (row, time) = self.place((row, time));
        self.canvas.instant(row, scope, time, style, numbers);
    }

    fn point(&mut self, curve: &Style, time: u64, value: i64) {
        self.canvas.point(curve, self.member.on_timeline(time), value);
    }

    fn real_point(&mut self, curve: &Style, time: u64, value: f64) {
        self.canvas.real_point(curve, self.member.on_timeline(time), value);
    }

    fn arrow(&mut self, kind: Arrow, from: (Row, u64), to: (Row, u64)) {
        self.canvas.arrow(kind, self.place(from), self.place(to));
    }

    fn label(&mut self, what: Label, row: Row, name: &str, order: u64) {
        let Label::Process = what else { return self.canvas.label(what, self.row(row), name, order) };
        let first_place = u64::from(self.index.unwrap_or(0)) * u64::from(DEVICE_PIDS + 1);
        self.canvas.label(what, self.row(row), &format!("{}: {name}", self.member.name), first_place + order);
    }

    fn has_failed(&self) -> bool {
        self.canvas.has_failed()
    }
}

/// On the timeline, and otherwise as if it had not been merged.
pub fn draw_alone(
    member: &Member,
    recording: &Recording,
    canvas: &mut impl Canvas,
    progress: &mut dyn FnMut(u64),
) -> Result<Outcome, Error> {
    draw_with(recording, &mut Seated { canvas, member, index: None, numbers: Vec::new() }, 0, progress)
}

pub struct Drawn {
    pub facts: Value,
    pub devices: Vec<Value>,
    losses: Vec<LossRow>,
    notes: Vec<String>,
}

impl Drawn {
    pub fn exported(self, events: u64) -> Exported {
        Exported { notes: self.notes, ..Exported::new(events, "events", &self.losses) }
    }
}

pub fn draw_all(merged: &Merged, canvas: &mut impl Canvas, progress: &mut dyn FnMut(u64)) -> Drawn {
    let (mut processes, mut devices, mut losses) = (Vec::new(), Vec::new(), Vec::new());
    let missing = merged.each(progress, |index, recording, progress| {
        if canvas.has_failed() {
            return Ok(());
        }
        let member = &merged.members[index];
        let mut seated = Seated { canvas: &mut *canvas, member, index: Some(index as u32), numbers: Vec::new() };
        let outcome = draw_with(recording, &mut seated, member.first_device, progress)?;
        let renumbered =
            |device: &Device| Device { id: device.id.saturating_add(member.first_device), ..device.clone() };
        devices.extend(recording.journal.devices.values().map(|device| device_properties(&renumbered(device))));
        let mut facts = facts(recording, &outcome);
        (facts["name"], facts["pid"]) = (json!(member.name), json!(FIRST_PID + index as u32));
        facts["clock"] = json!(member.clock);
        processes.push(facts);
        losses.extend(outcome.losses);
        Ok(())
    });
    if !missing.is_empty() {
        let causes: serde_json::Map<_, _> = missing.iter().map(|it| (it.name.clone(), json!(it.cause))).collect();
        let style = canvas.style("gpuprof", "gpuprof: processes are missing", &causes);
        canvas.instant(Row { pid: FIRST_PID, tid: 0 }, Scope::Trace, 0, &style, &[]);
    }
    let notes = missing.iter().map(|missing| format!("it lacks {}: {}", missing.name, missing.cause)).collect();
    Drawn { facts: json!({ "processes": processes, "missing": missing }), devices, losses, notes }
}
