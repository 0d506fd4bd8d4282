//! The JVM itself, for code that it did not call.

use std::ffi::{CStr, c_void};
use std::ptr::null_mut;

use jni_sys::{JNI_VERSION_1_8, JavaVM, JavaVMAttachArgs};

use super::jni::Env;
use super::reference::Reference;

/// Any thread may use it.
#[derive(Clone, Copy)]
pub struct Vm(usize);

impl Vm {
    pub fn new(env: Env) -> Self {
        Self(env.java_vm() as usize)
    }

    fn raw(self) -> *mut JavaVM {
        self.0 as _
    }

    /// `None` on a thread that is not Java's.
    pub fn env(self) -> Option<Env> {
        let mut env = null_mut();
        // SAFETY: the JVM writes this thread's `JNIEnv`, which is all that an `Env` is.
        unsafe {
            let status = ((**self.raw()).v1_2.GetEnv)(self.raw(), &mut env, JNI_VERSION_1_8);
            (status == 0).then(|| std::mem::transmute::<*mut c_void, Env>(env))
        }
    }

    /// Makes the calling thread, which must be one of ours, a daemon of Java's for the time of `body`.
    pub fn attached<R>(self, name: &CStr, group: Option<&Reference>, body: impl FnOnce(Env) -> Option<R>) -> Option<R> {
        let group = group.map_or(null_mut(), |group| group.get().0);
        let mut arguments = JavaVMAttachArgs { version: JNI_VERSION_1_8, name: name.as_ptr().cast_mut(), group };
        // SAFETY: the JVM writes one pointer, and only reads the arguments.
        unsafe {
            ((**self.raw()).v1_4.AttachCurrentThreadAsDaemon)(self.raw(), &mut null_mut(), (&raw mut arguments).cast())
        };
        let result = body(self.env()?);
        // SAFETY: the thread has no Java frame.
        unsafe { ((**self.raw()).v1_2.DetachCurrentThread)(self.raw()) };
        result
    }
}
