//! From a record to the disk: writer, ring, drain, segments; and beside them the journal and its names.

mod drain;
mod folder;
mod journal;
mod names;
pub mod output_folder;
mod ring;
mod segments;
#[cfg(test)]
mod tests;
mod writer;

pub use drain::DrainThread;
pub use folder::Folder;
pub use journal::Journal;
pub use names::{MAX_NAME_ID, Names, Owner, Refusal};
pub use ring::Ring;
pub use segments::Segments;
pub use writer::Writer;
