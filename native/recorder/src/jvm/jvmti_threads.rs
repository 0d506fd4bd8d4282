//! JVMTI's calls about other threads, for the sampler.

use std::ffi::{CStr, c_void};
use std::mem::{transmute, zeroed};
use std::ptr::null_mut;

use gpuprof_format::record::ThreadState;

use super::jni::Object;
use super::jvmti::{Jvmti, jvmti};
use super::jvmti_abi as abi;

/// HotSpot's extension that gives the virtual thread on a carrier.
pub type GetVirtualThread = unsafe extern "C" fn(Jvmti, ...) -> i32;

/// A thread may have several of these bits, and the first counts.
const STATES: [(i32, ThreadState); 6] = [
    (abi::STATE_BLOCKED, ThreadState::Blocked),
    (abi::STATE_SLEEPING, ThreadState::Sleeping),
    (abi::STATE_PARKED, ThreadState::Parked),
    (abi::STATE_IN_OBJECT_WAIT, ThreadState::Waiting),
    (abi::STATE_IN_NATIVE, ThreadState::InNative),
    (abi::STATE_RUNNABLE, ThreadState::InJava),
];

impl Jvmti {
    /// The JDK's, such as 17.
    pub fn release(self) -> u32 {
        let mut version = 0;
        // SAFETY: the JVM writes one number.
        let _ = unsafe { jvmti!(self[abi::GET_VERSION_NUMBER](&mut version => *mut u32)) };
        (version & abi::VERSION_MASK_MAJOR) >> abi::VERSION_MASK_MAJOR.trailing_zeros()
    }

    pub fn allow_cpu_times(self) -> bool {
        self.add_capability(abi::CAN_GET_THREAD_CPU_TIME)
    }

    /// In nanoseconds.
    pub fn cpu_time(self, thread: Object) -> Option<u64> {
        let mut time = 0;
        // SAFETY: the JVM checks the thread, and writes one number.
        unsafe { jvmti!(self[abi::GET_THREAD_CPU_TIME](thread => Object, &mut time => *mut u64)) }.then_some(time)
    }

    /// A local reference.
    pub fn top_thread_group(self) -> Option<Object> {
        let (mut count, mut groups) = (0, null_mut());
        // SAFETY: the JVM returns an array of that length.
        unsafe {
            let _ = jvmti!(self[abi::GET_TOP_THREAD_GROUPS](&mut count => *mut i32, &mut groups => *mut *mut Object));
            self.take_array(groups, count as usize).first().copied()
        }
    }

    /// `None` unless it is alive.
    pub fn thread_state(self, thread: Object) -> Option<ThreadState> {
        let mut bits = 0;
        // SAFETY: the JVM checks the thread, and writes one number.
        let answered = unsafe { jvmti!(self[abi::GET_THREAD_STATE](thread => Object, &mut bits => *mut i32)) };
        let state = STATES.iter().find(|&&(bit, _)| bits & bit != 0).map_or(ThreadState::Unknown, |&(_, state)| state);
        (answered && bits & abi::STATE_ALIVE != 0).then_some(state)
    }

    /// Takes a safepoint, and leaves local references to the waiters too.
    pub fn monitor_owner(self, object: Object) -> Option<Object> {
        // SAFETY: the JVM fills the struct, whose arrays are ours to free.
        unsafe {
            let mut usage: abi::MonitorUsage = zeroed();
            let answered =
                jvmti!(self[abi::GET_OBJECT_MONITOR_USAGE](object => Object, &mut usage => *mut abi::MonitorUsage));
            answered.then(|| {
                self.take_array(usage.waiters, 0);
                self.take_array(usage.notify_waiters, 0);
                Object(usage.owner.cast()).non_null()
            })?
        }
    }

    pub fn find_get_virtual_thread(self) -> Option<GetVirtualThread> {
        let (mut count, mut all) = (0, std::ptr::null());
        // SAFETY: the JVM returns `count` functions with C strings as ids. Their few hundred bytes are never freed.
        unsafe {
            let _ = jvmti!(self[abi::GET_EXTENSION_FUNCTIONS](
                &mut count => *mut i32, &mut all => *mut *const abi::ExtensionFunction
            ));
            let mut all = (0..count as usize).map(|index| &*all.add(index));
            let found = all.find(|it| CStr::from_ptr(it.id) == c"com.sun.hotspot.functions.GetVirtualThread")?;
            Some(transmute::<*const c_void, GetVirtualThread>(found.function))
        }
    }

    /// A local reference.
    pub fn virtual_thread_on(self, carrier: Object, get: GetVirtualThread) -> Option<Object> {
        let mut mounted = Object(null_mut());
        // SAFETY: the JVM checks the thread, and writes one reference.
        (unsafe { get(self, carrier.0, &raw mut mounted) } == 0).then_some(mounted)?.non_null()
    }
}
