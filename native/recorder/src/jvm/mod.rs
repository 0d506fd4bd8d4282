//! The JVM's side of the recorder: the agent's entry points, the hooks' natives, JVMTI's events, classes and stacks.

mod agent;
mod classes;
mod death;
mod diagnostic_commands;
mod events;
mod hooks;
mod jni;
mod jvmti;
mod jvmti_abi;
mod jvmti_classes;
mod jvmti_threads;
mod late_agent;
mod park_fields;
mod reference;
pub mod stacks;
pub mod switch;
mod text;
mod vm;

pub use classes::{NO_REWRITING, rewrite_loaded_classes};
pub use diagnostic_commands::DiagnosticCommands;
pub use events::{Jvm, current, java_id, thread_name};
pub use jni::{Env, Object};
pub use park_fields::ParkFields;
pub use reference::Reference;
