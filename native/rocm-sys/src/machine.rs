//! What can be told of the machine and the process without loading any of AMD's libraries.

use std::path::{Path, PathBuf};
use std::{env, fs};

use libloading::os::unix::{Library, RTLD_LAZY};

use crate::abi;

/// For a machine whose only GPUs are AMD's, when ROCm was not asked for.
pub const ASK_FOR_ROCM: &str = "this machine has an AMD GPU, whose work is recorded only with the option gpu=rocm; \
                                gpuprof's ROCm support has never run on AMD hardware";

const TOPOLOGY: &str = "/sys/class/kfd/kfd/topology";
/// With this, AMD's own libraries read another folder too.
const TOPOLOGY_VARIABLE: &str = "HSA_MODEL_TOPOLOGY";
const AMD_GPU: &str = "vendor_id 4098";
const NVIDIA_DRIVER: &str = "/proc/driver/nvidia/version";

/// Whether the kernel's driver lists an AMD GPU for computing, and NVIDIA's driver is absent.
pub fn is_amd() -> bool {
    let topology = env::var_os(TOPOLOGY_VARIABLE).map_or(TOPOLOGY.into(), PathBuf::from);
    let is_gpu = |node: fs::DirEntry| {
        fs::read_to_string(node.path().join("properties")).is_ok_and(|all| all.lines().any(|line| line == AMD_GPU))
    };
    fs::read_dir(topology.join("nodes")).is_ok_and(|nodes| nodes.flatten().any(is_gpu))
        && !Path::new(NVIDIA_DRIVER).exists()
}

/// The tool that `rocprofv3` or its like has put into the environment.
pub fn other_tool() -> Option<PathBuf> {
    env::split_paths(&env::var_os("ROCP_TOOL_LIBRARIES")?).find(|path| !path.as_os_str().is_empty())
}

/// Asks each copy of the HSA runtime that is loaded. HIP starts it with its first call.
pub fn hip_has_started() -> bool {
    let is_hsa =
        |path: &PathBuf| path.file_name().is_some_and(|name| name.to_string_lossy().starts_with("libhsa-runtime64"));
    c_abi::loaded_libraries().into_iter().filter(is_hsa).any(|path| {
        // SAFETY: it is loaded already, the signature is that of AMD's header, and the answer has two bytes.
        unsafe {
            let Ok(hsa) = Library::open(Some(path), RTLD_LAZY) else { return false };
            let ask = hsa.get::<unsafe extern "C" fn(u32, *mut u16) -> u32>(b"hsa_system_get_info");
            ask.is_ok_and(|ask| ask(abi::HSA_MAJOR_VERSION, &mut 0) == 0)
        }
    })
}
