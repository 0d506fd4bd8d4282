//! The parts of JVMTI's C interface that we use. Functions and capabilities go by their place in its tables.

// The lists of layouts and constants are for `examples/layout_asserts_jvm_nvtx.rs`.
#![allow(dead_code)]

use std::ffi::{c_char, c_void};

cupti_sys::c_structs! {
    LAYOUTS;

    ExtensionEvent = "jvmtiExtensionEventInfo" {
        index: i32 = "extension_event_index",
        id: *const c_char = "id",
        description: *const c_char,
        parameter_count: i32,
        parameters: *const c_void = "params",
    }

    #[derive(PartialEq, Eq, Hash)]
    FrameInfo = "jvmtiFrameInfo" {
        method: usize = "method",
        location: i64 = "location",
    }

    LineEntry = "jvmtiLineNumberEntry" {
        start: i64 = "start_location",
        line: u32 = "line_number",
    }
}

cupti_sys::c_constants! {
    CONSTANTS;
    VERSION_11: i32 = 0x300B_0000 as "JVMTI_VERSION_11";
    ENABLE: i32 = 1 as "JVMTI_ENABLE";

    SET_EVENT_NOTIFICATION_MODE: usize = 1 as "offsetof(jvmtiInterface_1, SetEventNotificationMode) / 8";
    GET_ALL_THREADS: usize = 3 as "offsetof(jvmtiInterface_1, GetAllThreads) / 8";
    GET_CURRENT_THREAD: usize = 17 as "offsetof(jvmtiInterface_1, GetCurrentThread) / 8";
    DEALLOCATE: usize = 46 as "offsetof(jvmtiInterface_1, Deallocate) / 8";
    GET_CLASS_SIGNATURE: usize = 47 as "offsetof(jvmtiInterface_1, GetClassSignature) / 8";
    GET_SOURCE_FILE_NAME: usize = 49 as "offsetof(jvmtiInterface_1, GetSourceFileName) / 8";
    GET_METHOD_NAME: usize = 63 as "offsetof(jvmtiInterface_1, GetMethodName) / 8";
    GET_METHOD_DECLARING_CLASS: usize = 64 as "offsetof(jvmtiInterface_1, GetMethodDeclaringClass) / 8";
    GET_LINE_NUMBER_TABLE: usize = 69 as "offsetof(jvmtiInterface_1, GetLineNumberTable) / 8";
    GET_STACK_TRACE: usize = 103 as "offsetof(jvmtiInterface_1, GetStackTrace) / 8";
    SET_EVENT_CALLBACKS: usize = 121 as "offsetof(jvmtiInterface_1, SetEventCallbacks) / 8";
    GET_EXTENSION_EVENTS: usize = 124 as "offsetof(jvmtiInterface_1, GetExtensionEvents) / 8";
    SET_EXTENSION_EVENT_CALLBACK: usize = 125 as "offsetof(jvmtiInterface_1, SetExtensionEventCallback) / 8";
    ADD_CAPABILITIES: usize = 141 as "offsetof(jvmtiInterface_1, AddCapabilities) / 8";

    FIRST_EVENT: i32 = 50 as "JVMTI_MIN_EVENT_TYPE_VAL";
    VM_DEATH: i32 = 51 as "JVMTI_EVENT_VM_DEATH";
    THREAD_START: i32 = 52 as "JVMTI_EVENT_THREAD_START";
    NATIVE_METHOD_BIND: i32 = 67 as "JVMTI_EVENT_NATIVE_METHOD_BIND";
    VIRTUAL_THREAD_END: i32 = 88 as "JVMTI_EVENT_VIRTUAL_THREAD_END";
    EVENT_SLOTS: usize = 39 as "offsetof(jvmtiEventCallbacks, VirtualThreadEnd) / 8 + 1";
    CAPABILITY_BYTES: usize = 16 as "sizeof(jvmtiCapabilities)";
}

/// The location of a frame that runs a native method.
pub const NATIVE_LOCATION: i64 = -1;

/// Bits of `jvmtiCapabilities`.
pub const CAN_GET_SOURCE_FILE_NAME: u32 = 11;
pub const CAN_GET_LINE_NUMBERS: u32 = 12;
pub const CAN_GENERATE_NATIVE_METHOD_BIND_EVENTS: u32 = 30;
pub const CAN_SUPPORT_VIRTUAL_THREADS: u32 = 44;
