//! `gpuprof counters`: what a device or a chip can count.

mod amd;
mod chip;
mod hardware;
mod listing;
mod text;

use clap::Args;
use cupti_sys::profiler::Collector;
use gpuprof_counters::Catalog;

use crate::vendor::Vendor;
use crate::{Failure, print};
pub use chip::try_counting;
use hardware::Hardware;
use listing::Listing;

#[derive(Args)]
pub struct Request {
    /// Words that a name or a description must all have, or exact names joined by +
    words: Vec<String>,
    /// Ask about this chip, such as GH100, which needs no GPU
    #[arg(long, value_name = "NAME")]
    chip: Option<String>,
    /// Ask about this device
    #[arg(long, value_name = "N", default_value_t = 0, conflicts_with = "chip")]
    device: u32,
    /// Show what device_counters= takes, in place of what counters= takes
    #[arg(long)]
    device_wide: bool,
    /// With no words, list every counter too
    #[arg(long)]
    all: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    vendor: Vendor,
}

pub fn counters(request: &Request) -> Result<(), Failure> {
    if request.chip.is_none() && request.vendor.is_rocm() {
        return answer(&amd::Agent::of_device(request.device, request.vendor.rocprofiler.as_deref())?, request);
    }
    let collector = if request.device_wide { Collector::PmSampling } else { Collector::Range };
    let chip = match &request.chip {
        Some(name) => chip::named(name, collector, request.vendor.cupti.as_deref()),
        None => chip::of_device(request.device, collector, request.vendor.cupti.as_deref()),
    }?;
    answer(&Catalog::new(chip).map_err(chip::failure)?, request)
}

fn answer(hardware: &impl Hardware, request: &Request) -> Result<(), Failure> {
    let listing = Listing::of(hardware, request.device_wide, &request.words, request.all || request.json)?;
    if request.json { print(&format!("{:#}\n", listing.as_json())) } else { print(&text::render(&listing)) }
}
