//! The C types and constants of PM sampling.

use std::ffi::{c_char, c_void};

use super::params::sized_structs;
use c_abi::c_constants;

sized_structs! {
    LAYOUTS;

    Availability = "CUpti_PmSampling_GetCounterAvailability_Params" {
        device: usize = "deviceIndex",
        image_size: usize = "counterAvailabilityImageSize",
        image: *mut u8 = "pCounterAvailabilityImage",
    }

    Enable = "CUpti_PmSampling_Enable_Params" {
        device: usize = "deviceIndex",
        object: *mut c_void = "pPmSamplingObject",
    }

    SetConfig = "CUpti_PmSampling_SetConfig_Params" {
        object: *mut c_void = "pPmSamplingObject",
        config_size: usize = "configSize",
        config: *const u8 = "pConfig",
        buffer_bytes: usize = "hardwareBufferSize",
        interval: u64 = "samplingInterval",
        trigger: u32 = "triggerMode",
        when_full: u32 = "hwBufferAppendMode",
    }

    Start = "CUpti_PmSampling_Start_Params" {
        object: *mut c_void = "pPmSamplingObject",
    }

    Stop = "CUpti_PmSampling_Stop_Params" {
        object: *mut c_void = "pPmSamplingObject",
    }

    DataSize = "CUpti_PmSampling_GetCounterDataSize_Params" {
        object: *mut c_void = "pPmSamplingObject",
        names: *const *const c_char = "pMetricNames",
        count: usize = "numMetrics",
        samples: u32 = "maxSamples",
        data_size: usize = "counterDataSize",
    }

    DataInitialize = "CUpti_PmSampling_CounterDataImage_Initialize_Params" {
        object: *mut c_void = "pPmSamplingObject",
        data_size: usize = "counterDataSize",
        data: *mut u8 = "pCounterData",
    }

    Decode = "CUpti_PmSampling_DecodeData_Params" {
        object: *mut c_void = "pPmSamplingObject",
        data: *mut u8 = "pCounterDataImage",
        data_size: usize = "counterDataImageSize",
        stop_reason: u32 = "decodeStopReason",
        overflow: u8 = "overflow",
    }

    DataInfo = "CUpti_PmSampling_GetCounterDataInfo_Params" {
        data: *const u8 = "pCounterDataImage",
        data_size: usize = "counterDataImageSize",
        total: usize = "numTotalSamples",
        populated: usize = "numPopulatedSamples",
        completed: usize = "numCompletedSamples",
    }

    SampleInfo = "CUpti_PmSampling_CounterData_GetSampleInfo_Params" {
        object: *mut c_void = "pPmSamplingObject",
        data: *const u8 = "pCounterDataImage",
        data_size: usize = "counterDataImageSize",
        index: usize = "sampleIndex",
        start: u64 = "startTimestamp",
        end: u64 = "endTimestamp",
    }
}

c_constants! {
    CONSTANTS;
    TRIGGER_CYCLES: u32 = 0 as "CUPTI_PM_SAMPLING_TRIGGER_MODE_GPU_SYSCLK_INTERVAL";
    TRIGGER_TIME: u32 = 1 as "CUPTI_PM_SAMPLING_TRIGGER_MODE_GPU_TIME_INTERVAL";
    KEEP_OLDEST: u32 = 0 as "CUPTI_PM_SAMPLING_HARDWARE_BUFFER_APPEND_MODE_KEEP_OLDEST";
    IMAGE_FULL: u32 = 1 as "CUPTI_PM_SAMPLING_DECODE_STOP_REASON_COUNTER_DATA_FULL";
}
