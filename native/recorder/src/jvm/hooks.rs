//! The native methods of `dev.gpuprof.hooks.Hooks`, which rewritten code and `GpuProf` call.

use std::ffi::{CStr, c_void};

use gpuprof_format::loss::Loss;
use gpuprof_format::record::{MAX_TEXT, NO_NAME, NameId, Origin, Record, ValueKind};

use super::classes::skipped;
use super::events::current_thread_name;
use super::jni::{Env, Object};
use super::switch;
use crate::api::{self, steps};
use crate::clock;
use crate::guard::in_session;
use crate::schedule::watch;
use crate::sources::{self, markers};
use crate::store::Owner;
use crate::thread::{self, Region, Thread, Token};

const CLASS: &CStr = c"dev/gpuprof/hooks/Hooks";
/// One past the limit, so that a cut is noticed without copying a huge string.
const TEXT_UNITS: usize = MAX_TEXT + 1;
/// A span may end a little in the future, if it was timed on another processor or rounded up.
const SPAN_SLACK_NS: i64 = 1_000_000_000;

/// Defines the class where every loader can see it, and binds its natives.
pub fn install(env: Env, class_file: Object) -> bool {
    let natives: [(&CStr, &CStr, *mut c_void); 20] = [
        (c"intern0", c"(Ljava/lang/String;)I", intern as _),
        (c"begin0", c"(IZ)J", begin as _),
        (c"end0", c"(J)V", end as _),
        (c"argLong0", c"(IJ)V", long_argument as _),
        (c"argDouble0", c"(ID)V", double_argument as _),
        (c"argBoolean0", c"(IZ)V", boolean_argument as _),
        (c"argText0", c"(ILjava/lang/String;)V", text_argument as _),
        (c"argLength0", c"(II)V", length_argument as _),
        (c"mark0", c"(I)V", mark as _),
        (c"counter0", c"(IJ)V", counter as _),
        (c"step0", c"(Z)V", step as _),
        (c"span0", c"(IJJ)V", span as _),
        (c"handOff0", c"()J", hand_off as _),
        (c"openNames0", c"()[I", open_names as _),
        (c"adopt0", c"(J[I)J", adopt as _),
        (c"setRecording0", c"(Z)V", set_recording as _),
        (c"connect0", c"()V", connect as _),
        (c"ask0", c"(Ljava/lang/String;)[Ljava/lang/String;", ask as _),
        (c"classSkipped0", c"(Ljava/lang/String;Ljava/lang/String;)V", class_skipped as _),
        (c"notice0", c"(Ljava/lang/String;)V", notice as _),
    ];
    env.define_bootstrap_class(CLASS, class_file).is_some_and(|class| {
        // SAFETY: each function below has the signature beside it.
        natives.into_iter().all(|(name, signature, function)| unsafe { env.register(class, name, signature, function) })
    })
}

#[inline(always)]
fn on_java_thread<R>(env: Env, body: impl FnOnce(&mut Thread) -> R) -> Option<R> {
    thread::with(|thread| {
        if !thread.name_is_fresh() {
            thread.rename(current_thread_name(env));
        }
        body(thread)
    })
}

fn record(env: Env, record: Record<'_>) {
    on_java_thread(env, |thread| thread.record(record));
}

extern "system" fn intern(env: Env, _: Object, name: Object) -> NameId {
    in_session(|session| session.intern(env.string(name, TEXT_UNITS).as_deref().unwrap_or("null"), Owner::Java))
        .unwrap_or(NO_NAME)
}

extern "system" fn begin(env: Env, _: Object, name: NameId, step: u8) -> u64 {
    if watch::is_on() { begin_watched(env, name, step) } else { open_region(env, name, step) }
}

#[cold]
#[inline(never)]
fn begin_watched(env: Env, name: NameId, step: u8) -> u64 {
    in_session(|session| watch::begin(session, name, step != 0, || open_region(env, name, step))).unwrap_or(0)
}

#[inline(always)]
fn open_region(env: Env, name: NameId, step: u8) -> u64 {
    if step != 0 {
        steps::own_step_begins();
    }
    if sources::is_searching() {
        sources::look_for_libraries();
    }
    let region = Region::Java { name, step: step != 0 };
    let begin = |thread: &mut Thread| {
        thread.tell_sampler_of_region();
        (thread.begin(region, &[name]), thread.is_due_to_look_for_libraries())
    };
    let (token, is_due) = on_java_thread(env, begin).unwrap_or_default();
    if is_due {
        sources::look_for_libraries();
    }
    token.map_or(0, |token| token.0)
}

