//! Has the Java half register the MXBean. No class of JMX is loaded before.

use crate::jvm::{self, Env};

pub const NAME: &str = "dev.gpuprof:type=GpuProf";
const LONGEST_CAUSE: usize = 1024;

/// On any thread, and any number of times. An error has the cause and the fix.
pub fn register() -> Result<(), String> {
    let outcome = jvm::current().and_then(|jvm| jvm.with_env(c"gpuprof-jmx", call_java)).flatten();
    match outcome.as_deref() {
        Some("") => Ok(()),
        Some(cause) => Err(format!("the MXBean is not registered: {cause}")),
        None => {
            Err("the MXBean is not registered: the JVM can't run the agent's code; see whether its heap is full".into())
        }
    }
}

fn call_java(env: Env) -> Option<String> {
    let class = env.class(c"dev/gpuprof/agent/jmx/Registration")?;
    let method = env.static_method(class, c"register", c"(Ljava/lang/String;)Ljava/lang/String;")?;
    // SAFETY: the method is this class's, and takes and returns a String.
    env.string(unsafe { env.call_static(class, method, &[env.new_string(NAME)?.into()]) }?, LONGEST_CAUSE)
}
