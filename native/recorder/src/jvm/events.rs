//! What the JVM tells us unasked: threads, virtual threads, collections, native libraries and its own death.

use std::ffi::CStr;
use std::sync::OnceLock;

use gpuprof_format::record::MAX_TEXT;

use super::death;
use super::jni::{Env, Field, Object};
use super::jvmti::{Handlers, Jvmti};
use super::jvmti_abi as abi;
use super::jvmti_threads::GetVirtualThread;
use super::reference::Reference;
use super::vm::Vm;
use crate::session::Session;
use crate::sources;
use crate::sources::jvm::{older_threads, pauses};
use crate::thread::{self, virtual_threads};

/// `Thread`'s fields are read directly: JVMTI's own functions for them hold up every virtual thread.
pub struct Jvm {
    pub vm: Vm,
    pub jvmti: Jvmti,
    /// Our threads join it, so that a program that counts or joins those of its own group doesn't meet them.
    pub system_group: Option<Reference>,
    get_virtual_thread: Option<GetVirtualThread>,
    thread_name: Field,
    thread_id: Field,
}

impl Jvm {
    /// On any thread. One that is not Java's becomes a daemon of this name for the time of `body`.
    pub fn with_env<R>(&self, name: &CStr, body: impl FnOnce(Env) -> R) -> Option<R> {
        match self.vm.env() {
            Some(env) => Some(body(env)),
            None => self.vm.attached(name, self.system_group.as_ref(), |env| Some(body(env))),
        }
    }

    pub fn class_name_of(&self, env: Env, object: Object) -> Option<String> {
        self.jvmti.class_name(env.class_of(object)?)
    }

    /// The virtual thread that a carrier runs. The carrier's own stack and state say nothing of it.
    pub fn mounted_on(&self, carrier: Object) -> Option<Object> {
        self.jvmti.virtual_thread_on(carrier, self.get_virtual_thread?)
    }
}

static JVM: OnceLock<Jvm> = OnceLock::new();

pub fn current() -> Option<&'static Jvm> {
    JVM.get()
}

pub fn subscribe(env: Env, session: &Session) {
    let connect = || {
        let jvmti = Jvmti::new(env)?;
        Some(Jvm {
            vm: Vm::new(env),
            jvmti,
            system_group: jvmti.top_thread_group().and_then(|group| Reference::strong(env, group)),
            get_virtual_thread: jvmti.find_get_virtual_thread(),
            thread_name: env.thread_field(c"name", c"Ljava/lang/String;")?,
            thread_id: env.thread_field(c"tid", c"J")?,
        })
    };
    let Some(jvm) = connect() else {
        return session
            .notice("this JVM's tool interface differs from HotSpot's, so threads have their system names, and nothing has a Java stack".into());
    };
    let jvmti = JVM.get_or_init(|| jvm).jvmti;
    jvmti.set_handlers(Handlers {
        of_threads: &[
            (abi::VM_DEATH, on_death),
            (abi::THREAD_START, on_thread_start),
            (abi::THREAD_END, on_thread_end),
            (abi::NATIVE_METHOD_BIND, on_native_method_bind),
            (abi::VIRTUAL_THREAD_END, on_virtual_thread_end),
        ],
        of_monitors: &[(abi::MONITOR_CONTENDED_ENTER, on_contended_monitor)],
        of_collector: &[
            (abi::GARBAGE_COLLECTION_START, on_collection_start),
            (abi::GARBAGE_COLLECTION_FINISH, on_collection_finish),
        ],
        ..Handlers::default()
    });
    for bit in [abi::CAN_GENERATE_NATIVE_METHOD_BIND_EVENTS, abi::CAN_GET_SOURCE_FILE_NAME, abi::CAN_GET_LINE_NUMBERS] {
        jvmti.add_capability(bit);
    }
    for event in [abi::VM_DEATH, abi::THREAD_START, abi::THREAD_END, abi::NATIVE_METHOD_BIND] {
        jvmti.enable(event);
    }
    if session.options.jvm {
        // Unlike those for a thread's own monitors, these capabilities leave compiled code as it is.
        for bit in
            [abi::CAN_GENERATE_GARBAGE_COLLECTION_EVENTS, abi::CAN_GENERATE_MONITOR_EVENTS, abi::CAN_GET_MONITOR_INFO]
        {
            jvmti.add_capability(bit);
        }
        for event in [abi::MONITOR_CONTENDED_ENTER, abi::GARBAGE_COLLECTION_START, abi::GARBAGE_COLLECTION_FINISH] {
            jvmti.enable(event);
        }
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
    jvmti.current_thread().inspect(|&main| on_thread_start(jvmti, env, main));
}

pub fn current_thread_name(env: Env) -> Option<String> {
    thread_name(env, JVM.get()?.jvmti.current_thread()?)
}

pub fn thread_name(env: Env, thread: Object) -> Option<String> {
    // SAFETY: our callers have a Thread from JVMTI, and the field was looked up as a String.
    env.string(unsafe { env.object_field(thread, JVM.get()?.thread_name) }, MAX_TEXT)
}

pub fn java_id(env: Env, thread: Object) -> Option<u64> {
    // SAFETY: our callers have a Thread from JVMTI, and the field was looked up as a long.
    Some(unsafe { env.long_field(thread, JVM.get()?.thread_id) } as u64)
}

extern "C" fn on_death(_: Jvmti, _: Env, _: Object) {
    death::close_recording();
}

extern "C" fn on_thread_start(_: Jvmti, env: Env, object: Object) {
    death::thread_starts();
    thread::with(|thread| {
        thread.started_as(thread_name(env, object));
        if thread.session.options.jvm {
            let row = thread.system_id;
            thread.watch().thread_started(env, object, row);
        }
    });
}

extern "C" fn on_thread_end(_: Jvmti, env: Env, object: Object) {
    thread::with(|thread| {
        thread.ends_as(|| thread_name(env, object));
        thread.watch().thread_ends(env, object);
        older_threads::forget(thread.system_id);
    });
    death::thread_ends(env, object);
}

extern "C" fn on_contended_monitor(_: Jvmti, env: Env, _: Object, monitor: Object) {
    thread::with_carrier(|thread| thread.watch().waits_for_monitor(env, monitor));
}

/// Comes inside the pause, also of a collector that does most of its work beside the program.
extern "C" fn on_collection_start(_: Jvmti) {
    pauses::collection_starts();
}

extern "C" fn on_collection_finish(_: Jvmti) {
    pauses::collection_ends();
}

/// Comes before the first call of each native method, and so between loading a library and using it.
extern "C" fn on_native_method_bind(_: Jvmti, _: Env, _: Object) {
    sources::look_for_libraries();
}

extern "C" fn on_mount(_: Jvmti, env: Env, thread: Object) {
    java_id(env, thread).inspect(|&id| virtual_threads::mounted(id));
}

extern "C" fn on_unmount(_: Jvmti, env: Env, thread: Object) {
    virtual_threads::unmounted(env, thread);
}

extern "C" fn on_virtual_thread_end(_: Jvmti, env: Env, thread: Object) {
    java_id(env, thread).inspect(|&id| virtual_threads::ended(id));
}
