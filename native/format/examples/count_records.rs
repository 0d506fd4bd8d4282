//! Counts the kernels and the calls in the segment on standard input, and prints them as JSON.
//!
//! It joins nothing, so a run that is too long for a report can be counted one segment at a time.

use std::error::Error;
use std::io::{self, Read};

use gpuprof_format::Malformed;
use gpuprof_format::block::{self, Run};
use gpuprof_format::record::{CallKind, Record};
use serde::Serialize;

#[derive(Default, Serialize)]
struct Counts {
    kernels: u64,
    launches: u64,
    replays: u64,
    regions: u64,
}

impl Counts {
    fn add_block(&mut self, block: &[u8]) -> Result<(), Malformed> {
        let (_, payload) = block::decode(block)?;
        let mut runs = &payload[..];
        while let Some(Run { mut cursor, mut records, .. }) = Run::take(&mut runs)? {
            while let Some(raw) = cursor.next(&mut records)? {
                match raw.decode()? {
                    Some(Record::Kernel { .. }) => self.kernels += 1,
                    Some(Record::CallBegin { kind: CallKind::Launch, .. }) => self.launches += 1,
                    Some(Record::CallBegin { kind: CallKind::GraphLaunch, .. }) => self.replays += 1,
                    Some(Record::Begin { .. }) => self.regions += 1,
                    _ => {}
                }
            }
        }
        Ok(())
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut segment = Vec::new();
    io::stdin().read_to_end(&mut segment)?;
    let (mut counts, mut rest) = (Counts::default(), &segment[..]);
    while !rest.is_empty() {
        let length = block::block_len(rest.first_chunk().ok_or(Malformed)?)?;
        counts.add_block(rest.split_off(..length).ok_or(Malformed)?)?;
    }
    println!("{}", serde_json::to_string(&counts)?);
    Ok(())
}
