//! Prints a C file that compiles only if our layouts and constants agree with the CUPTI headers in use.

use cupti_sys::{abi, calls};

/// From each `CUPTI_API_VERSION` on: the suffixes of the kernel, copy, peer copy and memset records
/// that it delivers, and the last driver callback id that it has. Newest first.
const RELEASES: [(u32, [u32; 4], u32); 4] =
    [(130_500, [13, 7, 5, 5], 840), (130_000, [10, 6, 4, 4], 800), (26, [9, 6, 4, 4], 779), (18, [9, 5, 4, 4], 662)];

fn main() {
    println!("#include <stddef.h>\n#include <cupti.h>\n#if 0");
    for (version, suffixes, last_id) in RELEASES {
        println!("#elif CUPTI_API_VERSION >= {version}");
        for (record, suffix) in ["Kernel", "Memcpy", "MemcpyPtoP", "Memset"].into_iter().zip(suffixes) {
            println!("typedef CUpti_Activity{record}{suffix} Newest{record};");
        }
        for (name, id) in calls::ALL.concat().into_iter().filter(|&(_, id)| id <= last_id) {
            print!("{}", c_abi::static_asserts(&[], &[(&format!("CUPTI_DRIVER_TRACE_CBID_{name}"), id.into())]));
        }
    }
    print!("#endif\n{}", c_abi::static_asserts(abi::LAYOUTS, abi::CONSTANTS));
    print!("#if CUDA_VERSION >= 12030\n{}#endif\n", c_abi::static_asserts(&[], abi::CONSTANTS_SINCE_12_3));
}
