//! `Hooks.active`, the only thing that a Java hook reads while events are not wanted.

use std::sync::OnceLock;

use parking_lot::Mutex;

use super::events;
use super::jni::{Env, Field, Object};
use super::reference::Reference;
use crate::schedule;
use crate::session::Session;
use crate::sources::markers;

static ACTIVE: OnceLock<(Reference, Field)> = OnceLock::new();

/// Called once, with the class `Hooks`.
pub fn connect(env: Env, session: &Session, hooks: Object) {
    if let Some(found) = Reference::strong(env, hooks).zip(env.static_field(hooks, c"active", c"Z")) {
        ACTIVE.get_or_init(|| found);
    }
    set(env, session);
}

/// Tells the hooks of a start or a stop, from any thread.
pub fn update(session: &Session) {
    if let Some(jvm) = events::current().filter(|_| ACTIVE.get().is_some())
        && jvm.with_env(c"gpuprof-switch", |env| set(env, session)).is_none()
    {
        session.notice("the JVM has no memory for a thread, so Java regions missed a start or a stop".into());
    }
}

pub fn set(env: Env, session: &Session) {
    // Without the lock, racing calls could store their answers in the wrong order.
    static ORDER: Mutex<()> = Mutex::new(());
    if let Some((hooks, active)) = ACTIVE.get() {
        let _ordered = ORDER.lock();
        let wanted = session.capture.needs_hooks() || schedule::is_running() || markers::outside_tool_listens();
        // SAFETY: the field was looked up in this class, as a boolean.
        unsafe { env.set_static_boolean(hooks.get(), *active, wanted) };
    }
}
