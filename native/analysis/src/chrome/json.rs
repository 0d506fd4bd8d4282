//! Chrome's trace events, and the JSON file around them.

use std::io::{self, Write};

use serde::Serialize;

use crate::correlate::Interval;

/// A line of the timeline.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct Row {
    pub pid: u32,
    pub tid: u32,
}

#[derive(Serialize)]
struct TraceEvent<'a, A> {
    ph: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    cat: Option<&'a str>,
    name: &'a str,
    pid: u32,
    tid: u32,
    ts: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    dur: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<u64>,
    /// `e` binds a flow's end to the slice around it.
    #[serde(skip_serializing_if = "Option::is_none")]
    bp: Option<&'static str>,
    /// An instant's scope: `t` for its thread, `g` for the whole trace.
    #[serde(skip_serializing_if = "Option::is_none")]
    s: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    args: Option<A>,
}

/// Writes events as they come. The first error is kept for [`TraceFile::finish`], and ends all writing.
pub struct TraceFile<W> {
    out: W,
    /// The time that is zero in the trace, which keeps nanoseconds exact in a double.
    base: u64,
    events: u64,
    flows: u64,
    error: Option<io::Error>,
}

fn microseconds(nanoseconds: u64) -> f64 {
    nanoseconds as f64 / 1e3
}

/// The members of a JSON object, spaced out: Holistic Trace Analysis looks for `"rank": 0` with its space.
fn members(object: &impl Serialize) -> io::Result<String> {
    Ok(serde_json::to_string_pretty(object)?
        .trim_matches(['{', '\n'])
        .strip_suffix('}')
        .unwrap_or_default()
        .trim_end()
        .into())
}

impl<W: Write> TraceFile<W> {
    /// `header`'s members come before the events.
    pub fn begin(mut out: W, base: u64, header: &impl Serialize) -> io::Result<Self> {
        write!(out, "{{\n{},\n  \"traceEvents\": [", members(header)?)?;
        Ok(Self { out, base, events: 0, flows: 0, error: None })
    }

    /// Returns the number of events.
    pub fn finish(mut self, footer: &impl Serialize) -> io::Result<u64> {
        self.error.map_or(Ok(()), Err)?;
        write!(self.out, "\n  ],\n{}\n}}\n", members(footer)?)?;
        self.out.flush().map(|()| self.events)
    }

    pub fn has_failed(&self) -> bool {
        self.error.is_some()
    }

    fn event<'a, A>(&self, ph: &'static str, row: Row, name: &'a str, time: u64, args: Option<A>) -> TraceEvent<'a, A> {
        let ts = microseconds(time.saturating_sub(self.base));
        TraceEvent { ph, cat: None, name, pid: row.pid, tid: row.tid, ts, dur: None, id: None, bp: None, s: None, args }
    }

    fn write(&mut self, event: &TraceEvent<'_, impl Serialize>) {
        if self.error.is_none() {
            let separator: &[u8] = if self.events == 0 { b"\n" } else { b",\n" };
            self.error =
                self.out.write_all(separator).and_then(|()| Ok(serde_json::to_writer(&mut self.out, event)?)).err();
            self.events += 1;
        }
    }

    pub fn slice(&mut self, row: Row, category: &str, name: &str, time: Interval, args: impl Serialize) {
        let event = self.event("X", row, name, time.start, Some(args));
        self.write(&TraceEvent { cat: Some(category), dur: Some(microseconds(time.duration)), ..event });
    }

    /// An arrow between the slices that hold these two moments.
    pub fn arrow(&mut self, category: &str, from: (Row, u64), to: (Row, u64)) {
        self.flows += 1;
        for (ph, (row, time), bp) in [("s", from, None), ("f", to, Some("e"))] {
            let event = self.event(ph, row, category, time, None::<()>);
            self.write(&TraceEvent { cat: Some(category), id: Some(self.flows), bp, ..event });
        }
    }

    pub fn instant(
        &mut self,
        row: Row,
        scope: &'static str,
        category: &str,
        name: &str,
        time: u64,
        args: impl Serialize,
    ) {
        let event = self.event("i", row, name, time, Some(args));
        self.write(&TraceEvent { cat: Some(category), s: Some(scope), ..event });
    }

    pub fn counter(&mut self, row: Row, name: &str, time: u64, value: i64) {
        self.write(&self.event("C", row, name, time, Some(serde_json::json!({ "value": value }))));
    }

    /// `what` is `process` or `thread`. Viewers that honour `order` put lower numbers first.
    pub fn label(&mut self, what: &str, row: Row, name: &str, order: u64) {
        let metadata =
            [("name", serde_json::json!({ "name": name })), ("sort_index", serde_json::json!({ "sort_index": order }))];
        for (kind, args) in metadata {
            self.write(&self.event("M", row, &format!("{what}_{kind}"), 0, Some(args)));
        }
    }
}
