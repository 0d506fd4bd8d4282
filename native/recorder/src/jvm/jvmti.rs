//! JVMTI behind checked calls. Each returns whether it worked.

use std::ffi::{CStr, c_char, c_void};
use std::mem::{MaybeUninit, transmute};
use std::ptr::null_mut;

use jni_sys::jobject;

use super::jni::{Env, Object};
use super::jvmti_abi as abi;

/// A JVMTI environment, which any thread may use.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Jvmti(usize);

/// The start of every event's signature that we handle; some have more arguments, which we ignore.
pub type Handler = extern "C" fn(Jvmti, Env, Object);
pub type MonitorHandler = extern "C" fn(Jvmti, Env, Object, Object);
pub type CollectorHandler = extern "C" fn(Jvmti);
pub type ClassHandler =
    unsafe extern "C" fn(Jvmti, Env, Object, Object, *const c_char, Object, i32, *const u8, *mut i32, *mut *mut u8);

/// The handler of each event.
#[derive(Default)]
pub struct Handlers<'a> {
    pub of_threads: &'a [(i32, Handler)],
    pub of_monitors: &'a [(i32, MonitorHandler)],
    pub of_collector: &'a [(i32, CollectorHandler)],
    pub of_classes: &'a [(i32, ClassHandler)],
}

/// Where the JVM writes a string.
type Text = *mut *mut c_char;

/// Calls the function at a place in the table, with the given argument types.
macro_rules! jvmti {
    ($jvmti:ident[$place:expr]($($argument:expr => $type:ty),*)) => {
        transmute::<*const c_void, unsafe extern "C" fn(Jvmti, $($type),*) -> i32>($jvmti.function($place))(
            $jvmti, $($argument),*
        ) == 0
    };
}
pub(super) use jvmti;

impl Jvmti {
    pub fn new(env: Env) -> Option<Self> {
        let (vm, mut jvmti) = (env.java_vm(), null_mut());
        // SAFETY: `vm` is the JVM's, and it writes one pointer.
        let status = unsafe { ((**vm).v1_2.GetEnv)(vm, &mut jvmti, abi::VERSION_11) };
        (status == 0).then_some(Self(jvmti as usize))
    }

    pub(super) fn function(self, place: usize) -> *const c_void {
        // SAFETY: an environment points at its table of functions, and our places are all in version 11's.
        unsafe { *(*(self.0 as *const *const *const c_void)).add(place) }
    }

    pub fn add_capability(self, bit: u32) -> bool {
        let wanted = 1u128 << bit;
        // SAFETY: on little-endian machines the struct of bit fields is this number.
        unsafe { jvmti!(self[abi::ADD_CAPABILITIES](&wanted => &u128)) }
    }

    pub fn current_thread(self) -> Option<Object> {
        let mut thread = null_mut();
        // SAFETY: the JVM writes one reference.
        unsafe { jvmti!(self[abi::GET_CURRENT_THREAD](&mut thread => *mut jobject)) }.then_some(Object(thread))
    }

    /// Each is a local reference.
    pub fn all_threads(self) -> Vec<Object> {
        let (mut count, mut threads) = (0, null_mut());
        // SAFETY: the JVM returns an array of that length.
        unsafe {
            let _ = jvmti!(self[abi::GET_ALL_THREADS](&mut count => *mut i32, &mut threads => *mut *mut Object));
            self.take_array(threads, count as usize)
        }
    }

    /// Innermost first. A null thread is the caller.
    pub fn stack_trace(
        self,
        thread: Object,
        room: &mut [MaybeUninit<abi::FrameInfo>],
    ) -> Option<&mut [abi::FrameInfo]> {
        let mut count = 0;
        // SAFETY: the JVM writes no more frames than there is room for.
        let taken = unsafe {
            jvmti!(self[abi::GET_STACK_TRACE](
                thread => Object, 0 => i32, room.len() as i32 => i32, room.as_mut_ptr().cast() => *mut abi::FrameInfo, &mut count => *mut i32
            ))
        };
        // SAFETY: it has written that many.
        taken.then(|| unsafe {
            std::slice::from_raw_parts_mut(room.as_mut_ptr().cast(), room.len().min(count as usize))
        })
    }

    /// A local reference.
    pub fn declaring_class(self, method: usize) -> Option<Object> {
        let mut class = null_mut();
        // SAFETY: the JVM checks the method, and writes one reference.
        unsafe { jvmti!(self[abi::GET_METHOD_DECLARING_CLASS](method => usize, &mut class => *mut jobject)) }
            .then_some(Object(class))
    }

    /// As in `com.acme.Model$Layer`.
    pub fn class_name(self, class: Object) -> Option<String> {
        // SAFETY: the JVM writes one string, and skips what is null.
        let signature = self.text(|text| unsafe {
            jvmti!(self[abi::GET_CLASS_SIGNATURE](class => Object, text => Text, null_mut() => Text))
        })?;
        Some(
            signature.strip_prefix('L').and_then(|name| name.strip_suffix(';')).unwrap_or(&signature).replace('/', "."),
        )
    }

