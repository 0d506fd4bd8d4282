//! The few JNI calls that we need. None of them runs Java code or leaves an exception pending,
//! except that allocating can leave an `OutOfMemoryError` for the caller.

use std::ffi::{CStr, c_void};
use std::ptr::null_mut;

use jni_sys::{JNIEnv, JNINativeMethod, JavaVM, jclass, jfieldID, jintArray, jobject, jobjectArray, jsize};

/// A thread's `JNIEnv`. Values come only from the JVM, as arguments of the functions that it calls.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Env(*mut JNIEnv);

/// A reference from the JVM, of the Java type that the function's signature gives it. It may be null.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Object(pub jobject);

/// A field of `java.lang.Thread`.
#[derive(Clone, Copy)]
pub struct ThreadField(usize);

macro_rules! jni {
    ($env:ident.$function:ident($($argument:expr),*)) => {
        ((**$env.0).v1_2.$function)($env.0, $($argument),*)
    };
}

impl Env {
    pub fn java_vm(self) -> *mut JavaVM {
        let mut vm = null_mut();
        // SAFETY: the JVM writes one pointer.
        unsafe { jni!(self.GetJavaVM(&mut vm)) };
        vm
    }

    /// For a local reference made under a native call that is not ours, and may run for long.
    pub fn release(self, object: Object) {
        // SAFETY: it is this thread's, or null.
        unsafe { jni!(self.DeleteLocalRef(object.0)) };
    }

    /// Clears the exception that goes with a null result.
    fn checked<T>(self, result: *mut T) -> Option<*mut T> {
        if result.is_null() {
            // SAFETY: no arguments.
            unsafe { jni!(self.ExceptionClear()) };
        }
        Some(result).filter(|result| !result.is_null())
    }

    /// At most `limit` UTF-16 units of a `String`. Half of a surrogate pair becomes U+FFFD.
    pub fn string(self, string: Object, limit: usize) -> Option<String> {
        if string.0.is_null() {
            return None;
        }
        // SAFETY: it is a String, and the region is inside it and the size of the vector.
        let units = unsafe {
            let mut units = vec![0; limit.min(jni!(self.GetStringLength(string.0)) as usize)];
            jni!(self.GetStringRegion(string.0, 0, units.len() as jsize, units.as_mut_ptr()));
            units
        };
        Some(String::from_utf16_lossy(&units))
    }

    pub fn ints(self, array: Object) -> Vec<u32> {
        if array.0.is_null() {
            return Vec::new();
        }
        // SAFETY: it is an int[], and the vector has its length.
        unsafe {
            let mut values = vec![0u32; jni!(self.GetArrayLength(array.0)) as usize];
            jni!(self.GetIntArrayRegion(array.0, 0, values.len() as jsize, values.as_mut_ptr().cast()));
            values
        }
    }

    pub fn new_ints(self, values: &[u32]) -> Option<jintArray> {
        // SAFETY: the new array has the slice's length.
        unsafe {
            let array = self.checked(jni!(self.NewIntArray(values.len() as jsize)))?;
            jni!(self.SetIntArrayRegion(array, 0, values.len() as jsize, values.as_ptr().cast()));
            Some(array)
        }
    }

    pub fn new_strings(self, values: &[String]) -> Option<jobjectArray> {
        // SAFETY: each index is inside the new array, and each pointer comes with its length.
        unsafe {
            let class = self.checked(jni!(self.FindClass(c"java/lang/String".as_ptr())))?;
            let array = self.checked(jni!(self.NewObjectArray(values.len() as jsize, class, null_mut())))?;
            for (index, value) in values.iter().enumerate() {
                let units: Vec<u16> = value.encode_utf16().collect();
                let string = self.checked(jni!(self.NewString(units.as_ptr(), units.len() as jsize)))?;
                jni!(self.SetObjectArrayElement(array, index as jsize, string));
                jni!(self.DeleteLocalRef(string));
            }
            Some(array)
        }
    }

    /// Defines a class in the bootstrap loader. Unlike appending to its class path, this keeps class data sharing on.
    pub fn define_bootstrap_class(self, name: &CStr, class_file: Object) -> Option<jclass> {
        // SAFETY: `class_file` is a byte[], and the vector has its length.
        unsafe {
            let len = jni!(self.GetArrayLength(self.checked(class_file.0)?));
            let mut bytes = vec![0; len as usize];
            jni!(self.GetByteArrayRegion(class_file.0, 0, len, bytes.as_mut_ptr()));
            self.checked(jni!(self.DefineClass(name.as_ptr(), null_mut(), bytes.as_ptr(), len)))
        }
    }

    /// # Safety
    /// `function` has the given JNI signature.
    pub unsafe fn register(self, class: jclass, name: &CStr, signature: &CStr, function: *mut c_void) -> bool {
        let method = JNINativeMethod {
            name: name.as_ptr().cast_mut(),
            signature: signature.as_ptr().cast_mut(),
            fnPtr: function,
        };
        // SAFETY: the caller's promise. The JVM doesn't write through these pointers.
        let registered = unsafe { jni!(self.RegisterNatives(class, &method, 1)) } == 0;
        self.checked(if registered { class } else { null_mut() }).is_some()
    }

    pub fn thread_field(self, name: &CStr, signature: &CStr) -> Option<ThreadField> {
        // SAFETY: the arguments are C strings.
        unsafe {
            let class = self.checked(jni!(self.FindClass(c"java/lang/Thread".as_ptr())))?;
            let field = self.checked(jni!(self.GetFieldID(class, name.as_ptr(), signature.as_ptr())))?;
            Some(ThreadField(field as usize))
        }
    }

    /// # Safety
    /// `thread` is a `Thread`, and the field is a `long`.
    pub unsafe fn long_field(self, thread: Object, field: ThreadField) -> i64 {
        // SAFETY: the caller's promise.
        unsafe { jni!(self.GetLongField(thread.0, field.0 as jfieldID)) }
    }

    /// # Safety
    /// `thread` is a `Thread`, and the field is a reference.
    pub unsafe fn object_field(self, thread: Object, field: ThreadField) -> Object {
        // SAFETY: the caller's promise.
        Object(unsafe { jni!(self.GetObjectField(thread.0, field.0 as jfieldID)) })
    }
}
