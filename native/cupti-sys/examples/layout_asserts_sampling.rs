//! Prints a C file that compiles only if our layouts agree with the headers of PC sampling and SASS metrics.

use c_abi::static_asserts;
use cupti_sys::{pc_sampling, sass_metrics};

fn main() {
    println!("#include <cupti.h>\n#include <cupti_pcsampling.h>\n#include <cupti_sass_metrics.h>");
    let sampling = [pc_sampling::abi::CONSTANTS, pc_sampling::abi::SIZES].concat();
    let metrics = [sass_metrics::abi::CONSTANTS, sass_metrics::abi::SIZES].concat();
    print!("{}", static_asserts(pc_sampling::abi::LAYOUTS, &sampling));
    print!("{}", static_asserts(sass_metrics::abi::LAYOUTS, &metrics));
}
