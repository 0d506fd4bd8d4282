//! JVMTI's calls about classes that are loaded already.

use std::ffi::c_void;
use std::mem::transmute;
use std::ptr::null_mut;

use jni_sys::jobject;

use super::jni::Object;
use super::jvmti::{Jvmti, jvmti};
use super::jvmti_abi as abi;

impl Jvmti {
    /// All but the bootstrap loader's. It leaves a local reference for each class.
    pub fn loaded_classes(self) -> Vec<Object> {
        let (mut count, mut classes, mut loader) = (0, null_mut(), null_mut());
        // SAFETY: the JVM returns an array of that length, and then writes one reference at a time.
        unsafe {
            let _ = jvmti!(self[abi::GET_LOADED_CLASSES](&mut count => *mut i32, &mut classes => *mut *mut Object));
            let has_loader = |&class: &Object| {
                jvmti!(self[abi::GET_CLASS_LOADER](class => Object, &mut loader => *mut jobject)) && !loader.is_null()
            };
            self.take_array(classes, count as usize).into_iter().filter(has_loader).collect()
        }
    }

    /// Arrays and hidden classes, such as lambdas, are not.
    pub fn is_modifiable(self, class: Object) -> bool {
        let mut answer = 0;
        // SAFETY: the JVM writes one byte.
        let asked = unsafe { jvmti!(self[abi::IS_MODIFIABLE_CLASS](class => Object, &mut answer => *mut u8)) };
        asked && answer != 0
    }

    /// As in a class file. Empty if the JVM won't tell.
    pub fn constant_pool(self, class: Object) -> Vec<u8> {
        let (mut entries, mut length, mut bytes) = (0, 0, null_mut());
        // SAFETY: the JVM returns an array of that length.
        unsafe {
            let _ = jvmti!(self[abi::GET_CONSTANT_POOL](
                class => Object, &mut entries => *mut i32, &mut length => *mut i32, &mut bytes => *mut *mut u8
            ));
            self.take_array(bytes, length as usize)
        }
    }

    /// All of them in one pause, or none.
    pub fn retransform(self, classes: &[Object]) -> bool {
        // SAFETY: the pointer comes with its length.
        unsafe {
            jvmti!(self[abi::RETRANSFORM_CLASSES](classes.len() as i32 => i32, classes.as_ptr() => *const Object))
        }
    }
}
