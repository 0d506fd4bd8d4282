//! The options for AMD's GPUs.

use crate::Options;
use crate::table::{GB, MB, SWITCH, Spec};
use crate::value::{self, Clean};

const LAST_COMPUTE_UNIT: u32 = 15;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct ThreadTrace {
    pub is_on: bool,
    /// A bit for each shader engine.
    pub engines: u32,
    pub compute_unit: u32,
    pub buffer_bytes: u64,
    pub disk_bytes: u64,
}

pub const SPECS: &[Spec] = &[
    Spec {
        key: "rocprofiler",
        syntax: "PATH",
        default: "",
        help: "With gpu=rocm, the librocprofiler-sdk to use, its folder or a ROCm installation. Without this, gpuprof searches the usual places.",
        set: |options, text| {
            let path = value::path(text)?;
            options.rocprofiler = Some(path.clone().into());
            Ok(path)
        },
    },
    Spec {
        key: "thread_trace",
        syntax: SWITCH,
        default: "off",
        help: "With gpu=rocm, save the thread trace of each picked launch for AMD's decoder. Without launches=, that is each kernel's first.",
        set: |options, text| value::switch(&mut options.inspection.thread_trace.is_on, text),
    },
    Spec {
        key: "thread_trace_engines",
        syntax: "MASK",
        default: "0x1",
        help: "The shader engines to trace, a bit for each.",
        set: |options, text| engines(&mut options.inspection.thread_trace.engines, text),
    },
    Spec {
        key: "thread_trace_cu",
        syntax: "N",
        default: "1",
        help: "The compute unit of each engine whose instructions are traced, from 0 to 15.",
        set: |options, text| {
            let unit = text.parse().ok().filter(|&unit| unit <= LAST_COMPUTE_UNIT);
            options.inspection.thread_trace.compute_unit = unit.ok_or("use a whole number from 0 to 15")?;
            Ok(options.inspection.thread_trace.compute_unit.to_string())
        },
    },
    Spec {
        key: "thread_trace_buffer",
        syntax: "SIZE",
        default: "128MB",
        help: "The GPU memory for one launch's trace, from 1MB to 2GB. A longer trace is cut short.",
        set: |options, text| value::size(&mut options.inspection.thread_trace.buffer_bytes, text, MB..=2 * GB),
    },
    Spec {
        key: "thread_trace_size",
        syntax: "SIZE",
        default: "4GB",
        help: "The most that thread traces and their code may take on disk. Later launches are counted, and not traced.",
        set: |options, text| value::size(&mut options.inspection.thread_trace.disk_bytes, text, MB..=1024 * GB),
    },
];

pub fn gpu(options: &mut Options, text: &str) -> Clean {
    options.rocm = ["rocm", "amd", "hip"].iter().any(|word| word.eq_ignore_ascii_case(text));
    if options.rocm {
        options.gpu = true;
        return Ok("rocm".into());
    }
    value::switch(&mut options.gpu, text).map_err(|_| "use on or off, or rocm for an AMD GPU".into())
}

fn engines(target: &mut u32, text: &str) -> Clean {
    let lower = text.to_ascii_lowercase();
    let mask = lower.strip_prefix("0x").map_or_else(|| lower.parse(), |hex| u32::from_str_radix(hex, 16));
    *target = mask.ok().filter(|&mask| mask > 0).ok_or("use a mask of up to 32 bits that is not zero, such as 0xf")?;
    Ok(format!("{target:#x}"))
}
