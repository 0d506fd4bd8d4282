//! Prints a C file that compiles only if our layouts and constants agree with the headers of CUPTI's profiler.

use c_abi::static_asserts;
use cupti_sys::profiler::{abi, pm_abi};

fn main() {
    for header in ["cupti", "cupti_target", "cupti_profiler_host", "cupti_range_profiler", "cupti_pmsampling"] {
        println!("#include <{header}.h>");
    }
    print!("{}", static_asserts(abi::LAYOUTS, abi::CONSTANTS));
    print!("{}", static_asserts(pm_abi::LAYOUTS, pm_abi::CONSTANTS));
}
