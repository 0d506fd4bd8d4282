//! The SDK's C types and constants. A struct that we only read ends at the last field that we need.
//!
//! The `COMMON` lists are what even a partial copy of the headers has. The `FULL` ones need them all.

use std::ffi::{c_char, c_void};

use c_abi::{c_constants, c_structs};

/// The SDK wraps each of these in a struct of one `uint64_t`, which both processors pass as they do the number.
pub type AgentId = u64;
pub type BufferId = u64;
pub type ConfigId = u64;
pub type ContextId = u64;
pub type CounterId = u64;

c_structs! {
    COMMON_LAYOUTS;

    ClientId = "rocprofiler_client_id_t" {
        size: usize = "size",
        name: *const c_char = "name",
    }

    Tool = "rocprofiler_tool_configure_result_t" {
        size: usize = "size",
        initialize: Initialize = "initialize",
        finalize: Finalize = "finalize",
        data: usize = "tool_data",
    }

    /// Passed by value, so it is whole.
    Event = "rocprofiler_callback_tracing_record_t" {
        context: ContextId = "context_id",
        thread: u64 = "thread_id",
        correlation: u64 = "correlation_id.internal",
        external: u64 = "correlation_id.external",
        ancestor: u64 = "correlation_id.ancestor",
        kind: u32 = "kind",
        operation: i32 = "operation",
        phase: u32 = "phase",
        payload: *const c_void = "payload",
    }

    /// Passed by value too.
    Correlation = "rocprofiler_async_correlation_id_t" {
        internal: u64 = "internal",
        external: u64 = "external",
    }

    RecordHeader = "rocprofiler_record_header_t" {
        category: u32 = "category",
        kind: u32 = "kind",
        payload: *const c_void = "payload",
    }

    /// A function's arguments lie as in a struct. Its result starts [`HIP_RESULT_BYTES`] before the end.
    HipCall = "rocprofiler_callback_tracing_hip_api_data_t" {
        size: u64 = "size",
        first: u64 = "args.hipMalloc.ptr",
        second: u64 = "args.hipMalloc.size",
    }

    Dispatch = "rocprofiler_kernel_dispatch_info_t" {
        size: u64 = "size",
        agent: AgentId = "agent_id",
        queue: u64 = "queue_id",
        kernel: u64 = "kernel_id",
        id: u64 = "dispatch_id",
        scratch_bytes: u32,
        shared_bytes: u32 = "group_segment_size",
        workgroup: [u32; 3] = "workgroup_size",
        work_items: [u32; 3] = "grid_size",
        reserved: [u8; 56] = "reserved_padding",
    }

    CodeObject = "rocprofiler_callback_tracing_code_object_load_data_t" {
        size: u64 = "size",
        id: u64 = "code_object_id",
        agent: AgentId = "agent_id",
        hsa_agent: u64,
        uri: *const c_char = "uri",
        load_base: u64 = "load_base",
        load_size: u64 = "load_size",
        load_delta: i64 = "load_delta",
        storage: u32 = "storage_type",
        memory_base: u64 = "memory_base",
        memory_size: u64 = "memory_size",
    }

    KernelSymbol = "rocprofiler_callback_tracing_code_object_kernel_symbol_register_data_t" {
        size: u64 = "size",
        id: u64 = "kernel_id",
        code_object: u64 = "code_object_id",
        name: *const c_char = "kernel_name",
        object: u64,
        arguments: [u32; 2],
        shared_bytes: u32 = "group_segment_size",
        scratch_bytes: u32,
        scalar_registers: u32,
        vector_registers: u32 = "arch_vgpr_count",
        accumulator_registers: u32 = "accum_vgpr_count",
    }

    CounterRecord = "rocprofiler_counter_record_t" {
        instance: u64 = "id",
        value: f64 = "counter_value",
        dispatch: u64,
        user_data: u64,
        agent: AgentId = "agent_id",
    }

    MemoryBank = "rocprofiler_agent_mem_bank_t" {
        heap: u32 = "heap_type",
        unread: [u32; 3],
        bytes: u64 = "size_in_bytes",
    }

    Agent = "rocprofiler_agent_v0_t" {
        size: u64 = "size",
        id: AgentId = "id",
        kind: u32 = "type",
        cores: [u32; 2],
        bank_count: u32 = "mem_banks_count",
        links: [u32; 4],
        waves_per_simd: u32,
        shared_kilobytes: u32 = "lds_size_in_kb",
        global_share: [u32; 2],
        wave_size: u32 = "wave_front_size",
        dies: u32,
        compute_units: u32 = "cu_count",
        arrays: [u32; 6],
        target_version: u32 = "gfx_target_version",
        pci: [u32; 3],
        render_minor: u32 = "drm_render_minor",
        engines: [u32; 10],
        waves_per_unit: u32 = "max_waves_per_cu",
        family: u32,
        largest_workgroup: u32 = "workgroup_max_size",
        largest_grid: u32,
        local_bytes: u64 = "local_mem_size",
        ids: [u64; 2],
        dimensions: [u32; 6],
        banks: *const MemoryBank = "mem_banks",
        caches_and_links: [usize; 2],
        name: *const c_char = "name",
        vendor: usize,
        product: *const c_char = "product_name",
        model: usize,
        node: u32 = "node_id",
        logical_node: i32,
        number_in_kind: i32 = "logical_node_type_id",
        visibility: u32 = "runtime_visibility",
        uuid: [u8; 16] = "uuid",
    }
}

