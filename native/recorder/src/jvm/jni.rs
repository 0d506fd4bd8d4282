//! The few JNI calls that we need. None of them leaves an exception pending,
//! except that allocating can leave an `OutOfMemoryError` for the caller.

use std::ffi::{CStr, c_void};
use std::ptr::null_mut;

use jni_sys::{
    JNIEnv, JNINativeMethod, JavaVM, jclass, jfieldID, jintArray, jmethodID, jobject, jobjectArray, jsize, jvalue,
};

/// A thread's `JNIEnv`. Values come only from the JVM, as arguments of the functions that it calls.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Env(*mut JNIEnv);

/// A reference from the JVM, of the Java type that the function's signature gives it. It may be null.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Object(pub jobject);

impl From<Object> for jvalue {
    fn from(object: Object) -> Self {
        Self { l: object.0 }
    }
}

impl Object {
    pub const NULL: Self = Self(null_mut());

    pub fn non_null(self) -> Option<Self> {
        (!self.0.is_null()).then_some(self)
    }
}

/// A field of a class that is never unloaded.
#[derive(Clone, Copy)]
pub struct Field(usize);

/// A method of a class that is never unloaded.
#[derive(Clone, Copy)]
pub struct Method(usize);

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

    /// Frees the local references that `body` makes, for a thread that never returns to Java.
    pub fn with_local_frame<R>(self, body: impl FnOnce() -> R) -> Option<R> {
        // JVMTI may return one for each thread, and `-Xcheck:jni` warns past this. HotSpot reserves nothing for it.
        const EXPECTED: i32 = 65_536;
        // SAFETY: no pointers, and only a frame that was pushed is popped.
        unsafe {
            if jni!(self.PushLocalFrame(EXPECTED)) != 0 {
                self.clear_exception();
                return None;
            }
            let result = body();
            jni!(self.PopLocalFrame(null_mut()));
            Some(result)
        }
    }

    /// Returns whether there was one.
    pub fn clear_exception(self) -> bool {
        // SAFETY: no arguments.
        unsafe {
            let pending = jni!(self.ExceptionCheck());
            jni!(self.ExceptionClear());
            pending
        }
    }

    pub fn new_local(self, object: Object) -> Option<Object> {
        // SAFETY: it takes any reference.
        Object(unsafe { jni!(self.NewLocalRef(object.0)) }).non_null()
    }

    pub fn new_global(self, object: Object, weak: bool) -> Option<Object> {
        // SAFETY: they take any reference.
        let global =
            unsafe { if weak { jni!(self.NewWeakGlobalRef(object.0)) } else { jni!(self.NewGlobalRef(object.0)) } };
        self.checked(global).map(Object)
    }

    /// # Safety
    /// `global` is from [`Self::new_global`] with the same `weak`, and is not used again.
    pub unsafe fn delete_global(self, global: Object, weak: bool) {
        // SAFETY: the caller's promise.
        unsafe { if weak { jni!(self.DeleteWeakGlobalRef(global.0)) } else { jni!(self.DeleteGlobalRef(global.0)) } }
    }

    pub fn class_of(self, object: Object) -> Option<Object> {
        // SAFETY: it is not null.
        object.non_null().map(|object| Object(unsafe { jni!(self.GetObjectClass(object.0)) }))
    }

    pub fn is_same(self, one: Object, other: Object) -> bool {
        // SAFETY: it takes any references.
        unsafe { jni!(self.IsSameObject(one.0, other.0)) }
    }

    pub fn is_instance(self, object: Object, class: Object) -> bool {
        // SAFETY: `class` is a Class.
        !object.0.is_null() && unsafe { jni!(self.IsInstanceOf(object.0, class.0)) }
    }

    /// Both are classes. A class is a subtype of itself.
    pub fn is_subtype(self, class: Object, supertype: Object) -> bool {
        // SAFETY: they are classes.
        unsafe { jni!(self.IsAssignableFrom(class.0, supertype.0)) }
    }

    pub fn superclass(self, class: Object) -> Option<Object> {
        // SAFETY: it is a Class.
        Object(unsafe { jni!(self.GetSuperclass(class.0)) }).non_null()
    }

    pub fn new_string(self, text: &str) -> Option<Object> {
        let units: Vec<u16> = text.encode_utf16().collect();
        // SAFETY: the pointer comes with its length.
        self.checked(unsafe { jni!(self.NewString(units.as_ptr(), units.len() as jsize)) }).map(Object)
    }

    /// From the JVM's variant of UTF-8.
    pub fn new_string_of(self, text: &CStr) -> Option<Object> {
        // SAFETY: it is a C string.
        self.checked(unsafe { jni!(self.NewStringUTF(text.as_ptr())) }).map(Object)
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

    pub fn bytes(self, array: Object) -> Option<Vec<u8>> {
        // SAFETY: it is a byte[], and the vector has its length.
        unsafe {
            let mut bytes = vec![0u8; jni!(self.GetArrayLength(array.non_null()?.0)) as usize];
            jni!(self.GetByteArrayRegion(array.0, 0, bytes.len() as jsize, bytes.as_mut_ptr().cast()));
            Some(bytes)
        }
    }

    pub fn new_bytes(self, bytes: &[u8]) -> Option<Object> {
        // SAFETY: the new array has the slice's length.
        unsafe {
            let array = self.checked(jni!(self.NewByteArray(bytes.len() as jsize)))?;
            jni!(self.SetByteArrayRegion(array, 0, bytes.len() as jsize, bytes.as_ptr().cast()));
            Some(Object(array))
        }
    }

    pub fn strings(self, array: Object, limit: usize) -> Vec<String> {
        let element = |index| {
            // SAFETY: the index is inside the array.
            let string = Object(unsafe { jni!(self.GetObjectArrayElement(array.0, index)) });
            self.string(string, limit).inspect(|_| self.release(string))
        };
        // SAFETY: it is a String[].
        (0..unsafe { jni!(self.GetArrayLength(array.0)) }).filter_map(element).collect()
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
                let string = self.new_string(value)?.0;
                jni!(self.SetObjectArrayElement(array, index as jsize, string));
                jni!(self.DeleteLocalRef(string));
            }
            Some(array)
        }
    }

    /// Defines a class in the bootstrap loader. Unlike appending to its class path, this keeps class data sharing on.
    pub fn define_bootstrap_class(self, name: &CStr, class_file: Object) -> Option<jclass> {
        let bytes = self.bytes(class_file)?;
        // SAFETY: the pointer comes with its length.
        self.checked(unsafe {
            jni!(self.DefineClass(name.as_ptr(), null_mut(), bytes.as_ptr().cast(), bytes.len() as jsize))
        })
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

    pub fn thread_field(self, name: &CStr, signature: &CStr) -> Option<Field> {
        let class = self.class(c"java/lang/Thread")?;
        let field = self.field(class, name, signature);
        self.release(class);
        field
    }

    pub fn class(self, name: &CStr) -> Option<Object> {
        // SAFETY: the name is a C string.
        self.checked(unsafe { jni!(self.FindClass(name.as_ptr())) }).map(Object)
    }

    pub fn field(self, class: Object, name: &CStr, signature: &CStr) -> Option<Field> {
        // SAFETY: `class` is a Class, and the rest are C strings.
        let field = unsafe { jni!(self.GetFieldID(class.0, name.as_ptr(), signature.as_ptr())) };
        Some(Field(self.checked(field)? as usize))
    }

    pub fn static_field(self, class: Object, name: &CStr, signature: &CStr) -> Option<Field> {
        // SAFETY: as for `field`.
        let field = unsafe { jni!(self.GetStaticFieldID(class.0, name.as_ptr(), signature.as_ptr())) };
        Some(Field(self.checked(field)? as usize))
    }

    /// # Safety
    /// The field is a static `boolean` of this class.
    pub unsafe fn set_static_boolean(self, class: Object, field: Field, value: bool) {
        // SAFETY: the caller's promise.
        unsafe { jni!(self.SetStaticBooleanField(class.0, field.0 as jfieldID, value)) }
    }

    pub fn method(self, class: Object, name: &CStr, signature: &CStr) -> Option<Method> {
        // SAFETY: `class` is a Class, and the rest are C strings.
        let method = unsafe { jni!(self.GetMethodID(class.0, name.as_ptr(), signature.as_ptr())) };
        Some(Method(self.checked(method)? as usize))
    }

    pub fn static_method(self, class: Object, name: &CStr, signature: &CStr) -> Option<Method> {
        // SAFETY: as for `method`.
        let method = unsafe { jni!(self.GetStaticMethodID(class.0, name.as_ptr(), signature.as_ptr())) };
        Some(Method(self.checked(method)? as usize))
    }

    /// `None` if it threw.
    ///
    /// # Safety
    /// The method is the object's, takes these arguments, and returns a reference.
    pub unsafe fn call(self, object: Object, method: Method, arguments: &[jvalue]) -> Option<Object> {
        // SAFETY: the caller's promise.
        let result = unsafe { jni!(self.CallObjectMethodA(object.0, method.0 as jmethodID, arguments.as_ptr())) };
        (!self.clear_exception()).then_some(Object(result))
    }

    /// # Safety
    /// The method is the object's, takes no arguments, and returns a `boolean`.
    pub unsafe fn call_predicate(self, object: Object, method: Method) -> Option<bool> {
        // SAFETY: the caller's promise.
        let result = unsafe { jni!(self.CallBooleanMethodA(object.0, method.0 as jmethodID, [].as_ptr())) };
        (!self.clear_exception()).then_some(result)
    }

    /// # Safety
    /// As for [`Self::call`].
    pub unsafe fn call_static(self, class: Object, method: Method, arguments: &[jvalue]) -> Option<Object> {
        // SAFETY: the caller's promise.
        let result = unsafe { jni!(self.CallStaticObjectMethodA(class.0, method.0 as jmethodID, arguments.as_ptr())) };
        (!self.clear_exception()).then_some(Object(result))
    }

    /// # Safety
    /// `thread` is a `Thread`, and the field is a `long`.
    pub unsafe fn long_field(self, thread: Object, field: Field) -> i64 {
        // SAFETY: the caller's promise.
        unsafe { jni!(self.GetLongField(thread.0, field.0 as jfieldID)) }
    }

    /// # Safety
    /// `object` is of the field's class, and the field is a reference.
    pub unsafe fn object_field(self, object: Object, field: Field) -> Object {
        // SAFETY: the caller's promise.
        Object(unsafe { jni!(self.GetObjectField(object.0, field.0 as jfieldID)) })
    }
}
