//! The parts of JVMTI's C interface that we use. Functions and capabilities go by their place in its tables.

// The lists of layouts and constants are for `examples/layout_asserts_jvm_nvtx.rs`.
#![allow(dead_code)]

use std::ffi::{c_char, c_void};

c_abi::c_structs! {
    LAYOUTS;

    ExtensionEvent = "jvmtiExtensionEventInfo" {
        index: i32 = "extension_event_index",
        id: *const c_char = "id",
        description: *const c_char,
        parameter_count: i32,
        parameters: *const c_void = "params",
    }

    ExtensionFunction = "jvmtiExtensionFunctionInfo" {
        function: *const c_void = "func",
        id: *const c_char = "id",
        description: *const c_char,
        parameter_count: i32,
        parameters: *const c_void,
        error_count: i32,
        errors: *const c_void = "errors",
    }

    MonitorUsage = "jvmtiMonitorUsage" {
        owner: *mut c_void = "owner",
        counts: [i32; 2],
        waiters: *mut usize = "waiters",
        notify_waiter_count: i32,
        notify_waiters: *mut usize = "notify_waiters",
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

c_abi::c_constants! {
    CONSTANTS;
    VERSION_11: i32 = 0x300B_0000 as "JVMTI_VERSION_11";
    ENABLE: i32 = 1 as "JVMTI_ENABLE";

    SET_EVENT_NOTIFICATION_MODE: usize = 1 as "offsetof(jvmtiInterface_1, SetEventNotificationMode) / 8";
    GET_ALL_THREADS: usize = 3 as "offsetof(jvmtiInterface_1, GetAllThreads) / 8";
    GET_TOP_THREAD_GROUPS: usize = 12 as "offsetof(jvmtiInterface_1, GetTopThreadGroups) / 8";
    GET_THREAD_STATE: usize = 16 as "offsetof(jvmtiInterface_1, GetThreadState) / 8";
    GET_CURRENT_THREAD: usize = 17 as "offsetof(jvmtiInterface_1, GetCurrentThread) / 8";
    ALLOCATE: usize = 45 as "offsetof(jvmtiInterface_1, Allocate) / 8";
    DEALLOCATE: usize = 46 as "offsetof(jvmtiInterface_1, Deallocate) / 8";
    GET_CLASS_SIGNATURE: usize = 47 as "offsetof(jvmtiInterface_1, GetClassSignature) / 8";
    GET_SOURCE_FILE_NAME: usize = 49 as "offsetof(jvmtiInterface_1, GetSourceFileName) / 8";
    GET_CLASS_LOADER: usize = 56 as "offsetof(jvmtiInterface_1, GetClassLoader) / 8";
    GET_LOADED_CLASSES: usize = 77 as "offsetof(jvmtiInterface_1, GetLoadedClasses) / 8";
    GET_METHOD_NAME: usize = 63 as "offsetof(jvmtiInterface_1, GetMethodName) / 8";
    GET_METHOD_DECLARING_CLASS: usize = 64 as "offsetof(jvmtiInterface_1, GetMethodDeclaringClass) / 8";
    GET_LINE_NUMBER_TABLE: usize = 69 as "offsetof(jvmtiInterface_1, GetLineNumberTable) / 8";
    GET_STACK_TRACE: usize = 103 as "offsetof(jvmtiInterface_1, GetStackTrace) / 8";
    SET_EVENT_CALLBACKS: usize = 121 as "offsetof(jvmtiInterface_1, SetEventCallbacks) / 8";
    GET_EXTENSION_EVENTS: usize = 124 as "offsetof(jvmtiInterface_1, GetExtensionEvents) / 8";
    SET_EXTENSION_EVENT_CALLBACK: usize = 125 as "offsetof(jvmtiInterface_1, SetExtensionEventCallback) / 8";
    GET_OBJECT_MONITOR_USAGE: usize = 58 as "offsetof(jvmtiInterface_1, GetObjectMonitorUsage) / 8";
    GET_VERSION_NUMBER: usize = 87 as "offsetof(jvmtiInterface_1, GetVersionNumber) / 8";
    GET_EXTENSION_FUNCTIONS: usize = 123 as "offsetof(jvmtiInterface_1, GetExtensionFunctions) / 8";
    GET_SYSTEM_PROPERTY: usize = 130 as "offsetof(jvmtiInterface_1, GetSystemProperty) / 8";
    IS_MODIFIABLE_CLASS: usize = 44 as "offsetof(jvmtiInterface_1, IsModifiableClass) / 8";
    GET_CONSTANT_POOL: usize = 145 as "offsetof(jvmtiInterface_1, GetConstantPool) / 8";
    GET_THREAD_CPU_TIME: usize = 136 as "offsetof(jvmtiInterface_1, GetThreadCpuTime) / 8";
    RETRANSFORM_CLASSES: usize = 151 as "offsetof(jvmtiInterface_1, RetransformClasses) / 8";
    ADD_CAPABILITIES: usize = 141 as "offsetof(jvmtiInterface_1, AddCapabilities) / 8";

    FIRST_EVENT: i32 = 50 as "JVMTI_MIN_EVENT_TYPE_VAL";
    VM_DEATH: i32 = 51 as "JVMTI_EVENT_VM_DEATH";
    THREAD_START: i32 = 52 as "JVMTI_EVENT_THREAD_START";
    THREAD_END: i32 = 53 as "JVMTI_EVENT_THREAD_END";
    CLASS_FILE_LOAD_HOOK: i32 = 54 as "JVMTI_EVENT_CLASS_FILE_LOAD_HOOK";
    NATIVE_METHOD_BIND: i32 = 67 as "JVMTI_EVENT_NATIVE_METHOD_BIND";
    MONITOR_CONTENDED_ENTER: i32 = 75 as "JVMTI_EVENT_MONITOR_CONTENDED_ENTER";
    GARBAGE_COLLECTION_START: i32 = 81 as "JVMTI_EVENT_GARBAGE_COLLECTION_START";
    GARBAGE_COLLECTION_FINISH: i32 = 82 as "JVMTI_EVENT_GARBAGE_COLLECTION_FINISH";
    VIRTUAL_THREAD_END: i32 = 88 as "JVMTI_EVENT_VIRTUAL_THREAD_END";
    EVENT_SLOTS: usize = 39 as "offsetof(jvmtiEventCallbacks, VirtualThreadEnd) / 8 + 1";
    CAPABILITY_BYTES: usize = 16 as "sizeof(jvmtiCapabilities)";
    VERSION_MASK_MAJOR: u32 = 0x0FFF_0000 as "JVMTI_VERSION_MASK_MAJOR";

    STATE_ALIVE: i32 = 0x1 as "JVMTI_THREAD_STATE_ALIVE";
    STATE_RUNNABLE: i32 = 0x4 as "JVMTI_THREAD_STATE_RUNNABLE";
    STATE_SLEEPING: i32 = 0x40 as "JVMTI_THREAD_STATE_SLEEPING";
    STATE_IN_OBJECT_WAIT: i32 = 0x100 as "JVMTI_THREAD_STATE_IN_OBJECT_WAIT";
    STATE_PARKED: i32 = 0x200 as "JVMTI_THREAD_STATE_PARKED";
    STATE_BLOCKED: i32 = 0x400 as "JVMTI_THREAD_STATE_BLOCKED_ON_MONITOR_ENTER";
    STATE_IN_NATIVE: i32 = 0x40_0000 as "JVMTI_THREAD_STATE_IN_NATIVE";
}

/// The location of a frame that runs a native method.
pub const NATIVE_LOCATION: i64 = -1;

/// Bits of `jvmtiCapabilities`.
pub const CAN_GET_MONITOR_INFO: u32 = 7;
pub const CAN_GET_SOURCE_FILE_NAME: u32 = 11;
pub const CAN_GET_LINE_NUMBERS: u32 = 12;
pub const CAN_GET_THREAD_CPU_TIME: u32 = 23;
pub const CAN_GENERATE_MONITOR_EVENTS: u32 = 28;
pub const CAN_GENERATE_NATIVE_METHOD_BIND_EVENTS: u32 = 30;
pub const CAN_GENERATE_GARBAGE_COLLECTION_EVENTS: u32 = 31;
pub const CAN_GET_CONSTANT_POOL: u32 = 35;
pub const CAN_RETRANSFORM_CLASSES: u32 = 37;
pub const CAN_SUPPORT_VIRTUAL_THREADS: u32 = 44;