c_structs! {
    FULL_LAYOUTS;

    Kernel = "rocprofiler_callback_tracing_kernel_dispatch_data_t" {
        size: u64 = "size",
        start: u64 = "start_timestamp",
        end: u64 = "end_timestamp",
        dispatch: Dispatch = "dispatch_info",
    }

    MemoryCopy = "rocprofiler_callback_tracing_memory_copy_data_t" {
        size: u64 = "size",
        start: u64 = "start_timestamp",
        end: u64 = "end_timestamp",
        destination: AgentId = "dst_agent_id",
        source: AgentId = "src_agent_id",
        bytes: u64 = "bytes",
    }

    Allocation = "rocprofiler_callback_tracing_memory_allocation_data_t" {
        size: u64 = "size",
        times: [u64; 2],
        agent: AgentId = "agent_id",
        address: u64 = "address",
        bytes: u64 = "allocation_size",
    }

    Stream = "rocprofiler_callback_tracing_hip_stream_data_t" {
        size: u64 = "size",
        id: u64 = "stream_id",
    }

    /// Passed by value, so it is whole.
    CountedDispatch = "rocprofiler_dispatch_counting_service_data_t" {
        size: u64 = "size",
        correlation: Correlation = "correlation_id",
        start: u64 = "start_timestamp",
        end: u64 = "end_timestamp",
        dispatch: Dispatch = "dispatch_info",
    }

    /// The SDK writes all of it.
    Counter = "rocprofiler_counter_info_v0_t" {
        id: CounterId = "id",
        name: *const c_char = "name",
        description: *const c_char = "description",
        block: *const c_char = "block",
        expression: *const c_char = "expression",
        flags: u8,
    }

    SamplingChoice = "rocprofiler_pc_sampling_configuration_t" {
        size: u64 = "size",
        method: u32 = "method",
        unit: u32 = "unit",
        shortest: u64 = "min_interval",
        longest: u64 = "max_interval",
        flags: u64 = "flags",
    }

    TrapSample = "rocprofiler_pc_sampling_record_host_trap_v0_t" {
        size: u64 = "size",
        place: u64,
        code_object: u64 = "pc.code_object_id",
        offset: u64 = "pc.code_object_offset",
    }

    /// Bit 0 of `issue` says that the wave issued. The low four bits of `snapshot` are the reason if not.
    StochasticSample = "rocprofiler_pc_sampling_record_stochastic_v0_t" {
        size: u64 = "size",
        flags: u8,
        wave: u8 = "wave_in_group",
        issue: u8,
        place: u64 = "hw_id",
        code_object: u64 = "pc.code_object_id",
        offset: u64 = "pc.code_object_offset",
        lanes: u64,
        workgroup_and_waves: [u32; 4],
        time: u64,
        dispatch: u64,
        correlation: Correlation,
        snapshot: u32 = "snapshot",
    }

    TraceParameter = "rocprofiler_thread_trace_parameter_t" {
        kind: u32 = "type",
        value: u64 = "value",
        simd_mask: u64,
    }
}

