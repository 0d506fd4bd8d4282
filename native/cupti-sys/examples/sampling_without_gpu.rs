//! Asks a real libcupti what it can answer with no GPU: `sampling_without_gpu LIBCUPTI CUBIN CHIP...`
//!
//! It prints the cubin's checksum, and then each chip's ids for the metrics that count instructions.

use std::error::Error;
use std::path::Path;

use cupti_sys::pc_sampling::PcSampling;
use cupti_sys::profiler::{Chip, Collector, Profiler};
use cupti_sys::sass_metrics::SassMetrics;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [library, cubin, chips @ ..] = arguments.as_slice() else { return Err("give LIBCUPTI CUBIN CHIP...".into()) };
    let profiler = Profiler::open(Path::new(library))?;
    println!("{}", PcSampling::open(&profiler)?.crc(&std::fs::read(cubin)?)?);
    for name in chips {
        // With no driver to initialize the profiler, a host object is what sets up its tables.
        Chip { profiler: profiler.clone(), name: name.clone(), collector: Collector::Range, availability: None }
            .host()?;
        println!("{:?}", SassMetrics::open(&profiler)?.metric_ids(name)?);
    }
    Ok(())
}
