//! The C types of `cupti_pcsampling.h`, as they are from CUDA 12.4 on.

use std::ffi::{c_char, c_void};

use c_abi::{c_constants, c_structs};

c_structs! {
    LAYOUTS;

    /// Enable, disable, start and stop all take this.
    ContextParams = "CUpti_PCSamplingEnableParams" {
        size: usize = "size",
        private: usize = "pPriv",
        context: *mut c_void = "ctx",
    }

    ReasonCountParams = "CUpti_PCSamplingGetNumStallReasonsParams" {
        head: ContextParams,
        count: *mut usize = "numStallReasons",
    }

    ReasonsParams = "CUpti_PCSamplingGetStallReasonsParams" {
        head: ContextParams,
        count: usize = "numStallReasons",
        indices: *mut u32 = "stallReasonIndex",
        names: *mut *mut u8 = "stallReasons",
    }

    ConfigureParams = "CUpti_PCSamplingConfigurationInfoParams" {
        head: ContextParams,
        count: usize = "numAttributes",
        attributes: *mut Attribute = "pPCSamplingConfigurationInfo",
    }

    Attribute = "CUpti_PCSamplingConfigurationInfo" {
        kind: u32 = "attributeType",
        status: u32 = "attributeStatus",
        value: [usize; 3] = "attributeData",
    }

    DataParams = "CUpti_PCSamplingGetDataParams" {
        head: ContextParams,
        data: *mut Data = "pcSamplingData",
    }

    Data = "CUpti_PCSamplingData" {
        size: usize = "size",
        capacity: usize = "collectNumPcs",
        total_samples: u64 = "totalSamples",
        dropped_samples: u64 = "droppedSamples",
        length: usize = "totalNumPcs",
        remaining: usize = "remainingNumPcs",
        range: u64 = "rangeId",
        rows: *mut Row = "pPcData",
        hidden_samples: u64 = "nonUsrKernelsTotalSamples",
        hardware_buffer_full: u8 = "hardwareBufferFull",
    }

    Row = "CUpti_PCSamplingPCData" {
        size: usize = "size",
        crc: u64 = "cubinCrc",
        offset: u64 = "pcOffset",
        function_index: u32,
        padding: u32,
        function: *const c_char = "functionName",
        count: usize = "stallReasonCount",
        counts: *mut ReasonCount = "stallReason",
        correlation: u32 = "correlationId",
    }

    ReasonCount = "CUpti_PCSamplingStallReason" {
        index: u32 = "pcSamplingStallReasonIndex",
        samples: u32 = "samples",
    }

    CrcParams = "CUpti_GetCubinCrcParams" {
        size: usize = "size",
        length: usize = "cubinSize",
        cubin: *const u8 = "cubin",
        crc: u64 = "cubinCrc",
    }
}

c_constants! {
    CONSTANTS;
    PERIOD: u32 = 1 as "CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_SAMPLING_PERIOD";
    REASONS: u32 = 2 as "CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_STALL_REASON";
    SCRATCH_BYTES: u32 = 3 as "CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_SCRATCH_BUFFER_SIZE";
    HARDWARE_BYTES: u32 = 4 as "CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_HARDWARE_BUFFER_SIZE";
    COLLECTION: u32 = 5 as "CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_COLLECTION_MODE";
    START_AND_STOP: u32 = 6 as "CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_ENABLE_START_STOP_CONTROL";
    DATA_BUFFER: u32 = 8 as "CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_SAMPLING_DATA_BUFFER";
    CONTINUOUS: usize = 1 as "CUPTI_PC_SAMPLING_COLLECTION_MODE_CONTINUOUS";
    SERIALIZED: usize = 2 as "CUPTI_PC_SAMPLING_COLLECTION_MODE_KERNEL_SERIALIZED";
    REASON_NAME_BYTES: usize = 128 as "CUPTI_STALL_REASON_STRING_SIZE";
    ERROR_BUFFER_FULL: u32 = 8 as "CUPTI_ERROR_OUT_OF_MEMORY";
}

/// CUPTI checks these sizes, or steps through arrays by them.
pub const SIZES: &[(&str, u64)] = &[
    ("CUpti_PCSamplingEnableParamsSize", size_of::<ContextParams>() as u64),
    ("CUpti_PCSamplingDisableParamsSize", size_of::<ContextParams>() as u64),
    ("CUpti_PCSamplingStartParamsSize", size_of::<ContextParams>() as u64),
    ("CUpti_PCSamplingStopParamsSize", size_of::<ContextParams>() as u64),
    ("CUpti_PCSamplingGetNumStallReasonsParamsSize", size_of::<ReasonCountParams>() as u64),
    ("CUpti_PCSamplingGetStallReasonsParamsSize", size_of::<ReasonsParams>() as u64),
    ("CUpti_PCSamplingConfigurationInfoParamsSize", size_of::<ConfigureParams>() as u64),
    ("CUpti_PCSamplingGetDataParamsSize", size_of::<DataParams>() as u64),
    ("CUpti_GetCubinCrcParamsSize", size_of::<CrcParams>() as u64),
    ("sizeof(CUpti_PCSamplingConfigurationInfo)", size_of::<Attribute>() as u64),
    ("sizeof(CUpti_PCSamplingData)", size_of::<Data>() as u64),
    ("sizeof(CUpti_PCSamplingPCData)", size_of::<Row>() as u64),
    ("sizeof(CUpti_PCSamplingStallReason)", size_of::<ReasonCount>() as u64),
];
