//! One rank of data-parallel training. The middle rank loads slowly, and the others wait for it in their all-reduce.

use std::io;

use gpuprof_format::journal::Entry;
use gpuprof_format::process::Process;

use crate::program::{MAIN, Program};

const RANKS_PER_HOST: u32 = 8;
const LAYERS: usize = 100;
/// The all-reduce begins after this many of them, and overlaps the rest.
const REDUCE_AFTER: usize = 60;
const STEP_NS: u64 = 14_000_000;
const ALL_REDUCE: &str = "ncclDevKernel_AllReduce_Sum_f32_RING_LL(ncclDevKernelArgsStorage<4096ul>)";

pub fn run(program: &mut Program, events: u64, rank: u32, ranks: u32) -> io::Result<()> {
    let host = format!("node-{}", rank / RANKS_PER_HOST);
    let process = Process { host, clock: 1, rank: Some(rank), world_size: Some(ranks), ..Process::default() };
    program.writer.journal.push(Entry::Process(process));
    let kernels = Vec::from_iter((0..LAYERS).map(|layer| program.writer.name(&format!("layer_{}", layer % 24))));
    let all_reduce = program.writer.name(ALL_REDUCE);
    let load_ns = if rank == ranks / 2 { 5_000_000 } else { 1_000_000 };
    let mut step_end = program.now;
    program.name_thread(MAIN, "main");
    while program.events < events {
        step_end += STEP_NS;
        program.region(MAIN, "step", true, |program| {
            program.region(MAIN, "load", false, |program| program.pass(load_ns))?;
            program.region(MAIN, "layers", false, |program| {
                for (layer, &kernel) in kernels.iter().enumerate() {
                    if layer == REDUCE_AFTER {
                        program.launch_beside(MAIN, all_reduce, step_end);
                    }
                    program.launch(MAIN, kernel, 264, 50_000);
                }
                Ok(())
            })?;
            program.wait_until(MAIN, step_end);
            program.pass(0)
        })?;
    }
    Ok(())
}
