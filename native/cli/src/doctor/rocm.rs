//! The checks for AMD's GPUs.

use std::path::Path;

use gpuprof_analysis::report::format_bytes;
use rocm_sys::{Counting, Gpu, Sampling, Sdk, SetupError, UNTRIED, locate, machine};

use super::Finding::{self, Broken, Note, Works};
use super::{conclude, show, unopenable};
use crate::Failure;

const WHEN_TO_START: &str = "give -javaagent the option gpu=rocm: once HIP has started, gpuprof can't join it";

pub fn doctor(configured: Option<&Path>) -> Result<(), Failure> {
    let mut findings = vec![("ROCm", Note(UNTRIED.into()))];
    match locate::sdk(configured) {
        Ok(sdk) => findings.extend(with_sdk(Box::leak(Box::new(sdk)))),
        Err(error) => {
            findings.push(("SDK", Broken(error.to_string())));
            findings.push(("Device", Note("can't be checked without the SDK".into())));
        }
    }
    let refusal = unopenable(&["/dev/kfd"], "render");
    findings.push(("Permissions", refusal.unwrap_or_else(|| Works("nothing is refused to this user".into()))));
    if let Some(tool) = machine::other_tool() {
        let text = format!("ROCP_TOOL_LIBRARIES names {}; unset it, or that tool gets the GPU work", tool.display());
        findings.push(("Other tools", Note(text)));
    }
    findings.push(("Starting", Note(WHEN_TO_START.into())));
    findings.iter().try_for_each(|(what, finding)| show(what, finding))?;
    conclude(&findings, "With gpu=rocm, gpuprof should be able to record GPU work here.")
}

fn with_sdk(sdk: &'static Sdk) -> Vec<(&'static str, Finding)> {
    let mut findings = vec![("SDK", Works(sdk.describe()))];
    match sdk.gpus() {
        Ok(gpus) if gpus.is_empty() => findings.push(("Device", Broken(SetupError::NoGpu.to_string()))),
        Ok(gpus) => {
            for gpu in &gpus {
                let memory = format_bytes(gpu.memory_bytes);
                findings.push(("Device", Works(format!("{}: {}, {}, {memory}", gpu.ordinal, gpu.name, gpu.target))));
            }
            findings.extend(gpus.iter().map(|gpu| ("Counters", on(gpu, counters(sdk, gpu)))));
            findings.extend(gpus.iter().map(|gpu| ("PC sampling", on(gpu, sampling(sdk, gpu)))));
        }
        Err(error) => findings.push(("Device", Broken(SetupError::from(error).to_string()))),
    }
    findings
}

fn on(gpu: &Gpu, outcome: Result<String, String>) -> Finding {
    match outcome {
        Ok(text) => Works(format!("device {} has {text}", gpu.ordinal)),
        Err(cause) => Note(format!("none on device {}: {cause}", gpu.ordinal)),
    }
}

fn counters(sdk: &'static Sdk, gpu: &Gpu) -> Result<String, String> {
    let all = Counting::new(sdk).map_err(|error| error.to_string())?.counters(gpu.agent);
    all.map(|all| format!("{} counters", all.len())).map_err(|error| format!("{error}; {}", error.fix()))
}

fn sampling(sdk: &'static Sdk, gpu: &Gpu) -> Result<String, String> {
    let choice = Sampling::new(sdk).map_err(|error| error.to_string())?.best_choice(gpu.agent);
    let choice = choice.map_err(|error| Sampling::explain(&error))?;
    choice
        .map(|it| it.name().into())
        .ok_or_else(|| format!("{} offers neither stochastic sampling nor host traps", gpu.target))
}
