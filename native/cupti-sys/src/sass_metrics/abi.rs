//! The C types of `cupti_sass_metrics.h`.

use std::ffi::{c_char, c_void};

use c_abi::{c_constants, c_structs};

c_structs! {
    LAYOUTS;

    PropertiesParams = "CUpti_SassMetrics_GetProperties_Params" {
        size: usize = "structSize",
        private: usize = "pPriv",
        chip: *const c_char = "pChipName",
        name: *const c_char = "pMetricName",
        id: u64 = "metric.metricId",
        texts: [usize; 2],
    }

    Config = "CUpti_SassMetrics_Config" {
        id: u64 = "metricId",
        granularity: u8 = "outputGranularity",
    }

    SetConfigParams = "CUpti_SassMetricsSetConfig_Params" {
        size: usize = "structSize",
        private: usize = "pPriv",
        count: usize = "numOfMetricConfig",
        configs: *mut Config = "pConfigs",
        device: u32 = "deviceIndex",
    }

    EnableParams = "CUpti_SassMetricsEnable_Params" {
        size: usize = "structSize",
        private: usize = "pPriv",
        context: *mut c_void = "ctx",
        lazy: u8 = "enableLazyPatching",
    }

    DisableParams = "CUpti_SassMetricsDisable_Params" {
        size: usize = "structSize",
        private: usize = "pPriv",
        context: *mut c_void = "ctx",
        dropped: usize = "numOfDroppedRecords",
    }

    ExtentParams = "CUpti_SassMetricsGetDataProperties_Params" {
        size: usize = "structSize",
        private: usize = "pPriv",
        context: *mut c_void = "ctx",
        rows: usize = "numOfPatchedInstructionRecords",
        instances: usize = "numOfInstances",
    }

    FlushParams = "CUpti_SassMetricsFlushData_Params" {
        size: usize = "structSize",
        private: usize = "pPriv",
        context: *mut c_void = "ctx",
        rows: usize = "numOfPatchedInstructionRecords",
        instances: usize = "numOfInstances",
        data: *mut Row = "pMetricsData",
    }

    Row = "CUpti_SassMetrics_Data" {
        size: usize = "structSize",
        private: usize = "pPriv",
        crc: u32 = "cubinCrc",
        function_index: u32,
        function: *const c_char = "functionName",
        offset: u32 = "pcOffset",
        values: *mut Value = "pInstanceValues",
    }

    Value = "CUpti_SassMetrics_InstanceValue" {
        id: u64 = "metricId",
        value: u64 = "value",
    }
}

// Several of these sizes stop short of the struct's end, and that of a flush even of its last field.
c_constants! {
    CONSTANTS;
    PROPERTIES_SIZE: usize = 56 as "CUpti_SassMetrics_GetProperties_Params_STRUCT_SIZE";
    SET_CONFIG_SIZE: usize = 36 as "CUpti_SassMetricsSetConfig_Params_STRUCT_SIZE";
    ENABLE_SIZE: usize = 25 as "CUpti_SassMetricsEnable_Params_STRUCT_SIZE";
    DISABLE_SIZE: usize = 32 as "CUpti_SassMetricsDisable_Params_STRUCT_SIZE";
    EXTENT_SIZE: usize = 40 as "CUpti_SassMetricsGetDataProperties_Params_STRUCT_SIZE";
    FLUSH_SIZE: usize = 40 as "CUpti_SassMetricsFlushData_Params_STRUCT_SIZE";
    WHOLE_GPU: u8 = 0 as "CUPTI_SASS_METRICS_OUTPUT_GRANULARITY_GPU";
}

/// CUPTI steps through arrays by these.
pub const SIZES: &[(&str, u64)] = &[
    ("sizeof(CUpti_SassMetrics_Config)", size_of::<Config>() as u64),
    ("sizeof(CUpti_SassMetrics_Data)", size_of::<Row>() as u64),
    ("sizeof(CUpti_SassMetrics_InstanceValue)", size_of::<Value>() as u64),
];