c_constants! {
    COMMON_CONSTANTS;
    CONFIGURATION_LOCKED: u32 = 16 as "ROCPROFILER_STATUS_ERROR_CONFIGURATION_LOCKED";
    NOT_IMPLEMENTED: u32 = 17 as "ROCPROFILER_STATUS_ERROR_NOT_IMPLEMENTED";
    INCOMPATIBLE_KERNEL: u32 = 28 as "ROCPROFILER_STATUS_ERROR_INCOMPATIBLE_KERNEL";
    OUT_OF_RESOURCES: u32 = 29 as "ROCPROFILER_STATUS_ERROR_OUT_OF_RESOURCES";
    NOT_AVAILABLE: u32 = 37 as "ROCPROFILER_STATUS_ERROR_NOT_AVAILABLE";
    PERMISSION_DENIED: u32 = 40 as "ROCPROFILER_STATUS_ERROR_PERMISSION_DENIED";

    AGENT_VERSION: u32 = 1 as "ROCPROFILER_AGENT_INFO_VERSION_0";
    AGENT_GPU: u32 = 2 as "ROCPROFILER_AGENT_TYPE_GPU";
    HEAP_PUBLIC: u32 = 1 as "HSA_HEAPTYPE_FRAME_BUFFER_PUBLIC";
    HEAP_PRIVATE: u32 = 2 as "HSA_HEAPTYPE_FRAME_BUFFER_PRIVATE";

    PHASE_ENTER: u32 = 1 as "ROCPROFILER_CALLBACK_PHASE_ENTER";
    PHASE_EXIT: u32 = 2 as "ROCPROFILER_CALLBACK_PHASE_EXIT";
    HIP_CALLS: u32 = 5 as "ROCPROFILER_CALLBACK_TRACING_HIP_RUNTIME_API";
    CODE_OBJECTS: u32 = 10 as "ROCPROFILER_CALLBACK_TRACING_CODE_OBJECT";
    DISPATCHES: u32 = 12 as "ROCPROFILER_CALLBACK_TRACING_KERNEL_DISPATCH";
    COPIES: u32 = 13 as "ROCPROFILER_CALLBACK_TRACING_MEMORY_COPY";
    ALLOCATIONS: u32 = 16 as "ROCPROFILER_CALLBACK_TRACING_MEMORY_ALLOCATION";
    RUNTIME_STARTS: u32 = 17 as "ROCPROFILER_CALLBACK_TRACING_RUNTIME_INITIALIZATION";
    STREAMS: u32 = 20 as "ROCPROFILER_CALLBACK_TRACING_HIP_STREAM";

    CODE_OBJECT_LOAD: i32 = 1 as "ROCPROFILER_CODE_OBJECT_LOAD";
    KERNEL_SYMBOL: i32 = 2 as "ROCPROFILER_CODE_OBJECT_DEVICE_KERNEL_SYMBOL_REGISTER";
    STORED_IN_MEMORY: u32 = 2 as "ROCPROFILER_CODE_OBJECT_STORAGE_TYPE_MEMORY";
    DISPATCH_ENQUEUE: i32 = 1 as "ROCPROFILER_KERNEL_DISPATCH_ENQUEUE";
    DISPATCH_COMPLETE: i32 = 2 as "ROCPROFILER_KERNEL_DISPATCH_COMPLETE";
    HOST_TO_DEVICE: i32 = 2 as "ROCPROFILER_MEMORY_COPY_HOST_TO_DEVICE";
    DEVICE_TO_HOST: i32 = 3 as "ROCPROFILER_MEMORY_COPY_DEVICE_TO_HOST";
    ALLOCATE: i32 = 1 as "ROCPROFILER_MEMORY_ALLOCATION_ALLOCATE";
    ALLOCATE_VIRTUAL: i32 = 2 as "ROCPROFILER_MEMORY_ALLOCATION_VMEM_ALLOCATE";
    FREE: i32 = 3 as "ROCPROFILER_MEMORY_ALLOCATION_FREE";
    FREE_VIRTUAL: i32 = 4 as "ROCPROFILER_MEMORY_ALLOCATION_VMEM_FREE";
    HSA_STARTS: i32 = 1 as "ROCPROFILER_RUNTIME_INITIALIZATION_HSA";
    STREAM_SET: i32 = 3 as "ROCPROFILER_HIP_STREAM_SET";

    COUNTER_VERSION: u32 = 1 as "ROCPROFILER_COUNTER_INFO_VERSION_0";
    FLUSH_WHEN_FULL: u32 = 2 as "ROCPROFILER_BUFFER_POLICY_LOSSLESS";
    CATEGORY_SAMPLES: u32 = 2 as "ROCPROFILER_BUFFER_CATEGORY_PC_SAMPLING";
    TRAP_SAMPLE: u32 = 2 as "ROCPROFILER_PC_SAMPLING_RECORD_HOST_TRAP_V0_SAMPLE";
    STOCHASTIC_SAMPLE: u32 = 3 as "ROCPROFILER_PC_SAMPLING_RECORD_STOCHASTIC_V0_SAMPLE";
    METHOD_STOCHASTIC: u32 = 1 as "ROCPROFILER_PC_SAMPLING_METHOD_STOCHASTIC";
    METHOD_HOST_TRAP: u32 = 2 as "ROCPROFILER_PC_SAMPLING_METHOD_HOST_TRAP";
    UNIT_TIME: u32 = 3 as "ROCPROFILER_PC_SAMPLING_UNIT_TIME";

    HIP_OUT_OF_MEMORY: u32 = 2 as "hipErrorOutOfMemory";
    HIP_ILLEGAL_STATE: u32 = 401 as "hipErrorIllegalState";
    HSA_MAJOR_VERSION: u32 = 0 as "HSA_SYSTEM_INFO_VERSION_MAJOR";
}

