//! Prints a C file that compiles only if our layouts and constants agree with JVMTI's and NVTX's headers.

#[path = "../src/jvm/jvmti_abi.rs"]
mod jvmti;
#[path = "../src/sources/nvtx/abi.rs"]
mod nvtx;

use c_abi::static_asserts;

fn main() {
    println!("#include <stddef.h>\n#include <jvmti.h>\n#include <nvtx3/nvToolsExt.h>");
    print!("{}", static_asserts(jvmti::LAYOUTS, jvmti::CONSTANTS));
    print!("{}", static_asserts(nvtx::LAYOUTS, nvtx::CONSTANTS));
}