    pub fn system_property(self, name: &CStr) -> Option<String> {
        // SAFETY: the JVM writes one string.
        self.text(|text| unsafe {
            jvmti!(self[abi::GET_SYSTEM_PROPERTY](name.as_ptr() => *const c_char, text => Text))
        })
    }

    pub fn source_file(self, class: Object) -> Option<String> {
        // SAFETY: the JVM writes one string.
        self.text(|text| unsafe { jvmti!(self[abi::GET_SOURCE_FILE_NAME](class => Object, text => Text)) })
    }

    pub fn method_name(self, method: usize) -> Option<String> {
        // SAFETY: the JVM checks the method, writes one string, and skips what is null.
        self.text(|text| unsafe {
            jvmti!(self[abi::GET_METHOD_NAME](method => usize, text => Text, null_mut() => Text, null_mut() => Text))
        })
    }

    pub fn line_number(self, frame: abi::FrameInfo) -> Option<u32> {
        let (mut count, mut table) = (0, null_mut());
        // SAFETY: the JVM checks the method, and returns an array of that length.
        let entries = unsafe {
            let _ = jvmti!(self[abi::GET_LINE_NUMBER_TABLE](
                frame.method => usize, &mut count => *mut i32, &mut table => *mut *mut abi::LineEntry
            ));
            self.take_array(table, count as usize)
        };
        Some(entries.iter().filter(|entry| entry.start <= frame.location).max_by_key(|entry| entry.start)?.line)
    }

    fn text(self, get: impl FnOnce(Text) -> bool) -> Option<String> {
        let mut text = null_mut();
        // SAFETY: a call that works leaves a C string of the JVM's.
        let bytes =
            get(&mut text).then(|| unsafe { self.take_array(text.cast(), CStr::from_ptr(text).count_bytes()) })?;
        Some(super::text::decode(&bytes))
    }

    /// # Safety
    /// `first` is null, or an array of at least `count` items that the JVM has allocated for us.
    pub(super) unsafe fn take_array<T: Copy>(self, first: *mut T, count: usize) -> Vec<T> {
        if first.is_null() {
            return Vec::new();
        }
        // SAFETY: the caller's promise.
        unsafe {
            let items = std::slice::from_raw_parts(first, count).to_vec();
            let _ = jvmti!(self[abi::DEALLOCATE](first.cast() => *mut c_void));
            items
        }
    }

    /// In memory that the JVM can free.
    pub fn allocate_copy(self, bytes: &[u8]) -> Option<*mut u8> {
        let mut copy = null_mut();
        // SAFETY: the JVM returns that many bytes, or null for none.
        unsafe {
            let _ = jvmti!(self[abi::ALLOCATE](bytes.len() as i64 => i64, &mut copy => *mut *mut u8));
            (!copy.is_null()).then(|| copy.copy_from(bytes.as_ptr(), bytes.len())).map(|()| copy)
        }
    }

    pub fn enable(self, event: i32) -> bool {
        type SetMode = unsafe extern "C" fn(Jvmti, i32, i32, jobject, ...) -> i32;
        // SAFETY: the signature is the header's. A null thread means all of them.
        unsafe {
            let set_mode = transmute::<*const c_void, SetMode>(self.function(abi::SET_EVENT_NOTIFICATION_MODE));
            set_mode(self, abi::ENABLE, event, null_mut()) == 0
        }
    }

    pub fn set_handlers(self, handlers: Handlers<'_>) -> bool {
        let mut table = [std::ptr::null(); abi::EVENT_SLOTS];
        let mut set = |event, handler| table[(event - abi::FIRST_EVENT) as usize] = handler;
        handlers.of_threads.iter().for_each(|&(event, handler)| set(event, handler as *const c_void));
        handlers.of_monitors.iter().for_each(|&(event, handler)| set(event, handler as *const c_void));
        handlers.of_collector.iter().for_each(|&(event, handler)| set(event, handler as *const c_void));
        handlers.of_classes.iter().for_each(|&(event, handler)| set(event, handler as *const c_void));
        // SAFETY: the struct is an array of function pointers, and an older JVM copies only those that it knows.
        unsafe {
            jvmti!(self[abi::SET_EVENT_CALLBACKS](table.as_ptr() => *const *const c_void, size_of_val(&table) as i32 => i32))
        }
    }

    /// Handles and enables one of the JVM's own events, whose arguments must be a `JNIEnv` and a thread.
    pub fn handle_extension(self, id: &CStr, handler: Handler) -> bool {
        let (mut count, mut events) = (0, std::ptr::null());
        // SAFETY: the JVM returns `count` events with C strings as ids. Their few hundred bytes are never freed.
        unsafe {
            jvmti!(self[abi::GET_EXTENSION_EVENTS](&mut count => *mut i32, &mut events => *mut *const abi::ExtensionEvent))
                && (0..count as usize).map(|index| &*events.add(index)).any(|event| {
                    CStr::from_ptr(event.id) == id
                        && jvmti!(self[abi::SET_EXTENSION_EVENT_CALLBACK](event.index => i32, handler => Handler))
                        && self.enable(event.index)
                })
        }
    }
}
