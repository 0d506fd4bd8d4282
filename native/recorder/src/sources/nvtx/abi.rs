//! The C interface between NVTX and an injection library.

// The lists of layouts and constants are for `examples/layout_asserts_jvm_nvtx.rs`.
#![allow(dead_code)]

use std::ffi::c_void;

pub type GetExportTable = unsafe extern "C" fn(id: u32) -> *const Callbacks;
/// Gives, for each callback id, the address of the function pointer that NVTX calls.
pub type GetFunctionTable = unsafe extern "C" fn(module: u32, table: *mut *const *mut *const (), size: *mut u32) -> i32;

c_abi::c_structs! {
    LAYOUTS;

    Callbacks = "NvtxExportTableCallbacks" {
        struct_size: usize = "struct_size",
        get_function_table: Option<GetFunctionTable> = "GetModuleFunctionTable",
    }

    Attributes = "nvtxEventAttributes_t" {
        version: u16,
        size: u16 = "size",
        category_colour_and_payload: [u32; 7],
        message_type: u32 = "messageType",
        message: *const c_void = "message",
    }
}

c_abi::c_constants! {
    CONSTANTS;
    CALLBACKS_TABLE: u32 = 1 as "NVTX_ETID_CALLBACKS";
    MESSAGE_ASCII: u32 = 1 as "NVTX_MESSAGE_TYPE_ASCII";
    MESSAGE_WIDE: u32 = 2 as "NVTX_MESSAGE_TYPE_UNICODE";
    MESSAGE_REGISTERED: u32 = 3 as "NVTX_MESSAGE_TYPE_REGISTERED";

    MODULE_CORE: u32 = 1 as "NVTX_CB_MODULE_CORE";
    MARK_EX: u32 = 1 as "NVTX_CBID_CORE_MarkEx";
    MARK_A: u32 = 2 as "NVTX_CBID_CORE_MarkA";
    MARK_W: u32 = 3 as "NVTX_CBID_CORE_MarkW";
    START_EX: u32 = 4 as "NVTX_CBID_CORE_RangeStartEx";
    START_A: u32 = 5 as "NVTX_CBID_CORE_RangeStartA";
    START_W: u32 = 6 as "NVTX_CBID_CORE_RangeStartW";
    END: u32 = 7 as "NVTX_CBID_CORE_RangeEnd";
    PUSH_EX: u32 = 8 as "NVTX_CBID_CORE_RangePushEx";
    PUSH_A: u32 = 9 as "NVTX_CBID_CORE_RangePushA";
    PUSH_W: u32 = 10 as "NVTX_CBID_CORE_RangePushW";
    POP: u32 = 11 as "NVTX_CBID_CORE_RangePop";

    MODULE_DOMAINS: u32 = 5 as "NVTX_CB_MODULE_CORE2";
    DOMAIN_MARK: u32 = 1 as "NVTX_CBID_CORE2_DomainMarkEx";
    DOMAIN_START: u32 = 2 as "NVTX_CBID_CORE2_DomainRangeStartEx";
    DOMAIN_END: u32 = 3 as "NVTX_CBID_CORE2_DomainRangeEnd";
    DOMAIN_PUSH: u32 = 4 as "NVTX_CBID_CORE2_DomainRangePushEx";
    DOMAIN_POP: u32 = 5 as "NVTX_CBID_CORE2_DomainRangePop";
    REGISTER_A: u32 = 10 as "NVTX_CBID_CORE2_DomainRegisterStringA";
    REGISTER_W: u32 = 11 as "NVTX_CBID_CORE2_DomainRegisterStringW";
    CREATE_DOMAIN_A: u32 = 12 as "NVTX_CBID_CORE2_DomainCreateA";
    CREATE_DOMAIN_W: u32 = 13 as "NVTX_CBID_CORE2_DomainCreateW";
}
