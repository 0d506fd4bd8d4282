//! Sees every class that loads, and hands the few that may have regions to the agent's `RegionTransformer`.
//!
//! A class comes here before its supertypes, whose annotations it inherits. Reading their files would
//! make start-up a third slower, so we have them loaded, as the JVM is about to.

mod header;
mod late;
mod loaded;
mod sieve;
pub mod skipped;

use std::cell::Cell;
use std::ffi::{CStr, c_char};
use std::sync::OnceLock;

use jni_sys::jvalue;

use super::jni::{Env, Method, Object};
use super::jvmti::{ClassHandler, Handlers, Jvmti};
use super::jvmti_abi as abi;
use super::reference::Reference;
use crate::guard::in_session;
use header::Header;
pub use late::rewrite_loaded_classes;
use sieve::{ANNOTATION, Sieve};

pub const NO_REWRITING: &str =
    "this JVM doesn't let gpuprof rewrite classes, so no Java region is recorded; use one that is built on HotSpot";
const TRANSFORM: &CStr = c"(Ljava/lang/ClassLoader;Ljava/lang/String;ZLjava/security/ProtectionDomain;[B)[B";
const FOR_NAME: &CStr = c"(Ljava/lang/String;ZLjava/lang/ClassLoader;)Ljava/lang/Class;";

struct Watcher {
    sieve: Sieve,
    transformer: Reference,
    transform: Method,
    class_class: Reference,
    for_name: Method,
}

static WATCHER: OnceLock<Watcher> = OnceLock::new();

thread_local! {
    /// The classes that the transformer itself loads can't be transformed.
    static TRANSFORMING: Cell<bool> = const { Cell::new(false) };
    static LOADS_UNDER_WAY: Cell<u32> = const { Cell::new(0) };
}

/// A new environment that can't retransform is called after JaCoCo, which identifies a class by a checksum
/// of the bytes that it is given, and before Mockito, whose spies would enter a region twice.
pub fn watch(env: Env, transformer: Object, prefixes: Vec<String>) -> Option<()> {
    let jvmti = Jvmti::new(env)?;
    // An agent that came before us may have loaded some of the program's classes.
    let names = || jvmti.loaded_classes().into_iter().filter_map(|class| jvmti.class_name(class)).collect();
    let unseen: Vec<String> = env.with_local_frame(names)?;
    WATCHER.set(Watcher::new(env, transformer, Sieve::new(prefixes, &unseen))?).ok()?;
    enable_hook::<false>(jvmti).then_some(())
}

fn enable_hook<const LATE: bool>(jvmti: Jvmti) -> bool {
    let of_classes = &[(abi::CLASS_FILE_LOAD_HOOK, on_class_file::<LATE> as ClassHandler)];
    jvmti.set_handlers(Handlers { of_classes, ..Handlers::default() }) && jvmti.enable(abi::CLASS_FILE_LOAD_HOOK)
}

/// # Safety
/// Only the JVM may call this.
unsafe extern "C" fn on_class_file<const LATE: bool>(
    jvmti: Jvmti,
    env: Env,
    redefined: Object,
    loader: Object,
    name: *const c_char,
    domain: Object,
    len: i32,
    file: *const u8,
    new_len: *mut i32,
    new_file: *mut *mut u8,
) {
    let late = LATE.then(late::watcher).flatten();
    let watcher = if LATE { late.as_deref() } else { WATCHER.get() };
    let (Some(watcher), Some(loader)) = (watcher, loader.non_null()) else { return };
    // SAFETY: the JVM passes the file with its length, and a C string or null.
    let (file, name) =
        unsafe { (std::slice::from_raw_parts(file, len as usize), name.as_ref().map(|it| CStr::from_ptr(it))) };
    in_session(|session| {
        // A file that can't be read is for the transformer to report.
        let header = Header::read(file, ANNOTATION);
        let load = |supertype: &[u8]| watcher.load(env, loader, supertype);
        let wanted = header.as_ref().is_none_or(|header| watcher.sieve.keeps(header, load));
        if !wanted || TRANSFORMING.replace(true) {
            return;
        }
        let transform = || {
            let name = name.and_then(|name| env.new_string_of(name)).unwrap_or(Object::NULL);
            // What is wrong with a class is told once, and by the hook that sees it first.
            let is_new = redefined.non_null().is_none();
            let first_load = jvalue {
                z: if LATE { is_new && WATCHER.get().is_none() || late::is_retransforming() } else { is_new },
            };
            let arguments = [loader.into(), name.into(), first_load, domain.into(), env.new_bytes(file)?.into()];
            // SAFETY: the arguments are those of `TRANSFORM`.
            let result = unsafe { env.call(watcher.transformer.get(), watcher.transform, &arguments) }?;
            if let Some(bytes) = env.bytes(result) {
                let copy = jvmti.allocate_copy(&bytes)?;
                // SAFETY: the JVM passes places to write to, and frees the copy.
                unsafe { (*new_file, *new_len) = (copy, bytes.len() as i32) };
            }
            Some(())
        };
        // It fails only for want of stack or memory.
        if let (None, Some(header)) = (env.with_local_frame(transform).flatten(), header) {
            skipped::report(session, &String::from_utf8_lossy(header.name).replace('/', "."), skipped::NO_ROOM);
        }
        TRANSFORMING.set(false);
    });
}

impl Watcher {
    fn new(env: Env, transformer: Object, sieve: Sieve) -> Option<Self> {
        let class_class = env.class(c"java/lang/Class")?;
        Some(Self {
            sieve,
            transformer: Reference::strong(env, transformer)?,
            transform: env.method(env.class_of(transformer)?, c"transform", TRANSFORM)?,
            class_class: Reference::strong(env, class_class)?,
            for_name: env.static_method(class_class, c"forName", FOR_NAME)?,
        })
    }

    /// What goes wrong here will again when the JVM tries, and is thrown then.
    fn load(&self, env: Env, loader: Object, name: &[u8]) -> bool {
        /// Ends the descent into a hierarchy with a cycle.
        const DEEPEST: u32 = 32;
        let depth = LOADS_UNDER_WAY.get();
        if depth == DEEPEST {
            return false;
        }
        LOADS_UNDER_WAY.set(depth + 1);
        let dotted: Vec<u8> = name.iter().map(|&byte| if byte == b'/' { b'.' } else { byte }).chain([0]).collect();
        let class = CStr::from_bytes_with_nul(&dotted).ok().and_then(|name| env.new_string_of(name)).and_then(|name| {
            let arguments = [name.into(), jvalue { z: false }, loader.into()];
            // SAFETY: the arguments are those of `FOR_NAME`.
            let class = unsafe { env.call_static(self.class_class.get(), self.for_name, &arguments) };
            env.release(name);
            class.inspect(|&class| env.release(class))
        });
        LOADS_UNDER_WAY.set(depth);
        class.is_some()
    }
}
