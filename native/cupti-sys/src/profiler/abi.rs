//! The C types and constants of the profiler's host API and of the range profiler, as of CUDA 12.6.

use std::ffi::{c_char, c_void};

use super::params::sized_structs;
use c_abi::c_constants;

sized_structs! {
    LAYOUTS;

    Initialize = "CUpti_Profiler_Initialize_Params" {}

    ChipName = "CUpti_Device_GetChipName_Params" {
        device: usize = "deviceIndex",
        chip: *const c_char = "pChipName",
    }

    DeviceSupported = "CUpti_Profiler_DeviceSupported_Params" {
        device: u32 = "cuDevice",
        overall: u32 = "isSupported",
        architecture: u32 = "architecture",
        sli: u32 = "sli",
        virtual_gpu: u32 = "vGpu",
        confidential: u32 = "confidentialCompute",
        mining: u32 = "cmp",
        wsl: u32 = "wsl",
        api: u32 = "api",
    }

    Availability = "CUpti_Profiler_GetCounterAvailability_Params" {
        context: *mut c_void = "ctx",
        image_size: usize = "counterAvailabilityImageSize",
        image: *mut u8 = "pCounterAvailabilityImage",
    }

    Chips = "CUpti_Profiler_Host_GetSupportedChips_Params" {
        count: usize = "numChips",
        names: *const *const c_char = "ppChipNames",
    }

    HostInitialize = "CUpti_Profiler_Host_Initialize_Params" {
        kind: u32 = "profilerType",
        chip: *const c_char = "pChipName",
        availability: *const u8 = "pCounterAvailabilityImage",
        host: *mut c_void = "pHostObject",
    }

    HostDeinitialize = "CUpti_Profiler_Host_Deinitialize_Params" {
        host: *mut c_void = "pHostObject",
    }

    BaseMetrics = "CUpti_Profiler_Host_GetBaseMetrics_Params" {
        host: *mut c_void = "pHostObject",
        kind: u32 = "metricType",
        names: *const *const c_char = "ppMetricNames",
        count: usize = "numMetrics",
    }

    SubMetrics = "CUpti_Profiler_Host_GetSubMetrics_Params" {
        host: *mut c_void = "pHostObject",
        kind: u32 = "metricType",
        name: *const c_char = "pMetricName",
        count: usize = "numOfSubmetrics",
        suffixes: *const *const c_char = "ppSubMetrics",
    }

    Properties = "CUpti_Profiler_Host_GetMetricProperties_Params" {
        host: *mut c_void = "pHostObject",
        name: *const c_char = "pMetricName",
        description: *const c_char = "pDescription",
        hardware: *const c_char = "pHwUnit",
        unit: *const c_char = "pDimUnit",
        kind: u32 = "metricType",
    }

    AddMetrics = "CUpti_Profiler_Host_ConfigAddMetrics_Params" {
        host: *mut c_void = "pHostObject",
        names: *const *const c_char = "ppMetricNames",
        count: usize = "numMetrics",
    }

    ConfigSize = "CUpti_Profiler_Host_GetConfigImageSize_Params" {
        host: *mut c_void = "pHostObject",
        config_size: usize = "configImageSize",
    }

    Config = "CUpti_Profiler_Host_GetConfigImage_Params" {
        host: *mut c_void = "pHostObject",
        config_size: usize = "configImageSize",
        config: *mut u8 = "pConfigImage",
    }

    Passes = "CUpti_Profiler_Host_GetNumOfPasses_Params" {
        config_size: usize = "configImageSize",
        config: *mut u8 = "pConfigImage",
        passes: usize = "numOfPasses",
    }

    Evaluate = "CUpti_Profiler_Host_EvaluateToGpuValues_Params" {
        host: *mut c_void = "pHostObject",
        data: *const u8 = "pCounterDataImage",
        data_size: usize = "counterDataImageSize",
        index: usize = "rangeIndex",
        names: *const *const c_char = "ppMetricNames",
        count: usize = "numMetrics",
        values: *mut f64 = "pMetricValues",
    }

    Enable = "CUpti_RangeProfiler_Enable_Params" {
        context: *mut c_void = "ctx",
        object: *mut c_void = "pRangeProfilerObject",
    }

    Disable = "CUpti_RangeProfiler_Disable_Params" {
        object: *mut c_void = "pRangeProfilerObject",
    }

    DataSize = "CUpti_RangeProfiler_GetCounterDataSize_Params" {
        object: *mut c_void = "pRangeProfilerObject",
        names: *const *const c_char = "pMetricNames",
        count: usize = "numMetrics",
        ranges: usize = "maxNumOfRanges",
        tree_nodes: u32 = "maxNumRangeTreeNodes",
        data_size: usize = "counterDataSize",
    }

    InitializeData = "CUpti_RangeProfiler_CounterDataImage_Initialize_Params" {
        object: *mut c_void = "pRangeProfilerObject",
        data_size: usize = "counterDataSize",
        data: *mut u8 = "pCounterData",
    }

    SetConfig = "CUpti_RangeProfiler_SetConfig_Params" {
        object: *mut c_void = "pRangeProfilerObject",
        config_size: usize = "configSize",
        config: *const u8 = "pConfig",
        data_size: usize = "counterDataImageSize",
        data: *mut u8 = "pCounterDataImage",
        range: u32 = "range",
        replay: u32 = "replayMode",
        ranges: usize = "maxRangesPerPass",
        levels: u16 = "numNestingLevels",
        first_level: u16 = "minNestingLevel",
        pass: usize = "passIndex",
        level: u16 = "targetNestingLevel",
    }

    Start = "CUpti_RangeProfiler_Start_Params" {
        object: *mut c_void = "pRangeProfilerObject",
    }

    Stop = "CUpti_RangeProfiler_Stop_Params" {
        object: *mut c_void = "pRangeProfilerObject",
        pass: usize = "passIndex",
        level: usize = "targetNestingLevel",
        all_submitted: u8 = "isAllPassSubmitted",
    }

    Decode = "CUpti_RangeProfiler_DecodeData_Params" {
        object: *mut c_void = "pRangeProfilerObject",
        dropped: usize = "numOfRangeDropped",
    }

    DataInfo = "CUpti_RangeProfiler_GetCounterDataInfo_Params" {
        data: *const u8 = "pCounterDataImage",
        data_size: usize = "counterDataImageSize",
        ranges: usize = "numTotalRanges",
    }
}

