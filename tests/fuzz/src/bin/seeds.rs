//! `seeds DIR` writes each target's first inputs to `DIR/TARGET/`.

use std::path::PathBuf;
use std::{env, fs, io};

// It is built with the fuzzers, so it has their counters too.
use libfuzzer_sys as _;

fn main() -> io::Result<()> {
    let root = PathBuf::from(env::args_os().nth(1).ok_or_else(|| io::Error::other("usage: seeds DIR"))?);
    for target in gpuprof_fuzz::TARGETS {
        let folder = root.join(target.name);
        fs::create_dir_all(&folder)?;
        for (number, seed) in (target.seeds)().iter().enumerate() {
            fs::write(folder.join(format!("seed-{number}")), seed)?;
        }
    }
    Ok(())
}
