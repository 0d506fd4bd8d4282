//! CUPTI's C types and constants. Each struct ends at the last field that we read.

use std::ffi::{c_char, c_void};

use c_abi::{c_constants, c_structs};

// The activity structs are named without their version suffix, which differs between releases.
c_structs! {
    LAYOUTS;

    Kernel = "NewestKernel" {
        kind: u32 = "kind",
        cache_settings: [u8; 2],
        registers_per_thread: u16 = "registersPerThread",
        global_cache_settings: [u32; 2],
        start: u64 = "start",
        end: u64 = "end",
        completed: u64,
        device: u32 = "deviceId",
        context: u32 = "contextId",
        stream: u32 = "streamId",
        grid_x: u32 = "gridX",
        grid_y: u32 = "gridY",
        grid_z: u32 = "gridZ",
        block_x: u32 = "blockX",
        block_y: u32 = "blockY",
        block_z: u32 = "blockZ",
        static_shared_bytes: u32 = "staticSharedMemory",
        dynamic_shared_bytes: u32 = "dynamicSharedMemory",
        local_memory: [u32; 2],
        correlation: u32 = "correlationId",
        grid_id: i64,
        name: *const c_char = "name",
        launch_details: [u32; 11],
        graph: u32 = "graphId",
    }

    Memcpy = "NewestMemcpy" {
        kind: u32 = "kind",
        copy_kind: u8 = "copyKind",
        source_kind: u8 = "srcKind",
        destination_kind: u8 = "dstKind",
        flags: u8,
        bytes: u64 = "bytes",
        start: u64 = "start",
        end: u64 = "end",
        device: u32 = "deviceId",
        context: u32 = "contextId",
        stream: u32 = "streamId",
        correlation: u32 = "correlationId",
        unused: [u64; 3],
        graph: u32 = "graphId",
    }

    PeerMemcpy = "NewestMemcpyPtoP" {
        kind: u32 = "kind",
        copy_kind: u8,
        source_kind: u8 = "srcKind",
        destination_kind: u8 = "dstKind",
        flags: u8,
        bytes: u64 = "bytes",
        start: u64 = "start",
        end: u64 = "end",
        device: u32 = "deviceId",
        context: u32 = "contextId",
        stream: u32 = "streamId",
        source_device: u32 = "srcDeviceId",
        source_context: u32,
        destination_device: u32 = "dstDeviceId",
        destination_context: u32,
        correlation: u32 = "correlationId",
        unused: [u64; 2],
        graph: u32 = "graphId",
    }

    Memset = "NewestMemset" {
        kind: u32 = "kind",
        value: u32,
        bytes: u64 = "bytes",
        start: u64 = "start",
        end: u64 = "end",
        device: u32 = "deviceId",
        context: u32 = "contextId",
        stream: u32 = "streamId",
        correlation: u32 = "correlationId",
        flags: u16,
        memory_kind: u16 = "memoryKind",
        unused: [u64; 2],
        graph: u32 = "graphId",
    }

    CallbackData = "CUpti_CallbackData" {
        site: u32 = "callbackSite",
        function_name: *const c_char,
        parameters: *const c_void = "functionParams",
        return_value: *const u32 = "functionReturnValue",
        symbol_name: *const c_char = "symbolName",
        context: *mut c_void = "context",
        context_id: u32,
        correlation_data: *mut u64 = "correlationData",
        correlation: u32 = "correlationId",
    }

    ResourceData = "CUpti_ResourceData" {
        context: *mut c_void = "context",
        stream: *mut c_void,
        descriptor: *const c_void = "resourceDescriptor",
    }

    ModuleData = "CUpti_ModuleResourceData" {
        id: u32 = "moduleId",
        bytes: usize = "cubinSize",
        code: *const u8 = "pCubin",
    }

    /// The cooperative call starts so too.
    LaunchKernel = "cuLaunchKernel_params" {
        function: *mut c_void,
        grid_x: u32 = "gridDimX",
        grid_y: u32 = "gridDimY",
        grid_z: u32 = "gridDimZ",
        block_x: u32 = "blockDimX",
        block_y: u32 = "blockDimY",
        block_z: u32 = "blockDimZ",
        shared_bytes: u32,
        stream: *mut c_void = "hStream",
    }

    LaunchKernelEx = "cuLaunchKernelEx_params" {
        config: *const LaunchConfig = "config",
    }

    LaunchConfig = "CUlaunchConfig" {
        grid_x: u32 = "gridDimX",
        grid_y: u32 = "gridDimY",
        grid_z: u32 = "gridDimZ",
        block_x: u32 = "blockDimX",
        block_y: u32 = "blockDimY",
        block_z: u32 = "blockDimZ",
        shared_bytes: u32,
        stream: *mut c_void = "hStream",
    }

    /// Every call that only allocates starts so.
    Allocate = "cuMemAlloc_v2_params" {
        address: *const u64 = "dptr",
        bytes: u64 = "bytesize",
    }

    AllocatePitched = "cuMemAllocPitch_v2_params" {
        address: *const u64 = "dptr",
        pitch: *const u64 = "pPitch",
        width: u64 = "WidthInBytes",
        height: u64 = "Height",
    }

    Register = "cuMemHostRegister_v2_params" {
        address: u64 = "p",
        bytes: u64 = "bytesize",
    }

    /// Every call that frees starts so.
    Free = "cuMemFree_v2_params" {
        address: u64 = "dptr",
    }

    Create = "cuMemCreate_params" {
        handle: *const u64 = "handle",
        bytes: u64 = "size",
        properties: *const AllocationProperties = "prop",
    }

    AllocationProperties = "CUmemAllocationProp" {
        kinds: [u32; 2],
        location_kind: u32 = "location.type",
        location: u32 = "location.id",
    }

    Retain = "cuMemRetainAllocationHandle_params" {
        handle: *const u64 = "handle",
        address: u64 = "addr",
    }

    Release = "cuMemRelease_params" {
        handle: u64 = "handle",
    }

    Map = "cuMemMap_params" {
        address: u64 = "ptr",
        bytes: u64 = "size",
        offset: u64,
        handle: u64 = "handle",
    }

    Unmap = "cuMemUnmap_params" {
        address: u64 = "ptr",
        bytes: u64 = "size",
    }
}

