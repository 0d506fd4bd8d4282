//! From a record to the disk: writer, ring, drain, segments; and beside them the journal and its names.

mod drain;
mod journal;
mod names;
pub mod output_folder;
mod ring;
mod segments;
#[cfg(test)]
mod tests;
mod writer;

use std::fs::{File, OpenOptions};
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

pub use drain::DrainThread;
pub use journal::Journal;
pub use names::{Names, Owner, Refusal};
pub use ring::Ring;
pub use segments::Segments;
pub use writer::Writer;

/// For its owner only, since a recording can hold a program's arguments.
fn create_private(path: &Path) -> io::Result<File> {
    OpenOptions::new().read(true).write(true).create_new(true).mode(0o600).open(path)
}
