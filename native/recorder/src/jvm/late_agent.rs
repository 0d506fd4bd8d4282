//! The native methods of `dev.gpuprof.agent.Recorder` that `agentmain` calls. They print nothing: a refusal goes
//! to whoever asked, and fails only that request.

use std::panic::{self, AssertUnwindSafe};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};

use gpuprof_options::Options;

use super::agent::{self, LONGEST_ARGUMENT};
use super::jni::{Env, Object};
use super::{classes, hooks};
use crate::attachment::Attachment;
use crate::guard::{self, in_session};
use crate::session::{self, Installation};
use crate::sources::jvm::older_threads;

/// Returns null, or why the agent stays out.
#[unsafe(no_mangle)]
extern "system" fn Java_dev_gpuprof_agent_Recorder_attach(
    env: Env,
    _: Object,
    options: Object,
    folder: Object,
    leave: u8,
    library: Object,
    command: Object,
    java_version: Object,
    hooks_class: Object,
) -> Object {
    guard::report_first_panic();
    let body = || {
        let [options, library, command, java_version] = [options, library, command, java_version]
            .map(|text| env.string(text, LONGEST_ARGUMENT).unwrap_or_default());
        let folder = env.string(folder, LONGEST_ARGUMENT);
        let options = parse(&options, folder.as_deref().filter(|_| leave == 0))?;
        let attachment = Some(Attachment::new(folder.map(PathBuf::from)));
        let installation = Installation { library: library.into(), command: command.into(), java_version, attachment };
        attach(env, options, installation, hooks_class)
    };
    let result = panic::catch_unwind(AssertUnwindSafe(body))
        .unwrap_or_else(|_| Err("the agent had an internal fault, and the JVM's standard error says which".into()));
    result.err().and_then(|refusal| env.new_string(&refusal)).unwrap_or(Object::NULL)
}

/// With a `store`, the agent waits there for timed captures.
fn parse(text: &str, store: Option<&str>) -> Result<Options, String> {
    let Some(store) = store else { return Options::parse_to_leave(text).map_err(|error| error.to_string()) };
    let mut options = Options::parse_for_capture(text).map_err(|error| error.to_string())?;
    options.forget_those_of_one_capture();
    options.out = store.replace('%', "%%");
    options.settings.remove("out");
    Ok(options)
}

fn attach(env: Env, options: Options, installation: Installation, hooks_class: Object) -> Result<(), String> {
    /// A class can't be defined twice, and a request that failed on its folder may be tried again.
    static HOOKS_INSTALLED: AtomicBool = AtomicBool::new(false);
    match session::current() {
        Some(session) if session.options.control => {
            return Err("the agent is in this JVM already; steer it with `gpuprof ctl`".into());
        }
        Some(_) => return Err("the agent is in this JVM already, with control=off; restart it without that".into()),
        None => {}
    }
    if !HOOKS_INSTALLED.load(Ordering::Relaxed) && !hooks::install(env, hooks_class) {
        return Err(
            "an earlier copy of the agent failed to start in this JVM, and is in the way; restart the JVM".into()
        );
    }
    HOOKS_INSTALLED.store(true, Ordering::Relaxed);
    let session = agent::open(env, options, installation)?;
    older_threads::adopt(env, session);
    Ok(())
}

#[unsafe(no_mangle)]
extern "system" fn Java_dev_gpuprof_agent_Recorder_rewriteLoadedClasses(env: Env, _: Object) {
    in_session(|session| {
        classes::rewrite_loaded_classes(env, session, None).into_iter().for_each(|note| session.notice(note));
    });
}