c_constants! {
    FULL_CONSTANTS;
    POWERS_OF_TWO: u64 = 1 as "ROCPROFILER_PC_SAMPLING_CONFIGURATION_FLAGS_INTERVAL_POW2";
    TRACE_UNIT: u32 = 0 as "ROCPROFILER_THREAD_TRACE_PARAMETER_TARGET_CU";
    TRACE_ENGINES: u32 = 1 as "ROCPROFILER_THREAD_TRACE_PARAMETER_SHADER_ENGINE_MASK";
    TRACE_BUFFER: u32 = 2 as "ROCPROFILER_THREAD_TRACE_PARAMETER_BUFFER_SIZE";
    TRACE_SKIP: u32 = 0 as "ROCPROFILER_THREAD_TRACE_CONTROL_NONE";
    TRACE_TAKE: u32 = 3 as "ROCPROFILER_THREAD_TRACE_CONTROL_START_AND_STOP";
}

pub const HIP_RESULT_BYTES: usize = 24;
/// In [`Agent::visibility`].
pub const VISIBLE_TO_HIP: u32 = 1 << 1;

pub type Configure = unsafe extern "C" fn(u32, *const c_char, u32, *mut ClientId) -> *const Tool;
pub type Initialize = unsafe extern "C" fn(finalize: *const c_void, data: usize) -> i32;
pub type Finalize = unsafe extern "C" fn(data: usize);
/// `word` is kept from an event's first phase to its last.
pub type OnEvent = unsafe extern "C" fn(event: Event, word: *mut u64, data: usize);
/// `dropped` counts from the buffer's creation.
pub type OnBuffer = unsafe extern "C" fn(ContextId, BufferId, *const *const RecordHeader, usize, usize, dropped: u64);
pub type ChooseConfig = unsafe extern "C" fn(CountedDispatch, config: *mut ConfigId, word: *mut u64, data: usize);
pub type OnCounters = unsafe extern "C" fn(CountedDispatch, *const CounterRecord, usize, word: u64, data: usize);
pub type SetConfig = unsafe extern "C" fn(ContextId, ConfigId) -> u32;
pub type ChooseDeviceConfig = unsafe extern "C" fn(ContextId, AgentId, SetConfig, data: usize);
pub type ChooseTrace =
    unsafe extern "C" fn(AgentId, queue: u64, Correlation, kernel: u64, dispatch: u64, usize, word: *mut u64) -> u32;
