//! What the JVM tells us unasked: threads, virtual threads, native libraries and its own death.

use std::sync::OnceLock;

use gpuprof_format::record::MAX_TEXT;

use super::jni::{Env, Object, ThreadField};
use super::jvmti::Jvmti;
use super::jvmti_abi as abi;
use super::vm::Vm;
use crate::exit;
use crate::session::Session;
use crate::sources;
use crate::thread::{self, virtual_threads};

/// `Thread`'s fields are read directly: JVMTI's own functions for them hold up every virtual thread.
pub struct Jvm {
    pub vm: Vm,
    pub jvmti: Jvmti,
    thread_name: ThreadField,
    thread_id: ThreadField,
}

static JVM: OnceLock<Jvm> = OnceLock::new();

pub fn jvm() -> Option<&'static Jvm> {
    JVM.get()
}

pub fn subscribe(env: Env, session: &Session) {
    let connect = || {
        Some(Jvm {
            vm: Vm::new(env),
            jvmti: Jvmti::new(env)?,
            thread_name: env.thread_field(c"name", c"Ljava/lang/String;")?,
            thread_id: env.thread_field(c"tid", c"J")?,
        })
    };
    let Some(jvm) = connect() else {
        return session
            .notice("this JVM's tool interface differs from HotSpot's, so threads have their system names, and nothing has a Java stack".into());
    };
    let jvmti = JVM.get_or_init(|| jvm).jvmti;
    jvmti.set_handlers(&[
        (abi::VM_DEATH, on_death),
        (abi::THREAD_START, on_thread_start),
        (abi::NATIVE_METHOD_BIND, on_native_method_bind),
        (abi::VIRTUAL_THREAD_END, on_virtual_thread_end),
    ]);
    for bit in [abi::CAN_GENERATE_NATIVE_METHOD_BIND_EVENTS, abi::CAN_GET_SOURCE_FILE_NAME, abi::CAN_GET_LINE_NUMBERS] {
        jvmti.add_capability(bit);
    }
    for event in [abi::VM_DEATH, abi::THREAD_START, abi::NATIVE_METHOD_BIND] {
        jvmti.enable(event);
    }
    // A JVM without virtual threads either refuses the capability or ignores it, and then refuses the event.
    if jvmti.add_capability(abi::CAN_SUPPORT_VIRTUAL_THREADS) && jvmti.enable(abi::VIRTUAL_THREAD_END) {
        let followed = jvmti.handle_extension(c"com.sun.hotspot.events.VirtualThreadUnmount", on_unmount)
            && jvmti.handle_extension(c"com.sun.hotspot.events.VirtualThreadMount", on_mount);
        if !followed {
            session.notice(
                "this JVM doesn't report virtual threads' moves, so their regions may get the wrong GPU work".into(),
            );
        }
    }
    thread::with(|thread| thread.started_as(current_thread_name(env)));
}

pub fn current_thread_name(env: Env) -> Option<String> {
    let jvm = JVM.get()?;
    // SAFETY: JVMTI returned a Thread, and the field was looked up as a String.
    env.string(unsafe { env.object_field(jvm.jvmti.current_thread()?, jvm.thread_name) }, MAX_TEXT)
}

pub fn java_id(env: Env, thread: Object) -> Option<u64> {
    // SAFETY: our callers have a Thread from JVMTI, and the field was looked up as a long.
    Some(unsafe { env.long_field(thread, JVM.get()?.thread_id) } as u64)
}

/// This also runs on `Runtime.halt`, and after the program's shutdown hooks, which are thus recorded.
extern "C" fn on_death(_: Jvmti, _: Env, _: Object) {
    exit::close_recording();
}

extern "C" fn on_thread_start(_: Jvmti, env: Env, _: Object) {
    thread::with(|thread| thread.started_as(current_thread_name(env)));
}

/// Comes before the first call of each native method, and so between loading a library and using it.
extern "C" fn on_native_method_bind(_: Jvmti, _: Env, _: Object) {
    sources::look_for_libraries();
}

extern "C" fn on_mount(_: Jvmti, env: Env, thread: Object) {
    java_id(env, thread).inspect(|&id| virtual_threads::mounted(id));
}

extern "C" fn on_unmount(_: Jvmti, _: Env, _: Object) {
    virtual_threads::unmounted();
}

extern "C" fn on_virtual_thread_end(_: Jvmti, env: Env, thread: Object) {
    java_id(env, thread).inspect(|&id| virtual_threads::ended(id));
}