c_constants! {
    CONSTANTS;
    TYPE_RANGE: u32 = 0 as "CUPTI_PROFILER_TYPE_RANGE_PROFILER";
    TYPE_PM_SAMPLING: u32 = 1 as "CUPTI_PROFILER_TYPE_PM_SAMPLING";
    API_RANGE: u32 = 0 as "CUPTI_PROFILER_RANGE_PROFILING";
    API_PC_SAMPLING: u32 = 1 as "CUPTI_PROFILER_PC_SAMPLING";
    API_SASS_METRICS: u32 = 2 as "CUPTI_PROFILER_SASS_METRICS";
    API_PM_SAMPLING: u32 = 3 as "CUPTI_PROFILER_PM_SAMPLING";
    UNSUPPORTED: u32 = 1 as "CUPTI_PROFILER_CONFIGURATION_UNSUPPORTED";
    DISABLED: u32 = 2 as "CUPTI_PROFILER_CONFIGURATION_DISABLED";

    METRIC_COUNTER: u32 = 0 as "CUPTI_METRIC_TYPE_COUNTER";
    METRIC_RATIO: u32 = 1 as "CUPTI_METRIC_TYPE_RATIO";
    METRIC_THROUGHPUT: u32 = 2 as "CUPTI_METRIC_TYPE_THROUGHPUT";

    RANGE_PER_KERNEL: u32 = 1 as "CUPTI_AutoRange";
    REPLAY_APPLICATION: u32 = 1 as "CUPTI_ApplicationReplay";
    REPLAY_KERNEL: u32 = 2 as "CUPTI_KernelReplay";
    REPLAY_USER: u32 = 3 as "CUPTI_UserReplay";

    ERROR_OUT_OF_MEMORY: u32 = 8 as "CUPTI_ERROR_OUT_OF_MEMORY";
    ERROR_NOT_INITIALIZED: u32 = 15 as "CUPTI_ERROR_NOT_INITIALIZED";
    ERROR_HARDWARE_BUSY: u32 = 26 as "CUPTI_ERROR_HARDWARE_BUSY";
    ERROR_NOT_SUPPORTED: u32 = 27 as "CUPTI_ERROR_NOT_SUPPORTED";
    ERROR_VIRTUAL_GPU: u32 = 33 as "CUPTI_ERROR_VIRTUALIZED_DEVICE_NOT_SUPPORTED";
    ERROR_OLD_PROFILER: u32 = 36 as "CUPTI_ERROR_OLD_PROFILER_API_INITIALIZED";
    ERROR_CONFIDENTIAL: u32 = 41 as "CUPTI_ERROR_CONFIDENTIAL_COMPUTING_NOT_SUPPORTED";
    ERROR_MINING: u32 = 42 as "CUPTI_ERROR_CMP_DEVICE_NOT_SUPPORTED";
    ERROR_MIG: u32 = 43 as "CUPTI_ERROR_MIG_DEVICE_NOT_SUPPORTED";
    ERROR_SLI: u32 = 44 as "CUPTI_ERROR_SLI_DEVICE_NOT_SUPPORTED";
    ERROR_WSL: u32 = 45 as "CUPTI_ERROR_WSL_DEVICE_NOT_SUPPORTED";
}
