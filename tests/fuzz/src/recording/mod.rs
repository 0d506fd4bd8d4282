//! Reads a recording in each way that the command can.
//!
//! An input is a plan of a recording, in text. So a mutation gets past checksums and compression, and a find can be
//! read. A line that is none of these is left out, and a missing number is zero.
//!
//! | Line | Means |
//! |---|---|
//! | `{…}` | An entry of the journal, or of the cut that is being written. `"segment_bytes":0` stands for the true size |
//! | `record KIND THREAD TIME CORRELATION FIELD…` | A record. Text is its length and then its bytes |
//! | `again TIMES PERIOD` | Repeats the records since the last block |
//! | `bytes BYTE…` | A run of anything |
//! | `block WATERMARK SEALED` | Seals those records. The end of the plan does too |
//! | `ring CHUNK GENERATION` | Leaves them in the ring instead |
//! | `segment NUMBER`, `cut NUMBER` | Where the next blocks go |
//! | `code NUMBER` | A copy of a real code object |
//! | `poke FILE OFFSET VALUE`, `truncate FILE LENGTH`, `remove FILE` | Damage to the files so far, counted by name |
//! | `time FROM TO`, `steps FIRST LAST`, `region NAME` | A filter |
//! | `read READER VARIANT` | What is done with the recording |

mod build;
mod checks;
mod cluster;
pub mod merging;
mod mutation;
mod readers;
mod scene;
mod seeding;

use std::path::{Path, PathBuf};

pub use mutation::mutate;
pub use seeding::seeds;

fn examples() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/recordings")
}

pub fn run(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    let plan = build::Plan::of(&text);
    // An error is a fine answer to damage.
    let _ = readers::read(plan.save().path(), &plan, &text);
}
