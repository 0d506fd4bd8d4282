//! The JVM on the timeline: its pauses, and samples of the threads that feed the GPU.

pub mod call_stacks;
mod choice;
pub mod older_threads;
mod pace;
pub mod pauses;
mod probe;
mod safepoint_log;
mod sampler;
pub mod threads;
mod track;
mod worker;

use gpuprof_format::journal::{Entry, SourceState};
use gpuprof_format::record::Record;

use super::Source;
use crate::jvm;
use crate::session::Session;
use crate::store::SharedWriter;

pub struct Jvm;

fn report(session: &Session, on: bool, detail: String) {
    session.note(Entry::Source(SourceState { name: "jvm".into(), gpu: false, on, detail }));
}

fn is_on(session: &Session) -> bool {
    session.options.jvm && jvm::current().is_some()
}

/// Writes the record that `make` builds for its time. It is about other threads, so its own has no row.
fn write(session: &'static Session, make: impl FnOnce(u64) -> Record<'static>) {
    static WRITER: SharedWriter = SharedWriter::new();
    if session.capture.current().is_some() {
        WRITER.write_now(&session.ring, worker::system_id(), make);
    }
}

impl Source for Jvm {
    fn prepare(&self, session: &'static Session) {
        if !session.options.jvm {
            report(session, false, "jvm=off is set".into());
        }
    }

    fn start(&self, session: &'static Session) {
        if is_on(session) {
            pauses::follow(true);
            worker::start(session);
        } else if session.options.jvm {
            report(session, false, "this JVM's tool interface differs from HotSpot's".into());
        }
    }

    /// Sampling follows the capture itself, from `start` to `before_stop`.
    fn warm_up(&self, _: &'static Session) {}

    fn flush(&self, session: &'static Session) {
        pauses::write_all(session);
    }

    fn before_stop(&self, session: &'static Session) {
        if is_on(session) {
            pauses::write_all(session);
            pauses::follow(false);
            worker::stop();
        }
    }

    fn close(&self, _: &'static Session) {
        worker::finish();
    }
}
