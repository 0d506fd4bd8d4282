//! Writes a made-up recording of any length, for measuring the readers.
//!
//! `generate launches|training|inspected EVENTS DIR` prints how many events it wrote. An event is a region, an operator,
//! a driver call, a piece of GPU work, an allocation, a free, a sample or a pause.
//! `generate ranks EVENTS DIR COUNT` writes that many output folders into `DIR`, each with `EVENTS` events.
//! `generate spark TASKS DIR COUNT` writes those of that many executors, and their driver's log.

mod inspected;
mod program;
mod ranks;
mod spark;
mod training;
mod writer;

use std::io;
use std::num::NonZeroUsize;
use std::path::Path;
use std::process::ExitCode;

use program::{MAIN, Program};

const USAGE: &str =
    "usage: generate launches|training|inspected EVENTS DIR, ranks EVENTS DIR COUNT, or spark TASKS DIR COUNT";

/// Empty kernels in one region, as in the launch benchmark.
fn launches(program: &mut Program, events: u64) -> io::Result<()> {
    let kernel = program.writer.name("empty_kernel");
    program.name_thread(MAIN, "main");
    program.region(MAIN, "launches", false, |program| {
        (0..events / 2).try_for_each(|_| {
            program.launch(MAIN, kernel, 1, 800);
            program.pass(900)
        })
    })
}

fn all_ranks(events: u64, folder: &Path, count: u32) -> io::Result<u64> {
    let one = |rank| {
        let mut program = Program::start(&folder.join(format!("rank-{rank}")))?;
        ranks::run(&mut program, events, rank, count)?;
        program.finish()
    };
    (0..count).map(one).sum()
}

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let usage = || io::Error::other(USAGE);
    let generate = || {
        let [kind, events, folder, more @ ..] = &arguments[..] else { return Err(usage()) };
        let events = events.replace('_', "").parse().map_err(|_| usage())?;
        let run = match (kind.as_str(), more) {
            ("launches", []) => launches,
            ("training", []) => training::run,
            ("inspected", []) => inspected::run,
            ("ranks", [count]) => return all_ranks(events, Path::new(folder), count.parse().map_err(|_| usage())?),
            ("spark", [count]) => {
                let executors: NonZeroUsize = count.parse().map_err(|_| usage())?;
                return spark::run(events, Path::new(folder), executors.get());
            }
            _ => return Err(usage()),
        };
        let mut program = Program::start(Path::new(folder))?;
        run(&mut program, events)?;
        program.finish()
    };
    match generate() {
        Ok(events) => println!("{events}"),
        Err(error) => {
            eprintln!("generate: {error}");
            return ExitCode::FAILURE;
        }
    }
    ExitCode::SUCCESS
}
