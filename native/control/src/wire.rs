//! Messages as bytes: one line of JSON each, of a bounded length.

use std::io::{self, BufRead, Read};

use gpuprof_format::text::prefix;
use serde::Serialize;

use crate::message::{Request, Start};

/// Twice the longest options, which leaves room for their escapes.
pub const MAX_REQUEST: usize = 128 << 10;
pub const MAX_REPLY: usize = 4 << 20;
pub const MAX_DURATION_MS: u64 = 365 * 24 * 3600 * 1000;
/// The parser's complaint quotes the request.
const LONGEST_COMPLAINT: usize = 300;

#[derive(Debug, PartialEq, Eq)]
pub enum Line {
    Whole(Vec<u8>),
    /// Known as soon as the limit is passed. The rest is left unread.
    TooLong,
    /// The input ended between two messages.
    End,
}

/// The end of the input ends a line too.
pub fn read_line(input: &mut impl BufRead, limit: usize) -> io::Result<Line> {
    let mut line = Vec::new();
    if input.take(limit as u64 + 1).read_until(b'\n', &mut line)? == 0 {
        return Ok(Line::End);
    }
    line.pop_if(|last| *last == b'\n');
    Ok(if line.len() > limit { Line::TooLong } else { Line::Whole(line) })
}

pub fn encode(message: &impl Serialize) -> Vec<u8> {
    let mut line = serde_json::to_vec(message).expect("every key of a message is a string");
    line.push(b'\n');
    line
}

pub fn too_long() -> String {
    format!("the request is longer than {}KB; send one JSON object a line", MAX_REQUEST >> 10)
}

/// An error has the cause and the fix.
pub fn decode_request(line: &[u8]) -> Result<Request, String> {
    let refuse = |cause: &str| {
        let cause = prefix(cause, LONGEST_COMPLAINT);
        format!(
            "gpuprof {} does not understand the request ({cause}); send one JSON object a line, \
            such as {{\"command\":\"status\"}}, or use the gpuprof command of that version",
            env!("CARGO_PKG_VERSION")
        )
    };
    // Serde would take an array for an object's fields in their order.
    if !line.trim_ascii_start().starts_with(b"{") {
        return Err(refuse("it is not a JSON object"));
    }
    match serde_json::from_slice(line).map_err(|error| refuse(&error.to_string()))? {
        Request::Start(Start { duration_ms: Some(millis), .. }) if !(1..=MAX_DURATION_MS).contains(&millis) => {
            Err(format!("a capture can't last {millis} ms; give a duration from 1ms to a year"))
        }
        request => Ok(request),
    }
}
