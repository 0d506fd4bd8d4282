use crate::{MAX_STACK_DEPTH, Options, identity, inspection, rocm, schedule, service, value};

/// Stores a value and returns its clean form, or says what was expected.
type Setter = fn(&mut Options, &str) -> Result<String, String>;

pub struct Spec {
    pub key: &'static str,
    pub syntax: &'static str,
    /// Empty if there is none.
    pub default: &'static str,
    pub help: &'static str,
    pub set: Setter,
}

const KB: u64 = 1 << 10;
pub const MB: u64 = 1 << 20;
pub const GB: u64 = 1 << 30;
pub const SWITCH: &str = "on|off";

pub fn specs() -> impl Iterator<Item = &'static Spec> {
    GENERAL.iter().chain(rare_specs())
}

/// Those that a recording lists only if they were changed.
pub fn rare_specs() -> impl Iterator<Item = &'static Spec> {
    schedule::SPECS.iter().chain(service::SPECS).chain(identity::SPECS).chain(rocm::SPECS)
}

const GENERAL: &[Spec] = &[
    Spec {
        key: "out",
        syntax: "DIR",
        default: "gpuprof-%p",
        help: "The output folder. %p is the process id, %r the rank or executor id (or else the process id), %h the host name, %t the UTC time and %% a percent sign.",
        set: |options, text| {
            options.out = value::path(text)?;
            Ok(options.out.clone())
        },
    },
    Spec {
        key: "start",
        syntax: "auto|manual",
        default: "auto",
        help: "Record, or begin the schedule, from the start, or from GpuProf.start() or `gpuprof ctl`.",
        set: |options, text| value::choice(&mut options.manual_start, text, &["manual"], &["auto"]),
    },
    Spec {
        key: "include",
        syntax: "PATTERN",
        default: "",
        help: "Make regions of these methods, as in com.acme.Model#forward or com.acme.*. Repeat it, or separate patterns with a semicolon.",
        set: |options, text| value::patterns(&mut options.include, text),
    },
    Spec {
        key: "exclude",
        syntax: "PATTERN",
        default: "",
        help: "Make no regions of these methods, even if they are annotated or included.",
        set: |options, text| value::patterns(&mut options.exclude, text),
    },
    Spec {
        key: "gpu",
        syntax: "on|off|rocm",
        default: "on",
        help: "Record kernels, copies, memsets, waits and GPU memory: of NVIDIA's GPUs, or with rocm of AMD's. When off, the profile is of the CPU only.",
        set: rocm::gpu,
    },
    Spec {
        key: "cupti",
        syntax: "PATH",
        default: "",
        help: "The libcupti to use, or its folder. Without this, gpuprof searches the usual places.",
        set: |options, text| {
            let path = value::path(text)?;
            options.cupti = Some(path.clone().into());
            Ok(path)
        },
    },
    Spec {
        key: "nvtx",
        syntax: SWITCH,
        default: "on",
        help: "Record the NVTX ranges of native libraries.",
        set: |options, text| value::switch(&mut options.nvtx, text),
    },
    Spec {
        key: "ops",
        syntax: SWITCH,
        default: "on",
        help: "Record PyTorch's operators.",
        set: |options, text| value::switch(&mut options.operators, text),
    },
    Spec {
        key: "shapes",
        syntax: SWITCH,
        default: "on",
        help: "Record the operators' inputs: shapes, types and scalar arguments.",
        set: |options, text| value::switch(&mut options.shapes, text),
    },
    Spec {
        key: "memory",
        syntax: "on|off|stacks",
        default: "on",
        help: "Record allocations and tensors. A tensor gets a Java stack once its site keeps growing, or always with stacks.",
        set: |options, text| value::memory_detail(&mut options.memory, text),
    },
    Spec {
        key: "jvm",
        syntax: SWITCH,
        default: "on",
        help: "Record GC pauses and safepoints, and sample the threads that feed the GPU or have regions.",
        set: |options, text| value::switch(&mut options.jvm, text),
    },
    Spec {
        key: "sample",
        syntax: "TIME",
        default: "10ms",
        help: "The mean time between a thread's samples, from 1ms to 1s. It grows while samples are costly or nothing happens.",
        set: |options, text| value::period(&mut options.sample_period, text),
    },
    Spec {
        key: "depth",
        syntax: "N",
        default: "64",
        help: "The most Java frames in a stack, from 1 to 1024. A deeper stack loses its outermost.",
        set: |options, text| value::count(&mut options.stack_depth, text, MAX_STACK_DEPTH),
    },
    Spec {
        key: "stacks",
        syntax: "off|java|mixed",
        default: "off",
        help: "Record the Java stack of each launch, copy and wait. With mixed, the native frames below it too.",
        set: |options, text| value::stack_detail(&mut options.stacks, text),
    },
    Spec {
        key: "stacks_every",
        syntax: "N",
        default: "1",
        help: "With stacks, take that of one call in N, chosen at random.",
        set: |options, text| value::count(&mut options.stacks_every, text, 1_000_000),
    },
    Spec {
        key: "pc",
        syntax: "off|on|continuous|exact",
        default: "off",
        help: "Sample where kernels' warps are and why they stall. The continuous mode is cheap, exact runs each picked launch alone, and on takes the cheapest that the device has.",
        set: |options, text| inspection::pc_mode(&mut options.inspection.pc, text),
    },
    Spec {
        key: "pc_period",
        syntax: "CYCLES",
        default: "",
        help: "The cycles between a multiprocessor's samples, a power of two from 32. Without this, it is chosen for the device and the mode.",
        set: |options, text| inspection::pc_period(&mut options.inspection.pc_period_cycles, text),
    },
    Spec {
        key: "pc_buffer",
        syntax: "SIZE",
        default: "",
        help: "The buffer for samples, from 1MB to 4GB.",
        set: |options, text| value::size(options.inspection.pc_buffer_bytes.insert(0), text, MB..=4 * GB),
    },
    Spec {
        key: "pc_scratch",
        syntax: "SIZE",
        default: "",
        help: "CUPTI's buffer for sorting samples by instruction, from 64KB to 1GB.",
        set: |options, text| value::size(options.inspection.pc_scratch_bytes.insert(0), text, 64 * KB..=GB),
    },
    Spec {
        key: "instructions",
        syntax: SWITCH,
        default: "off",
        help: "Count how often each instruction of the picked launches runs, and with how many threads.",
        set: |options, text| value::switch(&mut options.inspection.instructions, text),
    },
    Spec {
        key: "code_size",
        syntax: "SIZE",
        default: "256MB",
        help: "The most that the kernels' code may take in the recording, up to 16GB. With 0, samples have no source lines.",
        set: |options, text| value::size(&mut options.inspection.code_bytes, text, 0..=16 * GB),
    },
    Spec {
        key: "counters",
        syntax: "LIST",
        default: "off",
        help: "Hardware counters for each picked launch: any of occupancy, memory, roofline and the names that `gpuprof counters` lists, joined by +. With on, the three sets.",
        set: |options, text| inspection::kernel_counters(&mut options.inspection.counters, text),
    },
    Spec {
        key: "replay",
        syntax: SWITCH,
        default: "off",
        help: "Take all passes of the counters from one launch, by running it again with its memory restored.",
        set: |options, text| value::switch(&mut options.inspection.replay, text),
    },
    Spec {
        key: "kernels",
        syntax: "PATTERN",
        default: "",
        help: "Pick only kernels whose name has this in it, with * and ? as wildcards. Repeat it, or separate patterns with a semicolon.",
        set: |options, text| inspection::names(&mut options.inspection.kernels, text),
    },
    Spec {
        key: "kernels_in",
        syntax: "REGION",
        default: "",
        help: "Pick only launches inside a region of this name, with * and ? as wildcards. Repeat it likewise.",
        set: |options, text| inspection::names(&mut options.inspection.regions, text),
    },
    Spec {
        key: "launches",
        syntax: "RANGES",
        default: "all",
        help: "Pick only these of each kernel's launches, counted from 1, as in 10-20+100.",
        set: |options, text| inspection::launches(&mut options.inspection.launches, text),
    },
    Spec {
        key: "device_counters",
        syntax: "LIST",
        default: "off",
        help: "Counters of the whole device over time: any of sm, tensor, dram, pcie, power and metrics' names, joined by +. With on, the five sets.",
        set: |options, text| inspection::device_counters(&mut options.inspection.device_counters, text),
    },
    Spec {
        key: "device_period",
        syntax: "TIME",
        default: "1ms",
        help: "The time between the device's samples, from 10us to 1s.",
        set: |options, text| inspection::device_period(&mut options.inspection.device_period, text),
    },
    Spec {
        key: "derive",
        syntax: "NAME=EXPRESSION",
        default: "",
        help: "Name a metric that is worked out from counters. It is counted for each picked launch, unless device_counters lists it. Repeat it, or separate them with a semicolon.",
        set: |options, text| inspection::derived(&mut options.inspection.derived, text),
    },
    Spec {
        key: "markers",
        syntax: "LIST",
        default: "nvtx",
        help: "What an outside tool that listens is sent: off, or any of nvtx (Nsight, or with gpu=rocm rocprofv3), itt (VTune) and ops (operators as well as regions), joined by +.",
        set: |options, text| value::markers(&mut options.markers, text),
    },
    Spec {
        key: "buffer",
        syntax: "SIZE",
        default: "32MB",
        help: "The ring that holds records until they are written, from 256KB to 1GB. Each recording thread holds 16KB of it.",
        set: |options, text| value::size(&mut options.buffer_bytes, text, 256 * KB..=GB),
    },
    Spec {
        key: "buffer_file",
        syntax: SWITCH,
        default: "on",
        help: "Keep the buffer in a mapped file, which survives a crash. When off, a crash loses the last half second, but no file system can hold up or fault a thread that writes to it.",
        set: |options, text| value::switch(&mut options.buffer_file, text),
    },
    Spec {
        key: "disk",
        syntax: "SIZE",
        default: "4GB",
        help: "The most that the recording's segments may take. Later records are dropped and counted.",
        set: |options, text| value::size(&mut options.disk_bytes, text, MB..=1024 * 1024 * GB),
    },
    Spec {
        key: "gpu_wait",
        syntax: "TIME",
        default: "2s",
        help: "How long stopping and GpuProf.report() wait for GPU work that is still queued.",
        set: |options, text| value::duration(&mut options.gpu_wait, text),
    },
    Spec {
        key: "export",
        syntax: SWITCH,
        default: "on",
        help: "Write the trace and the report at exit. When off, only the recording is kept.",
        set: |options, text| value::switch(&mut options.export, text),
    },
    Spec {
        key: "export_wait",
        syntax: "TIME",
        default: "60s",
        help: "How long exit waits for the trace and the report, before it prints the command that finishes them. It limits GpuProf.report() too.",
        set: |options, text| value::duration(&mut options.export_wait, text),
    },
    Spec {
        key: "summary",
        syntax: SWITCH,
        default: "on",
        help: "Print the summary at exit. When off, one line names the output folder.",
        set: |options, text| value::switch(&mut options.summary, text),
    },
];

pub fn help() -> String {
    let mut text = String::from(
        "Usage: java -javaagent:gpuprof-agent.jar=KEY=VALUE,KEY=VALUE ...\n\
         Each option can also be set as GPUPROF_<KEY> in the environment; the command line wins.\n\n",
    );
    for Spec { key, syntax, default, help, .. } in specs() {
        let default = if default.is_empty() { String::new() } else { format!("  (default {default})") };
        text += &format!("  {key}={syntax}{default}\n      {help}\n");
    }
    text + "  help\n      Print this and exit.\n"
}

pub fn markdown_table() -> String {
    let mut text = String::from("| Option | Default | Meaning |\n|---|---|---|\n");
    for Spec { key, syntax, default, help, .. } in specs() {
        let default = if default.is_empty() { String::new() } else { format!("`{default}`") };
        text += &format!("| `{key}={}` | {default} | {} |\n", syntax.replace('|', "\\|"), help.replace('*', "\\*"));
    }
    text
}
