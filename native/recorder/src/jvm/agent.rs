//! The native methods of `dev.gpuprof.agent.Recorder`, which `premain` calls.

use std::panic::{self, AssertUnwindSafe};

use gpuprof_options::Options;

use super::jni::{Env, Object};
use super::{classes, events, hooks};
use crate::console::{self, say};
use crate::exit;
use crate::guard::{self, in_session};
use crate::memory;
use crate::session::{self, Installation, Session};
use crate::sources::SOURCES;
use crate::store::disk;
use crate::store::output_folder::Unwritable;

/// Well past the limit of the option parser, which refuses what is longer.
pub(super) const LONGEST_ARGUMENT: usize = 1 << 20;

/// What `premain` is to do next. All but the first have printed their reason.
#[repr(i32)]
enum Outcome {
    Ready = 0,
    StayOut = 1,
    BadOption = 2,
    HelpPrinted = 3,
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_gpuprof_agent_Recorder_configure(
    env: Env,
    _: Object,
    options: Object,
    library: Object,
    command: Object,
    java_version: Object,
    hooks_class: Object,
) -> Outcome {
    guard::report_first_panic();
    let body = || {
        let [options, library, command, java_version] = [options, library, command, java_version]
            .map(|text| env.string(text, LONGEST_ARGUMENT).unwrap_or_default());
        configure(
            env,
            &options,
            Installation { library: library.into(), command: command.into(), java_version, attachment: None },
            hooks_class,
        )
    };
    panic::catch_unwind(AssertUnwindSafe(body)).unwrap_or(Outcome::StayOut)
}

fn configure(env: Env, arguments: &str, installation: Installation, hooks_class: Object) -> Outcome {
    let options = match Options::parse_here(arguments) {
        Ok(options) if options.help => {
            console::print(&gpuprof_options::help());
            return Outcome::HelpPrinted;
        }
        Ok(options) => options,
        Err(error) => {
            say(error);
            return Outcome::BadOption;
        }
    };
    if session::current().is_some() || !hooks::install(env, hooks_class) {
        say("the agent is given more than once, and only the first counts; look in JAVA_TOOL_OPTIONS too");
        return Outcome::StayOut;
    }
    match open(env, options, installation) {
        Ok(_) => Outcome::Ready,
        Err(cause) => {
            say(format_args!("not recording: {cause}"));
            Outcome::StayOut
        }
    }
}

/// The error has the cause and the fix.
pub(super) fn open(env: Env, options: Options, installation: Installation) -> Result<&'static Session, String> {
    let session = Session::open(options, installation).map_err(|Unwritable { folder, cause }| {
        format!("can't write to {}: {cause}; {}", folder.display(), disk::advice(&cause))
    })?;
    SOURCES.iter().for_each(|source| source.prepare(session));
    memory::describe(session);
    events::subscribe(env, session);
    exit::finish_at_exit();
    crate::schedule::begin(session);
    crate::control::begin(session);
    Ok(session)
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_gpuprof_agent_Recorder_patterns(env: Env, _: Object, include: u8) -> Object {
    let patterns = in_session(|session| {
        env.new_strings(if include != 0 { &session.options.include } else { &session.options.exclude })
    });
    patterns.flatten().map_or(Object::NULL, Object)
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_gpuprof_agent_Recorder_watchClasses(
    env: Env,
    _: Object,
    transformer: Object,
    prefixes: Object,
) {
    in_session(|session| {
        if classes::watch(env, transformer, env.strings(prefixes, LONGEST_ARGUMENT)).is_none() {
            session.notice(classes::NO_REWRITING.into());
        }
    });
}
