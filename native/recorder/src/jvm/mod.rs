//! The JVM's side of the recorder: the agent's entry points, the hooks' natives, JVMTI's events, and stacks.

mod agent;
mod events;
mod hooks;
mod jni;
mod jvmti;
mod jvmti_abi;
pub mod stacks;
mod vm;
