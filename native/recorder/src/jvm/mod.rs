//! The JVM's side of the recorder: the agent's entry points, the hooks' natives, and JVMTI's events.

mod agent;
mod events;
mod hooks;
mod jni;
mod jvmti;
mod jvmti_abi;
