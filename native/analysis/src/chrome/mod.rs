//! The Chrome trace, in the dialect of PyTorch's profiler, so that its tools read it too.

mod events;
mod line;
mod relay;
mod spellers;

use std::io::{self, Write};

use gpuprof_format::merged::Member;
use serde_json::{Value, json};

use crate::correlate::Outcome;
pub use crate::export::{Error, Exported};
use crate::merged::Merged;
use crate::read::{self, Recording};
use crate::trace::{self, canvas::device_properties, members};
use relay::Relay;

pub fn export(recording: &Recording, out: impl Write + Send, progress: &mut dyn FnMut(u64)) -> Result<Exported, Error> {
    let (header, process) = (&recording.journal.header, &recording.journal.process);
    let rank = process.rank.unwrap_or(0);
    let ranks = json!({ "rank": rank, "world_size": process.world_size.unwrap_or(rank.saturating_add(1)) });
    let times = (header.monotonic_ns, header.unix_ns);
    export_one(recording, times, ranks, out, |relay| trace::draw(recording, relay, progress))
}

/// One member's file of a set, which share their zero of time.
pub fn export_rank(
    (merged, member): (&Merged, &Member),
    recording: &Recording,
    out: impl Write + Send,
    progress: &mut dyn FnMut(u64),
) -> Result<Exported, Error> {
    let highest = merged.members.iter().map(|member| member.rank).max().unwrap_or(0);
    let world_size = recording.journal.process.world_size.unwrap_or(0).max(highest.saturating_add(1));
    let ranks = json!({ "rank": member.rank, "world_size": world_size });
    export_one(recording, (0, merged.unix_ns), ranks, out, |relay| {
        members::draw_alone(member, recording, relay, progress)
    })
}

pub fn export_merged(
    merged: &Merged,
    mut out: impl Write + Send,
    progress: &mut dyn FnMut(u64),
) -> Result<Exported, Error> {
    let head = json!({ "baseTimeNanoseconds": merged.unix_ns });
    let (drawn, events) = write_events(head, 0, &mut out, |relay| members::draw_all(merged, relay, progress))?;
    write_end(&json!({ "deviceProperties": drawn.devices, "gpuprof": drawn.facts }), &mut out)?;
    Ok(drawn.exported(events))
}

/// `zero` is the trace's, on the clock that is drawn in and in Unix time.
fn export_one(
    recording: &Recording,
    zero: (u64, u64),
    ranks: Value,
    mut out: impl Write + Send,
    draw: impl FnOnce(&mut Relay) -> Result<Outcome, read::Error>,
) -> Result<Exported, Error> {
    let devices: Vec<_> = recording.journal.devices.values().map(device_properties).collect();
    let head = json!({ "baseTimeNanoseconds": zero.1, "distributedInfo": ranks, "deviceProperties": devices });
    let (outcome, events) = write_events(head, zero.0, &mut out, draw)?;
    let outcome = outcome?;
    write_end(&json!({ "gpuprof": trace::facts(recording, &outcome) }), &mut out)?;
    Ok(Exported::new(events, "events", &outcome.losses))
}

/// Also returns how many there were.
fn write_events<T>(
    mut head: Value,
    base: u64,
    out: &mut (impl Write + Send),
    draw: impl FnOnce(&mut Relay) -> T,
) -> io::Result<(T, u64)> {
    (head["schemaVersion"], head["displayTimeUnit"]) = (json!(1), json!("ms"));
    write!(out, "{{\n{},\n  \"traceEvents\": [\n", members(&head)?)?;
    spellers::run(base, out, |spellers| {
        let mut relay = Relay::new(spellers);
        (draw(&mut relay), relay.finish())
    })
}

fn write_end(tail: &Value, out: &mut impl Write) -> io::Result<()> {
    write!(out, "\n  ],\n{}\n}}\n", members(tail)?)?;
    out.flush()
}

/// The members of a JSON object, spaced out: Holistic Trace Analysis looks for `"rank": 0` with its space.
fn members(object: &Value) -> io::Result<String> {
    Ok(serde_json::to_string_pretty(object)?
        .trim_matches(['{', '\n'])
        .strip_suffix('}')
        .unwrap_or_default()
        .trim_end()
        .into())
}