c_constants! {
    CONSTANTS;
    KIND_MEMCPY: u32 = 1 as "CUPTI_ACTIVITY_KIND_MEMCPY";
    KIND_MEMSET: u32 = 2 as "CUPTI_ACTIVITY_KIND_MEMSET";
    KIND_CONCURRENT_KERNEL: u32 = 10 as "CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL";
    KIND_PEER_MEMCPY: u32 = 22 as "CUPTI_ACTIVITY_KIND_MEMCPY2";

    COPY_HOST_TO_DEVICE: u8 = 1 as "CUPTI_ACTIVITY_MEMCPY_KIND_HTOD";
    COPY_DEVICE_TO_HOST: u8 = 2 as "CUPTI_ACTIVITY_MEMCPY_KIND_DTOH";
    COPY_HOST_TO_ARRAY: u8 = 3 as "CUPTI_ACTIVITY_MEMCPY_KIND_HTOA";
    COPY_ARRAY_TO_HOST: u8 = 4 as "CUPTI_ACTIVITY_MEMCPY_KIND_ATOH";
    COPY_ARRAY_TO_ARRAY: u8 = 5 as "CUPTI_ACTIVITY_MEMCPY_KIND_ATOA";
    COPY_ARRAY_TO_DEVICE: u8 = 6 as "CUPTI_ACTIVITY_MEMCPY_KIND_ATOD";
    COPY_DEVICE_TO_ARRAY: u8 = 7 as "CUPTI_ACTIVITY_MEMCPY_KIND_DTOA";
    COPY_DEVICE_TO_DEVICE: u8 = 8 as "CUPTI_ACTIVITY_MEMCPY_KIND_DTOD";
    COPY_HOST_TO_HOST: u8 = 9 as "CUPTI_ACTIVITY_MEMCPY_KIND_HTOH";
    COPY_PEER_TO_PEER: u8 = 10 as "CUPTI_ACTIVITY_MEMCPY_KIND_PTOP";

    MEMORY_PAGEABLE: u16 = 1 as "CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE";
    MEMORY_PINNED: u16 = 2 as "CUPTI_ACTIVITY_MEMORY_KIND_PINNED";
    MEMORY_DEVICE: u16 = 3 as "CUPTI_ACTIVITY_MEMORY_KIND_DEVICE";
    MEMORY_ARRAY: u16 = 4 as "CUPTI_ACTIVITY_MEMORY_KIND_ARRAY";
    MEMORY_MANAGED: u16 = 5 as "CUPTI_ACTIVITY_MEMORY_KIND_MANAGED";
    MEMORY_DEVICE_STATIC: u16 = 6 as "CUPTI_ACTIVITY_MEMORY_KIND_DEVICE_STATIC";
    MEMORY_MANAGED_STATIC: u16 = 7 as "CUPTI_ACTIVITY_MEMORY_KIND_MANAGED_STATIC";

    DOMAIN_DRIVER_API: u32 = 1 as "CUPTI_CB_DOMAIN_DRIVER_API";
    DOMAIN_RESOURCE: u32 = 3 as "CUPTI_CB_DOMAIN_RESOURCE";
    CONTEXT_CREATED: u32 = 1 as "CUPTI_CBID_RESOURCE_CONTEXT_CREATED";
    CONTEXT_DESTROY_STARTING: u32 = 2 as "CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING";
    MODULE_LOADED: u32 = 6 as "CUPTI_CBID_RESOURCE_MODULE_LOADED";
    MODULE_UNLOAD_STARTING: u32 = 7 as "CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING";
    MODULE_PROFILED: u32 = 8 as "CUPTI_CBID_RESOURCE_MODULE_PROFILED";
    GRAPH_CREATED: u32 = 9 as "CUPTI_CBID_RESOURCE_GRAPH_CREATED";
    GRAPH_NODE_CREATED: u32 = 13 as "CUPTI_CBID_RESOURCE_GRAPHNODE_CREATED";
    GRAPH_INSTANTIATED: u32 = 18 as "CUPTI_CBID_RESOURCE_GRAPHEXEC_CREATED";
    SITE_ENTER: u32 = 0 as "CUPTI_API_ENTER";
    FLUSH_FORCED: u32 = 1 as "CUPTI_ACTIVITY_FLAG_FLUSH_FORCED";
    ATTRIBUTE_ZEROED_BUFFERS: u32 = 5 as "CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER";

    ERROR_NO_MORE_RECORDS: u32 = 12 as "CUPTI_ERROR_MAX_LIMIT_REACHED";
    ERROR_PRIVILEGES: u32 = 35 as "CUPTI_ERROR_INSUFFICIENT_PRIVILEGES";
    ERROR_MULTIPLE_SUBSCRIBERS: u32 = 39 as "CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED";
    ERROR_VIRTUAL_GPU_PRIVILEGES: u32 = 40 as "CUPTI_ERROR_VIRTUALIZED_DEVICE_INSUFFICIENT_PRIVILEGES";

    DEVICE_MAX_THREADS_PER_BLOCK: u32 = 1 as "CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK";
    DEVICE_SHARED_BYTES_PER_BLOCK: u32 = 8 as "CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK";
    DEVICE_WARP_SIZE: u32 = 10 as "CU_DEVICE_ATTRIBUTE_WARP_SIZE";
    DEVICE_REGISTERS_PER_BLOCK: u32 = 12 as "CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK";
    DEVICE_MULTIPROCESSORS: u32 = 16 as "CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT";
    DEVICE_MAX_THREADS_PER_MULTIPROCESSOR: u32 = 39 as "CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR";
    DEVICE_COMPUTE_MAJOR: u32 = 75 as "CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR";
    DEVICE_COMPUTE_MINOR: u32 = 76 as "CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR";
    DEVICE_SHARED_BYTES_PER_MULTIPROCESSOR: u32 = 81 as "CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR";
    DEVICE_REGISTERS_PER_MULTIPROCESSOR: u32 = 82 as "CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR";
    LOCATION_DEVICE: u32 = 1 as "CU_MEM_LOCATION_TYPE_DEVICE";
    POINTER_BUFFER_ID: u32 = 7 as "CU_POINTER_ATTRIBUTE_BUFFER_ID";
    POINTER_DEVICE: u32 = 9 as "CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL";
    DRIVER_ERROR_OUT_OF_MEMORY: u32 = 2 as "CUDA_ERROR_OUT_OF_MEMORY";
    DRIVER_ERROR_NO_DEVICE: u32 = 100 as "CUDA_ERROR_NO_DEVICE";
    NOT_CAPTURING: u32 = 0 as "CU_STREAM_CAPTURE_STATUS_NONE";
    DRIVER_ERROR_ILLEGAL_STATE: u32 = 401 as "CUDA_ERROR_ILLEGAL_STATE";
    DRIVER_ERROR_CAPTURE_UNMATCHED: u32 = 903 as "CUDA_ERROR_STREAM_CAPTURE_UNMATCHED";
}

c_constants! {
    CONSTANTS_SINCE_12_3;
    ATTRIBUTE_PER_THREAD_BUFFERS: u32 = 9 as "CUPTI_ACTIVITY_ATTR_PER_THREAD_ACTIVITY_BUFFER";
}

/// `CU_STREAM_PER_THREAD`, which as a pointer is no constant that C can assert.
pub const STREAM_PER_THREAD: usize = 2;

/// The results of `cuStreamEndCapture` that end no capture.
pub const CAPTURE_NOT_ENDED: [u32; 2] = [DRIVER_ERROR_ILLEGAL_STATE, DRIVER_ERROR_CAPTURE_UNMATCHED];

pub type Callback = unsafe extern "C" fn(user: *mut c_void, domain: u32, id: u32, data: *const CallbackData);
pub type Clock = extern "C" fn() -> u64;
pub type BufferRequest = unsafe extern "C" fn(buffer: *mut *mut u8, size: *mut usize, max_records: *mut usize);
pub type BufferReturn =
    unsafe extern "C" fn(context: *mut c_void, stream: u32, buffer: *mut u8, size: usize, valid_size: usize);
