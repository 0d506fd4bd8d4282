//! Prints a C file that compiles only if our layouts and constants agree with the SDK's headers in use.
//! With `FULL` defined it needs all of them, as ROCm installs them.

use c_abi::static_asserts;
use rocm_sys::abi;

fn main() {
    println!("#include <stddef.h>");
    for header in ["agent", "buffer", "callback_tracing", "registration"] {
        println!("#include <rocprofiler-sdk/{header}.h>");
    }
    println!("#include <hsa/hsa.h>");
    // These are passed by value, lie in arrays, or are written by the SDK.
    let common_sizes = [
        ("sizeof(rocprofiler_callback_tracing_record_t)", size_of::<abi::Event>()),
        ("sizeof(rocprofiler_async_correlation_id_t)", size_of::<abi::Correlation>()),
        ("sizeof(rocprofiler_tool_configure_result_t)", size_of::<abi::Tool>()),
        ("sizeof(rocprofiler_kernel_dispatch_info_t)", size_of::<abi::Dispatch>()),
        ("sizeof(rocprofiler_counter_record_t)", size_of::<abi::CounterRecord>()),
        ("sizeof(rocprofiler_agent_mem_bank_t)", size_of::<abi::MemoryBank>()),
        ("sizeof(rocprofiler_agent_v0_t)", size_of::<abi::Agent>()),
        ("sizeof(HipCall) - offsetof(HipCall, retval)", abi::HIP_RESULT_BYTES),
    ];
    println!("typedef rocprofiler_callback_tracing_hip_api_data_t HipCall;");
    let sized = ["hipExtMallocWithFlags.sizeBytes", "hipHostMalloc.size", "hipMallocAsync.size"];
    let also_sized = ["hipMallocFromPoolAsync.size", "hipMallocManaged.size", "hipMemCreate.size"];
    let arguments = (sized.iter().chain(&also_sized).map(|name| (name, 16)))
        .chain(["hipSetDevice.deviceId", "hipGraphLaunch.graphExec"].iter().map(|name| (name, 8)));
    for (name, offset) in arguments {
        print!("{}", static_asserts(&[], &[(&format!("offsetof(HipCall, args.{name})"), offset)]));
    }
    print!("{}", static_asserts(abi::COMMON_LAYOUTS, abi::COMMON_CONSTANTS));
    print!("{}", static_asserts(&[], &common_sizes.map(|(claim, size)| (claim, size as u64))));

    println!("#ifdef FULL");
    for header in ["rocprofiler", "experimental/thread_trace"] {
        println!("#include <rocprofiler-sdk/{header}.h>");
    }
    let full_sizes = [
        ("sizeof(rocprofiler_dispatch_counting_service_data_t)", size_of::<abi::CountedDispatch>()),
        ("sizeof(rocprofiler_counter_info_v0_t)", size_of::<abi::Counter>()),
        ("sizeof(rocprofiler_thread_trace_parameter_t)", size_of::<abi::TraceParameter>()),
    ];
    print!("{}", static_asserts(abi::FULL_LAYOUTS, abi::FULL_CONSTANTS));
    print!("{}", static_asserts(&[], &full_sizes.map(|(claim, size)| (claim, size as u64))));
    println!("#endif");
}
