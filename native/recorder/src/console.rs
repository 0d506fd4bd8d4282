//! What the recorder prints. Standard output belongs to the program.

use std::fmt::Display;
use std::io::Write;

use gpuprof_format::text::printable;

/// Prints one line, whatever the message holds.
pub fn say(message: impl Display) {
    print(&format!("gpuprof: {}\n", printable(&message.to_string())));
}

pub fn print(text: &str) {
    // A closed standard error is no reason to disturb the program.
    let _ = std::io::stderr().write_all(text.as_bytes());
}
