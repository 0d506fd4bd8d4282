//! What `GpuProf` does besides writing records: it asks questions, and keeps steps from counting twice.

pub mod cluster;
mod devices;
mod memory;
mod remote;
mod report;
mod row;
pub mod steps;

use crate::session::Session;
use row::row;

/// The rows that `dev.gpuprof.Row` reads, or `None` for a question from a later version.
pub fn answer(question: &str, session: &'static Session) -> Option<Vec<String>> {
    Some(match question {
        "devices" => devices::rows(session),
        "memory" => memory::rows(session),
        "resetPeakMemory" => {
            crate::memory::reset_peaks();
            Vec::new()
        }
        "state" => state(session),
        "report" => vec![row!("report", report::text(session))],
        "dump" => vec![remote::dump_for_program(session)],
        "dumpForJmx" => vec![remote::dump_for_jmx(session)],
        "status" => remote::status(session),
        "gpus" => remote::gpus(session),
        _ => match question.strip_prefix("startFor ") {
            Some(millis) => vec![remote::start_for(session, millis.parse().ok()?)],
            None => cluster::answer(question, session)?,
        },
    })
}

fn state(session: &Session) -> Vec<String> {
    let sources = session.source_states().into_iter().chain(devices::states()).chain(remote::state());
    let mut rows = vec![row!("recording", session.capture.current().is_some())];
    rows.extend(sources.map(|source| row!("source", source.name, source.on, source.detail)));
    rows
}
