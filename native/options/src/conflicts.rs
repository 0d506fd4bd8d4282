//! Options that can't be given together, or that mean nothing alone.

use crate::{Error, Options, PcMode};

const ONE_UNIT: &str = "the GPU's counter hardware serves one of them at a time";
const PATCHED: &str = "the counters would measure the patched code";

pub fn check(options: &Options) -> Result<(), Error> {
    let inspection = &options.inspection;
    let given = |key: &str| format!("{key}={}", options.settings.get(key).map_or("", String::as_str));
    let when = |on: bool, key: &str| on.then(|| given(key));
    let lists_counters = options.settings.get("counters").is_some_and(|list| list != "off");
    let counters = when(!inspection.counters.is_empty(), if lists_counters { "counters" } else { "derive" });
    let pc = when(inspection.pc != PcMode::Off, "pc");
    let instructions = when(inspection.instructions, "instructions");
    let device = when(inspection.samples_device_counters(), "device_counters");
    let any_device = when(!inspection.device_counters.is_empty(), "device_counters");
    let no_gpu = when(!options.gpu, "gpu");
    let thread_trace = when(inspection.thread_trace.is_on, "thread_trace");

    let only_for_nvidia = [
        (inspection.pc == PcMode::Exact, "pc", "use pc=on"),
        (inspection.instructions, "instructions", "use thread_trace=on"),
        (inspection.replay, "replay", "pick enough launches for the passes"),
        (options.sync, "sync", "have the program wait before it starts recording"),
    ];
    if let Some((_, key, fix)) = only_for_nvidia.into_iter().find(|&(is_given, ..)| is_given && options.rocm) {
        let why = format!("it works with NVIDIA's GPUs only; {fix}");
        return Err(Error::Conflict { first: given("gpu"), second: given(key), why });
    }

    let clashes = [
        (&pc, &counters, ONE_UNIT),
        (&pc, &device, ONE_UNIT),
        (&counters, &device, ONE_UNIT),
        (&thread_trace, &pc, ONE_UNIT),
        (&thread_trace, &counters, ONE_UNIT),
        (&thread_trace, &device, ONE_UNIT),
        (&instructions, &counters, PATCHED),
        (&instructions, &device, PATCHED),
    ];
    for (first, second, why) in clashes {
        if let (Some(first), Some(second)) = (first.clone(), second.clone()) {
            let spared =
                if Some(&second) == device.as_ref() && !options.rocm { ", or use device_counters=power" } else { "" };
            return Err(Error::Conflict { first, second, why: format!("{why}; record two runs{spared}") });
        }
    }
    if let (Some(first), Some(second)) = (no_gpu, pc.or(counters).or(instructions).or(any_device)) {
        return Err(Error::Conflict { first, second, why: "it needs the GPU to be traced; remove one".into() });
    }

    let picks = inspection.picks_launches();
    let pickers = if options.rocm { "counters= or thread_trace=on" } else { "counters=, instructions=on or pc=exact" };
    let needs = [
        ("thread_trace", thread_trace.is_some() && !options.rocm, "gpu=rocm"),
        ("replay", inspection.replay && inspection.counters.is_empty(), "counters="),
        ("kernels", !inspection.kernels.is_empty() && !picks, pickers),
        ("kernels_in", !inspection.regions.is_empty() && !picks, pickers),
        ("launches", !inspection.launches.is_empty() && !picks, pickers),
    ];
    match needs.into_iter().find(|(_, is_alone, _)| *is_alone) {
        Some((key, _, needs)) => Err(Error::Alone { given: given(key), needs }),
        None => Ok(()),
    }
}