extern "system" fn end(env: Env, _: Object, token: u64) {
    match token {
        0 => {}
        _ if watch::is_on() => end_watched(env, Token(token)),
        _ => _ = on_java_thread(env, |thread| thread.end(Token(token))),
    }
}

#[cold]
#[inline(never)]
fn end_watched(env: Env, token: Token) {
    in_session(|session| watch::end(session, token, || _ = on_java_thread(env, |thread| thread.end(token))));
}

fn argument(env: Env, key: NameId, kind: ValueKind, number: i64) {
    record(env, Record::Argument { key, kind, number, text: "" });
}

extern "system" fn long_argument(env: Env, _: Object, key: NameId, value: i64) {
    argument(env, key, ValueKind::Integer, value);
}

extern "system" fn double_argument(env: Env, _: Object, key: NameId, value: f64) {
    argument(env, key, ValueKind::Float, value.to_bits() as i64);
}

extern "system" fn boolean_argument(env: Env, _: Object, key: NameId, value: u8) {
    argument(env, key, ValueKind::Boolean, value.into());
}

extern "system" fn length_argument(env: Env, _: Object, key: NameId, length: i32) {
    argument(env, key, if length < 0 { ValueKind::Null } else { ValueKind::Length }, length.max(0).into());
}

extern "system" fn text_argument(env: Env, _: Object, key: NameId, value: Object) {
    on_java_thread(env, |thread| {
        let (kind, text) =
            env.string(value, TEXT_UNITS).map_or((ValueKind::Null, String::new()), |text| (ValueKind::Text, text));
        if text.len() > MAX_TEXT {
            thread.session.count(Loss::NamesCut);
        }
        thread.record(Record::Argument { key, kind, number: 0, text: &text });
    });
}

extern "system" fn mark(env: Env, _: Object, name: NameId) {
    record(env, Record::Mark { name, origin: Origin::Java });
    if markers::outside_tool_listens() {
        in_session(|session| markers::mark(name, &session.names));
    }
}

extern "system" fn counter(env: Env, _: Object, name: NameId, value: i64) {
    record(env, Record::Counter { name, value });
}

extern "system" fn step(env: Env, _: Object, by_library: u8) {
    let counts = if by_library != 0 { steps::library_step_counts() } else { steps::own_step_counts() };
    if counts {
        record(env, Record::Step {});
        if watch::is_on() {
            in_session(watch::mark);
        }
    }
}

extern "system" fn span(env: Env, _: Object, name: NameId, start: i64, end: i64) {
    on_java_thread(env, |thread| {
        if (0..=end).contains(&start) && end <= clock::now() as i64 + SPAN_SLACK_NS {
            thread.record_timed(|now| Record::Span { name, age: now as i64 - start, duration: (end - start) as u64 });
        } else {
            thread.session.count(Loss::SpansInvalid);
        }
    });
}

extern "system" fn hand_off(env: Env, _: Object) -> u64 {
    on_java_thread(env, Thread::hand_off).flatten().unwrap_or(0)
}

extern "system" fn open_names(env: Env, _: Object) -> Object {
    let names = markers::outside_tool_listens().then(|| thread::with(|thread| thread.names_shown_outside())).flatten();
    Object(names.and_then(|names| env.new_ints(&names)).unwrap_or(std::ptr::null_mut()))
}

extern "system" fn adopt(env: Env, _: Object, hand_off: u64, names: Object) -> u64 {
    let token = on_java_thread(env, |thread| thread.begin(Region::Carried { hand_off }, &env.ints(names)));
    token.flatten().map_or(0, |token| token.0)
}

extern "system" fn set_recording(env: Env, _: Object, on: u8) {
    in_session(|session| {
        if on != 0 {
            let _ = session.capture.start(session);
        } else {
            session.capture.stop(session);
        }
        // For a JVM whose tool interface is not HotSpot's, which no other thread can reach.
        switch::set(env, session);
    });
}

extern "system" fn connect(env: Env, hooks: Object) {
    in_session(|session| switch::connect(env, session, hooks));
}

extern "system" fn ask(env: Env, _: Object, question: Object) -> Object {
    let rows = in_session(|session| env.new_strings(&api::answer(&env.string(question, MAX_TEXT)?, session)?));
    Object(rows.flatten().unwrap_or(std::ptr::null_mut()))
}

extern "system" fn class_skipped(env: Env, _: Object, class: Object, reason: Object) {
    in_session(|session| {
        let [class, reason] = [class, reason].map(|text| env.string(text, MAX_TEXT).unwrap_or_default());
        skipped::report(session, &class, &reason);
    });
}

extern "system" fn notice(env: Env, _: Object, text: Object) {
    in_session(|session| env.string(text, MAX_TEXT).map(|text| session.notice(text)));
}
