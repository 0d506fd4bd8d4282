//! The checks for NVIDIA's GPUs.

use std::ffi::c_void;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use cupti_sys::{Cupti, Driver, NO_DRIVER, SetupError, abi, locate};
use gpuprof_analysis::report::format_bytes;

use super::Finding::{self, Broken, Note, Works};
use super::{conclude, show, unopenable};
use crate::counters::try_counting;
use crate::devices::{NONE_VISIBLE, explain};
use crate::{Failure, child, print};

const DEVICE_FILES: [&str; 2] = ["/dev/nvidiactl", "/dev/nvidia-uvm"];
const DRIVER_PARAMETERS: &str = "/proc/driver/nvidia/params";
const TRIAL_LIMIT: Duration = Duration::from_secs(30);

pub fn doctor(cupti: Option<&Path>) -> Result<(), Failure> {
    let (mut findings, mut for_counters) = (Vec::new(), None);
    match Driver::open() {
        Ok(driver) => {
            findings.push(("Driver", driver_version(&driver)));
            findings.extend(devices(&driver).into_iter().map(|finding| ("Device", finding)));
            let (finding, working) = tracing(&driver, cupti);
            findings.push(("CUPTI", finding));
            let has_device = driver.devices().is_ok_and(|devices| !devices.is_empty());
            for_counters = working.filter(|_| has_device);
        }
        Err(_) => {
            findings.push(("Driver", Broken(NO_DRIVER.into())));
            findings.extend(["Device", "CUPTI"].map(|what| (what, Note("can't be checked without the driver".into()))));
        }
    }
    findings.push(("Permissions", permissions()));
    if let Some(library) = std::env::var_os("CUDA_INJECTION64_PATH").filter(|library| !library.is_empty()) {
        let text =
            format!("CUDA_INJECTION64_PATH names {}; unset it, or that tool gets the GPU work", library.display());
        findings.push(("Other tools", Note(text)));
    }

    findings.iter().try_for_each(|(what, finding)| show(what, finding))?;
    // Last, since it can be slow.
    if let Some(cupti) = for_counters {
        show("Counters", &counters(&cupti))?;
    }
    conclude(&findings, "gpuprof can record GPU work here.")
}

fn driver_version(driver: &Driver) -> Finding {
    match driver.cuda_version() {
        Ok((major, _)) if major < 12 => Broken(SetupError::DriverTooOld(major).to_string()),
        Ok((major, minor)) => Works(format!("supports CUDA {major}.{minor}")),
        Err(error) => Broken(format!("{error}; take CUDA's stubs folder off LD_LIBRARY_PATH, or reinstall the driver")),
    }
}

fn devices(driver: &Driver) -> Vec<Finding> {
    match driver.initialize().and_then(|()| driver.devices()) {
        Ok(devices) if !devices.is_empty() => devices
            .iter()
            .map(|device| {
                let (major, minor) = device.compute_capability();
                let memory = format_bytes(device.memory_bytes);
                Works(format!("{}: {}, compute capability {major}.{minor}, {memory}", device.ordinal, device.name))
            })
            .collect(),
        Ok(_) => vec![Broken(NONE_VISIBLE.into())],
        Err(error) => vec![Broken(explain(&error))],
    }
}

/// With the libcupti that works.
fn tracing(driver: &Driver, configured: Option<&Path>) -> (Finding, Option<PathBuf>) {
    extern "C" fn ignore(_: *mut c_void, _: u32, _: u32, _: *const abi::CallbackData) {}
    let mut working = (String::new(), PathBuf::new());
    let try_out = |cupti: Cupti| {
        cupti.subscribe(ignore).map_err(|error| cupti.explain(error))?;
        let enabled = cupti.enable_gpu_work().map(|()| cupti.disable_gpu_work());
        cupti.unsubscribe();
        working = (cupti.describe(), cupti.path().into());
        enabled.map_err(|error| cupti.explain(error))
    };
    match locate::first_working(configured, driver, try_out) {
        Ok(()) => (Works(working.0), Some(working.1)),
        Err(error) => (Broken(error.to_string()), None),
    }
}

/// PC sampling needs the same hardware and the same permission.
fn counters(cupti: &Path) -> Finding {
    match try_counters_apart(cupti) {
        Ok(chip) => Works(format!("hardware counters and PC sampling are permitted on device 0 ({chip})")),
        Err(error) => Note(format!("tracing works, but hardware counters and PC sampling don't on device 0: {error}")),
    }
}

/// In a process of its own, so that a crash or a hang in CUPTI costs only this finding. It returns the chip's name.
fn try_counters_apart(cupti: &Path) -> Result<String, String> {
    let broke = |how: String| {
        format!(
            "their trial {how}; end other profilers, and name the libcupti of the driver's CUDA version with --cupti"
        )
    };
    let program = std::env::current_exe().map_err(|cause| format!("their trial can't be started ({cause})"))?;
    let output =
        child::output(Command::new(program).args(["try-counters", "--"]).arg(cupti), TRIAL_LIMIT).map_err(broke)?;
    let [printed, complaints] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    match complaints.lines().find_map(|line| line.strip_prefix("gpuprof: ")) {
        _ if output.status.success() => Ok(printed.lines().last().unwrap_or_default().into()),
        Some(cause) => Err(cause.into()),
        None => Err(broke(format!("crashed ({})", output.status))),
    }
}

pub fn try_counters(cupti: &Path) -> Result<(), Failure> {
    Driver::open()
        .map_err(|_| Failure::NoDevices(NO_DRIVER.into()))?
        .initialize()
        .map_err(|error| Failure::NoDevices(explain(&error)))?;
    let chip = try_counting(cupti, 0).map_err(|error| Failure::NoCounters(error.to_string()))?;
    print(&format!("{chip}\n"))
}

fn permissions() -> Finding {
    if let Some(finding) = unopenable(&DEVICE_FILES, "video") {
        return finding;
    }
    let parameters = fs::read_to_string(DRIVER_PARAMETERS).unwrap_or_default();
    if parameters.lines().any(|line| line.trim() == "RmProfilingAdminOnly: 1") {
        return Works("hardware counters are for administrators only, but tracing doesn't need them".into());
    }
    Works("nothing is refused to this user".into())
}
