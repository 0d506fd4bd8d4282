//! From a record to the disk: writer, ring, drain, segments; and beside them the journal and its names.

mod backlog;
mod captures;
mod checkpoint;
pub mod disk;
mod drain;
pub mod excerpt;
mod flight;
mod folder;
mod journal;
mod mapped_file;
mod mapping;
mod names;
mod repeats;
mod ring;
mod segments;
mod shared_writer;
#[cfg(test)]
mod tests;
mod writer;

pub use captures::{Captures, LastStart};
pub use drain::{DrainThread, NoAnswer};
pub use excerpt::Stretch;
pub use flight::{Flight, Hold, Limits, Parts, Watcher};
pub use folder::Folder;
pub use gpuprof_control::output_folder;
pub use journal::Journal;
pub use mapped_file::Backing;
pub use mapping::Mapping;
pub use names::{MAX_NAME_ID, Names, Owner, Refusal};
pub use repeats::Repeats;
pub use ring::Ring;
pub use segments::{Segment, Segments};
pub use shared_writer::SharedWriter;
pub use writer::Writer;
